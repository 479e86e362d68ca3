/* The variables that send clients to the proxy and make them trust it. Pure. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct proxy_whereabouts {
    const char *http;       /* HOST:PORT */
    const char *socks;      /* or NULL */
    const char *trust_file; /* or NULL */
    bool allow_local;
};

/* A copy of envp, which may be NULL, with those variables set. */
GStrv proxy_variables(const char *const *envp, const struct proxy_whereabouts *proxy);
