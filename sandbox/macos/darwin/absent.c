/* What only the Linux backends have. */
#include <stdlib.h>

#include "sandbox/sandbox.h"

GStrv sandbox_process_denials(const struct sandbox_process *process G_GNUC_UNUSED)
{
    return NULL;
}

void sandbox_run_inner(void)
{
    g_printerr("permatrix: " SANDBOX_INNER_FLAG " belongs to the bwrap backend\n");
    exit(2);
}
