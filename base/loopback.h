/* Listening on the loopback interface. */
#pragma once

#include <glib.h>

/* A non-blocking TCP listener on 127.0.0.1, or -1. With *port 0 it takes a free one and sets it. */
int loopback_listen(unsigned *port, GError **error);
