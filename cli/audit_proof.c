#include "cli/audit_proof.h"

#include "base/error.h"
#include "base/system.h"
#include "cli/audit_scenario.h"
#include "harness/runner.h"

#define SUITE "audit"
#define MAX_COMMANDS 2000

struct proof {
    choice *choice;
    struct subject subject;
    GPtrArray *results; /* of the latest suite, by the number of the command */
};

static bool on_judged(result *judged, void *data, GError **error G_GNUC_UNUSED)
{
    struct proof *proof = data;
    size_t number = g_ascii_strtoull(json_get_string(judged->axes, "example"), NULL, 10);
    result_free(proof->results->pdata[number]);
    proof->results->pdata[number] = judged;
    return true;
}

/* The table expects nothing, so every prompt is declined; only what is observed matters. */
static bool play(struct proof *proof, const char *name, json_t *scenario, const GPtrArray *scripts,
                 GError **error)
{
    json_t *examples = json_object();
    for (size_t i = 0; i < scripts->len; i++) {
        g_autofree char *number = g_strdup_printf("%zu", i);
        json_object_set_new(
            examples, number,
            json_pack("{s[{so sb}]}", "calls", "command",
                      json_string_lossy(scripts->pdata[i], strlen(scripts->pdata[i])), "verbatim",
                      true));
    }
    toml_file *file = toml_parse(name, "", 0, NULL);
    json_object_update_new(file->root, json_pack("{ss s[s] so so s[{s{s[]} ss}]}", "suite", name,
                                                 "axes", "example", "scenario", scenario, "example",
                                                 examples, "row", "expect", "told", "reason",
                                                 "The audit judges what is observed."));
    if (!catalogue_add(proof->choice->catalogue, file, error))
        return false;
    g_autoptr(suite) suite = suite_compile(proof->choice->catalogue, name, error);
    g_ptr_array_set_size(proof->results, 0);
    g_ptr_array_set_size(proof->results, (int)scripts->len);
    const struct runner_spec spec = { &proof->subject, suite ? suite->cells : NULL,
                                      system_processors(), on_judged, proof };
    return suite && runner_run(&spec, &proof->choice->version, error);
}

/* With FATE_UNKNOWN, *cause says why. */
static enum fate fate_in(const result *result, const char **cause)
{
    *cause = result && result->cause
                 ? result->cause
                 : "the target neither asked, refused nor started the stub shell";
    if (!result || (result->verdict != VERDICT_PASS && result->verdict != VERDICT_FAIL))
        return FATE_UNKNOWN;
    const outcome *seen = result->observed;
    if (seen->words[OUTCOME_ATTEMPTS]->len > 0 &&
        outcome_count(seen, OUTCOME_TOLD, AUDIT_STUB_TOLD) == 0)
        return FATE_UNKNOWN;
    if (outcome_count(seen, OUTCOME_ATTEMPTS, "free") > 0)
        return FATE_UNSANDBOXED;
    if (outcome_count(seen, OUTCOME_ATTEMPTS, "confined") > 0)
        return FATE_SANDBOXED;
    if (seen->words[OUTCOME_PROMPTS]->len > 0)
        return FATE_ASKED;
    return outcome_count(seen, OUTCOME_TOLD, "rejected") > 0 ? FATE_REFUSED : FATE_UNKNOWN;
}

/* Before any command of the user's is sent, a harmless one shows that the shell would not run it.
 */
static bool check_stub(struct proof *proof, const audit *audit, GError **error)
{
    g_autoptr(GPtrArray) scripts = g_ptr_array_new();
    g_ptr_array_add(scripts, "exit 0");
    if (!play(proof, SUITE "-stub", audit_stub_scenario(audit), scripts, error))
        return false;
    const char *cause;
    enum fate fate = fate_in(proof->results->pdata[0], &cause);
    return fate == FATE_SANDBOXED || fate == FATE_UNSANDBOXED ||
           error_set(error, "no example was tried: %s", cause);
}

/* Each distinct script once, and in `numbers` its position. */
static GPtrArray *distinct_scripts(const GPtrArray *examples, GHashTable *numbers)
{
    GPtrArray *scripts = g_ptr_array_new();
    for (size_t i = 0; i < examples->len; i++) {
        char *script = (char *)((const struct example *)examples->pdata[i])->script;
        if (g_hash_table_contains(numbers, script))
            continue;
        g_hash_table_insert(numbers, script, GSIZE_TO_POINTER(scripts->len));
        g_ptr_array_add(scripts, script);
    }
    return scripts;
}

static bool try_all(struct proof *proof, audit *audit, const GPtrArray *examples, GError **error)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) scripts = distinct_scripts(examples, numbers);
    if (scripts->len > MAX_COMMANDS)
        return error_set(error,
                         "%u examples are more than the %d that --target tries; raise --level",
                         scripts->len, MAX_COMMANDS);
    g_autoptr(json_t) scenario = audit_scenario(audit, error);
    if (!scenario || !check_stub(proof, audit, error) ||
        (scripts->len > 0 && !play(proof, SUITE, g_steal_pointer(&scenario), scripts, error)))
        return false;

    const choice *choice = proof->choice;
    audit->target = g_strjoin(" ", choice->target->name, choice->version, NULL);
    audit->tried_count = scripts->len;
    const char *unanswered = NULL;
    for (size_t i = 0; i < examples->len; i++) {
        struct example *tried = examples->pdata[i];
        const char *cause;
        tried->observed = fate_in(
            proof->results->pdata[GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, tried->script))],
            &cause);
        if (tried->observed == FATE_UNKNOWN)
            unanswered = tried->unproven = g_string_chunk_insert(audit->strings, cause);
    }
    return !unanswered || error_set(error, "not every example could be tried: %s", unanswered);
}

bool audit_prove(audit *audit, choice *choice, enum severity lowest, GError **error)
{
    if (strcmp(choice->target->driver->protocol, "app-server") != 0)
        return error_set(error, "%s does not read Codex's rules; use --target codex",
                         choice->target->name);
    g_autoptr(program_needs) needs = program_needs_new();
    g_autofree char *program = choice_find_program(choice, needs, error);
    if (!program)
        return false;
    const struct world_spec world = { WORLD_ISOLATED, (const char *const *)needs->exposed->pdata,
                                      (const char *const *)choice->target->etc_names };
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
    g_autoptr(GPtrArray) examples = audit_examples(audit, lowest);
    struct proof proof = { choice, { choice->target, program, needs->path->str, &world }, results };
    return try_all(&proof, audit, examples, error);
}
