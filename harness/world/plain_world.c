/* The world of --no-isolation: a scratch folder, and a keeper that tidies up after the body. */
#include "harness/world/platform.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

enum {
    WATCH_US = 50 * 1000
};

static volatile sig_atomic_t told_to_end;

static void note_ending(int number)
{
    told_to_end = number;
}

static G_GNUC_NORETURN void live(const struct world_birth *birth, const char *scratch)
{
    signal(SIGTERM, SIG_DFL);
    g_autoptr(GError) error = NULL;
    if (!platform_track_processes(&error))
        world_abort(birth, error);
    world_run_body(birth, scratch);
}

static G_GNUC_NORETURN void keep(struct world_birth *birth, const char *scratch, pid_t maker)
{
    world_detach(birth);
    signal(SIGTERM, note_ending);
    g_autoptr(GError) error = NULL;
    if (!platform_track_processes(&error))
        world_abort(birth, error);
    pid_t body = fork();
    if (body == 0)
        live(birth, scratch);
    close(birth->channel);
    while (body > 0 && !told_to_end && getppid() == maker && waitpid(body, NULL, WNOHANG) == 0)
        usleep(WATCH_US);
    platform_end_processes(scratch);
    file_remove_tree(scratch, NULL);
    _exit(0);
}

bool plain_world_start(struct world_birth *birth, world_handle *handle, GError **error)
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
