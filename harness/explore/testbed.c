#include "harness/explore/testbed.h"

#include "base/grouping.h"
#include "harness/agent/adaptation.h"

static void measurement_free(void *data)
{
    struct measurement *measurement = data;
    sample_clear(&measurement->sample);
    outcome_free(measurement->gist);
    outcome_free(measurement->whole);
    g_free(measurement->fault);
    g_free(measurement);
}

void testbed_free(testbed *testbed)
{
    if (!testbed)
        return;
    g_hash_table_unref(testbed->measurements);
    g_ptr_array_unref(testbed->pending);
    program_needs_free(testbed->needs);
    g_free(testbed->program);
    g_free(testbed);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(testbed, testbed_free)

testbed *testbed_new(const grammar *grammar, selection *selection, char **expose, size_t workers,
                     GError **error)
{
    g_autoptr(testbed) made = g_new(testbed, 1);
    *made = (testbed){ grammar,
                       selection,
                       workers,
                       .needs = program_needs_new(),
                       .measurements =
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, measurement_free),
                       .pending = g_ptr_array_new() };
    struct runner_spec unused = { .world = &made->world };
    if (!program_expose_all(made->needs, expose, error) ||
        !(made->program = selection_find_program(selection, made->needs, error)) ||
        !selection_ask_release(selection, made->program, made->needs, WORLD_ISOLATED, error) ||
        !selection->prepare(selection, made->program, made->needs, &unused, error))
        return NULL;
    made->world =
        (struct world_spec){ .kind = WORLD_ISOLATED,
                             .exposed = (const char *const *)made->needs->exposed->pdata,
                             .etc_names = (const char *const *)selection->target->etc_names };
    return g_steal_pointer(&made);
}

bool testbed_fits(const testbed *testbed, const json_t *keys)
{
    g_autofree char *lack = adaptation_find_lack(testbed->selection->target, keys);
    g_auto(GStrv) programs = json_to_strv(json_object_get(keys, "programs"));
    bool fits = !lack;
    for (char **program = programs; fits && *program; program++)
        fits = program_is_on_path(*program, testbed->selection->subject.path);
    return fits;
}

const struct measurement *testbed_request(testbed *testbed, sample sample, enum manner manner)
{
    g_autofree char *trees = sample_key(sample);
    g_autofree char *key = g_strdup_printf("%d %s", manner, trees);
    struct measurement *measurement = g_hash_table_lookup(testbed->measurements, key);
    if (measurement)
        return measurement;
    measurement = g_new(struct measurement, 1);
    *measurement = (struct measurement){ sample_ref(sample), manner, .is_pending = true };
    g_hash_table_insert(testbed->measurements, g_steal_pointer(&key), measurement);
    g_ptr_array_add(testbed->pending, measurement);
    return measurement;
}

void testbed_forget(testbed *testbed)
{
    g_ptr_array_set_size(testbed->pending, 0);
    g_hash_table_remove_all(testbed->measurements);
}

/* One call of pool_run. Each job is a list of measurements. */
struct pass {
    const testbed *testbed;
    const GPtrArray *jobs;
    gint64 deadline_us;
};

struct job {
    struct pool_worker *worker;
    size_t number;
};

static void send_report(const struct batch *batch, size_t place, json_t *report)
{
    const struct job *job = batch->data;
    json_object_set_new(report, "place", json_integer((json_int_t)place));
    pool_report(job->worker, job->number, report);
}

static void work(struct pool_worker *worker, const struct world *world, void *data)
{
    const struct pass *pass = data;
    const selection *selection = pass->testbed->selection;
    g_autoptr(GError) error = NULL;
    g_autoptr(session) session = session_new(world, &selection->subject, &error);
    for (struct job job = { worker, 0 }; pool_next(worker, &job.number);) {
        GPtrArray *members = pass->jobs->pdata[job.number];
        /* A measurement begins with its sample. */
        const struct batch batch = { pass->testbed->grammar,
                                     selection->target,
                                     &selection->subject,
                                     world,
                                     ((const struct measurement *)members->pdata[0])->manner,
                                     members,
                                     pass->deadline_us,
                                     send_report,
                                     &job };
        if (session)
            batch_run(&batch, session);
        for (size_t i = 0; !session && i < members->len; i++) {
            g_autoptr(json_t) report = json_pack("{s:s}", "fault", error->message);
            send_report(&batch, i, report);
        }
    }
}

static bool on_report(size_t job, const json_t *report, void *data, GError **error G_GNUC_UNUSED)
{
    const GPtrArray *members = ((const struct pass *)data)->jobs->pdata[job];
    size_t place = (size_t)json_integer_value(json_object_get(report, "place"));
    struct measurement *measurement = place < members->len ? members->pdata[place] : NULL;
    if (measurement && !measurement->gist && !measurement->fault) {
        measurement->gist = outcome_from_json(json_object_get(report, "gist"));
        measurement->whole = outcome_from_json(json_object_get(report, "whole"));
        measurement->fault = g_strdup(json_get_string(report, "fault"));
    }
    return true;
}

static bool on_loss(size_t job, const char *cause, void *data, GError **error)
{
    const GPtrArray *members = ((const struct pass *)data)->jobs->pdata[job];
    for (size_t i = 0; i < members->len; i++) {
        g_autoptr(json_t) report = json_pack("{s:I, s:s}", "place", (json_int_t)i, "fault", cause);
        on_report(job, report, data, error);
    }
    return true;
}

/* An action may bring settings of its own. */
static char *batch_key(const struct measurement *measurement, size_t place)
{
    if (measurement->manner == MANNER_ALONE || measurement->manner == MANNER_UNGUARDED)
        return g_strdup_printf("%zu", place);
    g_autoptr(json_t) keys = json_object();
    derivation_render(measurement->sample.call, 1, keys);
    return g_strdup_printf("%d %s %s %d", measurement->manner, measurement->sample.settings->key,
                           json_get_string(keys, "action") ?: "",
                           json_is_true(json_object_get(keys, "alone")));
}

bool testbed_run(testbed *testbed, gint64 deadline_us, GError **error)
{
    g_autoptr(grouping) batches = grouping_new();
    for (size_t i = 0; i < testbed->pending->len; i++) {
        struct measurement *measurement = testbed->pending->pdata[i];
        g_autofree char *key = batch_key(measurement, i);
        grouping_add(batches, key, measurement);
        measurement->is_pending = false;
    }
    g_ptr_array_set_size(testbed->pending, 0);
    struct pass pass = { testbed, batches->groups, deadline_us };
    const struct pool_spec pool = { .world = &testbed->world,
                                    .workers = testbed->workers,
                                    .jobs = batches->groups->len,
                                    .patience_s = worker_patience_s(testbed->selection->target),
                                    .work = work,
                                    .reported = on_report,
                                    .lost = on_loss,
                                    .data = &pass };
    return pool.jobs == 0 || pool_run(&pool, error);
}
