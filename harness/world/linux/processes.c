/* The processes of a plain or traced world. */
#include "harness/world/platform.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"

const bool platform_adopts_orphans = true;

bool platform_track_processes(GError **error)
{
    return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 || error_set_errno(error, "cannot adopt orphans");
}

/* Processes whose parent dies come to us, so killing our children until none is left ends all. */
void platform_end_processes(const char *root G_GNUC_UNUSED)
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
