/* The landlock backend: no namespace, so it starts where others cannot, but it only reads. */
#include "base/error.h"
#include "base/fd.h"
#include "sandbox/linux/host.h"
#include "sandbox/linux/process.h"

static pid_t start(const struct plan *plan G_GNUC_UNUSED, const struct launch *launch, int control,
                   void *context G_GNUC_UNUSED, GError **error)
{
    const int *stdio = launch->request.stdio;
    const int fds[] = { stdio[0], stdio[1], stdio[2], [CONTROL_FD] = control };
    pid_t pid = fork();
    if (pid < 0)
        error_set_errno(error, "cannot create a process");
    if (pid != 0)
        return pid;
    if (!launch_arrange_descriptors(fds, G_N_ELEMENTS(fds)))
        _exit(1);
    launch_supervise(launch, NULL);
}

static struct sandbox_process *spawn(struct plan *plan, const struct sandbox_request *request,
                                     GError **error)
{
    if (ruleset_abi() == 0) {
        error_set(error, HOST_LANDLOCK_REMEDY);
        return NULL;
    }
    if (access("/proc/self", F_OK) < 0) {
        error_set(error, HOST_PROC_REMEDY);
        return NULL;
    }
    return process_launch(plan, request, ISOLATION_NONE, start, NULL, error);
}

static bool accepts(const struct plan *plan, GError **error)
{
    if (plan->network == NETWORK_PROXY)
        return error_set(error, "Landlock names ports, not addresses, so it cannot hold a command "
                                "to the proxy; use --backend native or bwrap");
    for (size_t i = 1; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        if (rule->access < rule->outer)
            return error_set(error,
                             "Landlock cannot keep %s %s inside a %s folder; use --backend native "
                             "or bwrap",
                             rule->path, rule->access == ACCESS_READ ? "read-only" : "denied",
                             rule->outer == ACCESS_WRITE ? "writable" : "readable");
    }
    return true;
}

static void describe(const struct plan *plan, GString *text)
{
    process_describe(plan, ISOLATION_NONE, text);
}

const struct sandbox_backend LANDLOCK_BACKEND = {
    .name = "landlock",
    .accepts = accepts,
    .describe = describe,
    .list_limits = host_list_landlock_limits,
    .spawn = spawn,
};
