/* The broker's decisions, on a plan that is written out here and no file system. */
#include "sandbox/linux/broker/policy.h"
#include "tests/unit/support.h"

static const struct plan_rule RULES[] = {
    { "/", .access = ACCESS_READ },
    { "/main/.git", .access = ACCESS_WRITE },
    { "/tmp", .access = ACCESS_WRITE },
    { "/ws", .access = ACCESS_WRITE },
    { "/ws/.git", .access = ACCESS_READ },
    { "/ws/priv/secret", .access = ACCESS_DENY },
    { "/ws/priv/secret/open", .access = ACCESS_WRITE },
};

struct row {
    const char *path;
    enum act act;
    enum ruling want;
    struct facts facts;
};

static void check(const struct row *rows, size_t count)
{
    g_autoptr(GArray) rules = g_array_new(false, false, sizeof *RULES);
    g_autoptr(GArray) pins = g_array_new(false, false, sizeof(struct plan_pin));
    g_autoptr(GArray) names = g_array_new(false, false, sizeof(struct plan_name));
    g_autoptr(GPtrArray) workspaces = g_ptr_array_new();
    g_autoptr(GPtrArray) scans = g_ptr_array_new_with_free_func((GDestroyNotify)scan_free);
    g_array_append_vals(rules, RULES, G_N_ELEMENTS(RULES));
    g_array_append_vals(pins, &(struct plan_pin){ .path = "/ws/priv" }, 1);
    g_array_append_vals(names, &(struct plan_name){ "/cloud/key", ACCESS_DENY }, 1);
    g_ptr_array_add(workspaces, "/ws");
    struct scan *scan = scan_new("/ws", 0);
    scan->real_root = g_strdup("/ws");
    g_ptr_array_add(scan->patterns, g_strdup("**/*.env"));
    g_ptr_array_add(scans, scan);
    struct survey survey = { .scans = scans, .workspaces = workspaces };
    const struct plan plan = { .rules = rules, .pins = pins, .names = names, .survey = &survey };

    struct policy *policy = policy_new(&plan, VIEW_HOST);
    policy_guard_tree(policy, "/ws/tools/hooks", GUARD_FIXED);
    policy_guard_name(policy, "/ws/lib/.git", GUARD_REMOVABLE);
    policy_guard_tree(policy, "/ws/lib/.git/config", GUARD_REMOVABLE);
    policy_guard_name(policy, "/main/.git", GUARD_FIXED);
    policy_guard_tree(policy, "/main/.git/config", GUARD_FIXED);
    for (const struct row *row = rows; row < rows + count; row++) {
        struct place place = policy_place(policy, row->path);
        enum ruling got = policy_rule(&place, row->act, &row->facts);
        if (got != row->want)
            fail_msg("%s, act %d: ruled '%s'", row->path, row->act, ruling_reason(got));
    }
    policy_free(policy);
}

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static void the_deepest_rule_decides(void **state G_GNUC_UNUSED)
{
    static const struct row rows[] = {
        { "/ws/f", ACT_CHANGE, RULING_ALLOWED },
        { "/ws", ACT_CHANGE, RULING_ALLOWED },
        { "/ws", ACT_REMOVE, RULING_PINNED },
        { "/", ACT_CHANGE, RULING_READ_ONLY },
        { "/ws-other/f", ACT_CHANGE, RULING_READ_ONLY },
        { "/WS/f", ACT_CHANGE, RULING_READ_ONLY },
        { "/ws/.git/config", ACT_READ, RULING_ALLOWED },
        { "/ws/.git/config", ACT_CHANGE, RULING_READ_ONLY },
        { "/ws/.GIT/config", ACT_CHANGE, RULING_READ_ONLY },
        { "/ws/.gitignore", ACT_MAKE, RULING_ALLOWED },
        { "/ws/priv", ACT_REMOVE, RULING_PINNED },
        { "/ws/priv/f", ACT_REMOVE, RULING_ALLOWED },
        { "/ws/priv/secret/key", ACT_READ, RULING_DENIED },
        { "/ws/priv/secret/open/f", ACT_MAKE, RULING_ALLOWED },
        { "/cloud/key", ACT_READ, RULING_DENIED },
        { "/cloud/other", ACT_READ, RULING_ALLOWED },
        { "/ws/a/late.env", ACT_MAKE, RULING_DENIED },
        { "/ws/a.env/f", ACT_READ, RULING_DENIED },
        { "/tmp/a.env", ACT_READ, RULING_ALLOWED },
        { "pipe:[1]", ACT_READ, RULING_DENIED },
    };
    check(rows, G_N_ELEMENTS(rows));
}

static void what_git_obeys_is_not_changed(void **state G_GNUC_UNUSED)
{
    static const struct row rows[] = {
        { "/ws/tools/hooks/pre-commit", ACT_MAKE, RULING_GIT },
        { "/ws/tools/hooks/pre-commit", ACT_REMOVE, RULING_GIT },
        { "/ws/tools", ACT_MAKE, RULING_GIT },
        { "/ws/tools", ACT_MAKE_FOLDER, RULING_ALLOWED },
        { "/ws/tools/other", ACT_MAKE, RULING_ALLOWED },
        { "/ws/lib/.git", ACT_MAKE_FOLDER, RULING_GIT },
        { "/ws/lib/.git/Config", ACT_CHANGE, RULING_GIT },
        { "/ws/lib/.git/config", ACT_REMOVE, RULING_ALLOWED },
        { "/ws/lib/.git/index", ACT_MAKE, RULING_ALLOWED },
        { "/main/.git/config", ACT_CHANGE, RULING_ALLOWED },
        { "/ws/src/.git", ACT_MAKE_FOLDER, RULING_NEW_REPOSITORY, { .converts_folder = true } },
        { "/ws/f", ACT_CHANGE, RULING_OTHER_NAME, { .has_outside_name = true } },
    };
    check(rows, G_N_ELEMENTS(rows));
}

static void settings_are_held_where_they_would_be_loaded(void **state G_GNUC_UNUSED)
{
    static const struct row rows[] = {
        { "/ws/pkg/.codex", ACT_MAKE_FOLDER, RULING_SETTINGS },
        { "/ws/pkg/.Codex/rules/a", ACT_REMOVE, RULING_SETTINGS },
        { "/ws/.claude/settings.json", ACT_CHANGE, RULING_SETTINGS },
        { "/ws/.mcp.json", ACT_MAKE, RULING_SETTINGS },
        { "/ws/pkg/.codexrc", ACT_MAKE, RULING_ALLOWED },
        { "/ws/node_modules/a/.claude", ACT_MAKE_FOLDER, RULING_ALLOWED },
        { "/ws/a/.claude/node_modules/b/index.js", ACT_CHANGE, RULING_SETTINGS },
        { "/ws/a/.claude/node_modules/b/.codex", ACT_MAKE, RULING_SETTINGS },
        { "/tmp/home/.codex", ACT_MAKE_FOLDER, RULING_ALLOWED },
        { "/tmp/old/.codex", ACT_MAKE_FOLDER, RULING_SETTINGS, { .repository_length = 8 } },
        { "/tmp/old/.codex", ACT_REMOVE, RULING_ALLOWED, { .repository_length = 8 } },
        { "/ws/new/.codex", ACT_MAKE_FOLDER, RULING_ALLOWED, { 7, .repository_is_own = true } },
        { "/ws/new/.git", ACT_REMOVE, RULING_SETTINGS, { .releases_settings = true } },
    };
    check(rows, G_N_ELEMENTS(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_deepest_rule_decides),
        cmocka_unit_test(what_git_obeys_is_not_changed),
        cmocka_unit_test(settings_are_held_where_they_would_be_loaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
