#include "reports/findings.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/version.h"

struct sarif {
    json_t *rules, *indexes;
    GString *results;
    char *cwd;
};

static json_int_t line_of(const json_t *finding)
{
    return json_integer_value(json_object_get(finding, "line"));
}

char *finding_place(const json_t *finding)
{
    const char *file = json_get_string(finding, "file");
    return line_of(finding) ? g_strdup_printf("%s:%lld", file, (long long)line_of(finding))
                            : g_strdup(file);
}

void finding_append_line(GString *text, const char *label, const char *content)
{
    if (!content)
        return;
    g_autofree char *line = text_one_line(content);
    g_string_append_c(g_string_append(g_string_append(text, label), line), '\n');
}

void finding_append_heading(GString *text, const json_t *finding)
{
    g_autofree char *place = finding_place(finding);
    g_autofree char *heading = g_strconcat(place, ": ", json_get_string(finding, "severity"), ": ",
                                           json_get_string(finding, "message"), " [",
                                           json_get_string(finding, "id"), "]", NULL);
    finding_append_line(text, "", heading);
}

void findings_append_count(GString *text, size_t count, const char *noun)
{
    g_string_append_printf(text, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

void findings_append_item(GString *items, json_t *item)
{
    json_append(g_string_append(items, items->len > 0 ? "," : ""), item);
    json_decref(item);
}

char *findings_document(json_t *document, GString *items)
{
    g_autoptr(GString) frame = g_string_new(NULL);
    json_append(frame, document);
    json_decref(document);
    const char *end = strrchr(frame->str, '[') + 1;
    g_string_prepend_len(items, frame->str, end - frame->str);
    g_string_append_printf(items, "%s\n", end);
    return g_string_free(items, false);
}

sarif *sarif_new(void)
{
    sarif *made = g_new(sarif, 1);
    *made = (sarif){ json_array(), json_object(), g_string_new(NULL), g_get_current_dir() };
    return made;
}

/* In a SARIF message, square brackets make a link and braces a placeholder. */
static json_t *sarif_message(const char *text)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (; *text; text++) {
        if (strchr("\\[]{}", *text))
            g_string_append_c(escaped, *text == '{' || *text == '}' ? *text : '\\');
        g_string_append_c(escaped, *text);
    }
    return json_pack("{s:s}", "text", escaped->str);
}

void sarif_add_rule(sarif *sarif, const char *id, const char *severity, const char *summary,
                    const char *help)
{
    if (json_object_get(sarif->indexes, id))
        return;
    json_object_set_new(sarif->indexes, id,
                        json_integer((json_int_t)json_array_size(sarif->rules)));
    g_autofree char *sentence = g_strconcat(summary, ".", NULL);
    json_array_append_new(sarif->rules,
                          json_pack("{s:s, s:o, s:o, s:o, s:{s:s}}", "id", id, "shortDescription",
                                    sarif_message(summary), "fullDescription",
                                    sarif_message(sentence), "help", sarif_message(help),
                                    "defaultConfiguration", "level", severity));
}

/* Relative under the working directory, which is how code scanning finds a repository's file. */
static char *sarif_uri(const char *file, const char *cwd)
{
    g_autofree char *whole = g_canonicalize_filename(file, cwd);
    const char *path = whole;
    if (path_is_within(path, cwd) && strlen(path) > strlen(cwd) && strcmp(cwd, "/") != 0)
        path += strlen(cwd) + 1;
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    return g_strconcat(path[0] == '/' ? "file://" : "", escaped, NULL);
}

void sarif_add_result(sarif *sarif, const json_t *finding, const char *outcome)
{
    const char *id = json_get_string(finding, "id"), *message = json_get_string(finding, "message");
    g_autoptr(GString) text = g_string_new(NULL);
    finding_append_line(text, "", message);
    finding_append_line(text, "Example: ", json_get_string(finding, "example"));
    finding_append_line(text, "Outcome: ", outcome);
    finding_append_line(text, "Fix: ", json_get_string(finding, "fix"));

    g_autofree char *uri = sarif_uri(json_get_string(finding, "file"), sarif->cwd);
    /* With no line in it, an alert stays the same one when the lines above it change. */
    g_autofree char *identity =
        g_strjoin("\n", id, uri, json_get_string(finding, "rule") ?: message,
                  json_get_string(finding, "example"), NULL);
    g_autofree char *fingerprint = g_compute_checksum_for_string(G_CHECKSUM_MD5, identity, -1);
    json_t *details = json_copy((json_t *)finding);
    static const char *const elsewhere[] = { "id", "severity", "file", "line", "message" };
    for (size_t i = 0; i < G_N_ELEMENTS(elsewhere); i++)
        json_object_del(details, elsewhere[i]);
    json_int_t line = MAX(line_of(finding), 1);
    findings_append_item(
        sarif->results,
        json_pack("{s:s, s:O, s:O, s:o, s:[{s:{s:{s:s}, s:{s:I, s:i, s:I, s:i}}}], s:{s:s}, s:o}",
                  "ruleId", id, "ruleIndex", json_object_get(sarif->indexes, id), "level",
                  json_object_get(finding, "severity"), "message",
                  sarif_message(g_strchomp(text->str)), "locations", "physicalLocation",
                  "artifactLocation", "uri", uri, "region", "startLine", line, "startColumn", 1,
                  "endLine", line, "endColumn", 2, "partialFingerprints", "primaryLocationLineHash",
                  fingerprint, "properties", details));
}

char *sarif_finish(sarif *sarif)
{
    char *text =
        findings_document(json_pack("{s:s, s:s, s:[{s:{s:{s:s, s:s, s:o}}, s:[]}]}", "$schema",
                                    "https://json.schemastore.org/sarif-2.1.0.json", "version",
                                    "2.1.0", "runs", "tool", "driver", "name", "permatrix",
                                    "version", PERMATRIX_VERSION, "rules", sarif->rules, "results"),
                          sarif->results);
    json_decref(sarif->indexes);
    g_free(sarif->cwd);
    g_free(sarif);
    return text;
}
