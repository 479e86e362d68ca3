/*
 * Worlds: the places where cells run.
 *
 * An isolated world has its own user, mount, pid, IPC and network namespaces. The host's files are
 * read-only there, homes and service sockets are out of sight, and only the root folder, /tmp and
 * /dev/shm can be written. Its first process runs the body as pid 1 and uid 1000, and holds
 * capabilities over that world alone; whatever it executes holds none.
 *
 * Where the host refuses namespaces, a traced world takes its place. Landlock, seccomp and ptrace
 * keep the same promises there, but nothing can be mounted, and the body has the caller's uid.
 *
 * A plain world is only a scratch folder on the host, and confines nothing.
 *
 *   In a world with
 *    namespaces
 *   ----------------   ----------------------------------------------------------------------------
 *   Writable           /world, /tmp and /dev/shm, all on tmpfs
 *   Read-only          The host's other files. The kernel locks these mounts against remounting
 *   Out of sight       The caller's home, /home, /root, /run, /var, /srv, /mnt, /media, /boot,
 *                      /sys, devices, and every socket that /proc/net/unix listed by its full path
 *                      when the world was made
 *   Visible wherever   The target's folder (or its node_modules tree), a script's interpreter,
 *    they lie          permatrix, and --expose paths
 *   Its own            Folders named canary in /etc, /opt, /srv and /var, which some cells make
 *                      writable; /proc, /dev, the passwd, profile and hosts files, /etc/codex,
 *                      loopback, and a bare environment
 *   User               1000, with no capabilities. Under root the real user is 65534, and the
 *                      target's files that only root can read are copied in
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

enum world_kind {
    WORLD_ISOLATED,
    WORLD_PLAIN,
    WORLD_TRACED,
};

struct world_spec {
    enum world_kind kind;
    /* Both lists are NULL-terminated, or NULL. */
    const char *const *exposed;   /* real host paths that stay readable wherever they lie */
    const char *const *etc_names; /* /etc/NAME is whatever the body puts at ROOT/etc/NAME */
};

/* A world as its body sees it. */
struct world {
    enum world_kind kind;
    const char *root; /* empty, writable, and not under /tmp */
    int channel;      /* a stream socket to the world's maker */
};

/* A world as its maker sees it. */
typedef struct world_handle {
    pid_t pid;
    int channel;
    char *scratch; /* private */
} world_handle;

/* The kind that this host gives to a spec of that kind. Found once, by making a world. */
enum world_kind world_kind_given(enum world_kind wanted);

/* Why this host gives a traced world and how to get an isolated one, or NULL if it does not. */
char *world_explain_tracing(void);

typedef void world_body(const struct world *world, const void *data);

/*
 * Forks, makes the world, and runs the body in it with a bare environment, /dev/null as stdin and
 * stdout, and none of the caller's other descriptors but stderr. The world dies with the caller.
 * An error says why this host cannot provide one, and what to do.
 */
world_handle *world_start(const struct world_spec *spec, world_body *body, const void *data,
                          GError **error);

/* Ends every process of the world, waits for that, and removes its files. */
void world_stop(world_handle *handle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(world_handle, world_stop)

/* For the body: kills and reaps every process that it, or its children, started. */
void world_end_processes(const struct world *world);

/* For the body: reaps those that have ended, and tells whether any is left. */
bool world_has_processes(void);

/* Whether this host can provide a world of that kind, found by making one. */
bool world_check(enum world_kind kind, GError **error);
