#include "cli/config_options.h"

#include <stdlib.h>
#include <string.h>

/* A process has one command line. */
static struct config_request request;
static struct {
    gboolean strict, ignore_rules, bypass_hook_trust, approve_for_me, bypass_everything;
} flags;

static const GOptionEntry SHARED[] = {
    { "config", 'c', 0, G_OPTION_ARG_FILENAME_ARRAY, &request.assignments,
      "Override a key of config.toml", "KEY=VALUE" },
    { "profile", 'p', 0, G_OPTION_ARG_FILENAME, &request.profile,
      "Layer $CODEX_HOME/NAME.config.toml on top", "NAME" },
    { "permission-profile", 'P', 0, G_OPTION_ARG_FILENAME, &request.permission_profile,
      "Use this permission profile, such as :workspace", "NAME" },
    { "sandbox", 's', 0, G_OPTION_ARG_FILENAME, &request.sandbox_mode,
      "read-only, workspace-write or danger-full-access", "MODE" },
    { "ask-for-approval", 'a', 0, G_OPTION_ARG_FILENAME, &request.approval_policy,
      "on-request, never or untrusted", "POLICY" },
    { "model", 'm', 0, G_OPTION_ARG_FILENAME, &request.model, "Use this model", "NAME" },
    { "cd", 'C', 0, G_OPTION_ARG_FILENAME, &request.cwd, "Work in this folder", "DIR" },
    { "add-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.add_dirs, "Add a workspace root",
      "DIR" },
    { "enable", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.enable, "Turn a feature on",
      "FEATURE" },
    { "disable", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.disable, "Turn a feature off",
      "FEATURE" },
    { "strict-config", 0, 0, G_OPTION_ARG_NONE, &flags.strict, "Refuse unknown keys", NULL },
    { "ignore-rules", 0, 0, G_OPTION_ARG_NONE, &flags.ignore_rules,
      "Skip the user's and the project's rules", NULL },
    { "approve-for-me", 0, 0, G_OPTION_ARG_NONE, &flags.approve_for_me,
      "Guardian reviews, under on-request and workspace-write", NULL },
    { "dangerously-bypass-approvals-and-sandbox", 0, 0, G_OPTION_ARG_NONE, &flags.bypass_everything,
      "Never ask, and never confine", NULL },
    { "dangerously-bypass-hook-trust", 0, 0, G_OPTION_ARG_NONE, &flags.bypass_hook_trust,
      "Run hooks that have not been trusted", NULL },
    G_OPTION_ENTRY_NULL,
};

static bool has_option(const GOptionEntry *options, const GOptionEntry *wanted)
{
    for (; options && options->long_name; options++) {
        if (g_str_equal(options->long_name, wanted->long_name))
            return true;
    }
    return false;
}

static GArray *join_options(const GOptionEntry *own, const GOptionEntry *shared)
{
    GArray *all = g_array_new(true, true, sizeof(GOptionEntry));
    for (const GOptionEntry *option = own; option && option->long_name; option++)
        g_array_append_val(all, *option);
    for (; shared->long_name; shared++) {
        if (!has_option(own, shared))
            g_array_append_val(all, *shared);
    }
    return all;
}

static void expand_shorthands(void)
{
    if (!flags.approve_for_me && !flags.bypass_everything)
        return;
    if ((flags.approve_for_me && flags.bypass_everything) || request.approval_policy ||
        request.sandbox_mode || request.permission_profile)
        exit(cli_fail(STATUS_BAD_INPUT,
                      "--%s already chooses the policy and the sandbox; remove the other choice",
                      flags.approve_for_me ? "approve-for-me"
                                           : "dangerously-bypass-approvals-and-sandbox"));
    request.approval_policy = flags.approve_for_me ? "on-request" : "never";
    request.sandbox_mode = flags.approve_for_me ? "workspace-write" : "danger-full-access";
    request.reviewer = flags.approve_for_me ? "auto_review" : NULL;
}

static bool takes_next_word(const char *word)
{
    for (const GOptionEntry *option = SHARED; option->long_name; option++) {
        if (word[1] == '-' ? g_str_equal(word + 2, option->long_name)
                           : word[1] && word[1] == option->short_name && !word[2])
            return option->arg != G_OPTION_ARG_NONE;
    }
    return false;
}

void cli_move_command_first(int argc, char **argv)
{
    int place = 1;
    while (place < argc && argv[place][0] == '-' && !g_str_equal(argv[place], "--"))
        place += 1 + takes_next_word(argv[place]);
    if (place >= argc || argv[place][0] == '-')
        return;
    char *command = argv[place];
    memmove(argv + 2, argv + 1, (place - 1) * sizeof *argv);
    argv[1] = command;
}

struct config_request cli_parse_with_config(const struct cli_usage *usage, int *argc, char ***argv)
{
    g_autoptr(GArray) options = join_options(usage->options, SHARED);
    struct cli_usage whole = *usage;
    whole.options = &g_array_index(options, GOptionEntry, 0);
    cli_parse(&whole, argc, argv);

    request.strict = flags.strict;
    request.ignore_rules = flags.ignore_rules;
    request.bypass_hook_trust = flags.bypass_hook_trust;
    expand_shorthands();
    return request;
}

config *cli_load_config(const struct config_request *wanted)
{
    g_autoptr(GError) error = NULL;
    config *config = config_load(wanted, NULL, &error);
    if (!config)
        exit(cli_fail(STATUS_BAD_INPUT, "%s", error->message));
    cli_print_warnings(config, 0);
    return config;
}

void cli_print_warnings(const config *config, size_t first)
{
    for (size_t i = first; i < config->warnings->len; i++) {
        const struct config_warning *warning =
            &g_array_index(config->warnings, struct config_warning, i);
        g_autofree char *place = config_origin_text(warning->origin);
        cli_fail(STATUS_CONFORMS, "warning: %s: %s", place, warning->message);
    }
}
