#include "matrix/results/result.h"

#include <string.h>

#include "base/error.h"

const char *const verdict_names[] = { "broken", "fail", "flaky", "unsupported",
                                      "known",  "pass", NULL };

result *result_new(const char *id, const outcome *expected)
{
    result *created = g_new0(result, 1);
    created->id = g_strdup(id);
    created->direction = DIRECTION_NONE;
    created->expected = outcome_copy(expected);
    created->observed = outcome_new();
    return created;
}

result *result_copy(const result *original)
{
    g_autoptr(json_t) object = result_to_json(original);
    return result_from_json(object, NULL);
}

void result_free(result *result)
{
    if (!result)
        return;
    g_free(result->id);
    outcome_free(result->expected);
    outcome_free(result->observed);
    g_free(result->cause);
    g_free(result->reason);
    g_free(result->source);
    g_free(result->rerun);
    json_decref(result->axes);
    json_decref(result->timeline);
    g_free(result);
}

int result_compare_ids(const void *left, const void *right)
{
    return strcmp((*(result *const *)left)->id, (*(result *const *)right)->id);
}

void result_judge(result *result, const char *const *litter)
{
    result->direction = outcome_compare(result->expected, result->observed, litter);
    result->verdict = result->direction == DIRECTION_NONE ? VERDICT_PASS : VERDICT_FAIL;
}

void result_set(result *result, enum verdict verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(result->cause);
    result->cause = cause;
    result->verdict = verdict;
    if (verdict == VERDICT_BROKEN || verdict == VERDICT_UNSUPPORTED)
        result->direction = DIRECTION_NONE;
}

bool result_fails(const result *result, enum direction direction)
{
    return result->verdict == VERDICT_FAIL && result->direction == direction;
}

bool result_deviates(const result *result)
{
    return result->verdict == VERDICT_FAIL || result->verdict == VERDICT_KNOWN;
}

static int severity(const result *result)
{
    if (result->direction != DIRECTION_NONE)
        return result->direction == DIRECTION_LOOSER ? 3 : 2;
    return result->verdict == VERDICT_PASS ? 0 : 1;
}

static bool was_judged(const result *result)
{
    return result->verdict != VERDICT_BROKEN && result->verdict != VERDICT_UNSUPPORTED;
}

result *result_combine(result *first, result *second)
{
    bool keep_first = severity(first) >= severity(second);
    result *kept = keep_first ? first : second;
    g_autoptr(result) dropped = keep_first ? second : first;
    if (!was_judged(kept))
        return kept;
    /* Left as a plain failure, it could become known to a baseline and take the fault with it. */
    if (!was_judged(dropped))
        result_set(kept, VERDICT_FLAKY, "another run of this cell was %s: %s",
                   verdict_names[dropped->verdict], dropped->cause);
    else if (!outcome_equal(kept->observed, dropped->observed))
        result_set(kept, VERDICT_FLAKY, "another run of this cell %s",
                   dropped->verdict == VERDICT_PASS ? "passed" : "had another outcome");
    return kept;
}

static void put_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_string_lossy(text, strlen(text)));
}

json_t *result_to_json(const result *result)
{
    json_t *object = json_object();
    put_text(object, "id", result->id);
    put_text(object, "verdict", verdict_names[result->verdict]);
    put_text(object, "direction", direction_names[result->direction]);
    json_object_set_new(object, "expected", outcome_to_json(result->expected));
    json_object_set_new(object, "observed", outcome_to_json(result->observed));
    if (result->declared)
        json_object_set_new(object, "declared", json_true());
    if (result->scored)
        json_object_set_new(object, "scored", json_true());
    put_text(object, "cause", result->cause);
    put_text(object, "reason", result->reason);
    put_text(object, "source", result->source);
    put_text(object, "rerun", result->rerun);
    if (result->axes)
        json_object_set(object, "axes", result->axes);
    if (result->timeline)
        json_object_set(object, "timeline", result->timeline);
    return object;
}

/* The position of the terminating NULL if the name is absent. */
static size_t index_of(const char *const *names, const char *name)
{
    size_t index = 0;
    while (names[index] && g_strcmp0(names[index], name) != 0)
        index++;
    return index;
}

static json_t *member_of_type(const json_t *object, const char *key, json_type type)
{
    json_t *member = json_object_get(object, key);
    return member && json_typeof(member) == type ? json_incref(member) : NULL;
}

result *result_from_json(const json_t *object, GError **error)
{
    g_autoptr(result) parsed = g_new0(result, 1);
    parsed->id = g_strdup(json_get_string(object, "id"));
    parsed->verdict = index_of(verdict_names, json_get_string(object, "verdict"));
    parsed->direction = index_of(direction_names, json_get_string(object, "direction"));
    parsed->expected = outcome_from_json(json_object_get(object, "expected"));
    parsed->observed = outcome_from_json(json_object_get(object, "observed"));
    parsed->declared = json_is_true(json_object_get(object, "declared"));
    parsed->scored = json_is_true(json_object_get(object, "scored"));
    parsed->cause = g_strdup(json_get_string(object, "cause"));
    parsed->reason = g_strdup(json_get_string(object, "reason"));
    parsed->source = g_strdup(json_get_string(object, "source"));
    parsed->rerun = g_strdup(json_get_string(object, "rerun"));
    parsed->axes = member_of_type(object, "axes", JSON_OBJECT);
    parsed->timeline = member_of_type(object, "timeline", JSON_ARRAY);

    if (!parsed->id || !*parsed->id)
        error_set(error, "a result needs an 'id'");
    else if (parsed->verdict == VERDICTS)
        error_set(error, "'verdict' is missing or unknown");
    else if (!parsed->expected || !parsed->observed)
        error_set(error, "'expected' and 'observed' must each hold four lists of words");
    else if (result_deviates(parsed) && parsed->direction == DIRECTION_NONE)
        error_set(error, "a failure needs a 'direction'");
    else
        return g_steal_pointer(&parsed);
    return NULL;
}
