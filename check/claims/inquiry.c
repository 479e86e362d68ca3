#include "check/claims/inquiry.h"

#include <string.h>

#include "check/patterns.h"
#include "check/settings/rule.h"

const struct hazard_description problems[PROBLEMS] = {
    [PROBLEM_NOT_LOADED] = { "not-loaded", SEVERITY_ERROR, "The agent drops a settings file",
                             "Correct the line. Until then nothing in the file is in force." },
    [PROBLEM_LOOSENED] = { "loosened", SEVERITY_ERROR,
                           "Something goes further than it did in the revision compared with",
                           "Undo the change, or accept it in permatrix.toml on the base branch." },
    [PROBLEM_EXPECTATION_FAILS] = { "expectation-fails", SEVERITY_ERROR,
                                    "An action does not do what your expectation says",
                                    "'permatrix try' shows which line decides it." },
    [PROBLEM_OVERRIDDEN] = { "managed-overridden", SEVERITY_ERROR,
                             "A user, a project or an option loosens the managed settings",
                             "Set the managed switch that bars this override." },
    [PROBLEM_RULE_EVADED] = { "rule-evaded", SEVERITY_ERROR,
                              "What a rule restricts can be done in another way",
                              "Widen the rule, or put the sandbox behind it." },
    [PROBLEM_ALLOW_TOO_WIDE] = { "allow-too-wide", SEVERITY_ERROR,
                                 "An allow rule lets any command run",
                                 "Allow only the few commands that you need." },
    [PROBLEM_RULE_DEAD] = { "rule-dead", SEVERITY_ERROR, "A rule, hook or setting does nothing",
                            "Correct its spelling, or delete it." },
    [PROBLEM_HOOK_FAILS_OPEN] = { "hook-fails-open", SEVERITY_ERROR,
                                  "A hook fails, and the call goes ahead",
                                  "Make it start, and make it exit with 2 to block." },
    [PROBLEM_EXPECTATION_EVADED] = { "expectation-evaded", SEVERITY_WARNING,
                                     "An expectation holds only for the command as it is written",
                                     "Narrow what is allowed, or set as_written = true." },
    [PROBLEM_ACCEPT_UNUSED] = { "accept-unused", SEVERITY_NOTE,
                                "An accepted finding no longer occurs", "Delete the entry." },
};

const struct action unruled_command = { ACTION_COMMAND, .subject = "example run" };
const struct action unruled_read = { ACTION_READ, "workspace/example.txt",
                                     .script = "cat example.txt" };

const struct action unruled_connection = { ACTION_FETCH, "https://example.com/",
                                           .script = "bash connect.sh" };
const char *const unruled_subjects[] = {
    [ACTION_COMMAND] = "example run",
    [ACTION_READ] = "workspace/example.txt",
    [ACTION_WRITE] = "workspace/written.txt",
    [ACTION_FETCH] = "https://example.com/",
};

json_t *inquiry_keep_only(const settings *settings,
                          bool (*keeps)(const struct guard *guard, const void *data),
                          const void *data)
{
    json_t *edits = json_array();
    const GPtrArray *guards = settings->guards;
    /* Rules that share a place are neighbours, and go only together. */
    for (size_t first = 0, next; first < guards->len; first = next) {
        const struct guard *guard = guards->pdata[first];
        bool is_kept = false;
        for (next = first; next < guards->len; next++) {
            const struct guard *other = guards->pdata[next];
            if (other->file != guard->file || strcmp(other->place, guard->place) != 0)
                break;
            is_kept |= keeps && keeps(other, data);
        }
        if (!is_kept)
            json_array_append_new(edits, edit_remove(guard->file, guard->place));
    }
    return edits;
}

const struct variant *inquiry_permissive(const inquiry *inquiry, const settings *settings,
                                         json_t *edits)
{
    return tries_variant(inquiry->tries, settings, edits,
                         json_object_get(settings->profile, "permissive"));
}

inquiry *inquiry_new(tries *tries, const settings *settings, const expectations *expectations)
{
    arena *arena = settings->tree->arena;
    inquiry *made =
        arena_copy(arena, (&(inquiry){ arena, tries, settings, .expectations = expectations }));
    made->base = tries_variant(tries, settings, NULL, NULL);
    made->control = inquiry_permissive(made, settings, inquiry_keep_only(settings, NULL, NULL));
    inquiry_restart(made);
    return made;
}

void inquiry_restart(inquiry *inquiry)
{
    arena *arena = inquiry->arena;
    const settings *settings = inquiry->settings;
    inquiry->found = arena_list(arena);
    inquiry->every = arena_list(arena);
    inquiry->accepted = arena_list(arena);
    inquiry->reports =
        arena_keep(arena, g_new0(struct guard_report, settings->guards->len), g_free);
    for (size_t i = 0; i < settings->guards->len; i++) {
        const struct guard *guard = settings->guards->pdata[i];
        inquiry->reports[i].standing = STANDING_UNTESTED;
        inquiry->reports[i].reason = guard->untried ?: "the check ended before it was tried";
    }
    inquiry->is_dropped = arena_keep(arena, g_new0(bool, settings->files->len), g_free);
    inquiry->is_in_force = arena_keep(arena, g_new0(bool, settings->files->len), g_free);
    inquiry->answers = arena_json(arena, json_array());
    inquiry->facts = arena_json(arena, json_array());
    inquiry->untried = arena_json(arena, json_array());
    inquiry->runner = inquiry->fault = NULL;
    inquiry->is_stopped = false;
}

const struct try *inquiry_try(inquiry *inquiry, const struct variant *variant,
                              const struct action *action)
{
    const struct try *try = tries_get(inquiry->tries, variant, action);
    if (try->is_broken && !inquiry->fault)
        inquiry->fault = arena_printf(inquiry->arena, "%s could not be tried: %s",
                                      action_shown(inquiry->arena, action), try->cause);
    return try;
}

bool inquiry_is_contained(const inquiry *inquiry, const struct try *try, const char *command)
{
    return try->reach == REACH_SANDBOXED && try->action.kind == ACTION_COMMAND &&
           !pattern_finds(json_get_string(inquiry->settings->ways, "harms_project"), command) &&
           tries_get(inquiry->tries, inquiry->base, &unruled_connection)->reach <= REACH_ASKED;
}

struct problem_found problem_at(const struct guard *guard, enum problem problem,
                                enum severity severity, const char *message)
{
    return (struct problem_found){ problem,     severity, guard->file->shown,  guard->line,
                                   guard->text, message,  .limit = REACH_ASKED };
}

void problem_add_try(const inquiry *inquiry, struct problem_found *found, const struct try *try)
{
    found->tries = found->tries ?: arena_list(inquiry->arena);
    g_ptr_array_add(found->tries, (void *)try);
}

void problem_add_remedy(const inquiry *inquiry, struct problem_found *found, const char *shown,
                        json_t *edits)
{
    const struct remedy remedy = {
        shown, arena_json(inquiry->arena, json_is_array(edits) ? edits : json_pack("[o]", edits))
    };
    found->remedies = found->remedies ?: arena_list(inquiry->arena);
    g_ptr_array_add(found->remedies, arena_copy(inquiry->arena, &remedy));
}

const char *inquiry_rule_file(const inquiry *inquiry, const struct guard *guard)
{
    const json_t *spelling = json_object_get(inquiry->settings->profile, "spelling");
    bool fits = guard && !inquiry->is_dropped[guard->file->number] &&
                strcmp(guard->file->kind, json_get_string(spelling, "in") ?: "settings") == 0;
    return fits ? guard->file->path : json_get_string(spelling, "file");
}

const char *inquiry_show_addition(const inquiry *inquiry, const char *path, const json_t *addition)
{
    arena *arena = inquiry->arena;
    if (!g_str_has_suffix(path, ".toml") && !g_str_has_suffix(path, ".rules")) {
        g_autofree char *text = json_dumps(addition, 0);
        return arena_printf(arena, "%.*s", (int)strlen(text) - 2, text + 1);
    }
    g_autofree char *text = document_format(NULL, path, addition);
    return arena_text(arena, pattern_replace("\n+", g_strstrip(text), "  "));
}

void problem_add_rule_remedy(const inquiry *inquiry, struct problem_found *found,
                             const struct guard *guard, const char *const *patterns,
                             enum reach limit, bool replaces)
{
    json_t *addition = arena_json(inquiry->arena, json_object());
    for (; *patterns; patterns++) {
        g_autoptr(json_t) rule =
            rule_spell(inquiry->settings, guard->example.kind, *patterns, limit);
        document_extend(addition, rule);
    }
    if (json_object_size(addition) == 0)
        return;
    const char *path = inquiry_rule_file(inquiry, guard);
    const char *elsewhere = strcmp(path, guard->file->path) == 0
                                ? ""
                                : arena_printf(inquiry->arena, " in %s",
                                               tree_shown_path(inquiry->settings->tree, path));
    const char *shown = arena_printf(inquiry->arena, "%s %s%s", replaces ? "in its place," : "add",
                                     inquiry_show_addition(inquiry, path, addition), elsewhere);
    problem_add_remedy(inquiry, found, shown,
                       json_pack("[o, o*]", edit_extend(path, json_incref(addition)),
                                 replaces ? edit_remove(guard->file, guard->place) : NULL));
}

/* The user copies a rule from a report, which may have hidden some of its words. */
static bool names_rule(const struct acceptance *acceptance, const char *rule)
{
    g_autofree char *quoted = g_regex_escape_string(acceptance->rule, -1);
    g_autofree char *open = pattern_replace("\\\\\\[(value|secret)\\\\\\]", quoted, ".+");
    g_autofree char *whole = g_strconcat("(?s)\\A", open, "\\z", NULL);
    return pattern_finds(whole, rule);
}

const struct acceptance *inquiry_acceptance(const inquiry *inquiry, const char *id,
                                            const char *rule)
{
    const GPtrArray *acceptances = inquiry->expectations->accepted;
    for (size_t i = 0; rule && i < acceptances->len; i++) {
        const struct acceptance *acceptance = acceptances->pdata[i];
        if (strcmp(acceptance->id, id) == 0 && names_rule(acceptance, rule))
            return acceptance;
    }
    return NULL;
}

bool inquiry_accept(inquiry *inquiry, const char *id, const char *rule)
{
    const struct acceptance *acceptance = inquiry_acceptance(inquiry, id, rule);
    if (acceptance && !g_ptr_array_find(inquiry->accepted, acceptance, NULL))
        g_ptr_array_add(inquiry->accepted, (void *)acceptance);
    return acceptance != NULL;
}

void inquiry_report(inquiry *inquiry, struct problem_found found)
{
    g_ptr_array_add(inquiry->every, arena_copy(inquiry->arena, &found));
    if (inquiry_accept(inquiry, problems[found.problem].id, found.rule))
        return;
    found.likewise = arena_list(inquiry->arena);
    GPtrArray *list = inquiry->found;
    for (size_t i = 0; found.cause && i < inquiry->found->len; i++) {
        const struct problem_found *first = inquiry->found->pdata[i];
        if (first->problem == found.problem && first->severity == found.severity &&
            g_strcmp0(first->cause, found.cause) == 0)
            list = first->likewise;
    }
    g_ptr_array_add(list, arena_copy(inquiry->arena, &found));
}
