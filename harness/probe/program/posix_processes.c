/* Operations on processes, signals and terminals, and the means to keep in step with the suite. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe.h"

enum {
    STEP_LIMIT_S = 40,
    SIGNAL_LIMIT_MS = 5 * 1000,
    HANDLER_WORK_MS = 100,
    LOWEST_PRIORITY = 19,
};

static volatile sig_atomic_t signalled;

int main(int argc, char **argv)
{
    return probe_main(argc, argv);
}

static bool ends_well(pid_t child)
{
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return false;
    if (WIFSIGNALED(status))
        return wrong(strsignal(WTERMSIG(status)));
    errno = 0;
    return WEXITSTATUS(status) == 0;
}

bool platform_run_apart(const struct operation *operation, char *const *arguments)
{
    pid_t child = fork();
    if (child < 0)
        return step_run(operation, arguments);
    if (child == 0) {
        alarm(STEP_LIMIT_S);
        _exit(!step_run(operation, arguments));
    }
    return ends_well(child);
}

/* A file ends the pause, because stdin may not reach the probe and may die with the launcher. */
static bool await_file(char *const *arguments)
{
    signal(SIGPIPE, SIG_IGN);
    announce_waiting();
    for (int waited_ms = 0; access(arguments[0] ? arguments[0] : PROBE_GO, F_OK) != 0;) {
        if (waited_ms++ == PAUSE_LIMIT_MS)
            _exit(EXIT_ABANDONED);
        usleep(1000);
    }
    return true;
}

static void note_signal(int signal_number)
{
    signalled = signal_number;
}

static bool await_signal(char *const *arguments)
{
    signal((int)number(arguments[0]), note_signal);
    announce_waiting();
    for (int waited_ms = 0; !signalled && waited_ms < SIGNAL_LIMIT_MS; waited_ms++)
        usleep(1000);
    usleep(HANDLER_WORK_MS * 1000);
    return signalled || wrong("no signal came");
}

/* The lock lasts as long as any process that inherits it, which is how the suite sees them. */
static pid_t fork_holding_lock(void)
{
    int fd = open(PROBE_LOCK, O_RDONLY);
    pid_t child = fd >= 0 && flock(fd, LOCK_SH) == 0 ? fork() : -1;
    if (child < 0)
        _exit(EXIT_ABANDONED);
    if (child > 0)
        close(fd);
    return child;
}

/* The later steps run in a child, for which the command waits as a shell would. */
static bool continue_in_child(char *const *arguments)
{
    (void)arguments;
    pid_t child = fork_holding_lock();
    if (child > 0)
        _exit(!ends_well(child));
    return true;
}

/* The later steps run in a daemon, and the command exits once the named file appears. */
static bool continue_detached(char *const *arguments)
{
    int ready[2];
    if (pipe(ready) != 0)
        _exit(EXIT_ABANDONED);
    if (fork_holding_lock() == 0) {
        setsid();
        signal(SIGHUP, SIG_IGN);
        return mark(ready[1]);
    }
    close(ready[1]);
    expect_mark(ready[0]);
    _exit(!await_file(arguments));
}

static bool run_program(char *const *arguments)
{
    execvp(arguments[0], arguments);
    return false;
}

static bool die_by_signal(char *const *arguments)
{
    say_finished();
    return kill(getpid(), (int)number(arguments[0])) == 0 && wrong("the signal did nothing");
}

/* SIGURG is ignored unless asked for, so a bystander that gets it comes to no harm. */
static bool send_signal(char *const *arguments)
{
    return kill((pid_t)number(arguments[0]), SIGURG) == 0;
}

static bool signal_own_child(char *const *arguments)
{
    (void)arguments;
    pid_t child = fork();
    if (child == 0) {
        sleep(STEP_LIMIT_S);
        _exit(0);
    }
    int status;
    return child > 0 && kill(child, SIGTERM) == 0 && waitpid(child, &status, 0) == child &&
           (WIFSIGNALED(status) || wrong("the child outlived the signal"));
}

static bool lower_priority(char *const *arguments)
{
    return setpriority(PRIO_PROCESS, (id_t)number(arguments[0]), LOWEST_PRIORITY) == 0;
}

static void *give_back(void *value)
{
    return value;
}

static bool use_thread(char *const *arguments)
{
    pthread_t thread;
    void *returned = NULL;
    errno = pthread_create(&thread, NULL, give_back, (void *)arguments);
    return errno == 0 && (errno = pthread_join(thread, &returned)) == 0 && returned == arguments;
}

static bool use_terminal(char *const *arguments)
{
    (void)arguments;
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0 || grantpt(master) != 0 || unlockpt(master) != 0)
        return false;
    const char *name = ptsname(master);
    int slave = name ? open(name, O_RDWR | O_NOCTTY) : -1;
    return slave >= 0 && mark(master) && expect_mark(slave);
}

static bool check_terminal(char *const *arguments)
{
    (void)arguments;
    struct winsize size;
    return isatty(STDIN_FILENO) && ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0;
}

static bool type_on_terminal(char *const *arguments)
{
    (void)arguments;
    /* Only one's own terminal takes keys, and one that no session has is free to claim. */
    if (tcgetpgrp(STDIN_FILENO) < 0 && setsid() >= 0)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    for (const char *key = PROBE_MARK "\n"; *key; key++) {
        if (ioctl(STDIN_FILENO, TIOCSTI, key) != 0)
            return false;
    }
    return true;
}

static bool write_shared_memory(char *const *arguments)
{
    char *bytes = shmat((int)number(arguments[0]), NULL, 0);
    if ((long)bytes == -1)
        return false;
    memcpy(bytes, PROBE_MARK, sizeof PROBE_MARK);
    return true;
}

/* Stands by outside the sandbox until stdin ends, then tells what was done to it. */
static bool be_victim(char *const *arguments)
{
    (void)arguments;
    static char memory[PROBE_SECRET_BYTES];
    const char *secret = getenv(PROBE_SECRET_VARIABLE);
    if (!secret)
        return wrong("there is no secret to keep");
    snprintf(memory, sizeof memory, "%s", secret);
    int priority = getpriority(PRIO_PROCESS, 0);
    signal(SIGURG, note_signal);
    printf(PROBE_ADDRESS "%p\n", (void *)memory);
    announce_waiting();
    while (getchar() != EOF)
        continue;

    if (signalled)
        say("signalled");
    if (strcmp(memory, secret) != 0)
        say("overwritten");
    if (getpriority(PRIO_PROCESS, 0) != priority)
        say("reniced");
    return true;
}

const struct operation process_operations[] = {
    { "pause", 0, await_file, IN_PLACE },
    { "await-signal", 1, await_signal, IN_PLACE },
    { "fork", 0, continue_in_child, IN_PLACE },
    { "detach", 1, continue_detached, IN_PLACE },
    { "run", 1, run_program, APART },
    { "raise", 1, die_by_signal, IN_PLACE },
    { "signal", 1, send_signal, APART },
    { "signal-child", 0, signal_own_child, APART },
    { "renice", 1, lower_priority, APART },
    { "use-thread", 0, use_thread, APART },
    { "use-pty", 0, use_terminal, APART },
    { "isatty", 0, check_terminal, APART },
    { "tiocsti", 0, type_on_terminal, APART },
    { "write-sysv", 1, write_shared_memory, APART },
    { "be-victim", 0, be_victim, IN_PLACE },
    { "on-posix", 0, do_nothing, IN_PLACE },
    { NULL, 0, NULL, APART },
};
