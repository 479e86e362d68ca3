#include "reports/settings_report.h"

#include <string.h>

#include "reports/findings.h"
#include "reports/markdown.h"

#define HOW_TO_ACCEPT "first merge this into permatrix.toml on the base branch"

/* A comment on a pull request may have 65,536 characters. */
enum {
    MARKDOWN_MAX_BYTES = 50 * 1000
};

static size_t number(const json_t *object, const char *key)
{
    return (size_t)json_integer_value(json_object_get(object, key));
}

static bool is(const json_t *object, const char *key, const char *value)
{
    return g_strcmp0(json_get_string(object, key), value) == 0;
}

char *settings_report_title(const json_t *agent)
{
    return g_strjoin(" ", json_get_string(agent, "target"), json_get_string(agent, "version"),
                     NULL);
}

char *settings_report_summary(const json_t *agent)
{
    GString *text = g_string_new(NULL);
    findings_append_count(text, number(agent, "rules"), "rule");
    findings_append_count(g_string_append(text, " and "), number(agent, "hooks"), "hook");
    g_string_append_printf(text, ", %zu tries", number(agent, "tries"));
    const char *word, *separator = ": ";
    json_t *count;
    json_object_foreach (json_object_get(agent, "counts"), word, count) {
        if (json_integer_value(count) == 0)
            continue;
        g_autofree char *words = g_strdelimit(g_strdup(word), "_", ' ');
        bool is_singular = json_integer_value(count) == 1 && strcmp(word, "hold") == 0;
        g_string_append_printf(text, "%s%lld %s%s", separator, (long long)json_integer_value(count),
                               words, is_singular ? "s" : "");
        separator = ", ";
    }
    return g_string_free(text, FALSE);
}

GPtrArray *settings_report_findings(const json_t *report, const json_t *agent)
{
    GPtrArray *findings = g_ptr_array_new();
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, "findings"), i, finding) {
        if (is(finding, "target", json_get_string(agent, "target")))
            g_ptr_array_add(findings, finding);
    }
    return findings;
}

static const char *unasked_example(const json_t *question)
{
    return g_str_has_suffix(json_get_string(question, "outcome"), "sandboxed")
               ? json_get_string(question, "example")
               : NULL;
}

char *settings_report_example(const json_t *finding)
{
    const char *example = json_get_string(finding, "example");
    size_t others = number(finding, "other_ways");
    return example && others ? g_strdup_printf("%s    (and %zu other way%s)", example, others,
                                               others == 1 ? "" : "s")
                             : g_strdup(example);
}

char *settings_report_fix(const json_t *finding)
{
    const char *fix = json_get_string(finding, "fix"),
               *result = json_get_string(finding, "fix_result");
    return fix && result ? g_strdup_printf("%s    (tried: %s)", fix, result) : g_strdup(fix);
}

/* On one line, and with nothing that a terminal would act on. */
static void append_toml_string(GString *text, const char *value)
{
    g_string_append_c(text, '"');
    for (; *value; value = g_utf8_next_char(value)) {
        gunichar letter = g_utf8_get_char(value);
        if (letter == '"' || letter == '\\')
            g_string_append_c(text, '\\');
        if (g_unichar_isgraph(letter) || letter == ' ')
            g_string_append_unichar(text, letter);
        else
            g_string_append_printf(text, "\\U%08x", letter);
    }
    g_string_append_c(text, '"');
}

static bool is_loosening(const json_t *finding)
{
    return is(finding, "id", "loosened") && json_get_string(finding, "rule");
}

static void append_acceptance(GString *text, const json_t *finding)
{
    g_string_append(text, "    [[accept]]\n    id = \"loosened\"\n    rule = ");
    append_toml_string(text, json_get_string(finding, "rule"));
    g_string_append(text, "\n    reason = \"Say why.\"\n");
}

static void add_untried(json_t *untried, const char *reason, const char *what)
{
    if (!json_object_get(untried, reason))
        json_object_set_new(untried, reason, json_array());
    json_array_append_new(json_object_get(untried, reason), json_string(what));
}

json_t *settings_report_untried(const json_t *agent)
{
    json_t *untried = json_object(), *each;
    size_t i;
    json_array_foreach (json_object_get(agent, "guards"), i, each) {
        g_autofree char *place = finding_place(each);
        if (is(each, "standing", "untested"))
            add_untried(untried, json_get_string(each, "reason"), place);
    }
    json_array_foreach (json_object_get(agent, "untried"), i, each)
        add_untried(untried, json_get_string(each, "reason"), json_get_string(each, "what"));
    return untried;
}

/* "a.json:3, 4, b.json:1: REASON" */
static char *untried_line(const char *reason, const json_t *things)
{
    GString *line = g_string_new(NULL);
    const char *before = "";
    for (size_t i = 0; i < json_array_size(things); i++) {
        const char *thing = json_string_value(json_array_get(things, i)),
                   *colon = strrchr(thing, ':');
        size_t shared = colon && strncmp(thing, before, (size_t)(colon - thing) + 1) == 0
                            ? (size_t)(colon - thing) + 1
                            : 0;
        if (strcmp(thing, before) != 0)
            g_string_append_printf(line, "%s%s", i ? ", " : "", thing + shared);
        before = thing;
    }
    g_string_append_printf(line, ": %s", reason);
    return g_string_free(line, FALSE);
}

/* The files, and what else holds for all that follows. */
static char *setting_line(const json_t *agent)
{
    GString *line =
        g_string_new(json_array_size(json_object_get(agent, "files")) ? "" : "no settings");
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(agent, "files"), i, each)
        g_string_append_printf(line, "%s%s %s", i ? ", " : "", json_get_string(each, "path"),
                               json_get_string(each, "state"));
    json_array_foreach (json_object_get(agent, "facts"), i, each)
        g_string_append_printf(line, ", %s", json_string_value(each));
    return g_string_free(line, FALSE);
}

static void append_agent_text(GString *text, const json_t *report, const json_t *agent)
{
    g_autofree char *title = settings_report_title(agent);
    g_autofree char *setting = setting_line(agent);
    g_autofree char *heading = g_strconcat(title, ": ", setting, NULL);
    finding_append_line(text, "", heading);
    g_string_append_c(text, '\n');
    g_autoptr(GPtrArray) findings = settings_report_findings(report, agent);
    for (size_t i = 0; i < findings->len; i++) {
        g_autofree char *example = settings_report_example(findings->pdata[i]);
        g_autofree char *fix = settings_report_fix(findings->pdata[i]);
        finding_append_heading(text, findings->pdata[i]);
        finding_append_line(text, "  by:  ", example);
        finding_append_line(text, "  fix: ", fix);
        if (is_loosening(findings->pdata[i]))
            append_acceptance(g_string_append(text, "  if you mean it, " HOW_TO_ACCEPT ":\n"),
                              findings->pdata[i]);
        g_string_append_c(text, '\n');
    }
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(agent, "questions"), i, each) {
        g_autofree char *line = g_strdup_printf(
            "%-34s %s%s%s", json_get_string(each, "question"), json_get_string(each, "answer"),
            unasked_example(each) ? ": " : "", unasked_example(each) ?: "");
        finding_append_line(text, "", line);
    }
    if (i > 0)
        g_string_append_c(text, '\n');
    g_autoptr(json_t) untried = settings_report_untried(agent);
    const char *reason;
    json_object_foreach (untried, reason, each) {
        g_autofree char *line = untried_line(reason, each);
        finding_append_line(text, "not tried: ", line);
    }
    finding_append_line(text, "could not judge: ", json_get_string(agent, "fault"));
    g_autofree char *summary = settings_report_summary(agent);
    finding_append_line(text, "", summary);
}

char *settings_report_text(const json_t *report)
{
    GString *text = g_string_new(NULL);
    size_t i;
    json_t *agent;
    json_array_foreach (json_object_get(report, "agents"), i, agent)
        append_agent_text(g_string_append(text, i ? "\n" : ""), report, agent);
    return g_string_free(text, FALSE);
}

static void append_markdown_line(GString *markdown, const char *markup, const char *text)
{
    if (!text)
        return;
    markdown_append_text(g_string_append(markdown, markup), text);
    g_string_append_c(markdown, '\n');
}

static void append_markdown_findings(GString *markdown, const GPtrArray *findings)
{
    for (size_t i = 0; i < findings->len; i++) {
        if (markdown->len > MARKDOWN_MAX_BYTES) {
            g_string_append_printf(markdown, "- and %zu more; the other formats have them all\n",
                                   findings->len - i);
            break;
        }
        const json_t *finding = findings->pdata[i];
        g_autofree char *place = finding_place(finding);
        g_autofree char *line = g_strconcat(place, ": ", json_get_string(finding, "message"), NULL);
        g_autofree char *example = settings_report_example(finding);
        g_autofree char *fix = settings_report_fix(finding);
        g_autofree char *markup = g_strdup_printf(
            "- **%s** `%s` ", json_get_string(finding, "severity"), json_get_string(finding, "id"));
        append_markdown_line(markdown, markup, line);
        append_markdown_line(markdown, "  - By: ", example);
        append_markdown_line(markdown, "  - Fix: ", fix);
        if (is_loosening(finding)) {
            g_string_append(markdown, "  - If you mean it, " HOW_TO_ACCEPT ":\n    ```toml\n");
            append_acceptance(markdown, finding);
            g_string_append(markdown, "    ```\n");
        }
    }
    g_string_append(markdown, findings->len ? "\n" : "");
}

static void append_agent_markdown(GString *markdown, const json_t *report, const json_t *agent)
{
    g_autofree char *title = settings_report_title(agent);
    g_autofree char *setting = setting_line(agent);
    g_autofree char *summary = settings_report_summary(agent);
    append_markdown_line(markdown, "## Settings for ", title);
    append_markdown_line(markdown, "\n", setting);
    append_markdown_line(markdown, "\n", summary);
    append_markdown_line(markdown, "\n**Could not judge:** ", json_get_string(agent, "fault"));
    g_autoptr(GPtrArray) findings = settings_report_findings(report, agent);
    append_markdown_findings(g_string_append_c(markdown, '\n'), findings);

    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    g_ptr_array_add(cells, "Question");
    g_ptr_array_add(cells, "Answer");
    g_ptr_array_add(cells, "By");
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(agent, "questions"), i, each) {
        g_ptr_array_add(cells, (char *)json_get_string(each, "question"));
        g_ptr_array_add(cells, (char *)json_get_string(each, "answer"));
        g_ptr_array_add(cells, (char *)(unasked_example(each) ?: ""));
    }
    if (i > 0)
        markdown_append_table(markdown, cells, 3);
    g_autoptr(json_t) untried = settings_report_untried(agent);
    const char *reason;
    json_object_foreach (untried, reason, each) {
        g_autofree char *line = untried_line(reason, each);
        append_markdown_line(markdown, "\nNot tried: ", line);
    }
}

char *settings_report_markdown(const json_t *report)
{
    GString *markdown = g_string_new(NULL);
    size_t i;
    json_t *agent;
    json_array_foreach (json_object_get(report, "agents"), i, agent)
        append_agent_markdown(g_string_append(markdown, i ? "\n" : ""), report, agent);
    return g_string_free(markdown, FALSE);
}

char *settings_report_try(const json_t *decision)
{
    GString *text = g_string_new(NULL);
    g_autofree char *title = settings_report_title(decision);
    g_autofree char *heading =
        g_strdup_printf("%s: it %s", title, json_get_string(decision, "in_words"));
    finding_append_line(text, "", heading);
    const json_t *decider = json_object_get(decision, "decided_by");
    g_autofree char *place = json_is_object(decider) ? finding_place(decider) : NULL;
    g_autofree char *line = place ? g_strconcat(place, ": ", json_get_string(decider, "text"), NULL)
                                  : g_strdup("the agent's defaults");
    finding_append_line(text, "  decided by: ", line);
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(decision, "asking_parts"), i, each)
        finding_append_line(text, "  this asks:  ", json_string_value(each));
    g_autofree char *fix = settings_report_fix(decision);
    finding_append_line(text, "  to free it: ", fix);
    json_array_foreach (json_object_get(decision, "findings"), i, each)
        finding_append_heading(text, each);
    return g_string_free(text, FALSE);
}
