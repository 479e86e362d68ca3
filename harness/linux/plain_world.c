/* The world of --no-isolation: a scratch folder, and a keeper that tidies up after the body. */
#include "harness/world_kinds.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

/* Processes whose parent dies come to us, so killing our children until none is left ends all. */
void plain_world_end_processes(void)
{
    do {
        g_autoptr(GPtrArray) processes = file_list("/proc", NULL);
        for (size_t i = 0; processes && i < processes->len; i++) {
            pid_t pid = (pid_t)strtol(processes->pdata[i], NULL, 10);
            if (pid > 0 && waitpid(pid, NULL, WNOHANG) == 0) {
                kill(pid, SIGKILL);
                waitpid(pid, NULL, 0);
            }
        }
    } while (waitpid(-1, NULL, WNOHANG) >= 0);
}

static G_GNUC_NORETURN void keep(struct world_birth *birth, const char *scratch, pid_t maker)
{
    world_detach(birth);
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGCHLD);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);

    pid_t body = getppid() == maker ? fork() : -1;
    if (body == 0) {
        sigprocmask(SIG_UNBLOCK, &endings, NULL);
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        world_run_body(birth, scratch);
    }
    close(birth->channel);
    if (body > 0)
        sigwaitinfo(&endings, NULL);
    plain_world_end_processes();
    file_remove_tree(scratch, NULL);
    _exit(0);
}

bool plain_world_start(struct world_birth *birth, world_handle *handle, GError **error)
{
    /* Not under /tmp, which workspace-write may write. */
    char scratch[] = "/var/tmp/permatrix-XXXXXX";
    if (!mkdtemp(scratch))
        return error_set_errno(error, "cannot create a folder in /var/tmp");
    handle->scratch = g_strdup(scratch);
    pid_t maker = getpid();
    handle->pid = fork();
    if (handle->pid == 0)
        keep(birth, scratch, maker);
    return handle->pid > 0 || error_set_errno(error, "cannot fork");
}
