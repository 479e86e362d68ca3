#include "tests/unit/core/config_rows.h"
#include "tests/unit/support.h"

/* The hashes are those that Codex 0.177.4 lists for these hooks. */
#define HOOK "[[hooks.PermissionRequest]]\nhooks = [{ type = 'command', command = 'true' }]\n"
#define HASH "sha256:84bfab601cd796832edd357e1b1cff50587dfa272fa1464175bc664008d5de00"
#define RICH_HOOK                                                                                  \
    "[[hooks.PreToolUse]]\nmatcher = 'Bash'\n"                                                     \
    "hooks = [{ type = 'command', command = 'echo é', timeout = 5, statusMessage = 's' }]\n"
#define RICH_HASH "sha256:b076f437d84f1f637100875a3927e07de4b261e314932e09836d481e61dd95ef"
#define JSON_HOOK                                                                                  \
    "{\"hooks\":{\"PermissionRequest\":[{\"matcher\":null,"                                        \
    "\"hooks\":[{\"type\":\"command\",\"command\":\"true\"}]}]}}"
#define STATE(file) "[hooks.state.'@/" file ":permission_request:0:0']\n"
#define VOUCH(file) STATE(file) "trusted_hash = '" HASH "'\n"

/* clang-format off */
static const struct {
    size_t running;
    struct config_row row;
} rows[] = {
    { 0, { "not trusted", HOOK, .warning = "toml:2: this PermissionRequest hook is not trusted" } },
    { 1, { "trusted", .user = HOOK VOUCH("home/config.toml") } },
    { 1, { "with every member", .user = RICH_HOOK "[hooks.state.'@/home/config.toml:pre_tool_use:0:0']\n"
           "trusted_hash = '" RICH_HASH "'" } },
    { 0, { "changed", HOOK STATE("home/config.toml") "trusted_hash = 'x'", .warning = "changed" } },
    { 0, { "disabled", .user = HOOK VOUCH("home/config.toml") "enabled = false" } },
    { 1, { "trust bypassed", HOOK, .request.bypass_hook_trust = true } },
    { 1, { "hooks.json", VOUCH("home/hooks.json"),
           .files = { "home/hooks.json", "\xef\xbb\xbf" JSON_HOOK "\r\n" } } },
    { 1, { "the project's", .user = TRUSTED VOUCH("ws/.codex/config.toml"), HOOK } },
    { 0, { "a project cannot vouch for itself", TRUSTED, HOOK VOUCH("ws/.codex/config.toml"),
           .warning = "not trusted" } },
    { 3, { "managed ones add up, and cannot be disabled", STATE("etc/config.toml") "enabled = false",
           .requirements = HOOK,
           .files = { "etc/config.toml", HOOK, "etc/managed_config.toml", HOOK } } },
    { 1, { "only managed ones", HOOK VOUCH("home/config.toml"), .warning = "only managed",
           .requirements = "allow_managed_hooks_only = true\n" HOOK } },
    { 0, { "the feature off", "features.hooks = false", .requirements = HOOK, .warning = "is off" } },
    { 0, { "another event", "[[hooks.Stop]]", .warning = "the Stop hooks will not run" } },
    { 0, { "a mistyped event", "[[hooks.PreTooluse]]", .warning = "'PreToolUse'?" } },
    { 0, { "async", "[[hooks.PreToolUse]]\nhooks = [{ type = 'command', command = 'x', async = true }]",
           .warning = "will not run" } },
    { 0, { "a broken matcher", HOOK "matcher = '('", .error = "config.toml:3: the matcher" } },
    { 0, { "no command", "[[hooks.PreToolUse]]\nhooks = [{ type = 'command' }]", .error = "no 'command'" } },
    { 0, { "a mistyped type", "[[hooks.PreToolUse]]\nhooks = [{ type = 'cmd' }]", .error = "type 'cmd'" } },
    { 0, { "broken JSON", .files = { "home/hooks.json", "{\n,}" }, .error = "hooks.json:2" } },
};
/* clang-format on */

static void only_trusted_hooks_run_and_the_rest_are_reported(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(config) config = config_check_row(&rows[i].row);
        size_t running = 0;
        for (size_t j = 0; config && j < config->hooks->len; j++)
            running += g_array_index(config->hooks, struct config_hook, j).runs;
        if (running != rows[i].running)
            fail_msg("%s: %zu would run", rows[i].row.name, running);
    }
}

static void matchers_select_tools(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *matcher;
        bool bash, patch;
    } matchers[] = {
        { NULL, true, true },      { "*", true, true },          { "Bash", true, false },
        { "Bas", false, false },   { "Edit|Read", false, true }, { "^Ba.", true, false },
        { "_pat.h", false, true }, { "^Write$", false, true },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(matchers); i++) {
        const struct config_hook hook = { .matcher = matchers[i].matcher };
        if (config_hook_applies(&hook, "Bash") != matchers[i].bash ||
            config_hook_applies(&hook, "apply_patch") != matchers[i].patch)
            fail_msg("matcher %zu", i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_trusted_hooks_run_and_the_rest_are_reported),
        cmocka_unit_test(matchers_select_tools),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
