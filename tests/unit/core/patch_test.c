#include "core/patch/patch.h"

#include "core/patch/update.h"
#include "tests/unit/support.h"

#define PATCH(body) "*** Begin Patch\n" body "*** End Patch\n"
#define ADD(path) "*** Add File: " path "\n+x\n"
#define UPDATE(chunks) PATCH("*** Update File: f\n" chunks)

/* The targets, or else the error, or else "command". */
static char *describe(const patch *patch, const GError *error)
{
    if (!patch)
        return g_strdup(error ? error->message : "command");
    g_autoptr(GPtrArray) targets = patch_targets(patch);
    g_ptr_array_add(targets, NULL);
    g_autofree char *joined = g_strjoinv(" ", (char **)targets->pdata);
    return g_strdup_printf("<%s>", joined);
}

static void check_readings(patch *(*read)(const char *, const char *, GError **),
                           const char *const rows[][2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(patch) patch = read(rows[i][0], "/w", &error);
        g_autofree char *got = describe(patch, error);
        assert_contains(rows[i][0], got, rows[i][1]);
    }
}

static void patches_name_their_targets_or_their_fault(void **state G_GNUC_UNUSED)
{
    static const char *const rows[][2] = {
        { PATCH(""), "<>" },
        { PATCH(ADD("a b") "*** Delete File: //x/./y\n"), "</w/a b /x/y>" },
        { PATCH(ADD("d/../../o") ADD("~/n")), "</o /w/~/n>" },
        { UPDATE("*** Move to: ../g\n-a\n"), "</w/f /g>" },
        { UPDATE("*** Move to: ./f\n-a\n"), "</w/f>" },
        { UPDATE("-a\n *** Delete File: context\n"), "</w/f>" },
        { "\xef\xbb\xbf\n *** Begin Patch \r\n *** Add File: a \r\n+x\r\n\r\n*** End Patch",
          "</w/a>" },
        { "<<'EOF'\n" PATCH(ADD("a")) "EOF\n", "</w/a>" },
        { "", "first line" },
        { "*** Begin Patch\r*** End Patch\r", "CR alone" },
        { "*** Begin Patch", "last line" },
        { "*** Begin Patch\n" ADD("a"), "last line" },
        { PATCH(ADD("a")) PATCH(ADD("b")), "line 4, '*** End Patch' is not a valid hunk header" },
        { PATCH("*** Add File: \n"), "line 2" },
        { PATCH(ADD("a") "no plus\n"), "line 4" },
        { UPDATE(""), "line 2, Update file hunk for path 'f' is empty" },
        { UPDATE("*** Move to: g\n"), "is empty" },
        { UPDATE("@@ a\n@@ b\n-c\n"), "line 4" },
        { UPDATE("@@\n-a\nbad\n"), "line 5, 'bad' should start" },
        { UPDATE("-a\n*** End of File\n+b\n"), "follows" },
        { PATCH(ADD("a") "*** Delete File: ./a\n"), "multiple operations target /w/a" },
        { UPDATE("*** Move to: a\n-a\n" ADD("a")), "multiple operations target /w/a" },
    };
    check_readings(patch_parse, rows, G_N_ELEMENTS(rows));
}

static void only_one_form_of_script_is_a_patch(void **state G_GNUC_UNUSED)
{
#define BODY "\n" PATCH(ADD("a")) "EOF"
    static const char *const rows[][2] = {
        { "apply_patch <<EOF" BODY, "</w/a>" },
        { "\n applypatch<< 'EOF'" BODY "\n\n", "</w/a>" },
        { "cd ../d && apply_patch <<\"EOF\"" BODY, "</d/a>" },
        { "cd 'd é' &&\n apply_patch <<EOF" BODY, "</w/d é/a>" },
        { "apply_patch <<-E\n\t*** Begin Patch\n\t*** Add File: a\n\t+x\n\t*** End Patch\n\tE",
          "</w/a>" },
        { "apply_patch <<EOF\njunk\nEOF", "first line" },
        { PATCH(ADD("a")), "without explicit call" },
        { "ls", "command" },
        { "apply_patch <<EOF" BODY "\nrm x", "command" },
        { "apply_patch <<EOF && rm x" BODY, "command" },
        { "rm x; apply_patch <<EOF" BODY, "command" },
        { "cd d; apply_patch <<EOF" BODY, "command" },
        { "cd $d && apply_patch <<EOF" BODY, "command" },
        { "cd \"$d\" && apply_patch <<EOF" BODY, "command" },
        { "cd ~ && apply_patch <<EOF" BODY, "command" },
        { "cd - && apply_patch <<EOF" BODY, "command" },
        { "./apply_patch <<EOF" BODY, "command" },
        { "apply_patch <<END" BODY, "command" },
    };
    check_readings(patch_from_script, rows, G_N_ELEMENTS(rows));
}

static void updates_change_only_what_they_name(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *name, *before, *patch, *after;
    } rows[] = {
        { "context", "a\nb\nc\nb\n", UPDATE("@@\n c\n-b\n+B\n"), "a\nb\nc\nB\n" },
        { "an anchor", "x\nf\nx\n", UPDATE("@@ f\n-x\n+y\n"), "x\nf\ny\n" },
        { "chunks go forward", "x\nx\n", UPDATE("@@\n-x\n+1\n@@\n-x\n+2\n"), "1\n2\n" },
        { "the end of the file", "x\nx\n", UPDATE("-x\n+y\n*** End of File\n"), "x\ny\n" },
        { "whole lines only", "ab\nb\n", UPDATE("-b\n"), "ab\n" },
        { "an exact match first", " x\nx\n", UPDATE("-x\n"), " x\n" },
        { "context keeps its blanks", "  a \nb \nc", UPDATE(" a\n-b\n+B\n"), "  a \nB\nc\n" },
        { "exact again after a loose match", "a \n b\nb\n", UPDATE("-a\n@@\n-b\n"), " b\n" },
        { "typography", "a \u2013 \u201cb\u201d\n", UPDATE("-a - \"b\"\n+A\n"), "A\n" },
        { "CRLF", "a\r\nb\nc\r\n", UPDATE("-c\n+C\n+D\n"), "a\r\nb\nC\r\nD\r\n" },
        { "a BOM", "\ufeffa\n", UPDATE("-a\n+A\n"), "\ufeffA\n" },
        { "a BOM in the patch too", "\ufeffa\n", UPDATE("-\ufeffa\n+\ufeffA\n"), "\ufeffA\n" },
        { "bytes that are not UTF-8", "\xff\xe2\n a\n", UPDATE("-a\n"), "\xff\xe2\n" },
        { "an empty line as context", "a\n\nb\n", UPDATE(" a\n\n-b\n"), "a\n\n" },
        { "a gap after the chunk", "a\n", UPDATE("-a\n+A\n\n"), "A\n" },
        { "only additions", "a\nb", UPDATE("@@\n+z\n@@\n-a\n"), "b\nz\n" },
        { "an empty file", "", UPDATE("+z\n"), "z\n" },
        { "missing lines", "a\n", UPDATE("-a\n-b\n"),
          "Failed to find expected lines in /w/f:\na\nb" },
        { "not at the end", "a\nb\n", UPDATE("-a\n*** End of File\n"),
          "Failed to find expected lines in /w/f:\na" },
        { "a missing anchor", "a\n", UPDATE("@@ z\n-a\n"), "Failed to find context 'z' in /w/f" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(patch) patch = patch_parse(rows[i].patch, "/w", &error);
        assert_no_error(error);
        g_autoptr(GString) before = g_string_new(rows[i].before);
        g_autoptr(GString) after = patch_update_content(
            &g_array_index(patch->changes, struct patch_change, 0), before, &error);
        const char *got = after ? after->str : error->message;
        if (!g_str_equal(got, rows[i].after))
            fail_msg("%s: got '%s'", rows[i].name, got);
    }
}

static void a_random_edit_gives_the_file_it_describes(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) before = g_string_new(NULL), after = g_string_new(NULL);
        g_autoptr(GString) text = g_string_new("*** Begin Patch\n*** Update File: f\n");
        for (int line = 0, count = g_rand_int_range(random, 1, 40); line < count; line++) {
            /* A line left out of the patch ends its chunk, and the next starts with context. */
            char kind = " +-."[g_rand_int_range(random, 0, 4)];
            bool is_gap = kind == '.';
            for (int part = 0; part <= is_gap; part++) {
                if (kind != '+')
                    g_string_append_printf(before, "%d.%d\n", line, part);
                if (kind != '-')
                    g_string_append_printf(after, "%d.%d\n", line, part);
            }
            g_string_append_printf(text, "%s%c%d.%d\n", is_gap ? "@@\n" : "", is_gap ? ' ' : kind,
                                   line, is_gap);
            if (line == 0 && kind == '+') {
                g_string_append(text, " first\n");
                g_string_append(before, "first\n");
                g_string_append(after, "first\n");
            }
        }
        g_autoptr(patch) patch =
            patch_parse(g_string_append(text, "*** End Patch")->str, "/", NULL);
        assert_non_null(patch);
        g_autoptr(GString) got = patch_update_content(
            &g_array_index(patch->changes, struct patch_change, 0), before, NULL);
        assert_non_null(got);
        assert_string_equal(got->str, after->str);
    }
}

/* Worth most under a sanitizer. Whatever parses must name only absolute, folded paths. */
static void shuffled_fragments_never_yield_a_loose_path(void **state G_GNUC_UNUSED)
{
    static const char *const fragments[] = {
        "*** Add File: ",
        "*** Delete File: ",
        "*** Update File: f\n",
        "*** Move to: ",
        "\n",
        "\n",
        "*** End of File\n",
        "@@\n",
        "@@ a\n",
        "+a\n",
        "-a\n",
        " a\n",
        "../",
        "//",
        "x\n",
        "\r",
        "\xe2",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(GString) content = g_string_new("a\n\n a\r\na");
    size_t changes = 0;
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new("*** Begin Patch\n");
        g_string_append(text, fragments[g_rand_int_range(random, 0, 3)]);
        for (int left = g_rand_int_range(random, 0, 7); left > 0; left--)
            g_string_append(text, fragments[g_rand_int_range(random, 0, G_N_ELEMENTS(fragments))]);
        g_autoptr(patch) patch =
            patch_parse(g_string_append(text, "*** End Patch")->str, "/w", NULL);
        for (size_t i = 0; patch && i < patch->changes->len; i++, changes++) {
            const struct patch_change *change =
                &g_array_index(patch->changes, struct patch_change, i);
            g_autofree char *folder = g_strconcat(change->path, "/", NULL);
            assert_true(*folder == '/' && !strstr(folder, "/../") && !strstr(change->path, "//"));
            g_autoptr(GString) updated = patch_update_content(change, content, NULL);
        }
    }
    assert_true(changes > 1000);
}

static char *decide(const char *text, const char *policy_name, enum builtin_profile builtin,
                    const char *twist)
{
    struct approval_policy policy;
    assert_true(approval_policy_from_name(policy_name, &policy, NULL));
    g_autoptr(permission_profile) profile = profile_new(builtin);
    profile_add_workspace_root(profile, "/w");
    if (strstr(twist, "deny"))
        profile_add_path(profile, "/secret", ACCESS_DENY);
    g_autoptr(patch) patch = patch_parse(text, "/w", NULL);
    struct patch_decision decision = patch_decide(patch, &policy, profile, !strstr(twist, "bare"));
    if (decision.action == PATCH_REFUSE)
        return g_strdup(decision.refusal);
    static const char *const placements[] = { "sandboxed", "as approved", "unconfined" };
    return g_strdup_printf("%s %s%s.", decision.action == PATCH_ASK ? "ask" : "apply",
                           placements[decision.placement], decision.may_retry ? " retry" : "");
}

static void targets_and_policy_decide(void **state G_GNUC_UNUSED)
{
    const char *inside = PATCH(ADD("a")), *outside = PATCH(ADD("a") ADD("../o"));
    const struct {
        const char *patch, *policy;
        enum builtin_profile builtin;
        const char *twist, *want;
    } rows[] = {
        { PATCH(""), "untrusted", PROFILE_DANGER_FULL_ACCESS, "", "empty patch" },
        { inside, "never", PROFILE_WORKSPACE, "", "apply sandboxed." },
        { inside, "on-request", PROFILE_WORKSPACE, "", "apply sandboxed retry." },
        { inside, "on-request", PROFILE_WORKSPACE, "deny", "apply sandboxed." },
        { inside, "untrusted", PROFILE_WORKSPACE, "", "ask sandboxed retry." },
        { inside, "never", PROFILE_READ_ONLY, "", "read-only sandbox" },
        { inside, "on-request", PROFILE_WORKSPACE, "bare", "ask as approved." },
        { inside, "never", PROFILE_WORKSPACE, "bare", "no sandbox is available" },
        { inside, "on-request", PROFILE_WORKSPACE, "bare deny", "keep them denied" },
        { outside, "granular+sandbox-rules", PROFILE_WORKSPACE, "", "ask as approved." },
        { outside, "granular-sandbox+rules", PROFILE_WORKSPACE, "", "outside of the project" },
        { outside, "never", PROFILE_DANGER_FULL_ACCESS, "bare", "apply unconfined." },
        { outside, "untrusted", PROFILE_EXTERNAL_SANDBOX, "", "ask unconfined." },
        { PATCH(ADD(".git/x")), "never", PROFILE_WORKSPACE, "", "outside of the project" },
        { PATCH(ADD("sub/.git/x")), "never", PROFILE_WORKSPACE, "", "apply sandboxed." },
        { UPDATE("*** Move to: ../o\n-a\n"), "never", PROFILE_WORKSPACE, "", "outside" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *got =
            decide(rows[i].patch, rows[i].policy, rows[i].builtin, rows[i].twist);
        g_autofree char *name = g_strdup_printf("row %zu", i);
        assert_contains(name, got, rows[i].want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patches_name_their_targets_or_their_fault),
        cmocka_unit_test(only_one_form_of_script_is_a_patch),
        cmocka_unit_test(updates_change_only_what_they_name),
        cmocka_unit_test(a_random_edit_gives_the_file_it_describes),
        cmocka_unit_test(shuffled_fragments_never_yield_a_loose_path),
        cmocka_unit_test(targets_and_policy_decide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
