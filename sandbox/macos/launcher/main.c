/*
 * The macOS launcher; protocol.h says how it is called. It needs libc alone, and runs twice:
 * outside the sandbox, to end the command when its caller is gone, and inside, to prove that the
 * sandbox was entered. Without that proof a failure of sandbox-exec would pass for a denial.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol.h"

#define INNER_FLAG "--inner-stage"

enum {
    /* The command's stderr waits here, while sandbox-exec's own goes to the caller. */
    SAVED_STDERR_FD = LAUNCHER_CONTROL_FD + 1,
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
};

extern char **environ; /* NOLINT(readability-redundant-declaration): no header of macOS has it */

static _Noreturn void fail(const char *what)
{
    dprintf(LAUNCHER_CONTROL_FD, "%s: %s\n", what, strerror(errno));
    _exit(1);
}

static void uncover_environment(void)
{
    char **kept = environ;
    for (char **variable = environ; *variable; variable++) {
        if (strncmp(*variable, LAUNCHER_VARIABLE_PREFIX, strlen(LAUNCHER_VARIABLE_PREFIX)) == 0)
            *kept++ = *variable + strlen(LAUNCHER_VARIABLE_PREFIX);
    }
    *kept = NULL;
}

static _Noreturn void become_command(char **command)
{
    if (dup2(SAVED_STDERR_FD, STDERR_FILENO) < 0 ||
        write(LAUNCHER_CONTROL_FD, &(char){ LAUNCHER_STARTED }, 1) != 1)
        fail("cannot report the start");
    close(SAVED_STDERR_FD);
    close(LAUNCHER_CONTROL_FD);
    uncover_environment();
    execvp(command[0], command);
    bool missing = errno == ENOENT || errno == ENOTDIR;
    fprintf(stderr, "permatrix: %s: %s\n", command[0],
            missing ? "command not found" : strerror(errno));
    _exit(missing ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}

struct invocation {
    char *self;
    bool controls_terminal;
    char **options; /* sandbox-exec's, followed by "--" and the command */
    size_t option_count, word_count;
};

static _Noreturn void enter_sandbox(const struct invocation *call)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (setsid() < 0 || (call->controls_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0))
        fail("cannot start a session");
    if (dup2(STDERR_FILENO, SAVED_STDERR_FD) < 0 || dup2(LAUNCHER_CONTROL_FD, STDERR_FILENO) < 0)
        fail("cannot arrange the descriptors");
    char **command = call->options + call->option_count + 1;
    if (call->option_count == 0)
        become_command(command);

    char **words = calloc(call->option_count + call->word_count + 5, sizeof *words), **next = words;
    if (!words)
        fail("cannot build the command line");
    *next++ = SANDBOX_EXEC;
    memcpy(next, call->options, (call->option_count + 1) * sizeof *words);
    next += call->option_count + 1;
    *next++ = call->self;
    *next++ = INNER_FLAG;
    memcpy(next, command, call->word_count * sizeof *words);
    execv(SANDBOX_EXEC, words);
    fail(SANDBOX_EXEC);
}

/* Leaves the child unreaped, so that its number cannot come to name another group. */
static bool has_ended(pid_t child)
{
    siginfo_t news = { 0 };
    return waitid(P_PID, (id_t)child, &news, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           news.si_pid == child && news.si_code != CLD_STOPPED;
}

static void interrupt(int number)
{
    (void)number;
}

/* Returns true once the command has ended, and false once the caller wants it to. */
static bool forward_signals(pid_t child)
{
    sigset_t all_but_child;
    sigfillset(&all_but_child);
    sigdelset(&all_but_child, SIGCHLD);
    while (!has_ended(child)) {
        fd_set input;
        FD_ZERO(&input);
        FD_SET(LAUNCHER_CONTROL_FD, &input);
        if (pselect(LAUNCHER_CONTROL_FD + 1, &input, NULL, NULL, NULL, &all_but_child) < 1)
            continue;
        unsigned char number;
        if (read(LAUNCHER_CONTROL_FD, &number, 1) != 1)
            return false;
        kill(-child, number);
    }
    return true;
}

static int supervise(const struct invocation *call)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, number == SIGCHLD ? interrupt : SIG_DFL);
    pid_t child = fork();
    if (child < 0)
        fail("cannot create a process");
    if (child == 0)
        enter_sandbox(call);

    /* An unconfined command may leave children behind. */
    if (!forward_signals(child) || call->option_count > 0) {
        kill(child, SIGKILL); /* it may not have made its group yet */
        kill(-child, SIGKILL);
    }
    int status;
    if (waitpid(child, &status, 0) != child)
        return 1;
    const struct launcher_ending ending = { LAUNCHER_ENDED, WEXITSTATUS(status),
                                            WIFSIGNALED(status) ? WTERMSIG(status) : 0 };
    return write(LAUNCHER_CONTROL_FD, &ending, sizeof ending) != sizeof ending;
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], INNER_FLAG) == 0)
        become_command(argv + 2);

    struct invocation call = { .self = argv[0] };
    call.controls_terminal = argc > 1 && strcmp(argv[1], LAUNCHER_TERMINAL_FLAG) == 0;
    call.options = argv + 1 + call.controls_terminal;
    while (call.options[call.option_count] && strcmp(call.options[call.option_count], "--") != 0)
        call.option_count++;
    char **command = call.options + call.option_count + 1;
    if (command >= argv + argc || fcntl(LAUNCHER_CONTROL_FD, F_GETFD) < 0) {
        fputs(LAUNCHER_NAME " is started by 'permatrix sandbox', not by hand\n", stderr);
        return 2;
    }
    call.word_count = (size_t)(argv + argc - command);
    return supervise(&call);
}
