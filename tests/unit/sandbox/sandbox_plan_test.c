#include <stdlib.h>

#include "base/file.h"
#include "sandbox/plan.h"
#include "sandbox/scan.h"
#include "tests/unit/support.h"

/*
 * Each row starts with a readable root and a writable "ws", which has every protected name. Lines
 * are written with paths relative to the scratch folder.
 */
static const struct row {
    const char *name;
    const char *layout;  /* a shell script, run in ws */
    const char *entries; /* words such as "read:ws/a" */
    const char *wanted[4];
    const char *unwanted;
} ROWS[] = {
    { "a missing protected name is reserved",
      "rmdir .aws",
      "",
      { "read ws/.aws (protected, missing)\n", "read ws/.git (protected)\n" },
      "pin" },
    { "a stale placeholder counts as missing",
      "chmod 1745 .aws",
      "",
      { "read ws/.aws (protected, missing)\n" },
      NULL },
    { "a write entry lifts the protection",
      "rmdir .aws",
      "write:ws/.git write:ws/.aws",
      { "write ws/.git\n" },
      "read ws/.aws" },
    { "a missing root is skipped", "", "write:nowhere", { "write ws\n" }, "nowhere" },
    { "a symlinked root is granted at its real path",
      "mkdir -p ../real/ro; ln -s real ../link",
      "write:link read:link/ro",
      { "write real\n", "read real/ro\n" },
      "link" },
    { "folders above a restriction are pinned",
      "mkdir -p a/b/c",
      "read:ws/a/b/c",
      { "pin ws/a\npin ws/a/b\n" },
      NULL },
    { "a missing path is reserved at its first missing part",
      "mkdir a",
      "deny:ws/a/b/c",
      { "deny ws/a/b (missing)\n", "pin ws/a\n" },
      NULL },
    { "a missing grant does not undo a restriction in it",
      "",
      "write:ws/a read:ws/a/b",
      { "read ws/a (missing)\n" },
      NULL },
    { "a file in the way of a restriction is pinned",
      "touch a",
      "deny:ws/a/b",
      { "pin ws/a\n" },
      "deny" },
    { "a folder that cannot be searched takes the restriction",
      "mkdir -p a/b; chmod 0 a",
      "deny:ws/a/b",
      { "deny ws/a\n" },
      NULL },
    { "a protected symlink is pinned, and its target protected",
      "rmdir .codex; mkdir -p a/b; ln -s a/b .codex",
      "",
      { "read ws/a/b (protected)\n", "pin ws/.codex (symlink)\n", "pin ws/a\n" },
      NULL },
    { "a dangling protected symlink reserves its target",
      "rmdir .codex; ln -s a .codex",
      "",
      { "read ws/a (protected, missing)\n" },
      NULL },
    { "a symlink loop is pinned",
      "rmdir .codex; ln -s .codex .codex",
      "",
      { "pin ws/.codex (symlink)\n" },
      NULL },
    { "a protected symlink opens nothing",
      "rmdir .aws; mkdir -p ../key/in; ln -s ../key/in .aws",
      "deny:key",
      { "deny key\n" },
      "read key" },
    { "a gitdir pointer is followed, as it is really saved",
      "rmdir .git; mkdir -p s/gd x; printf 'gitdir:  x/../s/gd \\r\\n\\r\\n' >.git",
      "",
      { "read ws/.git (protected)\n", "read ws/s/gd (protected)\n", "pin ws/s\npin ws/x\n" },
      NULL },
    { "a pointer with a byte order mark is followed",
      "rmdir .git; mkdir gd; printf '\\357\\273\\277gitdir: gd' >.git",
      "",
      { "read ws/gd (protected)\n" },
      NULL },
    { "a malformed pointer is only protected itself",
      "rmdir .git; mkdir s; echo s >.git",
      "",
      { "read ws/.git (protected)\n" },
      "ws/s" },
    { "a FIFO named .git is not read",
      "rmdir .git; mkfifo .git",
      "",
      { "read ws/.git (protected)\n" },
      NULL },
    { "a worktree's main repository is protected",
      "rmdir .git; mkdir -p m/g/w/1; echo gitdir: m/g/w/1 >.git; echo ../.. >m/g/w/1/commondir",
      "",
      { "read ws/m/g (protected)\n" },
      NULL },
    { "unless the profile grants it",
      "rmdir .git; mkdir -p m/g/w/1; echo gitdir: m/g/w/1 >.git; echo ../.. >m/g/w/1/commondir",
      "write:ws/m/g",
      { "write ws/m/g\n" },
      "ws/m/g/w" },
    { "a denied symlink beats a grant of its target",
      "mkdir ../real; ln -s real ../link",
      "deny:link write:real",
      { "deny real\n" },
      "write real" },
    { "a grant through a replaceable symlink is refused",
      "mkdir ../real; ln -s ../real cache",
      "write:ws/cache",
      { "leads through the symlink ws/cache" },
      NULL },
    { "also when it leads to a protected name",
      "ln -s .git cache",
      "write:ws/cache",
      { "leads through the symlink ws/cache" },
      NULL },
    { "but not when it adds nothing",
      "mkdir real; ln -s real cache",
      "write:ws/cache",
      { "write ws/real\n" },
      NULL },
    { "a symlink to a grant shows in a denied folder",
      "mkdir -p ../h/real; ln -s real ../h/link",
      "deny:h read:h/link",
      { "read h/real\n", "link h/link -> real\n" },
      NULL },
    { "globs find files, folders and the targets of symlinks",
      "mkdir -p a/b.env/c; touch x.env a/b.env/c/y.env t; ln -s t l.env",
      "deny:ws/**/*.env write:ws/a/b.env/c",
      { "deny ws/a/b.env (glob)\n", "deny ws/t (glob)\n", "deny ws/x.env (glob)\n" },
      "b.env/c" },
    { "globs do not enter symlinked folders",
      "mkdir ../o; touch ../o/x.env; ln -s ../o l",
      "deny:ws/**/*.env",
      { "write ws\n" },
      "deny" },
    { "the scan depth counts from the search root",
      "mkdir -p d/e; touch x.env d/x.env d/e/x.env",
      "deny:ws/**/*.env depth:2",
      { "deny ws/d/x.env (glob)\n", "deny ws/x.env (glob)\n" },
      "d/e" },
    { "a large tree is searched in full",
      "seq -f d/%g/e 300 | xargs mkdir -p; touch d/1/e/x.env d/300/e/x.env",
      "deny:ws/**/*.env",
      { "deny ws/d/1/e/x.env (glob)\n", "deny ws/d/300/e/x.env (glob)\n" },
      NULL },
    { "a link to /dev/null hides nothing",
      "ln -s /dev/null x.env",
      "deny:ws/*.env",
      { "pin ws/x.env" },
      "deny" },
    { "too many matches stop the launch",
      "seq 8193 | xargs touch",
      "deny:ws/*",
      { "match more than 8192" },
      NULL },
};

static struct profile *profile_of(const char *scratch, const char *entries)
{
    struct profile *profile = profile_new(PROFILE_READ_ONLY);
    g_autofree char *all = g_strconcat("write:ws ", entries, NULL);
    g_auto(GStrv) words = g_strsplit(g_strstrip(all), " ", -1);
    for (GStrv word = words; *word; word++) {
        const char *value = strchr(*word, ':') + 1;
        g_autofree char *path = g_build_filename(scratch, value, NULL);
        enum path_access access = **word == 'w'   ? ACCESS_WRITE
                                  : **word == 'r' ? ACCESS_READ
                                                  : ACCESS_DENY;
        if (g_str_has_prefix(*word, "depth:"))
            profile->glob_scan_max_depth = strtoul(value, NULL, 10);
        else
            assert_true(profile_add(profile, BASE_ROOT, path, access, NULL));
    }
    return profile;
}

/* The plan, or the reason why there is none. */
static GString *outcome_of(const char *scratch, const struct row *row)
{
    g_autofree char *script =
        g_strconcat("set -e; mkdir ws; cd ws; mkdir .git .agents .codex .aws\n", row->layout, NULL);
    int status;
    assert_true(g_spawn_sync(scratch, (char *[]){ "/bin/sh", "-c", script, NULL }, NULL, 0, NULL,
                             NULL, NULL, NULL, &status, NULL));
    assert_int_equal(status, 0);

    g_autoptr(GError) error = NULL;
    g_autoptr(permission_profile) profile = profile_of(scratch, row->entries);
    struct survey *survey = survey_new(profile, &error);
    g_autoptr(sandbox_plan) plan = survey ? plan_new(survey, NETWORK_OFF, &error) : NULL;
    GString *text = g_string_new(plan ? NULL : error->message);
    if (plan)
        plan_describe(plan, text);
    g_autofree char *prefix = g_strconcat(scratch, "/", NULL);
    g_string_replace(text, prefix, "", 0);
    while (g_string_replace(text, "  ", " ", 0) > 0) {
    }
    return text;
}

static void layouts_get_their_plans(void **state)
{
    g_autofree char *real = realpath(*state, NULL);
    for (const struct row *row = ROWS; row < ROWS + G_N_ELEMENTS(ROWS); row++) {
        g_autofree char *scratch = g_strdup_printf("%s/%td", real, row - ROWS);
        assert_int_equal(g_mkdir_with_parents(scratch, 0700), 0);
        g_autoptr(GString) text = outcome_of(scratch, row);
        for (const char *const *line = row->wanted; *line; line++)
            assert_contains(row->name, text->str, *line);
        if (row->unwanted && strstr(text->str, row->unwanted))
            fail_msg("%s: found '%s' in:\n%s", row->name, row->unwanted, text->str);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { scratch_test(layouts_get_their_plans) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
