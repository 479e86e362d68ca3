#include "sandbox/proxy/environment.h"

/* clang-format off */
static const char *const HTTP_NAMES[] = {
    "HTTP_PROXY", "HTTPS_PROXY", "WS_PROXY", "WSS_PROXY",
    "http_proxy", "https_proxy", "ws_proxy", "wss_proxy",
    "NPM_CONFIG_PROXY", "NPM_CONFIG_HTTP_PROXY", "NPM_CONFIG_HTTPS_PROXY",
    "npm_config_proxy", "npm_config_http_proxy", "npm_config_https_proxy",
    "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "BUNDLE_HTTP_PROXY", "BUNDLE_HTTPS_PROXY",
    "DOCKER_HTTP_PROXY", "DOCKER_HTTPS_PROXY", "PIP_PROXY", NULL,
};
static const char *const SOCKS_NAMES[] = {
    "ALL_PROXY", "FTP_PROXY", "all_proxy", "ftp_proxy", NULL,
};
static const char *const BYPASS_NAMES[] = {
    "NO_PROXY", "no_proxy", "NPM_CONFIG_NOPROXY", "npm_config_noproxy", "BUNDLE_NO_PROXY", NULL,
};
static const char *const TRUST_NAMES[] = {
    "SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO", "PIP_CERT", "CARGO_HTTP_CAINFO", "NPM_CONFIG_CAFILE", "npm_config_cafile",
    "BUNDLE_SSL_CA_CERT", "DENO_CERT", "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
    "CODEX_CA_CERTIFICATE", NULL,
};
/* clang-format on */

#define LOCAL_RANGES "localhost,127.0.0.1,::1,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16"

static void set(GStrv *envp, const char *name, const char *value)
{
    *envp = g_environ_setenv(*envp, name, value, TRUE);
}

static void set_all(GStrv *envp, const char *const *names, const char *value)
{
    for (; *names; names++)
        set(envp, *names, value);
}

GStrv proxy_variables(const char *const *envp, const struct proxy_whereabouts *proxy)
{
    GStrv result = g_strdupv((GStrv)envp);
    g_autofree char *http = g_strconcat("http://", proxy->http, NULL);
    g_autofree char *socks = proxy->socks ? g_strconcat("socks5h://", proxy->socks, NULL) : NULL;
    set_all(&result, HTTP_NAMES, http);
    set_all(&result, SOCKS_NAMES, socks ? socks : http);
    set_all(&result, BYPASS_NAMES, proxy->allow_local ? LOCAL_RANGES : "");
    if (proxy->trust_file)
        set_all(&result, TRUST_NAMES, proxy->trust_file);
    set(&result, "NODE_USE_ENV_PROXY", "1");
    set(&result, "ELECTRON_GET_USE_PROXY", "true");
    set(&result, "CODEX_NETWORK_PROXY_ACTIVE", "1");
    set(&result, "CODEX_NETWORK_ALLOW_LOCAL_BINDING", proxy->allow_local ? "1" : "0");
    return result;
}
