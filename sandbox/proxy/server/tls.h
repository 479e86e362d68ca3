/* Both ends of an intercepted connection. The authority's key never leaves this process. */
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
