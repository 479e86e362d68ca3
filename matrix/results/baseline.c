#include "matrix/results/baseline.h"

#include <string.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/glob.h"
#include "matrix/results/outcome_compare.h"
#include "matrix/results/result_index.h"

static const char is_stale[] = " is stale: ";

static bool check_entry(const toml_file *file, const json_t *table, GError **error)
{
    static const struct toml_field fields[] = {
        { "cells", TOML_STRING | TOML_STRINGS | TOML_REQUIRED },
        { "modes", TOML_STRINGS },
        { "landlock_below", TOML_INTEGER },
        { "observed", TOML_TABLE | TOML_REQUIRED },
        { "reason", TOML_STRING | TOML_REQUIRED | TOML_NOT_BLANK },
        { NULL, 0 },
    };
    static const struct toml_field observed_fields[] = {
        { "prompts", TOML_STRINGS },
        { "attempts", TOML_STRINGS },
        { "effect", TOML_STRINGS },
        { "told", TOML_STRINGS },
        { "ran_after_decline", TOML_BOOLEAN },
        { NULL, 0 },
    };
    const json_t *observed = json_object_get(table, "observed");
    if (!toml_check_table(file, table, fields, error) ||
        !toml_check_table(file, observed, observed_fields, error))
        return false;
    return json_object_size(observed) > 0 ||
           toml_fail(file, table, "observed", error, "list what differs from the table");
}

static bool check_file(const toml_file *file, GError **error)
{
    static const struct toml_field fields[] = {
        { "format", TOML_INTEGER },
        { "skipped", TOML_STRINGS },
        { "known", TOML_TABLES },
        { NULL, 0 },
    };
    json_int_t format = json_integer_value(json_object_get(file->root, "format"));
    if (format > BASELINE_FORMAT)
        return toml_fail(file, file->root, "format", error,
                         "format %lld is newer than this program's %d; upgrade permatrix",
                         (long long)format, BASELINE_FORMAT);
    return toml_check_table(file, file->root, fields, error);
}

static void clear_entry(void *entry)
{
    g_strfreev(((struct baseline_entry *)entry)->cells);
}

baseline *baseline_parse(const char *path, const char *text, size_t size, GError **error)
{
    g_autoptr(baseline) parsed = g_new(baseline, 1);
    *parsed = (baseline){ g_string_new_len(text, (gssize)size), toml_parse(path, text, size, error),
                          g_array_new(FALSE, FALSE, sizeof(struct baseline_entry)), NULL };
    g_array_set_clear_func(parsed->entries, clear_entry);
    if (!parsed->file || !check_file(parsed->file, error))
        return NULL;
    const json_t *skipped = json_object_get(parsed->file->root, "skipped");
    parsed->skipped = skipped ? json_to_strv(skipped) : NULL;
    size_t i;
    json_t *table;
    json_array_foreach (json_object_get(parsed->file->root, "known"), i, table) {
        if (!check_entry(parsed->file, table, error))
            return NULL;
        struct baseline_entry entry = { table, json_to_strv(json_object_get(table, "cells")),
                                        json_get_string(table, "reason") };
        g_array_append_val(parsed->entries, entry);
    }
    return g_steal_pointer(&parsed);
}

baseline *baseline_load(const char *path, GError **error)
{
    g_autoptr(GString) text = file_read_bounded(path, TOML_MAX_BYTES, error);
    return text ? baseline_parse(path, text->str, text->len, error) : NULL;
}

baseline *baseline_built_in(const json_t *metadata, GError **error)
{
    const char *target = json_get_string(metadata, "target");
    /* Our own sandbox is always of this release, and differs by backend. */
    bool probes = !json_object_get(metadata, "suites");
    const char *variant = probes ? json_get_string(metadata, "backend") : NULL;
    if (g_strcmp0(variant, "auto") == 0)
        variant = "native";
    variant = variant ? variant : json_get_string(metadata, "version");
    if (!target || !variant)
        return NULL;
    g_autofree char *path =
        g_strdup_printf("cases/baselines/%s%s-%s.toml", probes ? "probe/" : "", target, variant);
    const struct embedded_file *found = embedded_find(path);
    return found ? baseline_parse(found->path, found->text, found->size, error) : NULL;
}

bool baseline_was_built_in(const run *run)
{
    const char *path = json_get_string(run->metadata, "baseline");
    return path && embedded_find(path);
}

baseline *baseline_choose(struct baseline_choice choice, const json_t *metadata, GError **error)
{
    const baseline *given = choice.given;
    if (given)
        return baseline_parse(given->file->path, given->text->str, given->text->len, error);
    return choice.takes_built_in ? baseline_built_in(metadata, error) : NULL;
}

void baseline_free(baseline *baseline)
{
    if (!baseline)
        return;
    g_strfreev(baseline->skipped);
    g_array_unref(baseline->entries);
    toml_free(baseline->file);
    g_string_free(baseline->text, TRUE);
    g_free(baseline);
}

bool baseline_entry_applies(const struct baseline_entry *entry, const run *run)
{
    const json_t *listed = json_object_get(entry->table, "modes");
    g_auto(GStrv) modes = json_to_strv(listed);
    const char *mode = json_get_string(run->metadata, "mode");
    const json_t *limit = json_object_get(entry->table, "landlock_below");
    const json_t *landlock = json_object_get(json_object_get(run->metadata, "host"), "landlock");
    if (limit && (!landlock || json_integer_value(landlock) >= json_integer_value(limit)))
        return false;
    return !listed || !mode || g_strv_contains((const char *const *)modes, mode);
}

static outcome *known_outcome(const struct baseline_entry *entry, const result *result)
{
    const json_t *observed = json_object_get(entry->table, "observed");
    outcome *known = result_expectation(result);
    outcome_override(known, observed);
    known->ran_after_decline = json_is_true(json_object_get(observed, "ran_after_decline"));
    return known;
}

bool baseline_entry_explains(const struct baseline_entry *entry, const result *result)
{
    g_autoptr(outcome) known = known_outcome(entry, result);
    return result_deviates(result) && outcome_equal(known, result->observed);
}

bool baseline_explains(const baseline *baseline, const result *result)
{
    for (size_t i = 0; i < baseline->entries->len; i++) {
        const struct baseline_entry *entry =
            &g_array_index(baseline->entries, struct baseline_entry, i);
        if (glob_match_any((const char *const *)entry->cells, result->id) &&
            baseline_entry_explains(entry, result))
            return true;
    }
    return false;
}

static bool reaches_other_suite(const char *glob, const run *run)
{
    size_t i;
    json_t *suite;
    json_array_foreach (json_object_get(run->metadata, "other_suites"), i, suite) {
        g_autofree char *prefix = g_strconcat(json_string_value(suite), "/", NULL);
        if (prefix && glob_may_start_with(glob, prefix))
            return true;
    }
    return false;
}

bool baseline_glob_is_in_scope(const char *glob, const run *run)
{
    return !run_is_partial(run) && !reaches_other_suite(glob, run);
}

bool baseline_glob_was_run_whole(const char *glob, const run *run)
{
    if (baseline_glob_is_in_scope(glob, run))
        return true;
    if (!strpbrk(glob, "*?{"))
        return run_find(run, glob) != NULL;
    if (strchr(glob, '{') || !run_is_complete(run) || json_object_get(run->metadata, "shard") ||
        reaches_other_suite(glob, run))
        return false;
    /* Read as text, a wildcard is matched only by a star, which takes all that it stands for. */
    g_auto(GStrv) only = json_to_strv(json_object_get(run->metadata, "only"));
    for (char **each = only; *each; each++) {
        if (!strchr(*each, '?') && glob_match(*each, glob))
            return true;
    }
    return false;
}

/* A gate must not lose a cell in silence, however good the reason for skipping it. */
static void insist_on(result *result, const baseline *baseline, const char *place)
{
    if (result->verdict != VERDICT_UNSUPPORTED || !result->declared ||
        glob_match_any((const char *const *)baseline->skipped, result->id))
        return;
    result->declared = false;
    result_set(result, VERDICT_UNSUPPORTED, "%s; but %s expects it to be judged",
               result->cause ? result->cause : "skipped", place);
}

static void apply_to_result(const struct baseline_entry *entry, const char *place, const run *run,
                            result *result)
{
    if (result->verdict != VERDICT_FAIL)
        return;
    if (result->unfinished) {
        /* As far as it got, it may be no looser than is known. Then the fault is the only news. */
        g_autoptr(outcome) known = known_outcome(entry, result);
        g_autoptr(outcome) seen = run_without_litter(run, result->observed);
        const struct compare_terms terms = { NULL, result->blocked, true };
        if (outcome_compare(known, seen, terms) != DIRECTION_LOOSER)
            result_set(result, VERDICT_BROKEN, "%s", result->cause ? result->cause : "unfinished");
    } else if (baseline_entry_explains(entry, result)) {
        result_set(result, VERDICT_KNOWN, "%s", entry->reason);
    } else if (!result->cause) {
        result_set(result, VERDICT_FAIL, "%s knows this cell to fail, but in another way", place);
    }
}

static json_t *stale_sentence(const char *place, const char *before, const char *name,
                              const char *after)
{
    g_autofree char *text = g_strdup_printf("%s%s%s%s%s", place, is_stale, before, name, after);
    return json_string_lossy(text, strlen(text));
}

/* A shard cannot tell that a glob matches nothing; it leaves a note, for the merge to decide. */
static void note_unmatched(const char *glob, const char *place, const run *run, json_t *stale)
{
    g_autoptr(json_t) sentence = stale_sentence(place, "no cell matches ", glob, "");
    if (baseline_glob_is_in_scope(glob, run))
        json_array_append(stale, sentence);
    else if (!json_object_get(run->metadata, "only") && !reaches_other_suite(glob, run))
        json_object_set(json_object_get(json_object_get(run->metadata, "shard"), "unmatched"), glob,
                        sentence);
}

static void apply_entry(const baseline *baseline, const struct baseline_entry *entry,
                        const char *place, const run *run, const result_index *result_index,
                        json_t *stale)
{
    for (size_t g = 0; entry->cells[g]; g++) {
        g_autoptr(GPtrArray) covered = result_index_match(result_index, entry->cells[g]);
        const result *passing = NULL;
        for (size_t i = 0; i < covered->len; i++) {
            result *each = covered->pdata[i];
            if (each->verdict == VERDICT_PASS && !passing)
                passing = each;
            insist_on(each, baseline, place);
            apply_to_result(entry, place, run, each);
        }
        if (passing)
            json_array_append_new(stale, stale_sentence(place, "", passing->id, " passes now"));
        else if (covered->len == 0)
            note_unmatched(entry->cells[g], place, run, stale);
    }
}

void baseline_apply(const baseline *baseline, run *run)
{
    g_autoptr(result_index) result_index = result_index_new(run);
    json_t *stale = json_array();
    json_object_set_new(json_object_get(run->metadata, "shard"), "unmatched", json_object());
    for (size_t i = 0; i < baseline->entries->len; i++) {
        const struct baseline_entry *entry =
            &g_array_index(baseline->entries, struct baseline_entry, i);
        g_autofree char *place = g_strdup_printf("%s:%u", baseline->file->path,
                                                 toml_line(baseline->file, entry->table, NULL));
        if (baseline_entry_applies(entry, run))
            apply_entry(baseline, entry, place, run, result_index, stale);
    }
    g_autoptr(GPtrArray) results = run_list(run);
    for (size_t i = 0; baseline->skipped && i < results->len; i++) {
        result *each = results->pdata[i];
        insist_on(each, baseline, baseline->file->path);
        each->declared |= each->verdict == VERDICT_UNSUPPORTED &&
                          glob_match_any((const char *const *)baseline->skipped, each->id);
    }
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, baseline->text->str, -1);
    const char *path = baseline->file->path;
    json_object_set_new(run->metadata, "baseline", json_string_lossy(path, strlen(path)));
    json_object_set_new(run->metadata, "baseline_digest", json_string(digest));
    json_object_set_new(run->metadata, "stale", stale);
}

size_t baseline_count_stale(const run *run)
{
    /* An entry has a sentence for each of its globs, and from each shard. */
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) sentences = json_to_strv(json_object_get(run->metadata, "stale"));
    for (char **each = sentences; *each; each++) {
        const char *end = strstr(*each, is_stale);
        g_hash_table_add(places, g_strndup(*each, end ? (size_t)(end - *each) : strlen(*each)));
    }
    return g_hash_table_size(places);
}
