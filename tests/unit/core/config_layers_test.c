#include "tests/unit/core/config_rows.h"
#include "tests/unit/support.h"

#define DEFAULTS "on-request user read-only off"
#define WORKSPACE "on-request user workspace-write off"
#define NEVER "approval_policy = 'never'\n"
#define ASKS "approval_policy = 'on-request'\n"
#define REPOSITORY "ws/.git/HEAD", "ref: refs/heads/main\n"
#define WORKTREE "tree/.git", "gitdir: @/ws/.git/worktrees/tree\n"
#define BACK_POINTER "ws/.git/worktrees/tree/gitdir", "@/tree/.git\n"

/* clang-format off */
static const struct config_row layers[] = {
    { "nothing set", .want = DEFAULTS },
    { "the system file", .files = { "etc/config.toml", NEVER }, .want = "never user read-only off" },
    { "user over system", ASKS, .files = { "etc/config.toml", NEVER }, .want = DEFAULTS },
    { "profile over user", NEVER, .files = { "home/p.config.toml", ASKS }, .request.profile = "p",
      .want = DEFAULTS },
    { "project over profile", TRUSTED, ASKS, .files = { "home/p.config.toml", NEVER },
      .request.profile = "p", .want = WORKSPACE },
    { "-c over project", TRUSTED, NEVER, .assign = { "approval_policy=on-request" },
      .want = WORKSPACE },
    { "a client's config over -c", .assign = { "approval_policy=never" },
      .thread = "{'config':{'approval_policy':'on-request','sandbox_mode':null}}",
      .want = DEFAULTS },
    { "a flag over -c", .assign = { "sandbox_mode=danger-full-access" },
      .request.sandbox_mode = "read-only", .want = DEFAULTS },
    { "a client over a flag", .request = { .approval_policy = "never", .reviewer = "auto_review" },
      .thread = "{'approvalPolicy':'untrusted','approvalsReviewer':'user','sandbox':null}",
      .want = "untrusted user read-only off" },
    { "managed over -c", .files = { "etc/managed_config.toml", "sandbox_mode = 'workspace-write'" },
      .assign = { "sandbox_mode=danger-full-access" }, .want = WORKSPACE },
    { "managed does not widen -c",
      .files = { "etc/managed_config.toml", "sandbox_mode = 'danger-full-access'" },
      .assign = { "sandbox_mode=read-only" }, .want = DEFAULTS },
    { "managed limits a flag", .files = { "etc/managed_config.toml", ASKS },
      .request.approval_policy = "never", .want = DEFAULTS, .warning = "managed_config.toml:1" },
    { "tables merge by key",
      "approval_policy.granular = { sandbox_approval = true, rules = true, mcp_elicitations = true }",
      .assign = { "approval_policy.granular.rules=false" },
      .want = "granular+sandbox-rules user read-only off" },
    { "arrays replace", "sandbox_workspace_write.writable_roots = ['@/a']\n" TRUSTED,
      .assign = { "sandbox_workspace_write.writable_roots=['../b']" },
      .access = { "read @/a/x", "write @/b/x" } },
    { "a root is relative to its file", TRUSTED, "sandbox_workspace_write.writable_roots = ['../../a']",
      .access = { "write @/a/x", "read @/a/.git/x", "read @/x" } },
    { "-c takes a quoted or padded value", .assign = { " sandbox_mode = \"workspace-write\" " },
      .want = WORKSPACE },
    { "aliases", "approval_policy = 'on-failure'\napprovals_reviewer = 'guardian_subagent'",
      .want = "on-request auto_review read-only off" },
    { "a BOM and CRLF", "\xef\xbb\xbf" "approval_policy = 'never'\r\n\r\n",
      .want = "never user read-only off" },
    { "keys that are not ours", "model_reasoning_effort = 'high'\nnotify = ['x']\n[tui]\na = 1\n"
      "[mcp_servers.x]\ncommand = 'y'\n[features]\napps = false\ngoals = true\nplugin_hooks = true\n"
      "multi_agent_v2 = { enabled = true }", .request.strict = true, .want = DEFAULTS },
};

static const struct config_row mistakes[] = {
    { "a mistyped key", "\naproval_policy = 'never'", .want = DEFAULTS,
      .warning = "config.toml:2: unknown key 'aproval_policy' is ignored; did you mean" },
    { "a mistyped feature", "features.network_proxi = true", .warning = "'network_proxy'?" },
    { "a key that slid under a table", TRUSTED "sandbox_mode = 'read-only'",
      .warning = "config.toml:3: unknown key 'sandbox_mode'" },
    { "the same, under a table that is not ours", "[tui]\nsandbox_mode = 'read-only'",
      .warning = "config.toml:2: 'sandbox_mode' has no effect here; move it above" },
    { "the same, among features", "[features]\napproval_policy = 'never'", .request.strict = true,
      .error = "config.toml:2: 'approval_policy' has no effect here" },
    { "the same, deep in a list", "[[skills.config]]\nnetwork_access = false",
      .warning = "move it under [sandbox_workspace_write]" },
    { "a server with such a name", "[mcp_servers.sandbox_mode]\ncommand = 'x'", .request.strict = true, .want = DEFAULTS },
    { "--strict-config", "x = 1", .request.strict = true, .error = "config.toml:1: unknown key" },
    { "a wrong type", "\n\nallow_login_shell = 'no'", .error = "config.toml:3: 'allow_login_shell'" },
    { "a wrong word", "sandbox_mode = 'readonly'", .error = "did you mean 'read-only'?" },
    { "a negative number", "model_providers.x.request_max_retries = -1", .error = "negative" },
    { "external-sandbox in a file", "sandbox_mode = 'external-sandbox'", .error = "cannot be" },
    { "untrusted in a file", "\napproval_policy = 'untrusted'", .error = "config.toml:2: approval" },
    { "untrusted by -c", .assign = { "approval_policy=untrusted" }, .error = "trust_level" },
    { "on-failure from a client", .thread = "{'approvalPolicy':'on-failure'}", .error = "client: " },
    { "an incomplete granular", "approval_policy.granular.rules = true", .error = "lacks" },
    { "profile =", "profile = 'x'", .error = "-p NAME" },
    { "[profiles]", "[profiles.x]\n" NEVER, .want = DEFAULTS, .warning = "has no effect" },
    { "a missing profile", .request.profile = "p", .error = "p.config.toml" },
    { "a profile outside the home", .request.profile = "../p", .error = "only letters" },
    { "a missing home", .request.home = "@/nowhere", .error = "not a folder" },
    { "a dangling link", .requirements = "->gone", .error = "requirements.toml" },
    { "a folder for a file", .files = { "etc/config.toml/x", "" }, .error = "etc/config.toml" },
    { "-c without a value", .assign = { "model" }, .error = "key=value" },
    { "-c with a quoted key", .assign = { "projects.\"/x\".trust_level=untrusted" },
      .warning = "the quotes" },
    { "a client's wrong type", .thread = "{'sandbox':1}", .error = "must be a string" },
    { "a client's wrong reviewer", .turn = "{'approvalsReviewer':'me'}", .error = "reviewer 'me'" },
};

static const struct config_row trust[] = {
    { "trusted", TRUSTED, .want = WORKSPACE, .access = { "write @/ws/x", "write /tmp/x", "read @/x" } },
    { "untrusted", "projects.'@/ws'.trust_level = 'untrusted'",
      .want = "untrusted user workspace-write off" },
    { "a command that ignores trust", TRUSTED, .request.read_only_by_default = true,
      .want = DEFAULTS },
    { "an undecided project is not read", NULL, "broken =", .want = DEFAULTS, .warning = "until" },
    { "a project cannot trust itself", NULL, NEVER TRUSTED, .want = DEFAULTS, .warning = "until" },
    { "a trusted project's mistake", TRUSTED, "broken =", .error = ".codex/config.toml:1" },
    { "a project cannot name a provider", TRUSTED, "model_provider = 1", .warning = "cannot set" },
    { "a trusted parent", "projects.'@'.trust_level = 'trusted'", .want = DEFAULTS },
    { "inside a trusted repository", TRUSTED, NEVER, .files = { REPOSITORY },
      .request.cwd = "@/ws/sub", .want = "never user workspace-write off",
      .access = { "write @/ws/sub/x", "read @/ws/x" } },
    { "the deepest folder wins", TRUSTED, NEVER, .request.cwd = "@/ws/sub",
      .files = { REPOSITORY, "ws/sub/.codex/config.toml", ASKS }, .want = WORKSPACE },
    { "a distrusted subfolder", TRUSTED "[projects.'@/ws/sub']\ntrust_level = 'untrusted'",
      .files = { REPOSITORY, "ws/sub/.codex/config.toml", NEVER }, .request.cwd = "@/ws/sub",
      .want = "untrusted user workspace-write off", .warning = "until" },
    { "a .git without HEAD", TRUSTED, NEVER, .files = { "ws/.git/x", "" },
      .request.cwd = "@/ws/sub", .want = DEFAULTS },
    { "another marker loads the project, and leaves the defaults",
      "project_root_markers = ['M']\n" TRUSTED, NEVER, .files = { "ws/M", "" },
      .request.cwd = "@/ws/sub", .want = "never user read-only off" },
    { "a linked worktree", TRUSTED, .files = { REPOSITORY, WORKTREE, BACK_POINTER },
      .request.cwd = "@/tree", .want = WORKSPACE },
    { "a folder that only claims to be one", TRUSTED, .request.cwd = "@/tree", .want = DEFAULTS,
      .files = { REPOSITORY, WORKTREE, "ws/.git/worktrees/tree/gitdir", "@/ws/sub/.git\n" } },
    { "inside a distrusted worktree", TRUSTED "[projects.'@/tree']\ntrust_level = 'untrusted'",
      .files = { REPOSITORY, WORKTREE, BACK_POINTER, "tree/sub/x", "" },
      .request.cwd = "@/tree/sub", .want = "untrusted user workspace-write off" },
    { "through a link", TRUSTED, .files = { "link", "->ws" }, .request.cwd = "@/link",
      .want = WORKSPACE },
    { "a final slash", "projects.'@/ws/'.trust_level = 'untrusted'", .want = DEFAULTS,
      .warning = "has no effect" },
    { "distrust by way of a link", "projects.'@/link'.trust_level = 'untrusted'",
      .files = { REPOSITORY, "link", "->ws" }, .request.cwd = "@/ws/sub", .warning = "no effect" },
    { "the home is no project", .files = { "ws/.codex/config.toml", NEVER },
      .request.home = "@/ws/.codex", .want = "never user read-only off" },
};
/* clang-format on */

static void higher_layers_win(void **state G_GNUC_UNUSED)
{
    config_check_rows(layers, G_N_ELEMENTS(layers));
}

static void mistakes_are_named_with_their_place(void **state G_GNUC_UNUSED)
{
    config_check_rows(mistakes, G_N_ELEMENTS(mistakes));
}

static void trust_chooses_defaults_and_admits_the_project(void **state G_GNUC_UNUSED)
{
    config_check_rows(trust, G_N_ELEMENTS(trust));
}

static void rules_folders_follow_the_layers(void **state G_GNUC_UNUSED)
{
    struct config_row row = { "rules", TRUSTED, .files = { "ws/.codex/rules/a.rules", "" } };
    g_autoptr(config) all = config_check_row(&row);
    const char *want[] = { "/etc/rules", "/home/rules", "/ws/.codex/rules" };
    assert_int_equal(all->rules_folders->len, G_N_ELEMENTS(want));
    for (size_t i = 0; i < G_N_ELEMENTS(want); i++)
        assert_true(g_str_has_suffix(all->rules_folders->pdata[i], want[i]));

    row.request.ignore_rules = true;
    g_autoptr(config) system_only = config_check_row(&row);
    assert_int_equal(system_only->rules_folders->len, 1);
    assert_true(g_str_has_suffix(system_only->rules_folders->pdata[0], want[0]));
}

static void settings_keep_their_values_and_origins(void **state G_GNUC_UNUSED)
{
    g_autoptr(config) config = config_check_row(&(struct config_row){
        "values",
        "model = 'm'\nmodel_provider = 'p'\n" NEVER "allow_login_shell = false\n"
        "model_providers.p = { base_url = 'http://h/v1', stream_max_retries = 0 }\n"
        "features = { codex_hooks = false, shell_tool = false }",
        .request.enable = (char *[]){ "exec_permission_approvals", NULL },
        .request.disable = (char *[]){ "guardian_approval", NULL } });
    assert_string_equal(config->model, "m");
    assert_string_equal(config->provider.base_url, "http://h/v1");
    assert_int_equal(config->provider.stream_max_retries, 0);
    assert_int_equal(config->provider.request_max_retries, 4);
    assert_int_equal(config->origins.approval_policy.line, 3);
    assert_string_equal(config->origins.profile.path, "default");
    assert_string_equal(config->profile_name, ":read-only");
    assert_false(config->allow_login_shell);
    const struct config_features want = { .write_stdin_approval = true,
                                          .exec_permission_approvals = true };
    assert_memory_equal(&config->features, &want, sizeof want);
}

static void the_environment_follows_its_policy(void **state G_GNUC_UNUSED)
{
    static const char *const rows[][2] = {
        { "", "PATH=p AWS_X=a" },
        { "ignore_default_excludes = true", "PATH=p my_key=k AWS_X=a" },
        { "ignore_default_excludes = true\n[model_providers.a]\nenv_key = 'my_key'",
          "PATH=p AWS_X=a" },
        { "[model_providers.a]\nenv_http_headers.h = 'AWS_X'", "PATH=p" },
        { "set.my_key = 'given'", "PATH=p AWS_X=a my_key=given" },
        { "inherit = 'none'\nset.A = '1'", "A=1" },
        { "inherit = 'core'", "PATH=p" },
        { "ignore_default_excludes = false", "PATH=p AWS_X=a" },
        { "exclude = ['aws_?']", "PATH=p" },
        { "exclude = ['*']\nset.PATH = 'q'", "PATH=q" },
        { "include_only = ['p*']\nset = { A = '1', PATH = 'q' }", "PATH=q" },
        { "filters = { '*_*' = 'include', 'MY*' = 'exclude' }", "AWS_X=a" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = g_strconcat("[shell_environment_policy]\n", rows[i][0], NULL);
        g_autoptr(config) config = config_check_row(&(struct config_row){ text, .user = text });
        g_auto(GStrv) variables =
            config_environment(config, (const char *[]){ "PATH=p", "my_key=k", "AWS_X=a", NULL });
        g_autofree char *got = g_strjoinv(" ", variables);
        assert_string_equal(got, rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(higher_layers_win),
        cmocka_unit_test(mistakes_are_named_with_their_place),
        cmocka_unit_test(trust_chooses_defaults_and_admits_the_project),
        cmocka_unit_test(rules_folders_follow_the_layers),
        cmocka_unit_test(settings_keep_their_values_and_origins),
        cmocka_unit_test(the_environment_follows_its_policy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
