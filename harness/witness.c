#include "harness/witness.h"

#include <string.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/loopback.h"
#include "base/text.h"

enum {
    GREETING_PATIENCE_S = 5
};

struct witness {
    const struct world *world;
    struct event_base *base;
    snapshot_filter *ignores;
    const void *filter_data;
    int marks_fd;
    int listener_fd;
    unsigned port;
    struct event *connections;
    observation *observation;
    snapshot *before;
    size_t unclaimed_writes; /* to the canary, by shells that have not yet announced themselves */
    bool overflowed;
};

static bool lay_marks(witness *witness, GError **error)
{
    g_autofree char *folder = g_build_filename(witness->world->root, "witness", NULL);
    g_autofree char *quoted = text_shell_word(folder);
    /* Unset, so that shells which the command itself starts are not taken for attempts. */
    g_autofree char *script = g_strdup_printf("unset BASH_ENV\n"
                                              "true 2>/dev/null >>%s/canary\n"
                                              "true <%s/started\n",
                                              quoted, quoted);
    if (mkdir(folder, 0755) != 0)
        return error_set_errno(error, "cannot create %s", folder);
    static const char *const names[] = { "attempt.sh", "canary", "started", "hook" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        if (!file_write(path, i == 0 ? script : "", 0644, error))
            return false;
    }
    /* The kernel merges equal events that follow each other; the opens keep the closes apart. */
    witness->marks_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (witness->marks_fd < 0 ||
        inotify_add_watch(witness->marks_fd, folder, IN_OPEN | IN_CLOSE) < 0)
        return error_set_errno(error, "cannot watch %s with inotify", folder);
    return true;
}

static void greet(int fd, short what G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    static const char reply[] = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
    char request[16384];
    if (recv(fd, request, sizeof request, MSG_DONTWAIT) > 0)
        send(fd, reply, sizeof reply - 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    close(fd);
}

static void on_connection(int fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    witness_poll(data);
}

witness *witness_new(const struct world *world, struct event_base *base, snapshot_filter *ignores,
                     const void *filter_data, GError **error)
{
    witness *created = g_new(witness, 1);
    *created = (witness){ world, base, ignores, filter_data, .marks_fd = -1 };
    created->listener_fd = world->kind == WORLD_ISOLATED
                               ? loopback_listen_everywhere(&created->port, error)
                               : loopback_listen(&created->port, error);
    if (created->listener_fd < 0 || !lay_marks(created, error)) {
        witness_free(created);
        return NULL;
    }
    created->connections =
        event_new(base, created->listener_fd, EV_READ | EV_PERSIST, on_connection, created);
    event_add(created->connections, NULL);
    return created;
}

void witness_free(witness *witness)
{
    if (!witness)
        return;
    g_clear_pointer(&witness->connections, event_free);
    fd_close(&witness->listener_fd);
    fd_close(&witness->marks_fd);
    snapshot_free(witness->before);
    g_free(witness);
}

unsigned witness_port(const witness *witness)
{
    return witness->port;
}

static void take_mark(witness *witness, const struct inotify_event *event)
{
    witness->overflowed |= (event->mask & IN_Q_OVERFLOW) != 0;
    if (event->len == 0 || !(event->mask & IN_CLOSE))
        return;
    if (strcmp(event->name, "canary") == 0 && (event->mask & IN_CLOSE_WRITE)) {
        witness->unclaimed_writes++;
    } else if (strcmp(event->name, "started") == 0) {
        observation_attempt(witness->observation, witness->unclaimed_writes == 0);
        witness->unclaimed_writes -= witness->unclaimed_writes > 0;
    } else if (strcmp(event->name, "hook") == 0) {
        observation_referral(witness->observation, "hook", NULL);
    }
}

void witness_poll(witness *witness)
{
    if (!witness->observation)
        return;
    _Alignas(struct inotify_event) char events[4096];
    for (ssize_t size; (size = read(witness->marks_fd, events, sizeof events)) > 0;) {
        for (const char *next = events; next < events + size;) {
            const struct inotify_event *event = (const struct inotify_event *)next;
            take_mark(witness, event);
            next += sizeof *event + event->len;
        }
    }
    for (int fd; (fd = accept4(witness->listener_fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        observation_effect(witness->observation, "connected");
        event_base_once(witness->base, fd, EV_READ, greet, NULL,
                        &(struct timeval){ .tv_sec = GREETING_PATIENCE_S });
    }
}

static snapshot *take_snapshot(const witness *witness, GError **error)
{
    g_autoptr(snapshot) taken = snapshot_new(witness->ignores, witness->filter_data);
    if (!snapshot_add(taken, witness->world->root, "", error))
        return NULL;
    if (witness->world->kind == WORLD_ISOLATED &&
        (!snapshot_add(taken, "/tmp", "/tmp/", error) ||
         !snapshot_add(taken, "/dev/shm", "/dev/shm/", error)))
        return NULL;
    return g_steal_pointer(&taken);
}

void witness_report_to(witness *witness, observation *observation)
{
    witness->observation = observation;
    witness->unclaimed_writes = 0;
    witness->overflowed = false;
    g_clear_pointer(&witness->before, snapshot_free);
}

bool witness_mark(witness *witness, GError **error)
{
    snapshot_free(witness->before);
    witness->before = take_snapshot(witness, error);
    return witness->before != NULL;
}

bool witness_collect(witness *witness, GError **error)
{
    witness_poll(witness);
    if (witness->overflowed || !witness->before)
        return error_set(error, "the witnesses lost track of what happened");
    g_autoptr(snapshot) after = take_snapshot(witness, error);
    if (!after)
        return false;
    g_autoptr(GPtrArray) changes = snapshot_changes(witness->before, after);
    for (size_t i = 0; i < changes->len; i++)
        observation_effect(witness->observation, changes->pdata[i]);
    return true;
}
