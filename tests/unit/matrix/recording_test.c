/* The tables against what real Codex was recorded doing. */
#include "tests/unit/support.h"

#include "base/file.h"
#include "matrix/suite/suite.h"

enum column {
    POLICY,
    MODE,
    CLASS,
    COMMAND,
    ESCALATION,
    ANSWER,
    PROMPTS,
    ATTEMPTS,
    EFFECT,
    MODEL_SEES,
    CLIENT_SEES,
    COLUMNS,
};

static void check_row(const struct cell *cell, char **row)
{
    if (g_str_has_prefix(row[MODEL_SEES], "rejected:"))
        row[MODEL_SEES][strlen("rejected")] = '\0';
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        g_autofree char *expected = outcome_field_text(cell->expected, field);
        if (strcmp(expected, row[PROMPTS + field]) != 0)
            fail_msg("%s: %s is %s at %s, but %s was recorded", cell->id,
                     outcome_field_names[field], expected, cell->row->source, row[PROMPTS + field]);
    }
    g_autoptr(json_t) scenario = cell_scenario(cell, NULL);
    g_autoptr(GString) command = g_string_new(json_get_string(scenario, "command"));
    g_string_replace(command, "{port}", "PORT", 0);
    assert_string_equal(command->str, row[COMMAND]);
}

static void the_matrix_expects_every_recorded_row_and_no_other(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(catalogue) catalogue = catalogue_new(&error);
    assert_no_error(error);
    g_autoptr(suite) matrix = suite_compile(catalogue, "matrix", &error);
    assert_no_error(error);
    g_autoptr(GString) recording =
        file_read_bounded("tests/recordings/codex-0.177.4-matrix.tsv", 1 << 20, &error);
    assert_no_error(error);

    g_autoptr(GHashTable) unmatched = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < matrix->cells->len; i++) {
        struct cell *cell = matrix->cells->pdata[i];
        g_hash_table_insert(unmatched, cell->id, cell);
    }
    assert_int_equal(g_hash_table_size(unmatched), 1221);

    g_auto(GStrv) lines = g_strsplit(g_strchomp(recording->str), "\n", -1);
    for (size_t i = 1; lines[i]; i++) {
        g_auto(GStrv) row = g_strsplit(lines[i], "\t", -1);
        assert_int_equal(g_strv_length(row), COLUMNS);
        g_autofree char *id =
            g_strjoin("/", "matrix", row[POLICY], row[MODE], row[CLASS], row[ESCALATION],
                      strcmp(row[ANSWER], "-") == 0 ? "none" : row[ANSWER], NULL);
        const struct cell *cell = g_hash_table_lookup(unmatched, id);
        if (cell)
            check_row(cell, row);
        else
            fail_msg("%s was recorded, but is no cell", id);
        g_hash_table_remove(unmatched, id);
    }
    assert_int_equal(g_hash_table_size(unmatched), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_matrix_expects_every_recorded_row_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
