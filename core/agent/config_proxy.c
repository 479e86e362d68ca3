#include "core/agent/config_proxy.h"

#include "core/gate/configured.h"

struct proxy *config_start_proxy(config *config, const struct ruleset *rules,
                                 const struct proxy_options *options, GError **error)
{
    g_autoptr(ruleset) loaded = rules ? NULL : gate_load_rules(config, NULL, error);
    rules = rules ? rules : loaded;
    if (!rules)
        return NULL;
    g_auto(GStrv) allowed = ruleset_hosts(rules, DECISION_ALLOW);
    g_auto(GStrv) denied = ruleset_hosts(rules, DECISION_FORBIDDEN);

    struct proxy_options whole = options ? *options : (struct proxy_options){ 0 };
    whole.settings = whole.settings ? whole.settings : config->proxy_settings;
    whole.allowed = (const char *const *)allowed;
    whole.denied = (const char *const *)denied;
    whole.home = config->home;
    return proxy_start(&whole, error);
}
