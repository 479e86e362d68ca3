/* A case file: TOML, its form, its table compiled into cells, and each cell's scenario. */
#include "matrix/results/result.h"
#include "tests/fuzz/support.h"

enum {
    CELLS_LOOKED_AT = 8
};

static catalogue *shared_cases(void)
{
    catalogue *cases = catalogue_new(NULL);
    g_ptr_array_set_size(cases->unread, 0);
    return cases;
}

static void compile(catalogue *cases, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(suite) compiled = suite_compile(cases, name, &error);
    g_assert(!compiled != !error);
    for (guint i = 0; compiled && i < MIN(compiled->cells->len, CELLS_LOOKED_AT); i++) {
        const struct cell *cell = compiled->cells->pdata[i];
        g_autoptr(json_t) scenario = cell_scenario(cell, NULL);
        g_autoptr(result) planned = result_for_cell(cell);
        g_assert(planned->verdict != VERDICT_PASS);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static catalogue *cases;
    if (!cases)
        cases = shared_cases();
    const guint shared_count = cases->files->len;
    toml_file *file = toml_parse("fuzz.toml", (const char *)data, size, NULL);
    if (file && catalogue_add(cases, file, NULL) && catalogue_check_all_used(cases, NULL)) {
        g_auto(GStrv) names = catalogue_suites(cases);
        if (names[0])
            compile(cases, names[0]);
    }
    g_ptr_array_set_size(cases->files, (gint)shared_count);
    return 0;
}
