/*
 * A traced world, for hosts that refuse namespaces. The keeper stays outside it, as its tracer, and
 * the kernel kills every process of the world if the keeper dies. traced/ has the parts.
 */
#include "harness/world/platform.h"

#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "harness/world/linux/traced/calls.h"

enum {
    FILE_MAX_BYTES = 1024 * 1024 * 1024
};

/* Set in the keeper, and inherited by the body. */
static struct view view;
static struct tracer tracer = { .view = &view };

static bool give_up_privileges(GError **error)
{
    struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
    /* Without the second, root would get them back with each program that it executes. */
    return (syscall(SYS_capset, &header, none) == 0 &&
            prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0) ||
           error_set_errno(error, "cannot give up privileges");
}

/* A host may let us attach, and yet keep the world's memory or its /proc entries from us. */
static bool check_tracer(GError **error)
{
    g_autofree char *own_tmp = g_strconcat(view.scratch, "/tmp", NULL);
    return (file_is_same("/tmp", own_tmp) && chmod(own_tmp, 01777) == 0 &&
            chmod(view.scratch, 0700) != 0) ||
           error_set(error, "its system calls cannot be judged through ptrace and /proc");
}

static G_GNUC_NORETURN void live(const struct world_birth *birth, int attached)
{
    signal(SIGTERM, SIG_DFL);
    char go;
    if (read(attached, &go, 1) != 1)
        _exit(1);
    close(attached);
    setsid();
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ FILE_MAX_BYTES, FILE_MAX_BYTES });
    g_autoptr(GError) error = NULL;
    if (!platform_track_processes(&error) || !view_enter(&view, &error) || !calls_filter(&error) ||
        !check_tracer(&error))
        world_abort(birth, error);
    world_run_body(birth, g_build_filename(view.scratch, VIEW_ROOT, NULL));
}

static void end_body(int number G_GNUC_UNUSED)
{
    if (tracer.body > 0)
        kill(tracer.body, SIGKILL);
}

static bool start_body(const struct world_birth *birth, GError **error)
{
    int ends[2];
    if (!fd_pipe(ends) || (tracer.body = fork()) < 0)
        return error_set_errno(error, "cannot fork");
    if (tracer.body == 0) {
        close(ends[1]);
        live(birth, ends[0]);
    }
    close(ends[0]);
    auto_fd attached = ends[1];
    return tracer_attach(&tracer, error) && fd_write_all(attached, "", 1);
}

static G_GNUC_NORETURN void keep(struct world_birth *birth, const char *scratch, pid_t maker)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *home = g_strdup(g_getenv("HOME"));
    world_detach(birth);
    tracer.address = sockets_choose_address();
    if (chdir(scratch) != 0)
        error_set_errno(&error, "cannot enter %s", scratch);
    if (error || !give_up_privileges(&error) ||
        !view_init(&view, birth->spec, scratch, home, &error) || !start_body(birth, &error))
        world_abort(birth, error);
    close(birth->channel);
    signal(SIGTERM, end_body);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != maker)
        end_body(SIGTERM);
    tracer_run(&tracer);
    file_remove_tree(scratch, NULL);
    _exit(0);
}

bool traced_world_start(struct world_birth *birth, world_handle *handle, GError **error)
{
    return world_start_keeper(birth, handle, keep, error);
}

bool platform_step_below_body(void)
{
    return !view.scratch || view_enter_inner(&view);
}

bool platform_substitute_program(const char *program, const char *substitute)
{
    return view.scratch ? view_substitute(&view, program, substitute)
                        : platform_mount_shared(substitute, program);
}
