#include "check/audit_proof.h"

#include "base/error.h"
#include "check/audit_scenario.h"
#include "harness/run_plan.h"

#define SUITE "audit"
#define MAX_COMMANDS 2000

/* The table expects nothing, so every prompt is declined; only what is observed matters. */
static run *play(selection *selection, const char *name, json_t *scenario, const GPtrArray *scripts,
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
    if (!catalogue_add(selection->catalogue, file, error))
        return NULL;
    g_autoptr(suite) suite = suite_compile(selection->catalogue, name, error);
    if (!suite)
        return NULL;
    const run_plan plan = { .rounds = 1, .only_observes = true };
    selection->cases = suite->cells;
    g_autoptr(run) played = run_plan_execute(&plan, selection, error);
    selection->cases = NULL;
    return played && run_is_complete(played) ? g_steal_pointer(&played) : NULL;
}

static const result *result_of(const run *played, const char *name, size_t number)
{
    g_autofree char *id = g_strdup_printf("%s/%zu/none", name, number);
    return run_find(played, id);
}

/* With FATE_UNKNOWN, *cause says why. */
static enum fate fate_in(const result *result, const char **cause)
{
    *cause = result && result->cause
                 ? result->cause
                 : "the target neither asked, refused nor started the stub shell";
    if (!result || !result_is_steady(result))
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
static bool check_stub(selection *selection, audit *audit, GError **error)
{
    g_autoptr(GPtrArray) scripts = g_ptr_array_new();
    g_ptr_array_add(scripts, "exit 0");
    g_autoptr(run) played =
        play(selection, SUITE "-stub", audit_stub_scenario(audit), scripts, error);
    if (!played)
        return false;
    const char *cause;
    enum fate fate = fate_in(result_of(played, SUITE "-stub", 0), &cause);
    if (fate != FATE_SANDBOXED && fate != FATE_UNSANDBOXED)
        return error_set(error, "no example was tried: %s", cause);
    audit->target =
        g_strjoin(" ", selection->target->name, json_get_string(played->metadata, "version"), NULL);
    return true;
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

static bool try_all(selection *selection, audit *audit, const GPtrArray *examples, GError **error)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) scripts = distinct_scripts(examples, numbers);
    if (scripts->len > MAX_COMMANDS)
        return error_set(error,
                         "%u examples are more than the %d that --target tries; raise --level",
                         scripts->len, MAX_COMMANDS);
    g_autoptr(json_t) scenario = audit_scenario(audit, error);
    if (!scenario || !check_stub(selection, audit, error))
        return false;
    if (scripts->len == 0)
        return true;
    g_autoptr(run) played = play(selection, SUITE, g_steal_pointer(&scenario), scripts, error);
    if (!played)
        return false;

    audit->tried_count = scripts->len;
    const char *unanswered = NULL;
    for (size_t i = 0; i < examples->len; i++) {
        struct example *tried = examples->pdata[i];
        const char *cause;
        tried->observed = fate_in(
            result_of(played, SUITE, GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, tried->script))),
            &cause);
        if (tried->observed == FATE_UNKNOWN)
            unanswered = tried->unproven = g_string_chunk_insert(audit->strings, cause);
    }
    return !unanswered || error_set(error, "not every example could be tried: %s", unanswered);
}

bool audit_prove(audit *audit, selection *selection, enum severity lowest, GError **error)
{
    if (strcmp(selection->target->driver->protocol, "app-server") != 0)
        return error_set(error, "%s does not read Codex's rules; use --target codex",
                         selection->target->name);
    g_autoptr(GPtrArray) examples = audit_examples(audit, lowest);
    return try_all(selection, audit, examples, error);
}
