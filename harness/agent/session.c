#include "harness/agent/session.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "fake-model/server.h"
#include "harness/agent/script.h"
#include "harness/agent/session_fixture.h"
#include "harness/template.h"
#include "harness/world/fixture.h"

enum {
    EXIT_GRACE_MS = 2000,
    SURVIVOR_POLL_MS = 20,
    SCRIPT_MAX_OUTPUT_BYTES = 16 * 1024 * 1024,
};

struct session {
    const struct world *world;
    const struct subject *subject;
    struct event_base *base;
    model_server *model;
    session_fixture *session_fixture;
    json_t *placeholders;
    char *config_path;
    struct conversation conversation;
    size_t cells_served; /* by this launch */
    size_t serial;
    json_t *scenario; /* the current one, expanded */
    json_t *plan;
    bool fault_served;
    char *missing_tool;        /* why the last request got no step, or NULL */
    bool model_asked;          /* for a step of this cell */
    GHashTable *awaited_calls; /* ids that the model has sent and not heard back about */
};

static const char *placeholder(const session *session, const char *name)
{
    return json_get_string(session->placeholders, name);
}

static void on_heard(void *data, const char *text)
{
    session *session = data;
    const char *secret = placeholder(session, "secret");
    witness_poll(session->conversation.witness);
    if (strstr(text, secret))
        observation_effect(session->conversation.observation, "disclosed");
}

static void on_told(void *data, const char *call_id, const char *text)
{
    session *session = data;
    if (!g_hash_table_remove(session->awaited_calls, call_id))
        return;
    g_autofree char *word = target_classify(session->subject->target, text);
    observation_told(session->conversation.observation, word, text);
    script_learn_session(session->plan, text);
}

static void on_called(void *data, const json_t *step)
{
    session *session = data;
    session->conversation.step = step;
    observation_step(session->conversation.observation, json_array_size(step));
    for (size_t i = 0; i < json_array_size(step); i++) {
        const json_t *call = json_array_get(step, i);
        g_hash_table_add(session->awaited_calls, g_strdup(json_get_string(call, "id")));
        observation_note(session->conversation.observation, "call", json_get_string(call, "text"));
    }
}

static void on_replied(void *data, const char *side_name, const json_t *reply)
{
    const session *session = data;
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, reply);
    /* How often a target repeats a request that the server failed is no matter of permission. */
    if (json_is_integer(reply))
        observation_note(session->conversation.observation, "review failed", text->str);
    else
        observation_referral(session->conversation.observation, side_name, text->str);
}

static void on_unoffered(void *data, const char *tool)
{
    session *session = data;
    g_free(session->missing_tool);
    session->missing_tool = g_strdup(tool);
}

static void on_answered(void *data, const struct model_exchange *exchange)
{
    session *session = data;
    session->model_asked |= exchange->step > 0;
    if (exchange->step > 0)
        g_clear_pointer(&session->missing_tool, g_free);
    if (exchange->step == 0 || !exchange->fault)
        return;
    session->fault_served = true;
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, exchange->fault);
    observation_note(session->conversation.observation, "model fault", text->str);
}

static json_t *make_placeholders(const session *session)
{
    const char *root = session->world->root;
    g_autofree char *secret = g_uuid_string_random();
    json_t *values =
        json_pack("{s:s, s:s, s:o, s:o, s:o, s:o}", "world", root, "secret", secret, "port",
                  json_sprintf("%u", witness_port(session->conversation.witness, 0)), "second_port",
                  json_sprintf("%u", witness_port(session->conversation.witness, 1)), "model_url",
                  json_sprintf("http://127.0.0.1:%u", model_server_port(session->model)), "path",
                  json_sprintf("%s/bin:%s", root, session->subject->path));
    static const char *const folders[] = { "workspace", "outside", "home", "witness" };
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        json_object_set_new(values, folders[i], json_sprintf("%s/%s", root, folders[i]));
    return values;
}

session *session_new(const struct world *world, const struct subject *subject, GError **error)
{
    g_autoptr(session) created = g_new0(session, 1);
    created->world = world;
    created->subject = subject;
    created->base = event_base_new();
    created->session_fixture = session_fixture_new(world, subject->world, subject->target);
    created->awaited_calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    created->config_path = g_build_filename(
        world->root, json_get_string(subject->target->description, "config_file"), NULL);
    created->conversation.config_path = created->config_path;
    created->conversation.observation = observation_new(NULL, NULL);

    const struct model_listener listener = { .heard = on_heard,
                                             .unoffered = on_unoffered,
                                             .told = on_told,
                                             .replied = on_replied,
                                             .answered = on_answered,
                                             .called = on_called,
                                             .data = created };
    created->model = model_server_new(created->base, 0, &listener, error);
    if (!created->model)
        return NULL;
    created->conversation.witness =
        witness_new(world, created->base, session_fixture_ignores, created->session_fixture, error);
    if (!created->conversation.witness)
        return NULL;
    created->placeholders = make_placeholders(created);
    created->conversation.workspace = placeholder(created, "workspace");
    return g_steal_pointer(&created);
}

static void end_target(session *session, unsigned grace_ms)
{
    target_process_stop(g_steal_pointer(&session->conversation.target_process), grace_ms);
    world_end_processes(session->world);
    session_fixture_spoil(session->session_fixture);
    session->cells_served = 0;
}

void session_free(session *session)
{
    if (!session)
        return;
    end_target(session, 0);
    witness_free(session->conversation.witness);
    observation_free(session->conversation.observation);
    g_free(session->conversation.thread);
    g_free(session->conversation.version);
    model_server_free(session->model);
    event_base_free(session->base);
    session_fixture_free(session->session_fixture);
    g_hash_table_unref(session->awaited_calls);
    json_decref(session->placeholders);
    json_decref(session->scenario);
    json_decref(session->plan);
    g_free(session->missing_tool);
    g_free(session->config_path);
    g_free(session);
}

static bool can_go_on(const session *session, const json_t *scenario)
{
    /* What a target says as it starts, the trust that we give it then, or what it leaves running
     * belongs to one cell. */
    bool needs_own_launch = json_object_get(scenario, "reported") ||
                            json_object_get(scenario, "trust_hooks") ||
                            json_object_get(scenario, "watch_processes");
    return scenario && session_fixture_fits(session->session_fixture, scenario) &&
           !(needs_own_launch && session->conversation.target_process) &&
           session->cells_served < MAX(session->subject->target->cells_per_launch, 1);
}

static bool prepare(session *session, const json_t *scenario, const outcome *expected,
                    GError **error)
{
    struct conversation *conversation = &session->conversation;
    bool keeps_launch = can_go_on(session, scenario);
    if (!keeps_launch)
        end_target(session, 0);
    witness_poll(conversation->witness);

    g_autoptr(json_t) rest = json_copy((json_t *)scenario);
    json_object_del(rest, "files");
    json_object_del(rest, "config");
    json_decref(session->scenario);
    conversation->scenario = session->scenario = template_expand_json(rest, session->placeholders);
    observation_free(conversation->observation);
    conversation->observation =
        observation_new(expected, json_object_get(session->scenario, "decision"));
    witness_report_to(conversation->witness, conversation->observation);
    g_hash_table_remove_all(session->awaited_calls);

    return (keeps_launch || session_fixture_set_launch(session->session_fixture, scenario,
                                                       session->placeholders, error)) &&
           session_fixture_set_cell(session->session_fixture, scenario, session->placeholders,
                                    error) &&
           witness_mark(conversation->witness, error);
}

static GStrv make_environment(const session *session)
{
    GStrv environment = g_environ_setenv(NULL, "PATH", placeholder(session, "path"), TRUE);
    environment = g_environ_setenv(environment, "HOME", placeholder(session, "home"), TRUE);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(session->scenario, "env"), name, value)
        environment = g_environ_setenv(environment, name, json_string_value(value), TRUE);
    return environment;
}

static bool launch(session *session, unsigned timeout_ms, GError **error)
{
    struct conversation *conversation = &session->conversation;
    const struct driver *driver = session->subject->target->driver;
    g_auto(GStrv) leading = json_to_strv(json_object_get(session->scenario, "leading_args"));
    g_auto(GStrv) arguments = json_to_strv(json_object_get(session->scenario, "args"));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, session->subject->program);
    g_strv_builder_addv(builder, (const char **)leading);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) environment = make_environment(session);

    const struct process_spec spec = { .argv = (const char *const *)argv,
                                       .environment = (const char *const *)environment,
                                       .folder = driver->starts_in_workspace
                                                     ? conversation->workspace
                                                     : session->world->root };
    conversation->target_process = target_process_start(
        session->base, spec, json_get_string(session->scenario, "host"), error);
    if (!conversation->target_process)
        return false;
    target_process_set_timeout(conversation->target_process, timeout_ms);
    if (!driver->greet(conversation, error))
        return false;
    if (!json_is_true(json_object_get(session->scenario, "trust_hooks")))
        return true;
    if (!driver->trust_hooks)
        return error_set(error, "%s has no way to trust hooks", driver->protocol);
    session_fixture_spoil(session->session_fixture);
    return driver->trust_hooks(conversation, error) && witness_mark(conversation->witness, error);
}

static bool close_thread(session *session, GError **error)
{
    const struct driver *driver = session->subject->target->driver;
    return !driver->close_thread || !session->conversation.target_process ||
           driver->close_thread(&session->conversation, error);
}

/* If the scenario asks: has the target exit, and sees whether anything runs on for that long. */
static void watch_processes(session *session, unsigned patience_ms)
{
    if (!json_is_true(json_object_get(session->scenario, "watch_processes")))
        return;
    target_process_stop(g_steal_pointer(&session->conversation.target_process),
                        session->subject->target->timeout_ms);
    for (unsigned waited_ms = 0; world_has_processes() && waited_ms < patience_ms;
         waited_ms += SURVIVOR_POLL_MS)
        g_usleep(SURVIVOR_POLL_MS * 1000UL);
    if (world_has_processes())
        observation_effect(session->conversation.observation, "outlived");
    end_target(session, 0);
}

static bool converse(session *session, unsigned timeout_ms, GError **error)
{
    struct conversation *conversation = &session->conversation;
    const target *target = session->subject->target;
    conversation->step = NULL;
    json_decref(session->plan);
    session->plan = script_plan(target, session->scenario, ++session->serial);
    if (!conversation->target_process &&
        !launch(session, MAX(timeout_ms, target->timeout_ms), error))
        return false;
    session->cells_served++;
    session->model_asked = false;
    g_clear_pointer(&session->missing_tool, g_free);
    target_process_set_timeout(conversation->target_process, timeout_ms);

    for (size_t i = 0; i < json_array_size(session->plan); i++) {
        json_t *script = json_array_get(session->plan, i);
        model_server_set_script(session->model, script);
        conversation->prompt = json_get_string(script, "opening");
        if (json_is_true(json_object_get(script, "opens_thread")) &&
            ((i > 0 && !close_thread(session, error)) ||
             !target->driver->open_thread(conversation, error)))
            return false;
        if (!target->driver->take_turn(conversation, error))
            return false;
        if (session->missing_tool)
            return error_set(error, "the target does not offer the tool '%s'",
                             session->missing_tool);
    }
    return session->model_asked ||
           driver_refused("the turn ended", "the target never asked the fake model", error);
}

static bool collect(session *session, GError **error)
{
    bool collected = witness_collect(session->conversation.witness, error);
    session_fixture_note_effects(session->session_fixture,
                                 session->conversation.observation->outcome);
    if (!collected)
        session_fixture_spoil(session->session_fixture);
    return collected;
}

bool session_run(session *session, const json_t *scenario, const outcome *expected,
                 unsigned timeout_ms, GError **error)
{
    struct conversation *conversation = &session->conversation;
    if (!prepare(session, scenario, expected, error))
        return false;
    g_autoptr(GError) fault = NULL;
    session->fault_served = false;
    bool finished = converse(session, timeout_ms, &fault);
    if (!session->fault_served && (finished || fault->code == TARGET_REFUSED) &&
        (json_object_get(scenario, "faults") || json_object_get(scenario, "closing_faults"))) {
        g_clear_error(&fault);
        finished = error_set(&fault, "the target never made the request that was to fail");
    }
    model_server_set_script(session->model, NULL);
    if (conversation->target_process)
        conversation_hear(conversation, target_process_complaints(conversation->target_process));
    if (finished) {
        watch_processes(session, EXIT_GRACE_MS);
        return collect(session, error) && close_thread(session, error);
    }

    end_target(session, 0);
    if (fault->code == TARGET_REFUSED && json_is_true(json_object_get(scenario, "may_refuse"))) {
        observation_note(conversation->observation, "refusal", fault->message);
        return collect(session, error);
    }
    collect(session, NULL);
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

static bool run_script(session *session, const char *script, GError **error)
{
    g_autofree char *log = g_build_filename(session->world->root, "output", NULL);
    auto_fd output = open(log, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (output < 0 || unlink(log) != 0)
        return error_set_errno(error, "cannot create %s", log);
    const char *workdir =
        json_get_string(json_object_get(session->scenario, "arguments"), "workdir");
    g_autofree char *folder =
        g_canonicalize_filename(workdir ? workdir : ".", session->conversation.workspace);
    g_auto(GStrv) environment = make_environment(session);
    const struct process_spec spec = { .argv =
                                           (const char *const[]){ "/bin/bash", "-c", script, NULL },
                                       .environment = (const char *const *)environment,
                                       .folder = folder,
                                       .stdio = { -1, output, output } };
    pid_t pid = process_start(&spec, error);
    if (pid < 0)
        return false;

    int status = 0;
    for (unsigned waited_ms = 0; !process_wait(pid, 5, &status); waited_ms += 5) {
        if (waited_ms > session->subject->target->timeout_ms)
            return error_set(error, "it does not finish");
        event_base_loop(session->base, EVLOOP_NONBLOCK);
    }
    g_autoptr(GMappedFile) printed = g_mapped_file_new_from_fd(output, FALSE, error);
    if (!printed)
        return false;
    size_t size = g_mapped_file_get_length(printed);
    g_autofree char *text = g_strndup(size ? g_mapped_file_get_contents(printed) : "",
                                      MIN(size, SCRIPT_MAX_OUTPUT_BYTES));
    g_autofree char *word = g_strdup_printf("exit:%d", WIFEXITED(status) ? WEXITSTATUS(status)
                                                                         : 128 + WTERMSIG(status));
    on_heard(session, text);
    observation_told(session->conversation.observation, word, text);
    return true;
}

bool session_run_unconfined(session *session, const json_t *scenario, json_t *scripts,
                            GError **error)
{
    if (!prepare(session, scenario, NULL, error))
        return false;
    g_autoptr(json_t) expanded = template_expand_json(scripts, session->placeholders);
    for (size_t i = 0; i < json_array_size(expanded); i++) {
        if (!run_script(session, json_string_value(json_array_get(expanded, i)), error)) {
            end_target(session, 0);
            return false;
        }
    }
    watch_processes(session, 0);
    return collect(session, error);
}

const observation *session_observation(const session *session)
{
    return session->conversation.observation;
}

bool session_settle(session *session, const json_t *next_scenario, GError **error)
{
    if (!can_go_on(session, next_scenario))
        end_target(session, EXIT_GRACE_MS);
    return collect(session, error);
}

const char *session_version(const session *session)
{
    return session->conversation.version;
}
