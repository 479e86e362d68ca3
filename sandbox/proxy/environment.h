/*
 * The variables that send clients to the proxy and make them trust it. Pure.
 *
 *   Set in the command                                   To
 *   --------------------------------------------------   ------------------------------------------
 *   HTTP_PROXY, HTTPS_PROXY, WS_PROXY, WSS_PROXY,        The HTTP listener
 *    their lower-case forms, and those of npm, Yarn,
 *    Bundler, Docker and pip
 *   ALL_PROXY, FTP_PROXY, and in lower case              socks5h:// and the SOCKS5 listener
 *   NO_PROXY and its like                                Empty; with allow_local_binding, loopback
 *                                                        and the private ranges
 *   SSL_CERT_FILE, CURL_CA_BUNDLE, REQUESTS_CA_BUNDLE,   In limited mode, the certificate
 *    NODE_EXTRA_CA_CERTS, GIT_SSL_CAINFO, and those of
 *    pip, Cargo, npm, Bundler, Deno and gcloud
 *   CODEX_NETWORK_PROXY_ACTIVE, NODE_USE_ENV_PROXY       1
 *   CODEX_NETWORK_ALLOW_LOCAL_BINDING                    0 or 1
 */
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
