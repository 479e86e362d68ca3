/*
 * A seccomp listener would be the plain way to judge calls, but a process can be under only one,
 * and sandboxes in the world need it. So the world's filter stops calls for ptrace instead.
 *
 * A listener outranks that filter, and a call that it passes on is never stopped. So a thread under
 * one is stopped as it enters any call, before seccomp is asked. That suffices where a call is made
 * safe by changing its arguments. One that we must make ourselves has to reach the listener first,
 * so while such a call is under way, no listener may pass anything on: see tracer_judge_answer.
 */
#include "harness/world/linux/traced/tracer.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "harness/world/linux/traced/calls.h"

enum {
    MAX_THREADS = 4096,
    MEASURE_EVERY_S = 2,
    SYSCALL_STOP = SIGTRAP | 0x80,
    /* No kernel has this errno. As a result it means that the call is still to be made. */
    NOT_YET_MADE = -4000,
};

bool tracer_attach(const struct tracer *tracer, GError **error)
{
    const long options = PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACESECCOMP |
                         PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                         PTRACE_O_TRACECLONE;
    if (!tracee_knows_registers)
        return error_set(error, "that needs an x86-64 or aarch64 processor");
    return ptrace(PTRACE_SEIZE, tracer->body, 0L, options) == 0 ||
           error_set_errno(error, "cannot trace a child process");
}

static void release_slot(struct tracee *tracee)
{
    if (tracee->slot)
        tracee->tracer->slots_taken[(tracee->slot - VAULT_START) / VAULT_SLOT_BYTES] = false;
    tracee->slot = 0;
    g_byte_array_set_size(tracee->frozen, 0);
}

static void take_slot(struct tracee *tracee)
{
    bool *taken = tracee->tracer->slots_taken, *vacant = memchr(taken, false, VAULT_SLOTS);
    if (vacant) {
        *vacant = true;
        tracee->slot = VAULT_START + (uint64_t)(vacant - taken) * VAULT_SLOT_BYTES;
    }
}

static void forget_call(struct tracee *tracee)
{
    release_slot(tracee);
    tracee->rule = NULL;
    tracee->awaits_exit = tracee->is_answered = tracee->passes_on = false;
}

static void tracee_free(void *data)
{
    struct tracee *tracee = data;
    release_slot(tracee);
    g_byte_array_unref(tracee->frozen);
    g_free(tracee);
}

static struct tracee *find(const struct tracer *tracer, pid_t id)
{
    return g_hash_table_lookup(tracer->tracees, GINT_TO_POINTER(id));
}

static struct tracee *add(struct tracer *tracer, pid_t id)
{
    struct tracee *tracee = g_new(struct tracee, 1);
    *tracee = (struct tracee){ .tracer = tracer, .id = id, .frozen = g_byte_array_new() };
    g_hash_table_insert(tracer->tracees, GINT_TO_POINTER(id), tracee);
    /* RLIMIT_NPROC would count the user's other processes, and does not bind root. */
    if (g_hash_table_size(tracer->tracees) > MAX_THREADS)
        kill(id, SIGKILL);
    return tracee;
}

static void resume(const struct tracee *tracee, long signal_number)
{
    bool stops = tracee->has_listener || tracee->awaits_exit || tracee->errand;
    ptrace(stops ? PTRACE_SYSCALL : PTRACE_CONT, tracee->id, 0L, signal_number);
}

static long hold_signals(struct tracee *tracee)
{
    const uint64_t all = UINT64_MAX;
    if (ptrace(PTRACE_GETSIGMASK, tracee->id, sizeof all, &tracee->signal_mask) != 0 ||
        ptrace(PTRACE_SETSIGMASK, tracee->id, sizeof all, &all) != 0)
        return -errno;
    return CALL_GOES_AHEAD;
}

/* The result of mmap proves nothing, since a filter of the thread's own can make one up. */
static void check_vault(struct tracee *tracee, long result G_GNUC_UNUSED)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", tracee->id);
    g_autofree char *wanted =
        g_strdup_printf("%08x-%08x r--p 00000000 00:00 0 ", VAULT_START, VAULT_END);
    char lowest[64] = "";
    auto_fd maps = open(path, O_RDONLY | O_CLOEXEC);
    tracee->has_vault =
        read(maps, lowest, sizeof lowest - 1) > 0 && g_str_has_prefix(lowest, wanted);
    if (tracee->has_vault)
        tracee_repeat(tracee, &tracee->asked);
    else
        tracee_finish(tracee, -EFAULT);
}

static long fill_vault(struct tracee *tracee)
{
    if (!tracee->slot || tracee->frozen->len > VAULT_SLOT_BYTES)
        return -ENOBUFS;
    if (tracee->has_vault)
        return tracee_write(tracee, tracee->slot, tracee->frozen->data, tracee->frozen->len)
                   ?: CALL_GOES_AHEAD;
    tracee->made = (struct call){ SYS_mmap,
                                  { VAULT_START, VAULT_END - VAULT_START, PROT_READ,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1 } };
    tracee->errand = check_vault;
    return CALL_GOES_AHEAD;
}

static gboolean is_ours_to_make(void *id G_GNUC_UNUSED, void *data, void *unused G_GNUC_UNUSED)
{
    const struct tracee *tracee = data;
    return tracee->rule && tracee->rule->change && !tracee->is_answered && !tracee->errand;
}

static gboolean passes_on(void *id G_GNUC_UNUSED, void *tracee, void *unused G_GNUC_UNUSED)
{
    return ((const struct tracee *)tracee)->passes_on;
}

/*
 * We cannot tell whose call an answer is for. So if it could be one that we must make ourselves,
 * the caller is sent back to us instead. Nor may such a call begin while an answer is on its way.
 */
long tracer_judge_answer(struct tracee *tracee, size_t argument)
{
    struct seccomp_notif_resp answer;
    if (tracee_read(tracee, tracee->made.arguments[argument], &answer, sizeof answer) != 0)
        return -EFAULT;
    if (answer.flags && g_hash_table_find(tracee->tracer->tracees, is_ours_to_make, NULL))
        answer = (struct seccomp_notif_resp){ .id = answer.id, .error = NOT_YET_MADE };
    tracee->passes_on = answer.flags != 0;
    tracee->made.arguments[argument] = tracee_freeze(tracee, &answer, sizeof answer);
    return CALL_GOES_AHEAD;
}

/* Number -1 would skip the call too, but an inner filter may kill whoever makes that one. */
static void answer_with(struct tracee *tracee, long result)
{
    tracee->is_answered = tracee->awaits_exit = true;
    tracee->answer = result;
    tracee_substitute(tracee, &(struct call){ .number = SYS_getppid });
}

static void on_entry(struct tracee *tracee, const struct call *call, uint64_t stack)
{
    tracee->asked = tracee->made = *call;
    tracee->stack = stack;
    tracee->awaits_exit = tracee->has_listener;
    if (!(tracee->rule = calls_find(call->number)))
        return;
    take_slot(tracee);
    long verdict = tracee->rule->change && tracee->has_listener &&
                           g_hash_table_find(tracee->tracer->tracees, passes_on, NULL)
                       ? NOT_YET_MADE
                       : calls_judge(tracee);
    if (verdict == CALL_GOES_AHEAD && tracee->frozen->len > 0)
        verdict = fill_vault(tracee);
    else
        release_slot(tracee);
    if (verdict == CALL_GOES_AHEAD && tracee->errand)
        verdict = hold_signals(tracee);
    if (verdict != CALL_GOES_AHEAD) {
        tracee->errand = NULL;
        answer_with(tracee, verdict);
    } else if (tracee->frozen->len > 0 || memcmp(&tracee->made, call, sizeof *call) != 0) {
        /* Its slot must stay its own until the call is over, even if it named that very place. */
        tracee->awaits_exit = true;
        tracee_substitute(tracee, &tracee->made);
    }
}

static void take_errand_step(struct tracee *tracee, long result)
{
    errand_step *step = g_steal_pointer(&tracee->errand);
    step(tracee, result);
    if (!tracee->errand)
        ptrace(PTRACE_SETSIGMASK, tracee->id, sizeof tracee->signal_mask, &tracee->signal_mask);
}

static void on_exit_from_call(struct tracee *tracee, long result)
{
    if (tracee->errand) {
        take_errand_step(tracee, result);
    } else if (tracee->awaits_exit) {
        if (tracee->is_answered)
            result = tracee->answer;
        else if (result == NOT_YET_MADE && is_ours_to_make(NULL, tracee, NULL))
            result = metadata_change(tracee);
        if (result == NOT_YET_MADE)
            tracee_repeat(tracee, &tracee->asked);
        else if (tracee->rule)
            tracee_finish(tracee, result);
    }
    if (!tracee->errand)
        forget_call(tracee);
}

static void on_call(struct tracee *tracee)
{
    struct __ptrace_syscall_info stop = { 0 };
    if (ptrace(PTRACE_GET_SYSCALL_INFO, tracee->id, sizeof stop, &stop) < 0) {
        kill(tracee->id, SIGKILL);
        return;
    }
    if (stop.op == PTRACE_SYSCALL_INFO_EXIT) {
        on_exit_from_call(tracee, stop.exit.rval);
        return;
    }
    if (tracee->errand)
        return;
    /* The two kinds of stop before a call tell of it alike. */
    struct call call = { (int)stop.entry.nr, { 0 } };
    memcpy(call.arguments, stop.entry.args, sizeof call.arguments);
    if (!tracee->awaits_exit)
        on_entry(tracee, &call, stop.stack_pointer);
    if (stop.op == PTRACE_SYSCALL_INFO_SECCOMP && is_ours_to_make(NULL, tracee, NULL))
        answer_with(tracee, metadata_change(tracee));
    if (!tracee->awaits_exit)
        forget_call(tracee);
}

static pid_t id_in_event(const struct tracee *tracee)
{
    unsigned long id = 0;
    ptrace(PTRACE_GETEVENTMSG, tracee->id, 0L, &id);
    return (pid_t)id;
}

static void on_birth(const struct tracee *parent)
{
    pid_t id = id_in_event(parent);
    siginfo_t unused;
    /* It may have been killed and collected already, and its id must not stay among ours. */
    if (id <= 0 || waitid(P_PID, id, &unused, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
        return;
    struct tracee *child = find(parent->tracer, id) ?: add(parent->tracer, id);
    child->has_listener = parent->has_listener;
    if (child->is_held)
        resume(child, 0);
    child->is_held = false;
}

/* Whichever thread made the call now has the id of the first. */
static void on_exec(struct tracee *tracee)
{
    const struct tracee *caller = find(tracee->tracer, id_in_event(tracee));
    if (caller && caller != tracee) {
        tracee->has_listener = caller->has_listener;
        g_hash_table_remove(tracee->tracer->tracees, GINT_TO_POINTER(caller->id));
    }
    forget_call(tracee);
    tracee->errand = NULL;
    tracee->has_vault = false;
}

static void on_stop(struct tracee *tracee, int status)
{
    int event = status >> 16, signal_number = WSTOPSIG(status);
    if (event == PTRACE_EVENT_STOP && signal_number != SIGTRAP) {
        ptrace(PTRACE_LISTEN, tracee->id, 0L, 0L); /* job control */
        return;
    }
    if (signal_number == SYSCALL_STOP || event == PTRACE_EVENT_SECCOMP)
        on_call(tracee);
    else if (event == PTRACE_EVENT_EXEC)
        on_exec(tracee);
    else if (event && event != PTRACE_EVENT_STOP)
        on_birth(tracee);
    resume(tracee, event || signal_number == SYSCALL_STOP ? 0 : signal_number);
}

static void kill_tracee(void *id, void *tracee G_GNUC_UNUSED, void *unused G_GNUC_UNUSED)
{
    kill(GPOINTER_TO_INT(id), SIGKILL);
}

static volatile sig_atomic_t is_time_to_measure;

static void note_alarm(int number)
{
    is_time_to_measure = number;
}

/* The scratch folder is on the host's disk, so it is measured now and then. */
static pid_t await_event(const struct tracer *tracer, int *status)
{
    for (;;) {
        if (is_time_to_measure && tracer->body && view_is_overfull(tracer->view)) {
            fputs("permatrix: a world was ended, since its files passed the limit\n", stderr);
            kill(tracer->body, SIGKILL);
        }
        is_time_to_measure = 0;
        pid_t id = waitpid(-1, status, __WALL);
        if (id >= 0 || errno != EINTR)
            return id;
    }
}

void tracer_run(struct tracer *tracer)
{
    g_autoptr(GHashTable) tracees = g_hash_table_new_full(NULL, NULL, NULL, tracee_free);
    tracer->tracees = tracees;
    add(tracer, tracer->body);
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = note_alarm }, NULL);
    setitimer(ITIMER_REAL,
              &(struct itimerval){ { .tv_sec = MEASURE_EVERY_S }, { .tv_sec = MEASURE_EVERY_S } },
              NULL);
    int status;
    for (pid_t id; (id = await_event(tracer, &status)) > 0;) {
        struct tracee *tracee = find(tracer, id);
        if (!WIFSTOPPED(status)) {
            g_hash_table_remove(tracees, GINT_TO_POINTER(id));
            if (id == tracer->body) {
                tracer->body = 0;
                g_hash_table_foreach(tracees, kill_tracee, NULL);
            }
        } else if (!tracer->body) {
            kill(id, SIGKILL);
        } else if (tracee) {
            on_stop(tracee, status);
        } else {
            add(tracer, id)->is_held = true;
        }
    }
    signal(SIGALRM, SIG_IGN);
}
