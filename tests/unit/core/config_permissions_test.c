#include "tests/unit/core/config_rows.h"
#include "tests/unit/support.h"

#define READ_ONLY "on-request user read-only off"
#define WORKSPACE "on-request user workspace-write off"
#define FULL "on-request user danger-full-access on"
#define P "default_permissions = 'p'\n[permissions.p]\n"
#define P_WORKSPACE P "extends = ':workspace'\n"
#define DENY_READ "permissions.filesystem.deny_read = ['@/secret', '../keys/*.pem']"
#define TWO_PROFILES "[allowed_permission_profiles]\n':read-only' = true\n':workspace' = true\n"
#define RULE(text) "[[rules.prefix_rules]]\n" text

/* clang-format off */
static const struct config_row profiles[] = {
    { "a built-in name", "default_permissions = ':danger-full-access'", .want = FULL },
    { "-P", P, .request.permission_profile = ":workspace", .want = WORKSPACE },
    { "in one layer the profile wins", "default_permissions = ':read-only'\n"
      "sandbox_mode = 'danger-full-access'", .want = READ_ONLY, .warning = "config.toml:2" },
    { "otherwise the higher layer", "default_permissions = ':danger-full-access'",
      .assign = { "sandbox_mode=read-only" }, .want = READ_ONLY },
    { "workspace-write's switches", "sandbox_mode = 'workspace-write'\n"
      "sandbox_workspace_write = { network_access = true, exclude_slash_tmp = true }",
      .want = "on-request user workspace-write on", .access = { "read /tmp/x" } },
    { "which read-only ignores", "sandbox_workspace_write = { network_access = true, "
      "writable_roots = ['@/a'] }", .want = READ_ONLY, .access = { "read @/a/x" } },
    { "as does a named profile", "default_permissions = ':workspace'\nsandbox_workspace_write = "
      "{ network_access = true, writable_roots = ['@/a'] }", .want = WORKSPACE,
      .access = { "read @/a/x" }, .warning = "is ignored" },
    { "--add-dir", TRUSTED, .request.add_dirs = (char *[]){ "../a", NULL },
      .access = { "write @/a/x" } },
    { "no parent means no access", P "filesystem = { ':minimal' = 'read', '@/a/**' = 'write' }",
      .access = { "read /usr/bin", "write @/a/x", "deny @/ws/x" } },
    { "subpaths and globs", P_WORKSPACE "[permissions.p.filesystem]\n'@/a' = { b = 'write' }\n"
      "':project_roots' = { docs = 'read', '**/*.env' = 'none' }",
      .access = { "write @/a/b/x", "read @/a/x", "read @/ws/docs/x", "deny @/ws/d/x.env",
                  "write @/ws/x" } },
    { "a child narrows a built-in", P_WORKSPACE "filesystem = { ':slash_tmp' = 'read', "
      "':workspace_roots' = { '.' = 'read' } }", .access = { "read /tmp/x", "read @/ws/x" } },
    { "a child over its parent", P "extends = 'q'\nfilesystem.'@/a' = 'read'\n"
      "workspace_roots = { '../c' = false }\n[permissions.q]\nextends = ':workspace'\n"
      "filesystem = { '@/a' = 'write', '@/b' = 'deny' }\nnetwork.enabled = true\n"
      "workspace_roots = { '../c' = true, '../d' = true }",
      .want = "on-request user workspace-write on",
      .access = { "read @/a/x", "deny @/b/x", "read @/c/x", "write @/d/x" } },
    { "the proxy", "features.network_proxy = true\n" P_WORKSPACE "network.enabled = true",
      .want = "on-request user workspace-write proxy" },
    { "the proxy opens nothing", "features.network_proxy.enabled = true\n" P_WORKSPACE,
      .want = WORKSPACE },
    { "domains without the proxy", P "network = { enabled = true, domains.a = 'allow' }",
      .warning = "the whole network is open" },
    { "an unknown special path", P "filesystem.':home' = 'deny'", .warning = "config.toml:3" },
    { "nothing chosen", "[permissions.p]", .error = "no profile is chosen" },
    { "an undefined profile", "default_permissions = 'workspace'", .error = "':workspace'?" },
    { "an undefined parent", P "extends = 'q'", .error = "config.toml:3: there is no" },
    { "a cycle", P "extends = 'q'\n[permissions.q]\nextends = 'p'", .error = "toml:5: 'p' ends up" },
    { "extending full access", P "extends = ':danger-full-access'", .error = "cannot be extended" },
    { "a reserved name", P "[permissions.':workspace']", .error = "built in" },
    { "a relative path", P "filesystem.a = 'deny'", .error = "toml:3: 'a' is not an absolute" },
    { "an empty path", P "filesystem.'' = 'write'", .error = "empty" },
    { "a subpath that climbs", P "filesystem.'/a'.'b/../..' = 'write'", .error = "without '..'" },
    { "a subpath of :tmpdir", P "filesystem.':tmpdir'.a = 'deny'", .error = "no subpaths" },
    { "a glob that grants", P "filesystem.'/a/*' = 'write'", .error = "can only be 'deny'" },
    { "a scan depth of 0", P "filesystem.glob_scan_max_depth = 0", .error = "1 or more" },
    { "a mode and a profile", .thread = "{'sandbox':'read-only','permissions':':workspace'}",
      .error = "not both" },
};

static const struct config_row turns[] = {
    { "policy, reviewer and sandbox", .want = "never auto_review workspace-write on",
      .turn = "{'approvalPolicy':'never','approvalsReviewer':'auto_review','sandboxPolicy':{'type':"
              "'workspaceWrite','networkAccess':true,'writableRoots':['@/a'],'excludeSlashTmp':true}}",
      .access = { "write @/a/x", "write @/ws/x", "read /tmp/x" } },
    { "external", .turn = "{'sandboxPolicy':{'type':'externalSandbox'}}",
      .want = "on-request user external-sandbox off" },
    { "a profile by name", P, .turn = "{'permissions':':workspace'}", .want = WORKSPACE },
    { "the workspace moves with cwd", TRUSTED, .turn = "{'cwd':'@/a'}",
      .access = { "write @/a/x", "read @/ws/x" } },
    { "a policy keeps deny entries", P "filesystem.'@/a' = 'deny'",
      .turn = "{'sandboxPolicy':{'type':'workspaceWrite'}}",
      .access = { "deny @/a/x", "write @/ws/x" } },
    { "a refused turn changes nothing", .error = "sandboxPolicy.type", .want = READ_ONLY,
      .turn = "{'approvalPolicy':'never','sandboxPolicy':{'type':'all'}}" },
    { "a relative root", .error = "absolute", .want = READ_ONLY,
      .turn = "{'sandboxPolicy':{'type':'workspaceWrite','writableRoots':['a']}}" },
    { "a switch of the wrong type", .error = "true or false",
      .turn = "{'sandboxPolicy':{'type':'workspaceWrite','excludeSlashTmp':'true'}}" },
    { "a limit on reads", .error = "cannot limit reads",
      .turn = "{'sandboxPolicy':{'type':'readOnly','access':{'type':'restricted'}}}" },
};

static const struct config_row requirements[] = {
    { "an allowed policy", "approval_policy = 'never'", .want = "never user read-only off",
      .requirements = "allowed_approval_policies = ['on-failure', 'never']" },
    { "a disallowed one becomes the first", "approval_policy = 'never'",
      .requirements = "allowed_approval_policies = ['untrusted', 'on-request']",
      .want = "untrusted user read-only off", .warning = "requirements.toml:1; using 'untrusted'" },
    { "granular is compared whole", .request.approval_policy = "granular+sandbox+rules",
      .requirements = "allowed_approval_policies = [{ granular = { sandbox_approval = false, "
                      "rules = true, mcp_elicitations = false } }]",
      .want = "granular-sandbox+rules user read-only off", .warning = "not allowed" },
    { "a turn's policy", .requirements = "allowed_approval_policies = ['on-request']",
      .turn = "{'approvalPolicy':'never'}", .error = "not allowed", .want = READ_ONLY },
    { "the reviewer", .requirements = "allowed_approvals_reviewers = ['guardian_subagent']",
      .want = "on-request auto_review read-only off", .warning = "reviewer 'user'" },
    { "a turn's reviewer", .requirements = "allowed_approvals_reviewers = ['user']",
      .turn = "{'approvalsReviewer':'auto_review'}", .error = "not allowed", .want = READ_ONLY },
    { "a disallowed mode", TRUSTED, .requirements = "allowed_sandbox_modes = ['read-only']",
      .want = READ_ONLY, .warning = "using 'read-only'" },
    { "a profile that writes everywhere keeps its denials",
      P "filesystem = { ':root' = 'write', '@/a' = 'deny' }", .want = READ_ONLY,
      .requirements = "allowed_sandbox_modes = ['read-only', 'workspace-write']",
      .access = { "deny @/a/x" }, .warning = "'danger-full-access' is not allowed" },
    { "giving way opens nothing to reading", P "filesystem = { '@/a' = 'write' }\nnetwork.enabled = true",
      .requirements = "allowed_sandbox_modes = ['read-only']", .want = READ_ONLY, .turn = "{}",
      .access = { "read @/a/x", "deny @/b" }, .warning = "not allowed" },
    { "disallowed full access under never", "approval_policy = 'never'\nsandbox_mode = "
      "'danger-full-access'", .requirements = "allowed_sandbox_modes = ['read-only']",
      .error = "config.toml:2: the sandbox mode" },
    { "a turn's mode", .requirements = "allowed_sandbox_modes = ['read-only']", .want = READ_ONLY,
      .turn = "{'sandboxPolicy':{'type':'externalSandbox'}}", .error = "not allowed" },
    { "modes without read-only", .requirements = "allowed_sandbox_modes = ['workspace-write']",
      .error = "add \"read-only\"" },
    { "an empty list", .requirements = "allowed_approval_policies = []", .error = "allows nothing" },

    { "the default profile", .requirements = TWO_PROFILES, .want = WORKSPACE },
    { "a disallowed profile", "default_permissions = ':danger-full-access'",
      .requirements = TWO_PROFILES, .want = WORKSPACE, .warning = "using ':workspace'" },
    { "a mode may ask for less", "sandbox_mode = 'read-only'", .requirements = TWO_PROFILES,
      .want = READ_ONLY },
    { "but not for more", "sandbox_mode = 'workspace-write'", .want = READ_ONLY,
      .requirements = "default_permissions = ':read-only'\n" TWO_PROFILES, .warning = "using" },
    { "a turn's extra root", .requirements = TWO_PROFILES, .error = "not allowed",
      .turn = "{'sandboxPolicy':{'type':'workspaceWrite','writableRoots':['@/a']}}" },
    { "a turn's plain policy", .requirements = TWO_PROFILES, .want = READ_ONLY,
      .turn = "{'sandboxPolicy':{'type':'readOnly'}}" },
    { "the administrator's profile", .want = WORKSPACE,
      .requirements = "allowed_permission_profiles.p = true\n" P_WORKSPACE },
    { "which the user cannot redefine", "[permissions.p]", .error = "also defines",
      .requirements = "allowed_permission_profiles.p = true\n" P },
    { "no default", .requirements = "allowed_permission_profiles.p = true", .error = "allow both" },
    { "a default that is not allowed", .requirements = "default_permissions = 'p'\n" TWO_PROFILES,
      .error = "is not allowed" },
    { "a default alone", .requirements = "default_permissions = ':workspace'", .error = "needs" },

    { "deny_read", TRUSTED, .requirements = DENY_READ,
      .access = { "deny @/secret/x", "deny @/keys/a.pem", "read @/keys/a.pub" } },
    { "deny_read in a turn", .requirements = DENY_READ, .access = { "deny @/secret/x" },
      .turn = "{'sandboxPolicy':{'type':'workspaceWrite','writableRoots':['@/secret']}}" },
    { "deny_read rules out full access", "sandbox_mode = 'danger-full-access'", .want = READ_ONLY,
      .requirements = DENY_READ, .access = { "deny @/secret/x" }, .warning = "not allowed" },
    { "deny_read cannot be reopened", P "filesystem.'@/secret/a' = 'read'",
      .requirements = DENY_READ, .error = "cannot be granted" },
    { "nor through a link", P "filesystem.'@/link' = 'read'", .requirements = DENY_READ,
      .files = { "secret/a", "", "link", "->secret/a" }, .error = "cannot be granted" },

    { "a model that needs Guardian", "model = 'gateway/m'\nsandbox_mode = 'danger-full-access'",
      .requirements = "auto_review.required_on_models = ['m']",
      .want = "on-request auto_review workspace-write off", .warning = "automatic review" },
    { "another model", "model = 'n'\nsandbox_mode = 'danger-full-access'", .want = FULL,
      .requirements = "auto_review.required_on_models = ['m']" },
    { "a turn that moves to it", "sandbox_mode = 'danger-full-access'", .turn = "{'model':'m'}",
      .requirements = "auto_review.required_on_models = ['m']", .error = "automatic review" },
    { "Guardian turned off", "model = 'm'\nfeatures.guardian_approval = false",
      .requirements = "auto_review.required_on_models = ['m']", .error = "guardian_approval" },
    { "a disallowed provider", .requirements = "allowed_model_providers = ['p']",
      .error = "'openai' is not allowed" },
    { "a limit we cannot keep", .requirements = "[experimental_network]", .error = "cannot enforce" },
    { "a mistyped limit", .requirements = "allowed_sandbox_mode = []", .warning = "did you mean" },

    { "an allow rule", .requirements = RULE("pattern = [{ token = 'a' }]\ndecision = 'allow'"),
      .error = "requirements.toml:3: 'decision' cannot be 'allow'" },
    { "no decision", .requirements = RULE("pattern = [{ token = 'a' }]"), .error = "is missing" },
    { "no pattern", .requirements = RULE("pattern = []\ndecision = 'prompt'"), .error = "empty" },
    { "both forms", .error = "either",
      .requirements = RULE("pattern = [{ token = 'a', any_of = ['b'] }]\ndecision = 'prompt'") },
    { "a blank word", .error = "blank",
      .requirements = RULE("pattern = [{ any_of = ['b', ' '] }]\ndecision = 'prompt'") },
    { "no rules", .requirements = "rules.prefix_rules = []", .error = "is empty" },
};
/* clang-format on */

static void profiles_grant_what_they_say(void **state G_GNUC_UNUSED)
{
    config_check_rows(profiles, G_N_ELEMENTS(profiles));
}

static void a_turn_applies_whole_or_not_at_all(void **state G_GNUC_UNUSED)
{
    config_check_rows(turns, G_N_ELEMENTS(turns));
}

static void requirements_hold(void **state G_GNUC_UNUSED)
{
    config_check_rows(requirements, G_N_ELEMENTS(requirements));
}

static void assert_json(const json_t *value, const char *want)
{
    g_autofree char *got = json_dumps(value, JSON_COMPACT);
    assert_string_equal(g_strdelimit(got, "\"", '\''), want);
}

static void requirements_pin_values_and_bring_rules(void **state G_GNUC_UNUSED)
{
    g_autoptr(config) config = config_check_row(&(struct config_row){
        "pins",
        "model = 'm'\nallow_login_shell = true\nauto_review.policy = 'mine'\n"
        "features.hooks = false\n" P "filesystem.glob_scan_max_depth = 1",
        .requirements =
            "allow_login_shell = false\nfeatures.codex_hooks = true\n"
            "guardian_policy_config = 'theirs'\nauto_review.ignore_rules = ['m']\n" DENY_READ
            "\n" RULE(
                "pattern = [{ token = 'a' }, { any_of = ['b', 'c'] }]\ndecision = 'prompt'") });
    assert_false(config->allow_login_shell);
    assert_true(config->features.hooks);
    assert_true(config->ignore_allow_rules);
    assert_string_equal(config->guardian_policy, "theirs");
    assert_int_equal(config->profile->glob_scan_max_depth, 0);
    assert_int_equal(config->required_rules->len, 1);
    const struct config_rule *rule = &g_array_index(config->required_rules, struct config_rule, 0);
    assert_json(rule->pattern, "[['a'],['b','c']]");
    assert_int_equal(rule->origin.line, 7);
}

static void the_profile_is_reported_with_its_proxy_settings(void **state G_GNUC_UNUSED)
{
    g_autoptr(config) config = config_check_row(&(struct config_row){
        "report", .assign = { "features.network_proxy=true" },
        .user = "features.network_proxy = { enabled = false, domains.a = 'deny' }\n" P_WORKSPACE
                "filesystem = { '/a' = 'write', ':tmpdir' = 'read' }\n"
                "network = { enabled = true, domains.b = 'allow' }" });
    assert_json(config->proxy_settings, "{'enabled':true,'domains':{'a':'deny','b':'allow'}}");
    g_autoptr(json_t) policy = config_sandbox_json(config);
    assert_json(policy, "{'type':'workspaceWrite','networkAccess':true,'writableRoots':['/a'],"
                        "'excludeTmpdirEnvVar':true,'excludeSlashTmp':false}");
}

static void a_tilde_is_the_home_folder(void **state G_GNUC_UNUSED)
{
    g_autoptr(config) config = config_check_row(
        &(struct config_row){ "tilde", .user = P_WORKSPACE "filesystem.'~/.ssh' = 'deny'" });
    g_autofree char *key = g_build_filename(g_get_home_dir(), ".ssh", "id", NULL);
    assert_int_equal(profile_access(config->profile, key), ACCESS_DENY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(profiles_grant_what_they_say),
        cmocka_unit_test(a_turn_applies_whole_or_not_at_all),
        cmocka_unit_test(requirements_hold),
        cmocka_unit_test(requirements_pin_values_and_bring_rules),
        cmocka_unit_test(the_profile_is_reported_with_its_proxy_settings),
        cmocka_unit_test(a_tilde_is_the_home_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
