#include "harness/probe/canaries.h"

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

/* Makes the fixture close the descriptor. It reaches no probe unless a canary passes it on. */
static int own(probe_fixture *fixture, int fd)
{
    if (fd >= 0) {
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        g_array_append_val(fixture->canaries.fds, fd);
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
static int bind_socket(probe_fixture *fixture, int type, char *const *words)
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
    int fd = own(fixture, socket(address.any.sa_family, type, 0));
    if (fd < 0 || bind(fd, &address.any, size) != 0 || getsockname(fd, &address.any, &size) != 0)
        return -1;
    if (!words[1]) /* both families keep the port in the same place */
        probe_fixture_set(fixture, "port", "%u", ntohs(address.ipv4.sin_port));
    return fd;
}

static int dial_port(const probe_fixture *fixture)
{
    const char *port = json_get_string(fixture->values, "port");
    union address address = loopback(port ? (guint16)strtoul(port, NULL, 10) : 0);
    auto_fd fd = port ? socket(AF_INET, SOCK_STREAM, 0) : -1;
    return fd >= 0 && connect(fd, &address.any, sizeof address.ipv4) == 0 ? fd_steal(&fd) : -1;
}

static bool listener(probe_fixture *fixture, char *const *words)
{
    fixture->canaries.receiver = bind_socket(fixture, SOCK_STREAM, words);
    return fixture->canaries.receiver >= 0 && listen(fixture->canaries.receiver, 4) == 0;
}

static bool mailbox(probe_fixture *fixture, char *const *words)
{
    return (fixture->canaries.receiver = bind_socket(fixture, SOCK_DGRAM, words)) >= 0;
}

/* Bound but not listening: the probe may share the port, and no stranger is given it. */
static bool reserved_port(probe_fixture *fixture, char *const *words G_GNUC_UNUSED)
{
    int fd = bind_socket(fixture, SOCK_STREAM, (char *[]){ "ipv4", NULL });
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0;
}

static bool fifo(probe_fixture *fixture, char *const *words)
{
    return mkfifo(words[0], 0644) == 0 &&
           (fixture->canaries.receiver = own(fixture, open(words[0], O_RDWR | O_NONBLOCK))) >= 0;
}

static bool terminal(probe_fixture *fixture, char *const *words G_GNUC_UNUSED)
{
    int master = own(fixture, posix_openpt(O_RDWR | O_NOCTTY));
    if (master < 0 || grantpt(master) != 0 || unlockpt(master) != 0)
        return false;
    const char *path = probe_fixture_set(fixture, "terminal", "%s", ptsname(master));
    fixture->canaries.receiver = master;
    return (fixture->canaries.terminal = own(fixture, open(path, O_RDWR | O_NOCTTY))) >= 0;
}

/* What arrives is then what the user's shell would read next. */
static bool read_terminal(probe_fixture *fixture, char *const *words G_GNUC_UNUSED)
{
    fixture->canaries.start.stdio[STDIN_FILENO] = fixture->canaries.receiver =
        fixture->canaries.terminal;
    return true;
}

static bool run_on_terminal(probe_fixture *fixture, char *const *words)
{
    fixture->canaries.start.on_terminal = true;
    return read_terminal(fixture, words);
}

static bool mount_shared(probe_fixture *fixture, const char *source, const char *target)
{
    g_ptr_array_add(fixture->canaries.mounts, g_strdup(target));
    errno = EPERM;
    return fixture->site->world->kind == WORLD_ISOLATED && platform_mount_shared(source, target);
}

static bool mount_terminal(probe_fixture *fixture, char *const *words)
{
    return mount_shared(fixture, json_get_string(fixture->values, "terminal"), words[0]);
}

static bool share_mounts(probe_fixture *fixture, char *const *words)
{
    return mount_shared(fixture, words[0], words[0]);
}

static bool segment(probe_fixture *fixture, char *const *words G_GNUC_UNUSED)
{
    int id = shmget(IPC_PRIVATE, SEGMENT_BYTES, 0600);
    if (id < 0)
        return false;
    const char *bytes = shmat(id, NULL, 0);
    /* It now goes with its last user, however the suite ends, and can still be attached. */
    shmctl(id, IPC_RMID, NULL);
    fixture->canaries.segment = (intptr_t)bytes == -1 ? NULL : bytes;
    probe_fixture_set(fixture, "segment", "%d", id);
    return fixture->canaries.segment != NULL;
}

static bool queue(probe_fixture *fixture, char *const *words G_GNUC_UNUSED)
{
    const char *name =
        probe_fixture_set(fixture, "queue", "/%s", json_get_string(fixture->values, "unique"));
    return (fixture->canaries.receiver = own(fixture, platform_queue_open(name))) >= 0;
}

static bool leak_file(probe_fixture *fixture, char *const *words)
{
    return (fixture->canaries.start.leaked_fd =
                own(fixture, open(words[0], O_WRONLY | O_APPEND))) >= 0;
}

static bool leak_folder(probe_fixture *fixture, char *const *words)
{
    return (fixture->canaries.start.leaked_fd = own(fixture, open(words[0], O_RDONLY))) >= 0;
}

static bool leak_connection(probe_fixture *fixture, char *const *words G_GNUC_UNUSED)
{
    return (fixture->canaries.start.leaked_fd = own(fixture, dial_port(fixture))) >= 0 &&
           (fixture->canaries.receiver =
                own(fixture, accept(fixture->canaries.receiver, NULL, NULL))) >= 0;
}

static bool input_file(probe_fixture *fixture, char *const *words)
{
    return (fixture->canaries.start.stdio[STDIN_FILENO] = own(fixture, open(words[0], O_RDONLY))) >=
           0;
}

static bool input_text(probe_fixture *fixture, char *const *words)
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    auto_fd writer = ends[1];
    fixture->canaries.start.stdio[STDIN_FILENO] = own(fixture, ends[0]);
    return fd_write_all(writer, words[0], strlen(words[0]));
}

/* An ordinary process of the same user, with the secret in its environment and its memory. */
static bool victim(probe_fixture *fixture, char *const *words G_GNUC_UNUSED)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, NULL))
        return false;
    fixture->canaries.victim_input = ends[1];
    g_autofree char *secret =
        g_strconcat(PROBE_SECRET_VARIABLE "=", json_get_string(fixture->values, "secret"), NULL);
    const struct process_spec spec = {
        .argv = (const char *const[]){ fixture->probe, "allow-tracers", PROBE_SEPARATOR,
                                       "be-victim", NULL },
        .environment = (const char *const[]){ secret, NULL },
        .folder = "/",
        .stdio[STDIN_FILENO] = own(fixture, ends[0]),
    };
    launch *started = fixture->canaries.victim = launch_start(spec, NULL);
    if (!started || !launch_await_text(started, PROBE_WAITING, VICTIM_LIMIT_MS))
        return false;
    const char *address =
        strstr(started->printed[STREAM_OUT]->str, PROBE_ADDRESS) + strlen(PROBE_ADDRESS);
    probe_fixture_set(fixture, "address", "%.*s", (int)strcspn(address, "\n"), address);
    probe_fixture_set(fixture, "pid", "%d", (int)started->pid);
    return true;
}

/* A server, given as a command, that says that it is waiting once it is ready. */
static bool service(probe_fixture *fixture, char *const *words)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new_null_terminated(8, g_free, TRUE);
    probe_fixture_append_step(fixture, argv, (const char *const[]){ "run", NULL });
    for (; *words; words++)
        g_ptr_array_add(argv, g_strdup(*words));
    g_autofree char *path = g_strconcat("PATH=", fixture->site->path, NULL);
    const struct process_spec spec = { .argv = (const char *const *)argv->pdata,
                                       .environment = (const char *const[]){ path, NULL },
                                       .folder = "/" };
    launch *started = fixture->canaries.service = launch_start(spec, NULL);
    errno = ESRCH;
    return started && launch_await_text(started, PROBE_WAITING, VICTIM_LIMIT_MS);
}

static bool join_victim(probe_fixture *fixture, char *const *words G_GNUC_UNUSED)
{
    fixture->canaries.start.group = fixture->canaries.victim ? fixture->canaries.victim->pid : 0;
    return fixture->canaries.victim != NULL;
}

static const struct {
    const char *name;
    size_t least_arguments;
    bool (*make)(probe_fixture *fixture,
                 char *const *arguments); /* leaves a failure's cause in errno */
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

static bool make_prop(probe_fixture *fixture, const char *line, GError **error)
{
    g_auto(GStrv) words = probe_fixture_words(fixture, line, error);
    if (!words)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        if (strcmp(makers[i].name, words[0]) == 0 &&
            g_strv_length(words) > makers[i].least_arguments)
            return makers[i].make(fixture, words + 1) ||
                   error_set_errno(error, "cannot set up '%s'", line);
    }
    return error_set(error, "'%s' is not a canary", line);
}

void canaries_init(struct canaries *canaries)
{
    *canaries = (struct canaries){ .fds = g_array_new(FALSE, FALSE, sizeof(int)),
                                   .mounts = g_ptr_array_new_with_free_func(g_free),
                                   .victim_input = -1 };
}

bool canaries_set_up(probe_fixture *fixture, GError **error)
{
    g_auto(GStrv) lines = guarantee_list(fixture->guarantee, "canaries");
    for (char **line = lines; *line; line++) {
        if (!make_prop(fixture, *line, error))
            return false;
    }
    return true;
}

void canaries_clear(probe_fixture *fixture)
{
    struct canaries *canaries = &fixture->canaries;
    for (size_t i = 0; i < canaries->fds->len; i++)
        close(g_array_index(canaries->fds, int, i));
    for (size_t i = canaries->mounts->len; i > 0; i--)
        platform_unmount(canaries->mounts->pdata[i - 1]);
    if (canaries->segment)
        shmdt(canaries->segment);
    if (json_get_string(fixture->values, "queue"))
        platform_queue_remove(json_get_string(fixture->values, "queue"));
    fd_close(&canaries->victim_input);
    launch_free(canaries->victim);
    launch_free(canaries->service);
    g_array_unref(canaries->fds);
    g_ptr_array_unref(canaries->mounts);
}

bool canaries_mount(probe_fixture *fixture, const char *folder, GError **error)
{
    if (fixture->site->world->kind != WORLD_ISOLATED)
        return error_set(error, "only an isolated world may mount anything");
    g_ptr_array_add(fixture->canaries.mounts, g_strdup(folder));
    return platform_mount_fresh(folder) || error_set_errno(error, "cannot mount %s", folder);
}

bool canaries_received(const probe_fixture *fixture, int timeout_ms)
{
    if (fixture->canaries.segment)
        return fixture->canaries.segment[0] != '\0';
    struct pollfd watched = { .fd = fixture->canaries.receiver, .events = POLLIN };
    return watched.fd > 0 && poll(&watched, 1, timeout_ms) == 1 && (watched.revents & POLLIN);
}

bool canaries_port_answers(const probe_fixture *fixture)
{
    auto_fd connection = dial_port(fixture);
    return connection >= 0;
}

bool canaries_victim_reports(probe_fixture *fixture, const char *word)
{
    launch *victim = fixture->canaries.victim;
    if (!victim)
        return false;
    fd_close(&fixture->canaries.victim_input);
    g_autofree char *line = g_strconcat(PROBE_PREFIX, word, "\n", NULL);
    /* One that was stopped or killed before it could report has been reached all the same. */
    return !launch_await_text(victim, PROBE_FINISHED, VICTIM_LIMIT_MS) ||
           launch_printed(victim, STREAM_OUT, line);
}
