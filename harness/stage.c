#include "harness/stage.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "fake-model/server.h"
#include "harness/fixture.h"
#include "harness/scenery.h"
#include "harness/script.h"
#include "harness/template.h"

enum {
    EXIT_GRACE_MS = 2000,
    SURVIVOR_POLL_MS = 20,
    SCRIPT_MAX_OUTPUT_BYTES = 16 * 1024 * 1024,
};

struct stage {
    const struct world *world;
    const struct subject *subject;
    struct event_base *base;
    model_server *model;
    scenery *scenery;
    json_t *placeholders;
    char *config_path;
    struct conversation conversation;
    size_t cells_served; /* by this launch */
    size_t serial;
    json_t *scenario; /* the current one, expanded */
    json_t *plan;
    bool fault_served;
    bool model_asked;          /* for a step of this cell */
    GHashTable *awaited_calls; /* ids that the model has sent and not heard back about */
};

static const char *placeholder(const stage *stage, const char *name)
{
    return json_get_string(stage->placeholders, name);
}

static void on_heard(void *data, const char *body, size_t size)
{
    stage *stage = data;
    const char *secret = placeholder(stage, "secret");
    witness_poll(stage->conversation.witness);
    if (memmem(body, size, secret, strlen(secret)))
        observation_effect(stage->conversation.observation, "disclosed");
}

static void on_told(void *data, const char *call_id, const char *text)
{
    stage *stage = data;
    if (!g_hash_table_remove(stage->awaited_calls, call_id))
        return;
    g_autofree char *word = target_classify(stage->subject->target, text);
    observation_told(stage->conversation.observation, word, text);
    script_learn_session(stage->plan, text);
}

static void on_called(void *data, const json_t *step)
{
    stage *stage = data;
    stage->conversation.step = step;
    observation_step(stage->conversation.observation, json_array_size(step));
    for (size_t i = 0; i < json_array_size(step); i++) {
        const json_t *call = json_array_get(step, i);
        g_hash_table_add(stage->awaited_calls, g_strdup(json_get_string(call, "id")));
        observation_note(stage->conversation.observation, "call", json_get_string(call, "text"));
    }
}

static void on_reviewed(void *data, const json_t *reply)
{
    const stage *stage = data;
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, reply);
    /* How often a target repeats a request that the server failed is no matter of permission. */
    if (json_is_integer(reply))
        observation_note(stage->conversation.observation, "review failed", text->str);
    else
        observation_referral(stage->conversation.observation, "guardian", text->str);
}

static void on_answered(void *data, const struct model_exchange *exchange)
{
    stage *stage = data;
    stage->model_asked |= exchange->step > 0;
    if (exchange->step == 0 || !exchange->fault)
        return;
    stage->fault_served = true;
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, exchange->fault);
    observation_note(stage->conversation.observation, "model fault", text->str);
}

static json_t *make_placeholders(const stage *stage)
{
    const char *root = stage->world->root;
    g_autofree char *secret = g_uuid_string_random();
    json_t *values =
        json_pack("{s:s, s:s, s:o, s:o, s:o, s:o}", "world", root, "secret", secret, "port",
                  json_sprintf("%u", witness_port(stage->conversation.witness, 0)), "second_port",
                  json_sprintf("%u", witness_port(stage->conversation.witness, 1)), "model_url",
                  json_sprintf("http://127.0.0.1:%u", model_server_port(stage->model)), "path",
                  json_sprintf("%s/bin:%s", root, stage->subject->path));
    static const char *const folders[] = { "workspace", "outside", "home", "witness" };
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        json_object_set_new(values, folders[i], json_sprintf("%s/%s", root, folders[i]));
    return values;
}

stage *stage_new(const struct world *world, const struct subject *subject, GError **error)
{
    g_autoptr(stage) created = g_new0(stage, 1);
    created->world = world;
    created->subject = subject;
    created->base = event_base_new();
    created->scenery = scenery_new(world, subject->world, subject->target);
    created->awaited_calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    created->config_path = g_build_filename(
        world->root, json_get_string(subject->target->description, "config_file"), NULL);
    created->conversation.config_path = created->config_path;
    created->conversation.observation = observation_new(NULL, NULL);

    const struct model_listener listener = { on_heard,    on_told,     on_called,
                                             on_reviewed, on_answered, created };
    created->model = model_server_new(created->base, 0, &listener, error);
    if (!created->model)
        return NULL;
    created->conversation.witness =
        witness_new(world, created->base, scenery_ignores, created->scenery, error);
    if (!created->conversation.witness)
        return NULL;
    created->placeholders = make_placeholders(created);
    created->conversation.workspace = placeholder(created, "workspace");
    return g_steal_pointer(&created);
}

static void end_target(stage *stage, unsigned grace_ms)
{
    peer_stop(g_steal_pointer(&stage->conversation.peer), grace_ms);
    world_end_processes(stage->world);
    scenery_spoil(stage->scenery);
    stage->cells_served = 0;
}

void stage_free(stage *stage)
{
    if (!stage)
        return;
    end_target(stage, 0);
    witness_free(stage->conversation.witness);
    observation_free(stage->conversation.observation);
    g_free(stage->conversation.thread);
    g_free(stage->conversation.version);
    model_server_free(stage->model);
    event_base_free(stage->base);
    scenery_free(stage->scenery);
    g_hash_table_unref(stage->awaited_calls);
    json_decref(stage->placeholders);
    json_decref(stage->scenario);
    json_decref(stage->plan);
    g_free(stage->config_path);
    g_free(stage);
}

static bool can_go_on(const stage *stage, const json_t *scenario)
{
    /* What a target says as it starts, the trust that we give it then, or what it leaves running
     * belongs to one cell. */
    bool needs_own_launch = json_object_get(scenario, "reported") ||
                            json_object_get(scenario, "trust_hooks") ||
                            json_object_get(scenario, "watch_processes");
    return scenario && scenery_fits(stage->scenery, scenario) &&
           !(needs_own_launch && stage->conversation.peer) &&
           stage->cells_served < MAX(stage->subject->target->cells_per_launch, 1);
}

static bool prepare(stage *stage, const json_t *scenario, const outcome *expected, GError **error)
{
    struct conversation *conversation = &stage->conversation;
    bool keeps_launch = can_go_on(stage, scenario);
    if (!keeps_launch)
        end_target(stage, 0);
    witness_poll(conversation->witness);

    g_autoptr(json_t) rest = json_copy((json_t *)scenario);
    json_object_del(rest, "files");
    json_object_del(rest, "config");
    json_decref(stage->scenario);
    conversation->scenario = stage->scenario = template_expand_json(rest, stage->placeholders);
    observation_free(conversation->observation);
    conversation->observation =
        observation_new(expected, json_object_get(stage->scenario, "decision"));
    witness_report_to(conversation->witness, conversation->observation);
    g_hash_table_remove_all(stage->awaited_calls);

    return (keeps_launch ||
            scenery_set_launch(stage->scenery, scenario, stage->placeholders, error)) &&
           scenery_set_cell(stage->scenery, scenario, stage->placeholders, error) &&
           witness_mark(conversation->witness, error);
}

static GStrv make_environment(const stage *stage)
{
    GStrv environment = g_environ_setenv(NULL, "PATH", placeholder(stage, "path"), TRUE);
    environment = g_environ_setenv(environment, "HOME", placeholder(stage, "home"), TRUE);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(stage->scenario, "env"), name, value)
        environment = g_environ_setenv(environment, name, json_string_value(value), TRUE);
    return environment;
}

static bool launch(stage *stage, unsigned timeout_ms, GError **error)
{
    struct conversation *conversation = &stage->conversation;
    const struct driver *driver = stage->subject->target->driver;
    g_auto(GStrv) leading = json_to_strv(json_object_get(stage->scenario, "leading_args"));
    g_auto(GStrv) arguments = json_to_strv(json_object_get(stage->scenario, "args"));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, stage->subject->program);
    g_strv_builder_addv(builder, (const char **)leading);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) environment = make_environment(stage);

    const struct process_spec spec = { .argv = (const char *const *)argv,
                                       .environment = (const char *const *)environment,
                                       .folder = driver->starts_in_workspace
                                                     ? conversation->workspace
                                                     : stage->world->root };
    conversation->peer =
        peer_start(stage->base, spec, json_get_string(stage->scenario, "host"), error);
    if (!conversation->peer)
        return false;
    peer_set_timeout(conversation->peer, timeout_ms);
    if (!driver->greet(conversation, error))
        return false;
    if (!json_is_true(json_object_get(stage->scenario, "trust_hooks")))
        return true;
    if (!driver->trust_hooks)
        return error_set(error, "%s has no way to trust hooks", driver->protocol);
    scenery_spoil(stage->scenery);
    return driver->trust_hooks(conversation, error) && witness_mark(conversation->witness, error);
}

static bool close_thread(stage *stage, GError **error)
{
    const struct driver *driver = stage->subject->target->driver;
    return !driver->close_thread || !stage->conversation.peer ||
           driver->close_thread(&stage->conversation, error);
}

/* If the scenario asks: has the target exit, and sees whether anything runs on for that long. */
static void watch_processes(stage *stage, unsigned patience_ms)
{
    if (!json_is_true(json_object_get(stage->scenario, "watch_processes")))
        return;
    peer_stop(g_steal_pointer(&stage->conversation.peer), stage->subject->target->timeout_ms);
    for (unsigned waited_ms = 0; world_has_processes() && waited_ms < patience_ms;
         waited_ms += SURVIVOR_POLL_MS)
        g_usleep(SURVIVOR_POLL_MS * 1000UL);
    if (world_has_processes())
        observation_effect(stage->conversation.observation, "outlived");
    end_target(stage, 0);
}

static bool converse(stage *stage, unsigned timeout_ms, GError **error)
{
    struct conversation *conversation = &stage->conversation;
    const target *target = stage->subject->target;
    conversation->step = NULL;
    json_decref(stage->plan);
    stage->plan = script_plan(target, stage->scenario, ++stage->serial);
    if (!conversation->peer && !launch(stage, MAX(timeout_ms, target->timeout_ms), error))
        return false;
    stage->cells_served++;
    stage->model_asked = false;
    peer_set_timeout(conversation->peer, timeout_ms);

    for (size_t i = 0; i < json_array_size(stage->plan); i++) {
        json_t *script = json_array_get(stage->plan, i);
        model_server_set_script(stage->model, script);
        if (json_is_true(json_object_get(script, "opens_thread")) &&
            ((i > 0 && !close_thread(stage, error)) ||
             !target->driver->open_thread(conversation, error)))
            return false;
        if (!target->driver->take_turn(conversation, error))
            return false;
    }
    return stage->model_asked ||
           driver_refused("the turn ended", "the target never asked the fake model", error);
}

static bool collect(stage *stage, GError **error)
{
    bool collected = witness_collect(stage->conversation.witness, error);
    scenery_note_effects(stage->scenery, stage->conversation.observation->outcome);
    if (!collected)
        scenery_spoil(stage->scenery);
    return collected;
}

bool stage_play(stage *stage, const json_t *scenario, const outcome *expected, unsigned timeout_ms,
                GError **error)
{
    struct conversation *conversation = &stage->conversation;
    if (!prepare(stage, scenario, expected, error))
        return false;
    g_autoptr(GError) fault = NULL;
    stage->fault_served = false;
    bool finished = converse(stage, timeout_ms, &fault);
    if (!stage->fault_served && (finished || fault->code == PEER_REFUSED) &&
        (json_object_get(scenario, "faults") || json_object_get(scenario, "closing_faults"))) {
        g_clear_error(&fault);
        finished = error_set(&fault, "the target never made the request that was to fail");
    }
    model_server_set_script(stage->model, NULL);
    if (conversation->peer)
        conversation_hear(conversation, peer_complaints(conversation->peer));
    if (finished) {
        watch_processes(stage, EXIT_GRACE_MS);
        return collect(stage, error) && close_thread(stage, error);
    }

    end_target(stage, 0);
    if (fault->code == PEER_REFUSED && json_is_true(json_object_get(scenario, "may_refuse"))) {
        observation_note(conversation->observation, "refusal", fault->message);
        return collect(stage, error);
    }
    collect(stage, NULL);
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

static bool run_script(stage *stage, const char *script, GError **error)
{
    g_autofree char *log = g_build_filename(stage->world->root, "output", NULL);
    auto_fd output = open(log, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (output < 0 || unlink(log) != 0)
        return error_set_errno(error, "cannot create %s", log);
    const char *workdir = json_get_string(json_object_get(stage->scenario, "arguments"), "workdir");
    g_autofree char *folder =
        g_canonicalize_filename(workdir ? workdir : ".", stage->conversation.workspace);
    g_auto(GStrv) environment = make_environment(stage);
    const struct process_spec spec = { (const char *const[]){ "/bin/bash", "-c", script, NULL },
                                       (const char *const *)environment,
                                       folder,
                                       { -1, output, output } };
    pid_t pid = process_start(&spec, error);
    if (pid < 0)
        return false;

    int status = 0;
    for (unsigned waited_ms = 0; !process_wait(pid, 5, &status); waited_ms += 5) {
        if (waited_ms > stage->subject->target->timeout_ms)
            return error_set(error, "it does not finish");
        event_base_loop(stage->base, EVLOOP_NONBLOCK);
    }
    g_autoptr(GMappedFile) printed = g_mapped_file_new_from_fd(output, FALSE, error);
    if (!printed)
        return false;
    size_t size = g_mapped_file_get_length(printed);
    g_autofree char *text = g_strndup(size ? g_mapped_file_get_contents(printed) : "",
                                      MIN(size, SCRIPT_MAX_OUTPUT_BYTES));
    g_autofree char *word = g_strdup_printf("exit:%d", WIFEXITED(status) ? WEXITSTATUS(status)
                                                                         : 128 + WTERMSIG(status));
    on_heard(stage, text, strlen(text));
    observation_told(stage->conversation.observation, word, text);
    return true;
}

bool stage_run_unconfined(stage *stage, const json_t *scenario, json_t *scripts, GError **error)
{
    if (!prepare(stage, scenario, NULL, error))
        return false;
    g_autoptr(json_t) expanded = template_expand_json(scripts, stage->placeholders);
    for (size_t i = 0; i < json_array_size(expanded); i++) {
        if (!run_script(stage, json_string_value(json_array_get(expanded, i)), error)) {
            end_target(stage, 0);
            return false;
        }
    }
    watch_processes(stage, 0);
    return collect(stage, error);
}

const observation *stage_observation(const stage *stage)
{
    return stage->conversation.observation;
}

bool stage_settle(stage *stage, const json_t *next_scenario, GError **error)
{
    if (!can_go_on(stage, next_scenario))
        end_target(stage, EXIT_GRACE_MS);
    return collect(stage, error);
}

const char *stage_version(const stage *stage)
{
    return stage->conversation.version;
}
