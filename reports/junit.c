#include "reports/junit.h"

#include <string.h>

#include "base/text.h"
#include "reports/detail.h"

enum element {
    ELEMENT_NONE,
    ELEMENT_FAILURE,
    ELEMENT_ERROR,
    ELEMENT_SKIPPED,
    ELEMENTS,
};

static const char *const element_names[] = { NULL, "failure", "error", "skipped" };

static enum element element_of(const result *result)
{
    enum run_status status = result_status(result);
    if (status != RUN_CONFORMS)
        return status == RUN_DIFFERS ? ELEMENT_FAILURE : ELEMENT_ERROR;
    return result->verdict == VERDICT_PASS ? ELEMENT_NONE : ELEMENT_SKIPPED;
}

static char *escape(const char *text)
{
    g_autofree char *printable = text_printable(text);
    return g_markup_escape_text(printable, -1);
}

static void append_case(GString *xml, const char *id, enum element element, const char *message,
                        const char *body)
{
    g_autofree char *name = escape(id);
    g_string_append_printf(xml, "    <testcase classname=\"%.*s\" name=\"%s\"",
                           (int)strcspn(name, "/."), name, name);
    if (element == ELEMENT_NONE) {
        g_string_append(xml, "/>\n");
        return;
    }
    g_autofree char *safe_message = escape(message);
    g_autofree char *safe_body = escape(body);
    g_string_append_printf(xml, ">\n      <%s message=\"%s\">%s</%s>\n    </testcase>\n",
                           element_names[element], safe_message, safe_body, element_names[element]);
}

static void append_run(GString *xml, const run *run)
{
    g_autoptr(GString) cases = g_string_new(NULL);
    g_autoptr(GPtrArray) results = run_list(run);
    size_t counts[ELEMENTS] = { 0 };
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        enum element element = element_of(each);
        g_autofree char *verdict = element ? detail_verdict(each) : NULL;
        g_autofree char *detail = element ? detail_describe(each) : NULL;
        append_case(cases, each->id, element, verdict, detail);
        counts[element]++;
    }

    /* What fails the run but belongs to no cell must not leave the file green. */
    g_autoptr(GPtrArray) problems = run_problems(run);
    for (size_t i = 0; i < problems->len; i++) {
        g_autofree char *id = g_strdup_printf("run/problem-%zu", i + 1);
        append_case(cases, id, ELEMENT_ERROR, problems->pdata[i], problems->pdata[i]);
        counts[ELEMENT_ERROR]++;
    }

    g_autofree char *target_name = detail_label(run);
    g_autofree char *name = escape(target_name);
    g_string_append_printf(xml,
                           "  <testsuite name=\"permatrix: %s\" tests=\"%u\" failures=\"%zu\" "
                           "errors=\"%zu\" skipped=\"%zu\">\n%s  </testsuite>\n",
                           name, results->len + problems->len, counts[ELEMENT_FAILURE],
                           counts[ELEMENT_ERROR], counts[ELEMENT_SKIPPED], cases->str);
}

char *junit_render(const GPtrArray *runs)
{
    GString *xml = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for (size_t i = 0; i < runs->len; i++)
        append_run(xml, runs->pdata[i]);
    return g_string_free(g_string_append(xml, "</testsuites>\n"), FALSE);
}
