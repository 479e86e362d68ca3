#include "tests/unit/support.h"

#include "base/toml.h"

static toml_file *parse(const char *text, GError **error)
{
    return toml_parse("t.toml", text, strlen(text), error);
}

static void files_as_people_save_them_give_the_same_values(void **state G_GNUC_UNUSED)
{
    static const char *const texts[] = {
        "b = 1\na = { c = [\"x\"] }\n",
        "\xef\xbb\xbf"
        "b = 1\r\n\r\na = { c = [\"x\"] }",
        "b = 1 # one\na = {\n  c = ['x',],\n}\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(toml_file) file = parse(texts[i], &error);
        assert_no_error(error);
        g_autoptr(GString) json = g_string_new(NULL);
        json_append(json, file->root);
        assert_string_equal(json->str, "{\"b\":1,\"a\":{\"c\":[\"x\"]}}");
    }
}

/* The parser asks of these letters whether they are white space. */
static void letters_beyond_ascii_are_kept(void **state G_GNUC_UNUSED)
{
    for (gunichar letter = 0xa1; letter < 0xd800; letter++) {
        char spelled[8] = "";
        g_unichar_to_utf8(letter, spelled);
        if (!g_unichar_isalpha(letter))
            continue;
        g_autofree char *text = g_strdup_printf("a = \"\"\"\\\n  %s\"\"\"", spelled);
        g_autoptr(toml_file) file = parse(text, NULL);
        assert_non_null(file);
        assert_string_equal(json_get_string(file->root, "a"), spelled);
    }
}

static void bad_files_name_the_line_and_cause(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) long_key = g_string_new("x = '.'\n");
    for (size_t i = 0; i < 200000; i++)
        g_string_append(long_key, "a.");
    g_string_append(long_key, "a = 1\n");
    const struct {
        const char *text, *want;
    } rows[] = {
        { "a = 1\nb = \n", "t.toml:2: not valid TOML" },
        { "a = 1\na = 2\n", "t.toml:2: not valid TOML" },
        { "\n[[\n", "t.toml:2: not valid TOML" },
        { "a = \"\\u0000\"", "NUL" },
        { "\xff\xfe"
          "a",
          "UTF-16" },
        { long_key->str, "t.toml:2: a key has more than 64 parts" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(rows[i].text, &error));
        assert_contains(rows[i].want, error->message, rows[i].want);
    }
}

static void checks_point_at_the_key(void **state G_GNUC_UNUSED)
{
    static const struct toml_field fields[] = {
        { "name", TOML_STRING | TOML_REQUIRED },
        { "quiet", TOML_BOOLEAN },
        { NULL, 0 },
    };
    static const struct {
        const char *text, *want;
    } rows[] = {
        { "[t]\nname = 'x'\nquiett = true",
          "t.toml:3: unknown key 'quiett'; did you mean 'quiet'" },
        { "[t]\n\nname = true", "t.toml:3: 'name' must be a string" },
        { "\n[t]\nquiet = true", "t.toml:2: 'name' is missing" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(toml_file) file = parse(rows[i].text, &error);
        assert_false(toml_check_table(file, json_object_get(file->root, "t"), fields, &error));
        assert_contains(rows[i].text, error->message, rows[i].want);
    }
}

static void formatted_tables_read_back_equal(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) table =
        json_pack("{s:{s:{s:s}, s:[{s:i}, {}]}, s:s, s:b}", "a", "/x y", "k", "v", "list", "n", 1,
                  "text", "\"\\\n\t\x7f\xc3\xa9", "flag", true);
    g_autofree char *text = toml_format(table);
    g_autoptr(GError) error = NULL;
    g_autoptr(toml_file) file = parse(text, &error);
    assert_no_error(error);
    assert_true(json_equal(file->root, table));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them_give_the_same_values),
        cmocka_unit_test(letters_beyond_ascii_are_kept),
        cmocka_unit_test(bad_files_name_the_line_and_cause),
        cmocka_unit_test(checks_point_at_the_key),
        cmocka_unit_test(formatted_tables_read_back_equal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
