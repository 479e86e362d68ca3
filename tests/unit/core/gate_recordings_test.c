/* The gate against what real Codex was recorded doing. */
#include <string.h>

#include "base/json.h"
#include "tests/unit/core/gate_support.h"
#include "tests/unit/support.h"

enum column {
    POLICY,
    MODE,
    CLASS,
    COMMAND,
    ESCALATION,
    ANSWER,
    PROMPTS,
    ATTEMPTS,
    EFFECT,
    TOLD
};

static const char MATRIX_RULES[] = "prefix_rule(['allowed-tool'], 'allow')\n"
                                   "prefix_rule(['prompted-tool'], 'prompt')\n"
                                   "prefix_rule(['forbidden-tool'], 'forbidden')\n";

static void check_refusal(const char *line, const char *told, const char *refusal)
{
    static const char *const fragments[][2] = {
        { "rejected:escalation-not-allowed", "cannot ask for escalated permissions" },
        { "rejected:rule", "policy forbids commands" },
        { "rejected:dangerous", "rm -f style commands" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fragments); i++) {
        if (strcmp(told, fragments[i][0]) == 0) {
            assert_contains(line, refusal, fragments[i][1]);
            return;
        }
    }
    assert_contains(line, refusal,
                    g_str_has_prefix(line, "never") ? "AskForApproval is set to Never"
                                                    : "Granular.rules is false");
}

static void check_matrix_row(const char *line)
{
    g_auto(GStrv) row = g_strsplit(line, "\t", 0);
    auto_gate_world world;
    gate_world_init(&world, &(struct gate_case){ .script = row[COMMAND],
                                                 .rules = MATRIX_RULES,
                                                 .policy = row[POLICY],
                                                 .mode = row[MODE],
                                                 .escalation = strcmp(row[ESCALATION], "none")
                                                                   ? ESCALATION_REQUIRED
                                                                   : ESCALATION_ABSENT });
    g_autoptr(gate_verdict) verdict = gate_decide(&world.context, &world.request);
    const struct gate_reading *reading = &verdict->engine;

    bool asks = strcmp(row[PROMPTS], "gate") == 0;
    if (!asks && strcmp(row[ATTEMPTS], "-") == 0) {
        assert_outcomes(&world, "refuse", "refuse");
        check_refusal(line, row[TOLD], verdict->refusal);
        return;
    }
    if (reading->action != (asks ? GATE_ASK : GATE_RUN))
        fail_msg("%s: got '%s'", line, gate_outcome(reading));
    if (asks && strcmp(row[ANSWER], "deny") == 0)
        return;
    if ((reading->placement == PLACEMENT_UNSANDBOXED) != (strcmp(row[ATTEMPTS], "free") == 0))
        fail_msg("%s: got '%s'", line, gate_outcome(reading));

    enum retry recorded = strcmp(row[PROMPTS], "retry") == 0 ? RETRY_ASK
                          : strchr(row[ATTEMPTS], ',')       ? RETRY_UNASKED
                                                             : RETRY_NEVER;
    bool looks_denied = recorded != RETRY_NEVER || strcmp(row[CLASS], "fail-denial-text") == 0;
    if (looks_denied && gate_retry(reading, asks ? APPROVER_USER : APPROVER_NOBODY) != recorded)
        fail_msg("%s: the retry differs", line);
}

static void the_matrix_has_its_recorded_decisions(G_GNUC_UNUSED void **state)
{
    g_auto(GStrv) lines = recording_lines("codex-0.177.4-matrix.tsv");
    assert_int_equal(g_strv_length(lines), 1 + 1221);
    for (size_t i = 1; lines[i]; i++)
        check_matrix_row(lines[i]);
}

static const char *recorded_outcome(const json_t *row)
{
    const char *decision = json_get_string(row, "decision");
    if (strcmp(decision, "allow") != 0)
        return strcmp(decision, "prompt") == 0 ? "ask confined" : "refuse";
    return json_is_true(json_object_get(row, "sandboxed")) ? "run confined" : "run free";
}

static void check_commands(const char *recording, size_t at_least)
{
    g_auto(GStrv) rule_lines = recording_lines("commands.rules");
    g_autofree char *rules = g_strjoinv("\n", rule_lines);
    auto_gate_world world;
    gate_world_init(&world, &(struct gate_case){ .rules = rules });
    g_auto(GStrv) lines = recording_lines(recording);
    assert_true(g_strv_length(lines) >= at_least);
    for (size_t i = 0; lines[i]; i++) {
        g_autoptr(json_t) row = json_loads(lines[i], 0, NULL);
        world.request.script = json_get_string(row, "command");
        assert_outcomes(&world, NULL, recorded_outcome(row));
    }
}

static void codex_reading_agrees_with_the_recorded_commands(G_GNUC_UNUSED void **state)
{
    check_commands("codex-0.177.4-commands.jsonl", 133);
    check_commands("codex-0.177.4-more-commands.jsonl", 450);
}

/* Codex's grammar has faults of its own that we do not reproduce. */
static void the_engine_asks_where_codex_reading_is_wrong(G_GNUC_UNUSED void **state)
{
    g_auto(GStrv) lines = recording_lines("codex-0.177.4-unpredicted-commands.jsonl");
    auto_gate_world world;
    gate_world_init(&world, &(struct gate_case){ 0 });
    assert_non_null(lines[0]);
    for (size_t i = 0; lines[i]; i++) {
        g_autoptr(json_t) row = json_loads(lines[i], 0, NULL);
        world.request.script = json_get_string(row, "command");
        assert_outcomes(&world, "ask confined", NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_matrix_has_its_recorded_decisions),
        cmocka_unit_test(codex_reading_agrees_with_the_recorded_commands),
        cmocka_unit_test(the_engine_asks_where_codex_reading_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
