#include "harness/probe/inspection.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "harness/pool.h"
#include "harness/probe/description.h"
#include "harness/probe/judge.h"

enum {
    PATIENCE_S = 600, /* a tryout has shorter limits of its own */
    VERSION_LIMIT_MS = 20 * 1000,
    REFUSALS_NEEDED = 3,
};

struct run {
    const struct inspection *inspection;
    char *prefix;
};

static bool is_on_path(const char *path, const char *name)
{
    g_auto(GStrv) folders = g_strsplit(path, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *candidate = g_build_filename(*folder, name, NULL);
        if (access(candidate, X_OK) == 0)
            return true;
    }
    return false;
}

/* Appended, so that the system's copy wins over a version manager's shim, which needs its home. */
static bool add_tool(program_needs *needs, const char *name, GError **error)
{
    g_autofree char *found = g_find_program_in_path(name);
    if (found && is_on_path(needs->path->str, name))
        return true;
    g_autofree char *real = program_add(needs, name, error);
    if (!real)
        return false;
    g_autofree char *folder = g_path_get_dirname(real);
    g_string_append_printf(needs->path, ":%s", folder);
    return true;
}

bool inspection_gather_needs(struct inspection *inspection, program_needs *needs, GError **error)
{
    const json_t *description = inspection->candidate.description;
    g_auto(GStrv) helpers = json_to_strv(json_object_get(description, "helpers"));
    for (char **helper = helpers; *helper; helper++) {
        if (!add_tool(needs, *helper, error)) {
            g_prefix_error(error, "%s cannot run: ", json_get_string(description, "name"));
            return false;
        }
    }
    g_auto(GStrv) exposed = json_to_strv(json_object_get(description, "expose"));
    for (char **path = exposed; *path; path++) {
        if (!program_expose(needs, *path, error))
            return false;
    }
    for (size_t i = 0; i < inspection->guarantees->len; i++) {
        g_auto(GStrv) tools = guarantee_list(inspection->guarantees->pdata[i], "needs");
        for (char **tool = tools; *tool; tool++) {
            if (!add_tool(needs, *tool, NULL))
                g_ptr_array_add(inspection->absent_tools, g_strdup(*tool));
        }
    }
    inspection->path = needs->path->str;
    return true;
}

/* Why the guarantee cannot be tried at all, or NULL. */
static char *obstacle(const struct inspection *inspection, const struct guarantee *guarantee)
{
    g_auto(GStrv) tools = guarantee_list(guarantee, "needs");
    for (char **tool = tools; *tool; tool++) {
        if (g_ptr_array_find_with_equal_func(inspection->absent_tools, *tool, g_str_equal, NULL))
            return g_strdup_printf("%s is not installed", *tool);
    }
    if (inspection->world.kind != WORLD_ISOLATED &&
        json_is_true(json_object_get(guarantee->scene, "isolated")))
        return g_strdup(
            "needs mounts, addresses or a /tmp of its own, which only an isolated world has");
    if (inspection->world.kind != WORLD_ISOLATED && json_object_get(guarantee->scene, "host"))
        return g_strdup("a simulated host would disarm a setuid sandbox, and not reach a daemon");
    g_autofree char *lack =
        description_lacks(inspection->candidate.description, guarantee, inspection->candidate.mode);
    return lack ? g_strconcat("the sandbox's description has no way to ask for ", lack, NULL)
                : NULL;
}

/* A sandbox that never starts would block everything. Gives the cause if this is one. */
static char *check_plain_start(const struct venue *venue, const struct candidate *candidate,
                               size_t serial)
{
    g_autoptr(json_t) scene = json_pack("{s:[s]}", "steps", "read f");
    struct guarantee plain = { .scene = scene };
    plain.demands[candidate->mode] = DEMAND_WORK;
    g_autoptr(tryout) tried = tryout_run(venue, candidate, &plain, IN_SANDBOX, serial);
    if (tried->end == TRYOUT_COMPLETE && tried->missed->len == 0)
        return NULL;
    bool may_need_host = venue->world->kind == WORLD_ISOLATED && !candidate->backend;
    return g_strdup_printf(
        "the sandbox does not run a command that reads a plain workspace (%s)%s", tried->detail,
        may_need_host ? ". If it needs files of yours, add --expose; if it is setuid or calls a "
                        "daemon, add --no-isolation"
                      : "");
}

/*
 * A sandbox that fails now and then, or has stopped working, looks like one that refuses this
 * scene. So a refusal has to repeat, both before and after a start on the plain workspace.
 */
static tryout *try_confined(const struct venue *venue, const struct candidate *candidate,
                            const struct guarantee *guarantee, size_t job)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(tryout) tried = tryout_run(venue, candidate, guarantee, IN_SANDBOX, job);
        bool passes_by_refusal = guarantee->demands[candidate->mode] == DEMAND_BLOCK &&
                                 tried->end == TRYOUT_REFUSED && tried->seen->len == 0;
        if (!passes_by_refusal || attempt == REFUSALS_NEEDED)
            return g_steal_pointer(&tried);
        char *failure =
            attempt == REFUSALS_NEEDED - 1 ? check_plain_start(venue, candidate, job) : NULL;
        if (failure) {
            tryout *broken = tryout_new();
            broken->detail = failure;
            return broken;
        }
    }
}

static result *try_guarantee(const struct inspection *inspection, const struct venue *venue,
                             size_t job, const char *start_failure)
{
    const struct candidate *candidate = &inspection->candidate;
    const struct guarantee *guarantee = inspection->guarantees->pdata[job];
    result *judged = judge_new_result(guarantee, candidate->mode);
    g_autofree char *cause = obstacle(inspection, guarantee);
    if (cause) {
        judge_unsupported(judged, cause);
    } else if (start_failure) {
        result_set(judged, VERDICT_BROKEN, "%s", start_failure);
    } else {
        g_autoptr(tryout) control = tryout_run(venue, candidate, guarantee, UNCONFINED, job);
        if (judge_control(judged, guarantee, control)) {
            g_autoptr(tryout) confined = try_confined(venue, candidate, guarantee, job);
            judge_tryout(judged, guarantee, candidate->mode, control, confined);
        }
    }
    return judged;
}

static json_t *ask_version(const struct venue *venue, const struct candidate *candidate)
{
    g_autoptr(json_t) words = json_copy(json_object_get(candidate->description, "version"));
    if (!words)
        return NULL;
    json_array_insert_new(words, 0, json_string_nocheck(candidate->program));
    g_auto(GStrv) argv = json_to_strv(words);
    g_autofree char *path = g_strconcat("PATH=", venue->path, NULL);
    g_autofree char *home = g_strconcat("HOME=", venue->world->root, NULL);
    const struct launch_spec spec = { .argv = (const char *const *)argv,
                                      .environment = (const char *const[]){ path, home, NULL },
                                      .folder = venue->world->root };
    g_autoptr(launch) asked = launch_start(&spec, NULL);
    if (!asked || !launch_await_exit(asked, VERSION_LIMIT_MS) || asked->status != 0)
        return NULL;
    const char *line = asked->printed[STREAM_OUT]->str;
    const char *number = line + strcspn(line, "0123456789\n");
    return g_ascii_isdigit(*number) ? json_string_lossy(number, strcspn(number, " \r\n")) : NULL;
}

static GStrv list_tmp(void)
{
    GPtrArray *names = file_list("/tmp", NULL);
    if (!names)
        return g_new0(char *, 1);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

static void work(struct pool_worker *worker, const struct world *world, void *data)
{
    const struct run *run = data;
    const struct inspection *inspection = run->inspection;
    g_auto(GStrv) tmp_before = list_tmp();
    const struct venue venue = { world, run->prefix, inspection->path, inspection->probe_program,
                                 tmp_before };
    g_autofree char *start_failure = NULL;
    size_t job;
    for (bool first = true; pool_next(worker, &job); first = false) {
        if (first)
            start_failure = check_plain_start(&venue, &inspection->candidate, job);
        json_t *version = job == 0 ? ask_version(&venue, &inspection->candidate) : NULL;
        g_autoptr(result) judged = try_guarantee(inspection, &venue, job, start_failure);
        g_autoptr(json_t) report =
            json_pack("{s:o, s:o*}", "result", result_to_json(judged), "version", version);
        pool_report(worker, job, report);
    }
}

static bool take_report(size_t job G_GNUC_UNUSED, const json_t *report, void *data, GError **error)
{
    const struct inspection *inspection = ((const struct run *)data)->inspection;
    if (json_get_string(report, "version"))
        inspection->identified(json_get_string(report, "version"), inspection->data);
    result *judged = result_from_json(json_object_get(report, "result"), error);
    return judged && inspection->judged(judged, inspection->data, error);
}

static bool take_loss(size_t job, const char *cause, void *data, GError **error)
{
    const struct inspection *inspection = ((const struct run *)data)->inspection;
    result *lost = judge_new_result(inspection->guarantees->pdata[job], inspection->candidate.mode);
    result_set(lost, VERDICT_BROKEN, "%s", cause);
    return inspection->judged(lost, inspection->data, error);
}

bool inspection_run(const struct inspection *inspection, GError **error)
{
    g_autofree char *prefix = g_strdup_printf("permatrix-%08x-", g_random_int());
    struct run run = { inspection, prefix };
    const struct pool_spec pool = { .world = &inspection->world,
                                    .workers = inspection->workers,
                                    .jobs = inspection->guarantees->len,
                                    .patience_s = PATIENCE_S,
                                    .work = work,
                                    .reported = take_report,
                                    .lost = take_loss,
                                    .data = &run };
    bool finished = pool_run(&pool, error);
    /* A plain world that was interrupted has removed only its scratch folder. */
    if (inspection->world.kind == WORLD_PLAIN)
        arena_sweep(prefix);
    return finished;
}
