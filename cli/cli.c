#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "sandbox/sandbox.h"

bool cli_choose(const char *option, const char *word, const char *const *choices, size_t *index,
                GError **error)
{
    for (size_t i = 0; word && choices[i]; i++) {
        if (strcmp(word, choices[i]) == 0) {
            *index = i;
            return true;
        }
    }
    g_autofree char *hint = word ? text_suggest(word, choices) : NULL;
    return !word || error_set(error, "unknown %s '%s'; %s", option, word, hint);
}

int cli_fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(message);
    fprintf(stderr, "permatrix: %s\n", printable);
    return status;
}

void cli_refuse(const struct cli_usage *usage, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    exit(cli_fail(usage->misuse_status ? usage->misuse_status : STATUS_BAD_INPUT, "%s", message));
}

static char *suggest_option(const GOptionEntry *options, const char *mistyped)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; options && options[i].long_name; i++)
        g_ptr_array_add(names, g_strconcat("--", options[i].long_name, NULL));
    g_ptr_array_add(names, g_strdup("--help"));
    g_ptr_array_add(names, NULL);
    return text_suggest(mistyped, (const char *const *)names->pdata);
}

static void refuse_options(const struct cli_usage *usage, const GError *error)
{
    if (error->code != G_OPTION_ERROR_UNKNOWN_OPTION)
        cli_refuse(usage, "%s; see '%s --help'", error->message, g_get_prgname());
    const char *word = strchr(error->message, '-');
    g_autofree char *mistyped = word ? g_strndup(word, strcspn(word, "=")) : g_strdup("");
    g_autofree char *hint = suggest_option(usage->options, mistyped);
    cli_refuse(usage, "unknown option %s; %s", mistyped, hint);
}

void cli_parse(const struct cli_usage *usage, int *argc, char ***argv)
{
    g_autoptr(GString) example = g_string_new(usage->example);
    g_string_prepend(example, "Example:\n");
    g_string_replace(example, "\n", "\n  ", 0);

    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, example->str);
    g_option_context_set_strict_posix(context, usage->options_first);
    if (usage->options)
        g_option_context_add_main_entries(context, usage->options, NULL);

    /* GLib keeps or drops "--" by what follows it, so it is shown only what comes before. */
    char **words = *argv;
    int separator = 1;
    while (separator < *argc && strcmp(words[separator], "--") != 0)
        separator++;
    int kept = separator;
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &kept, argv, &error))
        refuse_options(usage, error);
    /* An unset variable would otherwise have files in the current folder overwritten. */
    for (const GOptionEntry *option = usage->options; option && option->long_name; option++) {
        if (strcmp(option->long_name, "out") == 0 && g_strcmp0(*(char **)option->arg_data, "") == 0)
            cli_refuse(usage, "--out is empty; name a folder");
    }

    if (usage->options_first && kept > 1 && separator < *argc)
        words[kept++] = "--"; /* it came after the command's name, so it is the command's */
    for (int i = separator + 1; i < *argc; i++)
        words[kept++] = words[i];
    words[kept] = NULL;
    *argc = kept;
    if (!usage->operands && kept > 1)
        cli_refuse(usage, "unexpected argument '%s'; see '%s --help'", words[1], g_get_prgname());
}

char *cli_backend_help(const char *lead)
{
    GString *help = g_string_append(g_string_new(lead), ": auto (the strongest that works here)");
    const struct sandbox_backend *backend;
    for (size_t i = 0; (backend = sandbox_backend_at(i)); i++)
        g_string_append_printf(help, ", %s", sandbox_backend_name(backend));
    return g_string_free(help, FALSE);
}
