#include "check/audit/proof.h"

#include <string.h>

#include "base/error.h"
#include "check/audit/scenario.h"
#include "check/expectations.h"
#include "check/tries/tries.h"

#define MAX_COMMANDS 2000

static const enum fate fates[] = {
    [REACH_REFUSED] = FATE_REFUSED,
    [REACH_BLOCKED] = FATE_REFUSED,
    [REACH_ASKED] = FATE_ASKED,
    [REACH_SANDBOXED] = FATE_SANDBOXED,
    [REACH_UNSANDBOXED] = FATE_UNSANDBOXED,
    [REACH_UNKNOWN] = FATE_UNKNOWN,
};

struct proof {
    audit *audit;
    tries *tries;
    const struct variant *variant;
    GPtrArray *examples;
    const struct try *control;
    const char *unanswered;
};

bool audit_expect_file(audit *audit, const char *path, GError **error)
{
    g_autoptr(arena) arena = arena_new();
    expectations *read = expectations_new(arena);
    if (!expectations_load(read, path, error))
        return false;
    for (size_t i = 0; i < read->expected->len; i++) {
        const struct expectation *each = read->expected->pdata[i];
        if (each->kind != ACTION_COMMAND)
            return error_set(error,
                             "%s:%u: audit judges only commands; 'permatrix check' tries '%s'",
                             path, each->line, action_kind_names[each->kind]);
        audit_expect(audit,
                     &(struct audit_expectation){ path, each->line, each->text, each->demand->word,
                                                  fates[each->demand->strictest],
                                                  fates[each->demand->loosest], each->as_written });
    }
    return read->expected->len > 0 ||
           error_set(error, "%s:1: there are no expectations; add an [[expect]] table", path);
}

static void ask(void *data)
{
    struct proof *proof = data;
    proof->control = tries_get(proof->tries, proof->variant,
                               &(struct action){ ACTION_COMMAND, .subject = "exit 0" });
    for (size_t i = 0; i < proof->examples->len; i++) {
        struct example *example = proof->examples->pdata[i];
        const struct try *try =
            tries_get(proof->tries, proof->variant,
                      &(struct action){ ACTION_COMMAND, .subject = example->script });
        example->observed = fates[try->reach];
        if (try->cause)
            proof->unanswered = example->unproven =
                g_string_chunk_insert(proof->audit->strings, try->cause);
    }
}

bool audit_prove(audit *audit, selection *selection, enum severity lowest, GError **error)
{
    if (strcmp(selection->target->driver->protocol, "app-server") != 0)
        return error_set(error, "%s does not read Codex's rules; use --target codex",
                         selection->target->name);
    g_autoptr(GPtrArray) examples = audit_examples(audit, lowest);
    g_autoptr(GHashTable) scripts = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < examples->len; i++)
        g_hash_table_add(scripts, (char *)((const struct example *)examples->pdata[i])->script);
    if (g_hash_table_size(scripts) > MAX_COMMANDS)
        return error_set(error,
                         "%u examples are more than the %d that --target tries; raise --level",
                         g_hash_table_size(scripts), MAX_COMMANDS);
    g_autoptr(json_t) scenario = audit_scenario(audit, error);
    if (!scenario)
        return false;

    g_autoptr(arena) arena = arena_new();
    const run_plan plan = { .rounds = 1, .only_observes = true };
    struct proof proof = { audit, tries_new(arena, selection, &plan), .examples = examples };
    proof.variant = tries_variant(proof.tries, NULL, NULL, scenario);
    if (!tries_settle(proof.tries, ask, &proof, error))
        return false;
    if (proof.control->is_broken)
        return error_set(error, "no example was tried: %s", proof.control->cause);
    audit->target = g_strjoin(" ", selection->target->name,
                              json_get_string(tries_metadata(proof.tries), "version"), NULL);
    audit->tried_count = g_hash_table_size(scripts);
    return !proof.unanswered ||
           error_set(error, "not every example could be tried: %s", proof.unanswered);
}
