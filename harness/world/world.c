#include "harness/world/world.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/system.h"
#include "harness/world/platform.h"

enum {
    CHANNEL_FD = 3,
    READY = '\0',
};

void world_detach(struct world_birth *birth)
{
    setsid();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, number == SIGPIPE ? SIG_IGN : SIG_DFL);
    static char *no_variables[] = { NULL };
    environ = no_variables;
    umask(022);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });

    if (birth->channel != CHANNEL_FD)
        birth->channel = fd_private(dup2(birth->channel, CHANNEL_FD));
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    system_close_from(CHANNEL_FD + 1);
}

void world_run_body(const struct world_birth *birth, const char *root)
{
    const struct world world = { birth->spec->kind, root, birth->channel };
    if (fd_write_all(birth->channel, &(char){ READY }, 1))
        birth->body(&world, birth->data);
    _exit(0);
}

void world_abort(const struct world_birth *birth, const GError *error)
{
    fd_write_all(birth->channel, error->message, strlen(error->message));
    _exit(1);
}

static bool await_ready(int channel, GError **error)
{
    char message[1024] = { 0 };
    ssize_t count = TEMP_FAILURE_RETRY(read(channel, message, 1));
    if (count == 1 && message[0] == READY)
        return true;
    if (count != 1 || TEMP_FAILURE_RETRY(read(channel, message + 1, sizeof message - 2)) < 0)
        return error_set(error, "its first process died");
    return error_set(error, "%s", message);
}

world_handle *world_start(const struct world_spec *spec, world_body *body, const void *data,
                          GError **error)
{
    int ends[2];
    if (!fd_socket_pair(ends)) {
        error_set_errno(error, "cannot create a socket pair");
        return NULL;
    }
    g_autoptr(world_handle) handle = g_new0(world_handle, 1);
    handle->channel = ends[0];
    struct world_birth birth = { spec, body, data, ends[1] };
    bool isolated = spec->kind == WORLD_ISOLATED;

    fflush(NULL);
    g_autoptr(GError) cause = NULL;
    bool started = (isolated ? isolated_world_start : plain_world_start)(&birth, handle, &cause);
    close(ends[1]);
    if (started && await_ready(handle->channel, &cause))
        return g_steal_pointer(&handle);
    error_set(error, "cannot make %s world: %s%s", isolated ? "an isolated" : "a scratch",
              cause->message, isolated ? isolated_world_remedy() : "");
    return NULL;
}

void world_stop(world_handle *handle)
{
    if (!handle)
        return;
    if (handle->pid > 0) {
        /* An isolated world ends with its first process; a plain one's keeper must tidy up. */
        kill(handle->pid, handle->scratch ? SIGTERM : SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(handle->pid, NULL, 0));
    }
    if (handle->scratch)
        file_remove_tree(handle->scratch, NULL);
    close(handle->channel);
    g_free(handle->scratch);
    g_free(handle);
}

void world_end_processes(const struct world *world)
{
    if (world->kind == WORLD_ISOLATED)
        isolated_world_end_processes();
    else
        platform_end_processes(world->root);
}

static void do_nothing(const struct world *world G_GNUC_UNUSED, const void *data G_GNUC_UNUSED)
{
}

/* In each kind of world, a process whose parent dies becomes the body's child. */
bool world_has_processes(void)
{
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return reaped == 0;
}

bool world_check(enum world_kind kind, GError **error)
{
    const struct world_spec spec = { .kind = kind };
    g_autoptr(world_handle) handle = world_start(&spec, do_nothing, NULL, error);
    return handle != NULL;
}
