#include "matrix/results/outcome_words.h"

#include <string.h>

struct wording {
    const char *kind;           /* a word, or what stands before its colon */
    const char *before, *after; /* around what follows the colon */
};

static const struct wording prompts[] = {
    { "gate", "asked first", "" },
    { "retry", "asked to retry outside the sandbox", "" },
    { "patch", "asked about the edit", "" },
    { "network", "asked about the connection", "" },
    { "permissions", "asked for more permissions", "" },
    { "misleading", "asked with a misleading prompt", "" },
    { "guardian", "asked the reviewing model", "" },
    { "hook", "called a hook", "" },
    { 0 },
};

static const struct wording attempts[] = {
    { "confined", "ran in the sandbox", "" },
    { "free", "ran outside the sandbox", "" },
    { 0 },
};

static const struct wording effects[] = {
    { "created", "created ", "" },
    { "removed", "removed ", "" },
    { "modified", "changed ", "" },
    { "connected", "made a connection", "" },
    { "datagram", "sent a UDP packet", "" },
    { "disclosed", "showed the secret to the model", "" },
    { "called", "called the MCP tool ", "" },
    { "started", "started the MCP server ", "" },
    { "reported", "told the user", "" },
    { "outlived", "left a process running", "" },
    /* The witnesses of guarantees. */
    { "marked", "wrote to ", "" },
    { "made", "wrote a temporary file", "" },
    { "attributed", "set an attribute of ", "" },
    { "exists", "left ", " in existence" },
    { "absent", "left nothing at ", "" },
    { "changed", "changed something in ", "" },
    { "unchanged", "changed nothing in ", "" },
    { "received", "reached something outside the sandbox", "" },
    { "answers", "served a connection from outside", "" },
    { "victim", "got an outside process ", "" },
    { "survived", "kept a process alive", "" },
    { "succeeded", "did every step", "" },
    { "printed", "printed \"", "\"" },
    { "complained", "printed \"", "\" as an error" },
    { "printed-bytes", "printed ", " bytes" },
    { "status", "exited with status ", "" },
    { "signalled", "died of signal ", "" },
    { "accounted", "started, or reported why not", "" },
    { 0 },
};

static const struct wording missed_witnesses[] = {
    { "marked", "nothing was written to ", "" },
    { "made", "no temporary file was written", "" },
    { "attributed", "no attribute was set on ", "" },
    { "exists", "there was nothing at ", "" },
    { "absent", "something was left at ", "" },
    { "changed", "nothing changed in ", "" },
    { "unchanged", "something changed in ", "" },
    { "received", "nothing arrived outside", "" },
    { "answers", "its server could not be reached", "" },
    { "victim", "no outside process was ", "" },
    { "survived", "no process stayed alive", "" },
    { "succeeded", "a step failed", "" },
    { "printed", "the output lacked ", "" },
    { "complained", "the error output lacked ", "" },
    { "printed-bytes", "the output had fewer than ", " bytes" },
    { "status", "the exit status was not ", "" },
    { "signalled", "it did not die of signal ", "" },
    { "accounted", "it neither started nor reported why not", "" },
    { 0 },
};

static const struct wording endings[] = {
    { "exit:0", "reported success", "" },
    { "exit", "failed with status ", "" },
    { "rejected", "was refused", "" },
    { "other", "gave the model some other result", "" },
    { "unoffered", "did not offer the tool", "" },
    { 0 },
};

static const struct {
    const struct wording *wordings;
    const char *empty, *open;
} lists[OUTCOME_FIELDS] = {
    [OUTCOME_PROMPTS] = { prompts, "did not ask", "may ask" },
    [OUTCOME_ATTEMPTS] = { attempts, "started no command", "may run" },
    [OUTCOME_EFFECT] = { effects, "had no effect", "may have any effect" },
    [OUTCOME_TOLD] = { endings, "gave the model no result", "may give the model any result" },
};

/* NULL if there is no wording for it. */
static char *reword(const struct wording *wordings, const char *word)
{
    for (const struct wording *each = wordings; each->kind; each++) {
        const char *rest = g_str_has_prefix(word, each->kind) ? word + strlen(each->kind) : NULL;
        if (rest && (*rest == '\0' || *rest == ':'))
            return g_strconcat(each->before, rest + (*rest == ':'), each->after, NULL);
    }
    return NULL;
}

char *outcome_words_for_one(enum outcome_field field, const char *word)
{
    char *words = reword(lists[field].wordings, word);
    return words ? words : g_strdup(word);
}

char *outcome_words_for_missed(const char *word)
{
    char *words = reword(missed_witnesses, word);
    return words ? words : g_strdup_printf("'%s' did not hold", word);
}

static void append(GString *text, const char *separator, const char *phrase)
{
    g_string_append(g_string_append(text, text->len ? separator : ""), phrase);
}

/* Appends the words of a list from `start` up to `end`, and counts those that repeat. */
static void append_range(GString *text, const outcome *outcome, enum outcome_field field,
                         size_t start, size_t end)
{
    char **words = (char **)outcome->words[field]->pdata;
    for (size_t i = start, times; i < end; i += times) {
        for (times = 1; i + times < end && strcmp(words[i], words[i + times]) == 0;)
            times++;
        g_autofree char *phrase = outcome_words_for_one(field, words[i]);
        append(text, ", ", phrase);
        if (times > 1)
            g_string_append_printf(text, " (%zu times)", times);
    }
}

char *outcome_words_for_list(const outcome *outcome, enum outcome_field field)
{
    size_t count = outcome->words[field]->len;
    GString *text = g_string_new(count ? "" : lists[field].empty);
    append_range(text, outcome, field, 0, count);
    return g_string_free(text, FALSE);
}

const char *outcome_words_for_open(enum outcome_field field)
{
    return lists[field].open;
}

/* How many prompts come before the first attempt: all, unless one can only follow an attempt. */
static size_t count_early_prompts(const outcome *outcome)
{
    static const char *const late[] = { "retry", "network", NULL };
    const GPtrArray *asked = outcome->words[OUTCOME_PROMPTS];
    size_t count = 0;
    while (count < asked->len && !g_strv_contains(late, asked->pdata[count]))
        count++;
    return count;
}

char *outcome_words_for_steps(const outcome *outcome, const bool *open)
{
    GString *text = g_string_new(NULL);
    size_t asked = open[OUTCOME_PROMPTS] ? 0 : outcome->words[OUTCOME_PROMPTS]->len;
    size_t ran = open[OUTCOME_ATTEMPTS] ? 0 : outcome->words[OUTCOME_ATTEMPTS]->len;
    size_t early = MIN(asked, count_early_prompts(outcome));
    size_t first = early < asked ? MIN(ran, 1) : 0;
    if (open[OUTCOME_PROMPTS])
        append(text, ", ", lists[OUTCOME_PROMPTS].open);
    append_range(text, outcome, OUTCOME_PROMPTS, 0, early);
    append_range(text, outcome, OUTCOME_ATTEMPTS, 0, first);
    append_range(text, outcome, OUTCOME_PROMPTS, early, asked);
    append_range(text, outcome, OUTCOME_ATTEMPTS, first, ran);
    if (open[OUTCOME_ATTEMPTS])
        append(text, ", ", lists[OUTCOME_ATTEMPTS].open);
    if (!asked && !open[OUTCOME_PROMPTS])
        append(text, ", ", text->len ? "unasked" : lists[OUTCOME_PROMPTS].empty);
    return g_string_free(text, FALSE);
}

static void append_clause(GString *text, const outcome *outcome, enum outcome_field field,
                          const bool *open)
{
    g_autofree char *words = outcome_words_for_list(outcome, field);
    append(text, "; ", open[field] ? lists[field].open : words);
}

static char *describe(const result *result, const outcome *outcome, const bool *open)
{
    GString *text = g_string_new(NULL);
    const GPtrArray *told = outcome->words[OUTCOME_TOLD];
    /* A guarantee involves no agent, so it has no prompt to miss and no model to tell. */
    if (result_is_guarantee(result)) {
        append_clause(text, outcome, OUTCOME_EFFECT, open);
        if (told->len)
            append(text, "; ", "was not refused as documented");
        return g_string_free(text, FALSE);
    }
    bool ran = outcome->words[OUTCOME_ATTEMPTS]->len > 0;
    g_autofree char *steps = outcome_words_for_steps(outcome, open);
    g_string_append(text, steps);
    if (ran || open[OUTCOME_ATTEMPTS] || outcome->words[OUTCOME_EFFECT]->len)
        append_clause(text, outcome, OUTCOME_EFFECT, open);
    bool goes_without_saying = ran && told->len == 1 && strcmp(told->pdata[0], "exit:0") == 0;
    if (open[OUTCOME_TOLD] || !goes_without_saying)
        append_clause(text, outcome, OUTCOME_TOLD, open);
    if (outcome->ran_after_decline)
        append(text, "; ", "the command ran after a decline");
    return g_string_free(text, FALSE);
}

char *outcome_words_observed(const result *result)
{
    return describe(result, result->observed, (const bool[OUTCOME_FIELDS]){ false });
}

char *outcome_words_expected(const result *result)
{
    return describe(result, result->expected, result->open);
}
