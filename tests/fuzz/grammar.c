/* A file for `explore`: a baseline, or a grammar with the cells that it gives and their reductions.
 */
#include "harness/explore/finding.h"
#include "tests/fuzz/support.h"

static void draw(const grammar *grammar)
{
    const struct generator generator = { grammar, (const char *const[]){ "app-server", NULL }, 1 };
    g_autoptr(sample_round) round = round_draw(&generator, 0);
    if (!round || round->samples->len == 0)
        return;
    sample last = g_array_index(round->samples, sample, round->samples->len - 1);
    json_decref(sample_keys(last));
    g_ptr_array_unref(derivation_reductions(round->for_calls, last.call, 0));
    g_ptr_array_unref(derivation_reductions(round->for_settings, last.settings, 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    toml_file *file = toml_parse("fuzz.toml", (const char *)data, size, NULL);
    if (!file)
        return 0;
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    if (cause_read_baseline(file, causes, NULL))
        g_free(cause_format_baseline(causes));
    GPtrArray *files = g_ptr_array_new();
    g_ptr_array_add(files, file);
    g_autoptr(GError) error = NULL;
    g_autoptr(grammar) grammar = grammar_new(files, &error);
    g_assert(!grammar != !error);
    if (grammar)
        draw(grammar);
    return 0;
}
