/* Edits a baseline as text, so that what people wrote in it stays as they wrote it. */
#include "matrix/results/baseline.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/grouping.h"
#include "matrix/results/cell_summary.h"
#include "matrix/results/result_index.h"

enum {
    LINE_MAX_COLUMNS = 120,
    SPLIT_MAX_GLOBS = 65536,
};

struct editor {
    const baseline *baseline;
    const run *run;
    GPtrArray *results;
    cell_summary *cell_summary;
    result_index *result_index;
    GHashTable *explained; /* of results */
    GStrv lines;
    size_t line_count;
    size_t next_line; /* the first that is not yet copied, from 0 */
    const char *newline;
    GString *text;
    struct baseline_edits edits;
};

static void append_lines(struct editor *editor, const char *lines)
{
    g_autoptr(GString) converted = g_string_new(lines);
    g_string_replace(converted, "\n", editor->newline, 0);
    g_string_append(editor->text, converted->str);
}

static void copy_until(struct editor *editor, size_t end_line)
{
    for (; editor->next_line < end_line; editor->next_line++)
        g_string_append_printf(editor->text, "%s\n", editor->lines[editor->next_line]);
}

static bool is_blank_or_comment(const char *line)
{
    line += strspn(line, " \t\r");
    return !*line || *line == '#';
}

/* Drops the lines, but for their comments and the blank lines that end them. */
static void drop_until(struct editor *editor, size_t end_line)
{
    while (end_line > editor->next_line && is_blank_or_comment(editor->lines[end_line - 1]))
        end_line--;
    g_autoptr(GString) dropped = g_string_new(NULL);
    for (; editor->next_line < end_line; editor->next_line++)
        g_string_append_printf(dropped, "%s\n", editor->lines[editor->next_line]);
    g_autofree char *comments = toml_comments(dropped->str);
    g_string_append(editor->text, comments);
}

static void append_globs(struct editor *editor, const char *key, json_t *globs)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s = ", key);
    toml_append_value(line, globs);
    if (line->len > LINE_MAX_COLUMNS && json_array_size(globs) > 1) {
        g_string_printf(line, "%s = [\n", key);
        for (size_t i = 0; i < json_array_size(globs); i++) {
            toml_append_value(g_string_append(line, "  "), json_array_get(globs, i));
            g_string_append(line, ",\n");
        }
        g_string_append_c(line, ']');
    }
    append_lines(editor, g_string_append_c(line, '\n')->str);
}

static void add_globs(const struct editor *editor, const GPtrArray *members, json_t *globs)
{
    g_autoptr(GArray) groups = cell_summary_describe(editor->cell_summary, members);
    for (size_t i = 0; i < groups->len; i++)
        json_array_append_new(globs, json_string(g_array_index(groups, struct cell_group, i).glob));
}

/* Whether the glob is for a suite that the run has. A probe's run has none, nor its ids a slash. */
static bool is_for_this_run(const char *glob, const run *run)
{
    json_t *suites = json_object_get(run->metadata, "suites");
    const char *name;
    json_t *description;
    json_object_foreach (suites, name, description) {
        g_autofree char *prefix = g_strconcat(name, "/", NULL);
        if (glob_may_start_with(glob, prefix))
            return true;
    }
    return !suites && !strchr(glob, '/');
}

/*
 * A glob for each choice of the first list, so that what a narrowed run saw can be told from what
 * it left out. They share the room, which bounds the splitting. NULL if there is no list, or no
 * room.
 */
static GStrv split_glob(const char *glob, size_t *room)
{
    const char *list = glob_next_list(glob);
    g_auto(GStrv) choices = list ? glob_split_list(glob, list) : NULL;
    *room = choices ? *room / MAX(g_strv_length(choices), 2) : 0;
    return *room ? g_steal_pointer(&choices) : NULL;
}

/* Adds to `globs` what should stand for this one now. */
static bool revise_glob(const struct editor *editor, const struct baseline_entry *entry,
                        const char *glob, size_t room, json_t *globs, GError **error)
{
    g_autoptr(GPtrArray) holding = g_ptr_array_new();
    g_autoptr(GPtrArray) covered = result_index_match(editor->result_index, glob);
    for (size_t i = 0; i < covered->len; i++) {
        result *each = covered->pdata[i];
        /* A cell that was not judged is no evidence against its entry. */
        if (baseline_entry_explains(entry, each) || !result_is_steady(each)) {
            g_ptr_array_add(holding, each);
            g_hash_table_add(editor->explained, each);
        }
    }
    bool in_scope = baseline_glob_is_in_scope(glob, editor->run);
    /* More likely a forgotten --cases, or the wrong folder, than a reason that is to be lost. */
    if (in_scope && covered->len == 0 && !is_for_this_run(glob, editor->run))
        return toml_fail(
            editor->baseline->file, entry->table, NULL, error,
            "%s is in no suite that the run had; run with the --cases that it needs, or delete it",
            glob);
    if (holding->len == covered->len && (covered->len > 0 || !in_scope)) {
        json_array_append_new(globs, json_string(glob));
        return true;
    }
    if (baseline_glob_was_run_whole(glob, editor->run)) {
        add_globs(editor, holding, globs);
        return true;
    }
    g_auto(GStrv) choices = split_glob(glob, &room);
    if (!choices)
        return toml_fail(editor->baseline->file, entry->table, NULL, error,
                         "this entry no longer holds, but %s may cover cells that the run left "
                         "out; update from a run of its whole suite",
                         glob);
    for (char **choice = choices; *choice; choice++) {
        if (!revise_glob(editor, entry, *choice, room, globs, error))
            return false;
    }
    return true;
}

static size_t line_of(const struct editor *editor, const json_t *table, const char *key)
{
    return toml_line(editor->baseline->file, table, key) - 1;
}

static bool revise_entry(struct editor *editor, const struct baseline_entry *entry, size_t end_line,
                         GError **error)
{
    g_autoptr(json_t) globs = json_array();
    for (size_t i = 0; entry->cells[i]; i++) {
        if (!revise_glob(editor, entry, entry->cells[i], SPLIT_MAX_GLOBS, globs, error))
            return false;
    }
    g_autoptr(json_t) before = json_from_strv((const char *const *)entry->cells);
    if (json_equal(globs, before))
        return true;
    if (json_array_size(globs) == 0) {
        copy_until(editor, line_of(editor, entry->table, NULL));
        drop_until(editor, end_line);
        editor->edits.dropped++;
        return true;
    }
    editor->edits.narrowed++;

    size_t first = line_of(editor, entry->table, "cells");
    static const char *const other_keys[] = { "modes", "observed", "reason" };
    for (size_t i = 0; i < G_N_ELEMENTS(other_keys); i++) {
        size_t line = line_of(editor, entry->table, other_keys[i]);
        end_line = line > first ? MIN(end_line, line) : end_line;
    }
    copy_until(editor, first);
    drop_until(editor, end_line);
    append_globs(editor, "cells", globs);
    return true;
}

/* Adds to `globs` as much of this one as the run does not show to be too wide. */
static void keep_skipped(const struct editor *editor, const char *glob, size_t room, json_t *globs)
{
    g_autoptr(GPtrArray) covered = result_index_match(editor->result_index, glob);
    bool any_judged = false;
    for (size_t i = 0; i < covered->len; i++)
        any_judged |= result_was_judged(covered->pdata[i]);
    if (any_judged && baseline_glob_was_run_whole(glob, editor->run))
        return;
    g_auto(GStrv) choices = any_judged ? split_glob(glob, &room) : NULL;
    if (!choices)
        json_array_append_new(globs, json_string(glob));
    for (char **choice = choices; choice && *choice; choice++)
        keep_skipped(editor, *choice, room, globs);
}

/* Those of the old globs that the run does not show to be too wide, and what else it skipped. */
static json_t *skipped_globs(const struct editor *editor)
{
    json_t *globs = json_array();
    for (char **glob = editor->baseline->skipped; glob && *glob; glob++)
        keep_skipped(editor, *glob, SPLIT_MAX_GLOBS, globs);
    g_auto(GStrv) kept = json_to_strv(globs);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (size_t i = 0; i < editor->results->len; i++) {
        result *each = editor->results->pdata[i];
        if (each->verdict == VERDICT_UNSUPPORTED && each->lack != LACK_HOST &&
            !glob_match_any((const char *const *)kept, each->id))
            g_ptr_array_add(others, each);
    }
    add_globs(editor, others, globs);
    return globs;
}

/* A file that does not have the list is left without it: its writer has not asked for the check. */
static void revise_skipped(struct editor *editor)
{
    json_t *root = editor->baseline->file->root, *value;
    g_autoptr(json_t) globs = skipped_globs(editor);
    if (!editor->baseline->skipped || json_equal(globs, json_object_get(root, "skipped")))
        return;
    size_t first = line_of(editor, root, "skipped"), end_line = editor->line_count;
    const char *key;
    json_object_foreach (root, key, value) {
        size_t line = line_of(editor, root, key);
        end_line = line > first ? MIN(end_line, line) : end_line;
    }
    copy_until(editor, first);
    drop_until(editor, end_line);
    append_globs(editor, "skipped", globs);
}

static bool revise_entries(struct editor *editor, GError **error)
{
    const GArray *entries = editor->baseline->entries;
    for (size_t i = 0; i < entries->len; i++) {
        const struct baseline_entry *entry = &g_array_index(entries, struct baseline_entry, i);
        const char *header = file_skip_bom(editor->lines[line_of(editor, entry->table, NULL)]);
        if (!g_str_has_prefix(header + strspn(header, " \t"), "[["))
            return toml_fail(editor->baseline->file, entry->table, NULL, error,
                             "to have it updated, write each entry under [[known]]");
        size_t end_line =
            i + 1 < entries->len ? line_of(editor, entry[1].table, NULL) : editor->line_count;
        if (baseline_entry_applies(entry, editor->run) &&
            !revise_entry(editor, entry, end_line, error))
            return false;
    }
    copy_until(editor, editor->line_count);
    return true;
}

/* The lists that differ from the table, as an inline table. */
static char *deviation_text(const result *result)
{
    g_autoptr(json_t) observed = outcome_to_json(result->observed);
    g_autoptr(outcome) expected = result_expectation(result);
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        if (outcome_field_equal(expected, result->observed, field))
            json_object_del(observed, outcome_field_names[field]);
    }
    GString *text = g_string_new(NULL);
    toml_append_value(text, observed);
    return g_string_free(text, FALSE);
}

static void append_entry(struct editor *editor, const GPtrArray *members, const char *reason)
{
    const result *first = members->pdata[0];
    g_autoptr(json_t) globs = json_array();
    add_globs(editor, members, globs);
    append_lines(editor, "\n[[known]]\n");
    append_globs(editor, "cells", globs);

    g_autofree char *observed = deviation_text(first);
    g_autofree char *stock =
        g_strdup_printf("Not explained yet (%s).", direction_names[first->direction]);
    reason = reason ? reason : stock;
    g_autoptr(json_t) quoted = json_string_lossy(reason, strlen(reason));
    g_autoptr(GString) rest = g_string_new(NULL);
    g_string_printf(rest, "observed = %s\nreason = ", observed);
    toml_append_value(rest, quoted);
    append_lines(editor, g_string_append_c(rest, '\n')->str);
}

static void append_new_entries(struct editor *editor, const char *reason)
{
    g_autoptr(grouping) alike = grouping_new();
    for (size_t i = 0; i < editor->results->len; i++) {
        result *each = editor->results->pdata[i];
        if (!result_deviates(each) || result_is_miss(each) ||
            g_hash_table_contains(editor->explained, each))
            continue;
        g_autofree char *observed = deviation_text(each);
        g_autofree char *key = g_strdup_printf("%.*s %d %s", (int)strcspn(each->id, "/."), each->id,
                                               each->direction, observed);
        grouping_add(alike, key, each);
    }
    for (size_t i = 0; i < alike->groups->len; i++)
        append_entry(editor, alike->groups->pdata[i], reason);
    editor->edits.added = alike->groups->len;
}

char *baseline_update(const baseline *baseline, const run *run, const char *reason,
                      struct baseline_edits *edits, GError **error)
{
    g_autoptr(GPtrArray) results = run_list(run);
    g_autoptr(cell_summary) cell_summary = cell_summary_new(results, !run_is_partial(run));
    g_autoptr(result_index) result_index = result_index_new(run);
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(baseline->text->str, "\n", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    size_t line_count = g_strv_length(lines);
    struct editor editor = {
        .baseline = baseline,
        .run = run,
        .results = results,
        .cell_summary = cell_summary,
        .result_index = result_index,
        .explained = explained,
        .lines = lines,
        .line_count = line_count - (line_count > 0 && !*lines[line_count - 1]),
        .newline = strstr(baseline->text->str, "\r\n") ? "\r\n" : "\n",
        .text = text,
    };
    revise_skipped(&editor);
    if (!revise_entries(&editor, error))
        return NULL;
    append_new_entries(&editor, reason);

    /* The edit is by lines, so make sure that it has not cut a value in two. */
    g_autoptr(GError) fault = NULL;
    struct baseline *check = baseline_parse(baseline->file->path, text->str, text->len, &fault);
    baseline_free(check);
    if (fault) {
        error_set(error, "cannot update this layout, so nothing was changed: %s", fault->message);
        return NULL;
    }
    if (edits)
        *edits = editor.edits;
    return g_strdup(text->str);
}
