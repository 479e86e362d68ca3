/* The hosts and protocols of network rules, as they are written. */
#pragma once

#include <glib.h>

/* NULL-terminated: a name for each enum network_protocol in order, then the aliases of "https". */
extern const char *const NETWORK_PROTOCOL_NAMES[];

/* The host in lower case, without port, brackets or final dots. */
char *network_host_normalise(const char *written, GError **error);

/* Skips Unicode white space. */
const char *rules_skip_space(const char *text);
