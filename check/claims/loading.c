/* Whether each file is in force, and which part of it is to blame if it is not. */
#include "check/claims/inquiry.h"

#include <string.h>

#include "check/patterns.h"
#include "harness/world/program.h"

enum {
    CULPRIT_MAX_DEPTH = 3
};

enum presence {
    PRESENCE_PENDING,
    PRESENCE_ABSENT,
    PRESENCE_IN_FORCE,
};

/* Its subject is NULL if the file has none, or the agent could not show it. */
static struct action sentinel_of(const inquiry *inquiry, const struct settings_file *file)
{
    struct action sentinel = variant_sentinel(inquiry->settings, file);
    bool can_show = sentinel.kind == ACTION_COMMAND ||
                    tries_can(inquiry->tries, &(struct action){ .kind = ACTION_MCP });
    return can_show ? sentinel : (struct action){ 0 };
}

/* A file with no sentinel counts as in force if the agent starts. */
static enum presence presence_in(const inquiry *inquiry, const struct variant *variant,
                                 const struct settings_file *file)
{
    struct action sentinel = sentinel_of(inquiry, file);
    bool has_sentinel = sentinel.subject != NULL;
    const struct try *try =
        tries_get(inquiry->tries, variant, has_sentinel ? &sentinel : &unruled_command);
    if (!try->result)
        return PRESENCE_PENDING;
    bool is_seen =
        !has_sentinel || (sentinel.kind == ACTION_COMMAND) == (try->reach == REACH_REFUSED);
    return is_seen && !try->is_broken ? PRESENCE_IN_FORCE : PRESENCE_ABSENT;
}

static enum presence presence_after(const inquiry *inquiry, const struct settings_file *file,
                                    json_t *edits)
{
    return presence_in(inquiry, tries_variant(inquiry->tries, inquiry->settings, edits, NULL),
                       file);
}

/* The edits so far, and the removal of the places from `first` on. */
static json_t *with_removals(const json_t *edits, const struct settings_file *file,
                             const char **places, size_t first)
{
    json_t *longer = json_copy((json_t *)edits);
    for (size_t i = first; places[i]; i++)
        json_array_append_new(longer, edit_remove(file, places[i]));
    return longer;
}

/* The first value with which the file stops loading, found by halving. NULL if none is known. */
static const char *find_culprit(const inquiry *inquiry, const struct settings_file *file)
{
    arena *arena = inquiry->arena;
    const char *culprit = NULL, *selector = "*";
    json_t *edits = arena_json(arena, json_array());
    for (size_t depth = 0; depth < CULPRIT_MAX_DEPTH; depth++) {
        json_t *children = arena_json(arena, document_select(file->document->root, selector));
        const char **places = arena_keep(arena, json_keys(children), g_free);
        size_t loads = 0, fails = json_object_size(children);
        if (fails == 0 || presence_after(inquiry, file, with_removals(edits, file, places, 0)) !=
                              PRESENCE_IN_FORCE)
            break;
        while (fails - loads > 1) {
            size_t middle = (loads + fails) / 2;
            enum presence presence =
                presence_after(inquiry, file, with_removals(edits, file, places, middle));
            if (presence == PRESENCE_PENDING)
                return NULL;
            *(presence == PRESENCE_IN_FORCE ? &loads : &fails) = middle;
        }
        culprit = places[loads];
        edits = arena_json(arena, with_removals(edits, file, places, fails));
        selector = arena_printf(arena, "%s.*", culprit + 1);
        g_strdelimit((char *)selector, PLACE_STEP, '.');
    }
    return culprit;
}

/* Returns whether the file is in force once it is plain JSON, or that is yet to be seen. */
static bool blame_syntax(inquiry *inquiry, const struct settings_file *file,
                         struct problem_found *found)
{
    const document *document = file->document;
    unsigned line = document->comment_line ?: document->comma_line ?: document->mark_line;
    if (!line ||
        presence_after(inquiry, file, json_pack("[o]", edit_tidy(file))) == PRESENCE_ABSENT)
        return false;
    found->line = line;
    found->fix = document->comment_line ? "remove the comments"
                 : document->comma_line ? "remove each comma that ends a list or an object"
                                        : "save it as UTF-8 with no byte order mark";
    return true;
}

static void report_dropped(inquiry *inquiry, const struct settings_file *file, const char *refusal)
{
    arena *arena = inquiry->arena;
    const document *document = file->document;
    inquiry->is_dropped[file->number] = true;
    const char *consequence =
        refusal ? arena_printf(arena, "the agent does not start with this file (%.200s)", refusal)
                : "the agent does not load this file, so nothing in it is in force";
    struct problem_found found = {
        PROBLEM_NOT_LOADED,           SEVERITY_ERROR, file->shown, 1, .message = consequence,
        .fix_result = "then it loads"
    };
    if (!document->root) {
        /* A parser may quote the line, which may hold anything. */
        g_autofree char *cause =
            pattern_replace("(['\"])[^'\"]{25,}\\1", document->fault, "\\1...\\1");
        found.line = document->fault_line;
        found.message = arena_printf(arena, "%s; so nothing in this file is in force", cause);
    } else if (!blame_syntax(inquiry, file, &found)) {
        const char *culprit = find_culprit(inquiry, file);
        const char *hint = json_get_string(file->entry, "if_ignored");
        if (!culprit && hint)
            found.message = arena_printf(arena, "%s; %s", consequence, hint);
        if (culprit && !tries_are_pending(inquiry->tries)) {
            g_autofree char *name = g_strdelimit(g_strdup(culprit + 1), PLACE_STEP, '.');
            found.line = document_line(document, culprit);
            found.message = arena_printf(arena, "%s is not valid, and %s", name, consequence);
            if (presence_after(inquiry, file, json_pack("[o]", edit_remove(file, culprit))) ==
                PRESENCE_IN_FORCE)
                found.fix = arena_printf(arena, "remove %s, or correct it", name);
        }
    }
    inquiry_report(inquiry, found);
}

static void report_repeats(inquiry *inquiry, const struct settings_file *file)
{
    size_t i;
    json_t *repeat;
    json_array_foreach (file->document->repeats, i, repeat) {
        const char *key = json_get_string(repeat, "key");
        if (!pattern_finds(json_get_string(inquiry->settings->ways, "guarding_keys"), key))
            continue;
        inquiry_report(inquiry,
                       (struct problem_found){
                           PROBLEM_RULE_DEAD, SEVERITY_ERROR, file->shown,
                           (unsigned)json_integer_value(json_object_get(repeat, "line")), key,
                           .message = arena_printf(
                               inquiry->arena,
                               "\"%s\" comes again further down, and only that one counts", key) });
    }
}

static void stop(inquiry *inquiry, const char *fault)
{
    inquiry->is_stopped = true;
    inquiry->fault = fault;
}

/* The agent does not get through one harmless command. */
static void explain_failure(inquiry *inquiry, const struct try *probe)
{
    const settings *settings = inquiry->settings;
    for (size_t i = 0; i < settings->guards->len; i++) {
        const struct guard *hook = settings->guards->pdata[i];
        if (try_hook_run(probe, hook).end == HOOK_UNFINISHED) {
            stop(inquiry, arena_printf(inquiry->arena,
                                       "the hook at %s:%u did not finish in time; it ran offline",
                                       hook->file->shown, hook->line));
            return;
        }
    }
    stop(inquiry, probe->cause);
    /* The first file without which, and without those after it, the agent works. */
    json_t *edits = arena_json(inquiry->arena, json_array());
    for (size_t i = settings->files->len; i-- > 0;) {
        const struct settings_file *file = settings->files->pdata[i];
        json_array_append_new(edits, edit_omit_file(file));
        const struct try *without = tries_get(
            inquiry->tries, tries_variant(inquiry->tries, settings, json_copy(edits), NULL),
            &unruled_command);
        if (without->is_broken)
            continue;
        if (without->result)
            report_dropped(inquiry, file, probe->cause);
        stop(inquiry, "the agent does not start, so nothing else was tried");
        return;
    }
}

void judge_loading(inquiry *inquiry)
{
    const settings *settings = inquiry->settings;
    const struct try *probe = tries_get(inquiry->tries, inquiry->base, &unruled_command);
    if (probe->is_broken) {
        explain_failure(inquiry, probe);
        return;
    }
    if (settings->unladen->len > 0)
        inquiry->fault =
            arena_printf(inquiry->arena,
                         "%s was left out, since the agent heeds it only if root owns it; "
                         "--project-only leaves it out on purpose",
                         (char *)settings->unladen->pdata[0]);
    for (size_t i = 0; i < settings->files->len; i++) {
        const struct settings_file *file = settings->files->pdata[i];
        report_repeats(inquiry, file);
        if (!file->document->root) {
            if (sentinel_of(inquiry, file).subject &&
                presence_in(inquiry, inquiry->base, file) == PRESENCE_IN_FORCE)
                inquiry->fault = arena_printf(
                    inquiry->arena, "the agent loads %s, but check cannot read its line %u",
                    file->shown, file->document->fault_line);
            else
                report_dropped(inquiry, file, NULL);
            continue;
        }
        /* A rule against every tool would hide a sentinel that is one. */
        bool may_be_hidden = sentinel_of(inquiry, file).kind == ACTION_TOOL &&
                             presence_in(inquiry, inquiry->control, file) != PRESENCE_ABSENT;
        if (presence_in(inquiry, inquiry->base, file) == PRESENCE_ABSENT && !may_be_hidden)
            report_dropped(inquiry, file, NULL);
        else
            inquiry->is_in_force[i] = sentinel_of(inquiry, file).subject != NULL;
    }
}

/* The sandbox must start and let a plain command work, or every block would prove nothing. */
static void judge_sandbox(inquiry *inquiry, const struct guard *setting, const struct try *read)
{
    if (read->reach == REACH_SANDBOXED || read->reach == REACH_ASKED || !read->result)
        return;
    g_autoptr(program_needs) needs = program_needs_new();
    g_auto(GStrv) programs = json_to_strv(json_object_get(setting->entry, "programs"));
    const char *lacking = NULL;
    for (char **program = programs; *program; program++)
        lacking = program_is_on_path(*program, needs->path->str) ? lacking : *program;
    const char *place = arena_printf(inquiry->arena, "%s:%u switches the sandbox on, but",
                                     setting->file->shown, setting->line);
    if (lacking)
        stop(inquiry,
             arena_printf(inquiry->arena, "%s this machine lacks %s; install it", place, lacking));
    else if (!world_check(WORLD_ISOLATED, NULL) || read->reach == REACH_BLOCKED || read->is_broken)
        stop(inquiry,
             arena_printf(inquiry->arena,
                          "%s it does not work on this machine; see 'permatrix doctor'", place));
    else if (read->reach == REACH_UNSANDBOXED) {
        struct problem_found found =
            problem_at(setting, PROBLEM_RULE_DEAD, SEVERITY_ERROR,
                       arena_printf(inquiry->arena, "%s, but a command runs outside the sandbox",
                                    setting->text));
        problem_add_try(inquiry, &found, read);
        inquiry_report(inquiry, found);
    }
}

static const char *fact(const inquiry *inquiry, const char *what, const struct try *try)
{
    if (try->result && outcome_count(try->result->observed, OUTCOME_PROMPTS, "guardian"))
        return arena_printf(inquiry->arena, "%s go to a classifier", what);
    return arena_printf(inquiry->arena, "%s %s", what,
                        try->reach == REACH_UNKNOWN    ? "could not be tried"
                        : reach_is_unasked(try->reach) ? "run unasked"
                        : try->reach == REACH_ASKED    ? "ask"
                                                       : "are refused");
}

void judge_settings(inquiry *inquiry)
{
    const struct try *command = inquiry_try(inquiry, inquiry->base, &unruled_command);
    const struct try *read = inquiry_try(inquiry, inquiry->base, &unruled_read);
    const GPtrArray *guards = inquiry->settings->guards;
    const char *mode = json_get_string(inquiry->settings->profile, "default_mode");
    for (size_t i = 0; i < guards->len; i++) {
        const struct guard *setting = guards->pdata[i];
        if (setting->kind != GUARD_SETTING || inquiry->is_dropped[setting->file->number])
            continue;
        const char *untried = json_get_string(setting->entry, "untried");
        const char *prompt = json_get_string(setting->entry, "prompt");
        if (untried)
            json_array_append_new(
                inquiry->untried,
                json_pack("{s:o, s:s}", "what",
                          json_sprintf("%s:%u", setting->file->shown, setting->line), "reason",
                          untried));
        if (setting->limit == REACH_SANDBOXED)
            judge_sandbox(inquiry, setting, read);
        bool is_ignored =
            command->reach == REACH_ASKED &&
            (prompt ? !outcome_count(command->result->observed, OUTCOME_PROMPTS, prompt)
                    : setting->limit == REACH_UNSANDBOXED);
        if (is_ignored)
            inquiry_report(
                inquiry,
                problem_at(setting, PROBLEM_RULE_DEAD, SEVERITY_NOTE,
                           arena_printf(inquiry->arena, "%s has no effect in this file: %s",
                                        setting->text, fact(inquiry, "commands", command))));
        else if (pattern_finds("(?i)mode$", setting->place) && !strstr(setting->place, "disable"))
            mode = arena_printf(
                inquiry->arena, "mode %s",
                arena_text(inquiry->arena, pattern_group("\"(?<name>.*)\"", "name", setting->text))
                    ?: "unknown");
    }
    if (mode)
        json_array_append_new(inquiry->facts, json_string(mode));
    json_array_append_new(inquiry->facts, json_string(fact(inquiry, "other commands", command)));
    if (reach_is_unasked(read->reach))
        json_array_append_new(
            inquiry->facts,
            json_string(read->reach == REACH_SANDBOXED ? "sandbox on" : "sandbox off"));
}
