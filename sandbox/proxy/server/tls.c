#include "sandbox/proxy/server/tls.h"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/system.h"

enum {
    DAY_S = 24 * 60 * 60,
    VALID_DAYS = 365,
    MAX_CACHED_CERTIFICATES = 256,
};

struct tls {
    SSL_CTX *as_server, *as_client;
    EVP_PKEY *authority_key, *host_key;
    X509 *authority;
    GHashTable *certificates; /* by host name */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL, SSL_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_free)

struct extension {
    int id;
    const char *value;
};

struct tls *tls_new(void)
{
    struct tls *tls = g_new0(struct tls, 1);
    tls->certificates =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)X509_free);
    return tls;
}

static SSL_CTX *context_new(const SSL_METHOD *method)
{
    SSL_CTX *context = SSL_CTX_new(method);
    if (!context)
        return NULL;
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* Many servers just hang up; HTTP's own framing tells a cut body from a whole one. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                  SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    return context;
}

static bool add_extensions(X509 *certificate, X509 *issuer, const struct extension *extensions)
{
    X509V3_CTX context = { 0 };
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (; extensions->value; extensions++) {
        X509_EXTENSION *extension =
            X509V3_EXT_conf_nid(NULL, &context, extensions->id, extensions->value);
        bool added = extension && X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
        if (!added)
            return false;
    }
    return true;
}

/* Signed by the authority, or by itself while there is none. */
static X509 *issue(const struct tls *tls, const char *common_name, EVP_PKEY *key,
                   const struct extension *extensions)
{
    g_autoptr(X509) certificate = X509_new();
    g_autoptr(BIGNUM) serial = BN_new();
    X509 *issuer = tls->authority ?: certificate;
    bool made = certificate && serial && X509_set_version(certificate, X509_VERSION_3) &&
                BN_rand(serial, 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
                BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) &&
                X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY_S) &&
                X509_gmtime_adj(X509_getm_notAfter(certificate), (long)VALID_DAYS * DAY_S) &&
                X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                           (const unsigned char *)common_name, -1, -1, 0) &&
                X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
                X509_set_pubkey(certificate, key) &&
                add_extensions(certificate, issuer, extensions) &&
                X509_sign(certificate, tls->authority_key, EVP_sha256());
    return made ? g_steal_pointer(&certificate) : NULL;
}

static char *publish(X509 *certificate, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "ca-XXXXXX.pem", NULL);
    auto_fd fd = -1;
    if (g_mkdir_with_parents(folder, 0755) < 0 ||
        (fd = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, 0644)) < 0) {
        error_set_errno(error, "cannot create its certificate in %s", folder);
        return NULL;
    }
    g_autoptr(BIO) file = BIO_new_fd(fd, BIO_NOCLOSE);
    if (!file || !PEM_write_bio_X509(file, certificate)) {
        error_set_errno(error, "cannot write %s", path);
        unlink(path);
        return NULL;
    }
    return g_steal_pointer(&path);
}

char *tls_make_authority(struct tls *tls, const char *folder, GError **error)
{
    static const struct extension extensions[] = {
        { NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
        { NID_key_usage, "critical,keyCertSign,cRLSign" },
        { NID_subject_key_identifier, "hash" },
        { 0, NULL },
    };
    system_hide_memory(); /* it is about to hold the key */
    if (!(tls->authority_key = EVP_EC_gen("P-256")) || !(tls->host_key = EVP_EC_gen("P-256")) ||
        !(tls->authority = issue(tls, "permatrix proxy", tls->authority_key, extensions))) {
        error_set(error, "cannot make a certificate authority: %s",
                  ERR_reason_error_string(ERR_get_error()) ?: "OpenSSL gives no cause");
        return NULL;
    }
    return publish(tls->authority, folder, error);
}

static X509 *certificate_for(struct tls *tls, const struct host *host)
{
    X509 *certificate = g_hash_table_lookup(tls->certificates, host->name);
    if (certificate)
        return certificate;
    g_autofree char *name = g_strconcat(host->is_address ? "IP:" : "DNS:", host->name, NULL);
    const struct extension extensions[] = {
        { NID_basic_constraints, "critical,CA:FALSE" },
        { NID_key_usage, "critical,digitalSignature" },
        { NID_ext_key_usage, "serverAuth" },
        { NID_subject_key_identifier, "hash" },
        { NID_authority_key_identifier, "keyid" },
        { NID_subject_alt_name, name },
        { 0, NULL },
    };
    certificate = issue(tls, "intercepted by permatrix", tls->host_key, extensions);
    if (g_hash_table_size(tls->certificates) == MAX_CACHED_CERTIFICATES)
        g_hash_table_remove_all(tls->certificates);
    if (certificate)
        g_hash_table_insert(tls->certificates, g_strdup(host->name), certificate);
    return certificate;
}

/* With no protocol negotiated, both peers speak HTTP/1.1. */
SSL *tls_session_as(struct tls *tls, const struct host *host)
{
    tls->as_server = tls->as_server ?: context_new(TLS_server_method());
    X509 *certificate = certificate_for(tls, host);
    g_autoptr(SSL) session = SSL_new(tls->as_server);
    if (!certificate || !session || !SSL_use_certificate(session, certificate) ||
        !SSL_use_PrivateKey(session, tls->host_key) || !SSL_set_num_tickets(session, 0))
        return NULL;
    SSL_set_accept_state(session);
    return g_steal_pointer(&session);
}

SSL *tls_session_to(struct tls *tls, const struct host *host)
{
    /* Reading the trust store is slow, and most commands never need it. */
    if (!tls->as_client && (tls->as_client = context_new(TLS_client_method())))
        SSL_CTX_set_default_verify_paths(tls->as_client);
    g_autoptr(SSL) session = SSL_new(tls->as_client);
    if (!session || !SSL_set1_host(session, host->name) ||
        (!host->is_address && !SSL_set_tlsext_host_name(session, host->name)))
        return NULL;
    SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    SSL_set_verify(session, SSL_VERIFY_PEER, NULL);
    SSL_set_connect_state(session);
    return g_steal_pointer(&session);
}

const char *tls_fault(const SSL *session)
{
    long result = SSL_get_verify_result(session);
    return result == X509_V_OK ? "the TLS handshake failed" : X509_verify_cert_error_string(result);
}
