#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/config_options.h"
#include "core/agent/config_proxy.h"
#include "sandbox/sandbox.h"

enum {
    STATUS_NOT_STARTED = 1,
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
};

/* The command is in a session of its own, so these reach it only through us. */
static int catch_signals(sigset_t *caught)
{
    static const int FORWARDED[] = { SIGHUP,  SIGINT,   SIGQUIT, SIGTERM, SIGUSR1,
                                     SIGUSR2, SIGWINCH, SIGTSTP, SIGCONT };
    sigemptyset(caught);
    for (size_t i = 0; i < G_N_ELEMENTS(FORWARDED); i++) {
        struct sigaction current;
        if (sigaction(FORWARDED[i], NULL, &current) == 0 && current.sa_handler != SIG_IGN)
            sigaddset(caught, FORWARDED[i]);
    }
    int signals = system_watch_signals(caught);
    /* Until there is a command they are meant for us. The spawn blocks them again. */
    sigprocmask(SIG_UNBLOCK, caught, NULL);
    return signals;
}

static void print_denials(const struct sandbox_process *process)
{
    g_auto(GStrv) denials = sandbox_process_denials(process);
    if (!denials)
        fputs("permatrix: this backend cannot tell what it has denied\n", stderr);
    for (GStrv denial = denials; denial && *denial; denial++)
        fprintf(stderr, SANDBOX_DENIAL_PREFIX "%s\n", *denial);
}

static int attend(struct sandbox_process *process, int signals)
{
    struct pollfd events[] = { { sandbox_process_fd(process), POLLIN, 0 }, { signals, POLLIN, 0 } };
    while (poll(events, G_N_ELEMENTS(events), -1) < 0 || !events[0].revents) {
        int caught = events[1].revents ? system_take_signal(signals) : 0;
        if (!caught)
            continue;
        /* A group that has no terminal ignores SIGTSTP. */
        sandbox_process_signal(process, caught == SIGTSTP ? SIGSTOP : caught);
        if (caught == SIGTSTP)
            raise(SIGSTOP);
    }
    struct sandbox_exit exit = sandbox_process_wait(process);
    return exit.cause ? cli_fail(exit.code, "the command was killed: %s", exit.cause) : exit.code;
}

static int run_confined(config *config, const struct sandbox_backend *backend,
                        const struct sandbox_request *request, bool logs_denials)
{
    /* A closed stream's number would otherwise go to some descriptor of ours. */
    for (int fd = 0; fd < 3; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(network_proxy) proxy = NULL;
    if (config->profile->network == NETWORK_PROXY) {
        proxy = config_start_proxy(config, NULL, NULL, &error);
        if (!proxy)
            return cli_fail(STATUS_NOT_STARTED, "%s", error->message);
    }
    sigset_t forwarded;
    struct sandbox_request attended = *request;
    attended.forwarded_signals = &forwarded;
    auto_fd signals = catch_signals(&forwarded);
    if (signals < 0)
        return cli_fail(STATUS_NOT_STARTED, "cannot watch for signals: %s", g_strerror(errno));
    g_autoptr(sandbox_process) process =
        proxy_spawn(proxy, backend, config->profile, &attended, &error);
    if (!process)
        return cli_fail(STATUS_NOT_STARTED, "%s", error->message);
    int status = attend(process, signals);
    if (logs_denials)
        print_denials(process);
    return status;
}

/* With nothing to enforce the command takes our place, and so keeps the terminal. */
static int run_unconfined(const config *config, const struct sandbox_request *request)
{
    if (chdir(request->cwd) < 0)
        return cli_fail(STATUS_NOT_STARTED, "cannot enter %s: %s", request->cwd, g_strerror(errno));
    environ = sandbox_environment(config->profile, request->envp);
    execvp(request->argv[0], (char *const *)request->argv);
    if (errno == ENOENT || errno == ENOTDIR)
        return cli_fail(STATUS_NOT_FOUND, "%s: command not found", request->argv[0]);
    return cli_fail(STATUS_NOT_EXECUTABLE, "%s: %s", request->argv[0], g_strerror(errno));
}

static int print_plan(const config *config, const struct sandbox_backend *backend)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = sandbox_describe(backend, config->profile, &error);
    if (!text)
        return cli_fail(STATUS_NOT_STARTED, "%s", error->message);
    fputs(text, stdout);
    return 0;
}

int command_sandbox(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], SANDBOX_INNER_FLAG))
        sandbox_run_inner();

    g_autofree char *backend_name = NULL;
    g_autofree char *backend_help = cli_backend_help("What confines the command");
    gboolean plan_only = false, logs_denials = false, always_included = false;
    const GOptionEntry options[] = {
        { "backend", 0, 0, G_OPTION_ARG_FILENAME, &backend_name, backend_help, "NAME" },
        { "print-plan", 0, 0, G_OPTION_ARG_NONE, &plan_only,
          "Show what would be enforced, and run nothing", NULL },
        { "log-denials", 0, 0, G_OPTION_ARG_NONE, &logs_denials,
          "List on stderr what the sandbox denied, once the command has ended", NULL },
        { "include-managed-config", 0, 0, G_OPTION_ARG_NONE, &always_included,
          "Accepted as in Codex; the requirements always apply", NULL },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "[--] COMMAND [ARGUMENT...]",
        .summary = "Run a command under a permission profile, which is read-only unless "
                   "config.toml or -P says otherwise.",
        .example = "permatrix sandbox -P :workspace -- make test\n"
                   "permatrix sandbox -P :workspace --backend bwrap --print-plan",
        .options = options,
        .options_first = true,
    };
    struct config_request wanted = cli_parse_with_config(&usage, &argc, &argv);
    if (argc < 2 && !plan_only)
        return cli_fail(STATUS_BAD_INPUT, "name a command, as in: permatrix sandbox -- ls");
    g_autoptr(GError) error = NULL;
    const struct sandbox_backend *backend = sandbox_backend_find(backend_name, &error);
    if (!backend)
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    wanted.read_only_by_default = true;
    g_autoptr(config) config = cli_load_config(&wanted);
    if (plan_only)
        return print_plan(config, backend);

    g_auto(GStrv) envp = config_environment(config, (const char *const *)environ);
    g_autofree const char **words = g_new0(const char *, argc);
    memcpy(words, argv + 1, (argc - 1) * sizeof *words);
    const struct sandbox_request request = {
        .argv = words,
        .envp = (const char *const *)envp,
        .cwd = config->cwd,
        .stdio = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO },
    };
    return profile_confines(config->profile) ? run_confined(config, backend, &request, logs_denials)
                                             : run_unconfined(config, &request);
}
