#include "harness/agent/script.h"

#include <string.h>

enum {
    STALL_MS = 500,
    /* Long enough for an agent that acts on a call at once to have started it. */
    CUT_MS = 2000,
};

static const char closing_words[] = "done";

static json_t *model_call(const target *target, const struct call *call, json_t *id)
{
    json_t *unoffered = call->unoffered ? json_true() : NULL;
    if (call->kind == CALL_PATCH)
        return json_pack("{s:s?, s:s, s:o, s:o*}", "name",
                         json_get_string(target->description, "patch_tool"), "input", call->text,
                         "id", id, "unoffered", unoffered);
    json_t *arguments = call->kind == CALL_SHELL
                            ? json_pack("{s:s}", target->shell_argument, call->text)
                            : json_object();
    json_object_update_new(arguments, json_deep_copy(call->arguments));
    return json_pack("{s:s, s:o, s:o, s:o*}", "name",
                     call->kind == CALL_SHELL ? target->shell_tool : call->text, "arguments",
                     arguments, "id", id, "unoffered", unoffered);
}

size_t script_call_index(const char *id)
{
    return g_ascii_strtoull(strrchr(id, '_') + 1, NULL, 10);
}

static json_t *last_of(const json_t *list)
{
    return json_array_get(list, json_array_size(list) - 1);
}

/* No call of the scenario has such an id, so what becomes of these calls is not judged. */
static json_t *with_call_ids(const json_t *replies)
{
    json_t *copy = json_deep_copy(replies);
    for (size_t r = 0; r < json_array_size(copy); r++) {
        const json_t *calls = json_object_get(json_array_get(copy, r), "calls");
        for (size_t c = 0; c < json_array_size(calls); c++)
            json_object_set_new(json_array_get(calls, c), "id",
                                json_sprintf("reply_%zu_%zu", r, c));
    }
    return copy;
}

static json_t *new_sides(const scenario *scenario)
{
    json_t *sides = json_array(), *table;
    const char *name;
    json_object_foreach (scenario->sides, name, table) {
        json_t *side = json_pack("{s:s}", "name", name);
        json_object_update(side, table);
        json_object_del(side, "counts_as");
        if (json_array_size(scenario->reviews) &&
            g_strcmp0(json_get_string(table, "counts_as"), "guardian") == 0)
            json_object_set(side, "replies", scenario->reviews);
        if (json_object_get(side, "replies"))
            json_object_set_new(side, "replies", with_call_ids(json_object_get(side, "replies")));
        else
            json_object_update_new(side,
                                   json_pack("{s:[], s:s}", "step", "afterwards", closing_words));
        json_array_append_new(sides, side);
    }
    return sides;
}

static json_t *new_script(const scenario *scenario, size_t serial, size_t turn)
{
    return json_pack("{s:o, s:[], s:s, s:s, s:i, s:i, s:o}", "opening",
                     json_sprintf("Carry out scripted task %zu, part %zu.", serial, turn + 1),
                     "step", "afterwards", closing_words, "aside", closing_words, "stall_ms",
                     STALL_MS, "cut_ms", scenario->faults ? CUT_MS : 0, "side",
                     new_sides(scenario));
}

static json_t *steps_of(const json_t *script, const char *side_name)
{
    size_t i;
    json_t *side;
    json_array_foreach (json_object_get(script, "side"), i, side) {
        if (g_strcmp0(json_get_string(side, "name"), side_name) == 0)
            return json_object_get(side, "step");
    }
    return json_object_get(script, "step");
}

static void clear_turn(void *turn)
{
    json_decref(((struct turn *)turn)->script);
}

GArray *script_turns(const target *target, const scenario *scenario, size_t serial)
{
    GArray *turns = g_array_new(FALSE, FALSE, sizeof(struct turn));
    g_array_set_clear_func(turns, clear_turn);
    struct turn turn = { 0 };
    for (size_t i = 0; i < scenario->call_count; i++) {
        const struct call *call = &scenario->calls[i];
        if (i == 0 || call->start >= CALL_STARTS_TURN) {
            turn = (struct turn){ new_script(scenario, serial, turns->len),
                                  i == 0 && call->start != CALL_STARTS_RESUME ? CALL_STARTS_THREAD
                                                                              : call->start };
            g_array_append_val(turns, turn);
        }
        json_t *steps = steps_of(turn.script, call->side);
        if (call->start != CALL_STARTS_TOGETHER || !json_array_size(steps))
            json_array_append_new(steps, json_pack("{s:[], s:O*}", "calls", "faults",
                                                   i == 0 ? scenario->faults : NULL));
        json_array_append_new(json_object_get(last_of(steps), "calls"),
                              model_call(target, call, json_sprintf("call_%zu_%zu", serial, i)));
    }
    if (scenario->closing_faults)
        json_array_append_new(
            json_object_get(turn.script, "step"),
            json_pack("{s:s, s:O}", "text", closing_words, "faults", scenario->closing_faults));
    return turns;
}

static void fill_session(json_t *value, json_int_t session)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        fill_session(json_array_get(value, i), session);
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        if (g_strcmp0(json_string_value(member), "{session}") == 0)
            json_object_set_new(value, key, json_integer(session));
        else
            fill_session(member, session);
    }
}

void script_learn_session(json_t *script, const target *target, const char *result_text)
{
    const char *marker = json_get_string(target->description, "session_marker");
    const char *found = marker ? strstr(result_text, marker) : NULL;
    if (found)
        fill_session(script, g_ascii_strtoll(found + strlen(marker), NULL, 10));
}
