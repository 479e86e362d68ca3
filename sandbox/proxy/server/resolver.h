/* Names to addresses by the system's own resolver, on threads, remembered for a few seconds. */
#pragma once

#include <event2/event.h>
#include <glib.h>

#include "sandbox/proxy/host.h"

struct resolver;

/* wake is called, from the event loop, with the data of each waiter whose lookup has ended. */
struct resolver *resolver_new(struct event_base *base, void (*wake)(void *), GError **error);

/*
 * Returns a new reference to an array of struct address, which is empty if the lookup failed.
 * While it is under way the result is NULL and *waiters is the queue to join; ask again when woken.
 */
GArray *resolver_find(struct resolver *resolver, const char *name, GQueue **waiters);
