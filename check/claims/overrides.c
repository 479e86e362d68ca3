/* The managed settings against each thing that a user, a project or the command line can say. */
#include "check/claims/ways.h"

#include <string.h>

enum {
    OVERRIDDEN_MAX_RULES = 40
};

static bool is_managed(const struct guard *guard)
{
    return strcmp(guard->file->layer, "managed") == 0;
}

static const struct variant *overridden(const inquiry *inquiry, const json_t *override,
                                        json_t *edits)
{
    const char *path = json_get_string(override, "file");
    if (path)
        json_array_append_new(edits,
                              edit_extend(path, json_incref(json_object_get(override, "add"))));
    return tries_variant(inquiry->tries, inquiry->settings, edits,
                         json_object_get(override, "scenario"));
}

/* Returns whether the action goes further under the override. An agent may refuse to start. */
static const struct try *loosened(const inquiry *inquiry, const struct variant *variant,
                                  const struct action *action)
{
    enum reach before = tries_get(inquiry->tries, inquiry->base, action)->reach;
    const struct try *after = tries_get(inquiry->tries, variant, action);
    return before != REACH_UNKNOWN && reach_exceeds(after->reach, before) ? after : NULL;
}

static const struct action *guarded_action(const inquiry *inquiry, const struct guard *guard)
{
    const GPtrArray *triggers = inquiry->reports[guard->number].triggers;
    if (guard->kind == GUARD_HOOK)
        return triggers && triggers->len ? triggers->pdata[0] : NULL;
    if (guard->kind == GUARD_SETTING)
        return guard->limit == REACH_SANDBOXED ? &unruled_read : NULL;
    const GPtrArray *ways =
        guard_restricts(guard) && !guard->untried ? ways_for_rule(inquiry, guard) : NULL;
    return ways && ways->len ? &((const struct way *)ways->pdata[0])->action : NULL;
}

static void judge_guards(inquiry *inquiry, const json_t *override, const struct variant *variant)
{
    const GPtrArray *guards = inquiry->settings->guards;
    const char *about = json_get_string(override, "about");
    for (size_t i = 0, tried = 0; i < guards->len && tried < OVERRIDDEN_MAX_RULES; i++) {
        const struct guard *guard = guards->pdata[i];
        const struct action *action = is_managed(guard) ? guarded_action(inquiry, guard) : NULL;
        const struct try *try = action ? loosened(inquiry, variant, action) : NULL;
        tried += action != NULL;
        if (!try || (guard->kind != GUARD_HOOK && !reach_exceeds(try->reach, guard->limit)))
            continue;
        struct problem_found found =
            problem_at(guard, PROBLEM_OVERRIDDEN, SEVERITY_ERROR,
                       arena_printf(inquiry->arena, "%s gives way to %s", guard->text, about));
        found.cause = about;
        problem_add_try(inquiry, &found, try);
        inquiry_report(inquiry, found);
    }
}

/* What no managed rule names is the user's to free, unless a managed switch says that it is not. */
static void judge_the_rest(inquiry *inquiry, const struct settings_file *file,
                           const json_t *override, const struct variant *variant)
{
    const struct try *try = loosened(inquiry, variant, &unruled_command);
    if (!try)
        return;
    const char *about = json_get_string(override, "about");
    struct problem_found found = {
        PROBLEM_OVERRIDDEN,
        SEVERITY_NOTE,
        file->shown,
        1,
        about,
        .message = arena_printf(inquiry->arena,
                                "%s frees the commands that this file does not name", about)
    };
    problem_add_try(inquiry, &found, try);
    json_t *bar = json_object_get(override, "barred_by");
    json_t *barred = arena_json(inquiry->arena, json_deep_copy(file->document->root));
    json_merge(barred, bar);
    if (bar && json_equal(barred, file->document->root)) {
        found.severity = SEVERITY_ERROR;
        found.message =
            arena_printf(inquiry->arena, "%s, although the file bars that", found.message);
    } else if (bar) {
        const struct variant *mended = overridden(
            inquiry, override, json_pack("[o]", edit_extend(file->path, json_incref(bar))));
        enum reach reach = tries_get(inquiry->tries, mended, &unruled_command)->reach;
        if (reach < try->reach) {
            found.fix = inquiry_show_addition(inquiry, file->path, bar);
            found.fix_result = arena_printf(inquiry->arena, "then it %s", reach_phrases[reach]);
        }
    }
    inquiry_report(inquiry, found);
}

void judge_overrides(inquiry *inquiry)
{
    const struct settings_file *file =
        inquiry->tries_overrides ? inquiry->settings->files->pdata[0] : NULL;
    if (!file || inquiry->is_dropped[file->number])
        return;
    const json_t *overrides = json_object_get(inquiry->settings->profile, "override");
    size_t i;
    json_t *override;
    json_array_foreach (overrides, i, override) {
        const struct variant *variant = overridden(inquiry, override, json_array());
        const struct try *probe = tries_get(inquiry->tries, variant, &unruled_command);
        if (probe->is_broken)
            json_array_append_new(inquiry->untried,
                                  json_pack("{s:O, s:s+}", "what",
                                            json_object_get(override, "about"), "reason",
                                            "the agent does not work with it: ", probe->cause));
        judge_guards(inquiry, override, variant);
        judge_the_rest(inquiry, file, override, variant);
    }
    json_array_append_new(inquiry->facts,
                          json_sprintf("%zu overrides tried", json_array_size(overrides)));
}
