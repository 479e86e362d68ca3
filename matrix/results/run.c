#include "matrix/results/run.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/glob.h"

static const char metadata_name[] = "run.json";
static const char results_name[] = "results.jsonl";

/* The last are the temporary names of a save that was cut short. */
static const char *const own_files[] = { metadata_name,
                                         results_name,
                                         "junit.xml",
                                         "check.{json,sarif,md,html}",
                                         "{run.json,results.jsonl,junit.xml}.??????",
                                         NULL };

static int compare_ids(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return strcmp(left, right);
}

run *run_new(json_t *metadata)
{
    run *created = g_new0(run, 1);
    created->metadata = json_pack("{s:i, s:b}", "format", RUN_FORMAT, "complete", false);
    json_object_update_new(created->metadata, metadata);
    created->results = g_tree_new_full(compare_ids, NULL, NULL, (GDestroyNotify)result_free);
    created->lock_fd = created->journal_fd = -1;
    return created;
}

void run_free(run *run)
{
    if (!run)
        return;
    fd_close(&run->journal_fd);
    fd_close(&run->lock_fd);
    g_free(run->folder);
    g_tree_unref(run->results);
    json_decref(run->metadata);
    g_free(run);
}

static json_t *load_metadata(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, metadata_name, NULL);
    g_autoptr(GString) text = file_read_bounded(path, RUN_MAX_BYTES / 16, error);
    if (!text)
        return NULL;
    json_error_t fault;
    g_autoptr(json_t) metadata = json_loads(file_skip_bom(text->str), 0, &fault);
    json_int_t format = json_integer_value(json_object_get(metadata, "format"));
    if (!metadata)
        error_set(error, "%s:%d: not valid JSON: %s", path, fault.line, fault.text);
    else if (format < 1 || !json_is_boolean(json_object_get(metadata, "complete")))
        error_set(error, "%s: not written by permatrix; name a folder made by --out", path);
    else if (format > RUN_FORMAT)
        error_set(error, "%s: format %lld is newer than this program's %d; upgrade permatrix", path,
                  (long long)format, RUN_FORMAT);
    else
        return g_steal_pointer(&metadata);
    return NULL;
}

static bool check_holds_only_results(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = file_list(folder, error);
    if (!names)
        return false;
    for (size_t i = 0; i < names->len; i++) {
        if (!glob_match_any(own_files, names->pdata[i]))
            return error_set(error,
                             "%s holds %s, which is not a result; name a new or empty folder",
                             folder, (const char *)names->pdata[i]);
    }
    g_autoptr(json_t) metadata = names->len ? load_metadata(folder, error) : NULL;
    if (names->len && !metadata)
        g_prefix_error(error, "will not overwrite %s: ", folder);
    return metadata || names->len == 0;
}

static bool save_file(const run *run, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(run->folder, name, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
}

static bool save_metadata(const run *run, GError **error)
{
    g_autofree char *json = json_dumps(run->metadata, JSON_INDENT(2));
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    return save_file(run, metadata_name, text, error);
}

bool run_attach(run *run, const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_set_errno(error, "cannot create the folder %s", folder);
    run->lock_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (run->lock_fd < 0)
        return error_set_errno(error, "cannot open %s", folder);
    if (flock(run->lock_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, "another run is writing to %s; name another folder", folder);
    if (!check_holds_only_results(folder, error))
        return false;

    /* The old results go before the new metadata come, so that no moment shows them together. */
    run->folder = g_strdup(folder);
    unlinkat(run->lock_fd, "junit.xml", 0);
    unlinkat(run->lock_fd, results_name, 0);
    if (!save_metadata(run, error))
        return false;
    run->journal_fd =
        openat(run->lock_fd, results_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return run->journal_fd >= 0 ||
           error_set_errno(error, "cannot create %s/%s", folder, results_name);
}

bool run_outdate(const char *folder, GError **error)
{
    auto_fd lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_free = lock >= 0 && (flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK);
    json_t *metadata = is_free ? load_metadata(folder, NULL) : NULL;
    if (!metadata)
        return true;
    g_autoptr(run) earlier = run_new(metadata);
    earlier->folder = g_strdup(folder);
    json_object_set_new(earlier->metadata, "complete", json_false());
    json_object_set_new(earlier->metadata, "outdated", json_true());
    unlinkat(lock, "junit.xml", 0);
    return save_metadata(earlier, error);
}

bool run_add(run *run, result *result, GError **error)
{
    g_tree_replace(run->results, result->id, result);
    if (run->journal_fd < 0)
        return true;
    g_autoptr(json_t) object = result_to_json(result);
    return json_write_line(run->journal_fd, object) ||
           error_set_errno(error, "cannot write %s/%s", run->folder, results_name);
}

bool run_save(run *run, const char *junit, GError **error)
{
    if (!run->folder)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    for (GTreeNode *node = g_tree_node_first(run->results); node; node = g_tree_node_next(node)) {
        g_autoptr(json_t) object = result_to_json(g_tree_node_value(node));
        json_append(text, object);
        g_string_append_c(text, '\n');
    }
    fd_close(&run->journal_fd);
    return save_file(run, results_name, text->str, error) && save_metadata(run, error) &&
           save_file(run, "junit.xml", junit, error);
}

static bool load_line(run *run, const char *line, size_t size, GError **error)
{
    json_error_t fault;
    g_autoptr(json_t) object = json_loadb(line, size, 0, &fault);
    if (!object)
        return error_set(error, "not valid JSON: %s", fault.text);
    g_autoptr(result) parsed = result_from_json(object, error);
    if (!parsed)
        return false;
    /* A journal holds a cell again when it was repeated. */
    if (run_is_complete(run) && run_find(run, parsed->id))
        return error_set(error, "a second result for %s", parsed->id);
    return run_add(run, g_steal_pointer(&parsed), error);
}

static bool load_results(run *run, const char *path, GError **error)
{
    g_autoptr(GString) text = file_read_bounded(path, RUN_MAX_BYTES, error);
    if (!text)
        return false;
    const char *end = text->str + text->len;
    size_t number = 1;
    for (const char *line = file_skip_bom(text->str); line < end; number++) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        if (!newline && !run_is_complete(run))
            break; /* the run was killed in the middle of this line */
        size_t size = (size_t)((newline ? newline : end) - line);
        if (strspn(line, " \t\r") < size && !load_line(run, line, size, error)) {
            g_prefix_error(error, "%s:%zu: ", path, number);
            return false;
        }
        line += size + 1;
    }

    json_int_t planned = json_integer_value(json_object_get(run->metadata, "cells"));
    if (run_is_complete(run) && planned != g_tree_nnodes(run->results))
        return error_set(error, "%s: holds %d results, but run.json says %lld; run again", path,
                         g_tree_nnodes(run->results), (long long)planned);
    return true;
}

run *run_load(const char *folder, GError **error)
{
    json_t *metadata = load_metadata(folder, error);
    if (!metadata)
        return NULL;
    g_autoptr(run) loaded = run_new(metadata);
    g_autofree char *path = g_build_filename(folder, results_name, NULL);
    return load_results(loaded, path, error) ? g_steal_pointer(&loaded) : NULL;
}

GPtrArray *run_load_all(const char *const *folders, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    for (size_t i = 0; folders[i]; i++) {
        run *loaded = run_load(folders[i], error);
        if (!loaded)
            return NULL;
        g_ptr_array_add(runs, loaded);
    }
    return g_steal_pointer(&runs);
}

bool run_is_complete(const run *run)
{
    return json_is_true(json_object_get(run->metadata, "complete"));
}

bool run_is_partial(const run *run)
{
    return !run_is_complete(run) || json_object_get(run->metadata, "only") ||
           json_object_get(run->metadata, "shard");
}

outcome *run_without_litter(const run *run, const outcome *observed)
{
    g_auto(GStrv) litter = json_to_strv(json_object_get(run->metadata, "litter"));
    outcome *tidy = outcome_copy(observed);
    GPtrArray *effect = tidy->words[OUTCOME_EFFECT];
    for (guint i = effect->len; i-- > 0;) {
        if (glob_match_any((const char *const *)litter, effect->pdata[i]))
            g_ptr_array_remove_index(effect, i);
    }
    return tidy;
}

result *run_find(const run *run, const char *id)
{
    return g_tree_lookup(run->results, id);
}

GPtrArray *run_list(const run *run)
{
    GPtrArray *list = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(run->results); node; node = g_tree_node_next(node))
        g_ptr_array_add(list, g_tree_node_value(node));
    return list;
}

void tally_add(struct tally *tally, const result *result)
{
    tally->total++;
    tally->guarantees += result_is_guarantee(result);
    if (result->vendor && result_deviates(result))
        ++*(strcmp(result->vendor, "promised") == 0 ? &tally->promised : &tally->disclaimed);
    tally->unsteady += result->verdict == VERDICT_UNSUPPORTED
                           ? result->lack == LACK_HOST && !result->declared
                           : !result_is_steady(result);
    tally->statuses[result_status(result)]++;
    if (result_is_miss(result)) {
        tally->misses++;
        return;
    }
    tally->verdicts[result->verdict]++;
    if (result->verdict == VERDICT_FAIL)
        tally->failures[result->direction]++;
    if (result->verdict == VERDICT_KNOWN)
        tally->known[result->direction]++;
    if (result->verdict == VERDICT_UNSUPPORTED)
        tally->lacks[result->lack]++;
}

struct tally run_tally(const run *run)
{
    struct tally tally = { 0 };
    for (GTreeNode *node = g_tree_node_first(run->results); node; node = g_tree_node_next(node))
        tally_add(&tally, g_tree_node_value(node));
    return tally;
}

GPtrArray *run_problems(const run *run)
{
    GPtrArray *problems = g_ptr_array_new_with_free_func(g_free);
    struct tally tally = run_tally(run);
    if (json_object_get(run->metadata, "outdated"))
        g_ptr_array_add(problems, g_strdup("a later run into this folder stopped before it began"));
    else if (!run_is_complete(run))
        g_ptr_array_add(problems, g_strdup("the run did not finish"));
    else if (tally.total == tally.verdicts[VERDICT_UNSUPPORTED])
        g_ptr_array_add(problems, g_strdup("nothing ran"));
    g_auto(GStrv) stale = json_to_strv(json_object_get(run->metadata, "stale"));
    for (size_t i = 0; stale[i]; i++)
        g_ptr_array_add(problems, g_strdup_printf("%s; see 'permatrix baseline --help'", stale[i]));
    return problems;
}

enum run_status run_status(const run *run)
{
    struct tally tally = run_tally(run);
    if (tally.statuses[RUN_DIFFERS] || json_array_size(json_object_get(run->metadata, "stale")))
        return RUN_DIFFERS;
    g_autoptr(GPtrArray) problems = run_problems(run);
    return tally.statuses[RUN_UNJUDGED] || problems->len ? RUN_UNJUDGED : RUN_CONFORMS;
}
