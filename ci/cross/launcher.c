/* The Linux backends alone, for `make cross`. On its own machine it tries each, as doctor does. */
#include <stdio.h>

#include "sandbox/selftest.h"

int main(int argc, char **argv)
{
    if (argc == 3 && g_str_equal(argv[2], SANDBOX_INNER_FLAG))
        sandbox_run_inner();
    bool all_work = true;
    const struct sandbox_backend *backend;
    for (size_t i = 0; (backend = sandbox_backend_at(i)); i++) {
        if (!sandbox_backend_runs_here(backend))
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) limits = g_ptr_array_new_with_free_func(g_free);
        all_work &= selftest_run(backend, limits, &error);
        printf("%-9s %s\n", sandbox_backend_name(backend), error ? error->message : "works");
    }
    return !all_work;
}
