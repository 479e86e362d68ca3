/*
 * Which hosts, addresses and methods the proxy lets through (docs/engine/proxy.md). Pure.
 *
 * The first row that applies decides.
 *
 *   Test                                         reason               x-proxy-error
 *   ------------------------------------------   ------------------   ------------------------
 *   The host matches a deny pattern              denied               blocked-by-denylist
 *   It is localhost or an address that is not    not_allowed_local    blocked-by-allowlist
 *    public, and has no exact allow entry
 *   It matches no allow pattern, and nobody      not_allowed          blocked-by-allowlist
 *    approves it. An empty list allows nothing
 *   Its name leads to an address that has an     denied               blocked-by-denylist
 *    exact deny entry
 *   Its name leads to any address that is not    not_allowed_local    blocked-by-allowlist
 *    public, or to none within 2 s
 *   Limited mode, and the method is not GET,     method_not_allowed   blocked-by-method-policy
 *    HEAD or OPTIONS
 *   Limited mode, and SOCKS5 to a port other     mitm_required
 *    than 443
 *
 * A name is looked up only once it is allowed, and the proxy connects to the very addresses that it
 * judged. Every request on a connection is judged.
 *
 *   Pattern                             Matches
 *   ---------------------------------   -----------------------------------------------------------
 *   a.test, 10.0.0.5, [::1]             That host, on any port. Case, a port and final dots are
 *                                       dropped; international names are converted
 *   *.a.test                            Subdomains at any depth, but not a.test
 *   **.a.test                           Those, and a.test
 *   api-*.test, host?.test, [ab].test   As a glob, in which * and ? also match dots
 *   *                                   Every public host. As a deny it is an error, since it would
 *                                       beat every allow
 *
 * A pattern that could match no host, such as a URL, a CIDR mask or `{a,b}.test`, is an error, and
 * the command does not start. Each `network_rule` that allows or forbids adds its host to a list; a
 * deny in either place wins.
 *
 * Addresses are compared in one spelling: `127.1`, `0x7f000001` and `[::ffff:127.0.0.1]` are all
 * `127.0.0.1`. These are not public:
 *
 *   Family   Ranges
 *   ------   --------------------------------------------------------------------------------------
 *   IPv4     0/8 10/8 100.64/10 127/8 169.254/16 172.16/12 192.0.0/24 192.0.2/24 192.168/16
 *            198.18/15 198.51.100/24 203.0.113/24 224/4 240/4
 *   IPv6     All outside 2000::/3, and 2001::/32 2001:2::/48 2001:db8::/32 3fff::/20. Mapped,
 *            compatible, NAT64 and 6to4 addresses count as the IPv4 address in them
 */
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
