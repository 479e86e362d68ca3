/*
 * Where `canonical_matching` rules spell the program in several ways that all differ from the
 * command's, Codex lists them in a random order; we keep the order of definition.
 */
#include <string.h>
#include <sys/stat.h>

#include "base/words.h"
#include "core/rules/index.h"

/* A command as rules see it: the program may have been replaced by its base name. */
struct subject {
    const char *const *argv;
    const char *program;
    const char *resolved; /* the program's path, if it has been replaced */
    GHashTable *pins;
    bool exhaustive;
    GPtrArray *folded; /* of the first words, as far as canonical rules have needed them */
};

static void subject_clear(struct subject *subject)
{
    g_clear_pointer(&subject->folded, g_ptr_array_unref);
}

#define auto_subject __attribute__((cleanup(subject_clear))) struct subject

/* Ask for the positions in order, and stop at NULL. */
static const char *word_at(struct subject *subject, size_t position, bool canonical)
{
    const char *word = position == 0 ? subject->program : subject->argv[position];
    if (!word || !canonical)
        return word;
    if (!subject->folded)
        subject->folded = g_ptr_array_new_with_free_func(g_free);
    if (position == subject->folded->len)
        g_ptr_array_add(subject->folded, rule_token_fold(word));
    return subject->folded->pdata[position];
}

static bool arguments_match(const struct stored_rule *stored, struct subject *subject)
{
    for (size_t position = 1; position < stored->rule.length; position++) {
        const char *word = word_at(subject, position, stored->rule.canonical_matching);
        if (!word || !g_strv_contains(stored->compared[position], word))
            return false;
    }
    return true;
}

static bool is_same_file(const char *path, const char *const *others)
{
    struct stat file, other;
    if (stat(path, &file) != 0)
        return false;
    for (; *others; others++) {
        if (stat(*others, &other) == 0 && file.st_dev == other.st_dev &&
            file.st_ino == other.st_ino)
            return true;
    }
    return false;
}

/* Whether host_executable lets the program at this path go by the name. */
static bool may_be_named(const struct subject *subject, const char *name)
{
    const struct host_executable *pin =
        subject->resolved ? g_hash_table_lookup(subject->pins, name) : NULL;
    if (!pin || g_strv_contains(pin->paths, subject->resolved))
        return true;
    /* The parts of a path that are known only at run time are marked by bytes that are not UTF-8.
     * Resolving has dropped whatever stood before "..", which may have been such a part, or a link.
     */
    return subject->exhaustive &&
           (!g_utf8_validate(subject->resolved, -1, NULL) || strstr(subject->argv[0], "../") ||
            is_same_file(subject->resolved, pin->paths));
}

static bool rule_matches(const struct stored_rule *stored, size_t alternative,
                         struct subject *subject)
{
    const char *program = word_at(subject, 0, stored->rule.canonical_matching);
    return strcmp(stored->compared[0][alternative], program) == 0 &&
           arguments_match(stored, subject) && may_be_named(subject, subject->program) &&
           may_be_named(subject, stored->rule.pattern[0][alternative]);
}

static bool is_wanted(const struct prefix_rule *rule, const struct match_options *options)
{
    if (options->without_allow_rules && rule->decision == DECISION_ALLOW)
        return false;
    return options->exhaustive || !rule->origin.through_symlink;
}

static void collect(const struct rule_index *index, bool canonical, struct subject *subject,
                    const struct match_options *options, GArray *matches)
{
    guint64 hash = 0;
    const char *word;
    for (size_t i = 0; i < index->depth && (word = word_at(subject, i, canonical)); i++) {
        hash = rule_index_extend(hash, word);
        for (const struct index_entry *entry = rule_index_first(index, hash); entry;
             entry = rule_index_next(index, entry)) {
            const struct stored_rule *stored = entry->stored;
            if (!is_wanted(&stored->rule, options) ||
                !rule_matches(stored, entry->alternative, subject))
                continue;
            struct rule_match match = { &stored->rule, entry->alternative,
                                        subject->resolved != NULL };
            g_array_append_val(matches, match);
        }
    }
}

/* In the order of definition, but a program that is spelled as in the command goes first. */
static int compare_matches(const void *left, const void *right, void *program)
{
    const struct rule_match *pair[] = { left, right };
    bool respelled[2];
    size_t order[2];
    for (size_t i = 0; i < 2; i++) {
        respelled[i] = strcmp(pair[i]->rule->pattern[0][pair[i]->alternative], program) != 0;
        order[i] = ((const struct stored_rule *)pair[i]->rule)->order;
    }
    if (respelled[0] != respelled[1])
        return respelled[0] ? 1 : -1;
    if (order[0] != order[1])
        return order[0] < order[1] ? -1 : 1;
    return (pair[0]->alternative > pair[1]->alternative) -
           (pair[0]->alternative < pair[1]->alternative);
}

static void match_subject(const struct ruleset *rules, struct subject *subject,
                          const struct match_options *options, GArray *matches)
{
    size_t start = matches->len;
    collect(&rules->exact, false, subject, options, matches);
    collect(&rules->canonical, true, subject, options, matches);
    size_t count = matches->len - start;
    if (count < 2)
        return;
    struct rule_match *found = &g_array_index(matches, struct rule_match, start);
    g_qsort_with_data(found, (int)count, sizeof *found, compare_matches, (char *)subject->program);
    /* A token repeated among later alternatives files its rule twice. */
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (found[i].rule != found[kept - 1].rule ||
            found[i].alternative != found[kept - 1].alternative)
            found[kept++] = found[i];
    }
    g_array_set_size(matches, start + kept);
}

char *ruleset_resolve_program(const char *program, const char *cwd)
{
    bool in_home = program[0] == '~' && (program[1] == '/' || program[1] == '\0');
    /* The extra slashes keep GLib from preserving a leading pair of them. */
    g_autofree char *joined =
        in_home ? g_strconcat("///", g_get_home_dir(), program + 1, NULL)
                : g_strconcat("///", *program == '/' ? "" : cwd, "/", program, NULL);
    return g_canonicalize_filename(joined, "/");
}

/* NULL for a bare name, and for the root, which has no base name. */
static char *resolve_path(const char *program, const char *cwd)
{
    if (!cwd || (!strchr(program, '/') && !words_contain(". .. ~", program)))
        return NULL;
    g_autofree char *resolved = ruleset_resolve_program(program, cwd);
    return resolved[1] ? g_steal_pointer(&resolved) : NULL;
}

static struct subject by_base_name(const char *const *argv, const char *resolved, GHashTable *pins)
{
    return (struct subject){
        .argv = argv, .program = strrchr(resolved, '/') + 1, .resolved = resolved, .pins = pins
    };
}

bool ruleset_pins_admit(const struct ruleset *rules, const char *resolved)
{
    struct subject subject = by_base_name(NULL, resolved, rules->all_pins);
    return may_be_named(&subject, subject.program);
}

void ruleset_match(const struct ruleset *rules, const char *const *argv,
                   const struct match_options *options, GArray *matches)
{
    size_t start = matches->len;
    auto_subject as_given = { .argv = argv, .program = argv[0] };
    match_subject(rules, &as_given, options, matches);
    if (matches->len > start && !options->exhaustive)
        return;
    g_autofree char *resolved = resolve_path(argv[0], options->cwd);
    if (!resolved)
        return;
    auto_subject renamed = by_base_name(argv, resolved, rules->pins);
    renamed.exhaustive = options->exhaustive;
    match_subject(rules, &renamed, options, matches);
}

static bool any_alternative_matches(const struct prefix_rule *rule, struct subject *subject)
{
    for (size_t i = 0; rule->pattern[0][i]; i++) {
        if (rule_matches((const struct stored_rule *)rule, i, subject))
            return true;
    }
    return false;
}

bool ruleset_rule_matches(const struct ruleset *rules, const struct prefix_rule *rule,
                          const char *const *argv, const char *cwd)
{
    auto_subject as_given = { .argv = argv, .program = argv[0] };
    if (any_alternative_matches(rule, &as_given))
        return true;
    g_autofree char *resolved = resolve_path(argv[0], cwd);
    if (!resolved)
        return false;
    auto_subject renamed =
        by_base_name(argv, resolved, rule->origin.through_symlink ? rules->all_pins : rules->pins);
    return any_alternative_matches(rule, &renamed);
}
