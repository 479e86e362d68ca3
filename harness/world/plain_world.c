/* The world of --no-isolation: a scratch folder, and a keeper that tidies up after the body. */
#include "harness/world/platform.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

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
    return world_start_keeper(birth, handle, keep, error);
}
