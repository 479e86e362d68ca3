#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "cli/config_options.h"

#define COMMAND_ROW(name, function, summary) { name, function, summary },
static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = { COMMANDS(COMMAND_ROW) };

/* The help lists the commands by who uses them. */
static const struct audience {
    const char *heading;
    const char *commands[8];
} audiences[] = {
    { "If you write an agent's settings", { "check", "try", "audit", "explain", "execpolicy" } },
    { "If you maintain an agent, or are about to upgrade one",
      { "run", "diff", "bisect", "explore", "baseline", "merge", "install" } },
    { "If you write or port a sandbox", { "probe", "doctor" } },
    { "If you document a policy", { "report", "list" } },
    { "If you write tests of your own", { "fake-model", "mcp-server" } },
    { "The reference engine", { "app-server", "sandbox", "proxy", "apply-patch" } },
    { "This program", { "version" } },
};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    }
    return NULL;
}

static void print_audience(FILE *out, const struct audience *audience)
{
    fprintf(out, "\n%s:\n", audience->heading);
    for (const char *const *name = audience->commands; *name; name++) {
        const struct command *command = find_command(*name);
        fprintf(out, "  %-12s %s\n", command->name, command->summary);
    }
}

static void print_help(FILE *out)
{
    fputs("permatrix: a conformance suite for the permission systems of coding agents\n\n"
          "Usage: permatrix COMMAND [OPTION]...\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(audiences); i++)
        print_audience(out, &audiences[i]);
    fputs("\n'permatrix COMMAND --help' has the options and an example.\n"
          "Exit status: 0 conforms, 1 differs, 2 bad usage or input, 3 could not judge.\n\n"
          "Example:\n  permatrix run --suite matrix --target codex@0.177.4\n",
          out);
}

static int refuse_command(const char *name)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = { NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        names[i] = commands[i].name;
    g_autofree char *hint = text_suggest(name, names);
    return cli_fail(STATUS_BAD_INPUT, "unknown command '%s'; %s", name, hint);
}

static int run_command(const struct command *command, int argc, char **argv)
{
    g_autofree char *program = g_strconcat("permatrix ", command->name, NULL);
    g_set_prgname(program);
    /* If our caller ignores it, the kernel would reap our children before we learn how they ended.
     */
    signal(SIGCHLD, SIG_DFL);
    int status = command->run(argc, argv);
    /* A report cut short by a full disk must not look like a success. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == 0)
        return cli_fail(STATUS_UNJUDGED, "cannot write to standard output");
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return STATUS_BAD_INPUT;
    }
    cli_move_command_first(argc, argv);
    const char *name = argv[1];
    if (g_strv_contains((const char *const[]){ "--help", "-h", "help", NULL }, name)) {
        print_help(stdout);
        return 0;
    }
    if (strcmp(name, "--version") == 0)
        name = "version";
    const struct command *command = find_command(name);
    return command ? run_command(command, argc - 1, argv + 1) : refuse_command(name);
}
