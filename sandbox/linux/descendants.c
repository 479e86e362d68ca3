#include "sandbox/linux/descendants.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/linux/launch.h"

static const char CHILDREN_PATH[] = "/proc/thread-self/children";

/* A child's pid cannot be reused before it is reaped here, so this never hits a stranger. */
static void kill_children(int list)
{
    char text[4096];
    ssize_t size = pread(list, text, sizeof text - 1, 0);
    text[size < 0 ? 0 : size] = '\0';
    char *end;
    for (char *at = text;; at = end) {
        long child = strtol(at, &end, 10);
        if (child <= 1 || *end != ' ')
            return;
        kill((pid_t)-child, SIGKILL);
        kill((pid_t)child, SIGKILL);
    }
}

/* Without a pid namespace there is a list of children, and their orphans join it as they die. */
void descendants_end(int children)
{
    do {
        if (children >= 0)
            kill_children(children);
        else if (getpid() == 1)
            kill(-1, SIGKILL);
    } while (waitpid(-1, NULL, __WALL) > 0);
}

int descendants_adopt(void)
{
    int children = open(CHILDREN_PATH, O_RDONLY | O_CLOEXEC);
    if (children < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) < 0)
        launch_fail("cannot follow the command's children in %s", CHILDREN_PATH);
    return children;
}
