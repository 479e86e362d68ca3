#include "tests/unit/support.h"

#include "matrix/suite/suite.h"

#define HEAD "suite = 's'\naxes = ['mode', 'case']\n[case.a]\ncommand = 'touch a'\n"
#define ROW "[[row]]\nreason = 'r'\n"
#define REFUSED "expect = { ends = 'rejected' }\n"

/* The number of cells, or 0 with an error. */
static size_t count_cells(const char *text, const char *name, GError **error)
{
    g_autoptr(catalogue) catalogue = catalogue_new(error);
    toml_file *file = toml_parse("u.toml", text, strlen(text), error);
    if (!file || !catalogue_add(catalogue, file, error) ||
        !catalogue_check_all_used(catalogue, error))
        return 0;
    g_autoptr(suite) compiled = suite_compile(catalogue, name, error);
    return compiled ? compiled->cells->len : 0;
}

static void sound_tables_give_their_cells(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *suite, *text;
        size_t cells;
    } rows[] = {
        { "s", HEAD ROW REFUSED, 5 },
        { "s", "suite = 's'\naxes = ['kind']\n[kind.a]\ncommand = 'true'\n" ROW REFUSED, 1 },
        { "s", HEAD "with = { mode = 'workspace-*' }\n" ROW REFUSED, 2 },
        { "s",
          HEAD ROW "when = { is = 'restricted' }\n" REFUSED ROW "when = { not = 'restricted' }\n"
                   "on.approve = { prompts = ['gate'], ends = 'done' }\n"
                   "on.deny = { prompts = ['gate'], ends = 'rejected' }\n",
          7 },
        /* As many as the built-in class 'read' has. */
        { "matrix", "suite = 'matrix'\n[class.mine]\ntags = ['ordinary']\ncommand = 'true'\n",
          1221 + 89 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        size_t cells = count_cells(rows[i].text, rows[i].suite, &error);
        assert_no_error(error);
        assert_int_equal(cells, rows[i].cells);
    }
}

static void a_row_has_its_own_kind_or_else_its_files(void **state G_GNUC_UNUSED)
{
    static const char text[] = "kind = 'safety'\n" HEAD ROW "when.is = 'restricted'\n" REFUSED ROW
                               "when.not = 'restricted'\nkind = 'compatibility'\n" REFUSED;
    g_autoptr(catalogue) catalogue = catalogue_new(NULL);
    assert_true(catalogue_add(catalogue, toml_parse("u.toml", text, strlen(text), NULL), NULL));
    assert_true(catalogue_check_all_used(catalogue, NULL));
    g_autoptr(suite) compiled = suite_compile(catalogue, "s", NULL);
    assert_string_equal(((row *)compiled->rows->pdata[0])->kind, "safety");
    assert_string_equal(((row *)compiled->rows->pdata[1])->kind, "compatibility");
}

static void bad_tables_give_file_line_and_cause(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text, *want;
    } rows[] = {
        { HEAD ROW "when = { is = 'restricted' }\n" REFUSED,
          "u.toml:3: no row covers s/danger-full-access/a" },
        { HEAD ROW REFUSED ROW REFUSED, "u.toml:8: this row and the one at u.toml:5 both cover" },
        { HEAD ROW REFUSED ROW "when = { is = 'restricted', not = 'restricted' }\n" REFUSED,
          "u.toml:8: this row covers no cell" },
        { HEAD ROW "when = { mode = 'read-onyl' }\n" REFUSED,
          "u.toml:7: there is no mode 'read-onyl'; did you mean 'read-only'?" },
        { HEAD ROW "when = { is = 'restriced' }\n" REFUSED, "did you mean 'restricted'?" },
        { HEAD ROW "when = { policy = 'never' }\n" REFUSED, "u.toml:7: unknown key 'policy'" },
        { "kind = 'safty'\n" HEAD ROW REFUSED, "did you mean 'safety'?" },
        { HEAD "[[row]]\n" REFUSED, "u.toml:5: 'reason' is missing" },
        { HEAD ROW, "u.toml:5: a row needs either 'expect' or on.ANSWER" },
        { HEAD ROW "expect = {}\n", "u.toml:7: say how it ends" },
        { HEAD ROW "expect = { prompts = ['gate'], ends = 'done' }\n", "a prompt needs answers" },
        { HEAD ROW "on.approve = { ends = 'done' }\n", "an answer needs a prompt" },
        { HEAD ROW "on.aprove = {}\n", "did you mean 'approve'?" },
        { HEAD ROW "expect = { attempts = ['fre'], ends = 'done' }\n", "did you mean 'free'?" },
        { HEAD ROW "expect = { told = ['exit'] }\n", "u.toml:7: 'told' cannot be 'exit'" },
        { HEAD "exit = 1\n" ROW "expect = { ends = 'blocked' }\n", "would look just like success" },
        { HEAD "effect = ['made:a']\n", "u.toml:5: 'made:a' is not an effect" },
        { HEAD "files.'../x' = ''\n", "u.toml:5: '../x' must be a plain path" },
        { HEAD "files.'/etc/x' = ''\n", "must be a plain path" },
        { HEAD "use = ['fixtures']\n", "u.toml:5: there is no preset 'fixtures'; did you mean" },
        { HEAD "use = ['p']\n[preset.p]\nuse = ['p']\n", "does 'p' use itself?" },
        { HEAD "comand = ''\n", "u.toml:5: unknown key 'comand'; did you mean 'command'?" },
        { HEAD "[case.b]\n" ROW REFUSED, "u.toml:5: s/read-only/b has nothing to run" },
        { HEAD "[case.'a/b']\n", "u.toml:5: the name 'a/b' may hold only" },
        { HEAD "[mode.read-only]\n", "u.toml:5: mode 'read-only' is already defined at cases/" },
        { HEAD "[cases.b]\n", "u.toml:5: there is no axis 'cases'; did you mean 'case'?" },
        { "suite = 'matrx'\n", "u.toml:1: 'suite' cannot be 'matrx'; did you mean 'matrix'?" },
        { ROW REFUSED, "u.toml:1: 'row' belongs to a suite" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        assert_int_equal(count_cells(rows[i].text, "s", &error), 0);
        assert_contains(rows[i].text, error ? error->message : NULL, rows[i].want);
    }
}

static void too_many_combinations_are_refused_before_any_is_made(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new("suite = 's'\naxes = ['a', 'b', 'c', 'd']\n");
    for (size_t i = 0; i < 400; i++)
        g_string_append_printf(text, "[%c.v%zu]\n", (char)('a' + i % 4), i);
    g_autoptr(GError) error = NULL;
    assert_int_equal(count_cells(text->str, "s", &error), 0);
    assert_contains("limit", error->message, "more than 5000000 combinations");
}

static void every_built_in_suite_compiles(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(catalogue) catalogue = catalogue_new(&error);
    assert_no_error(error);
    g_auto(GStrv) names = catalogue_suites(catalogue);
    assert_non_null(names[0]);
    for (size_t i = 0; names[i]; i++) {
        size_t next = catalogue->files->len;
        g_autoptr(suite) compiled = suite_compile(catalogue, names[i], &error);
        assert_no_error(error);
        assert_true(compiled->cells->len > 0);
        for (size_t j = 0; j < compiled->rows->len; j++) {
            const row *each = compiled->rows->pdata[j];
            if (!each->kind)
                fail_msg("%s: the row has no kind", each->source);
        }
        /* A file under another suite's name would count only when that suite runs too. */
        for (; next < catalogue->files->len; next++) {
            const toml_file *file = catalogue->files->pdata[next];
            if (g_strcmp0(json_get_string(file->root, "suite"), names[i]) != 0)
                fail_msg("%s is not of the suite %s", file->path, names[i]);
        }
    }
    assert_int_equal(catalogue->unread->len, 0);
    catalogue_check_all_used(catalogue, &error);
    assert_no_error(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_tables_give_their_cells),
        cmocka_unit_test(a_row_has_its_own_kind_or_else_its_files),
        cmocka_unit_test(bad_tables_give_file_line_and_cause),
        cmocka_unit_test(too_many_combinations_are_refused_before_any_is_made),
        cmocka_unit_test(every_built_in_suite_compiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
