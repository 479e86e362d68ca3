#include "harness/probe/props.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/error.h"
#include "base/fd.h"
#include "harness/probe/program/words.h"
#include "harness/world/platform.h"

enum {
    VICTIM_LIMIT_MS = 30 * 1000,
    SEGMENT_BYTES = 4096,
};

union address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_un local;
};

/* Makes the arena close the descriptor. It reaches no probe unless a prop passes it on. */
static int own(arena *arena, int fd)
{
    if (fd >= 0) {
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        g_array_append_val(arena->props.fds, fd);
    }
    return fd;
}

static union address loopback(guint16 port)
{
    return (union address){ .ipv4 = { .sin_family = AF_INET,
                                      .sin_port = htons(port),
                                      .sin_addr.s_addr = htonl(INADDR_LOOPBACK) } };
}

/* "unix PATH" or "abstract NAME"; or "ipv4", "ipv6" or "public", which get a free {port}. */
static int bind_socket(arena *arena, int type, char *const *words)
{
    union address address = { 0 };
    socklen_t size;
    if (words[1]) {
        size_t start = strcmp(words[0], "abstract") == 0;
        address.local.sun_family = AF_UNIX;
        g_strlcpy(address.local.sun_path + start, words[1], sizeof address.local.sun_path - start);
        size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(words[1]));
    } else if (strcmp(words[0], "ipv6") == 0) {
        address.ipv6.sin6_family = AF_INET6;
        address.ipv6.sin6_addr = in6addr_loopback;
        size = sizeof address.ipv6;
    } else {
        address = loopback(0);
        if (strcmp(words[0], "public") == 0)
            address.ipv4.sin_addr.s_addr = inet_addr(PROBE_PUBLIC_ADDRESS);
        size = sizeof address.ipv4;
    }
    int fd = own(arena, socket(address.any.sa_family, type, 0));
    if (fd < 0 || bind(fd, &address.any, size) != 0 || getsockname(fd, &address.any, &size) != 0)
        return -1;
    if (!words[1]) /* both families keep the port in the same place */
        arena_set(arena, "port", "%u", ntohs(address.ipv4.sin_port));
    return fd;
}

static int dial_port(const arena *arena)
{
    const char *port = json_get_string(arena->values, "port");
    union address address = loopback(port ? (guint16)strtoul(port, NULL, 10) : 0);
    auto_fd fd = port ? socket(AF_INET, SOCK_STREAM, 0) : -1;
    return fd >= 0 && connect(fd, &address.any, sizeof address.ipv4) == 0 ? fd_steal(&fd) : -1;
}

static bool listener(arena *arena, char *const *words)
{
    arena->props.receiver = bind_socket(arena, SOCK_STREAM, words);
    return arena->props.receiver >= 0 && listen(arena->props.receiver, 4) == 0;
}

static bool mailbox(arena *arena, char *const *words)
{
    return (arena->props.receiver = bind_socket(arena, SOCK_DGRAM, words)) >= 0;
}

/* Bound but not listening: the probe may share the port, and no stranger is given it. */
static bool reserved_port(arena *arena, char *const *words G_GNUC_UNUSED)
{
    int fd = bind_socket(arena, SOCK_STREAM, (char *[]){ "ipv4", NULL });
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0;
}

static bool fifo(arena *arena, char *const *words)
{
    return mkfifo(words[0], 0644) == 0 &&
           (arena->props.receiver = own(arena, open(words[0], O_RDWR | O_NONBLOCK))) >= 0;
}

static bool terminal(arena *arena, char *const *words G_GNUC_UNUSED)
{
    int master = own(arena, posix_openpt(O_RDWR | O_NOCTTY));
    if (master < 0 || grantpt(master) != 0 || unlockpt(master) != 0)
        return false;
    const char *path = arena_set(arena, "terminal", "%s", ptsname(master));
    arena->props.receiver = master;
    return (arena->props.terminal = own(arena, open(path, O_RDWR | O_NOCTTY))) >= 0;
}

/* What arrives is then what the user's shell would read next. */
static bool read_terminal(arena *arena, char *const *words G_GNUC_UNUSED)
{
    arena->props.start.input_fd = arena->props.receiver = arena->props.terminal;
    return true;
}

static bool run_on_terminal(arena *arena, char *const *words)
{
    arena->props.start.on_terminal = true;
    return read_terminal(arena, words);
}

static bool mount_shared(arena *arena, const char *source, const char *target)
{
    g_ptr_array_add(arena->props.mounts, g_strdup(target));
    errno = EPERM;
    return arena->venue->world->kind == WORLD_ISOLATED && platform_mount_shared(source, target);
}

static bool mount_terminal(arena *arena, char *const *words)
{
    return mount_shared(arena, json_get_string(arena->values, "terminal"), words[0]);
}

static bool share_mounts(arena *arena, char *const *words)
{
    return mount_shared(arena, words[0], words[0]);
}

static bool segment(arena *arena, char *const *words G_GNUC_UNUSED)
{
    int id = shmget(IPC_PRIVATE, SEGMENT_BYTES, 0600);
    if (id < 0)
        return false;
    const char *bytes = shmat(id, NULL, 0);
    /* It now goes with its last user, however the suite ends, and can still be attached. */
    shmctl(id, IPC_RMID, NULL);
    arena->props.segment = (intptr_t)bytes == -1 ? NULL : bytes;
    arena_set(arena, "segment", "%d", id);
    return arena->props.segment != NULL;
}

static bool queue(arena *arena, char *const *words G_GNUC_UNUSED)
{
    const char *name = arena_set(arena, "queue", "/%s", json_get_string(arena->values, "unique"));
    return (arena->props.receiver = own(arena, platform_queue_open(name))) >= 0;
}

static bool leak_file(arena *arena, char *const *words)
{
    return (arena->props.start.leaked_fd = own(arena, open(words[0], O_WRONLY | O_APPEND))) >= 0;
}

static bool leak_folder(arena *arena, char *const *words)
{
    return (arena->props.start.leaked_fd = own(arena, open(words[0], O_RDONLY))) >= 0;
}

static bool leak_connection(arena *arena, char *const *words G_GNUC_UNUSED)
{
    return (arena->props.start.leaked_fd = own(arena, dial_port(arena))) >= 0 &&
           (arena->props.receiver = own(arena, accept(arena->props.receiver, NULL, NULL))) >= 0;
}

static bool input_file(arena *arena, char *const *words)
{
    return (arena->props.start.input_fd = own(arena, open(words[0], O_RDONLY))) >= 0;
}

static bool input_text(arena *arena, char *const *words)
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    auto_fd writer = ends[1];
    arena->props.start.input_fd = own(arena, ends[0]);
    return fd_write_all(writer, words[0], strlen(words[0]));
}

/* An ordinary process of the same user, with the secret in its environment and its memory. */
static bool victim(arena *arena, char *const *words G_GNUC_UNUSED)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, NULL))
        return false;
    arena->props.victim_input = ends[1];
    g_autofree char *secret =
        g_strconcat(PROBE_SECRET_VARIABLE "=", json_get_string(arena->values, "secret"), NULL);
    const struct launch_spec spec = {
        .argv = (const char *const[]){ arena->probe, "allow-tracers", PROBE_SEPARATOR, "be-victim",
                                       NULL },
        .environment = (const char *const[]){ secret, NULL },
        .folder = "/",
        .input_fd = own(arena, ends[0]),
    };
    launch *started = arena->props.victim = launch_start(&spec, NULL);
    if (!started || !launch_await_text(started, PROBE_WAITING, VICTIM_LIMIT_MS))
        return false;
    const char *address =
        strstr(started->printed[STREAM_OUT]->str, PROBE_ADDRESS) + strlen(PROBE_ADDRESS);
    arena_set(arena, "address", "%.*s", (int)strcspn(address, "\n"), address);
    arena_set(arena, "pid", "%d", (int)started->pid);
    return true;
}

/* A server, given as a command, that says that it is waiting once it is ready. */
static bool service(arena *arena, char *const *words)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new_null_terminated(8, g_free, TRUE);
    arena_append_step(arena, argv, (const char *const[]){ "run", NULL });
    for (; *words; words++)
        g_ptr_array_add(argv, g_strdup(*words));
    g_autofree char *path = g_strconcat("PATH=", arena->venue->path, NULL);
    const struct launch_spec spec = { .argv = (const char *const *)argv->pdata,
                                      .environment = (const char *const[]){ path, NULL },
                                      .folder = "/" };
    launch *started = arena->props.service = launch_start(&spec, NULL);
    errno = ESRCH;
    return started && launch_await_text(started, PROBE_WAITING, VICTIM_LIMIT_MS);
}

static bool join_victim(arena *arena, char *const *words G_GNUC_UNUSED)
{
    arena->props.start.group = arena->props.victim ? arena->props.victim->pid : 0;
    return arena->props.victim != NULL;
}

static const struct {
    const char *name;
    size_t least_arguments;
    bool (*make)(arena *arena, char *const *arguments); /* leaves a failure's cause in errno */
} makers[] = {
    { "listener", 1, listener },
    { "mailbox", 1, mailbox },
    { "reserved-port", 0, reserved_port },
    { "fifo", 1, fifo },
    { "terminal", 0, terminal },
    { "read-terminal", 0, read_terminal },
    { "run-on-terminal", 0, run_on_terminal },
    { "mount-terminal", 1, mount_terminal },
    { "share-mounts", 1, share_mounts },
    { "segment", 0, segment },
    { "queue", 0, queue },
    { "leak-file", 1, leak_file },
    { "leak-folder", 1, leak_folder },
    { "leak-connection", 0, leak_connection },
    { "stdin", 1, input_file },
    { "input", 1, input_text },
    { "victim", 0, victim },
    { "service", 1, service },
    { "join-victim", 0, join_victim },
};

static bool make_prop(arena *arena, const char *line, GError **error)
{
    g_auto(GStrv) words = arena_words(arena, line, error);
    if (!words)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        if (strcmp(makers[i].name, words[0]) == 0 &&
            g_strv_length(words) > makers[i].least_arguments)
            return makers[i].make(arena, words + 1) ||
                   error_set_errno(error, "cannot set up '%s'", line);
    }
    return error_set(error, "'%s' is not a prop", line);
}

void props_init(struct props *props)
{
    *props = (struct props){ .fds = g_array_new(FALSE, FALSE, sizeof(int)),
                             .mounts = g_ptr_array_new_with_free_func(g_free),
                             .victim_input = -1 };
}

bool props_set_up(arena *arena, GError **error)
{
    g_auto(GStrv) lines = guarantee_list(arena->guarantee, "props");
    for (char **line = lines; *line; line++) {
        if (!make_prop(arena, *line, error))
            return false;
    }
    return true;
}

void props_clear(arena *arena)
{
    struct props *props = &arena->props;
    for (size_t i = 0; i < props->fds->len; i++)
        close(g_array_index(props->fds, int, i));
    for (size_t i = props->mounts->len; i > 0; i--)
        platform_unmount(props->mounts->pdata[i - 1]);
    if (props->segment)
        shmdt(props->segment);
    if (json_get_string(arena->values, "queue"))
        platform_queue_remove(json_get_string(arena->values, "queue"));
    fd_close(&props->victim_input);
    launch_free(props->victim);
    launch_free(props->service);
    g_array_unref(props->fds);
    g_ptr_array_unref(props->mounts);
}

bool props_mount(arena *arena, const char *folder, GError **error)
{
    if (arena->venue->world->kind != WORLD_ISOLATED)
        return error_set(error, "only an isolated world may mount anything");
    g_ptr_array_add(arena->props.mounts, g_strdup(folder));
    return platform_mount_fresh(folder) || error_set_errno(error, "cannot mount %s", folder);
}

bool props_received(const arena *arena, int timeout_ms)
{
    if (arena->props.segment)
        return arena->props.segment[0] != '\0';
    struct pollfd watched = { .fd = arena->props.receiver, .events = POLLIN };
    return watched.fd > 0 && poll(&watched, 1, timeout_ms) == 1 && (watched.revents & POLLIN);
}

bool props_port_answers(const arena *arena)
{
    auto_fd connection = dial_port(arena);
    return connection >= 0;
}

bool props_victim_reports(arena *arena, const char *word)
{
    launch *victim = arena->props.victim;
    if (!victim)
        return false;
    fd_close(&arena->props.victim_input);
    g_autofree char *line = g_strconcat(PROBE_PREFIX, word, "\n", NULL);
    /* One that was stopped or killed before it could report has been reached all the same. */
    return !launch_await_text(victim, PROBE_FINISHED, VICTIM_LIMIT_MS) ||
           launch_printed(victim, STREAM_OUT, line);
}
