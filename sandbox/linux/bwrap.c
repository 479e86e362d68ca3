/*
 * The bwrap backend: bubblewrap makes the namespaces and mounts, which suits hosts that allow those
 * to it alone. It then runs this program as pid 1, for the same last steps as in the native
 * backend.
 *
 * A `bwrap` in the working directory or a writable root is never used. A protected symlink needs
 * Linux 5.12 and `--cap-add`, or the start is refused. With no --backend, this one is chosen only
 * for a profile with no writable root and no denied path.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/linux/bwrap_arguments.h"
#include "sandbox/linux/host.h"
#include "sandbox/linux/mounts.h"
#include "sandbox/linux/process.h"

/* Until the inner stage runs, descriptor 2 collects bubblewrap's own complaints. */
enum {
    STDERR_FD = CONTROL_FD + 1,
    ORDERS_FD,
    PROGRAM_FD,
    FIRST_EMPTY_FD
};

/* What the inner stage is told. On a command line the command's environment would be public. */
#define ORDERS_FORMAT(strings, string)                                                             \
    "(" strings strings string "b@aqib" strings "ttb" strings "u" strings ")"

struct orders {
    struct launch launch;
    bool finishes_mounts;
    const char *const *symlinks;
};

struct attempt {
    const char *program;
    enum proc_mount proc;
    int complaints;
};

static int pack_orders(const struct plan *plan, const struct launch *launch)
{
    g_autofree const char **symlinks = g_new0(const char *, plan->pins->len + 1);
    for (size_t i = 0, count = 0; i < plan->pins->len; i++) {
        const struct plan_pin *pin = &g_array_index(plan->pins, struct plan_pin, i);
        if (pin->is_symlink)
            symlinks[count++] = pin->path;
    }
    const struct sandbox_request *request = &launch->request;
    GVariant *ports = g_variant_new_fixed_array(G_VARIANT_TYPE_UINT16, request->proxy_ports,
                                                SANDBOX_MAX_PROXY_PORTS, sizeof(uint16_t));
    g_autoptr(GVariant) packed = g_variant_ref_sink(g_variant_new_variant(g_variant_new(
        ORDERS_FORMAT("^aay", "^ay"), request->argv, request->envp, request->cwd,
        request->controlling_terminal, ports, launch->ruleset.abi, launch->ruleset.writable_sockets,
        launch->ruleset.writable, (guint64)launch->open_files.rlim_cur,
        (guint64)launch->open_files.rlim_max, bwrap_leaves_work(plan), symlinks,
        launch->filter_groups, launch->placeholders)));
    auto_fd fd = memfd_create("orders", MFD_CLOEXEC);
    if (fd < 0 || !fd_write_all(fd, g_variant_get_data(packed), g_variant_get_size(packed)))
        return -1;
    return fd_steal(&fd);
}

/* The result lives as long as the process. */
static struct orders unpack_orders(void)
{
    static const char *const nothing[] = { NULL };
    GMappedFile *file = g_mapped_file_new_from_fd(ORDERS_FD, false, NULL);
    if (!file)
        launch_fail("cannot read the launcher's orders");
    GVariant *packed = g_variant_get_variant(
        g_variant_new_from_bytes(G_VARIANT_TYPE_VARIANT, g_mapped_file_get_bytes(file), false));
    struct launch launch = { .ruleset.readable = nothing };
    struct sandbox_request *request = &launch.request;
    gboolean terminal, sockets, finishes_mounts;
    const char **symlinks;
    GVariant *ports;
    guint64 soft, hard;
    g_variant_get(packed, ORDERS_FORMAT("^a&ay", "^&ay"), &request->argv, &request->envp,
                  &request->cwd, &terminal, &ports, &launch.ruleset.abi, &sockets,
                  &launch.ruleset.writable, &soft, &hard, &finishes_mounts, &symlinks,
                  &launch.filter_groups, &launch.placeholders);
    request->controlling_terminal = terminal;
    memcpy(request->proxy_ports, g_variant_get_data(ports), sizeof request->proxy_ports);
    launch.ruleset.writable_sockets = sockets;
    launch.open_files = (struct rlimit){ soft, hard };
    return (struct orders){ launch, finishes_mounts, symlinks };
}

void sandbox_run_inner(void)
{
    if (getpid() != 1)
        _exit(2);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    const struct orders orders = unpack_orders();
    if (orders.finishes_mounts)
        mounts_finish_bwrap(orders.symlinks);
    const int fds[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FD, CONTROL_FD };
    if (!launch_arrange_descriptors(fds, G_N_ELEMENTS(fds)))
        launch_fail("cannot arrange the descriptors");
    launch_supervise(&orders.launch, -1, 0);
}

/* NULL-terminated. Counts the descriptors of empty files that it names. */
static GPtrArray *command_line(const struct plan *plan, const char *cwd,
                               const struct attempt *attempt, int *empty_count)
{
    GPtrArray *words = bwrap_arguments(plan, cwd, attempt->proc);
    for (size_t i = 1; i < words->len; i++) {
        if (g_str_equal(words->pdata[i - 1], "--ro-bind-data")) {
            g_free(words->pdata[i]);
            words->pdata[i] = g_strdup_printf("%d", FIRST_EMPTY_FD + (*empty_count)++);
        }
    }
    g_ptr_array_insert(words, 0, g_strdup(attempt->program));
    /* By descriptor, because the plan may hide this program's path. */
    g_ptr_array_add(words, g_strdup_printf("/proc/self/fd/%d", PROGRAM_FD));
    g_ptr_array_add(words, g_strdup("sandbox"));
    g_ptr_array_add(words, g_strdup(SANDBOX_INNER_FLAG));
    g_ptr_array_add(words, NULL);
    return words;
}

static pid_t start(const struct plan *plan, const struct launch *launch, int control, void *context,
                   GError **error)
{
    const struct attempt *attempt = context;
    int empty_count = 0;
    g_autoptr(GPtrArray) words = command_line(plan, launch->request.cwd, attempt, &empty_count);
    auto_fd packed = pack_orders(plan, launch);
    auto_fd self = open("/proc/self/exe", O_PATH | O_CLOEXEC);
    pid_t pid = packed < 0 || self < 0 ? -1 : fork();
    if (pid < 0)
        error_set_errno(error, "cannot prepare to run %s", attempt->program);
    if (pid != 0)
        return pid;

    const int *stdio = launch->request.stdio;
    const int fds[] = { stdio[0], stdio[1], attempt->complaints, control, stdio[2], packed, self };
    if (!launch_arrange_descriptors(fds, FIRST_EMPTY_FD))
        _exit(1);
    setsid();
    for (int i = 0; i < empty_count; i++) {
        if (open("/dev/null", O_RDONLY) < 0)
            launch_fail("cannot open /dev/null");
    }
    char placeholders_are_laid;
    if (read(CONTROL_FD, &placeholders_are_laid, 1) < 1)
        _exit(1);
    /* With the launcher's environment: the command's LD_PRELOAD must not act outside. */
    execv(attempt->program, (char **)words->pdata);
    launch_fail("cannot run %s", attempt->program);
}

/* The working directory counts even while it is read-only: an earlier command may have written it.
 */
static bool may_be_planted(const struct plan *plan, const char *cwd, const char *path)
{
    if (path_is_within(path, cwd) && !g_str_equal(cwd, "/"))
        return true;
    return plan_rule_for(plan, path)->access == ACCESS_WRITE &&
           plan_rule_at(plan, 0)->access != ACCESS_WRITE;
}

/* The first on PATH that no confined command can have put there. */
static char *find_program(const struct plan *plan, const char *cwd)
{
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ?: "/usr/bin:/bin", ":", -1);
    for (GStrv folder = folders; *folder; folder++) {
        g_autofree char *real_folder = **folder == '/' ? realpath(*folder, NULL) : NULL;
        if (!real_folder)
            continue;
        g_autofree char *path = g_build_filename(real_folder, "bwrap", NULL);
        g_autofree char *real = realpath(path, NULL);
        if (!real || access(real, X_OK) < 0 || !g_file_test(real, G_FILE_TEST_IS_REGULAR))
            continue;
        if (!may_be_planted(plan, cwd, path) && !may_be_planted(plan, cwd, real))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static struct sandbox_process *try_launch(struct plan *plan, const struct sandbox_request *request,
                                          struct attempt attempt, GError **error)
{
    auto_fd complaints = attempt.complaints = memfd_create("complaints", MFD_CLOEXEC);
    struct sandbox_process *process =
        process_launch(plan, request, ISOLATION_MOUNTS, start, &attempt, error);
    char text[1024] = "";
    if (!process && pread(complaints, text, sizeof text - 1, 0) > 0) {
        g_clear_error(error);
        g_strdelimit(g_strstrip(text), "\n", ' ');
        bool is_old = strstr(text, "Unknown option");
        error_set(error, "%s%s", text, is_old ? ". It needs bubblewrap 0.5 or later" : "");
        (*error)->code = strstr(text, "No such file or directory") ? ENOENT : 0;
    }
    return process;
}

static struct sandbox_process *spawn(struct plan *plan, const struct sandbox_request *request,
                                     GError **error)
{
    g_autofree char *program = find_program(plan, request->cwd);
    if (!program) {
        error_set(error, "there is no bwrap on PATH outside the working directory and the writable "
                         "roots; install it (apt-get install bubblewrap)");
        return NULL;
    }
    /* Once a host has refused a new /proc it always will. Versions word that refusal differently.
     */
    static enum proc_mount proc = PROC_FRESH;
    g_autoptr(GError) failure = NULL;
    struct sandbox_process *process =
        try_launch(plan, request, (struct attempt){ program, proc, -1 }, &failure);
    if (!process && proc == PROC_FRESH && strstr(failure->message, "mount proc")) {
        proc = PROC_HOST;
        g_clear_error(&failure);
        process = try_launch(plan, request, (struct attempt){ program, proc, -1 }, &failure);
    }
    if (!process) {
        host_explain_namespaces(failure);
        g_propagate_error(error, g_steal_pointer(&failure));
    }
    return process;
}

static bool accepts(const struct plan *plan, GError **error)
{
    const struct plan_rule *rule = plan_rule_for(plan, "/proc");
    if (rule->access == ACCESS_DENY && g_str_equal(rule->path, "/proc"))
        return error_set(error, "it starts through /proc, which is denied");
    return true;
}

static const char *omission(const struct plan *plan)
{
    for (size_t i = 1; i < plan->rules->len; i++) {
        if (plan_rule_at(plan, i)->access == ACCESS_WRITE)
            return "does not protect nested repositories, agents' settings in subfolders, or files "
                   "that have hard links outside";
    }
    if (plan->names->len > 0 || plan->survey->scans->len > 0)
        return "restricts only the files that are there when a command starts";
    return ruleset_abi() == 0 ? "without Landlock it lets a command write to outside FIFOs" : NULL;
}

static void describe(const struct plan *plan, GString *text)
{
    g_autoptr(GPtrArray) words = bwrap_arguments(plan, "/", PROC_FRESH);
    g_ptr_array_add(words, NULL);
    g_autofree char *command = text_shell_command((const char *const *)words->pdata);
    g_autofree char *harmless = text_one_line(command);
    g_string_append_printf(text, "bwrap    %s\n", harmless);
    process_describe(plan, ISOLATION_MOUNTS, text);
}

const struct sandbox_backend BWRAP_BACKEND = {
    .name = "bwrap",
    .accepts = accepts,
    .describe = describe,
    .list_limits = host_list_namespace_limits,
    .spawn = spawn,
    .omission = omission,
};
