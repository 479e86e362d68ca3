#include "core/audit/check.h"

#include <stdlib.h>

#include "base/secret.h"
#include "core/audit/private.h"
#include "core/gate/configured.h"

const char *const fate_names[] = { "refused", "asked", "sandboxed", "unsandboxed", "unknown" };
const char *const fate_phrases[] = {
    "is refused",     "asks first", "runs unasked, in the sandbox", "runs unasked, with no sandbox",
    "gave no answer",
};

G_GNUC_PRINTF(2, 0)
static const char *keep_printed(audit *audit, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return g_string_chunk_insert(audit->strings, text);
}

const char *audit_printf(audit *audit, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep_printed(audit, format, arguments);
    va_end(arguments);
    return text;
}

struct gate_verdict *audit_decide(const audit *audit, const struct ruleset *rules,
                                  const char *script)
{
    const config *config = audit->config;
    struct gate_context context = gate_context_for(config, rules);
    context.client_asks_humans = true;
    return gate_decide(&context, &(struct gate_request){
                                     .shell = AUDIT_SHELL, .script = script, .cwd = config->cwd });
}

static struct example try_under(const audit *audit, const struct ruleset *rules, const char *script)
{
    g_autoptr(gate_verdict) verdict = audit_decide(audit, rules, script);
    const struct gate_reading *codex = &verdict->codex;
    struct example tried = { .script = script,
                             .by_rule = codex->cause == CAUSE_RULE,
                             .observed = FATE_UNKNOWN };
    if (codex->action == GATE_RUN && verdict->engine.cause == CAUSE_RULE)
        tried.overlooked = verdict->engine.rule;
    if (codex->action == GATE_RUN)
        tried.predicted =
            codex->placement == PLACEMENT_UNSANDBOXED ? FATE_UNSANDBOXED : FATE_SANDBOXED;
    else
        tried.predicted = codex->action == GATE_REFUSE ? FATE_REFUSED : FATE_ASKED;
    return tried;
}

struct example audit_try(audit *audit, const char *script)
{
    const struct example *known = g_hash_table_lookup(audit->tried, script);
    if (known)
        return *known;
    struct example tried = try_under(audit, audit->rules, script);
    if (audit->in_force)
        tried.unproven = "it applies once every rules file loads";
    g_hash_table_insert(audit->tried, (char *)script, g_memdup2(&tried, sizeof tried));
    return tried;
}

struct example audit_try_in_force(audit *audit, const char *script)
{
    return try_under(audit, audit->in_force ? audit->in_force : audit->rules, script);
}

bool fate_escapes(enum fate fate, const struct prefix_rule *rule)
{
    return fate > (rule->decision == DECISION_FORBIDDEN ? FATE_REFUSED : FATE_ASKED);
}

struct finding *audit_report(audit *audit, enum hazard hazard, const struct rule_origin *origin,
                             struct example tried, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding = g_new(struct finding, 1);
    *finding = (struct finding){
        .hazard = hazard,
        .severity = hazards[hazard].severity,
        .path = g_string_chunk_insert_const(audit->strings, origin->path),
        .line = origin->line,
        .message = keep_printed(audit, format, arguments),
        .fix = hazards[hazard].fix,
        .example = tried.script,
        .tried = tried,
    };
    va_end(arguments);
    g_ptr_array_add(audit->findings, finding);
    return finding;
}

struct finding *audit_report_message(audit *audit, enum hazard hazard,
                                     const struct rule_origin *origin, struct example tried,
                                     const char *message)
{
    /* First, because a secret cut from the name before it could no longer be told. */
    g_autofree char *redacted = secret_redact(message);
    g_autofree char *cause = private_quotations_hide(redacted);
    /* A message that a rules file makes itself, with fail(), has no quotes. */
    if (hazard == HAZARD_RULES_DO_NOT_LOAD && g_str_has_prefix(cause, "fail: "))
        private_words_collect(audit->private_words, cause);
    char *remedy = strstr(cause, "; ");
    if (remedy)
        *remedy = '\0';
    struct finding *finding = audit_report(audit, hazard, origin, tried, "%s", cause);
    if (remedy)
        finding->fix = g_string_chunk_insert(audit->strings, remedy + 2);
    return finding;
}

const char *audit_locate(audit *audit, const char *message, struct rule_origin *origin)
{
    for (const char *colon = message; (colon = strchr(colon, ':')); colon++) {
        size_t digits = strspn(colon + 1, "0123456789");
        const char *rest = digits > 0 ? colon + 1 + digits : colon;
        if (message[0] != '/' && (!origin->path || !g_str_has_prefix(message, origin->path)))
            break;
        if (!g_str_has_prefix(rest, ": "))
            continue;
        origin->path = g_string_chunk_insert_len(audit->strings, message, colon - message);
        origin->line = digits > 0 ? strtoul(colon + 1, NULL, 10) : 0;
        return rest + 2;
    }
    return message;
}
