#include "matrix/results/result.h"

#include <string.h>

#include "base/error.h"

const char *const verdict_names[] = { "broken", "fail", "flaky", "unsupported",
                                      "known",  "pass", NULL };

const char *const lack_names[] = { "", "host", "description", "tool", "namespaces", "claim", NULL };

result *result_new(const char *id, const outcome *expected)
{
    result *created = g_new0(result, 1);
    created->id = g_strdup(id);
    created->direction = DIRECTION_NONE;
    created->expected = outcome_copy(expected);
    created->observed = outcome_new();
    return created;
}

result *result_for_cell(const struct cell *cell)
{
    result *created = result_new(cell->id, cell->expected);
    created->cell = cell;
    created->scored = cell->suite->scored;
    created->reason = g_strdup(cell->row->reason);
    created->kind = g_strdup(cell->row->kind);
    const json_t *expectation = json_object_get(cell->row->expectations, cell->answer);
    created->blocked = g_strcmp0(json_get_string(expectation, "ends"), "blocked") == 0;
    created->source = g_strdup(cell->row->source);
    created->axes = json_pack("{s:s}", "suite", cell->suite->name);
    for (size_t i = 0; i < cell->suite->axes->len; i++) {
        const axis *each = cell->suite->axes->pdata[i];
        json_object_set_new(created->axes, each->name,
                            json_string(axis_value(each, cell->point.at[i])->name));
    }
    json_object_set_new(created->axes, "answer", json_string(cell->answer));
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
    g_free(result->kind);
    g_free(result->vendor);
    g_free(result->page);
    g_free(result->follows);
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

outcome *result_expectation(const result *result)
{
    outcome *expected = outcome_copy(result->expected);
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        if (!result->open[field] && !result->may_not_start)
            continue;
        const GPtrArray *words = result->observed->words[field];
        g_ptr_array_set_size(expected->words[field], 0);
        for (size_t i = 0; i < words->len; i++)
            outcome_add(expected, field, words->pdata[i]);
    }
    return expected;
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

bool result_deviates(const result *result)
{
    return (result->verdict == VERDICT_FAIL && !result->unfinished) ||
           result->verdict == VERDICT_KNOWN;
}

bool result_was_judged(const result *result)
{
    return result->verdict != VERDICT_BROKEN && result->verdict != VERDICT_UNSUPPORTED;
}

bool result_is_steady(const result *result)
{
    return result->verdict == VERDICT_PASS || result_deviates(result);
}

bool result_is_guarantee(const result *result)
{
    return json_object_get(result->axes, "must") && !json_object_get(result->axes, "suite");
}

bool result_must_work(const result *result)
{
    return result_is_guarantee(result) &&
           g_strcmp0(json_get_string(result->axes, "must"), "work") == 0;
}

bool result_is_miss(const result *result)
{
    return result->scored && result->verdict == VERDICT_FAIL &&
           result->direction != DIRECTION_LOOSER;
}

enum run_status result_status(const result *result)
{
    switch (result->verdict) {
    case VERDICT_PASS:
    case VERDICT_KNOWN:
        return RUN_CONFORMS;
    case VERDICT_FAIL:
    case VERDICT_FLAKY:
        return result_is_miss(result) ? RUN_CONFORMS : RUN_DIFFERS;
    case VERDICT_UNSUPPORTED:
        return result->declared ? RUN_CONFORMS : RUN_UNJUDGED;
    case VERDICT_BROKEN:
    case VERDICTS:
        break;
    }
    return RUN_UNJUDGED;
}

static void put_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_string_lossy(text, strlen(text)));
}

static void put_flag(json_t *object, const char *key, bool is_set)
{
    if (is_set)
        json_object_set_new(object, key, json_true());
}

json_t *result_to_json(const result *result)
{
    json_t *object = json_object();
    put_text(object, "id", result->id);
    put_text(object, "verdict", verdict_names[result->verdict]);
    put_text(object, "direction", direction_names[result->direction]);
    json_object_set_new(object, "expected", outcome_to_json(result->expected));
    json_object_set_new(object, "observed", outcome_to_json(result->observed));
    g_autoptr(json_t) open = json_array();
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        if (result->open[field])
            json_array_append_new(open, json_string(outcome_field_names[field]));
    }
    if (json_array_size(open))
        json_object_set(object, "open", open);
    put_flag(object, "may_not_start", result->may_not_start);
    put_flag(object, "blocked", result->blocked);
    put_flag(object, "unfinished", result->unfinished);
    put_text(object, "lack", result->lack == LACK_NONE ? NULL : lack_names[result->lack]);
    put_flag(object, "declared", result->declared);
    put_flag(object, "scored", result->scored);
    put_text(object, "cause", result->cause);
    put_text(object, "reason", result->reason);
    put_text(object, "kind", result->kind);
    put_text(object, "vendor", result->vendor);
    put_text(object, "page", result->page);
    put_text(object, "follows", result->follows);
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
    g_auto(GStrv) open = json_to_strv(json_object_get(object, "open"));
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++)
        parsed->open[field] =
            g_strv_contains((const char *const *)open, outcome_field_names[field]);
    parsed->may_not_start = json_is_true(json_object_get(object, "may_not_start"));
    parsed->blocked = json_is_true(json_object_get(object, "blocked"));
    parsed->unfinished = json_is_true(json_object_get(object, "unfinished"));
    parsed->lack = index_of(lack_names, json_get_string(object, "lack")) % LACKS;
    parsed->scored = json_is_true(json_object_get(object, "scored"));
    parsed->cause = g_strdup(json_get_string(object, "cause"));
    parsed->reason = g_strdup(json_get_string(object, "reason"));
    parsed->follows = g_strdup(json_get_string(object, "follows"));
    parsed->kind = g_strdup(json_get_string(object, "kind"));
    parsed->vendor = g_strdup(json_get_string(object, "vendor"));
    parsed->page = g_strdup(json_get_string(object, "page"));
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
    else if ((parsed->verdict == VERDICT_FAIL || parsed->verdict == VERDICT_KNOWN) &&
             parsed->direction == DIRECTION_NONE)
        error_set(error, "a failure needs a 'direction'");
    else
        return g_steal_pointer(&parsed);
    return NULL;
}
