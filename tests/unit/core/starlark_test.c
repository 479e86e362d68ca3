#include "tests/unit/support.h"

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "core/rules/starlark/starlark.h"

#define RECORDING "tests/recordings/codex-0.177.4-starlark.jsonl"

/* What the last call of prefix_rule was given. */
struct seen {
    char justification[4096];
    unsigned line, calls;
};

static bool note_rule(void *context, const struct starlark_value *const *arguments, unsigned line,
                      GError **error)
{
    struct seen *seen = context;
    const struct starlark_value *const *items;
    size_t size;
    if (!starlark_as_list(arguments[0], &items, &size))
        return error_set(error, "pattern is a %s", starlark_type_name(arguments[0]));
    const char *text = arguments[1] ? starlark_as_string(arguments[1], &size) : NULL;
    g_strlcpy(seen->justification, text ? text : "", sizeof seen->justification);
    seen->line = line;
    seen->calls++;
    return true;
}

/* The error's message, or NULL. The copy has no terminator, so a sanitizer sees any overrun. */
static char *run(const char *program, size_t size, struct seen *seen)
{
    static const struct starlark_native natives[] = {
        { "prefix_rule", { "pattern", "justification" }, 1, note_rule },
    };
    const struct starlark_host host = { natives, G_N_ELEMENTS(natives), seen };
    g_autofree char *exact = g_memdup2(program, size);
    g_autoptr(GError) error = NULL;
    unsigned line = 0;
    *seen = (struct seen){ 0 };
    if (starlark_run("f", exact, size, &host, &line, &error))
        return NULL;
    g_autofree char *position = g_strdup_printf("f:%u: ", line);
    assert_true(line > 0 && g_str_has_prefix(error->message, position));
    return g_strdup(error->message);
}

static json_t *load_recording(void)
{
    g_autoptr(GError) error = NULL;
    GString *text = file_read_bounded(RECORDING, 1 << 20, &error);
    assert_no_error(error);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text->str), "\n", -1);
    g_string_free(text, true);
    json_t *cases = json_array();
    for (char **line = lines; *line; line++)
        assert_int_equal(json_array_append_new(cases, json_loads(*line, 0, NULL)), 0);
    assert_true(json_array_size(cases) > 900);
    return cases;
}

/* "refused" marks what Codex accepts and we name as beyond us. */
static void programs_give_what_they_gave_in_codex(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) cases = load_recording();
    size_t i;
    json_t *row;
    json_array_foreach (cases, i, row) {
        const char *program = json_get_string(row, "program");
        const char *want = json_get_string(row, "justification");
        bool loads = json_is_true(json_object_get(row, "ok")) && !json_object_get(row, "refused");
        struct seen seen;
        g_autofree char *error = run(program, strlen(program), &seen);
        if (loads != !error)
            fail_msg("%s\n%s", program, error ? error : "was accepted");
        if (loads && want && strcmp(want, seen.justification) != 0)
            fail_msg("%s\ngave %s, not %s", program, seen.justification, want);
    }
}

static const struct {
    const char *program, *message;
} mistakes[] = {
    { "\xef\xbb\xbfx = 1", "f:1: the file starts with a byte order mark" },
    { "x = 1\ny = '\xe9'", "f:2: the text is not UTF-8" },
    { "prefix_rule(\n\t['a'])", "f:2: a tab outside a string or comment" },
    { "x = 1\ry = 2", "f:1: a carriage return without a line feed" },
    { "x = “a”", "f:1: a typographic quote" },
    { "é = 1", "f:1: unexpected character U+00E9" },
    { "\nRun the tests first.", "f:2: expected the end of the line, not 'the'; if this is prose" },
    { "x = ['a'\n'b']", "f:2: expected ',' or ']' before this literal; is a comma missing?" },
    { "x = 1\n  y = 2", "f:2: unexpected indentation" },
    { "if 1:\n    x = 1\n  y = 2", "f:3: the indentation matches no enclosing block" },
    { "if 1:\nx = 1", "f:2: expected an indented block" },
    { "\nprefix_rule(['a'],\n\n", "f:2: a bracket that opens here is never closed" },
    { "x = '''a\n\n", "f:1: a string is never closed" },
    { "x = '''\n'''\ny = 'C:\\Users'", "f:3: a malformed \\x, \\u or \\U escape" },
    { "load('a', 'b')", "f:1: 'load' is not allowed" },
    { "while True: pass", "f:1: 'while' is not allowed in a rules file; use 'for'" },
    { "x = 2 ** 3", "there is no ** operator" },
    { "x = 1 < 2 < 3", "comparisons cannot be chained" },
    { "x = {1, 2}", "there are no set literals" },
    { "x = f'{1:>3}'", "cannot have a format spec" },
    { "x = any(y for y in [])", "a comprehension needs [ ]" },
    { "def f():\n    print(1)", "f:2: 'print' is not defined" },
    { "x = len('')\n\nlen = 1", "f:1: 'len' is used before it is assigned" },
    { "return", "'return' belongs inside a function" },
    { "for c in 'ab': pass", "use .split() for words or .elems()" },
    { "def f(a: str): pass\n\nf(1)", "f:3: f: this int does not fit the type annotation of 'a'" },
    { "def f():\n    fail('no', 1)\nf()", "f:2: fail: no 1" },
    { "prefix_rule(patern=[])", "prefix_rule: there is no argument 'patern'; did you mean" },
    { "prefix_rule()", "prefix_rule: argument 'pattern' is missing" },
    { "prefix_rule([], pattern=[])", "prefix_rule: argument 'pattern' is given twice" },
    { "prefix_rule([], '', '')", "prefix_rule: too many arguments: it takes 2" },
    { "\nprefix_rule(\n  (1,),\n)", "f:2: prefix_rule: pattern is a tuple" },
    { "str(lambda: 1)", "writing a function as text is not implemented" },
    { "'\\u0947'.isalpha()", "U+0947 are not implemented" },
    { "1 << 1024", "integers of more than 1024 bits are not implemented" },
    { "def f(): f()\nf()", "more than 49 calls are nested" },
    { "x = [0] * 9999\nfor a in x:\n  for b in x: pass", "more than 20000000 steps" },
    { "x = (1,)\nfor i in range(99): x = (x, x)\n{x: 1}", "more than 20000000 steps" },
    { "'abc' * 2000000000", "more than 256 MB" },
    { "x = [['a' * 99999] * 999]\nfor i in range(999): prefix_rule(x)", "more than 256 MB" },
    { "x = []\nfor i in range(5000): x = [x]\nstr(x)", "nested more than 1000 deep" },
};

static void mistakes_are_told_with_line_and_cause(G_GNUC_UNUSED void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        struct seen seen;
        g_autofree char *error = run(mistakes[i].program, strlen(mistakes[i].program), &seen);
        assert_contains(mistakes[i].program, error ? error : "accepted", mistakes[i].message);
    }
}

static char *repeated(const char *head, const char *piece, size_t times, const char *tail)
{
    GString *text = g_string_new(head);
    while (times-- > 0)
        g_string_append(text, piece);
    return g_string_free(g_string_append(text, tail), false);
}

static void deep_code_is_refused_before_the_stack_ends(G_GNUC_UNUSED void **state)
{
    static const char *const shapes[][3] = {
        { "", "(", "" },
        { "", "-", "1" },
        { "", "not ", "1" },
        { "", "lambda: ", "1" },
        { "", "f'{", "" },
        { "1", "+1", "" },
        { "''", ".strip()", "" },
        { "", "1 if 1 else ", "1" },
        { "[1", " for x in [1]", "]" },
        { "if 0: pass\n", "elif 0: pass\n", "" },
        { "x: int", "|int", " = 1" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autofree char *program = repeated(shapes[i][0], shapes[i][1], 50000, shapes[i][2]);
        struct seen seen;
        g_autofree char *error = run(program, strlen(program), &seen);
        assert_contains(shapes[i][1], error ? error : "accepted", "nested more than");
    }
}

static void a_long_file_of_calls_is_within_the_limits(G_GNUC_UNUSED void **state)
{
    g_autofree char *program = repeated("", "prefix_rule(pattern=['a', ['b', 'c']])\n", 200000, "");
    struct seen seen;
    assert_null(run(program, strlen(program), &seen));
    assert_int_equal(seen.calls, 200000);
    assert_int_equal(seen.line, 200000);
}

static void a_statement_keeps_the_memory_of_what_it_left_behind(G_GNUC_UNUSED void **state)
{
    static const char program[] = "x = []\nd = {}\nappend, update, k = 0, 0, 0\n"
                                  "x.append('a' + 'b')\n['zz' + 'zz'] * 9\n"
                                  "d.update(k=[1])\n['zz' + 'zz'] * 9\n"
                                  "x[0] += 'c'\n['zz' + 'zz'] * 9\n"
                                  "prefix_rule(\n[], str((x, d)))";
    struct seen seen;
    assert_null(run(program, sizeof program - 1, &seen));
    assert_string_equal(seen.justification, "([\"abc\"], {\"k\": [1]})");
    assert_int_equal(seen.line, 10);
}

/* run() checks that each failure has a position; a sanitizer checks the rest. */
static void spliced_programs_load_or_fail_cleanly(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) cases = load_recording();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned loaded = 0;
    for (unsigned round = 0; round < 5000; round++) {
        const char *halves[2];
        for (size_t i = 0; i < 2; i++)
            halves[i] = json_get_string(
                json_array_get(cases, g_rand_int_range(random, 0, json_array_size(cases))),
                "program");
        int kept = g_rand_int_range(random, 0, strlen(halves[0]) + 1);
        g_autofree char *program = g_strdup_printf(
            "%.*s%s", kept, halves[0], halves[1] + MIN((size_t)kept, strlen(halves[1])));
        struct seen seen;
        g_autofree char *error = run(program, strlen(program), &seen);
        loaded += !error;
    }
    assert_in_range(loaded, 500, 4500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_give_what_they_gave_in_codex),
        cmocka_unit_test(mistakes_are_told_with_line_and_cause),
        cmocka_unit_test(deep_code_is_refused_before_the_stack_ends),
        cmocka_unit_test(a_long_file_of_calls_is_within_the_limits),
        cmocka_unit_test(a_statement_keeps_the_memory_of_what_it_left_behind),
        cmocka_unit_test(spliced_programs_load_or_fail_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
