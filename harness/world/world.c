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
    const struct world world = { birth->kind, root, birth->channel };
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

bool world_start_keeper(struct world_birth *birth, world_handle *handle, world_keeper *keep,
                        GError **error)
{
    /* Not under /tmp, which workspace-write may write. */
    char scratch[] = "/var/tmp/permatrix-XXXXXX";
    /* Sandboxes speak in real paths, and on macOS /var is a symlink. */
    if (!mkdtemp(scratch) || !(handle->scratch = realpath(scratch, NULL)))
        return error_set_errno(error, "cannot create a folder in /var/tmp");
    pid_t maker = getpid();
    handle->pid = fork();
    if (handle->pid == 0)
        keep(birth, handle->scratch, maker);
    return handle->pid > 0 || error_set_errno(error, "cannot fork");
}

static world_handle *start(struct world_birth birth, GError **error)
{
    static bool (*const starters[])(struct world_birth *, world_handle *, GError **) = {
        [WORLD_ISOLATED] = isolated_world_start,
        [WORLD_PLAIN] = plain_world_start,
        [WORLD_TRACED] = traced_world_start,
    };
    int ends[2];
    if (!fd_socket_pair(ends)) {
        error_set_errno(error, "cannot create a socket pair");
        return NULL;
    }
    g_autoptr(world_handle) handle = g_new0(world_handle, 1);
    handle->channel = ends[0];
    birth.channel = ends[1];

    fflush(NULL);
    bool started = starters[birth.kind](&birth, handle, error);
    close(ends[1]);
    return started && await_ready(handle->channel, error) ? g_steal_pointer(&handle) : NULL;
}

static void do_nothing(const struct world *world G_GNUC_UNUSED, const void *data G_GNUC_UNUSED)
{
}

/* Why this host cannot make even an empty isolated world, or NULL. Bodies inherit the answer. */
static const GError *isolation_failure(void)
{
    static bool was_tried;
    static GError *failure;
    const struct world_spec empty = { .kind = WORLD_ISOLATED };
    if (!was_tried)
        world_stop(start((struct world_birth){ &empty, do_nothing, .kind = empty.kind }, &failure));
    was_tried = true;
    return failure;
}

enum world_kind world_kind_given(enum world_kind wanted)
{
    return wanted == WORLD_ISOLATED && isolation_failure() ? WORLD_TRACED : wanted;
}

char *world_explain_tracing(void)
{
    const GError *failure = isolation_failure();
    return failure ? g_strconcat(failure->message, "\n", isolated_world_remedy(), NULL) : NULL;
}

world_handle *world_start(const struct world_spec *spec, world_body *body, const void *data,
                          GError **error)
{
    enum world_kind kind = world_kind_given(spec->kind);
    g_autoptr(GError) cause = NULL;
    world_handle *handle = start((struct world_birth){ spec, body, data, .kind = kind }, &cause);
    if (handle)
        return handle;
    if (kind == spec->kind)
        error_set(error, "cannot make %s world: %s",
                  kind == WORLD_PLAIN ? "a scratch" : "an isolated", cause->message);
    else
        error_set(error,
                  "cannot make an isolated world: %s\nNor one without namespaces: %s\n"
                  "Cells run destructive commands, so nothing was run.\n%s\n"
                  "On a machine that is itself disposable, --no-isolation runs them on the host.",
                  isolation_failure()->message, cause->message, isolated_world_remedy());
    return NULL;
}

void world_stop(world_handle *handle)
{
    if (!handle)
        return;
    if (handle->pid > 0) {
        /* An isolated world ends with its first process; any other's keeper must tidy up. */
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
