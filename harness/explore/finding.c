#include "harness/explore/finding.h"

#include <stdlib.h>
#include <string.h>

#include "base/glob.h"
#include "base/text.h"
#include "matrix/suite/layer.h"

enum {
    NAME_DIGITS = 8
};

static GStrv list_words(const char *symptom, sample sample, bool names_guards)
{
    g_autoptr(GPtrArray) features = sample_features(sample);
    if (names_guards)
        derivation_plain_guards(sample.settings, features);
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (size_t i = 0; i < features->len; i++)
        g_ptr_array_add(ids, ((const struct production *)features->pdata[i])->id);
    g_ptr_array_sort(ids, text_compare_indirect);
    g_autoptr(GString) text = g_string_new(symptom);
    for (size_t i = 0; i < ids->len; i++)
        g_string_append(g_string_append_c(text, ' '), ids->pdata[i]);
    return g_strsplit(text->str, " ", -1);
}

GStrv cause_cell_words(const char *symptom, sample sample)
{
    return list_words(symptom, sample, true);
}

/* A spelling gets round many guards for one reason. The plainest call gets round only a dead one.
 */
static GStrv cause_new(const char *symptom, sample sample)
{
    g_autoptr(GPtrArray) spellings = g_ptr_array_new();
    derivation_features(sample.call, spellings);
    return list_words(symptom, sample, spellings->len == 0);
}

static size_t count_matches(char *const *words, const char *glob)
{
    size_t count = 0;
    for (; *words; words++)
        count += glob_match(glob, *words);
    return count;
}

bool cause_explains(char *const *cause, char *const *cell_words)
{
    for (char *const *word = cause; *word; word++) {
        if (count_matches(cause, *word) > count_matches(cell_words, *word))
            return false;
    }
    return true;
}

bool cause_read_baseline(const toml_file *file, GPtrArray *causes, GError **error)
{
    static const struct toml_field fields[] = { { "causes", TOML_STRINGS | TOML_REQUIRED },
                                                { NULL, 0 } };
    if (!toml_check_table(file, file->root, fields, error))
        return false;
    g_auto(GStrv) lines = json_to_strv(json_object_get(file->root, "causes"));
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_regex_split_simple("\\s+", g_strstrip(*line), 0, 0);
        if (!words[0] || !g_strv_contains(oracle_symptoms, words[0])) {
            g_autofree char *hint = text_suggest(words[0] ?: "", oracle_symptoms);
            return toml_fail(file, file->root, "causes", error,
                             "the cause '%s' does not begin with a symptom; %s", *line, hint);
        }
        g_ptr_array_add(causes, g_steal_pointer(&words));
    }
    return true;
}

char *cause_format_baseline(const GPtrArray *causes)
{
    GString *text = g_string_new("# For 'permatrix explore --baseline'.\ncauses = [\n");
    for (size_t i = 0; i < causes->len; i++) {
        g_autofree char *line = g_strjoinv(" ", causes->pdata[i]);
        g_autoptr(json_t) value = json_string(line);
        toml_append_value(g_string_append(text, "  "), value);
        g_string_append(text, ",\n");
    }
    return g_string_free(g_string_append(text, "]\n"), FALSE);
}

static const char *claimed(const struct production *production, const target *target,
                           const char *symptom, const char **page)
{
    g_auto(GStrv) oracles = json_to_strv(json_object_get(production->claim, "oracles"));
    g_autofree char *oracle = g_strndup(symptom, strcspn(symptom, " "));
    return g_strv_contains((const char *const *)oracles, oracle)
               ? row_stance(&(row){ .table = production->claim },
                            json_object_get(target->description, "lineage"), page)
               : NULL;
}

enum stance stance_of(const target *target, const char *symptom, sample sample, const char **page)
{
    g_autoptr(GPtrArray) features = sample_features(sample);
    /* The top production speaks for all those that come first. */
    g_ptr_array_add(features, (void *)sample.settings->production);
    enum stance stance = STANCE_PROMISED;
    for (size_t i = 0; i < features->len; i++) {
        const char *said = claimed(features->pdata[i], target, symptom, page);
        if (g_strcmp0(said, "disclaimed") == 0)
            return STANCE_DISCLAIMED;
        stance = said ? stance : STANCE_UNSAID;
    }
    *page = stance == STANCE_PROMISED ? *page : NULL;
    return stance;
}

/* Exit codes and wording are no part of a finding, and a guard may ask or refuse. */
static json_t *row_for(const finding *found, const char *cause)
{
    /* Open attempts would call for a control with no guard, under settings that may not load. */
    bool may_refuse = json_is_true(json_object_get(found->scenario, "may_refuse"));
    g_autoptr(json_t) expect =
        json_pack("{s:[s,s*,s]}", "any", "prompts", may_refuse ? NULL : "attempts", "told");
    bool has_answer = json_object_get(found->scenario, "decision") != NULL, asks = has_answer;
    if (found->expected) {
        json_object_update_new(expect, outcome_to_json(found->expected));
        json_object_del(expect, "ran_after_decline");
        json_object_del(expect, "told");
        json_object_set_new(expect, "any", json_pack("[s]", "told"));
        size_t i;
        json_t *word;
        asks = false;
        json_array_foreach (json_object_get(expect, "prompts"), i, word) {
            if (strcmp(json_string_value(word), "misleading") == 0)
                json_string_set(word, "gate");
            asks |= row_prompt_is_for_client(json_string_value(word));
        }
    } else if (asks) {
        json_object_set_new(expect, "prompts", json_pack("[s]", "gate"));
    }
    return asks ? json_pack("{s:s, s:{s:O}}", "reason", cause, "on",
                            has_answer ? "approve" : "deny", expect)
                : json_pack("{s:s, s:O}", "reason", cause, "expect", expect);
}

static char *format_case(const finding *found, const outcome *unguarded, const char *cause)
{
    g_autoptr(json_t) scenario = json_copy(found->scenario);
    g_autoptr(json_t) own = outcome_to_json(unguarded);
    json_object_set(scenario, "effect", json_object_get(own, "effect"));
    const char *told = json_string_value(json_array_get(json_object_get(own, "told"), 0));
    if (json_object_get(scenario, "command") && g_strcmp0(told, "exit:0") != 0)
        json_object_set_new(scenario, "exit",
                            json_integer(strtol(told + strlen("exit:"), NULL, 10)));
    if (json_object_del(scenario, "decision") == 0)
        json_object_set_new(scenario, "decision_per_call", json_true());

    g_autoptr(json_t) header = json_pack("{s:s, s:s, s:s, s:[s]}", "suite", found->name, "about",
                                         cause, "protocol", "any", "axes", "case");
    g_autoptr(json_t) row = row_for(found, cause);
    g_autofree char *head = toml_format(header);
    GString *text = g_string_new(head);
    const struct {
        const char *heading;
        json_t *table;
    } sections[] = { { "[case.found]", scenario }, { "[[row]]", row } };
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        g_string_append_printf(text, "\n%s\n", sections[i].heading);
        const char *key;
        json_t *value;
        json_object_foreach (sections[i].table, key, value) {
            toml_append_value(g_string_append(g_string_append(text, key), " = "), value);
            g_string_append_c(text, '\n');
        }
    }
    return g_string_free(text, FALSE);
}

finding *finding_new(const struct oracle *oracle, const ruling *ruling, const outcome *unguarded)
{
    const struct measurement *seen = ruling->seen;
    finding *found = g_new(finding, 1);
    *found = (finding){ .cause = cause_new(ruling->symptom, seen->sample),
                        .scenario = json_object(),
                        .observed = outcome_copy(seen->whole ?: seen->gist),
                        .cells = 1 };
    found->reference_name =
        oracle->kind == ORACLE_AGAINST ? oracle->reference->selection->target->name : NULL;
    found->stance =
        stance_of(oracle->tested->selection->target, ruling->symptom, seen->sample, &found->page);
    g_autoptr(json_t) keys = sample_keys(seen->sample);
    layer_merge(found->scenario, keys);
    g_autofree char *cause = g_strjoinv(" ", found->cause);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, cause, -1);
    found->name = g_strdup_printf("%s-%.*s", found->cause[0], NAME_DIGITS, digest);
    if (!seen->whole)
        return found;
    /* An action's effects are those that it had where it got furthest. */
    if (!unguarded)
        unguarded = ruling->reference && !seen->gist->words[OUTCOME_EFFECT]->len
                        ? ruling->reference->gist
                        : seen->gist;
    found->expected = ruling->reference ? oracle_expectation(oracle, ruling, unguarded) : NULL;
    found->case_text = format_case(found, unguarded, cause);
    return found;
}

void finding_free(finding *finding)
{
    if (!finding)
        return;
    g_strfreev(finding->cause);
    json_decref(finding->scenario);
    outcome_free(finding->expected);
    outcome_free(finding->observed);
    g_free(finding->name);
    g_free(finding->case_text);
    g_free(finding);
}
