/* A confined command whose whole network is the proxy. */
#include "sandbox/proxy/proxy.h"

/* On Linux the command's network namespace is its own, so the ports are always free. */
#define LOOPBACK(port) "127.0.0.1:" G_STRINGIFY(port)

struct sandbox_process *proxy_spawn(struct proxy *proxy, const struct sandbox_backend *backend,
                                    const struct profile *profile,
                                    const struct sandbox_request *request, GError **error)
{
    if (!proxy)
        return sandbox_spawn(backend, profile, request, error);
    bool socks = proxy_offers_socks(proxy);
    g_auto(GStrv) envp = proxy_environment(proxy, request->envp, LOOPBACK(SANDBOX_HTTP_PORT),
                                           socks ? LOOPBACK(SANDBOX_SOCKS_PORT) : NULL);
    struct sandbox_request routed = *request;
    routed.envp = (const char *const *)envp;
    routed.proxy_ports[PROXY_HTTP] = SANDBOX_HTTP_PORT;
    routed.proxy_ports[PROXY_SOCKS] = socks ? SANDBOX_SOCKS_PORT : 0;

    /* The certificate is public, so it may show even through a denied home. */
    g_autoptr(permission_profile) widened = profile_copy(profile);
    const char *trust_file = proxy_trust_file(proxy);
    if (trust_file && profile_access(profile, trust_file) == ACCESS_DENY)
        profile_add_path(widened, trust_file, ACCESS_READ);

    g_autoptr(sandbox_process) process = sandbox_spawn(backend, widened, &routed, error);
    if (!process)
        return NULL;
    /* The command is running by now. If the proxy has ended, it simply has no network. */
    proxy_serve(proxy, PROXY_HTTP, sandbox_process_take_listener(process, PROXY_HTTP), NULL);
    if (socks)
        proxy_serve(proxy, PROXY_SOCKS, sandbox_process_take_listener(process, PROXY_SOCKS), NULL);
    return g_steal_pointer(&process);
}
