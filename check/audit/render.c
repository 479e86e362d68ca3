#include "check/audit/render.h"

#include "base/secret.h"
#include "base/text.h"
#include "core/audit/private.h"
#include "core/config/sandbox_policy.h"

#define FORMAT_VERSION 1

typedef struct shown_texts {
    GHashTable *private_words;
    GHashTable *safe; /* a text -> the same as it may be shown; many findings share theirs */
} shown_texts;

static shown_texts *shown_texts_new(const audit *audit)
{
    shown_texts *known = g_new(shown_texts, 1);
    known->private_words = audit->private_words;
    known->safe = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return known;
}

static void shown_texts_free(shown_texts *known)
{
    g_hash_table_unref(known->safe);
    g_free(known);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shown_texts, shown_texts_free)

/* Every text of the user's passes through here. The result is borrowed, and NULL for NULL. */
static const char *shown(shown_texts *known, const char *text)
{
    char *safe = text ? g_hash_table_lookup(known->safe, text) : NULL;
    if (text && !safe) {
        g_autofree char *redacted = secret_redact(text);
        g_autofree char *hidden = private_words_hide(known->private_words, redacted);
        g_hash_table_insert(known->safe, g_strdup(text), safe = text_one_line(hidden));
    }
    return safe;
}

static const char *proof_of(const audit *audit, const struct example *tried)
{
    if (!audit->target || !tried->script)
        return NULL;
    if (tried->observed == FATE_UNKNOWN)
        return "unproven";
    return tried->observed == tried->predicted ? "confirmed" : "differs";
}

static const char *profile_name(const config *config)
{
    return config->profile_name ? config->profile_name : sandbox_mode_of(config->profile);
}

static const char *fate_name(enum fate fate)
{
    return fate == FATE_UNKNOWN ? NULL : fate_names[fate];
}

/* What the example does, in words; NULL if that is not known. */
static char *outcome_text(const audit *audit, const struct example *tried)
{
    if (!tried->script)
        return NULL;
    const char *predicted = fate_phrases[tried->predicted];
    if (!audit->target)
        return g_strdup_printf("in Codex it %s", predicted);
    if (tried->observed == FATE_UNKNOWN)
        return g_strdup_printf("in Codex it %s (not proved: %s)", predicted, tried->unproven);
    if (tried->observed == tried->predicted)
        return g_strdup_printf("it %s (confirmed on %s)", predicted, audit->target);
    return g_strdup_printf("on %s it %s, although the prediction for Codex is that it %s",
                           audit->target, fate_phrases[tried->observed], predicted);
}

/* Findings are sorted, so those to show come first. */
static const struct finding *finding_at(const audit *audit, size_t index, enum severity lowest)
{
    const struct finding *finding =
        index < audit->findings->len ? audit->findings->pdata[index] : NULL;
    return finding && finding->severity <= lowest ? finding : NULL;
}

static void append_count(GString *text, size_t count, const char *noun, const char *after)
{
    findings_append_count(text, count, noun);
    g_string_append(text, after);
}

static void append_summary(shown_texts *known, GString *text, const audit *audit,
                           enum severity lowest)
{
    const config *config = audit->config;
    const char *profile = shown(known, profile_name(config));
    append_count(text, audit->rule_count, "rule", " in ");
    append_count(text, audit->files->len, "file", audit->expectations->len > 0 ? " and " : "");
    if (audit->expectations->len > 0)
        append_count(text, audit->expectations->len, "expectation", "");
    g_string_append_printf(
        text, ", under %s and %s: ", approval_policy_name(&config->approval_policy), profile);
    size_t hidden = 0;
    for (enum severity severity = 0; severity < SEVERITIES; severity++) {
        if (severity <= lowest)
            append_count(text, audit_count(audit, severity), severity_names[severity],
                         severity < lowest ? ", " : "");
        else
            hidden += audit_count(audit, severity);
    }
    if (audit->accepted_count > 0)
        g_string_append_printf(text, ", %zu accepted", audit->accepted_count);
    if (hidden > 0)
        g_string_append_printf(text, " (--level note shows %zu more)", hidden);
    g_string_append_c(text, '\n');
    if (audit->target) {
        const char *target = shown(known, audit->target);
        append_count(text, audit->tried_count, "command", " tried on ");
        g_string_append_printf(text, "%s\n", target);
    }
}

static json_t *finding_json(shown_texts *known, const audit *audit, const struct finding *finding)
{
    const struct example *tried = &finding->tried;
    return json_pack("{ss ss so so* ss ss* ss* ss* ss* ss* ss}", "id", hazards[finding->hazard].id,
                     "severity", severity_names[finding->severity], "file",
                     json_string_lossy(finding->path, strlen(finding->path)), "line",
                     finding->line > 0 ? json_integer(finding->line) : NULL, "message",
                     shown(known, finding->message), "example", shown(known, finding->example),
                     "predicted", fate_name(tried->predicted), "observed",
                     fate_name(tried->observed), "proof", proof_of(audit, tried), "unproven",
                     shown(known, audit->target ? tried->unproven : NULL), "fix",
                     shown(known, finding->fix));
}

json_t *audit_findings(const audit *audit)
{
    g_autoptr(shown_texts) known = shown_texts_new(audit);
    json_t *findings = json_array();
    for (size_t i = 0; i < audit->findings->len; i++)
        json_array_append_new(findings, finding_json(known, audit, audit->findings->pdata[i]));
    return findings;
}

char *audit_render_text(const audit *audit, enum severity lowest)
{
    g_autoptr(shown_texts) known = shown_texts_new(audit);
    GString *text = g_string_new(NULL);
    const struct finding *finding;
    for (size_t i = 0; (finding = finding_at(audit, i, lowest)); i++) {
        g_autoptr(json_t) object = finding_json(known, audit, finding);
        g_autofree char *outcome = outcome_text(audit, &finding->tried);
        finding_append_heading(text, object);
        finding_append_line(text, "  example: ", json_get_string(object, "example"));
        finding_append_line(text, "           ", shown(known, outcome));
        finding_append_line(text, "  fix:     ", json_get_string(object, "fix"));
        g_string_append_c(text, '\n');
    }
    append_summary(known, text, audit, lowest);
    return g_string_free(text, false);
}

char *audit_render_json(const audit *audit, enum severity lowest)
{
    g_autoptr(shown_texts) known = shown_texts_new(audit);
    GString *findings = g_string_new(NULL);
    json_t *counts = json_object();
    const struct finding *finding;
    for (size_t i = 0; (finding = finding_at(audit, i, lowest)); i++)
        findings_append_item(findings, finding_json(known, audit, finding));
    for (enum severity severity = 0; severity < SEVERITIES; severity++)
        json_object_set_new(counts, severity_names[severity],
                            json_integer(audit_count(audit, severity)));
    json_object_set_new(counts, "accepted", json_integer(audit->accepted_count));
    return findings_document(
        json_pack("{si sI sI sI ss ss ss* so s[]}", "format", FORMAT_VERSION, "files",
                  (json_int_t)audit->files->len, "rules", (json_int_t)audit->rule_count,
                  "expectations", (json_int_t)audit->expectations->len, "policy",
                  approval_policy_name(&audit->config->approval_policy), "profile",
                  shown(known, profile_name(audit->config)), "target", shown(known, audit->target),
                  "counts", counts, "findings"),
        findings);
}

void audit_add_sarif_rules(sarif *sarif, const struct hazard_description *kinds, size_t count)
{
    for (const struct hazard_description *kind = kinds; kind < kinds + count; kind++)
        sarif_add_rule(sarif, kind->id, severity_names[kind->severity], kind->summary, kind->fix);
}

char *audit_render_sarif(const audit *audit, enum severity lowest)
{
    g_autoptr(shown_texts) known = shown_texts_new(audit);
    sarif *sarif = sarif_new();
    audit_add_sarif_rules(sarif, hazards, HAZARDS);
    const struct finding *finding;
    for (size_t i = 0; (finding = finding_at(audit, i, lowest)); i++) {
        g_autoptr(json_t) object = finding_json(known, audit, finding);
        g_autofree char *outcome = outcome_text(audit, &finding->tried);
        sarif_add_result(sarif, object, shown(known, outcome));
    }
    return sarif_finish(sarif);
}
