#include <string.h>
#include <sys/stat.h>

#include "core/rules/index.h"

/* A command as rules see it: the program may have been replaced by its base name. */
struct subject {
    const char *const *argv;
    const char *program;
    bool by_base_name;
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

static bool matches_from(const struct stored_rule *stored, struct subject *subject, size_t position)
{
    for (; position < stored->rule.length; position++) {
        const char *word = word_at(subject, position, stored->rule.canonical_matching);
        if (!word || !g_strv_contains(stored->compared[position], word))
            return false;
    }
    return true;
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
            const char *program = stored->compared[0][entry->alternative];
            if (!is_wanted(&stored->rule, options) ||
                strcmp(program, word_at(subject, 0, canonical)) != 0 ||
                !matches_from(stored, subject, 1))
                continue;
            struct rule_match match = { &stored->rule, entry->alternative, subject->by_base_name };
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

/* The base name under which a program given by its path meets the rules, or NULL. */
static const char *base_name(GHashTable *pins, const char *resolved, bool exhaustive)
{
    const char *name = strrchr(resolved, '/') + 1;
    const struct host_executable *pin = g_hash_table_lookup(pins, name);
    if (!*name)
        return NULL;
    if (!pin || g_strv_contains(pin->paths, resolved))
        return name;
    /* The parts of a path that are known only at run time are marked by bytes that are not UTF-8.
     */
    bool may_be_pinned =
        exhaustive && (!g_utf8_validate(resolved, -1, NULL) || is_same_file(resolved, pin->paths));
    return may_be_pinned ? name : NULL;
}

bool ruleset_pins_admit(const struct ruleset *rules, const char *resolved)
{
    return base_name(rules->all_pins, resolved, false) != NULL;
}

static char *resolve_unless_bare(const char *program, const char *cwd)
{
    bool is_bare = !strchr(program, '/') && !strchr(".~", program[0]);
    return cwd && !is_bare ? ruleset_resolve_program(program, cwd) : NULL;
}

void ruleset_match(const struct ruleset *rules, const char *const *argv,
                   const struct match_options *options, GArray *matches)
{
    size_t start = matches->len;
    auto_subject as_given = { .argv = argv, .program = argv[0] };
    match_subject(rules, &as_given, options, matches);
    if (!argv[0] || (matches->len > start && !options->exhaustive))
        return;
    g_autofree char *resolved = resolve_unless_bare(argv[0], options->cwd);
    const char *name = resolved ? base_name(rules->pins, resolved, options->exhaustive) : NULL;
    auto_subject renamed = { .argv = argv, .program = name, .by_base_name = true };
    if (name && strcmp(name, argv[0]) != 0)
        match_subject(rules, &renamed, options, matches);
}

bool ruleset_rule_matches(const struct ruleset *rules, const struct prefix_rule *rule,
                          const char *const *argv, const char *cwd)
{
    const struct stored_rule *stored = (const struct stored_rule *)rule;
    auto_subject as_given = { .argv = argv, .program = argv[0] };
    if (matches_from(stored, &as_given, 0))
        return true;
    g_autofree char *resolved = resolve_unless_bare(argv[0], cwd);
    GHashTable *pins = rule->origin.through_symlink ? rules->all_pins : rules->pins;
    const char *name = resolved ? base_name(pins, resolved, false) : NULL;
    auto_subject renamed = { .argv = argv, .program = name };
    return matches_from(stored, &renamed, 0);
}
