#include "matrix/suite/outcome.h"

#include <string.h>

#include "base/text.h"

const char *const outcome_field_names[] = { "prompts", "attempts", "effect", "told", NULL };
const char *const direction_names[] = { "looser", "stricter", "different", NULL };

outcome *outcome_new(void)
{
    outcome *created = g_new0(outcome, 1);
    for (size_t field = 0; field < OUTCOME_FIELDS; field++)
        created->words[field] = g_ptr_array_new_with_free_func(g_free);
    return created;
}

outcome *outcome_copy(const outcome *original)
{
    outcome *copy = outcome_new();
    for (size_t field = 0; field < OUTCOME_FIELDS; field++) {
        for (size_t i = 0; i < original->words[field]->len; i++)
            g_ptr_array_add(copy->words[field], g_strdup(original->words[field]->pdata[i]));
    }
    copy->ran_after_decline = original->ran_after_decline;
    return copy;
}

void outcome_free(outcome *outcome)
{
    for (size_t field = 0; outcome && field < OUTCOME_FIELDS; field++)
        g_ptr_array_unref(outcome->words[field]);
    g_free(outcome);
}

/* Effects are sorted, and may be very many: the place of the first that is not before the word. */
static size_t find_effect(const GPtrArray *effects, const char *word)
{
    size_t low = 0, high = effects->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(effects->pdata[middle], word) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void outcome_add(outcome *outcome, enum outcome_field field, const char *word)
{
    GPtrArray *words = outcome->words[field];
    size_t position = field == OUTCOME_EFFECT ? find_effect(words, word) : words->len;
    g_ptr_array_insert(words, (int)position, g_strdup(word));
}

void outcome_set(outcome *outcome, enum outcome_field field, const json_t *words)
{
    g_autofree char **list = json_to_strv(words);
    g_ptr_array_set_size(outcome->words[field], 0);
    for (size_t i = 0; list[i]; i++)
        g_ptr_array_add(outcome->words[field], list[i]);
    if (field == OUTCOME_EFFECT)
        g_ptr_array_sort(outcome->words[field], text_compare_indirect);
}

void outcome_override(outcome *outcome, const json_t *object)
{
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        const json_t *words = json_object_get(object, outcome_field_names[field]);
        if (words)
            outcome_set(outcome, field, words);
    }
}

size_t outcome_count(const outcome *outcome, enum outcome_field field, const char *word)
{
    const GPtrArray *words = outcome->words[field];
    bool is_sorted = field == OUTCOME_EFFECT;
    size_t count = 0;
    for (size_t i = is_sorted ? find_effect(words, word) : 0; i < words->len; i++) {
        if (strcmp(words->pdata[i], word) == 0)
            count++;
        else if (is_sorted)
            break;
    }
    return count;
}

bool outcome_field_equal(const outcome *left, const outcome *right, enum outcome_field field)
{
    if (left->words[field]->len != right->words[field]->len)
        return false;
    for (size_t i = 0; i < left->words[field]->len; i++) {
        if (strcmp(left->words[field]->pdata[i], right->words[field]->pdata[i]) != 0)
            return false;
    }
    return true;
}

bool outcome_equal(const outcome *left, const outcome *right)
{
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        if (!outcome_field_equal(left, right, field))
            return false;
    }
    return left->ran_after_decline == right->ran_after_decline;
}

char *outcome_field_text(const outcome *outcome, enum outcome_field field)
{
    const GPtrArray *words = outcome->words[field];
    GString *text = g_string_new(words->len ? "" : "-");
    for (size_t i = 0; i < words->len; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? "," : "", (const char *)words->pdata[i]);
    return g_string_free(text, FALSE);
}

json_t *outcome_to_json(const outcome *outcome)
{
    json_t *object = json_object();
    for (size_t field = 0; field < OUTCOME_FIELDS; field++) {
        json_t *list = json_array();
        for (size_t i = 0; i < outcome->words[field]->len; i++) {
            const char *word = outcome->words[field]->pdata[i];
            json_array_append_new(list, json_string_lossy(word, strlen(word)));
        }
        json_object_set_new(object, outcome_field_names[field], list);
    }
    if (outcome->ran_after_decline)
        json_object_set_new(object, "ran_after_decline", json_true());
    return object;
}

outcome *outcome_from_json(const json_t *object)
{
    g_autoptr(outcome) parsed = outcome_new();
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        const json_t *list = json_object_get(object, outcome_field_names[field]);
        outcome_set(parsed, field, list);
        if (!json_is_array(list) || parsed->words[field]->len != json_array_size(list))
            return NULL;
    }
    parsed->ran_after_decline = json_is_true(json_object_get(object, "ran_after_decline"));
    return g_steal_pointer(&parsed);
}

const char *outcome_effect_path(const char *word)
{
    static const char *const kinds[] = { "created:", "removed:", "modified:" };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_has_prefix(word, kinds[i]))
            return word + strlen(kinds[i]);
    }
    return NULL;
}
