#include "sandbox/glob.h"
#include "sandbox/profile.h"
#include "tests/unit/support.h"

static struct profile *sample_profile(void)
{
    static const struct profile_entry entries[] = {
        { BASE_ROOT, "/home/u", ACCESS_DENY, false },
        { BASE_ROOT, "/home/u/pub/**", ACCESS_READ, false },
        { BASE_ROOT, "/home/u/cache", ACCESS_WRITE, false },
        { BASE_ROOT, "/tie", ACCESS_READ, false },
        { BASE_ROOT, "/tie", ACCESS_WRITE, false },
        { BASE_ROOT, "/lost", ACCESS_DENY, false },
        { BASE_ROOT, "/lost", ACCESS_WRITE, false },
        { BASE_WORKSPACE_ROOTS, "sub/locked", ACCESS_READ, false },
        { BASE_WORKSPACE_ROOTS, ".git/hooks", ACCESS_WRITE, false },
        { BASE_WORKSPACE_ROOTS, "**/*.env", ACCESS_DENY, false },
    };
    struct profile *profile = profile_new(PROFILE_WORKSPACE);
    profile_add_workspace_root(profile, "/w[1]");
    profile_set_tmpdir(profile, "/var/t/");
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        assert_true(
            profile_add(profile, entries[i].base, entries[i].path, entries[i].access, NULL));
    return profile;
}

struct access_row {
    const char *path;
    enum path_access want;
};

static void assert_access(const struct profile *profile, const struct access_row *rows)
{
    for (; rows->path; rows++) {
        enum path_access got = profile_access(profile, rows->path);
        if (got != rows->want)
            fail_msg("%s: got %s", rows->path, path_access_name(got));
    }
}

static void the_deepest_entry_decides(void **state G_GNUC_UNUSED)
{
    static const struct access_row rows[] = {
        { "/etc/passwd", ACCESS_READ },
        { "/w[1]/a", ACCESS_WRITE },
        { "/w[1]x", ACCESS_READ },
        { "//w[1]/../etc", ACCESS_READ },
        { "/tmp/a", ACCESS_WRITE },
        { "/var/t/a", ACCESS_WRITE },
        { "/home/u/key", ACCESS_DENY },
        { "/home/u/pub/a", ACCESS_READ },
        { "/home/u/cache/a", ACCESS_WRITE },
        { "/tie", ACCESS_WRITE },
        { "/lost", ACCESS_DENY },
        { "/w[1]/sub/locked/f", ACCESS_READ },
        { "/w[1]/.git/config", ACCESS_READ },
        { "/tmp/.codex", ACCESS_READ },
        { "/w[1]/.gitignore", ACCESS_WRITE },
        { "/w[1]/sub/.git/config", ACCESS_WRITE },
        { "/w[1]/.git/hooks/a", ACCESS_WRITE },
        { "/w[1]/a/b/x.env", ACCESS_DENY },
        { "/w[1]/.env/inner", ACCESS_DENY },
        { "/w1/x.env", ACCESS_READ },
        { NULL, 0 },
    };
    g_autoptr(permission_profile) original = sample_profile();
    g_autoptr(permission_profile) copy = profile_copy(original);
    assert_access(copy, rows);
    g_autoptr(permission_profile) nothing = profile_new(PROFILE_NO_ACCESS);
    assert_int_equal(profile_access(nothing, "/etc"), ACCESS_DENY);
}

static void settings_need_a_grant_of_their_own(void **state G_GNUC_UNUSED)
{
    g_autoptr(permission_profile) profile = profile_new(PROFILE_WORKSPACE);
    profile_add_workspace_root(profile, "/tmp/h/ws");
    profile_protect_settings(profile, "/tmp/h");
    assert_access(profile, (const struct access_row[]){ { "/tmp/h/rules/a.rules", ACCESS_READ },
                                                        { "/tmp/h/other", ACCESS_READ },
                                                        { "/tmp/h/ws/config.toml", ACCESS_WRITE },
                                                        { "/tmp/h2", ACCESS_WRITE },
                                                        { NULL, 0 } });
    profile_grant(profile, "/tmp/h", ACCESS_WRITE);
    profile_grant(profile, "/tmp/h/hooks.json", ACCESS_WRITE);
    g_autoptr(permission_profile) copy = profile_copy(profile);
    assert_access(copy, (const struct access_row[]){ { "/tmp/h/rules/a.rules", ACCESS_READ },
                                                     { "/tmp/h/config.toml", ACCESS_READ },
                                                     { "/tmp/h/new.config.toml", ACCESS_READ },
                                                     { "/tmp/h/hooks.json", ACCESS_WRITE },
                                                     { "/tmp/h/other", ACCESS_WRITE },
                                                     { NULL, 0 } });
    profile_open_writes(copy);
    assert_int_equal(profile_access(copy, "/tmp/h/config.toml"), ACCESS_WRITE);
}

static void widening_never_opens_a_denial_and_never_narrows(void **state G_GNUC_UNUSED)
{
    g_autoptr(permission_profile) profile = sample_profile();
    profile_grant(profile, "/opt/x", ACCESS_WRITE);
    profile_grant(profile, "/home/u/key", ACCESS_WRITE);
    profile_grant(profile, "/w[1]/a", ACCESS_READ);
    assert_access(profile, (const struct access_row[]){ { "/opt/x/f", ACCESS_WRITE },
                                                        { "/home/u/key", ACCESS_DENY },
                                                        { "/w[1]/a", ACCESS_WRITE },
                                                        { NULL, 0 } });
    profile_open_writes(profile);
    assert_access(profile, (const struct access_row[]){ { "/etc/a", ACCESS_WRITE },
                                                        { "/w[1]/.git/config", ACCESS_WRITE },
                                                        { "/home/u/cache/a", ACCESS_WRITE },
                                                        { "/home/u/key", ACCESS_DENY },
                                                        { "/lost", ACCESS_DENY },
                                                        { "/w[1]/x.env", ACCESS_DENY },
                                                        { NULL, 0 } });
}

static void writable_roots_are_listed_once(void **state G_GNUC_UNUSED)
{
    g_autoptr(permission_profile) profile = sample_profile();
    profile_add_path(profile, "/tie/", ACCESS_WRITE);
    profile_remove(profile, BASE_SLASH_TMP, NULL);
    g_autoptr(GPtrArray) roots = profile_writable_roots(profile);
    g_ptr_array_add(roots, NULL);
    g_autofree char *joined = g_strjoinv(" ", (char **)roots->pdata);
    assert_string_equal(joined, "/home/u/cache /tie /var/t /w[1] /w[1]/.git/hooks");
}

static void bad_entries_are_refused_with_their_cause(void **state G_GNUC_UNUSED)
{
    static const struct {
        struct profile_entry entry;
        const char *message;
    } rows[] = {
        { { BASE_ROOT, "a/b", ACCESS_READ, false }, "not an absolute path" },
        { { BASE_WORKSPACE_ROOTS, "a/../..", ACCESS_READ, false }, "without '..'" },
        { { BASE_WORKSPACE_ROOTS, "/a", ACCESS_READ, false }, "must be a relative path" },
        { { BASE_ROOT, "/a/*.c", ACCESS_WRITE, false }, "can only be 'deny'" },
        { { BASE_ROOT, "/**/*.env", ACCESS_DENY, false }, "all of '/'" },
    };
    g_autoptr(permission_profile) profile = profile_new(PROFILE_NO_ACCESS);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        const struct profile_entry *entry = &rows[i].entry;
        assert_false(profile_add(profile, entry->base, entry->path, entry->access, &error));
        assert_contains(entry->path, error->message, rows[i].message);
    }
    assert_false(profile_has_deny_entries(profile));
}

static void globs_match_as_documented(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *pattern, *path;
        bool want;
    } rows[] = {
        { "*.env", ".env", true },
        { "*.env", "a/x.env", false },
        { "**/*.env", "x.env", true },
        { "**/*.env", "a/b/x.env", true },
        { "**/*.env", "x.env.bak", false },
        { "a/**", "a/b/c", true },
        { "a/**", "a", false },
        { "a/**/z", "a/z", true },
        { "?.pem", "é.pem", true },
        { "?.pem", "\xff.pem", true },
        { "a?b", "a/b", false },
        { "[a-c]x", "bx", true },
        { "[!a-c]x", "bx", false },
        { "[]]", "]", true },
        { "a[b", "a[b", true },
        { "a[b", "ab", false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (path_glob_match(rows[i].pattern, rows[i].path) != rows[i].want)
            fail_msg("%s against %s", rows[i].pattern, rows[i].path);
    }
}

static void a_denial_holds_for_each_choice_and_escape(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *denied, *path;
        enum path_access want;
    } rows[] = {
        { "/w/**/*.{env,key}", "/w/a/x.env", ACCESS_DENY },
        { "/w/**/*.{env,key}", "/w/x.key", ACCESS_DENY },
        { "/w/**/*.{env,key}", "/w/x.txt", ACCESS_READ },
        { "/w/{a/b,c{d,e}}/*", "/w/a/b/x", ACCESS_DENY },
        { "/w/{a/b,c{d,e}}/*", "/w/ce/x", ACCESS_DENY },
        { "/w/{a/b,c{d,e}}/*", "/w/c/x", ACCESS_READ },
        { "/w/.env{,.*}", "/w/.env", ACCESS_DENY },
        { "/w/.env{,.*}", "/w/.env.local", ACCESS_DENY },
        { "/w/.{ssh,gnupg}", "/w/.gnupg/x", ACCESS_DENY },
        { "/w/{a,b}", "/w/{a,b}", ACCESS_DENY },
        { "/w/{a,b", "/w/a", ACCESS_READ },
        { "/w/*/\\[id\\].env", "/w/a/[id].env", ACCESS_DENY },
        { "/w/*/\\[id\\].env", "/w/a/i.env", ACCESS_READ },
        { "/w/my\\ key*", "/w/my keys", ACCESS_DENY },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);
        assert_true(profile_add(profile, BASE_ROOT, rows[i].denied, ACCESS_DENY, NULL));
        if (profile_access(profile, rows[i].path) != rows[i].want)
            fail_msg("%s against %s", rows[i].denied, rows[i].path);
    }
    g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);
    g_autoptr(GError) error = NULL;
    const char *many = "/w/{a,b,c}{a,b,c}{a,b,c}{a,b,c}{a,b,c}{a,b,c}";
    assert_false(profile_add(profile, BASE_ROOT, many, ACCESS_DENY, &error));
    assert_contains(many, error->message, "more than 256 choices");
}

/* Appends a random pattern, and a regular expression that means the same. */
static void random_glob(GRand *random, GString *pattern, GString *expression)
{
    static const char *const components[][2] = {
        { "a", "a/" },
        { "*", "[^/]*/" },
        { "?b", "[^/]b/" },
        { "*a*", "[^/]*a[^/]*/" },
        { "[ab]*b", "[ab][^/]*b/" },
        { "**", "([^/]+/)*" },
    };
    for (int left = g_rand_int_range(random, 1, 5); left > 0; left--) {
        const char *const *pick = components[g_rand_int_range(random, 0, 6)];
        g_string_append_printf(pattern, "%s%s", pick[0], left > 1 ? "/" : "");
        g_string_append(expression, left == 1 && g_str_equal(pick[0], "**") ? ".+" : pick[1]);
    }
}

static void globs_agree_with_regular_expressions(void **state G_GNUC_UNUSED)
{
    static const char *const names[] = { "a", "b", "ab", "bb", "bab" };
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) pattern = g_string_new(NULL), expression = g_string_new("^");
        g_autoptr(GString) path = g_string_new(NULL);
        random_glob(random, pattern, expression);
        g_string_append_c(expression, '$');
        bool reached = true;
        for (int depth = 0; depth < 4; depth++) {
            g_string_append(path, names[g_rand_int_range(random, 0, 5)]);
            g_autofree char *name = g_strdup(path->str);
            g_string_append_c(path, '/');
            bool want = g_regex_match_simple(expression->str, path->str, 0, 0);
            if (path_glob_match(pattern->str, name) != want || (want && !reached))
                fail_msg("%s against %s", pattern->str, name);
            reached = reached && glob_may_match_under(pattern->str, name);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_deepest_entry_decides),
        cmocka_unit_test(settings_need_a_grant_of_their_own),
        cmocka_unit_test(widening_never_opens_a_denial_and_never_narrows),
        cmocka_unit_test(writable_roots_are_listed_once),
        cmocka_unit_test(bad_entries_are_refused_with_their_cause),
        cmocka_unit_test(globs_match_as_documented),
        cmocka_unit_test(a_denial_holds_for_each_choice_and_escape),
        cmocka_unit_test(globs_agree_with_regular_expressions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
