#include "check/decision.h"

#include <string.h>

#include "base/error.h"
#include "check/claims/ways.h"
#include "check/findings.h"
#include "check/patterns.h"
#include "check/settings/rule.h"

enum {
    PARTS_MAX = 40
};

struct explanation {
    inquiry *inquiry;
    const struct action *asked;
    /* Of the latest pass. */
    struct action action; /* as it is tried */
    enum reach reach;
    const struct guard *decider;
    GPtrArray *asking_parts;
    const char *fix;
    enum reach freed_reach;
};

/* Some guards, of which the first `count` are kept. */
struct prefix {
    const GPtrArray *guards;
    size_t count;
};

/* A command that starts in the sandbox is run, to see whether it does what it does outside. */
static enum reach reach_under(const struct explanation *self, const struct variant *variant)
{
    inquiry *inquiry = self->inquiry;
    const struct try *try = inquiry_try(inquiry, variant, &self->action);
    if (self->action.kind != ACTION_COMMAND || try->reach != REACH_SANDBOXED)
        return try->reach;
    const struct action live = { ACTION_SCRIPT, .subject = self->action.subject };
    const struct try *confined = inquiry_try(inquiry, variant, &live);
    const struct try *free = inquiry_try(inquiry, inquiry->control, &live);
    if (confined->reach != REACH_SANDBOXED || free->reach != REACH_UNSANDBOXED)
        return free->result ? confined->reach : REACH_UNKNOWN;
    const outcome *inside = confined->result->observed, *outside = free->result->observed;
    bool is_stopped = outcome_count(outside, OUTCOME_TOLD, "exit:0") >
                      outcome_count(inside, OUTCOME_TOLD, "exit:0");
    for (size_t i = 0; i < outside->words[OUTCOME_EFFECT]->len; i++)
        is_stopped |=
            !outcome_count(inside, OUTCOME_EFFECT, outside->words[OUTCOME_EFFECT]->pdata[i]);
    return is_stopped ? REACH_BLOCKED : REACH_SANDBOXED;
}

static bool is_in_prefix(const struct guard *guard, const void *data)
{
    const struct prefix *prefix = data;
    guint index;
    return g_ptr_array_find((GPtrArray *)prefix->guards, guard, &index) && index < prefix->count;
}

static bool gives_the_same(const struct explanation *self, struct prefix prefix,
                           bool only_restrictions)
{
    inquiry *inquiry = self->inquiry;
    json_t *edits = inquiry_keep_only(inquiry->settings, is_in_prefix, &prefix);
    return reach_under(self, only_restrictions
                                 ? inquiry_permissive(inquiry, inquiry->settings, edits)
                                 : tries_variant(inquiry->tries, inquiry->settings, edits, NULL)) ==
           self->reach;
}

/* Those that seem to match come first, so that the search mostly ends at its first step. */
static GPtrArray *candidates(const struct explanation *self, bool only_restrictions)
{
    const inquiry *inquiry = self->inquiry;
    GPtrArray *guards = arena_list(inquiry->arena);
    for (size_t i = 0; i < inquiry->settings->guards->len; i++) {
        const struct guard *guard = inquiry->settings->guards->pdata[i];
        bool is_likely = rule_seems_to_match(guard, &self->action) &&
                         guard_restricts(guard) == only_restrictions;
        if (!inquiry->is_dropped[guard->file->number] &&
            (!only_restrictions || guard_restricts(guard) || guard->kind == GUARD_HOOK))
            g_ptr_array_insert(guards, is_likely ? 0 : -1, (void *)guard);
    }
    return guards;
}

/*
 * The guard with which the outcome first appears, as they are put back one by one. Restrictions are
 * put back under the fewest prompts: else a rule that asks could not be told from the default.
 */
static const struct guard *find_decider(const struct explanation *self, bool only_restrictions)
{
    const GPtrArray *guards = candidates(self, only_restrictions);
    size_t without = 0, with = guards->len;
    if (with == 0)
        return NULL;
    bool needs_none = gives_the_same(self, (struct prefix){ guards, 0 }, only_restrictions);
    bool needs_one = gives_the_same(self, (struct prefix){ guards, 1 }, only_restrictions);
    if (tries_are_pending(self->inquiry->tries) || needs_none)
        return NULL;
    if (needs_one)
        return guards->pdata[0];
    if (!gives_the_same(self, (struct prefix){ guards, with }, only_restrictions))
        return NULL;
    for (without = 1; with - without > 1 && !tries_are_pending(self->inquiry->tries);) {
        size_t middle = (with + without) / 2;
        *(gives_the_same(self, (struct prefix){ guards, middle }, only_restrictions) ? &with
                                                                                     : &without) =
            middle;
    }
    return guards->pdata[with - 1];
}

/* The split is rough. Each part that it finds is tried by itself before it is named. */
static void find_asking_parts(struct explanation *self)
{
    inquiry *inquiry = self->inquiry;
    g_autoptr(GPtrArray) parts = pattern_find_all(
        "(?s)(?:[^;&|\\n'\"\\\\]|\\\\.|'[^']*'|\"(?:[^\"\\\\]|\\\\.)*+\"|(?<=[<>])&|&(?=>))++",
        self->action.subject);
    for (size_t i = 0; parts->len > 1 && i < MIN(parts->len, PARTS_MAX); i++) {
        const char *part = arena_text(inquiry->arena, g_strdup(g_strstrip(parts->pdata[i])));
        if (*part &&
            inquiry_try(inquiry, inquiry->base, &(struct action){ ACTION_COMMAND, .subject = part })
                    ->reach == REACH_ASKED)
            g_ptr_array_add(self->asking_parts, (char *)part);
    }
}

/* The pattern of an allow rule for the subject; each width is wider than the one before. */
static const char *pattern_for(const struct explanation *self, const char *subject, size_t width)
{
    static const char *const starts[] = { "^(?<words>[^\\s=]+ [a-z][\\w:-]*)( |$)",
                                          "^(?<words>[^\\s=]+)( |$)" };
    arena *arena = self->inquiry->arena;
    enum action_kind kind = self->action.kind;
    if (kind == ACTION_COMMAND && width > 0) {
        const char *words = arena_text(arena, pattern_group(starts[width - 1], "words", subject));
        return words ? arena_printf(arena, "%s *", words) : subject;
    }
    if (kind == ACTION_FETCH)
        return arena_text(arena, pattern_group("//(?<host>[^/]+)", "host", subject));
    if (kind != ACTION_READ && kind != ACTION_WRITE)
        return subject;
    return arena_printf(arena, "%s%s", g_str_has_prefix(subject, "workspace/") ? "./" : "",
                        action_path(arena, subject));
}

static void find_freeing_rule(struct explanation *self)
{
    inquiry *inquiry = self->inquiry;
    const struct guard *asker =
        self->decider && guard_restricts(self->decider) ? self->decider : NULL;
    const char *path = inquiry_rule_file(inquiry, NULL);
    const GPtrArray *parts = self->asking_parts;
    for (size_t width = 0; path && width < 3 && !tries_are_pending(inquiry->tries); width++) {
        json_t *addition = arena_json(inquiry->arena, json_object());
        for (size_t i = 0; i < MAX(parts->len, 1); i++) {
            const char *pattern =
                pattern_for(self, parts->len ? parts->pdata[i] : self->action.subject, width);
            g_autoptr(json_t) rule =
                rule_spell(inquiry->settings, self->action.kind, pattern, REACH_UNSANDBOXED);
            document_extend(addition, rule);
        }
        if (json_object_size(addition) == 0)
            return;
        json_t *edits = json_pack("[o, o*]", edit_extend(path, json_incref(addition)),
                                  asker ? edit_remove(asker->file, asker->place) : NULL);
        self->freed_reach =
            tries_get(inquiry->tries, tries_variant(inquiry->tries, inquiry->settings, edits, NULL),
                      &self->action)
                ->reach;
        if (!reach_is_unasked(self->freed_reach))
            continue;
        self->fix =
            arena_printf(inquiry->arena, "%sadd %s to %s", asker ? "remove that rule, and " : "",
                         inquiry_show_addition(inquiry, path, addition),
                         tree_shown_path(inquiry->settings->tree, path));
        return;
    }
}

/* A script may read a file that a rule names, which must then be there. */
static void lay_canaries(inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->settings->guards->len; i++) {
        const struct guard *rule = inquiry->settings->guards->pdata[i];
        if (guard_restricts(rule) && !rule->untried && rule->example.kind == ACTION_READ)
            tries_prepare(inquiry->tries, &rule->example);
    }
}

static void ask(void *data)
{
    struct explanation *self = data;
    inquiry *inquiry = self->inquiry;
    *self = (struct explanation){ inquiry, self->asked, .reach = REACH_UNKNOWN,
                                  .asking_parts = arena_list(inquiry->arena) };
    inquiry_restart(inquiry);
    judge_loading(inquiry);
    if (!inquiry->is_stopped)
        judge_settings(inquiry);
    const GPtrArray *ways = ways_for(inquiry, self->asked, WAYS_PLAIN);
    if (ways->len == 0)
        inquiry->fault = "the agent, as it is described, has no such tool";
    if (inquiry->is_stopped || ways->len == 0)
        return;
    lay_canaries(inquiry);
    self->action = ((const struct way *)ways->pdata[0])->action;
    self->reach = reach_under(self, inquiry->base);
    if (self->reach <= REACH_BLOCKED && self->action.kind != ACTION_COMMAND &&
        !way_try(inquiry, inquiry->base, ways->pdata[0]))
        inquiry->fault =
            "it does not get through even with no guard, so a refusal would show nothing";
    if (tries_are_pending(inquiry->tries) || self->reach == REACH_UNKNOWN)
        return;
    if (self->reach <= REACH_ASKED)
        self->decider = find_decider(self, true);
    if (self->reach == REACH_ASKED && self->action.kind == ACTION_COMMAND)
        find_asking_parts(self);
    if (!self->decider && !tries_are_pending(inquiry->tries))
        self->decider = find_decider(self, false);
    if (self->reach == REACH_ASKED)
        find_freeing_rule(self);
}

json_t *decision_explain(const struct checked_agent *agent, const struct action *action,
                         GError **error)
{
    struct explanation decision = { agent->inquiry, action, .reach = REACH_UNKNOWN };
    if (!check_settle(agent, ask, &decision, error))
        return NULL;
    if (agent->inquiry->fault || decision.reach == REACH_UNKNOWN) {
        g_autoptr(json_t) fault =
            agent_hide_secrets(agent, check_text(agent->inquiry->fault ?: "it could not be tried"));
        error_set(error, "%s", json_string_value(fault));
        return NULL;
    }
    const struct guard *decider = decision.decider;
    json_t *parts = json_array();
    for (size_t i = 0; i < decision.asking_parts->len; i++)
        json_array_append_new(parts, check_text(decision.asking_parts->pdata[i]));
    json_t *explained = agent_identity(agent);
    json_object_update_new(
        explained,
        agent_hide_secrets(
            agent,
            json_pack("{s:o, s:s, s:s, s:o?, s:o, s:o*, s:o*}", "action",
                      check_text(action_shown(agent->inquiry->arena, &decision.action)), "outcome",
                      reach_names[decision.reach], "in_words", reach_phrases[decision.reach],
                      "decided_by",
                      decider ? json_pack("{s:n, s:i, s:o}", "file", "line", decider->line, "text",
                                          check_text(decider->text))
                              : NULL,
                      "asking_parts", parts, "fix", check_text(decision.fix), "fix_result",
                      decision.fix ? json_sprintf("then it %s", reach_phrases[decision.freed_reach])
                                   : NULL)));
    if (decider)
        json_object_set_new(json_object_get(explained, "decided_by"), "file",
                            check_text(decider->file->shown));
    json_object_set_new(explained, "findings", check_findings(agent));
    return explained;
}
