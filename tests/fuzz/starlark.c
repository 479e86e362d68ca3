/* A libFuzzer target for the Starlark interpreter; docs/starlark.md shows how to run it. */
#include <stdint.h>

#include "core/rules/starlark/starlark.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool accept_list(G_GNUC_UNUSED void *context, const struct starlark_value *const *arguments,
                        G_GNUC_UNUSED unsigned line, G_GNUC_UNUSED GError **error)
{
    const struct starlark_value *const *items;
    size_t count;
    return starlark_as_list(arguments[0], &items, &count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct starlark_native native = {
        "prefix_rule", { "pattern", "justification" }, 1, accept_list
    };
    g_autoptr(GError) error = NULL;
    starlark_run("fuzz", (const char *)data, size, &(struct starlark_host){ &native, 1, NULL },
                 NULL, &error);
    return 0;
}
