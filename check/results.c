/* A check as the results of a run, so that the commands for runs serve it too. */
#include "check/check.h"

#include <string.h>

#include "check/findings.h"

/* From each try that shows an error to its message. */
static void collect_errors(GHashTable *errors, const GPtrArray *found)
{
    for (size_t i = 0; i < found->len; i++) {
        const struct problem_found *each = found->pdata[i];
        for (size_t j = 0; each->severity == SEVERITY_ERROR && each->tries && j < each->tries->len;
             j++)
            g_hash_table_insert(errors, each->tries->pdata[j], (char *)each->message);
        collect_errors(errors, each->likewise);
    }
}

static void add_results(run *stored, const struct checked_agent *agent)
{
    const inquiry *inquiry = agent->inquiry;
    g_autoptr(GHashTable) errors = g_hash_table_new(NULL, NULL);
    collect_errors(errors, inquiry->found);
    g_autoptr(json_t) texts = json_array();
    g_autoptr(GPtrArray) tries = g_ptr_array_new();
    for (size_t i = 0; i < tries_all(inquiry->tries)->len; i++) {
        const struct try *try = tries_all(inquiry->tries)->pdata[i];
        if (try->variant != inquiry->base || !try->result)
            continue;
        g_ptr_array_add(tries, (void *)try);
        json_array_append_new(
            texts, json_pack("{s:o, s:o*}", "reason",
                             check_text(g_hash_table_lookup(errors, try)
                                            ?: action_shown(inquiry->arena, &try->action)),
                             "cause", check_text(try->cause)));
    }
    g_autoptr(json_t) shown = agent_hide_secrets(agent, json_incref(texts));
    for (size_t i = 0; i < tries->len; i++) {
        const struct try *try = tries->pdata[i];
        const json_t *own = json_array_get(shown, i);
        /* The timeline is left out, since it quotes whatever the hooks printed. */
        result *made = result_new(try->id, try->result->observed ?: try->result->expected);
        made->observed = try->result->observed ? outcome_copy(try->result->observed) : NULL;
        made->reason = g_strdup(json_get_string(own, "reason"));
        made->verdict = VERDICT_PASS;
        made->direction = DIRECTION_NONE;
        if (try->is_broken) {
            result_set(made, VERDICT_BROKEN, "%s", json_get_string(own, "cause"));
        } else if (g_hash_table_contains(errors, try)) {
            outcome_free(made->expected);
            made->expected = outcome_new();
            made->verdict = VERDICT_FAIL;
            made->direction = DIRECTION_LOOSER;
        }
        run_add(stored, made, NULL);
    }
}

run *check_results(const struct check_request *request, const GPtrArray *agents)
{
    const struct checked_agent *first = agents->pdata[0];
    json_t *metadata =
        json_copy((json_t *)(tries_metadata(first->inquiry->tries) ?: first->selection->metadata));
    json_object_update_new(metadata, agent_identity(first));
    g_autofree char *managed =
        request->choice.managed ? g_canonicalize_filename(request->choice.managed, NULL) : NULL;
    json_object_set_new(
        metadata, "check",
        json_pack("{s:o, s:b, s:o*}", "folder", check_text(first->inquiry->settings->tree->project),
                  "project_only", request->choice.project_only, "managed", check_text(managed)));
    run *stored = run_new(metadata);
    bool is_complete = true;
    for (size_t i = 0; i < agents->len; i++) {
        const struct checked_agent *agent = agents->pdata[i];
        add_results(stored, agent);
        is_complete &= !agent->inquiry->fault;
        if (i > 0)
            json_object_update_new(
                stored->metadata,
                json_pack("{s:s++, s:n}", "target", json_get_string(stored->metadata, "target"),
                          ", ", json_get_string(agent->selection->metadata, "target"), "version"));
    }
    json_object_update_new(stored->metadata, json_pack("{s:b, s:i}", "complete", is_complete,
                                                       "cells", g_tree_nnodes(stored->results)));
    return stored;
}

selection *check_select(arena *arena, const run *stored, const selection *options, run_plan *plan,
                        GError **error)
{
    const json_t *check = json_object_get(stored->metadata, "check");
    const char *target = options->target_name ?: json_get_string(stored->metadata, "target");
    const struct check_request request = {
        json_get_string(check, "folder") ?: "",
        (const char *const[]){ target, NULL },
        options->program,
        { json_is_true(json_object_get(check, "project_only")), json_get_string(check, "managed") },
        .plan = plan,
    };
    const GPtrArray *agents = agents_find(arena, &request, error);
    if (!agents)
        return NULL;
    const struct checked_agent *agent = agents->pdata[0];
    check_ask(agent->inquiry);
    tries_select(agent->inquiry->tries);
    g_autoptr(GStrvBuilder) exposed = g_strv_builder_new();
    for (char **path = plan->expose; path && *path; path++)
        g_strv_builder_add(exposed, *path);
    for (size_t i = 0; i < agent->inquiry->settings->exposed->len; i++)
        g_strv_builder_add(exposed, agent->inquiry->settings->exposed->pdata[i]);
    g_strfreev(plan->expose);
    plan->expose = g_strv_builder_end(exposed);
    agent->selection->only = g_strdupv(options->only);
    return agent->selection;
}
