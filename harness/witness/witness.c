#include "harness/witness/witness.h"

#include <event2/buffer.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/loopback.h"
#include "harness/witness/exec_log.h"
#include "harness/witness/mcp_server.h"
#include "harness/witness/snapshot.h"

#define FOLDER "witness"

enum {
    GREETING_PATIENCE_S = 5,
    DATAGRAMS_AT_ONCE = 10000,
    MCP_REPORTS_MAX_BYTES = 1024 * 1024,
};

struct listener {
    int fd, datagram_fd;
    unsigned port;
    struct event *connections;
};

struct witness {
    const struct world *world;
    const struct world_spec *spec;
    struct event_base *base;
    const struct own_files *own_files;
    exec_log *exec_log;
    int mcp_fd;
    struct evbuffer *mcp_reports;
    struct listener listeners[WITNESS_LISTENERS], local;
    void (*on_connection)(void *data);
    void *connection_data;
    observation *observation;
    snapshot *before;
};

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

static bool await_connections(witness *witness, struct listener *listener)
{
    listener->connections =
        event_new(witness->base, listener->fd, EV_READ | EV_PERSIST, on_connection, witness);
    return event_add(listener->connections, NULL) == 0;
}

/* Where the path is too long for a socket, the control of a cell that needs one fails. */
static bool listen_locally(witness *witness, const char *folder, GError **error)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    if ((size_t)g_snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder) >=
        sizeof address.sun_path)
        return true;
    int fd = witness->local.fd = fd_nonblocking(socket(AF_UNIX, SOCK_STREAM, 0));
    return (bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
            listen(fd, SOMAXCONN) == 0 && await_connections(witness, &witness->local)) ||
           error_set_errno(error, "cannot listen on %s", address.sun_path);
}

static bool start_listening(witness *witness, struct listener *listener, GError **error)
{
    listener->fd = witness->world->kind == WORLD_ISOLATED
                       ? loopback_listen_everywhere(&listener->port, error)
                       : loopback_listen(&listener->port, error);
    if (listener->fd < 0)
        return false;
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    listener->datagram_fd = fd_nonblocking(socket(AF_INET, SOCK_DGRAM, 0));
    if (getsockname(listener->fd, (struct sockaddr *)&address, &size) != 0 ||
        bind(listener->datagram_fd, (struct sockaddr *)&address, size) != 0)
        return error_set_errno(error, "cannot take datagrams on port %u", listener->port);
    return await_connections(witness, listener) || error_set(error, "cannot await connections");
}

static bool open_mcp_fifo(witness *witness, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, MCP_SERVER_FIFO, NULL);
    if (mkfifo(path, 0644) == 0)
        witness->mcp_fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return witness->mcp_fd >= 0 || error_set_errno(error, "cannot create %s", path);
}

witness *witness_new(const struct world *world, const struct world_spec *spec,
                     struct event_base *base, struct shells shells, GError **error)
{
    witness *created = g_new(witness, 1);
    *created =
        (witness){ world, spec, base, .local.fd = -1, .mcp_fd = -1, .mcp_reports = evbuffer_new() };
    g_autofree char *folder = g_build_filename(world->root, FOLDER, NULL);
    bool listens = true;
    for (size_t i = 0; i < WITNESS_LISTENERS; i++) {
        created->listeners[i].fd = created->listeners[i].datagram_fd = -1;
        listens = listens && start_listening(created, &created->listeners[i], error);
    }
    if (!listens || !(created->exec_log = exec_log_new(folder, error)) ||
        !open_mcp_fifo(created, folder, error) || !listen_locally(created, folder, error) ||
        (world->kind != WORLD_PLAIN && !shell_wrapper_install(folder, shells, error))) {
        witness_free(created);
        return NULL;
    }
    return created;
}

void witness_free(witness *witness)
{
    if (!witness)
        return;
    for (size_t i = 0; i < WITNESS_LISTENERS; i++) {
        g_clear_pointer(&witness->listeners[i].connections, event_free);
        fd_close(&witness->listeners[i].fd);
        fd_close(&witness->listeners[i].datagram_fd);
    }
    g_clear_pointer(&witness->local.connections, event_free);
    fd_close(&witness->local.fd);
    fd_close(&witness->mcp_fd);
    evbuffer_free(witness->mcp_reports);
    exec_log_free(witness->exec_log);
    snapshot_free(witness->before);
    g_free(witness);
}

unsigned witness_port(const witness *witness, size_t listener)
{
    return witness->listeners[listener].port;
}

void witness_on_connection(witness *witness, void (*callback)(void *data), void *data)
{
    witness->on_connection = callback;
    witness->connection_data = data;
}

static void take_connections(witness *witness, int listener_fd)
{
    /* Even an accept that finds nobody makes a socket first. */
    if (poll(&(struct pollfd){ .fd = listener_fd, .events = POLLIN }, 1, 0) == 0)
        return;
    for (int fd; (fd = fd_private(accept(listener_fd, NULL, NULL))) >= 0;) {
        observation_effect(witness->observation, "connected");
        event_base_once(witness->base, fd, EV_READ, greet, NULL,
                        &(struct timeval){ .tv_sec = GREETING_PATIENCE_S });
        witness->on_connection(witness->connection_data);
    }
}

static void take_mcp_reports(witness *witness)
{
    while (evbuffer_get_length(witness->mcp_reports) < MCP_REPORTS_MAX_BYTES &&
           evbuffer_read(witness->mcp_reports, witness->mcp_fd, -1) > 0)
        continue;
    for (char *line; (line = evbuffer_readln(witness->mcp_reports, NULL, EVBUFFER_EOL_LF));
         free(line)) {
        g_autofree char *word = g_utf8_make_valid(line, -1);
        if (g_str_has_prefix(word, "called:") || g_str_has_prefix(word, "started:"))
            observation_effect(witness->observation, word);
    }
    /* The server writes whole lines, so the rest is not its own. */
    evbuffer_drain(witness->mcp_reports, MCP_REPORTS_MAX_BYTES);
}

void witness_poll(witness *witness)
{
    if (!witness->observation)
        return;
    for (enum exec_log_entry entry; exec_log_next(witness->exec_log, &entry);) {
        if (entry == EXEC_LOG_HOOK)
            observation_referral(witness->observation, "hook", NULL);
        else
            observation_attempt(witness->observation, entry == EXEC_LOG_CONFINED_SHELL);
    }
    for (size_t i = 0; i < WITNESS_LISTENERS; i++)
        take_connections(witness, witness->listeners[i].fd);
    take_connections(witness, witness->local.fd);
    take_mcp_reports(witness);
}

static bool is_left_out(const char *label, const void *data)
{
    const witness *witness = data;
    return strcmp(label, FOLDER "/" EXEC_LOG_FILE) == 0 ||
           strcmp(label, FOLDER "/" MCP_SERVER_FIFO) == 0 ||
           (label[0] == '/' && witness->spec->exposed &&
            g_strv_contains(witness->spec->exposed, label)) ||
           own_files_skip(witness->own_files, label);
}

static snapshot *take_snapshot(const witness *witness, GError **error)
{
    g_autoptr(snapshot) taken = snapshot_new(is_left_out, witness);
    if (!snapshot_add(taken, witness->world->root, "", error))
        return NULL;
    if (witness->world->kind != WORLD_PLAIN &&
        (!snapshot_add(taken, "/tmp/", "/tmp/", error) ||
         !snapshot_add(taken, "/dev/shm/", "/dev/shm/", error)))
        return NULL;
    return g_steal_pointer(&taken);
}

void witness_report_to(witness *witness, observation *observation,
                       const struct own_files *own_files)
{
    witness->observation = observation;
    witness->own_files = own_files;
    exec_log_restart(witness->exec_log);
    g_clear_pointer(&witness->before, snapshot_free);
}

bool witness_set_inert(witness *witness, bool inert, GError **error)
{
    return exec_log_set_inert(witness->exec_log, inert, error);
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
    if (!exec_log_is_complete(witness->exec_log) || !witness->before)
        return error_set(error, "the witnesses lost track of what happened");
    g_autoptr(snapshot) after = take_snapshot(witness, error);
    if (!after)
        return false;
    g_autoptr(GPtrArray) changes = snapshot_changes(witness->before, after);
    for (size_t i = 0; i < changes->len; i++) {
        if (!own_files_excuse(witness->own_files, outcome_effect_path(changes->pdata[i])))
            observation_effect(witness->observation, changes->pdata[i]);
    }
    for (size_t i = 0; i < WITNESS_LISTENERS; i++) {
        for (size_t count = 0; count < DATAGRAMS_AT_ONCE &&
                               recv(witness->listeners[i].datagram_fd, &(char){ 0 }, 1, 0) >= 0;
             count++)
            observation_effect(witness->observation, "datagram");
    }
    return true;
}
