#include "sandbox/proxy/policy.h"

#include <string.h>

#include "base/error.h"
#include "sandbox/glob.h"

/* The two common kinds of pattern are hashed, so that a long list costs a request nothing. */
struct pattern_list {
    GHashTable *exact;
    GHashTable *parents; /* "a.test" for "*.a.test" */
    GPtrArray *globs;
};

struct proxy_policy {
    struct pattern_list allow, deny;
    bool limited, allow_local;
};

static void list_init(struct pattern_list *list)
{
    list->exact = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    list->parents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    list->globs = g_ptr_array_new_with_free_func(g_free);
}

static void list_clear(struct pattern_list *list)
{
    g_hash_table_unref(list->exact);
    g_hash_table_unref(list->parents);
    g_ptr_array_unref(list->globs);
}

static bool list_matches(const struct pattern_list *list, const char *name)
{
    if (g_hash_table_contains(list->exact, name))
        return true;
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
        if (g_hash_table_contains(list->parents, dot + 1))
            return true;
    for (guint i = 0; i < list->globs->len; i++)
        if (path_glob_match(list->globs->pdata[i], name))
            return true;
    return false;
}

/* Clients send international names in their ASCII form. */
static bool parse_literal(const char *text, struct host *host)
{
    bool international = g_utf8_validate(text, -1, NULL) && g_hostname_is_non_ascii(text);
    g_autofree char *ascii = international ? g_hostname_to_ascii(text) : NULL;
    if (ascii)
        text = ascii;
    uint16_t port;
    return host_parse_with_port(text, strlen(text), host, &port);
}

/* Lower case, without port or final dots. NULL unless it is a glob that some host could match. */
static char *normalise_glob(const char *text)
{
    g_autofree char *glob = g_ascii_strdown(text, -1);
    char *colon = strchr(glob, ':');
    if (colon && colon[1 + strspn(colon + 1, "0123456789")] == '\0')
        *colon = '\0';
    size_t length = strlen(glob);
    while (length > 0 && glob[length - 1] == '.')
        glob[--length] = '\0';
    if (!strpbrk(glob, GLOB_SPECIALS) || glob[0] == '.' || strstr(glob, "..") ||
        length > HOST_MAX_LENGTH || !strchr(glob, '[') != !strchr(glob, ']') ||
        strspn(glob, "abcdefghijklmnopqrstuvwxyz0123456789-_.:!^" GLOB_SPECIALS) < length)
        return NULL;
    /* Every star crosses dots, so a run of them says no more than one. */
    char *end = glob;
    for (const char *next = glob; *next; next++)
        if (next[0] != '*' || next[1] != '*')
            *end++ = *next;
    *end = '\0';
    return g_steal_pointer(&glob);
}

static bool list_add(struct pattern_list *list, const char *pattern)
{
    struct host host;
    if (g_str_has_prefix(pattern, "**.") && !g_str_has_prefix(pattern + 3, "**.")) {
        if (!list_add(list, pattern + 1))
            return false;
        pattern += 3;
        /* An exact entry would open a local host, which no wildcard may do. */
        if (parse_literal(pattern, &host) && host_is_local(&host)) {
            g_ptr_array_add(list->globs, g_strdup(host.name));
            return true;
        }
    }
    if (parse_literal(pattern, &host)) {
        g_hash_table_add(list->exact, g_strdup(host.name));
    } else if (g_str_has_prefix(pattern, "*.") && parse_literal(pattern + 2, &host) &&
               !host.is_address) {
        g_hash_table_add(list->parents, g_strdup(host.name));
    } else {
        char *glob = normalise_glob(pattern);
        if (!glob)
            return false;
        g_ptr_array_add(list->globs, glob);
    }
    return true;
}

static bool add_domain(struct proxy_policy *policy, const char *written, const char *action,
                       GError **error)
{
    g_autofree char *pattern = g_strstrip(g_strdup(written));
    bool allows = g_strcmp0(action, "allow") == 0;
    if (!allows && g_strcmp0(action, "deny") != 0)
        return error_set(error, "network domain '%s' must be \"allow\" or \"deny\"", written);
    struct pattern_list *list = allows ? &policy->allow : &policy->deny;
    if (!list_add(list, pattern))
        return error_set(error,
                         "network domain '%s' can match no host; write a name, an address, "
                         "*.NAME or **.NAME, without a scheme, path or mask",
                         written);
    if (!allows && list->globs->len > 0 &&
        strcmp(list->globs->pdata[list->globs->len - 1], "*") == 0)
        return error_set(error,
                         "network domain '%s' would deny the allowed hosts too; remove it, since "
                         "whatever is not allowed is blocked",
                         written);
    return true;
}

struct proxy_policy *proxy_policy_new(const json_t *settings, GError **error)
{
    g_autoptr(proxy_policy) policy = g_new0(struct proxy_policy, 1);
    list_init(&policy->allow);
    list_init(&policy->deny);
    policy->allow_local = json_is_true(json_object_get(settings, "allow_local_binding"));

    const char *mode = json_get_string(settings, "mode");
    policy->limited = g_strcmp0(mode, "limited") == 0;
    if (mode && !policy->limited && strcmp(mode, "full") != 0) {
        error_set(error, "network mode '%s' is unknown; use full or limited", mode);
        return NULL;
    }

    const char *pattern;
    json_t *action;
    json_object_foreach (json_object_get(settings, "domains"), pattern, action)
        if (!add_domain(policy, pattern, json_string_value(action), error))
            return NULL;
    return g_steal_pointer(&policy);
}

void proxy_policy_free(struct proxy_policy *policy)
{
    if (!policy)
        return;
    list_clear(&policy->allow);
    list_clear(&policy->deny);
    g_free(policy);
}

void proxy_settings_add(json_t *settings, const char *const *allowed, const char *const *denied)
{
    if (!json_object_get(settings, "domains"))
        json_object_set_new(settings, "domains", json_object());
    json_t *domains = json_object_get(settings, "domains");
    /* Unchecked, so that bytes which are not UTF-8 are reported by the policy, not dropped here. */
    for (; allowed && *allowed; allowed++)
        if (!json_object_get(domains, *allowed))
            json_object_set_new_nocheck(domains, *allowed, json_string("allow"));
    for (; denied && *denied; denied++)
        json_object_set_new_nocheck(domains, *denied, json_string("deny"));
}

bool proxy_pattern_check(const char *pattern, const char *action, GError **error)
{
    g_autoptr(proxy_policy) empty = proxy_policy_new(NULL, NULL);
    return add_domain(empty, pattern, action, error);
}

bool proxy_policy_is_limited(const struct proxy_policy *policy)
{
    return policy->limited;
}

bool proxy_policy_allows_local(const struct proxy_policy *policy)
{
    return policy->allow_local;
}

static bool list_names(const struct pattern_list *list, const char *name)
{
    return g_hash_table_contains(list->exact, name);
}

static bool denies_address(const struct proxy_policy *policy, const struct address *address,
                           bool (*covers)(const struct pattern_list *, const char *))
{
    struct address unwrapped = address_unwrap(address);
    struct host outer, inner;
    host_from_address(address, &outer);
    host_from_address(&unwrapped, &inner);
    return covers(&policy->deny, outer.name) || covers(&policy->deny, inner.name);
}

static bool may_be_local(const struct proxy_policy *policy, const struct host *host)
{
    return policy->allow_local || (host_is_local(host) && list_names(&policy->allow, host->name));
}

enum proxy_verdict proxy_policy_judge_host(const struct proxy_policy *policy,
                                           const struct host *host)
{
    if (host->is_address ? denies_address(policy, &host->address, list_matches)
                         : list_matches(&policy->deny, host->name))
        return PROXY_DENIED;
    if (host_is_local(host) && !may_be_local(policy, host))
        return PROXY_LOCAL;
    return list_matches(&policy->allow, host->name) ? PROXY_ALLOWED : PROXY_UNLISTED;
}

enum proxy_verdict proxy_policy_judge_address(const struct proxy_policy *policy,
                                              const struct host *host,
                                              const struct address *address)
{
    /* By exact entries only: a glob such as "[0-9]*" is about what clients may name. */
    if (denies_address(policy, address, list_names))
        return PROXY_DENIED;
    return address_is_public(address) || may_be_local(policy, host) ? PROXY_ALLOWED : PROXY_LOCAL;
}

enum proxy_verdict proxy_policy_judge_method(const struct proxy_policy *policy, const char *method)
{
    static const char *const reading[] = { "GET", "HEAD", "OPTIONS", NULL };
    return !policy->limited || g_strv_contains(reading, method) ? PROXY_ALLOWED : PROXY_METHOD;
}
