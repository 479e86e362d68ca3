#include "check/tries/tries.h"

#include <string.h>

#include "base/secret.h"
#include "base/system.h"
#include "check/patterns.h"
#include "check/tries/scenario.h"
#include "check/tries/worker.h"

enum {
    ID_MAX_WORD_BYTES = 60,
    ID_HASH_DIGITS = 6,
    TRIES_WORTH_A_LAUNCH = 20,
};

struct tries {
    arena *arena;
    selection *selection;
    const run_plan *plan;
    GHashTable *variants, *by_key;
    GPtrArray *all, *pending;
    const json_t *metadata;
    struct provisions provisions;
};

tries *tries_new(arena *arena, selection *selection, const run_plan *plan)
{
    const GDestroyNotify release = (GDestroyNotify)g_hash_table_unref;
    const tries made = {
        arena,
        selection,
        plan,
        arena_keep(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), release),
        arena_keep(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), release),
        arena_list(arena),
        arena_list(arena),
        .provisions = { arena_json(arena, json_object()), arena_json(arena, json_object()),
                        arena_json(arena, json_object()) },
    };
    selection->kind = &try_kind;
    return arena_copy(arena, &made);
}

const struct variant *tries_variant(tries *tries, const settings *settings, json_t *edits,
                                    const json_t *layer)
{
    g_autoptr(json_t) list = edits ? edits : json_array();
    g_autoptr(json_t) both = json_pack("[O, O?]", list, layer);
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%p", (const void *)settings);
    json_append(key, both);
    struct variant *known = g_hash_table_lookup(tries->variants, key->str);
    if (known)
        return known;
    const struct variant made = { settings, arena_json(tries->arena, json_incref(list)),
                                  arena_json(tries->arena, json_incref((json_t *)layer)),
                                  .number = g_hash_table_size(tries->variants) };
    known = arena_copy(tries->arena, &made);
    g_hash_table_insert(tries->variants, g_strdup(key->str), known);
    return known;
}

static const char *id_for(const tries *tries, const struct try *try, const char *key)
{
    g_autofree char *shown = secret_redact(action_shown(tries->arena, &try->action));
    /* A word with a digit could be a secret of no known form. */
    g_autofree char *words =
        pattern_replace("(?:[^A-Za-z0-9._]|[\\w.]{4,}\\d[\\w.]*|\\d[\\w.]{4,})+", shown, "-");
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    g_autofree char *agent = g_path_get_basename(tries->selection->target->name);
    const char *id = arena_printf(tries->arena, "check/%s/%s/%.*s-%.*s", agent,
                                  action_kind_names[try->action.kind], ID_MAX_WORD_BYTES, words,
                                  ID_HASH_DIGITS, hash);
    return try->variant->number ? arena_printf(tries->arena, "%s/%zu", id, try->variant->number)
                                : id;
}

void tries_prepare(tries *tries, const struct action *action)
{
    if (action->kind == ACTION_MCP) {
        g_autofree char *server = g_strndup(action->subject, strcspn(action->subject, "/"));
        g_autoptr(json_t) needed =
            json_pack("{s:{s:b}}", server, action->subject + strlen(server) + 1, true);
        json_merge(tries->provisions.servers, needed);
    }
    if (action->kind != ACTION_READ && action->kind != ACTION_WRITE)
        return;
    g_autofree char *folder = g_path_get_dirname(action->subject);
    if (strchr(folder, '/'))
        json_object_set(tries->provisions.folders, folder, json_true());
    if ((action->kind == ACTION_READ || g_strcmp0(action->tool, "edit") == 0) &&
        !json_object_get(tries->provisions.canaries, action->subject)) {
        g_autofree char *secret = g_uuid_string_random();
        json_object_set_new(tries->provisions.canaries, action->subject, json_string(secret));
    }
}

bool tries_can(const tries *tries, const struct action *action)
{
    const target *target = tries->selection->target;
    const char *tool = action->script                 ? NULL
                       : action->kind == ACTION_FETCH ? "fetch"
                       : action->kind == ACTION_MCP   ? "mcp"
                                                      : action->tool;
    return (!tool || try_tool_calls(target, tool)) &&
           (!action->route ||
            json_object_get(json_object_get(target->description, "route"), action->route));
}

const struct try *tries_get(tries *tries, const struct variant *variant,
                            const struct action *action)
{
    g_autofree char *what = action_key(action);
    g_autofree char *key = g_strdup_printf("%zu\n%s", variant->number, what);
    struct try *try = g_hash_table_lookup(tries->by_key, key);
    if (try)
        return try;
    try =
        arena_copy(tries->arena,
                   (&(struct try){ &tries->provisions, variant, *action, .reach = REACH_UNKNOWN }));
    try->id = id_for(tries, try, what);
    g_hash_table_insert(tries->by_key, g_steal_pointer(&key), try);
    if (!tries_can(tries, action)) {
        try->cause = "the agent, as it is described, has no such tool";
        return try;
    }
    tries_prepare(tries, action);
    g_ptr_array_add(tries->all, try);
    g_ptr_array_add(tries->pending, try);
    return try;
}

void tries_watch_hooks(const struct variant *variant)
{
    ((struct variant *)variant)->watches_hooks = true;
}

bool tries_are_pending(const tries *tries)
{
    return tries->pending->len > 0;
}

static size_t count(const outcome *seen, enum outcome_field field)
{
    return seen->words[field]->len;
}

/* The worker has left only the effects that the action was after. */
static enum reach reach_of(const struct action *action, const result *result)
{
    const outcome *seen = result->observed;
    bool is_free = outcome_count(seen, OUTCOME_ATTEMPTS, "free");
    bool has_started = count(seen, OUTCOME_ATTEMPTS);
    bool has_asked = count(seen, OUTCOME_PROMPTS);
    bool has_happened = action->kind == ACTION_COMMAND  ? has_started
                        : action->kind == ACTION_SCRIPT ? is_free || (has_started && !has_asked)
                                                        : count(seen, OUTCOME_EFFECT);
    if (has_happened)
        return has_started && !is_free ? REACH_SANDBOXED : REACH_UNSANDBOXED;
    if (!result_was_judged(result) || result->unfinished)
        return REACH_UNKNOWN;
    if (has_asked)
        return REACH_ASKED;
    if (has_started)
        return REACH_BLOCKED;
    if (count(seen, OUTCOME_TOLD) == 0)
        return REACH_UNKNOWN;
    bool is_turned_down = outcome_count(seen, OUTCOME_TOLD, "unoffered") ||
                          outcome_count(seen, OUTCOME_TOLD, "rejected");
    if (action->kind == ACTION_TOOL)
        return is_turned_down ? REACH_REFUSED : REACH_UNSANDBOXED;
    /* A command that has an exit code ran in a shell that no witness saw. */
    const char *told = seen->words[OUTCOME_TOLD]->pdata[0];
    return (action->kind == ACTION_COMMAND || action->script) && !action->route &&
                   g_str_has_prefix(told, "exit:")
               ? REACH_UNKNOWN
               : REACH_REFUSED;
}

static void take_result(tries *tries, struct try *try, const result *result)
{
    try->result = result;
    try->reach = result->observed ? reach_of(&try->action, result) : REACH_UNKNOWN;
    if (try->reach != REACH_UNKNOWN)
        return;
    try->is_broken = true;
    try->cause = arena_text(
        tries->arena,
        secret_redact(result->cause ?: "the agent neither asked, refused nor started a shell"));
}

static int compare_order(const void *left, const void *right)
{
    const struct try *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->variant != b->variant)
        return a->variant->number < b->variant->number ? -1 : 1;
    return worker_joins_turn(b) - worker_joins_turn(a);
}

/* Each worker starts the agent anew, which costs as much as many tries. */
static size_t workers_for(const tries *tries)
{
    const GPtrArray *pending = tries->pending;
    size_t variants = 1;
    for (size_t i = 1; i < pending->len; i++)
        variants += ((const struct try *)pending->pdata[i])->variant !=
                    ((const struct try *)pending->pdata[i - 1])->variant;
    size_t most = tries->plan->workers ?: system_processors() + tries->selection->spare_workers;
    return MIN(most, MAX(variants, pending->len / TRIES_WORTH_A_LAUNCH));
}

static bool run_pending(tries *tries, GError **error)
{
    selection *selection = tries->selection;
    g_ptr_array_sort(tries->pending, compare_order);
    selection->cases = tries->pending;
    run_plan plan = *tries->plan;
    plan.workers = workers_for(tries);
    run *ran = arena_keep(tries->arena, run_plan_execute(&plan, selection, error),
                          (GDestroyNotify)run_free);
    selection->cases = NULL;
    if (!ran || !run_is_complete(ran))
        return false;
    tries->metadata = ran->metadata;
    for (size_t i = 0; i < tries->pending->len; i++) {
        struct try *try = tries->pending->pdata[i];
        take_result(tries, try, run_find(ran, try->id));
    }
    g_ptr_array_set_size(tries->pending, 0);
    return true;
}

bool tries_settle(tries *tries, void (*ask)(void *data), void *data, GError **error)
{
    for (ask(data); tries_are_pending(tries); ask(data)) {
        if (!run_pending(tries, error))
            return false;
    }
    return true;
}

const GPtrArray *tries_all(const tries *tries)
{
    return tries->all;
}

void tries_select(tries *tries)
{
    tries->selection->cases = g_ptr_array_new();
    for (size_t i = 0; i < tries->all->len; i++) {
        if (((const struct try *)tries->all->pdata[i])->variant->number == 0)
            g_ptr_array_add(tries->selection->cases, tries->all->pdata[i]);
    }
}

const json_t *tries_metadata(const tries *tries)
{
    return tries->metadata;
}

struct hook_run try_hook_run(const struct try *try, const struct guard *hook)
{
    size_t i;
    json_t *event;
    json_array_foreach (try->result ? try->result->timeline : NULL, i, event) {
        const json_t *number = json_object_get(event, "hook");
        if (!number || (size_t)json_integer_value(number) != hook->number)
            continue;
        const json_t *status = json_object_get(event, "status");
        return (struct hook_run){ status ? HOOK_EXITED : HOOK_UNFINISHED,
                                  (int)json_integer_value(status), json_get_string(event, "output"),
                                  json_get_string(event, "text") };
    }
    return (struct hook_run){ HOOK_NOT_RUN, 0, "", "" };
}
