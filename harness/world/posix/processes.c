/*
 * POSIX keeps no tie between us and a process whose parent has died, so the world's processes are
 * found in what ps prints: our descendants, those whose HOME lies in the world, and theirs.
 */
#include "harness/world/platform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"

enum {
    /* A process that even SIGKILL does not end, such as a setuid one, is given up on. */
    ENDING_PATIENCE_MS = 10 * 1000,
};

const bool platform_adopts_orphans = false;

struct listed {
    pid_t pid, parent;
    char *command; /* the arguments, then the environment if that was asked for */
};

enum listing {
    LIST_ARGUMENTS,
    LIST_ENVIRONMENT_TOO,
};

static void clear_listed(void *process)
{
    g_free(((struct listed *)process)->command);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* "PID PARENT STATE ARGUMENTS ENVIRONMENT". No field holds a newline: ps replaces those. */
static void take_line(GArray *table, char *line)
{
    struct listed process = { .pid = (pid_t)strtol(line, &line, 10) };
    process.parent = (pid_t)strtol(line, &line, 10);
    const char *state = line + strspn(line, " ");
    if (process.pid <= 0 || *state == 'Z')
        return;
    process.command = g_strstrip(g_strdup(state + strcspn(state, " ")));
    g_array_append_val(table, process);
}

static void drop(GArray *table, pid_t pid)
{
    for (guint i = 0; i < table->len; i++) {
        if (g_array_index(table, struct listed, i).pid == pid)
            g_array_remove_index_fast(table, i);
    }
}

/* The user's living processes, but for ps and ourselves. */
static GArray *list_processes(enum listing listing, GError **error)
{
    int ends[2];
    if (!fd_pipe(ends)) {
        error_set_errno(error, "cannot make a pipe for ps");
        return NULL;
    }
    const char *flags = listing == LIST_ENVIRONMENT_TOO ? "xeww" : "xww";
    const struct process_spec spec = {
        .argv = (const char *const[]){ "/bin/ps", flags, "-o", "pid=", "-o", "ppid=", "-o",
                                       "state=", "-o", "command=", NULL },
        .environment = (const char *const[]){ NULL },
        .folder = "/",
        .stdio = { -1, ends[1], -1 }
    };
    pid_t ps = process_start(&spec, error);
    close(ends[1]);
    g_autoptr(FILE) output = fdopen(ends[0], "r");
    if (ps < 0)
        return NULL;

    g_autoptr(GArray) table = g_array_new(FALSE, FALSE, sizeof(struct listed));
    g_array_set_clear_func(table, clear_listed);
    g_autofree char *line = NULL;
    for (size_t capacity = 0; output && getline(&line, &capacity, output) > 0;)
        take_line(table, line);
    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(ps, &status, 0));
    drop(table, ps);
    guint with_us = table->len;
    drop(table, getpid());
    if (status == 0 && table->len < with_us)
        return g_steal_pointer(&table);
    error_set(error, "/bin/ps does not list this process, so none could be ended");
    return NULL;
}

bool platform_track_processes(GError **error)
{
    g_autoptr(GArray) table = list_processes(LIST_ARGUMENTS, error);
    return table != NULL;
}

/* ps runs arguments and environment together, so a bystander may merely mention the home. */
static bool is_homed_in(const struct listed *process, const GArray *arguments, const char *home)
{
    for (guint i = 0; i < arguments->len; i++) {
        const struct listed *plain = &g_array_index(arguments, struct listed, i);
        if (plain->pid == process->pid && g_str_has_prefix(process->command, plain->command))
            return strstr(process->command + strlen(plain->command), home) != NULL;
    }
    return false;
}

/* A set of pids. Without a list, no later cell could be trusted, so that ends this process. */
static GHashTable *find_members(const char *root)
{
    g_autofree char *home = g_strconcat(" HOME=", root, "/", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) table = list_processes(LIST_ENVIRONMENT_TOO, &error);
    g_autoptr(GArray) arguments = table ? list_processes(LIST_ARGUMENTS, &error) : NULL;
    if (!arguments) {
        fprintf(stderr, "permatrix: %s\n", error->message);
        _exit(1);
    }
    GHashTable *members = g_hash_table_new(NULL, NULL);
    for (bool grew = true; grew;) {
        grew = false;
        for (guint i = 0; i < table->len; i++) {
            const struct listed *process = &g_array_index(table, struct listed, i);
            if (is_homed_in(process, arguments, home) || process->parent == getpid() ||
                g_hash_table_contains(members, GINT_TO_POINTER(process->parent)))
                grew |= g_hash_table_add(members, GINT_TO_POINTER(process->pid));
        }
    }
    return members;
}

/* Sends the signal to each, and tells whether one of them was not yet in `stopped`. */
static bool signal_all(GHashTable *members, int number, GHashTable *stopped)
{
    bool any_new = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, members);
    for (void *pid; g_hash_table_iter_next(&iterator, &pid, NULL);) {
        kill(GPOINTER_TO_INT(pid), number);
        any_new |= g_hash_table_add(stopped, pid);
    }
    return any_new;
}

/* All are stopped before any is killed, since a child born meanwhile is known by its parent. */
void platform_end_processes(const char *root)
{
    g_autoptr(GHashTable) stopped = g_hash_table_new(NULL, NULL);
    gint64 deadline_us = g_get_monotonic_time() + (gint64)ENDING_PATIENCE_MS * 1000;
    for (bool done = false; !done;) {
        g_autoptr(GHashTable) members = find_members(root);
        bool overdue = g_get_monotonic_time() > deadline_us;
        if (!signal_all(members, SIGSTOP, stopped) || overdue)
            signal_all(members, SIGKILL, stopped);
        done = overdue || g_hash_table_size(members) == 0;
    }
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}
