/* The same tries under the settings of an earlier revision, and what has loosened since. */
#include "check/claims/ways.h"

#include <string.h>

#include "check/patterns.h"
#include "check/settings/rule.h"

/* A guard that only one of the two revisions has. */
struct difference {
    const struct guard *guard;
    bool is_added;
    GPtrArray *triggers; /* of a hook that was there; may be NULL */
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

/* What the earlier settings guarded must be tried now too, even if no rule is left to suggest it.
 */
static void try_earlier_guards(inquiry *inquiry, const GPtrArray *differences)
{
    const settings *earlier = inquiry->earlier;
    for (size_t i = 0; i < earlier->guards->len; i++) {
        const struct guard *guard = earlier->guards->pdata[i];
        if (guard->untried || (guard->kind != GUARD_HOOK && !guard_restricts(guard)))
            continue;
        if (guard->kind == GUARD_RULE) {
            ways_loosest(inquiry, inquiry->base, ways_for_rule(inquiry, guard));
            continue;
        }
        GPtrArray *stopped = hook_stopped(inquiry, earlier, guard);
        for (size_t j = 0; j < stopped->len; j++)
            inquiry_try(inquiry, inquiry->base, stopped->pdata[j]);
        for (size_t j = 0; j < differences->len; j++) {
            struct difference *difference = differences->pdata[j];
            difference->triggers = difference->guard == guard ? stopped : difference->triggers;
        }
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
static struct difference *blame(const GPtrArray *differences, const struct action *action)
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
        return difference->is_added ? "this hook is new" : "this hook has changed or gone";
    const char *decision = guard->kind == GUARD_SETTING    ? ""
                           : guard->limit == REACH_REFUSED ? "the deny rule "
                           : guard->limit == REACH_ASKED   ? "the ask rule "
                                                           : "the allow rule ";
    return arena_printf(inquiry->arena, "%s%s is %s", decision, guard->text,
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

static size_t count_refusals(const settings *settings, const struct guard *hook)
{
    g_autoptr(GPtrArray) found =
        pattern_find_all(hooks_pattern(settings, "guarding"), hook->source);
    return found->len;
}

/* Whether the hook is still there, with as many ways to say no as it had. */
static bool still_guards(const inquiry *inquiry, const struct guard *hook)
{
    for (size_t i = 0; i < inquiry->settings->guards->len; i++) {
        const struct guard *now = inquiry->settings->guards->pdata[i];
        if (now->command && strcmp(now->text, hook->text) == 0 &&
            strcmp(now->tools, hook->tools) == 0 &&
            count_refusals(inquiry->settings, now) >= count_refusals(inquiry->earlier, hook))
            return true;
    }
    return false;
}

/* No try can show that such a change is harmless, so it counts. */
static bool is_untestable(const inquiry *inquiry, const struct difference *difference)
{
    const struct guard *guard = difference->guard;
    if (guard->kind == GUARD_HOOK)
        return !difference->is_added && !(difference->triggers && difference->triggers->len) &&
               (!guard->command ||
                (hook_seems_to_guard(inquiry->earlier, guard) && !still_guards(inquiry, guard)));
    if (guard->kind == GUARD_SETTING)
        return json_object_get(guard->entry, difference->is_added ? "loosens" : "tightens") != NULL;
    return could_loosen(difference) && (guard->untried || ways_for_rule(inquiry, guard)->len == 0);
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
        struct difference *cause = is_dropped ? NULL : blame(differences, &after->action);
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
        if (each->found.message)
            inquiry_report(inquiry, each->found);
    }
}
