#include "cli/execution.h"

#include <errno.h>

#include "base/error.h"
#include "harness/runner.h"

struct execution {
    judging *judging;
    record *earlier_rounds;
};

GPtrArray *execution_select(const choice *choice, const judging *judging, GError **error)
{
    g_autoptr(GPtrArray) all = choice_cells(choice);
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (size_t i = 0; i < all->len; i++) {
        struct cell *cell = all->pdata[i];
        g_ptr_array_add(ids, cell->id);
        if (judging_selects(judging, cell->id))
            g_ptr_array_add(selected, cell);
    }
    return judging_check_only(judging, ids, error) ? g_steal_pointer(&selected) : NULL;
}

static bool on_judged(result *judged, void *data, GError **error)
{
    const struct execution *execution = data;
    const result *earlier = record_find(execution->earlier_rounds, judged->id);
    return judging_add(execution->judging,
                       earlier ? result_combine(result_copy(earlier), judged) : judged, error);
}

static bool run_rounds(const struct subject *subject, choice *choice, judging *judging,
                       const GPtrArray *cells, size_t rounds, GError **error)
{
    g_autoptr(record) earlier_rounds = record_new(json_object());
    struct execution execution = { judging, earlier_rounds };
    /* One more fills the moments in which all wait; a target in a race with time cannot spare it.
     */
    size_t workers = (size_t)judging->jobs + (!judging->jobs_given && !choice->target->window_ms);
    const struct runner_spec spec = { subject, cells, workers, on_judged, &execution };
    for (size_t round = 0; round < rounds; round++) {
        g_autoptr(GPtrArray) so_far = record_list(judging->record);
        for (size_t i = 0; i < so_far->len; i++)
            record_add(earlier_rounds, result_copy(so_far->pdata[i]), NULL);
        if (!runner_run(&spec, &choice->version, error))
            return false;
    }
    return true;
}

static bool break_all(judging *judging, const GPtrArray *cells, const GError *cause, GError **error)
{
    /* An installation that the user stopped says nothing of the target. */
    if (g_error_matches(cause, PERMATRIX_ERROR, EINTR))
        return error_set(error, "%s", cause->message);
    for (size_t i = 0; i < cells->len; i++) {
        result *broken = cell_result(cells->pdata[i]);
        result_set(broken, VERDICT_BROKEN, "the target is missing: %s", cause->message);
        if (!judging_add(judging, broken, error))
            return false;
    }
    return true;
}

bool execution_run(choice *choice, judging *judging, const GPtrArray *cells, json_t *facts,
                   size_t rounds, GError **error)
{
    g_autoptr(json_t) all_facts = facts;
    g_autoptr(GError) missing = NULL;
    g_autoptr(program_needs) needs = program_needs_new();
    g_autofree char *program = choice_find_program(choice, needs, &missing);
    struct world_spec world = { .etc_names = (const char *const *)choice->target->etc_names };
    choice_describe(choice, all_facts);
    json_object_set_new(all_facts, "repeat", json_integer((json_int_t)rounds));
    if (!judging_world(judging, needs, &world, error))
        return false;
    if (!judging_begin(judging, g_steal_pointer(&all_facts), cells->len, error)) {
        g_clear_pointer(&judging->record, record_free);
        return false;
    }

    const struct subject subject = { choice->target, program, needs->path->str, &world };
    bool finished = program ? run_rounds(&subject, choice, judging, cells, rounds, error)
                            : break_all(judging, cells, missing, error);
    json_object_set_new(judging->record->facts, "version", json_pack("s?", choice->version));
    return finished;
}
