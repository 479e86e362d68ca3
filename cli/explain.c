#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/config_options.h"
#include "core/agent/shell.h"
#include "core/explain/account.h"
#include "core/gate/configured.h"
#include "core/patch/patch.h"
#include "sandbox/sandbox.h"

static const char NETWORK_MODE[] = "workspace-write+network";

static bool choose_mode(struct config_request *request, const char *mode, GError **error)
{
    static const char *const modes[] = { "read-only",          "workspace-write",  NETWORK_MODE,
                                         "danger-full-access", "external-sandbox", NULL };
    if (!g_strv_contains(modes, mode)) {
        g_autofree char *hint = text_suggest(mode, modes);
        return error_set(error, "unknown mode '%s'; %s", mode, hint);
    }
    /* The network changes what a command can reach, but no decision about it. */
    request->sandbox_mode = strcmp(mode, NETWORK_MODE) == 0 ? "workspace-write" : mode;
    return true;
}

static bool choose_escalation(struct gate_request *request, const char *name, GError **error)
{
    if (name && strcmp(name, "none") != 0 &&
        !escalation_from_name(name, &request->escalation, error))
        return false;
    request->has_additional_permissions = request->escalation == ESCALATION_ADDITIONAL;
    return true;
}

/* One operand is the script, or "-" for the standard input; several are the words of a command. */
static char *read_script(char **operands, GError **error)
{
    if (!operands[0]) {
        error_set(error, "the script is missing; write: permatrix explain -- 'git push'");
        return NULL;
    }
    if (operands[1])
        return text_shell_command((const char *const *)operands);
    if (strcmp(operands[0], "-") != 0)
        return g_strdup(operands[0]);
    g_autoptr(GString) text = file_read_bounded("/dev/stdin", GATE_MAX_SCRIPT_BYTES, error);
    if (text && strlen(text->str) != text->len) {
        error_set(error, "the script holds a NUL byte, which no shell can be given");
        return NULL;
    }
    return text ? g_string_free(g_steal_pointer(&text), FALSE) : NULL;
}

/* A script is explained as a shell would read it, which an editor's invisible marks change. */
static void warn_of_marks(const char *script)
{
    if (file_skip_bom(script) != script)
        cli_fail(STATUS_CONFORMS, "warning: the script starts with a byte order mark, which a "
                                  "shell takes as part of the first word; save it without");
    if (strchr(script, '\r'))
        cli_fail(STATUS_CONFORMS, "warning: the script has carriage returns, which a shell takes "
                                  "as parts of words; save it with LF endings");
}

static json_t *explain(config *config, const struct gate_request *request, const char *const *files,
                       GError **error)
{
    g_autoptr(patch) edit = patch_from_script(request->script, request->cwd, NULL);
    if (edit) {
        error_set(error,
                  "this script is a patch, which is judged by its paths and not as a command");
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    size_t warned = config->warnings->len;
    g_autoptr(ruleset) rules = gate_load_rules(config, files, &failure);
    cli_print_warnings(config, warned);
    if (!rules) {
        /* An error with an errno is about reading the file, not about what it says. */
        error_set(
            error, "%s%s", failure->message,
            failure->code
                ? ""
                : "\nThe engine would not start. Codex would drop every file's rules and go on.");
        return NULL;
    }
    g_auto(GStrv) environment = config_environment(config, (const char *const *)environ);
    struct gate_context context = gate_context_for(config, rules);
    context.search_path = g_environ_getenv(environment, "PATH");
    context.client_asks_humans = true;
    context.no_sandbox_backend = sandbox_backend_is_none(sandbox_backend_find(NULL, NULL));
    g_autoptr(gate_verdict) verdict = gate_explain(&context, request);
    return explain_account(config, verdict);
}

int command_explain(int argc, char **argv)
{
    gboolean as_json = FALSE;
    g_autofree char *policy = NULL, *mode = NULL, *escalation = NULL, *shell = NULL;
    g_auto(GStrv) files = NULL;
    const GOptionEntry options[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print one JSON object", NULL },
        { "policy", 0, 0, G_OPTION_ARG_FILENAME, &policy,
          "untrusted, on-request, never, granular+sandbox+rules, granular+sandbox-rules, "
          "granular-sandbox+rules or granular-sandbox-rules",
          "P" },
        { "mode", 0, 0, G_OPTION_ARG_FILENAME, &mode,
          "read-only, workspace-write, workspace-write+network, danger-full-access or "
          "external-sandbox",
          "M" },
        { "escalation", 0, 0, G_OPTION_ARG_FILENAME, &escalation,
          "none, require_escalated or with_additional_permissions", "E" },
        { "rules", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &files,
          "Use this file instead of your own rules; may be repeated", "FILE" },
        { "shell", 0, 0, G_OPTION_ARG_FILENAME, &shell, "The shell, if not your login shell",
          "PATH" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "-- 'SCRIPT'",
        .summary =
            "Show what each layer would make of a script, here and in Codex. Nothing is run.\n"
            "What no option sets comes from your own configuration.",
        .example = "permatrix explain -- 'git push --force >log'\n"
                   "permatrix explain --json --policy never --rules team.rules -- 'rm -rf build'",
        .options = options,
        .options_first = true,
    };
    struct config_request choices = cli_parse_with_config(&usage, &argc, &argv);
    if (policy)
        choices.approval_policy = policy;

    g_autoptr(GError) error = NULL;
    g_autofree char *script = read_script(argv + 1, &error);
    if (script)
        warn_of_marks(script);
    if (!shell)
        shell = shell_of_user();
    struct gate_request request = { .shell = shell, .script = script };
    if (script && (!mode || choose_mode(&choices, mode, &error)))
        choose_escalation(&request, escalation, &error);
    if (error)
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    if (shell[0] == '/' && !g_file_test(shell, G_FILE_TEST_IS_EXECUTABLE))
        cli_fail(STATUS_CONFORMS, "warning: there is no shell %s here", shell);
    g_autoptr(config) config = cli_load_config(&choices);
    request.cwd = config->cwd;
    g_autoptr(json_t) account = explain(config, &request, (const char *const *)files, &error);
    if (error)
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);

    if (as_json) {
        json_dumpf(account, stdout, JSON_COMPACT);
        putchar('\n');
    } else {
        g_autofree char *text = explain_account_text(account);
        fputs(text, stdout);
    }
    return 0;
}
