#include "cli/config_options.h"

#include <stdlib.h>

/* Flags that stand for several settings. */
struct shorthands {
    gboolean approve_for_me, bypass_everything;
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

static void expand_shorthands(struct config_request *request, struct shorthands flags)
{
    if (!flags.approve_for_me && !flags.bypass_everything)
        return;
    if ((flags.approve_for_me && flags.bypass_everything) || request->approval_policy ||
        request->sandbox_mode || request->permission_profile)
        exit(cli_fail(STATUS_BAD_INPUT,
                      "--%s already chooses the policy and the sandbox; remove the other choice",
                      flags.approve_for_me ? "approve-for-me"
                                           : "dangerously-bypass-approvals-and-sandbox"));
    request->approval_policy = flags.approve_for_me ? "on-request" : "never";
    request->sandbox_mode = flags.approve_for_me ? "workspace-write" : "danger-full-access";
    request->reviewer = flags.approve_for_me ? "auto_review" : NULL;
}

struct config_request cli_parse_with_config(const struct cli_usage *usage, int *argc, char ***argv)
{
    /* Static, so that what the parser allocates stays reachable until the program ends. */
    static struct config_request request;
    struct shorthands flags = { 0 };
    gboolean strict = false, ignore_rules = false, bypass_hook_trust = false;
    const GOptionArg text = G_OPTION_ARG_FILENAME, texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry shared[] = {
        { "config", 'c', 0, texts, &request.assignments, "Override a key of config.toml",
          "KEY=VALUE" },
        { "profile", 'p', 0, text, &request.profile, "Layer $CODEX_HOME/NAME.config.toml on top",
          "NAME" },
        { "permission-profile", 'P', 0, text, &request.permission_profile,
          "Use this permission profile, such as :workspace", "NAME" },
        { "sandbox", 's', 0, text, &request.sandbox_mode,
          "read-only, workspace-write or danger-full-access", "MODE" },
        { "ask-for-approval", 'a', 0, text, &request.approval_policy,
          "on-request, never or untrusted", "POLICY" },
        { "model", 'm', 0, text, &request.model, "Use this model", "NAME" },
        { "cd", 'C', 0, text, &request.cwd, "Work in this folder", "DIR" },
        { "add-dir", 0, 0, texts, &request.add_dirs, "Add a workspace root", "DIR" },
        { "enable", 0, 0, texts, &request.enable, "Turn a feature on", "FEATURE" },
        { "disable", 0, 0, texts, &request.disable, "Turn a feature off", "FEATURE" },
        { "strict-config", 0, 0, G_OPTION_ARG_NONE, &strict, "Refuse unknown keys", NULL },
        { "ignore-rules", 0, 0, G_OPTION_ARG_NONE, &ignore_rules,
          "Skip the user's and the project's rules", NULL },
        { "approve-for-me", 0, 0, G_OPTION_ARG_NONE, &flags.approve_for_me,
          "Guardian reviews, under on-request and workspace-write", NULL },
        { "dangerously-bypass-approvals-and-sandbox", 0, 0, G_OPTION_ARG_NONE,
          &flags.bypass_everything, "Never ask, and never confine", NULL },
        { "dangerously-bypass-hook-trust", 0, 0, G_OPTION_ARG_NONE, &bypass_hook_trust,
          "Run hooks that have not been trusted", NULL },
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GArray) options = join_options(usage->options, shared);
    struct cli_usage whole = *usage;
    whole.options = &g_array_index(options, GOptionEntry, 0);
    cli_parse(&whole, argc, argv);

    request.strict = strict;
    request.ignore_rules = ignore_rules;
    request.bypass_hook_trust = bypass_hook_trust;
    expand_shorthands(&request, flags);
    return request;
}

config *cli_load_config(const struct config_request *request)
{
    g_autoptr(GError) error = NULL;
    config *config = config_load(request, NULL, &error);
    if (!config)
        exit(cli_fail(STATUS_BAD_INPUT, "%s", error->message));
    for (size_t i = 0; i < config->warnings->len; i++) {
        const struct config_warning *warning =
            &g_array_index(config->warnings, struct config_warning, i);
        g_autofree char *place = config_origin_text(warning->origin);
        cli_fail(STATUS_CONFORMS, "warning: %s: %s", place, warning->message);
    }
    return config;
}
