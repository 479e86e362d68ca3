/*
 * Both ends of an intercepted connection. The authority's key never leaves this process.
 *
 * In limited mode the proxy ends TLS for every CONNECT, and for SOCKS5 to port 443. A request
 * inside may name no other host. `Upgrade` is dropped, and `X-HTTP-Method-Override` and its like
 * count as the method. The authority's certificate lies under $CODEX_HOME/proxy/ for as long as the
 * proxy runs, and the command can read it under any profile.
 */
#pragma once

#include <glib.h>
#include <openssl/ssl.h>
#include <stdbool.h>

#include "sandbox/proxy/host.h"

struct tls;
struct tls *tls_new(void);

/* Makes an authority and writes its certificate to a new file in folder, whose path is returned. */
char *tls_make_authority(struct tls *tls, const char *folder, GError **error);

/* A session that poses as the host, by that authority. NULL on failure. */
SSL *tls_session_as(struct tls *tls, const struct host *host);

/* A session whose handshake fails unless the system's trust store vouches for the host. */
SSL *tls_session_to(struct tls *tls, const struct host *host);

/* Why a handshake failed. */
const char *tls_fault(const SSL *session);
