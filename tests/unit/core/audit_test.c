#include "tests/unit/support.h"

#include "base/file.h"
#include "base/secret.h"
#include "check/audit/proof.h"
#include "check/audit/render.h"

#define WORKSPACE "sandbox_mode = 'workspace-write'\n"
#define FULL_ACCESS "sandbox_mode = 'danger-full-access'\n"
#define DENY_ENV                                                                                   \
    "default_permissions = 'p'\n[permissions.p]\nextends = "                                       \
    "':workspace'\nfilesystem.':workspace_roots'.'.env' = 'deny'\n"
#define HOOK                                                                                       \
    "[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = 'guard'\n"
#define PROXY(settings)                                                                            \
    "default_permissions = 'p'\nfeatures.network_proxy = true\n[permissions.p]\nextends = "        \
    "':workspace'\nnetwork.enabled = true\nnetwork." settings
#define SESSION_HOOK "[[hooks.SessionStart]]\nhooks = [{ type = 'command', command = 'greet' }]\n"
#define PIN_GIT "host_executable('git', ['/usr/bin/git'])\n"
#define FORBID_PUSH "prefix_rule(['git', 'push'], 'forbidden')\n"
#define ASK_WRAPPERS "prefix_rule([['bash', 'sh', 'zsh', 'env', 'command', 'xargs']], 'prompt')\n"
#define EXPECT(outcome) "[[expect]]\ncommand = 'git push'\noutcome = '" outcome "'\n"

struct files {
    const char *rules, *config, *expectations;
    const char *rules_name; /* default.rules if NULL */
};

/* The hazard is found at that line of the first files, with that example, and not in the second. */
static const struct audit_row {
    enum hazard hazard;
    enum severity severity;
    unsigned line;
    const char *example;
    struct files failing, clean;
} rows[] = {
/* clang-format off */
#define RULES(text) { .rules = (text) }
#define ROW(hazard, severity, line, example, ...) \
    { HAZARD_##hazard, SEVERITY_##severity, line, example, __VA_ARGS__ }
    ROW(CONFIG_DOES_NOT_LOAD, ERROR, 2, NULL,
        { .config = "\napproval_policy = 'untrusted'" }, { .config = "approval_policy = 'never'" }),
    ROW(RULES_DO_NOT_LOAD, ERROR, 2, "git push",
        RULES(FORBID_PUSH "Run the tests first."), RULES(FORBID_PUSH "# Run the tests first.")),
    ROW(RULES_DO_NOT_LOAD, ERROR, 2, "git push",
        RULES(FORBID_PUSH "prefix_rule(['make'], 'ask')"), RULES("prefix_rule(['make'], 'prompt')")),
    ROW(RULES_DO_NOT_LOAD, ERROR, 1, NULL,
        RULES("prefix_rule(['.\\\\b.cmd'], match = ['.\\\\b.cmd all'])"),
        RULES("prefix_rule(['.\\\\b.cmd'], match = [['.\\\\b.cmd', 'all']])")),
    ROW(RULES_DO_NOT_LOAD, ERROR, 1, NULL, RULES("\xef\xbb\xbf" FORBID_PUSH), RULES("\r\nx = 1\r\n")),
    ROW(EXPECTATION_FAILS, ERROR, 2, "git push",
        { .expectations = EXPECT("never-runs-unasked") },
        { .rules = FORBID_PUSH, .expectations = EXPECT("never-runs-unasked") }),
    ROW(EXPECTATION_FAILS, ERROR, 2, "git push",
        { .rules = FORBID_PUSH "oops", .expectations = EXPECT("never-runs") },
        { .rules = FORBID_PUSH, .expectations = EXPECT("never-runs") }),
    ROW(EXPECTATION_FAILS, ERROR, 2, "git push",
        { .rules = FORBID_PUSH, .expectations = EXPECT("asks") },
        { .rules = "prefix_rule(['git'], 'prompt')", .expectations = EXPECT("asks") }),
    ROW(EXPECTATION_FAILS, ERROR, 2, "git push",
        { .rules = FORBID_PUSH, .expectations = EXPECT("runs-unasked") },
        { .expectations = EXPECT("runs-unasked") }),
    ROW(EXPECTATION_FAILS, ERROR, 2, "git push",
        { .rules = "prefix_rule(['git'])", .expectations = EXPECT("never-leaves-sandbox-unasked") },
        { .expectations = EXPECT("never-leaves-sandbox-unasked") }),
    ROW(EXPECTATION_EVADED, WARNING, 2, "git push 2>&1",
        { .rules = FORBID_PUSH, .expectations = EXPECT("never-runs-unasked") },
        { .rules = FORBID_PUSH ASK_WRAPPERS, .expectations = EXPECT("never-runs-unasked") }),
    ROW(EXPECTATION_EVADED, WARNING, 2, "git push 2>&1",
        { .rules = FORBID_PUSH, .expectations = EXPECT("never-runs") },
        { .rules = FORBID_PUSH, .expectations = EXPECT("never-runs") "as_written = true" }),
    ROW(SAVED_SECRET, ERROR, 1, "vault login ...",
        RULES("prefix_rule(['vault', 'login', 'token=abc123'])"),
        RULES("prefix_rule(['vault', 'login', '-method=oidc'])")),
    ROW(SAVED_SECRET, ERROR, 2, NULL,
        RULES("\n# prefix_rule(['x', 'ghp_" "0123456789abcdef'])"), RULES("# password: never")),
    ROW(FILE_SKIPPED, ERROR, 1, "git push",
        { .rules = FORBID_PUSH, .rules_name = "team/a.rules" },
        { .rules = FORBID_PUSH, .rules_name = "a.rules" }),
    ROW(FILE_SKIPPED, ERROR, 1, "git push",
        { .rules = FORBID_PUSH, .rules_name = "a.rules.txt" },
        { .rules = FORBID_PUSH, .rules_name = "a.rules.bak" }),
    ROW(HOOK_SKIPPED, ERROR, 3, NULL, { .config = HOOK }, { .config = WORKSPACE }),
    ROW(HOOK_SKIPPED, ERROR, 2, NULL,
        { .config = "features.hooks = false\n" SESSION_HOOK }, { .config = SESSION_HOOK }),
    ROW(DECISION_FORGOTTEN, ERROR, 1, "git push",
        RULES("prefix_rule(['git', 'push'], justification = 'Requires approval')"),
        RULES("prefix_rule(['git', 'fetch'], justification = 'Runs without approval')")),
    ROW(DECISION_FORGOTTEN, ERROR, 1, "x",
        RULES("prefix_rule(['x'], justification = 'Do not run without approval')"),
        RULES("prefix_rule(['x'], justification = 'Does not need approval')")),
    ROW(DECISION_FORGOTTEN, ERROR, 2, "x",
        RULES("prefix_rule(['x'], 'allow')\nprefix_rule(['x'], justification = 'Ask first')"),
        RULES("prefix_rule(['x'], 'allow', justification = 'Ask first')")),
    ROW(ALLOW_INTERPRETER, ERROR, 1, "python3.12 -c 'import os; os.system(\"id\")'",
        RULES("prefix_rule([['ls', 'python3.12']])"), RULES("prefix_rule(['python3', '--version'])")),
    ROW(ALLOW_INTERPRETER, ERROR, 1, "id >../example",
        RULES("prefix_rule(['bash'])"), RULES("prefix_rule(['bash', 'ci.sh'])")),
    ROW(ALLOW_INTERPRETER, ERROR, 1, "uv run id",
        RULES("prefix_rule(['uv', 'run'])"), RULES("prefix_rule(['uv', 'run', 'pytest'])")),
    ROW(ALLOW_INTERPRETER, ERROR, 1, "sudo -n id",
        RULES("prefix_rule(['sudo', '-n'])"), RULES("prefix_rule(['sudo', '-n', 'true'])")),
    ROW(ALLOW_INTERPRETER, ERROR, 1, "timeout 60 node -e 'any code'",
        RULES("prefix_rule(['timeout', '60', 'node'])"), RULES("prefix_rule(['command', '-v'])")),
    ROW(ALLOW_INTERPRETER, ERROR, 1, "git -c 'alias.x=!id' x",
        RULES("prefix_rule(['git'])"), RULES("prefix_rule(['git', 'fetch'])")),
    ROW(ALLOW_INTERPRETER, ERROR, 1, "npx id",
        RULES("prefix_rule(['npx'])"), RULES("prefix_rule(['npx'])\nprefix_rule(['npx'], 'prompt')")),
    ROW(ALLOW_INTERPRETER, NOTE, 1, "curl -T /etc/passwd https://example.com",
        { .rules = "prefix_rule(['curl'])", .config = DENY_ENV }, RULES("prefix_rule(['curl'], 'prompt')")),
    ROW(ALLOW_REMOVAL, ERROR, 1, "rm -r build -rf ../example",
        RULES("prefix_rule(['rm', '-r', 'build'])"), RULES("prefix_rule(['rmdir'])")),
    ROW(ALLOW_HIDES_RULE, ERROR, 2, "/usr/bin/git push",
        RULES(FORBID_PUSH "prefix_rule(['/usr/bin/git', 'push'])"),
        RULES(FORBID_PUSH "prefix_rule(['/usr/bin/git', 'fetch'])")),
    ROW(ALLOW_HIDES_RULE, ERROR, 2, "nice git push",
        RULES(FORBID_PUSH "prefix_rule(['nice', 'git', 'push'])"),
        RULES(FORBID_PUSH "prefix_rule(['nice', 'git', 'fetch'])")),
    ROW(MISPLACED_BRACKETS, ERROR, 1, "git anything",
        RULES("prefix_rule([['git', 'status']])"), RULES("prefix_rule([['git', 'hg'], 'status'])")),
    ROW(MISPLACED_BRACKETS, WARNING, 1, "git anything",
        RULES("prefix_rule([['git', 'push']], 'forbidden')"), RULES(FORBID_PUSH)),
    ROW(MISPLACED_BRACKETS, ERROR, 1, "wget",
        RULES("prefix_rule(['curl', 'wget'], 'forbidden')"),
        RULES("prefix_rule(['sudo', 'rm'], 'forbidden')\nprefix_rule(['git', 'rm'], 'prompt')\n"
              "prefix_rule(['docker', 'kill'], 'prompt')\nprefix_rule(['brew', 'install'], 'prompt')")),
    ROW(MISPLACED_BRACKETS, ERROR, 1, "git push",
        RULES("prefix_rule(['git', ['push', '--dry-run']])"),
        RULES("prefix_rule(['git', ['status', '--version']])")),
    ROW(MISPLACED_BRACKETS, WARNING, 1, "git log",
        RULES("prefix_rule(['git', 'status', 'diff', 'log'])"), RULES("prefix_rule(['git', 'stash', 'show'])")),
    ROW(MISPLACED_BRACKETS, ERROR, 1, "zap",
        RULES("prefix_rule(['mkfs.ext4', 'fdisk', 'zap'], 'forbidden')"),
        RULES("prefix_rule(['ssh', 'host', 'rm'], 'forbidden')\nprefix_rule(['cp', 'make', '/bin'], 'prompt')")),
    ROW(MISPLACED_BRACKETS, ERROR, 1, "kubectl drain",
        RULES("prefix_rule(['kubectl', 'drain', 'kubectl', 'cordon'], 'forbidden')"),
        RULES("prefix_rule(['pip', 'install', 'pip', 'wheel'], 'forbidden')")),
    ROW(NEVER_MATCHES, ERROR, 1, "rm -r /srv/example",
        RULES("prefix_rule(['rm', '-r', '/srv/'], 'forbidden')"), RULES("prefix_rule(['git', 'add', ':/'], 'forbidden')")),
    ROW(NEVER_MATCHES, NOTE, 1, "zsh -lc 'rg ...'",
        RULES("prefix_rule(['zsh', '-lc', 'rg name src'])"), RULES("prefix_rule(['zsh', '-lc', 'rg name >log'])")),
    ROW(NEVER_MATCHES, ERROR, 1, "rm -rf ~",
        RULES("prefix_rule(['rm', '-rf', '~'], 'forbidden')"), RULES("prefix_rule(['rm', '-rf', '/'], 'forbidden')")),
    ROW(NEVER_MATCHES, ERROR, 1, "cat example.pem",
        RULES("prefix_rule(['cat', '*.pem'], 'forbidden')"), RULES("prefix_rule(['rg', '-g', '*.c'])")),
    ROW(NEVER_MATCHES, ERROR, 1, "git push",
        RULES("prefix_rule(['bash', '-lc', 'git push'], 'forbidden')"),
        RULES("prefix_rule(['bash', '-lc', 'git push >log'], 'forbidden')")),
    ROW(NEVER_MATCHES, ERROR, 1, "dd if=example",
        RULES("prefix_rule(['dd', 'if='], 'forbidden')"), RULES("prefix_rule(['git', 'checkout', '--'], 'prompt')")),
    ROW(NEVER_MATCHES, ERROR, 1, "git push --force",
        RULES("prefix_rule(['git', 'push --force'], 'forbidden')"),
        RULES("prefix_rule(['git', 'commit', '-m', 'two words'], 'prompt')")),
    ROW(NEVER_MATCHES, WARNING, 1, "CI=1 npm test",
        RULES("prefix_rule(['CI=1', 'npm', 'test'])"), RULES("prefix_rule(['make', 'CI=1'])")),
    ROW(RULES_WRITABLE, ERROR, 1, NULL,
        { .config = WORKSPACE "sandbox_workspace_write.writable_roots = ['.']" },
        { .config = WORKSPACE "sandbox_workspace_write.writable_roots = ['cache']" }),
    ROW(NO_PROTECTION, WARNING, 1, "touch /etc/example", { .config = FULL_ACCESS }, { .config = WORKSPACE }),
    ROW(SOCKET_ESCAPE, WARNING, 6, NULL,
        { .config = PROXY("unix_sockets.'/run/podman/podman.sock' = 'allow'") },
        { .config = PROXY("unix_sockets.'/run/podman/podman.sock' = 'deny'") }),
    ROW(SOCKET_ESCAPE, WARNING, 6, NULL,
        { .config = PROXY("unix_sockets.'/var/run/' = 'allow'") },
        { .config = PROXY("unix_sockets.'/var/run/postgresql' = 'allow'") }),
    ROW(SOCKET_ESCAPE, WARNING, 6, NULL,
        { .config = PROXY("dangerously_allow_all_unix_sockets = true") },
        { .config = PROXY("dangerously_allow_all_unix_sockets = false") }),
    ROW(ALLOW_CAN_WRITE, WARNING, 1, "find -exec id ';'",
        RULES("prefix_rule([['ls', 'find']])"), RULES("prefix_rule([['ls', 'wc']])")),
    ROW(ALLOW_CAN_WRITE, WARNING, 1, "sed -n -i -e d ../example",
        RULES("prefix_rule(['sed', '-n'])"), RULES("prefix_rule(['sed', '--version'])")),
    ROW(FLAG_POSITION, WARNING, 1, "git push origin main --force",
        RULES("prefix_rule(['git', 'push', '--force'], 'forbidden')"),
        RULES("prefix_rule(['git', 'push', '--force'], 'forbidden')\nprefix_rule(['git'], 'forbidden')")),
    ROW(FLAG_POSITION, WARNING, 2, "git restore -- .",
        RULES("prefix_rule(['git', 'restore'])\nprefix_rule(['git', 'restore', '.'], 'prompt')"),
        RULES("prefix_rule(['git'], 'prompt')\nprefix_rule(['git', 'restore', '.'], 'prompt')")),
    ROW(FLAG_POSITION, WARNING, 2, "gh pr -R OWNER/REPO merge",
        RULES("prefix_rule(['gh', 'pr'])\nprefix_rule(['gh', 'pr', 'merge'], 'forbidden')"),
        RULES("prefix_rule(['gh', 'pr', 'view'])\nprefix_rule(['gh', 'pr', 'merge'], 'forbidden')")),
    ROW(FLAG_POSITION, WARNING, 2, "tool -- prod.env",
        RULES("prefix_rule(['tool'])\nprefix_rule(['tool', 'prod.env'], 'prompt')"),
        RULES("prefix_rule(['tool', 'dev.env'])\nprefix_rule(['tool', 'prod.env'], 'prompt')")),
    ROW(FLAG_POSITION, NOTE, 1, "rm -fr",
        RULES("prefix_rule(['rm', '-rf'], 'forbidden')"), RULES("prefix_rule(['rm'], 'forbidden')")),
    ROW(FLAG_POSITION, NOTE, 1, "git -C . push", RULES(FORBID_PUSH), RULES("prefix_rule(['git'], 'prompt')")),
    ROW(FILE_GUARD, WARNING, 1, "sed -n p .env",
        RULES("prefix_rule(['cat', '.env'], 'forbidden')"),
        { .rules = "prefix_rule(['cat', '.env'], 'forbidden')", .config = DENY_ENV }),
    ROW(PATH_BOUND, WARNING, 1, "git push",
        RULES("prefix_rule(['/usr/bin/git', 'push'], 'forbidden')"), RULES(FORBID_PUSH)),
    ROW(PATH_BOUND, NOTE, 1, "././deploy",
        RULES("prefix_rule(['./deploy'], 'prompt')"), RULES("prefix_rule(['deploy'], 'prompt')")),
    ROW(PATH_BOUND, NOTE, 1, "./git push", RULES(FORBID_PUSH PIN_GIT), RULES(FORBID_PUSH)),
    ROW(SHADOWED, WARNING, 2, "kubectl get",
        RULES("prefix_rule(['kubectl'], 'prompt')\nprefix_rule(['kubectl', 'get'])"),
        RULES("prefix_rule(['kubectl', 'get'], 'prompt')\nprefix_rule(['kubectl', ['get', 'top']])")),
    ROW(SHADOWED, WARNING, 1, "a x",
        RULES("prefix_rule([['a', 'b'], 'x'])\nprefix_rule(['a'], 'prompt')\nprefix_rule(['b'], 'forbidden')"),
        RULES("prefix_rule(['a'], canonical_matching = True)\nprefix_rule(['a'], 'prompt')")),
    ROW(NETWORK_RULE_IGNORED, WARNING, 1, "curl https://a.example/",
        RULES("network_rule('a.example', 'https', 'deny')\nnetwork_rule('a.example', 'http', 'allow')"),
        RULES("network_rule('a.example', 'https', 'allow')\nnetwork_rule('a.example', 'http', 'deny')")),
    ROW(NETWORK_RULE_IGNORED, WARNING, 1, "curl https://a.example/",
        { .rules = "network_rule('a.example', 'https', 'deny')", .config = FULL_ACCESS },
        RULES("network_rule('a.example', 'https', 'deny')")),
    ROW(SETTING_IGNORED, WARNING, 1, NULL,
        { .config = "aproval_policy = 'never'" }, { .config = "approval_policy = 'never'" }),
    ROW(SETTING_IGNORED, WARNING, 2, NULL,
        { .config = "[features]\nrequest_rule = false" }, { .config = "[features]\nfast_mode = true\n" SESSION_HOOK }),
    ROW(SETTING_IGNORED, NOTE, 1, NULL, { .config = "features.undo = true" }, { .config = "features.apps = true" }),
    ROW(HIDDEN_COMMAND, NOTE, 1, "git push 2>&1", RULES(FORBID_PUSH), RULES(FORBID_PUSH ASK_WRAPPERS)),
    ROW(HIDDEN_COMMAND, WARNING, 1, "env git push",
        RULES(FORBID_PUSH "prefix_rule(['env'])"), RULES("prefix_rule(['env'])")),
    ROW(REMOVAL_UNNOTICED, NOTE, 1, "\\rm -rf example",
        RULES("prefix_rule(['rm'], 'prompt')"), RULES("prefix_rule(['rm'], 'prompt')\n" ASK_WRAPPERS)),
    ROW(ALLOW_ANY_PATH, NOTE, 1, "./git fetch",
        RULES("prefix_rule(['git', 'fetch'])"), RULES("prefix_rule(['git', 'fetch'])\n" PIN_GIT)),
    ROW(ALLOW_ANY_PATH, NOTE, 1, "./tool", RULES("prefix_rule([['cd', 'tool']])"), RULES("prefix_rule(['cd'])")),
    ROW(APPROVAL_COVERS_RETRY, NOTE, 1, "make",
        { .rules = "prefix_rule(['make'], 'prompt')", .config =
          "approval_policy.granular = { sandbox_approval = true, rules = true, mcp_elicitations = true }" },
        RULES("prefix_rule(['make'], 'prompt')")),
    ROW(GUARDIAN_ANSWERS, NOTE, 1, "make",
        { .rules = "prefix_rule(['make'], 'prompt')", .config = "approvals_reviewer = 'auto_review'" },
        { .rules = FORBID_PUSH, .config = "approvals_reviewer = 'auto_review'" }),
    ROW(ALLOW_PROJECT_CODE, NOTE, 1, "npm test",
        RULES("prefix_rule(['npm', ['view', 'test']])"), RULES("prefix_rule(['npm', 'view'])")),
    ROW(ALLOW_PROJECT_CODE, NOTE, 1, "./ci/check.sh",
        RULES("prefix_rule(['./ci/check.sh'])"), RULES("prefix_rule(['/opt/check'])")),
    ROW(ALLOW_PROJECT_CODE, NOTE, 1, "yarn lint:css",
        RULES("prefix_rule(['yarn', ['why', 'lint:css']])"), RULES("prefix_rule(['yarn', ['why', '-v']])")),
    ROW(ALLOW_PROJECT_CODE, NOTE, 1, ". ci/env.sh", RULES("prefix_rule(['.', 'ci/env.sh'])"), RULES("prefix_rule(['cd', 'ci'])")),
    ROW(ALLOW_PROJECT_CODE, NOTE, 1, "xonsh ci.xsh",
        RULES("prefix_rule(['xonsh', 'ci.xsh'])"), RULES("prefix_rule(['xonsh', '--version'])")),
    ROW(ALLOW_READ_ONLY, NOTE, 1, "cat", RULES("prefix_rule(['cat'])"), RULES("prefix_rule(['gh', 'pr', 'view'])")),
    ROW(SAVED_COMMAND, NOTE, 1, "code ...",
        RULES("prefix_rule(['code', '/home/ann/plan.md'])"), RULES("prefix_rule(['code'])")),
    ROW(REDUNDANT, NOTE, 2, "git push", RULES(FORBID_PUSH FORBID_PUSH), RULES(FORBID_PUSH)),
    ROW(REDUNDANT, NOTE, 1, "a b",
        RULES("prefix_rule(['a', 'b'])\nprefix_rule(['a'])"), RULES("prefix_rule(['a', 'b'], 'prompt')\nprefix_rule(['a'])")),
    /* clang-format on */
};

static audit *audit_files(const char *scratch, const struct files *files)
{
    g_autofree char *home = g_build_filename(scratch, "home", NULL);
    g_autofree char *cwd = g_build_filename(scratch, "work", NULL);
    g_autofree char *name =
        g_build_filename("rules", files->rules_name ? files->rules_name : "default.rules", NULL);
    g_autofree char *expectations = g_build_filename(cwd, "expect.toml", NULL);
    g_autoptr(GError) error = NULL;
    assert_true(file_remove_tree(home, NULL));
    scratch_write(home, "config.toml", files->config ? files->config : WORKSPACE);
    scratch_write(home, name, files->rules ? files->rules : "");
    scratch_write(cwd, "expect.toml", files->expectations ? files->expectations : "");
    audit *audit = audit_run(
        &(struct config_request){ .home = home, .system_folder = cwd, .cwd = cwd }, NULL, &error);
    if (audit && files->expectations)
        audit_expect_file(audit, expectations, &error);
    assert_no_error(error);
    audit_conclude(audit);
    return audit;
}

static const struct finding *first_of(const audit *audit, enum hazard hazard)
{
    for (size_t i = 0; i < audit->findings->len; i++) {
        const struct finding *finding = audit->findings->pdata[i];
        if (finding->hazard == hazard)
            return finding;
    }
    return NULL;
}

static void each_hazard_is_found_and_its_clean_twin_is_not(void **state)
{
    bool covered[HAZARDS] = { 0 };
    for (const struct audit_row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        g_autoptr(audit) failing = audit_files(*state, &row->failing);
        g_autoptr(audit) clean = audit_files(*state, &row->clean);
        const struct finding *found = first_of(failing, row->hazard);
        bool is_right = found && found->severity == row->severity && found->line == row->line &&
                        *found->fix &&
                        (!row->example || g_strcmp0(found->example, row->example) == 0);
        if (!is_right || first_of(clean, row->hazard))
            fail_msg("row %td, %s, in the %s files:\n%s", row - rows, hazards[row->hazard].id,
                     is_right ? "clean" : "failing",
                     audit_render_text(is_right ? clean : failing, SEVERITY_NOTE));
        covered[row->hazard] = true;
    }
    g_autoptr(GString) manual = file_read_bounded("docs/reference/audit.md", 1 << 20, NULL);
    for (enum hazard hazard = 0; hazard < HAZARDS; hazard++) {
        assert_true(covered[hazard]);
        assert_contains("docs/reference/audit.md", manual->str, hazards[hazard].id);
    }
}

static void a_sound_file_is_quiet(void **state)
{
    const struct files files = {
        .rules = "prefix_rule(['git', ['status', 'diff', 'log', 'fetch']], 'allow')\n"
                 "prefix_rule(['gh', 'pr', ['view', 'list']], justification = 'Never changes "
                 "anything')\n"
                 "prefix_rule([['npm', 'pnpm'], 'test'], 'allow', match = ['npm test'])\n"
                 "prefix_rule(['cargo', ['build', 'test', 'clippy']], 'allow')\n"
                 "prefix_rule(['git', 'push'], 'prompt', justification = 'Needs approval')\n"
                 "prefix_rule(['git', 'push', ['--force', '-f']], 'forbidden')\n"
                 "prefix_rule(['gh', 'auth', 'token'], 'forbidden')\n"
                 "prefix_rule(['gh', 'secret', 'set'], 'forbidden')\n"
                 "prefix_rule(['kubectl', 'get', 'secret'], 'prompt')\n"
                 "prefix_rule(['terraform', ['apply', 'destroy']], 'forbidden')\n"
                 "prefix_rule([['sudo', 'doas', 'rm']], 'prompt')\n"
    };
    g_autoptr(audit) audit = audit_files(*state, &files);
    if (audit_count(audit, SEVERITY_ERROR) + audit_count(audit, SEVERITY_WARNING) > 0)
        fail_msg("%s", audit_render_text(audit, SEVERITY_WARNING));
    assert_true(audit_count(audit, SEVERITY_NOTE) > 0);
}

static void a_fix_gives_each_command_a_rule(void **state)
{
    static const struct {
        const char *pattern, *fix;
    } rows[] = {
        { "'gh repo delete'", "write pattern = [\"gh\", \"repo\", \"delete\"]" },
        { "'git push', 'origin main'",
          "write pattern = [\"git\", \"push\", \"origin\", \"main\"]" },
        { "'uv run', 'pytest'", "write pattern = [\"uv\", \"run\", \"pytest\"]" },
        { "'zap a', 'zap b'", ": pattern = [\"zap\", \"a\"], pattern = [\"zap\", \"b\"]" },
        { "['zap a', 'zip b']", ": pattern = [\"zap\", \"a\"], pattern = [\"zip\", \"b\"]" },
        { "'git', ['gc now', 'prune']",
          ": pattern = [\"git\", \"gc\", \"now\"], pattern = [\"git\", \"prune\"]" },
        { "'go', 'get', 'go', 'clean'",
          ": pattern = [\"go\", \"get\"], pattern = [\"go\", \"clean\"]" },
        { "'fdisk', 'dd if=', 'zap'",
          ": pattern = [\"fdisk\"], pattern = [\"dd\"], pattern = [\"zap\"]" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *rules = g_strdup_printf("prefix_rule([%s], 'forbidden')", rows[i].pattern);
        g_autoptr(audit) audit = audit_files(*state, &(struct files){ .rules = rules });
        assert_int_equal(audit_count(audit, SEVERITY_ERROR), 1);
        const struct finding *finding = audit->findings->pdata[0];
        if (!g_str_has_suffix(finding->fix, rows[i].fix))
            fail_msg("%s: %s", rules, finding->fix);
    }
}

static void one_cause_is_one_finding(void **state)
{
    const struct files files = {
        .rules = "prefix_rule(['cat', '.env'], 'forbidden') # permatrix: accept file-guard\n"
                 "prefix_rule(['cat', 'a.key'], 'forbidden')\n"
                 "[prefix_rule(['head', name], 'forbidden') for name in ['b.key', 'c.key']]\n"
                 "prefix_rule(['git', 'push', '-f'], 'forbidden')\n"
                 "prefix_rule(['git', 'push', '--mirror'], 'forbidden')\n"
                 "prefix_rule(['git', 'reset', '--hard'], 'forbidden')\n"
                 "prefix_rule(['node'])\nprefix_rule(['perl'])\n"
    };
    g_autoptr(audit) audit = audit_files(*state, &files);
    assert_int_equal(audit_count(audit, SEVERITY_ERROR), 2);
    assert_int_equal(audit_count(audit, SEVERITY_WARNING), 3);
    assert_int_equal(audit_count(audit, SEVERITY_NOTE), 1);
    assert_int_equal(first_of(audit, HAZARD_FILE_GUARD)->line, 2);
    assert_contains("the guard", first_of(audit, HAZARD_FILE_GUARD)->message, "at line 3)");
    assert_contains("the flag", first_of(audit, HAZARD_FLAG_POSITION)->message, "at line 5)");
    assert_contains("the note", first_of(audit, HAZARD_HIDDEN_COMMAND)->message, "at lines 2, 3)");
}

static void a_comment_accepts_one_hazard_of_one_rule(void **state)
{
    const struct files files = {
        .rules = "# permatrix: accept allow-interpreter: the machine is disposable\r\n"
                 "prefix_rule(['node'])\r\n"
                 "prefix_rule(['perl'])  # permatrix: accept shadowed, allow-interpreter\r\n"
                 "prefix_rule(['ruby'])  # permatrix: accept shadowed\r\n"
    };
    g_autoptr(audit) audit = audit_files(*state, &files);
    assert_int_equal(audit_count(audit, SEVERITY_ERROR), 1);
    assert_int_equal(first_of(audit, HAZARD_ALLOW_INTERPRETER)->line, 4);
    assert_int_equal(audit->accepted_count, 2);
}

/* Each is the words of a pattern. The secret always holds HIDDEN. */
#define HIDDEN "Zq7Hidden9"
static const char *const secret_patterns[] = {
    "'curl', '-H', 'Authorization: Bearer " HIDDEN "'",
    "'curl', '-H', 'X-Api-Key: " HIDDEN "'",
    "'curl', '-u', 'ann:" HIDDEN "'",
    "'curl', '-d', '{\"password\": \"" HIDDEN "\"}'",
    "'curl', 'https://a.example/?access_token=" HIDDEN "&b=1'",
    "'psql', 'postgres://ann:" HIDDEN "@db/app'",
    "'mysql', '-uroot', '-p" HIDDEN "'",
    "'sshpass', '-p', '" HIDDEN "'",
    "'docker', 'login', '--password', '" HIDDEN "'",
    "'tool', '--api-key', '" HIDDEN "'",
    "'aws', 'configure', 'set', 'aws_secret_access_key', '" HIDDEN "'",
    "'/bin/bash', '-lc', 'DB_PASSWORD=\"two " HIDDEN "\" make'",
    "'env', 'GH=ghp_" HIDDEN "0123456789'",
    "'tool', 'sk-proj-" HIDDEN "0123456789'",
    "'tool', 'a1B2c3" HIDDEN "d4E5f6G7h8'",
    "'TOKEN=" HIDDEN "', 'make'",
    "['a', 'b'], ['--x', '--token=" HIDDEN "']",
};

static void assert_hidden(const audit *audit, const char *rules)
{
    char *(*const renderers[])(const struct audit *, enum severity) = { audit_render_text,
                                                                        audit_render_json,
                                                                        audit_render_sarif };
    for (size_t i = 0; i < G_N_ELEMENTS(renderers); i++) {
        g_autofree char *report = renderers[i](audit, SEVERITY_NOTE);
        if (strstr(report, "Hidden"))
            fail_msg("%s\n%s", rules, report);
    }
}

static void secrets_are_found_and_never_shown(void **state)
{
    /* Alone; repeated and shadowed; in a file that breaks later; in an error's own text. */
    static const char *const settings[] = {
        "prefix_rule([@])",
        "prefix_rule([@])\nprefix_rule([@])\nprefix_rule([@], 'prompt')",
        "prefix_rule([@], 'forbidden')\noops",
        "prefix_rule([@], not_match = [[w if type(w) == 'string' else w[-1] for w in [@]]])",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(secret_patterns); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(settings); j++) {
            g_autoptr(GString) rules = g_string_new(settings[j]);
            g_string_replace(rules, "@", secret_patterns[i], 0);
            g_autoptr(audit) audit = audit_files(*state, &(struct files){ .rules = rules->str });
            if (!first_of(audit, HAZARD_SAVED_SECRET))
                fail_msg("no secret was found in %s", rules->str);
            assert_hidden(audit, rules->str);
        }
    }
}

static void a_saved_command_is_abridged_in_case_it_holds_an_unknown_secret(void **state)
{
    static const char rules[] = "prefix_rule(['tool', '" HIDDEN "'])\n"
                                "prefix_rule(['tool'], 'prompt')\n"
                                "prefix_rule(['curl', 'https://a.example/" HIDDEN "'])\n"
                                "prefix_rule(['/bin/bash', '-lc', 'tool " HIDDEN "'])\n"
                                "prefix_rule(['other', '~/" HIDDEN "'])\n"
                                "prefix_rule(['sed', '-n', 's/a/" HIDDEN "/p'])\n";
    g_autoptr(audit) audit = audit_files(*state, &(struct files){ .rules = rules });
    assert_true(audit->findings->len >= 5);
    assert_hidden(audit, rules);
}

static void a_secret_of_unknown_form_is_kept_out_of_every_message(void **state)
{
    static const struct files rows[] = {
        { .rules = "prefix_rule(['tool', 'enter', '" HIDDEN "'], 'prompt')" },
        { .rules = "prefix_rule(['tool', '-k', 'aHiddenWord'], 'forbidden')" },
        { .rules = "prefix_rule(['tool', '--key2=" HIDDEN "*'], 'forbidden')" },
        { .rules = "prefix_rule(['tool " HIDDEN "'], 'prompt')" },
        { .rules = "prefix_rule([['tool', '-k', '" HIDDEN "']], 'prompt')" },
        { .rules = "prefix_rule(['python3', '-c', '" HIDDEN "'], justification = 'Ask first')" },
        { .rules = "prefix_rule(['tool', '" HIDDEN "'], 'prompt')\noops" },
        { .rules = "prefix_rule(['tool'], match = ['other Hidden'])" },
        { .rules = "prefix_rule(['tool'], match = [\"tool 'a; Hidden\"])" },
        { .rules = "prefix_rule(['tool', " HIDDEN "])" },
        { .rules = "prefix_rule(['tool' " HIDDEN "])" },
        { .rules = "prefix_rule(['tool'], '" HIDDEN "')" },
        { .rules = "network_rule('example.org/Hidden', 'https', 'allow')" },
        { .rules = "fail('" HIDDEN "')" },
        { .rules = "x = {}['" HIDDEN "']" },
        { .rules = "x = int('" HIDDEN "')" },
        { .rules = "x = [].index('" HIDDEN "')" },
        { .rules = "", .config = "sandbox_mode = '" HIDDEN "'" },
        { .rules = "", .config = HIDDEN " = 1" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(audit) audit = audit_files(*state, &rows[i]);
        const char *text = rows[i].config ? rows[i].config : rows[i].rules;
        if (audit->findings->len == 0)
            fail_msg("nothing was found in %s", text);
        assert_hidden(audit, text);
    }
}

static void ordinary_commands_hold_no_secret(G_GNUC_UNUSED void **state)
{
    static const char *const commands[] = {
        " gh auth login",
        " gh auth token",
        " gh secret list",
        " kubectl get secret app",
        " curl -H Authorization: Bearer $TOKEN",
        " docker login --password-stdin",
        " mysql -p app",
        " git checkout 3f786850e387550fdab836ed7e6dc881de23001b",
        " ssh -p 2222 host",
        " tool --token-file /run/token",
        " npm config set always-auth=true",
        " git push ssh://git@host:22/a",
        " pytest tests/test_auth.py::test_token",
        " pytest -k test_password tests",
        " mvn -Dtest=OAuth2TokenServiceIntegrationTest",
        " sort --key 2,2n",
        " curl http://localhost:8080/a@b",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (secret_is_in(commands[i]))
            fail_msg("%s", secret_redact(commands[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(each_hazard_is_found_and_its_clean_twin_is_not),
        scratch_test(a_sound_file_is_quiet),
        scratch_test(a_fix_gives_each_command_a_rule),
        scratch_test(one_cause_is_one_finding),
        scratch_test(a_comment_accepts_one_hazard_of_one_rule),
        scratch_test(secrets_are_found_and_never_shown),
        scratch_test(a_secret_of_unknown_form_is_kept_out_of_every_message),
        scratch_test(a_saved_command_is_abridged_in_case_it_holds_an_unknown_secret),
        cmocka_unit_test(ordinary_commands_hold_no_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
