/* What only the Linux backends ask for. */
#include <stdlib.h>

#include "base/error.h"
#include "sandbox/changes.h"
#include "sandbox/sandbox.h"

int changes_open(GError **error)
{
    error_set(error, "folders are not watched on macOS");
    return -1;
}

bool changes_watch(int changes G_GNUC_UNUSED, const char *folder, int *watch, GError **error)
{
    *watch = -1;
    return error_set(error, "cannot watch %s on macOS", folder);
}

void sandbox_run_inner(void)
{
    g_printerr("permatrix: " SANDBOX_INNER_FLAG " belongs to the bwrap backend\n");
    exit(2);
}
