/* Loading the rules file by file, and finding the files that Codex would not load. */
#include <errno.h>

#include "base/error.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/secret.h"
#include "core/audit/private.h"
#include "core/audit/spelling.h"
#include "core/gate/configured.h"
#include "core/rules/load.h"

/* A file that does not count, reported once all the others are in. */
struct lost_file {
    enum hazard hazard;
    struct rule_origin origin;
    const char *message;
    const char *example; /* a command that it restricts, or NULL */
    bool is_fatal;       /* Codex cannot even read it, and starts no thread */
};

struct loader {
    audit *audit;
    GArray *lost;
    GHashTable *seen; /* a rule's decision and pattern -> the first such rule */
    bool drops_all;
    const char *foreign; /* the path of a file of settings that was taken for rules, or NULL */
};

static const char *restricted_command(audit *audit, const struct ruleset *rules)
{
    const GPtrArray *all = ruleset_prefix_rules(rules);
    const struct prefix_rule *best = NULL;
    for (size_t i = 0; i < all->len; i++) {
        const struct prefix_rule *rule = all->pdata[i];
        if (rule->decision < (best ? best->decision : DECISION_ALLOW) && !rule_holds_secret(rule))
            best = rule;
    }
    return best ? rule_command(audit, best) : NULL;
}

static char *rule_key(const struct prefix_rule *rule)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%d %d %d", rule->decision, rule->canonical_matching,
                    rule->origin.through_symlink);
    for (size_t i = 0; i < rule->length; i++)
        for (const char *const *word = rule->pattern[i]; *word; word++)
            g_string_append_printf(key, "%c%zu:%s", word == rule->pattern[i] ? ' ' : '|',
                                   strlen(*word), *word);
    return g_string_free(key, false);
}

/* A program's own name is no secret, but a whole command may have been written as one word. */
static void note_private_words(audit *audit, const struct prefix_rule *rule)
{
    for (size_t i = 0; i < rule->length; i++)
        for (const char *const *word = rule->pattern[i]; *word; word++)
            if (i > 0 || strpbrk(*word, " ="))
                private_words_collect(audit->private_words, *word);
}

/* Without repeats, or each of a thousand copies would be compared with all the others. */
static void add_distinct(struct loader *loader, const struct prefix_rule *rule)
{
    audit *audit = loader->audit;
    g_autofree char *key = rule_key(rule);
    const struct prefix_rule *first = g_hash_table_lookup(loader->seen, key);
    const GPtrArray *added = ruleset_prefix_rules(audit->rules);
    audit->rule_count++;
    if (!first) {
        note_private_words(audit, rule);
        ruleset_add(audit->rules, rule);
        g_hash_table_insert(loader->seen, g_steal_pointer(&key), added->pdata[added->len - 1]);
    } else if (!check_secret(audit, rule) && !check_decision(audit, rule)) {
        audit_report(audit, HAZARD_REDUNDANT, &rule->origin, NO_EXAMPLE,
                     "this repeats the rule at %s:%u", first->origin.path, first->origin.line)
            ->example = rule_abridged(audit, rule);
    }
}

static void add_all(struct loader *loader, const struct ruleset *rules)
{
    const GPtrArray *prefixes = ruleset_prefix_rules(rules),
                    *pins = ruleset_host_executables(rules), *hosts = ruleset_network_rules(rules);
    for (size_t i = 0; i < prefixes->len; i++)
        add_distinct(loader, prefixes->pdata[i]);
    for (size_t i = 0; i < pins->len; i++)
        ruleset_add_host_executable(loader->audit->rules, pins->pdata[i]);
    for (size_t i = 0; i < hosts->len; i++)
        ruleset_add_network_rule(loader->audit->rules, hosts->pdata[i]);
}

/* A set with only the pins so far, against which the next file's examples are checked. */
static struct ruleset *with_pins(const struct ruleset *earlier)
{
    struct ruleset *rules = ruleset_new();
    const GPtrArray *pins = ruleset_host_executables(earlier);
    for (size_t i = 0; i < pins->len; i++)
        ruleset_add_host_executable(rules, pins->pdata[i]);
    return rules;
}

/* A saved command is often commented out rather than deleted. */
static void check_comments(audit *audit, const struct rules_file *file)
{
    struct rule_origin origin = { .path = file->path, .line = 1 };
    for (const char *line = file->text; line; origin.line++) {
        const char *end = strchrnul(line, '\n');
        if (line[strspn(line, " \t")] == '#' && secret_form_is_in(line, end - line))
            audit_report(audit, HAZARD_SAVED_SECRET, &origin, NO_EXAMPLE,
                         "this comment holds what looks like a secret")
                ->fix = "delete the comment and replace the secret";
        line = *end ? end + 1 : NULL;
    }
}

/* JSON and the simplest TOML are also Starlark, and would pass as a file with nothing wrong. */
static bool holds_settings(const char *path, const GString *text, const struct ruleset *rules)
{
    static const char *const names[] = { "*.json", "*.jsonc", "*.toml", "*.yaml", "*.yml", NULL };
    if (!text || ruleset_prefix_rules(rules)->len + ruleset_network_rules(rules)->len > 0)
        return false;
    g_autofree char *name = g_path_get_basename(path);
    const char *start = file_skip_bom(text->str);
    return glob_match_any(names, name) || start[strspn(start, " \t\r\n")] == '{';
}

static void load_file(struct loader *loader, const char *path, enum file_standing standing)
{
    static const char *const reasons[] = {
        [FILE_LINKED] = "Codex skips a symlinked file, so these rules do not count",
        [FILE_NESTED] = "Codex does not look in subfolders, so these rules do not count",
        [FILE_MISNAMED] = "the name does not end in .rules, so these rules do not count",
    };
    const char *skipped = reasons[standing];
    audit *audit = loader->audit;
    struct rule_origin origin = { g_string_chunk_insert_const(audit->strings, path), 0,
                                  skipped != NULL };
    g_autoptr(GError) error = NULL;
    g_autoptr(ruleset) rules = with_pins(audit->rules);
    g_autoptr(GString) text = file_read_bounded(path, RULES_MAX_FILE_BYTES, &error);
    bool loads = text && ruleset_load_text(rules, &origin, text->str, text->len, NULL, &error);
    bool is_text = text && g_utf8_validate_len(text->str, text->len, NULL);
    bool is_fatal = !text || (!is_text && !memchr(text->str, 0, text->len));
    struct rules_file file = { origin.path,
                               is_text ? g_string_chunk_insert(audit->strings, text->str) : NULL,
                               standing };
    g_array_append_val(audit->files, file);
    check_comments(audit, &file);
    if (holds_settings(path, text, rules))
        loader->foreign = origin.path;

    const GPtrArray *defined = ruleset_prefix_rules(rules);
    for (size_t i = 0; !loads && i < defined->len; i++) {
        note_private_words(audit, defined->pdata[i]);
        check_secret(audit, defined->pdata[i]);
    }
    if (loads)
        add_all(loader, rules);
    if (loads && !skipped)
        return;
    struct lost_file lost = { HAZARD_FILE_SKIPPED, origin, skipped,
                              restricted_command(audit, rules), is_fatal };
    if (!skipped) {
        lost.hazard = HAZARD_RULES_DO_NOT_LOAD;
        lost.message = g_string_chunk_insert(audit->strings,
                                             audit_locate(audit, error->message, &lost.origin));
        loader->drops_all = true;
    }
    g_array_append_val(loader->lost, lost);
}

static void load_subfolder(struct loader *loader, const char *folder)
{
    g_autoptr(GPtrArray) paths = rules_folder_list(folder, NULL);
    for (size_t i = 0; paths && i < paths->len; i++)
        load_file(loader, paths->pdata[i], FILE_NESTED);
}

static void load_folder(struct loader *loader, const char *folder)
{
    static const char *const near_misses[] = { "*.rule", "*.rules.txt",   "*.RULES", "*.Rules",
                                               "*.star", "*.codexpolicy", NULL };
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) names = file_list(folder, &error);
    if (!names && error->code != ENOENT) {
        audit_report_message(loader->audit, HAZARD_RULES_DO_NOT_LOAD,
                             &(struct rule_origin){ .path = folder }, NO_EXAMPLE, error->message);
        loader->drops_all = true;
    }
    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        bool is_regular = g_file_test(path, G_FILE_TEST_IS_REGULAR);
        bool is_rules = g_str_has_suffix(name, ".rules") && strcmp(name, ".rules") != 0 &&
                        !g_str_has_prefix(name, ".#");
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            load_subfolder(loader, path);
        else if (is_rules && (is_regular || !g_file_test(path, G_FILE_TEST_EXISTS)))
            load_file(loader, path, is_link ? FILE_LINKED : FILE_READ);
        else if (is_regular && glob_match_any(near_misses, name))
            load_file(loader, path, FILE_MISNAMED);
    }
}

static void report_lost(audit *audit, const struct lost_file *lost)
{
    bool drops_all = lost->hazard == HAZARD_RULES_DO_NOT_LOAD;
    const char *example =
        lost->example || !drops_all ? lost->example : restricted_command(audit, audit->rules);
    struct example tried =
        example && !lost->is_fatal ? audit_try_in_force(audit, example) : NO_EXAMPLE;
    struct finding *finding =
        audit_report_message(audit, lost->hazard, &lost->origin, tried, lost->message);
    if (drops_all) {
        finding->message = audit_printf(audit, "%s; so %s", finding->message,
                                        lost->is_fatal ? "Codex refuses to start a thread"
                                                       : "no rule of any file counts");
        return;
    }
    finding->line = 1;
    if (!example)
        finding->severity = SEVERITY_WARNING;
}

bool audit_load_rules(audit *audit, const char *const *rules_paths, GError **error)
{
    g_autoptr(GArray) lost = g_array_new(false, false, sizeof(struct lost_file));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct loader loader = { .audit = audit, .lost = lost, .seen = seen };
    audit->rules = ruleset_new();
    for (size_t i = 0; rules_paths && rules_paths[i]; i++)
        load_file(&loader, rules_paths[i], FILE_READ);
    if (loader.foreign)
        return error_set(error,
                         "%s holds settings, not Codex rules; to test an agent's settings, run "
                         "'permatrix check' in its project",
                         loader.foreign);
    for (size_t i = 0; !rules_paths && i < audit->config->rules_folders->len; i++)
        load_folder(&loader, audit->config->rules_folders->pdata[i]);

    g_autoptr(ruleset) required =
        gate_load_rules(audit->config, (const char *const[]){ NULL }, NULL);
    add_all(&loader, required);
    if (loader.drops_all)
        audit->in_force = g_steal_pointer(&required);
    for (size_t i = 0; i < lost->len; i++)
        report_lost(audit, &g_array_index(lost, struct lost_file, i));
    return true;
}
