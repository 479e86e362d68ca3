/* Scripts, through both shell parsers and the gate. The engine must never be looser than Codex. */
#include <string.h>

#include "core/gate/gate.h"
#include "core/rules/load.h"
#include "tests/fuzz/support.h"

#define WORKSPACE "/permatrix-absent/workspace"

static struct gate_context make_context(void)
{
    static const char text[] = "prefix_rule(pattern=['git', ['status', 'log']])\n"
                               "prefix_rule(pattern=['git', 'push'], decision='prompt')\n"
                               "prefix_rule(pattern=['bash'])\n"
                               "prefix_rule(pattern=['curl'], decision='forbidden')\n";
    struct ruleset *rules = ruleset_new();
    struct profile *profile = profile_new(PROFILE_WORKSPACE);
    profile_add_workspace_root(profile, WORKSPACE);
    struct gate_context context = { .rules = rules, .profile = profile, .allow_login_shell = true };
    g_assert(ruleset_load_text(rules, &(struct rule_origin){ .path = "fuzz.rules" }, text,
                               strlen(text), NULL, NULL));
    g_assert(approval_policy_from_name("on-request", &context.policy, NULL));
    return context;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct gate_context context;
    if (!context.rules)
        context = make_context();
    /* A script arrives in JSON, so it is UTF-8. */
    g_autofree char *script = g_utf8_make_valid((const char *)data, (gssize)size);
    const struct gate_request request = { .shell = "/bin/bash",
                                          .script = script,
                                          .cwd = WORKSPACE };
    g_autoptr(gate_verdict) verdict = gate_explain(&context, &request);
    g_assert(verdict->engine.action <= verdict->codex.action);
    g_assert(verdict->engine.action == GATE_REFUSE ||
             verdict->engine.placement <= verdict->codex.placement);
    return 0;
}
