#include "harness/release_search.h"

#include "base/error.h"
#include "harness/install.h"
#include "matrix/results/changes.h"

struct state {
    const struct release_search *search;
    const char *package;
    GPtrArray *releases;
    GPtrArray *runs; /* by release, once run */
    size_t reference;
    GError **error;
};

static enum bisection_answer answer_for(enum run_status status)
{
    if (status == RUN_UNJUDGED)
        return BISECTION_UNJUDGED;
    return status == RUN_DIFFERS ? BISECTION_CHANGED : BISECTION_SAME;
}

static enum bisection_answer compare(const run *before, const run *after)
{
    g_autoptr(changes) found = changes_between(before, after);
    return answer_for(changes_status(found, CHANGES_BEYOND_LITTER));
}

/* Why not every case of the run can be compared, or NULL. */
static const char *first_fault(const run *run)
{
    g_autoptr(GPtrArray) results = run_list(run);
    bool any_ran = false;
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        if (!result_is_steady(each) && result_status(each) != RUN_CONFORMS)
            return each->cause;
        any_ran |= result_is_steady(each);
    }
    return any_ran ? NULL : "nothing ran";
}

static const run *run_of(const struct state *state, size_t release)
{
    if (state->runs->pdata[release])
        return state->runs->pdata[release];
    selection *selection = state->search->selection;
    const char *version = state->releases->pdata[release];
    bool was_cached = install_is_cached(state->package, version);
    g_free(selection->version);
    selection->version = g_strdup(version);
    state->runs->pdata[release] = run_plan_execute(state->search->plan, selection, state->error);
    /* A release is hundreds of megabytes, and a search passes through many. */
    if (!was_cached)
        install_remove(state->package, version);
    return *state->error ? NULL : state->runs->pdata[release];
}

static enum bisection_answer try_release(size_t release, void *data)
{
    const struct state *state = data;
    const run *tried = run_of(state, release);
    if (!tried)
        return BISECTION_ABORT;
    enum bisection_answer answer = compare(state->runs->pdata[state->reference], tried);
    char *const *versions = (char *const *)state->releases->pdata;
    g_autofree char *line =
        answer == BISECTION_UNJUDGED
            ? g_strconcat(versions[release], ": skipped: ", first_fault(tried), NULL)
            : g_strconcat(versions[release],
                          answer == BISECTION_SAME ? ": same as " : ": differs from ",
                          versions[state->reference], NULL);
    state->search->note(line);
    return answer;
}

/*
 * A release may change some cases and break others. Those keep their results from the reference, so
 * that one bad release does not hide the changes that came after it.
 */
static void fill_gaps(const struct state *state, size_t release)
{
    run *faulty = state->runs->pdata[release];
    run *filled = run_new(json_copy(faulty->metadata));
    g_autoptr(GPtrArray) results = run_list(faulty);
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        const result *before = run_find(state->runs->pdata[state->reference], each->id);
        run_add(filled, result_copy(before && !result_is_steady(each) ? before : each), NULL);
    }
    char *const *versions = (char *const *)state->releases->pdata;
    g_autofree char *line =
        g_strconcat(versions[release], ": the cells that it could not judge count as in ",
                    versions[state->reference], ": ", first_fault(faulty), NULL);
    state->search->note(line);
    run_free(faulty);
    state->runs->pdata[release] = filled;
}

static bool find_changes(struct state *state)
{
    size_t last = state->releases->len - 1;
    char *const *versions = (char *const *)state->releases->pdata;
    run *const *runs = (run *const *)state->runs->pdata;
    if (!run_of(state, 0) || !run_of(state, last))
        return false;
    bool pinned = true;
    while (state->reference < last) {
        enum bisection_answer answer = compare(runs[state->reference], runs[last]);
        size_t faulty = first_fault(runs[state->reference]) ? state->reference : last;
        /* The later end may have faults beside its change. The earlier is what all are held to. */
        if (answer == BISECTION_UNJUDGED || faulty != last)
            return error_set(state->error, "%s cannot be judged: %s", versions[faulty],
                             first_fault(runs[faulty]));
        if (answer == BISECTION_SAME)
            break;
        struct bisection range = { state->reference, last };
        if (!bisection_narrow(&range, try_release, state))
            return false;
        state->search->found(versions[range.last_same + 1], versions[range.first_changed],
                             runs[range.last_same], runs[range.first_changed]);
        pinned &= range.first_changed == range.last_same + 1;
        if (range.first_changed < last && first_fault(runs[range.first_changed])) {
            fill_gaps(state, range.first_changed);
            pinned = false;
        }
        state->reference = range.first_changed;
    }
    if (state->reference == 0)
        return error_set(state->error,
                         "these cells are the same in both releases; nothing to find");
    return pinned;
}

bool release_search_run(const struct release_search *search, GError **error)
{
    const char *package = json_get_string(search->selection->description, "package");
    g_autoptr(json_t) versions = install_list_versions(package, error);
    if (!versions)
        return false;
    g_autoptr(GPtrArray) releases = bisection_releases(versions, search->from, search->to);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_ptr_array_set_size(runs, (int)releases->len);
    return find_changes(&(struct state){ search, package, releases, runs, 0, error });
}

enum bisection_answer release_search_judge(const run *now, const run *earlier, GError **error)
{
    /* A target that misses in a scored suite passes a gate, but is not as the tables say. */
    if (!earlier)
        return answer_for(run_tally(now).misses ? RUN_DIFFERS : run_status(now));
    g_autoptr(run) same_cases = run_new(json_copy(earlier->metadata));
    json_object_set_new(same_cases->metadata, "complete", json_true());
    g_autoptr(GPtrArray) results = run_list(now);
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        const result *before = run_find(earlier, each->id);
        if (result_is_steady(each) && !(before && result_is_steady(before))) {
            error_set(error, "the results given to --against did not judge %s", each->id);
            return BISECTION_ABORT;
        }
        run_add(same_cases, result_copy(before && result_was_judged(each) ? before : each), NULL);
    }
    return compare(same_cases, now);
}
