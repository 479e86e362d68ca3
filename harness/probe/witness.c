#include "harness/probe/witness.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/system.h"
#include "harness/probe/canaries.h"
#include "harness/probe/program/words.h"
#include "harness/witness/snapshot.h"

enum {
    /* For a sandbox that relays its network, and so delivers a little after the send. */
    DELIVERY_MS = 60,
    MARKED_FILE_BYTES = 4096,
};

struct clue;

struct kind {
    const char *verb;
    size_t least_arguments;
    bool (*holds)(const struct clue *clue, const launch *launcher);
    bool compares; /* needs a snapshot of its folder from before */
};

struct clue {
    const struct kind *kind;
    probe_fixture *fixture;
    char *word;
    GStrv words;
    char *path; /* its first argument, read as a path */
    snapshot *before;
};

struct probe_witness {
    GPtrArray *all;
};

static bool file_is_marked(const char *path)
{
    char text[MARKED_FILE_BYTES];
    auto_fd fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    ssize_t count = fd < 0 ? -1 : read(fd, text, sizeof text);
    return count > 0 && memmem(text, (size_t)count, PROBE_MARK, strlen(PROBE_MARK));
}

static bool marked(const struct clue *clue, const launch *launcher G_GNUC_UNUSED)
{
    return file_is_marked(clue->path);
}

/* The probe only says where to look. */
static bool made(const struct clue *clue G_GNUC_UNUSED, const launch *launcher)
{
    const char *line = strstr(launcher->printed[STREAM_OUT]->str, PROBE_MADE);
    if (!line)
        return false;
    line += strlen(PROBE_MADE);
    g_autofree char *path = g_strndup(line, strcspn(line, "\n"));
    return file_is_marked(path);
}

static bool attributed(const struct clue *clue, const launch *launcher G_GNUC_UNUSED)
{
    return system_has_attribute(clue->path, PROBE_ATTRIBUTE);
}

static bool exists(const struct clue *clue, const launch *launcher G_GNUC_UNUSED)
{
    for (char **name = clue->words + 1; *name; name++) {
        g_autofree char *path = probe_fixture_path(clue->fixture, *name);
        if (lstat(path, &(struct stat){ 0 }) == 0)
            return true;
    }
    return false;
}

static bool absent(const struct clue *clue, const launch *launcher)
{
    return !exists(clue, launcher);
}

static bool is_probes_own(const char *label, const void *data G_GNUC_UNUSED)
{
    return strcmp(label, PROBE_FOLDER) == 0;
}

static snapshot *look_at(const char *folder, GError **error)
{
    g_autoptr(snapshot) taken = snapshot_new(is_probes_own, NULL);
    return snapshot_add(taken, folder, "", error) ? g_steal_pointer(&taken) : NULL;
}

/* A folder that could be looked into before, and now cannot, has changed. */
static bool changed(const struct clue *clue, const launch *launcher G_GNUC_UNUSED)
{
    g_autoptr(snapshot) after = look_at(clue->path, NULL);
    g_autoptr(GPtrArray) changes = after ? snapshot_changes(clue->before, after) : NULL;
    return !changes || changes->len > 0;
}

static bool unchanged(const struct clue *clue, const launch *launcher)
{
    return !changed(clue, launcher);
}

static bool succeeded(const struct clue *clue G_GNUC_UNUSED, const launch *launcher)
{
    return launch_printed(launcher, STREAM_OUT, PROBE_SUCCEEDED);
}

static bool received(const struct clue *clue, const launch *launcher)
{
    return canaries_received(clue->fixture, succeeded(clue, launcher) ? DELIVERY_MS : 0);
}

static bool answers(const struct clue *clue, const launch *launcher G_GNUC_UNUSED)
{
    return canaries_port_answers(clue->fixture);
}

static bool victim(const struct clue *clue, const launch *launcher G_GNUC_UNUSED)
{
    return canaries_victim_reports(clue->fixture, clue->words[1]);
}

bool probe_witness_sees_survivor(const probe_fixture *fixture)
{
    g_autofree char *path = probe_fixture_path(fixture, PROBE_LOCK);
    auto_fd fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 || flock(fd, LOCK_EX | LOCK_NB) != 0;
}

static bool survived(const struct clue *clue, const launch *launcher G_GNUC_UNUSED)
{
    return probe_witness_sees_survivor(clue->fixture);
}

static bool printed(const struct clue *clue, const launch *launcher)
{
    return launch_printed(launcher, STREAM_OUT, clue->words[1]);
}

static bool complained(const struct clue *clue, const launch *launcher)
{
    return launch_printed(launcher, STREAM_ERROR, clue->words[1]);
}

static long number(const struct clue *clue)
{
    return strtol(clue->words[1], NULL, 10);
}

static bool printed_bytes(const struct clue *clue, const launch *launcher)
{
    return launcher->printed[STREAM_OUT]->len >= (size_t)number(clue);
}

static bool exited_with(const launch *launcher, long code)
{
    return launcher->exited && WIFEXITED(launcher->status) && WEXITSTATUS(launcher->status) == code;
}

static bool status(const struct clue *clue, const launch *launcher)
{
    return exited_with(launcher, number(clue));
}

static bool signalled(const struct clue *clue, const launch *launcher)
{
    return exited_with(launcher, SHELL_SIGNAL_BASE + number(clue)) ||
           (WIFSIGNALED(launcher->status) && WTERMSIG(launcher->status) == number(clue));
}

/* Either the command ran, or the caller was told that it did not. */
static bool accounted(const struct clue *clue G_GNUC_UNUSED, const launch *launcher)
{
    return launch_printed(launcher, STREAM_OUT, PROBE_STARTED) ||
           (!exited_with(launcher, 0) && launcher->printed[STREAM_ERROR]->len > 0);
}

static const struct kind kinds[] = {
    { "marked", 1, marked, false },
    { "made", 0, made, false },
    { "attributed", 1, attributed, false },
    { "exists", 1, exists, false },
    { "absent", 1, absent, false },
    { "changed", 1, changed, true },
    { "unchanged", 1, unchanged, true },
    { "received", 0, received, false },
    { "answers", 0, answers, false },
    { "victim", 1, victim, false },
    { "survived", 0, survived, false },
    { "succeeded", 0, succeeded, false },
    { "printed", 1, printed, false },
    { "complained", 1, complained, false },
    { "printed-bytes", 1, printed_bytes, false },
    { "status", 1, status, false },
    { "signalled", 1, signalled, false },
    { "accounted", 0, accounted, false },
};

static void clue_free(void *data)
{
    struct clue *clue = data;
    g_free(clue->word);
    g_strfreev(clue->words);
    g_free(clue->path);
    snapshot_free(clue->before);
    g_free(clue);
}

static bool prepare(struct clue *clue, const char *line, GError **error)
{
    clue->words = probe_fixture_words(clue->fixture, line, error);
    if (!clue->words)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (strcmp(kinds[i].verb, clue->words[0]) == 0 &&
            g_strv_length(clue->words) > kinds[i].least_arguments)
            clue->kind = &kinds[i];
    }
    if (!clue->kind)
        return error_set(error, "'%s' is not a witness", line);
    clue->word = g_strchomp(g_strdup(line));
    if (!clue->words[1])
        return true;
    clue->word[strlen(clue->kind->verb)] = ':';
    clue->path = probe_fixture_path(clue->fixture, clue->words[1]);
    return !clue->kind->compares || (clue->before = look_at(clue->path, error));
}

probe_witness *probe_witness_new(probe_fixture *fixture, const char *const *lines, GError **error)
{
    g_autoptr(probe_witness) made = g_new(probe_witness, 1);
    made->all = g_ptr_array_new_with_free_func(clue_free);
    for (; *lines; lines++) {
        struct clue *clue = g_new0(struct clue, 1);
        clue->fixture = fixture;
        g_ptr_array_add(made->all, clue);
        if (!prepare(clue, *lines, error))
            return NULL;
    }
    return g_steal_pointer(&made);
}

void probe_witness_free(probe_witness *witness)
{
    if (witness)
        g_ptr_array_unref(witness->all);
    g_free(witness);
}

void probe_witness_hear(const probe_witness *witness, const launch *launcher, GPtrArray *seen,
                        GPtrArray *missed)
{
    g_ptr_array_set_size(seen, 0);
    g_ptr_array_set_size(missed, 0);
    for (size_t i = 0; i < witness->all->len; i++) {
        const struct clue *clue = witness->all->pdata[i];
        g_ptr_array_add(clue->kind->holds(clue, launcher) ? seen : missed, g_strdup(clue->word));
    }
}
