#include "matrix/results/record.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/glob.h"

static const char facts_name[] = "run.json";
static const char results_name[] = "results.jsonl";

/* The last are the temporary names of a save that was cut short. */
static const char *const own_files[] = { facts_name, results_name, "junit.xml",
                                         "{run.json,results.jsonl,junit.xml}.??????", NULL };

static int compare_ids(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return strcmp(left, right);
}

record *record_new(json_t *facts)
{
    record *created = g_new0(record, 1);
    created->facts = json_pack("{s:i, s:b}", "format", RECORD_FORMAT, "complete", false);
    json_object_update_new(created->facts, facts);
    created->results = g_tree_new_full(compare_ids, NULL, NULL, (GDestroyNotify)result_free);
    created->lock_fd = created->journal_fd = -1;
    return created;
}

void record_free(record *record)
{
    if (!record)
        return;
    fd_close(&record->journal_fd);
    fd_close(&record->lock_fd);
    g_free(record->folder);
    g_tree_unref(record->results);
    json_decref(record->facts);
    g_free(record);
}

static json_t *load_facts(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, facts_name, NULL);
    g_autoptr(GString) text = file_read_bounded(path, RECORD_MAX_BYTES / 16, error);
    if (!text)
        return NULL;
    json_error_t fault;
    g_autoptr(json_t) facts = json_loads(file_skip_bom(text->str), 0, &fault);
    json_int_t format = json_integer_value(json_object_get(facts, "format"));
    if (!facts)
        error_set(error, "%s:%d: not valid JSON: %s", path, fault.line, fault.text);
    else if (format < 1 || !json_is_boolean(json_object_get(facts, "complete")))
        error_set(error, "%s: not written by permatrix; name a folder made by --out", path);
    else if (format > RECORD_FORMAT)
        error_set(error, "%s: format %lld is newer than this program's %d; upgrade permatrix", path,
                  (long long)format, RECORD_FORMAT);
    else
        return g_steal_pointer(&facts);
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
    g_autoptr(json_t) facts = names->len ? load_facts(folder, error) : NULL;
    if (names->len && !facts)
        g_prefix_error(error, "will not overwrite %s: ", folder);
    return facts || names->len == 0;
}

static bool save_file(const record *record, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(record->folder, name, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
}

static bool save_facts(const record *record, GError **error)
{
    g_autofree char *json = json_dumps(record->facts, JSON_INDENT(2));
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    return save_file(record, facts_name, text, error);
}

bool record_attach(record *record, const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_set_errno(error, "cannot create the folder %s", folder);
    record->lock_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (record->lock_fd < 0)
        return error_set_errno(error, "cannot open %s", folder);
    if (flock(record->lock_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, "another run is writing to %s; name another folder", folder);
    if (!check_holds_only_results(folder, error))
        return false;

    /* The old results go before the new facts come, so that no moment shows them together. */
    record->folder = g_strdup(folder);
    unlinkat(record->lock_fd, "junit.xml", 0);
    unlinkat(record->lock_fd, results_name, 0);
    if (!save_facts(record, error))
        return false;
    record->journal_fd =
        openat(record->lock_fd, results_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return record->journal_fd >= 0 ||
           error_set_errno(error, "cannot create %s/%s", folder, results_name);
}

bool record_add(record *record, result *result, GError **error)
{
    g_tree_replace(record->results, result->id, result);
    if (record->journal_fd < 0)
        return true;
    g_autoptr(json_t) object = result_to_json(result);
    return json_write_line(record->journal_fd, object) ||
           error_set_errno(error, "cannot write %s/%s", record->folder, results_name);
}

bool record_save(record *record, GError **error)
{
    if (!record->folder)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    for (GTreeNode *node = g_tree_node_first(record->results); node;
         node = g_tree_node_next(node)) {
        g_autoptr(json_t) object = result_to_json(g_tree_node_value(node));
        json_append(text, object);
        g_string_append_c(text, '\n');
    }
    fd_close(&record->journal_fd);
    return save_file(record, results_name, text->str, error) && save_facts(record, error);
}

static bool load_line(record *record, const char *line, size_t size, GError **error)
{
    json_error_t fault;
    g_autoptr(json_t) object = json_loadb(line, size, 0, &fault);
    if (!object)
        return error_set(error, "not valid JSON: %s", fault.text);
    g_autoptr(result) parsed = result_from_json(object, error);
    if (!parsed)
        return false;
    /* A journal holds a cell again when it was repeated. */
    if (record_is_complete(record) && record_find(record, parsed->id))
        return error_set(error, "a second result for %s", parsed->id);
    return record_add(record, g_steal_pointer(&parsed), error);
}

static bool load_results(record *record, const char *path, GError **error)
{
    g_autoptr(GString) text = file_read_bounded(path, RECORD_MAX_BYTES, error);
    if (!text)
        return false;
    const char *end = text->str + text->len;
    size_t number = 1;
    for (const char *line = file_skip_bom(text->str); line < end; number++) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        if (!newline && !record_is_complete(record))
            break; /* the run was killed in the middle of this line */
        size_t size = (size_t)((newline ? newline : end) - line);
        if (strspn(line, " \t\r") < size && !load_line(record, line, size, error)) {
            g_prefix_error(error, "%s:%zu: ", path, number);
            return false;
        }
        line += size + 1;
    }

    json_int_t planned = json_integer_value(json_object_get(record->facts, "cells"));
    if (record_is_complete(record) && planned != g_tree_nnodes(record->results))
        return error_set(error, "%s: holds %d results, but run.json says %lld; run again", path,
                         g_tree_nnodes(record->results), (long long)planned);
    return true;
}

record *record_load(const char *folder, GError **error)
{
    json_t *facts = load_facts(folder, error);
    if (!facts)
        return NULL;
    g_autoptr(record) loaded = record_new(facts);
    g_autofree char *path = g_build_filename(folder, results_name, NULL);
    return load_results(loaded, path, error) ? g_steal_pointer(&loaded) : NULL;
}

GPtrArray *record_load_all(const char *const *folders, GError **error)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    for (size_t i = 0; folders[i]; i++) {
        record *loaded = record_load(folders[i], error);
        if (!loaded)
            return NULL;
        g_ptr_array_add(records, loaded);
    }
    return g_steal_pointer(&records);
}

bool record_is_complete(const record *record)
{
    return json_is_true(json_object_get(record->facts, "complete"));
}

bool record_is_partial(const record *record)
{
    return !record_is_complete(record) || json_object_get(record->facts, "only") ||
           json_object_get(record->facts, "shard");
}

outcome *record_without_litter(const record *record, const outcome *observed)
{
    g_auto(GStrv) litter = json_to_strv(json_object_get(record->facts, "litter"));
    outcome *tidy = outcome_copy(observed);
    GPtrArray *effect = tidy->words[OUTCOME_EFFECT];
    for (guint i = effect->len; i-- > 0;) {
        if (glob_match_any((const char *const *)litter, effect->pdata[i]))
            g_ptr_array_remove_index(effect, i);
    }
    return tidy;
}

result *record_find(const record *record, const char *id)
{
    return g_tree_lookup(record->results, id);
}

GPtrArray *record_list(const record *record)
{
    GPtrArray *list = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(record->results); node; node = g_tree_node_next(node))
        g_ptr_array_add(list, g_tree_node_value(node));
    return list;
}

void tally_add(struct tally *tally, const result *result)
{
    tally->total++;
    if (result->scored && result->verdict == VERDICT_FAIL) {
        tally->misses++;
        return;
    }
    tally->verdicts[result->verdict]++;
    if (result->verdict == VERDICT_FAIL)
        tally->failures[result->direction]++;
    tally->undeclared += result->verdict == VERDICT_UNSUPPORTED && !result->declared;
}

struct tally record_tally(const record *record)
{
    struct tally tally = { 0 };
    for (GTreeNode *node = g_tree_node_first(record->results); node; node = g_tree_node_next(node))
        tally_add(&tally, g_tree_node_value(node));
    return tally;
}

GPtrArray *record_problems(const record *record)
{
    GPtrArray *problems = g_ptr_array_new_with_free_func(g_free);
    struct tally tally = record_tally(record);
    if (!record_is_complete(record))
        g_ptr_array_add(problems, g_strdup("the run did not finish"));
    else if (tally.total == tally.verdicts[VERDICT_UNSUPPORTED])
        g_ptr_array_add(problems, g_strdup("nothing ran"));
    g_auto(GStrv) stale = json_to_strv(json_object_get(record->facts, "stale"));
    for (size_t i = 0; stale[i]; i++)
        g_ptr_array_add(problems, g_strdup_printf("%s; see 'permatrix baseline --help'", stale[i]));
    return problems;
}

enum standing record_standing(const record *record)
{
    struct tally tally = record_tally(record);
    if (tally.verdicts[VERDICT_FAIL] || tally.verdicts[VERDICT_FLAKY] ||
        json_array_size(json_object_get(record->facts, "stale")))
        return STANDING_DIFFERS;
    g_autoptr(GPtrArray) problems = record_problems(record);
    bool unjudged = tally.verdicts[VERDICT_BROKEN] || tally.undeclared || problems->len;
    return unjudged ? STANDING_UNJUDGED : STANDING_CONFORMS;
}
