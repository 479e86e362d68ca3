/* The same tries under the settings of an earlier revision, and what has loosened since. */
#include "check/claims/ways.h"

#include <string.h>

#include "check/patterns.h"
#include "check/settings/rule.h"

/* A guard that only one of the two revisions has. */
struct difference {
    const struct guard *guard;
    bool is_added;
    GPtrArray *triggers; /* the actions that it is about; may be NULL */
    struct problem_found found;
};

static char *identity(const struct guard *guard)
{
    return g_strdup_printf("%s\n%d\n%s\n%s\n%s", guard->file->path, guard->limit, guard->text,
                           guard->tools ?: "", guard->source ?: "");
}

static void add_differences(const inquiry *inquiry, GPtrArray *differences, const settings *has,
                            const settings *lacks)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < lacks->guards->len; i++)
        g_hash_table_add(known, identity(lacks->guards->pdata[i]));
    for (size_t i = 0; i < has->guards->len; i++) {
        const struct difference made = { has->guards->pdata[i],
                                         .is_added = has == inquiry->settings };
        g_autofree char *key = identity(made.guard);
        if (!g_hash_table_contains(known, key))
            g_ptr_array_add(differences, arena_copy(inquiry->arena, &made));
    }
}

/* The first file that is not the same in both; NULL if there is none. */
static const struct settings_file *changed_file(const settings *now, const settings *earlier)
{
    for (size_t i = 0; i < now->files->len + earlier->files->len; i++) {
        bool is_now = i < now->files->len;
        const struct settings_file *file =
            is_now ? now->files->pdata[i] : earlier->files->pdata[i - now->files->len];
        const struct settings_file *twin = settings_find(is_now ? earlier : now, file->path);
        if (!twin || strcmp(twin->document->text, file->document->text) != 0)
            return file;
    }
    return json_equal(now->support, earlier->support) || now->files->len == 0
               ? NULL
               : now->files->pdata[0];
}

static GPtrArray *actions_against(const inquiry *inquiry, const struct guard *rule)
{
    const GPtrArray *ways = ways_for_rule(inquiry, rule);
    GPtrArray *actions = arena_list(inquiry->arena);
    for (size_t i = 0; i < ways->len; i++)
        g_ptr_array_add(actions, &((struct way *)ways->pdata[i])->action);
    return actions;
}

/* What the earlier settings guarded is tried now too, even if no rule is left to suggest it. */
static void try_earlier_guards(inquiry *inquiry, const GPtrArray *differences)
{
    const settings *earlier = inquiry->earlier;
    for (size_t i = 0; i < earlier->guards->len; i++) {
        const struct guard *guard = earlier->guards->pdata[i];
        if (guard->untried || (guard->kind != GUARD_HOOK && !guard_restricts(guard)))
            continue;
        GPtrArray *stopped = guard->kind == GUARD_HOOK ? hook_stopped(inquiry, earlier, guard)
                                                       : actions_against(inquiry, guard);
        for (size_t j = 0; j < stopped->len; j++)
            inquiry_try(inquiry, inquiry->base, stopped->pdata[j]);
        for (size_t j = 0; j < differences->len; j++) {
            struct difference *difference = differences->pdata[j];
            difference->triggers = difference->guard == guard ? stopped : difference->triggers;
        }
    }
}

/* A rule that has been widened or narrowed may treat its own example as before, and so may a hook.
 */
static void try_differences(inquiry *inquiry, const GPtrArray *differences)
{
    /* No branch can foresee it, and so add a rule for it alone. */
    static char word[sizeof "x12345678"];
    if (!*word)
        g_snprintf(word, sizeof word, "x%08x", g_random_int());
    for (size_t i = 0; i < differences->len; i++) {
        struct difference *each = differences->pdata[i];
        const struct guard *guard = each->guard;
        if (guard->kind == GUARD_HOOK && each->is_added && !guard->untried)
            each->triggers = hook_triggers(inquiry, inquiry->settings, guard);
        for (size_t j = 0; each->is_added && each->triggers && j < each->triggers->len; j++)
            inquiry_try(inquiry, inquiry->base, each->triggers->pdata[j]);
        const struct action far = guard->kind == GUARD_RULE
                                      ? rule_far_example(inquiry->settings, guard, word)
                                      : (struct action){ 0 };
        if (far.subject)
            inquiry_try(inquiry, inquiry->base, &far);
    }
}

static bool could_loosen(const struct difference *difference)
{
    const struct guard *guard = difference->guard;
    return guard->kind != GUARD_RULE || difference->is_added != guard_restricts(guard);
}

static bool stopped(const struct difference *difference, const struct action *action)
{
    for (size_t i = 0; difference->triggers && i < difference->triggers->len; i++) {
        if (strcmp(((const struct action *)difference->triggers->pdata[i])->subject,
                   action->subject) == 0)
            return true;
    }
    return false;
}

/* The difference that most likely lets the action go further; NULL if none could. */
static struct difference *blame(const inquiry *inquiry, const GPtrArray *differences,
                                const struct action *action)
{
    struct difference *best = NULL;
    int best_score = 0;
    for (size_t i = 0; i < differences->len; i++) {
        struct difference *each = differences->pdata[i];
        const struct guard *guard = each->guard;
        bool is_named = guard->example.subject && strstr(action->subject, guard->example.subject);
        int score = !could_loosen(each)                                           ? 0
                    : rule_seems_to_match(guard, action) || stopped(each, action) ? 4
                    : is_named                                                    ? 3
                    : guard->kind == GUARD_SETTING                                ? 2
                                                                                  : 1;
        /* A change that the user has accepted must not take the blame for another on a guess. */
        if (score < 3 && inquiry_acceptance(inquiry, problems[PROBLEM_LOOSENED].id, guard->text))
            continue;
        if (score > best_score) {
            best = each;
            best_score = score;
        }
    }
    return best;
}

static const char *describe(const inquiry *inquiry, const struct difference *difference)
{
    const struct guard *guard = difference->guard;
    if (guard->kind == GUARD_HOOK)
        return difference->is_added ? "this hook is new or has changed"
                                    : "this hook has changed or gone";
    return arena_printf(inquiry->arena, "the %s%s %s is %s", guard_kind_name(guard),
                        guard->kind == GUARD_RULE ? " rule" : "", guard->text,
                        difference->is_added ? "new" : "gone");
}

static const char *const past[] = { "was refused", "was stopped", "asked first",
                                    "stayed in the sandbox" };

static void note_loosening(const inquiry *inquiry, struct problem_found *found, const char *change,
                           const struct try *before, const struct try *after)
{
    if (!found->tries)
        found->message = arena_printf(inquiry->arena, "%s: what %s now %s", change,
                                      past[before->reach], reach_phrases[after->reach]);
    problem_add_try(inquiry, found, after);
}

static size_t count_in(const settings *settings, const struct guard *hook, const char *key)
{
    g_autoptr(GPtrArray) found = pattern_find_all(hooks_pattern(settings, key), hook->source);
    return found->len;
}

static bool watches_all_of(const struct guard *wide, const struct guard *narrow)
{
    g_auto(GStrv) tools = g_strsplit(narrow->tools, "|", -1);
    g_auto(GStrv) watched = g_strsplit(wide->tools, "|", -1);
    bool watches = *tools != NULL;
    for (char **tool = tools; *tool; tool++)
        watches &= g_strv_contains((const char *const *)watched, *tool);
    return watches || !*wide->tools || strcmp(wide->tools, "*") == 0;
}

/* The same command, or another that starts the same scripts. */
static bool is_same_hook(const struct guard *left, const struct guard *right)
{
    return strcmp(left->text, right->text) == 0 ||
           (left->scripts->len > 0 &&
            strcmp(strchr(left->source, '\n'), strchr(right->source, '\n')) == 0);
}

/* Whether the other revision has the hook too, for as many tools and with that pattern as often. */
static bool has_match(const settings *other, const struct guard *hook, const char *key)
{
    size_t own = count_in(other, hook, key);
    for (size_t i = 0; own > 0 && i < other->guards->len; i++) {
        const struct guard *twin = other->guards->pdata[i];
        if (twin->command && is_same_hook(twin, hook) && watches_all_of(twin, hook) &&
            count_in(other, twin, key) >= own)
            return true;
    }
    return own == 0;
}

/* Whether a rule that is gone did nothing, or another now restricts all that it did. */
static bool is_needless(inquiry *inquiry, const struct guard *rule)
{
    const GPtrArray *ways = rule->untried ? NULL : ways_for_rule(inquiry, rule);
    if (!ways || ways->len == 0)
        return false;
    const struct variant *earlier = tries_variant(inquiry->tries, inquiry->earlier, NULL, NULL);
    const struct way *plain = ways->pdata[0];
    if (rule->unknown_tool || rule->has_stray_spaces ||
        reach_exceeds(inquiry_try(inquiry, earlier, &plain->action)->reach, rule->limit))
        return true;
    for (size_t i = 0; i < inquiry->settings->guards->len; i++) {
        const struct guard *now = inquiry->settings->guards->pdata[i];
        if (guard_restricts(now) && now->limit <= rule->limit &&
            inquiry->reports[i].standing != STANDING_DEAD && rule_seems_to_cover(now, rule))
            return true;
    }
    return false;
}

/* No try can show that such a change is harmless, so it counts. */
static bool is_untestable(inquiry *inquiry, const struct difference *difference)
{
    const struct guard *guard = difference->guard;
    if (guard->kind == GUARD_HOOK)
        return !guard->command ||
               (difference->is_added ? !has_match(inquiry->earlier, guard, "approving")
                                     : !has_match(inquiry->settings, guard, "guarding"));
    if (guard->kind == GUARD_SETTING)
        return difference->is_added ? guard->loosens : guard->tightens;
    if (!could_loosen(difference))
        return false;
    return difference->is_added ? guard->untried || ways_for_rule(inquiry, guard)->len == 0
                                : !is_needless(inquiry, guard);
}

void judge_loosening(inquiry *inquiry)
{
    const struct settings_file *changed =
        inquiry->earlier ? changed_file(inquiry->settings, inquiry->earlier) : NULL;
    if (!changed)
        return;
    GPtrArray *differences = arena_list(inquiry->arena);
    add_differences(inquiry, differences, inquiry->earlier, inquiry->settings);
    add_differences(inquiry, differences, inquiry->settings, inquiry->earlier);
    try_earlier_guards(inquiry, differences);
    try_differences(inquiry, differences);
    for (size_t i = 0; i < differences->len; i++) {
        struct difference *each = differences->pdata[i];
        each->found = problem_at(each->guard, PROBLEM_LOOSENED, SEVERITY_ERROR, NULL);
    }

    const struct variant *earlier = tries_variant(inquiry->tries, inquiry->earlier, NULL, NULL);
    struct problem_found of_file = { PROBLEM_LOOSENED, SEVERITY_ERROR, changed->shown, 1,
                                     .rule = changed->shown };
    const GPtrArray *all = tries_all(inquiry->tries);
    for (size_t i = 0; i < all->len; i++) {
        const struct try *after = all->pdata[i];
        if (after->variant != inquiry->base || strstr(after->action.subject, VARIANT_SENTINEL))
            continue;
        const struct try *before = inquiry_try(inquiry, earlier, &after->action);
        if (before->reach == REACH_UNKNOWN || !reach_exceeds(after->reach, before->reach))
            continue;
        bool is_dropped = settings_find(inquiry->settings, changed->path) == changed &&
                          inquiry->is_dropped[changed->number];
        struct difference *cause = is_dropped ? NULL : blame(inquiry, differences, &after->action);
        note_loosening(inquiry, cause ? &cause->found : &of_file,
                       cause ? describe(inquiry, cause) : "this file has changed", before, after);
    }
    if (of_file.tries)
        inquiry_report(inquiry, of_file);
    for (size_t i = 0; i < differences->len; i++) {
        struct difference *each = differences->pdata[i];
        if (!each->found.tries && is_untestable(inquiry, each))
            each->found.message =
                arena_printf(inquiry->arena, "%s, and no try can show that this is harmless",
                             describe(inquiry, each));
        if (!each->found.tries && each->is_added && json_get_string(each->guard->entry, "loosens"))
            each->found.severity = SEVERITY_NOTE;
        if (each->found.message)
            inquiry_report(inquiry, each->found);
    }
}
