#include "sandbox/proxy/server/resolver.h"

#include <glib-unix.h>
#include <netdb.h>

#include "base/fd.h"

enum {
    MAX_THREADS = 32,
    REMEMBER_S = 5,
    MAX_QUEUED_S = 2,
};

struct resolver {
    struct event_base *base;
    struct event *finished;
    int finished_pipe[2]; /* carries pointers to lookups */
    GThreadPool *threads;
    GHashTable *lookups; /* by name */
    void (*wake)(void *);
};

struct lookup {
    struct resolver *resolver;
    char *name;
    gint64 queued_at_us;
    GArray *addresses; /* the thread's until done */
    bool done;
    GQueue waiters;
};

static void look_up(void *job, void *data G_GNUC_UNUSED)
{
    struct lookup *lookup = job;
    /* Behind a dead name server the queue would otherwise grow without end. */
    bool abandoned = g_get_monotonic_time() - lookup->queued_at_us > MAX_QUEUED_S * G_USEC_PER_SEC;
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
    struct addrinfo *found;
    if (!abandoned && getaddrinfo(lookup->name, NULL, &hints, &found) == 0) {
        for (const struct addrinfo *each = found; each; each = each->ai_next) {
            struct address address = address_from_socket(each->ai_addr);
            g_array_append_val(lookup->addresses, address);
        }
        freeaddrinfo(found);
    }
    fd_write_all(lookup->resolver->finished_pipe[1], &job, sizeof job);
}

static void forget(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    struct lookup *lookup = data;
    g_hash_table_remove(lookup->resolver->lookups, lookup->name);
    g_array_unref(lookup->addresses);
    g_free(lookup->name);
    g_free(lookup);
}

static void on_finished(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    struct resolver *resolver = data;
    void *job;
    if (read(fd, &job, sizeof job) != sizeof job)
        return;
    struct lookup *lookup = job;
    lookup->done = true;
    /* Each waiter leaves the queue when woken. */
    while (lookup->waiters.head)
        resolver->wake(lookup->waiters.head->data);
    const struct timeval lifetime = { .tv_sec = lookup->addresses->len ? REMEMBER_S : 0 };
    event_base_once(resolver->base, -1, EV_TIMEOUT, forget, lookup, &lifetime);
}

struct resolver *resolver_new(struct event_base *base, void (*wake)(void *), GError **error)
{
    g_autofree struct resolver *resolver = g_new0(struct resolver, 1);
    if (!g_unix_open_pipe(resolver->finished_pipe, FD_CLOEXEC, error))
        return NULL;
    resolver->base = base;
    resolver->wake = wake;
    resolver->lookups = g_hash_table_new(g_str_hash, g_str_equal);
    resolver->threads = g_thread_pool_new(look_up, NULL, MAX_THREADS, FALSE, NULL);
    resolver->finished =
        event_new(base, resolver->finished_pipe[0], EV_READ | EV_PERSIST, on_finished, resolver);
    event_add(resolver->finished, NULL);
    return g_steal_pointer(&resolver);
}

GArray *resolver_find(struct resolver *resolver, const char *name, GQueue **waiters)
{
    struct lookup *lookup = g_hash_table_lookup(resolver->lookups, name);
    if (!lookup) {
        lookup = g_new(struct lookup, 1);
        *lookup = (struct lookup){
            .resolver = resolver,
            .name = g_strdup(name),
            .queued_at_us = g_get_monotonic_time(),
            .addresses = g_array_new(FALSE, FALSE, sizeof(struct address)),
        };
        g_hash_table_insert(resolver->lookups, lookup->name, lookup);
        g_thread_pool_push(resolver->threads, lookup, NULL);
    }
    *waiters = &lookup->waiters;
    return lookup->done ? g_array_ref(lookup->addresses) : NULL;
}
