/* Listening on the loopback interface. */
#pragma once

#include <glib.h>

/* A non-blocking TCP listener on 127.0.0.1, or -1. With *port 0 it takes a free one and sets it. */
int loopback_listen(unsigned *port, GError **error);

/* The same on every IPv4 address: for a network namespace that has no interface but loopback. */
int loopback_listen_everywhere(unsigned *port, GError **error);
