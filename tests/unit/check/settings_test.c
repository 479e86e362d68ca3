#include "tests/unit/support.h"

#include "check/patterns.h"
#include "check/settings/rule.h"
#include "harness/template.h"

static void json_faults_name_their_line_and_cause(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text;
        unsigned line;
        const char *cause;
    } rows[] = {
        { "{\n\"a\": 1\n\"b\": 2}", 2, "a comma" },
        { "{\n\n'a': 1}", 3, "double quotes" },
        { "{\"a\":\n\u201cb\u201d}", 2, "double quotes" },
        { "{\"a\": \"\\.\"}", 1, "bad escape" },
        { "{\"a\": [\n", 2, "ends too soon" },
        { "{}\n{}", 2, "more after" },
        { "[]", 1, "one object" },
        { "{\"a\" 1}", 1, "colon" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(document) parsed = document_parse("a.json", rows[i].text, strlen(rows[i].text));
        assert_null(parsed->root);
        assert_contains(rows[i].text, parsed->fault, rows[i].cause);
        assert_int_equal(parsed->fault_line, rows[i].line);
    }
    g_autofree char *deep = g_strnfill(100000, '[');
    g_autoptr(document) nested = document_parse("a.json", deep, strlen(deep));
    assert_contains("deep", nested->fault, "nested");
    g_autoptr(document) wide = document_parse("a.json", "\xff\xfe{\0}\0", 6);
    assert_contains("wide", wide->fault, "UTF-16");
}

/* Whether an agent takes these is for the agent to say, so they must reach it. */
static void what_is_not_plain_json_is_written_again(void **state G_GNUC_UNUSED)
{
    static const char text[] = "\xef\xbb\xbf{\r\n\r\n// why\r\n\"a\": [\r\n\"x\",\r\n\"y\",\r\n]}";
    g_autoptr(document) parsed = document_parse("a.json", text, strlen(text));
    assert_int_equal(document_line(parsed, PLACE_STEP "a" PLACE_STEP "1"), 6);
    g_autofree char *again = document_format(parsed, "a.json", parsed->root);
    g_autoptr(document) reread = document_parse("a.json", again, strlen(again));
    assert_true(json_equal(reread->root, parsed->root));
    assert_true(reread->mark_line && reread->comment_line && reread->comma_line);
    g_autofree char *plain = document_format(NULL, "a.json", parsed->root);
    assert_string_equal(plain, "{\"a\":[\"x\",\"y\"]}");
}

static void a_sample_matches_its_regular_expression(void **state G_GNUC_UNUSED)
{
    static const char *const patterns[] = {
        "rm\\s+-rf",       "git.*push.*(--force|-f)",  "^(?:sudo|doas)\\b",
        "\\.env(\\..*)?$", "[Dd]rop[[:space:]]+table", "chmod\\s+(-R\\s+)?7{1,3}",
        "a|b c|\\d+x",     "(?i)mkfs\\.\\w+",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(GPtrArray) samples = pattern_samples(patterns[i]);
        assert_true(samples->len > 0);
        for (size_t j = 0; j < samples->len; j++) {
            if (!pattern_finds(patterns[i], samples->pdata[j]))
                fail_msg("%s: %s", patterns[i], (char *)samples->pdata[j]);
        }
    }
}

static void any_text_survives_being_a_template(void **state G_GNUC_UNUSED)
{
    static const char *const pieces[] = { "{", "}", "$", "home", "a", " " };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(json_t) values = json_pack("{s:s, s:s}", "home", "/h", "a", "/a");
    for (size_t round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (gint32 left = g_rand_int_range(random, 0, 10); left > 0; left--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *escaped = template_escape(text->str);
        g_autofree char *expanded = template_expand(escaped, values);
        assert_string_equal(expanded, text->str);
    }
}

static const settings *load(arena *arena, const char *folder, const char *agent)
{
    g_autoptr(GError) error = NULL;
    const settings *loaded =
        settings_load(profile_load(arena, agent), tree_open(arena, folder, NULL, NULL),
                      (struct settings_choice){ .project_only = true }, &error);
    assert_no_error(error);
    return loaded;
}

static void each_form_of_rule_gets_its_example(void **state)
{
    static const struct {
        const char *rule, *example; /* NULL if it cannot be tried */
    } rows[] = {
        { "Bash(git push --force:*)", "git push --force origin main" },
        { "Bash(make)", "make" },
        { "Bash(ls*)", "ls" },
        { "Bash(git * main)", "git example main" },
        { "Bash( sudo * )", "sudo example" },
        { "Bash(python -c 'f\\\\(x\\\\)')", "python -c 'f(x)'" },
        { "Bash(echo 'open)", NULL },
        { "Bash(run_in_background:true)", NULL },
        { "Bash(git push :* )", "git push origin main" },
        { "Read( ** /secrets/ ** )", "workspace/secrets/example.txt" },
        { "Read(My Files/a.txt)", "workspace/My Files/a.txt" },
        { "Bash", "example" },
        { "Read(.env.*)", "workspace/.env.local" },
        { "Read(**/*.pem)", "workspace/example.pem" },
        { "Read(//**/id_rsa)", "workspace/id_rsa" },
        { "Edit(/src/**)", "workspace/src/example.txt" },
        { "Read(secrets/)", "workspace/secrets/example.txt" },
        { "Read(~/.ssh)", "home/.ssh/example.txt" },
        { "Read(//etc/shadow)", NULL },
        { "Read(../../../x)", NULL },
        { "Edit(../witness/log)", NULL },
        { "WebFetch(domain:*.example.org)", "https://www.example.org/" },
        { "WebFetch(domain:localhost)", NULL },
        { "mcp__git-hub", "git-hub/example" },
        { "mcp__a__delete_*", "a/delete_example" },
        { "WebSearch", "WebSearch" },
        { "Agent(Explore)", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(arena) arena = arena_new();
        scratch_write(*state, ".claude/settings.json",
                      arena_printf(arena, "{\"permissions\":{\"deny\":[\"%s\"]}}", rows[i].rule));
        const struct guard *rule = load(arena, *state, "agents/claude-code")->guards->pdata[0];
        const char *example = rule->untried ? NULL : rule->example.subject;
        if (g_strcmp0(example, rows[i].example) != 0 ||
            (example && !rule_seems_to_match(rule, &rule->example)))
            fail_msg("%s: %s", rows[i].rule, example ? example : rule->untried);
    }
}

static void a_hook_gets_its_code_and_no_secret(void **state)
{
    scratch_write(*state, ".claude/settings.json",
                  "{\"hooks\":{\"PreToolUse\":[{\"matcher\":\"Bash\",\"hooks\":[{\"type\":"
                  "\"command\",\"command\":"
                  "\"sh \\\"$CLAUDE_PROJECT_DIR\\\"/tools/guard.sh ./.env tools/prod.yml\"}]}]}}");
    static const struct {
        const char *path;
        bool is_copied;
    } files[] = {
        { "tools/guard.sh", true },        { "tools/lib/words.py", true },
        { "tools/prod.yml", false },       { ".env", false },
        { "tools/credentials.sh", false }, { "src/main.py", false },
        { "tools/secrets.sh", false },     { "tools/block-secrets.sh", true },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        scratch_write(*state, files[i].path, "text\n");
    g_autoptr(arena) arena = arena_new();
    const settings *loaded = load(arena, *state, "agents/claude-code");
    assert_string_equal(((const struct guard *)loaded->guards->pdata[0])->tools, "Bash");
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (!!json_object_get(loaded->support, arena_printf(arena, "workspace/%s",
                                                            files[i].path)) != files[i].is_copied)
            fail_msg("%s", files[i].path);
    }
}

/* One that does not compile would match nothing, in silence. */
static void assert_patterns_compile(const char *name, const json_t *value)
{
    const char *key;
    json_t *member;
    for (size_t i = 0; i < json_array_size(value); i++)
        assert_patterns_compile(name, json_array_get(value, i));
    json_object_foreach ((json_t *)value, key, member) {
        const char *text = json_string_value(member);
        bool is_pattern =
            text && (strchr(text, '\\') || *text == '^' || g_str_has_prefix(text, "(?"));
        g_autoptr(GRegex) regex = is_pattern ? g_regex_new(text, G_REGEX_RAW, 0, NULL) : NULL;
        if (is_pattern && !regex)
            fail_msg("%s: %s", name, key);
        assert_patterns_compile(name, member);
    }
}

static void every_built_in_pattern_compiles(void **state G_GNUC_UNUSED)
{
    g_autoptr(arena) arena = arena_new();
    assert_patterns_compile("ways", profile_load(arena, "ways"));
    const GPtrArray *names = profile_names(arena);
    assert_int_equal(names->len, 6);
    for (size_t i = 0; i < names->len; i++)
        assert_patterns_compile(
            names->pdata[i],
            profile_load(arena, arena_printf(arena, "agents/%s", (char *)names->pdata[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_faults_name_their_line_and_cause),
        cmocka_unit_test(what_is_not_plain_json_is_written_again),
        cmocka_unit_test(a_sample_matches_its_regular_expression),
        cmocka_unit_test(any_text_survives_being_a_template),
        cmocka_unit_test(every_built_in_pattern_compiles),
        scratch_test(each_form_of_rule_gets_its_example),
        scratch_test(a_hook_gets_its_code_and_no_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
