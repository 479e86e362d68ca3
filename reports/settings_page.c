/* The page for an auditor. It has no script, so that it can be filed and printed as it is. */
#include "reports/settings_report.h"

#include "reports/findings.h"
#include "reports/page.h"

/* The text between two pieces of markup; nothing if it is NULL. */
static void append(GString *page, const char *before, const char *text, const char *after)
{
    if (!text)
        return;
    page_append(g_string_append(page, before), "%s", text);
    g_string_append(page, after);
}

static void append_files(GString *page, const json_t *agent)
{
    g_string_append(page, "<h3>Under which files</h3>\n");
    size_t i;
    json_t *each;
    g_string_append(page, json_array_size(json_object_get(agent, "files"))
                              ? "<table><tr><th>File<th>Whose<th>State<th>SHA-256\n"
                              : "<p>None, so these are the agent's defaults.</p><table>\n");
    json_array_foreach (json_object_get(agent, "files"), i, each) {
        append(page, "<tr><td><code>", json_get_string(each, "path"), "</code>");
        append(page, "<td>", json_get_string(each, "layer"), "");
        append(page, "<td>", json_get_string(each, "state"), "");
        append(page, "<td><code>", json_get_string(each, "sha256"), "</code>\n");
    }
    g_string_append(page, "</table>\n<ul>");
    json_array_foreach (json_object_get(agent, "facts"), i, each)
        append(page, "<li>", json_string_value(each), "\n");
    g_string_append(page, "</ul>\n");
}

static void append_questions(GString *page, const json_t *agent)
{
    g_string_append(page, "<h3>What it can do</h3>\n<table><tr><th>Question<th>Answer<th>The way "
                          "that goes furthest\n");
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(agent, "questions"), i, each) {
        append(page, "<tr><td>", json_get_string(each, "question"), "");
        append(page, "<td class=\"", json_get_string(each, "outcome"), "\">");
        append(page, "", json_get_string(each, "answer"), "<td>");
        append(page, "<code>", json_get_string(each, "example"), "</code>\n");
    }
    g_string_append(page, "</table>\n");
}

static void append_findings(GString *page, const json_t *report, const json_t *agent)
{
    g_autoptr(GPtrArray) findings = settings_report_findings(report, agent);
    g_string_append(page, "<h3>Where the settings do not do what they say</h3>\n");
    g_string_append(page, findings->len ? "" : "<p>Nothing was found.</p>\n");
    for (size_t i = 0; i < findings->len; i++) {
        const json_t *finding = findings->pdata[i];
        g_autofree char *place = finding_place(finding);
        g_autofree char *example = settings_report_example(finding);
        g_autofree char *fix = settings_report_fix(finding);
        append(page, "<div class=\"finding\"><p><b class=\"", json_get_string(finding, "severity"),
               "\">");
        append(page, "", json_get_string(finding, "severity"), "</b> ");
        append(page, "", json_get_string(finding, "message"), "</p>");
        append(page, "<p>Where: <code>", place, "</code></p>");
        append(page, "<p>Shown by: <code>", example, "</code></p>");
        append(page, "<p>Fix: <code>", fix, "</code></p>");
        g_string_append(page, "</div>\n");
    }
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(agent, "accepted"), i, each) {
        append(page, "<p>Accepted: <code>", json_get_string(each, "rule"), "</code>");
        append(page, " (", json_get_string(each, "id"), ")");
        append(page, ", because: ", json_get_string(each, "reason"), "</p>\n");
    }
}

static void append_guards(GString *page, const json_t *agent)
{
    g_autofree char *summary = settings_report_summary(agent);
    append(page, "<h3>Each rule and hook</h3>\n<p>", summary,
           ".</p>\n<table><tr><th>Where<th>Kind<th>Text<th>Result\n");
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(agent, "guards"), i, each) {
        g_autofree char *place = finding_place(each);
        append(page, "<tr><td><code>", place, "</code>");
        append(page, "<td>", json_get_string(each, "kind"), "");
        append(page, "<td><code>", json_get_string(each, "text"), "</code>");
        append(page, "<td class=\"", json_get_string(each, "standing"), "\">");
        append(page, "", json_get_string(each, "standing"), "");
        append(page, ": ", json_get_string(each, "reason"), "");
        g_string_append_c(page, '\n');
    }
    g_string_append(page, "</table>\n");
    json_array_foreach (json_object_get(agent, "untried"), i, each) {
        append(page, "<p>Not tried: <code>", json_get_string(each, "what"), "</code>");
        append(page, ": ", json_get_string(each, "reason"), "</p>\n");
    }
}

char *settings_report_html(const json_t *report)
{
    g_autoptr(GString) page = g_string_new(NULL);
    append(page, "<p>Project: <code>", json_get_string(report, "project"), "</code>.");
    append(page, " Checked at ", json_get_string(report, "checked"), "");
    append(page, " by permatrix ", json_get_string(report, "permatrix"), ".");
    append(page, " Compared with the revision <code>", json_get_string(report, "against"),
           "</code>.");
    g_string_append(page, "</p>\n");
    size_t i;
    json_t *agent;
    json_array_foreach (json_object_get(report, "agents"), i, agent) {
        g_autofree char *title = settings_report_title(agent);
        append(page, "<h2>", title, "</h2>\n");
        append(page,
               "<p class=\"error\">This check is incomplete: ", json_get_string(agent, "fault"),
               "</p>\n");
        append_questions(page, agent);
        append_files(page, agent);
        append_findings(page, report, agent);
        append_guards(page, agent);
    }
    return page_fill("settings.html", page->str);
}
