#include "core/audit/render.h"

#include "base/file.h"
#include "base/text.h"
#include "base/version.h"
#include "core/audit/private.h"
#include "core/audit/secret.h"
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

static void append_line(GString *text, const char *label, const char *content)
{
    if (content)
        g_string_append_c(g_string_append(g_string_append(text, label), content), '\n');
}

static void append_count(GString *text, size_t count, const char *noun, const char *after)
{
    g_string_append_printf(text, "%zu %s%s%s", count, noun, count == 1 ? "" : "s", after);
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

char *audit_render_text(const audit *audit, enum severity lowest)
{
    g_autoptr(shown_texts) known = shown_texts_new(audit);
    GString *text = g_string_new(NULL);
    const struct finding *finding;
    for (size_t i = 0; (finding = finding_at(audit, i, lowest)); i++) {
        g_autofree char *path = text_one_line(finding->path);
        const char *message = shown(known, finding->message);
        g_autofree char *outcome = outcome_text(audit, &finding->tried);
        g_string_append(text, path);
        if (finding->line > 0)
            g_string_append_printf(text, ":%u", finding->line);
        g_string_append_printf(text, ": %s: %s [%s]\n", severity_names[finding->severity], message,
                               hazards[finding->hazard].id);
        append_line(text, "  example: ", shown(known, finding->example));
        append_line(text, "           ", shown(known, outcome));
        append_line(text, "  fix:     ", shown(known, finding->fix));
        g_string_append_c(text, '\n');
    }
    append_summary(known, text, audit, lowest);
    return g_string_free(text, false);
}

/* Takes the item. Findings are written one by one: a tree of them all would double the time. */
static void append_item(GString *items, json_t *item)
{
    json_append(g_string_append(items, items->len > 0 ? "," : ""), item);
    json_decref(item);
}

/* Takes both. The document's last array is empty, and the items go there. */
static char *document_text(json_t *document, GString *items)
{
    g_autoptr(GString) frame = g_string_new(NULL);
    json_append(frame, document);
    json_decref(document);
    const char *end = strrchr(frame->str, '[') + 1;
    g_string_prepend_len(items, frame->str, end - frame->str);
    g_string_append_printf(items, "%s\n", end);
    return g_string_free(items, false);
}

static json_t *details_json(shown_texts *known, const audit *audit, const struct finding *finding)
{
    const struct example *tried = &finding->tried;
    return json_pack("{ss* ss* ss* ss* ss* ss}", "example", shown(known, finding->example),
                     "predicted", fate_name(tried->predicted), "observed",
                     fate_name(tried->observed), "proof", proof_of(audit, tried), "unproven",
                     shown(known, audit->target ? tried->unproven : NULL), "fix",
                     shown(known, finding->fix));
}

char *audit_render_json(const audit *audit, enum severity lowest)
{
    g_autoptr(shown_texts) known = shown_texts_new(audit);
    GString *findings = g_string_new(NULL);
    json_t *counts = json_object();
    const struct finding *finding;
    for (size_t i = 0; (finding = finding_at(audit, i, lowest)); i++) {
        json_t *object = json_pack("{ss ss so so* ss}", "id", hazards[finding->hazard].id,
                                   "severity", severity_names[finding->severity], "file",
                                   json_string_lossy(finding->path, strlen(finding->path)), "line",
                                   finding->line > 0 ? json_integer(finding->line) : NULL,
                                   "message", shown(known, finding->message));
        json_object_update_new(object, details_json(known, audit, finding));
        append_item(findings, object);
    }
    for (enum severity severity = 0; severity < SEVERITIES; severity++)
        json_object_set_new(counts, severity_names[severity],
                            json_integer(audit_count(audit, severity)));
    json_object_set_new(counts, "accepted", json_integer(audit->accepted_count));
    return document_text(json_pack("{si sI sI sI ss ss ss* so s[]}", "format", FORMAT_VERSION,
                                   "files", (json_int_t)audit->files->len, "rules",
                                   (json_int_t)audit->rule_count, "expectations",
                                   (json_int_t)audit->expectations->len, "policy",
                                   approval_policy_name(&audit->config->approval_policy), "profile",
                                   shown(known, profile_name(audit->config)), "target",
                                   shown(known, audit->target), "counts", counts, "findings"),
                         findings);
}

/* Relative under the working directory, which is how code scanning finds a repository's file. */
static json_t *sarif_location(const struct finding *finding, const char *cwd)
{
    const char *path = finding->path;
    if (path[0] == '/' && path_is_within(path, cwd) && strlen(path) > strlen(cwd) &&
        strcmp(cwd, "/") != 0)
        path += strlen(cwd) + 1;
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat(path[0] == '/' ? "file://" : "", escaped, NULL);
    return json_pack("{s{s{ss} s{si}}}", "physicalLocation", "artifactLocation", "uri", uri,
                     "region", "startLine", MAX(finding->line, 1));
}

static json_t *sarif_result(shown_texts *known, const audit *audit, const struct finding *finding,
                            const char *cwd)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *outcome = outcome_text(audit, &finding->tried);
    append_line(text, "", shown(known, finding->message));
    append_line(text, "Example: ", shown(known, finding->example));
    append_line(text, "Outcome: ", shown(known, outcome));
    append_line(text, "Fix: ", shown(known, finding->fix));
    /* In a SARIF message, square brackets make a link. */
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "[", "\\[", 0);
    g_string_replace(text, "]", "\\]", 0);
    return json_pack("{ss si ss s{ss} s[o] so}", "ruleId", hazards[finding->hazard].id, "ruleIndex",
                     finding->hazard, "level", severity_names[finding->severity], "message", "text",
                     g_strchomp(text->str), "locations", sarif_location(finding, cwd), "properties",
                     details_json(known, audit, finding));
}

char *audit_render_sarif(const audit *audit, enum severity lowest)
{
    g_autoptr(shown_texts) known = shown_texts_new(audit);
    GString *results = g_string_new(NULL);
    json_t *rules = json_array();
    for (const struct hazard_description *hazard = hazards; hazard < hazards + HAZARDS; hazard++)
        json_array_append_new(rules, json_pack("{ss s{ss} s{ss} s{ss}}", "id", hazard->id,
                                               "shortDescription", "text", hazard->summary, "help",
                                               "text", hazard->fix, "defaultConfiguration", "level",
                                               severity_names[hazard->severity]));
    g_autofree char *cwd = g_get_current_dir();
    const struct finding *finding;
    for (size_t i = 0; (finding = finding_at(audit, i, lowest)); i++)
        append_item(results, sarif_result(known, audit, finding, cwd));
    return document_text(json_pack("{ss ss s[{s{s{ss ss so}} s[]}]}", "$schema",
                                   "https://json.schemastore.org/sarif-2.1.0.json", "version",
                                   "2.1.0", "runs", "tool", "driver", "name", "permatrix",
                                   "version", PERMATRIX_VERSION, "rules", rules, "results"),
                         results);
}
