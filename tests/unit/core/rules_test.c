#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "core/rules/amend.h"
#include "core/rules/load.h"
#include "tests/unit/support.h"

static bool load_text(struct ruleset *rules, const char *text, GError **error)
{
    return ruleset_load_text(rules, &(struct rule_origin){ .path = "f" }, text, strlen(text), NULL,
                             error);
}

static void a_mistake_names_its_line_cause_and_remedy(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        { "\nprefix_rule(['a'], 'ask')",
          "f:2: prefix_rule: unknown decision 'ask'; write \"prompt\"" },
        { "prefix_rule(['a'], 'deny')", "write \"forbidden\"" },
        { "prefix_rule(['a'], 'alow')", "did you mean 'allow'?" },
        { "prefix_rule(('a',))", "write [...], not (...)" },
        { "prefix_rule('git push')", "pattern must be a list of words" },
        { "prefix_rule(['a'], None)", "leave it out instead" },
        { "\n\nprefix_rule(['a'], match = ['b c'])",
          "f:3: prefix_rule: the pattern does not match" },
        { "prefix_rule(['a'], not_match = ['a c'])", "matches an example in not_match" },
        { "prefix_rule(['a'], match = ['a \"'])", "an open quote" },
        { "host_executable('a', ['~/a'])", "is not absolute" },
        { "network_rule('https://a', 'https', 'allow')", "leave out the scheme" },
        { "network_rule('*.a', 'https', 'allow')", "one rule for each host" },
        { "p = ['x' * 100000]\nfor i in range(1000):\n  prefix_rule(p)",
          "more than 64 MiB of rules" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(ruleset) rules = ruleset_new();
        g_autoptr(GError) error = NULL;
        assert_false(load_text(rules, rows[i][0], &error));
        assert_contains(rows[i][0], error->message, rows[i][1]);
    }
}

static void the_last_allow_or_deny_for_a_host_wins(G_GNUC_UNUSED void **state)
{
    g_autoptr(ruleset) rules = ruleset_new();
    assert_true(load_text(rules,
                          "network_rule('A.example.:443', 'https', 'deny')\n"
                          "network_rule('a.example', 'http', 'allow')\n"
                          "network_rule('a.example', 'http', 'prompt')\n"
                          "network_rule('[::1]:80', 'http', 'allow')\n"
                          "network_rule('::1', 'socks5_tcp', 'forbidden')\n",
                          NULL));
    ruleset_add_network_rule(rules, &(struct network_rule){ .host = "::1",
                                                            .decision = DECISION_ALLOW,
                                                            .origin.through_symlink = true });
    g_auto(GStrv) allowed = ruleset_hosts(rules, DECISION_ALLOW);
    g_auto(GStrv) denied = ruleset_hosts(rules, DECISION_FORBIDDEN);
    assert_true(
        g_strv_equal((const char *const *)allowed, (const char *const[]){ "a.example", NULL }));
    assert_true(g_strv_equal((const char *const *)denied, (const char *const[]){ "::1", NULL }));
}

/* The first word of each rule in the folder; a star marks one that came through a symlink. */
static char *programs_in(const char *folder)
{
    g_autoptr(ruleset) rules = ruleset_new();
    g_autoptr(GError) error = NULL;
    if (!ruleset_load_folder(rules, folder, NULL, &error))
        return g_strdup(error->message);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < ruleset_prefix_rules(rules)->len; i++) {
        const struct prefix_rule *rule = ruleset_prefix_rules(rules)->pdata[i];
        g_string_append_printf(text, "%s%s;", rule->pattern[0][0],
                               rule->origin.through_symlink ? "*" : "");
    }
    return g_string_free(text, FALSE);
}

static void assert_programs(const char *folder, const char *wanted)
{
    g_autofree char *programs = programs_in(folder);
    assert_string_equal(programs, wanted);
}

static void a_folder_gives_its_rules_files_in_order(void **state)
{
    assert_programs("/permatrix-absent", "");
    scratch_write(*state, "b.rules", "prefix_rule(['b'])");
    scratch_write(*state, "a.rules", "prefix_rule(['a'])\r\n");
    scratch_write(*state, "c.rules.bak", "prefix_rule(['c'])");
    scratch_write(*state, "d.rules/e.rules", "prefix_rule(['e'])");
    g_autofree char *link = g_build_filename(*state, "link.rules", NULL);
    g_autofree char *lock = g_build_filename(*state, ".#a.rules", NULL);
    g_autofree char *fifo = g_build_filename(*state, "fifo.rules", NULL);
    g_autofree char *target = g_build_filename(*state, "c.rules.bak", NULL);
    assert_true(symlink(target, link) == 0 && symlink("editor@host", lock) == 0 &&
                mkfifo(fifo, 0600) == 0);
    assert_programs(*state, "a;b;c*;");

    assert_int_equal(unlink(target), 0);
    g_autofree char *message = programs_in(*state);
    assert_contains("a dangling link", message, "link.rules: cannot be followed");
}

static void banned_prefixes_are_compared_whole(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *prefix[4];
        bool is_banned;
    } rows[] = {
        { { "bash" }, true },
        { { "/bin/zsh", "-lc" }, true },
        { { "python3", "-" }, true },
        { { "pwsh", "-ec" }, true },
        { { "git" }, true },
        { { "npm", "run" }, true },
        { { "npm" }, false },
        { { "python3", "-m" }, false },
        { { "rm", "-r" }, false },
        { { "git", "" }, false },
        { { "bash", "-c", "ls" }, false },
        { { "bash sh" }, false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (amendment_is_banned(rows[i].prefix) != rows[i].is_banned)
            fail_msg("row %zu, %s", i, rows[i].prefix[0]);
    }
}

static void an_amendment_is_appended_once_and_reads_back(void **state)
{
    scratch_write(*state, "dotfiles", "# mine");
    g_autofree char *target = g_build_filename(*state, "dotfiles", NULL);
    g_autofree char *path = g_build_filename(*state, "default.rules", NULL);
    assert_true(chmod(target, 0600) == 0 && symlink("dotfiles", path) == 0);
    const char *const prefix[] = { "say", "\"\\\n\t\001é\"])\nfail(", NULL };
    g_autoptr(ruleset) live = ruleset_new();
    assert_true(amendment_save(live, *state, prefix, NULL));
    assert_true(amendment_save(NULL, *state, prefix, NULL));
    assert_false(amendment_save(live, *state, (const char *const[]){ "bash", NULL }, NULL));
    assert_false(amendment_save(live, *state, (const char *const[]){ NULL }, NULL));
    assert_false(amendment_save(live, *state, (const char *const[]){ "\xff", NULL }, NULL));
    const struct network_rule choice = { "A.example", PROTOCOL_HTTPS,
                                         .decision = DECISION_FORBIDDEN };
    assert_true(amendment_save_network(live, *state, &choice, NULL));

    g_autoptr(GString) text = file_read_bounded(target, 4096, NULL);
    assert_string_equal(
        text->str, "# mine\n"
                   "prefix_rule(pattern=[\"say\", \"\\\"\\\\\\n\\t\\u0001é\\\"])\\nfail(\"], "
                   "decision=\"allow\")\n"
                   "network_rule(host=\"a.example\", protocol=\"https\", decision=\"deny\")\n");
    struct stat status;
    assert_true(stat(target, &status) == 0 && (status.st_mode & 0777) == 0600);
    g_autoptr(ruleset) loaded = ruleset_new();
    assert_true(ruleset_load_file(loaded, path, NULL));
    const struct ruleset *const sets[] = { live, loaded };
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        assert_int_equal(ruleset_prefix_rules(sets[i])->len, 1);
        const struct prefix_rule *rule = ruleset_prefix_rules(sets[i])->pdata[0];
        assert_true(ruleset_rule_matches(sets[i], rule, prefix, "/"));
        assert_int_equal(rule->origin.line, 2);
    }
}

static void concurrent_amendments_are_all_kept(void **state)
{
    enum {
        WRITERS = 6,
        EACH = 8
    };
    g_autofree char *folder = g_build_filename(*state, "new/rules", NULL);
    for (int writer = 0; writer < WRITERS; writer++) {
        if (fork() != 0)
            continue;
        bool saved = true;
        for (int i = 0; i < EACH; i++) {
            g_autofree char *word = g_strdup_printf("tool-%d-%d", writer, i);
            saved &= amendment_save(NULL, folder, (const char *const[]){ word, NULL }, NULL);
        }
        _exit(!saved);
    }
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    g_autoptr(ruleset) rules = ruleset_new();
    assert_true(ruleset_load_folder(rules, folder, NULL, NULL));
    assert_int_equal(ruleset_prefix_rules(rules)->len, WRITERS * EACH);
    g_autoptr(GPtrArray) names = file_list(folder, NULL);
    assert_int_equal(names->len, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mistake_names_its_line_cause_and_remedy),
        cmocka_unit_test(the_last_allow_or_deny_for_a_host_wins),
        scratch_test(a_folder_gives_its_rules_files_in_order),
        cmocka_unit_test(banned_prefixes_are_compared_whole),
        scratch_test(an_amendment_is_appended_once_and_reads_back),
        scratch_test(concurrent_amendments_are_all_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
