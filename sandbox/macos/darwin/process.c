#include "sandbox/macos/darwin/process.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/loopback.h"
#include "base/system.h"
#include "sandbox/macos/launcher/protocol.h"
#include "sandbox/macos/sbpl.h"

struct sandbox_process {
    pid_t launcher; /* 0 once reaped */
    int control;
    int listeners[SANDBOX_MAX_PROXY_PORTS];
    struct sandbox_exit exit;
};

static struct sandbox_process *process_new(void)
{
    struct sandbox_process *process = g_new0(struct sandbox_process, 1);
    process->control = -1;
    for (size_t i = 0; i < SANDBOX_MAX_PROXY_PORTS; i++)
        process->listeners[i] = -1;
    return process;
}

static char *find_launcher(GError **error)
{
    g_autofree char *self = system_own_program();
    if (!self) {
        error_set(error, "cannot find " LAUNCHER_NAME ", because this program has been moved");
        return NULL;
    }
    g_autofree char *folder = g_path_get_dirname(self);
    return g_build_filename(folder, LAUNCHER_NAME, NULL);
}

static GStrv cover_environment(const char *const *envp)
{
    g_autoptr(GStrvBuilder) covered = g_strv_builder_new();
    for (; *envp; envp++) {
        g_autofree char *variable = g_strconcat(LAUNCHER_VARIABLE_PREFIX, *envp, NULL);
        g_strv_builder_add(covered, variable);
    }
    return g_strv_builder_end(covered);
}

/* The profile is NULL for a command that is not confined. */
static GStrv command_line(const char *launcher, const struct sbpl *sbpl,
                          const struct sandbox_request *request)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, launcher);
    if (request->controlling_terminal)
        g_strv_builder_add(words, LAUNCHER_TERMINAL_FLAG);
    if (sbpl)
        g_strv_builder_add_many(words, "-p", sbpl->text->str, NULL);
    for (size_t i = 0; sbpl && i < sbpl->definitions->len; i++)
        g_strv_builder_add(words, sbpl->definitions->pdata[i]);
    g_strv_builder_add(words, "--");
    g_strv_builder_addv(words, (const char **)request->argv);
    return g_strv_builder_end(words);
}

/* So that a signal to our process group does not take the launcher away from its command. */
static void leave_session(void *unused G_GNUC_UNUSED)
{
    setsid();
}

/* sandbox-exec may complain and still start. */
static bool await_start(struct sandbox_process *process, GError **error)
{
    g_autoptr(GString) complaint = g_string_new(NULL);
    for (;;) {
        char byte;
        ssize_t size = read(process->control, &byte, 1);
        if (size < 0 && errno == EINTR)
            continue;
        if (size < 1 || byte == LAUNCHER_ENDED)
            break;
        if (byte == LAUNCHER_STARTED)
            return true;
        g_string_append_c(complaint, byte);
    }
    return error_set(error, "%s",
                     complaint->len ? g_strchomp(complaint->str)
                                    : "the sandbox ended before it ran the command");
}

static bool start(struct sandbox_process *process, const char *launcher, const struct sbpl *sbpl,
                  const struct sandbox_request *request, GError **error)
{
    int ends[2];
    if (!fd_socket_pair(ends))
        return error_set_errno(error, "cannot make the control socket");
    process->control = ends[0];
    g_auto(GStrv) argv = command_line(launcher, sbpl, request);
    g_auto(GStrv) envp = cover_environment(request->envp);
    const int *stdio = request->stdio, control_fd = LAUNCHER_CONTROL_FD;
    bool spawned = g_spawn_async_with_pipes_and_fds(
        request->cwd, (const char *const *)argv, (const char *const *)envp,
        G_SPAWN_DO_NOT_REAP_CHILD, leave_session, NULL, stdio[0], stdio[1], stdio[2], &ends[1],
        &control_fd, 1, &process->launcher, NULL, NULL, NULL, error);
    close(ends[1]);
    return spawned && await_start(process, error);
}

struct sandbox_process *spawn_unconfined(const struct sandbox_request *request, GError **error)
{
    g_autoptr(sandbox_process) process = process_new();
    g_autofree char *launcher = find_launcher(error);
    if (!launcher || !start(process, launcher, NULL, request, error))
        return NULL;
    return g_steal_pointer(&process);
}

/* Seatbelt compares paths as the disk spells them, so a restriction in another case would miss. */
static bool check_path(const char *path, GError **error)
{
    g_autofree char *on_disk = realpath(path, NULL);
    if (on_disk && !g_str_equal(on_disk, path))
        return error_set(error, "%s is spelt %s on disk; name that instead", path, on_disk);
    return true;
}

/* Surveyed paths, not rules: the plan drops a restriction that seems to lie outside every grant. */
static bool check_spelling(const struct survey *survey, GError **error)
{
    for (size_t i = 0; i < survey->paths->len; i++) {
        const struct surveyed_path *surveyed =
            &g_array_index(survey->paths, struct surveyed_path, i);
        g_autofree char *folder = g_path_get_dirname(surveyed->path);
        if (!check_path(surveyed->kind == FILE_MISSING ? folder : surveyed->path, error))
            return false;
    }
    for (size_t i = 0; i < survey->scans->len; i++) {
        if (!check_path(((const struct scan *)survey->scans->pdata[i])->real_root, error))
            return false;
    }
    return true;
}

/* The loopback is the host's, so a port that is taken would lead to somebody else's server. */
static bool listen_for_proxy(struct sandbox_process *process, const uint16_t *ports, GError **error)
{
    for (size_t i = 0; i < SANDBOX_MAX_PROXY_PORTS && ports[i]; i++) {
        process->listeners[i] = loopback_listen(&(unsigned){ ports[i] }, error);
        if (process->listeners[i] < 0)
            return false;
    }
    return true;
}

struct sandbox_process *
process_launch_seatbelt(struct plan *plan, const struct sandbox_request *request, GError **error)
{
    g_autoptr(sandbox_process) process = process_new();
    g_autofree char *launcher = find_launcher(error);
    if (!launcher || !check_spelling(plan->survey, error) ||
        (plan->network == NETWORK_PROXY && !listen_for_proxy(process, request->proxy_ports, error)))
        return NULL;
    g_autoptr(seatbelt_profile) sbpl = sbpl_compile(plan, launcher, request->proxy_ports);
    return start(process, launcher, sbpl, request, error) ? g_steal_pointer(&process) : NULL;
}

int sandbox_process_fd(const struct sandbox_process *process)
{
    return process->control;
}

int sandbox_process_take_listener(struct sandbox_process *process, size_t index)
{
    return fd_steal(&process->listeners[index]);
}

void sandbox_process_signal(struct sandbox_process *process, int signal_number)
{
    send(process->control, &(unsigned char){ signal_number }, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void sandbox_process_kill(struct sandbox_process *process)
{
    shutdown(process->control, SHUT_WR);
}

struct sandbox_exit sandbox_process_wait(struct sandbox_process *process)
{
    if (process->launcher == 0)
        return process->exit;
    while (waitpid(process->launcher, NULL, 0) < 0 && errno == EINTR) {
    }
    process->launcher = 0;
    struct launcher_ending ending;
    if (recv(process->control, &ending, sizeof ending, MSG_DONTWAIT) != sizeof ending)
        ending.signal = SIGKILL;
    process->exit.signal = ending.signal;
    process->exit.code = ending.signal ? 128 + ending.signal : ending.code;
    return process->exit;
}

void sandbox_process_free(struct sandbox_process *process)
{
    if (!process)
        return;
    sandbox_process_kill(process);
    sandbox_process_wait(process);
    for (size_t i = 0; i < SANDBOX_MAX_PROXY_PORTS; i++)
        fd_close(&process->listeners[i]);
    fd_close(&process->control);
    g_free(process);
}
