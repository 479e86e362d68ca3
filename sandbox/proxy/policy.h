/* Which hosts, addresses and methods the proxy lets through (docs/reference/proxy.md). Pure. */
#pragma once

#include "base/json.h"
#include "sandbox/proxy/host.h"

enum proxy_verdict {
    PROXY_DENIED,
    PROXY_LOCAL,
    PROXY_UNLISTED, /* the only one that an approval can overturn */
    PROXY_METHOD,
    PROXY_OPAQUE, /* limited mode cannot see into this connection */
    PROXY_ALLOWED,
};

struct proxy_policy;

/* Reads "domains", "mode" and "allow_local_binding" of a [permissions.NAME.network] table. */
struct proxy_policy *proxy_policy_new(const json_t *settings, GError **error);
void proxy_policy_free(struct proxy_policy *policy);
typedef struct proxy_policy proxy_policy;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(proxy_policy, proxy_policy_free)

/* Adds to that table's domains. Either NULL-terminated list may be NULL. A deny always stays. */
void proxy_settings_add(json_t *settings, const char *const *allowed, const char *const *denied);

/* Whether one entry of that table would be taken. */
bool proxy_pattern_check(const char *pattern, const char *action, GError **error);

bool proxy_policy_is_limited(const struct proxy_policy *policy);
bool proxy_policy_allows_local(const struct proxy_policy *policy);

/* What can be said before a lookup. An allowed name still needs each of its addresses judged. */
enum proxy_verdict proxy_policy_judge_host(const struct proxy_policy *policy,
                                           const struct host *host);
enum proxy_verdict proxy_policy_judge_address(const struct proxy_policy *policy,
                                              const struct host *host,
                                              const struct address *address);
enum proxy_verdict proxy_policy_judge_method(const struct proxy_policy *policy, const char *method);
