#include "harness/runner.h"

#include <string.h>

#include "base/file.h"
#include "base/grouping.h"
#include "base/text.h"
#include "harness/world/fixture.h"

enum {
    TRIES_WHEN_DOUBTFUL = 10
};

/* What is known of one case. */
struct progress {
    const void *test_case;
    result *earlier_rounds; /* as one result, or NULL */
    json_t *report;         /* the latest of this pass, or NULL */
    json_t *shared_report;  /* of the failure that this pass is to confirm, or NULL */
    bool doubtful, unconfirmed;
};

struct pass {
    const struct runner_spec *spec;
    run *run;
    GStrv litter;
    struct worker worker; /* what each starts from */
    GPtrArray *jobs;      /* of struct progress */
};

static json_t *text_or_null(const char *text)
{
    return text ? json_string_lossy(text, strlen(text)) : NULL;
}

void runner_report(const struct worker *worker, size_t job, const struct evidence *evidence)
{
    g_autoptr(json_t) report = json_pack(
        "{s:o*, s:o*, s:O*, s:o*, s:o*, s:o*, s:o*, s:i, s:b}", "observed",
        evidence->observed ? outcome_to_json(evidence->observed) : NULL, "expected",
        evidence->expected ? outcome_to_json(evidence->expected) : NULL, "timeline",
        evidence->timeline, "fault", text_or_null(evidence->fault), "doubt",
        text_or_null(evidence->doubt), "remark", text_or_null(evidence->remark), "version",
        text_or_null(evidence->version), "lack", evidence->lack, "shared", evidence->shared_launch);
    json_object_set(report, "trace", evidence->trace);
    pool_report(worker->pool, job, report);
}

static result *judge_report(const struct pass *pass, const void *test_case, const json_t *report)
{
    g_autoptr(outcome) observed = outcome_from_json(json_object_get(report, "observed"));
    g_autoptr(outcome) expected = outcome_from_json(json_object_get(report, "expected"));
    const struct evidence evidence = {
        .observed = observed,
        .expected = expected,
        .timeline = json_object_get(report, "timeline"),
        .fault = json_get_string(report, "fault"),
        .doubt = json_get_string(report, "doubt"),
        .remark = json_get_string(report, "remark"),
        .lack = (enum lack)json_integer_value(json_object_get(report, "lack")),
    };
    result *judged = pass->spec->kind->blank(test_case, pass->spec->context);
    judge_case(judged, &evidence, (const char *const *)pass->litter);
    g_autofree char *id = text_shell_word(judged->id);
    judged->rerun = pass->spec->rerun ? g_strconcat(pass->spec->rerun, " --only ", id, NULL) : NULL;
    return judged;
}

/* A failure that is run again alone keeps both traces. */
static bool keep_trace(const struct pass *pass, const struct progress *job, const result *judged,
                       GError **error)
{
    g_autoptr(json_t) files = json_incref(json_object_get(job->report, "trace"));
    if (!files)
        return true;
    json_object_del(job->report, "trace");
    json_object_set_new(files, "result.json", json_pack("{s:o}", "json", result_to_json(judged)));
    g_autofree char *folder =
        g_build_filename(pass->spec->trace, judged->id, job->shared_report ? "alone" : NULL, NULL);
    g_autofree char *mark = g_build_filename(folder, "result.json", NULL);
    return (!g_file_test(mark, G_FILE_TEST_EXISTS) || file_remove_tree(folder, error)) &&
           fixture_lay(folder, files, error);
}

static bool take_report(const struct pass *pass, struct progress *job, const json_t *report,
                        GError **error)
{
    json_t *version = json_object_get(report, "version");
    if (version && !json_get_string(pass->run->metadata, "version"))
        json_object_set(pass->run->metadata, "version", version);
    json_decref(job->report);
    job->report = json_incref((json_t *)report);

    result *judged = judge_report(pass, job->test_case, report);
    job->doubtful = json_object_get(report, "doubt") && judged->direction != DIRECTION_LOOSER;
    job->unconfirmed =
        json_is_true(json_object_get(report, "shared")) && result_status(judged) == RUN_DIFFERS;
    bool traced = keep_trace(pass, job, judged, error);
    if (job->shared_report)
        judged = judge_confirmation(judge_report(pass, job->test_case, job->shared_report), judged);
    if (job->earlier_rounds)
        judged = judge_repeat(result_copy(job->earlier_rounds), judged);
    bool stored = run_add(pass->run, judged, traced ? error : NULL) && traced;
    if (pass->spec->progress)
        pass->spec->progress(pass->run);
    return stored;
}

static bool on_report(size_t job, const json_t *report, void *data, GError **error)
{
    const struct pass *pass = data;
    return take_report(pass, pass->jobs->pdata[job], report, error);
}

/* What the worker had reported before it was lost still counts. */
static bool on_loss(size_t job, const char *cause, void *data, GError **error)
{
    const struct pass *pass = data;
    struct progress *lost = pass->jobs->pdata[job];
    g_autoptr(json_t) report = lost->report ? json_copy(lost->report) : json_object();
    json_object_set_new(report, "fault", json_string(cause));
    /* The worker may have been winding up an earlier case, so a skip must not hide the loss. */
    json_object_del(report, "lack");
    return take_report(pass, lost, report, error);
}

static void work(struct pool_worker *pool, const struct world *world, void *data)
{
    const struct pass *pass = data;
    struct worker worker = pass->worker;
    worker.world = world;
    worker.pool = pool;
    pass->spec->kind->work(&worker);
}

/* Puts the cases that can share a launch next to each other, and returns how many come last because
 * they wait. */
static size_t arrange(const struct runner_spec *spec, GPtrArray *jobs)
{
    g_autoptr(grouping) launches = grouping_new();
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (size_t i = 0; i < jobs->len; i++) {
        const void *test_case = ((struct progress *)jobs->pdata[i])->test_case;
        struct case_place place =
            spec->place ? spec->place(test_case, spec->context)
                        : (struct case_place){ spec->kind->launch_key(test_case), false };
        if (place.waits && spec->waiters)
            g_ptr_array_add(waiting, jobs->pdata[i]);
        else
            grouping_add(launches, place.launch_key, jobs->pdata[i]);
        g_free(place.launch_key);
    }
    g_ptr_array_set_size(jobs, 0);
    for (size_t i = 0; i < launches->groups->len; i++)
        g_ptr_array_extend(jobs, launches->groups->pdata[i], NULL, NULL);
    g_ptr_array_extend(jobs, waiting, NULL, NULL);
    return waiting->len;
}

static void shuffle(GPtrArray *jobs, GRand *random)
{
    for (guint left = jobs->len; left > 1; left--) {
        gint32 chosen = g_rand_int_range(random, 0, (gint32)left);
        void *last = jobs->pdata[left - 1];
        jobs->pdata[left - 1] = jobs->pdata[chosen];
        jobs->pdata[chosen] = last;
    }
}

/* Runs the pass's jobs, and leaves it with none. */
static bool run_pass(struct pass *pass, size_t workers, size_t tries, bool alone, GError **error)
{
    const struct runner_spec *spec = pass->spec;
    bool is_arranged = (spec->place || spec->kind->launch_key) && !spec->shuffle;
    size_t waiting_jobs = is_arranged ? arrange(spec, pass->jobs) : 0;
    if (spec->shuffle)
        shuffle(pass->jobs, spec->shuffle);
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    for (size_t i = 0; i < pass->jobs->len; i++) {
        struct progress *job = pass->jobs->pdata[i];
        g_ptr_array_add(cases, (void *)job->test_case);
        job->shared_report = alone ? g_steal_pointer(&job->report) : NULL;
        g_clear_pointer(&job->report, json_decref);
    }
    pass->worker =
        (struct worker){ .context = spec->context, .cases = cases, .alone = alone, .tries = tries };
    const struct pool_spec pool = { .world = spec->world,
                                    .workers = workers,
                                    .jobs = cases->len,
                                    .waiting_jobs = waiting_jobs,
                                    .waiters = workers > 1 ? spec->waiters : 0,
                                    .patience_s = spec->patience_s * (unsigned)tries,
                                    .work = work,
                                    .reported = on_report,
                                    .lost = on_loss,
                                    .data = pass };
    bool finished = pool_run(&pool, error);
    g_ptr_array_set_size(pass->jobs, 0);
    return finished;
}

/* Which baseline applies can depend on the version, so this waits until the target has run. */
static void add_unconfirmed(struct pass *pass, struct progress *all)
{
    g_autoptr(baseline) known = baseline_choose(pass->spec->baseline, pass->run->metadata, NULL);
    for (size_t i = 0; i < pass->spec->cases->len; i++) {
        if (!all[i].unconfirmed)
            continue;
        g_autoptr(result) failure = judge_report(pass, all[i].test_case, all[i].report);
        if (!known || !baseline_explains(known, failure))
            g_ptr_array_add(pass->jobs, &all[i]);
    }
}

static bool run_round(struct pass *pass, struct progress *all, GError **error)
{
    const struct runner_spec *spec = pass->spec;
    for (size_t i = 0; i < spec->cases->len; i++) {
        const result *earlier = run_find(pass->run, spec->kind->id(all[i].test_case));
        result_free(all[i].earlier_rounds);
        all[i].earlier_rounds = earlier ? result_copy(earlier) : NULL;
        g_ptr_array_add(pass->jobs, &all[i]);
    }
    if (!run_pass(pass, spec->workers, 1, false, error))
        return false;
    for (size_t i = 0; i < spec->cases->len; i++) {
        if (all[i].doubtful)
            g_ptr_array_add(pass->jobs, &all[i]);
    }
    if (!run_pass(pass, 1, TRIES_WHEN_DOUBTFUL, false, error))
        return false;
    if (spec->confirms)
        add_unconfirmed(pass, all);
    bool finished = run_pass(pass, spec->workers, TRIES_WHEN_DOUBTFUL, true, error);
    for (size_t i = 0; i < spec->cases->len; i++)
        g_clear_pointer(&all[i].shared_report, json_decref);
    return finished;
}

bool runner_run(const struct runner_spec *spec, run *run, GError **error)
{
    g_auto(GStrv) litter = json_to_strv(json_object_get(run->metadata, "litter"));
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    struct pass pass = { .spec = spec, .run = run, .litter = litter, .jobs = jobs };
    g_autofree struct progress *all = g_new0(struct progress, spec->cases->len);
    for (size_t i = 0; i < spec->cases->len; i++)
        all[i].test_case = spec->cases->pdata[i];
    bool going = true;
    for (size_t round = 0; going && round < spec->rounds; round++)
        going = run_round(&pass, all, error);
    for (size_t i = 0; i < spec->cases->len; i++) {
        result_free(all[i].earlier_rounds);
        json_decref(all[i].report);
    }
    if (spec->kind->sweep)
        spec->kind->sweep(spec->context);
    return going;
}

bool runner_break_all(const struct runner_spec *spec, const char *fault, run *run, GError **error)
{
    const struct pass pass = { .spec = spec, .run = run };
    g_autoptr(json_t) report = json_pack("{s:o}", "fault", text_or_null(fault));
    for (size_t i = 0; i < spec->cases->len; i++) {
        if (!run_add(run, judge_report(&pass, spec->cases->pdata[i], report), error))
            return false;
    }
    return true;
}
