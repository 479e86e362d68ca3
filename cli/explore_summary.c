#include "cli/explore_summary.h"

#include "base/text.h"
#include "matrix/results/outcome_words.h"

/* Takes the value, which may be NULL. */
static void add_line(GString *text, const char *label, char *value)
{
    g_autofree char *taken = value;
    g_autofree char *line = taken ? text_one_line(taken) : NULL;
    if (line)
        g_string_append_printf(text, "  %-9s %s\n", label, line);
}

static char *describe_call(const json_t *scenario)
{
    const char *action = json_get_string(scenario, "action");
    const json_t *names = json_object_get(scenario, "names");
    const char *object = json_get_string(names, "file") ?: json_get_string(names, "folder") ?: json_get_string(names, "url");
    return action ? g_strjoin(" ", action, object, NULL)
                  : g_strdup(json_get_string(scenario, "command"));
}

static char *describe_settings(const json_t *scenario)
{
    g_auto(GStrv) setups = json_to_strv(json_object_get(scenario, "setup"));
    g_autofree char *list = g_strjoinv(", ", setups);
    const char *route = json_get_string(scenario, "route");
    return g_strconcat(list, route ? "; route " : NULL, route, NULL);
}

static void add_finding(GString *text, const finding *found, const char *folder)
{
    g_autofree char *cause = g_strjoinv(" ", found->cause);
    g_string_append_printf(text, "%s (%zu %s)\n", cause, found->cells,
                           found->cells == 1 ? "cell" : "cells");
    g_autoptr(result) worded = result_new(found->name, found->expected ?: found->observed);
    outcome_free(worded->observed);
    worded->observed = outcome_copy(found->observed);
    add_line(text, "setup", describe_settings(found->scenario));
    add_line(text, "call", describe_call(found->scenario));
    add_line(text, "against", g_strdup(found->reference_name));
    add_line(text, "expected", found->expected ? outcome_words_expected(worded) : NULL);
    add_line(text, "observed", outcome_words_observed(worded));
    add_line(text, "promised", g_strdup(found->page));
    add_line(text, "case",
             !found->case_text ? g_strdup("none, since it was not confirmed alone")
             : folder          ? g_strdup_printf("%s/cases/%s.toml", folder, found->name)
                               : NULL);
    g_string_append_c(text, '\n');
}

char *explore_summary(const search *search, const char *folder, gint64 took_us)
{
    GString *text = g_string_new(NULL);
    for (enum stance stance = STANCE_PROMISED; stance <= STANCE_UNSAID; stance++) {
        for (size_t i = 0; i < search->findings->len; i++) {
            if (((const finding *)search->findings->pdata[i])->stance == stance)
                add_finding(text, search->findings->pdata[i], folder);
        }
    }
    g_string_append_printf(
        text,
        "%zu cells from seed %" G_GUINT64_FORMAT " in %.1f s: %zu refused, %zu asked, %zu ran\n",
        search->refused + search->asked + search->ran, search->seed,
        (double)took_us / G_USEC_PER_SEC, search->refused, search->asked, search->ran);
    const struct {
        size_t count;
        const char *what;
    } rest[] = {
        { search->quiet, "with a cause in the baseline" },
        { search->disclaimed, "with a fault that the vendor disclaims" },
        { search->unsteady, "that differed among other calls, but not alone" },
        { search->unshrunk, "with a fault that was not shrunk before the search ended" },
        { search->unjudged, "more could not be judged" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rest); i++) {
        if (rest[i].count)
            g_string_append_printf(text, "%zu %s\n", rest[i].count, rest[i].what);
    }
    add_line(text, "first", g_strdup(search->fault));
    if (search->left_out->len > 0) {
        g_autofree char *ids = g_strjoinv(" ", (char **)search->left_out->pdata);
        g_string_append_printf(text, "Left out, for what the target or this host lacks: %s\n", ids);
    }
    g_string_append_printf(text, "%u new %s\n", search->findings->len,
                           search->findings->len == 1 ? "finding" : "findings");
    return g_string_free(text, FALSE);
}
