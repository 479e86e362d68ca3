/*
 * Whether an errand may go ahead. A name is looked up only once it is allowed, since the lookup
 * itself would carry the name, and whatever is spelled out in it, to somebody else's server.
 */
#include "sandbox/proxy/server/connection.h"
#include "sandbox/proxy/server/resolver.h"
#include "sandbox/proxy/server/supervisor.h"

enum {
    LOOKUP_TIMEOUT_S = 2,
    HTTPS_PORT = 443,
};

static bool allows_method(const char *method, const void *policy)
{
    return proxy_policy_judge_method(policy, method) == PROXY_ALLOWED;
}

static enum proxy_verdict judge_errand(const struct connection *connection)
{
    const struct proxy_policy *policy = connection->server->policy;
    if (!proxy_policy_is_limited(policy))
        return PROXY_ALLOWED;
    switch (connection->errand) {
    case ERRAND_REQUEST:
        return http_all_methods(http_reader_head(connection->request), allows_method, policy)
                   ? PROXY_ALLOWED
                   : PROXY_METHOD;
    case ERRAND_SOCKS:
        return connection->destination.port == HTTPS_PORT ? PROXY_ALLOWED : PROXY_OPAQUE;
    case ERRAND_CONNECT:
        break;
    }
    return PROXY_ALLOWED;
}

/* The host and its addresses have passed. */
static enum step proceed(struct connection *connection)
{
    enum proxy_verdict verdict = judge_errand(connection);
    if (verdict != PROXY_ALLOWED)
        return refuse_by_policy(connection, verdict);
    /* The origin of an intercepted connection hears nothing until a request has passed too. */
    if (connection->errand != ERRAND_REQUEST && proxy_policy_is_limited(connection->server->policy))
        return tunnel_grant(connection);
    return dial_begin(connection);
}

static enum step judge_addresses(struct connection *connection, GArray *addresses)
{
    const struct proxy_policy *policy = connection->server->policy;
    if (connection->addresses)
        g_array_unref(connection->addresses);
    connection->addresses = addresses;
    if (!addresses || addresses->len == 0)
        return proxy_policy_allows_local(policy)
                   ? refuse_origin(connection, "the name does not resolve")
                   : refuse_by_policy(connection, PROXY_LOCAL);
    for (guint i = 0; i < addresses->len; i++) {
        enum proxy_verdict verdict = proxy_policy_judge_address(
            policy, &connection->destination.host, &g_array_index(addresses, struct address, i));
        if (verdict != PROXY_ALLOWED)
            return refuse_by_policy(connection, verdict);
    }
    return proceed(connection);
}

static enum step await_addresses(struct connection *connection)
{
    GQueue *waiters;
    GArray *addresses =
        resolver_find(connection->server->resolver, connection->destination.host.name, &waiters);
    if (!addresses && !connection->timed_out)
        return connection_join(connection, waiters);
    return judge_addresses(connection, addresses);
}

static enum step find_addresses(struct connection *connection)
{
    const struct host *host = &connection->destination.host;
    if (connection->origin) /* kept from the last request, which went to the same place */
        return proceed(connection);
    if (!host->is_address)
        return connection_enter(connection, await_addresses, LOOKUP_TIMEOUT_S);
    GArray *literal = g_array_new(FALSE, FALSE, sizeof(struct address));
    return judge_addresses(connection, g_array_append_val(literal, host->address));
}

static enum step act_on_answer(struct connection *connection)
{
    return connection->approved ? find_addresses(connection)
                                : refuse_by_policy(connection, PROXY_UNLISTED);
}

enum step admission_begin(struct connection *connection)
{
    struct server *server = connection->server;
    if (connection->intercepted)
        return proceed(connection);
    enum proxy_verdict verdict =
        proxy_policy_judge_host(server->policy, &connection->destination.host);
    if (verdict == PROXY_ALLOWED)
        return find_addresses(connection);

    /* Nobody is asked about what would be refused even after a yes. */
    GQueue *waiters = NULL;
    if (verdict == PROXY_UNLISTED && server->supervisor &&
        judge_errand(connection) == PROXY_ALLOWED)
        waiters = supervisor_ask(server->supervisor, connection);
    if (!waiters)
        return refuse_by_policy(connection, verdict);
    connection->approved = false;
    connection_enter(connection, act_on_answer, 0);
    return connection_join(connection, waiters);
}
