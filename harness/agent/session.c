#include "harness/agent/session.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "harness/agent/bare_shell.h"
#include "harness/agent/command_line.h"
#include "harness/agent/scripted_model.h"
#include "harness/agent/session_fixture.h"
#include "harness/agent/trace.h"
#include "harness/template.h"

enum {
    SURVIVOR_PATIENCE_MS = 2000,
    SURVIVOR_POLL_MS = 20,
};

struct session {
    const struct world *world;
    const struct session_spec *spec;
    struct conversation conversation;
    scripted_model *model;
    session_fixture *fixture;
    json_t *placeholders;
    char *config_path;
    GString *journal;
    GPtrArray *excused;
    enum session_learning learning;
    /* Of this launch. */
    bool is_launched;
    GStrv argv, environment;
    size_t scenarios_served;
    size_t greeting_size; /* how much of the transcript belongs to every scenario */
    /* Of the last run. */
    scenario *scenario;
    const GArray *turns;
    struct own_files own_files;
};

static const char *placeholder(const session *session, const char *name)
{
    return json_get_string(session->placeholders, name);
}

static json_t *make_placeholders(const session *session)
{
    const char *root = session->world->root;
    const witness *witness = session->conversation.witness;
    json_t *values =
        json_pack("{s:s, s:o, s:o, s:o, s:o}", "world", root, "port",
                  json_sprintf("%u", witness_port(witness, 0)), "second_port",
                  json_sprintf("%u", witness_port(witness, 1)), "model_url",
                  json_sprintf("http://127.0.0.1:%u", scripted_model_port(session->model)), "path",
                  json_sprintf("%s/bin:%s", root, session->spec->path));
    json_object_set_new(values, "permatrix", json_string(session->spec->own_program));
    json_object_set_new(values, "as_root", json_string(geteuid() == 0 ? "1" : ""));
    static const char *const folders[] = { "workspace", "outside", "home", "witness" };
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        json_object_set_new(values, folders[i], json_sprintf("%s/%s", root, folders[i]));
    return values;
}

static void on_connection(void *data)
{
    struct conversation *conversation = data;
    if (conversation->scenario->interrupts && conversation->process &&
        !conversation->is_unsettled && !conversation->observation->fault)
        conversation_interrupt(conversation, &conversation->observation->fault);
}

session *session_new(const struct world *world, const struct session_spec *spec, GError **error)
{
    const target *target = spec->target;
    g_autoptr(session) created = g_new(session, 1);
    *created = (session){ world, spec, .fixture = session_fixture_new(world, target),
                          .config_path = g_build_filename(world->root, target->config_file, NULL),
                          .journal = spec->traces ? g_string_new(NULL) : NULL };
    struct conversation *conversation = &created->conversation;
    *conversation = (struct conversation){ target,
                                           event_base_new(),
                                           .config_path = created->config_path,
                                           .observation = observation_new(),
                                           .pending = json_object(),
                                           .memory = json_object() };
    if (spec->traces)
        conversation->launch.transcript = (struct transcript){ json_array(), g_string_new(NULL) };
    conversation->witness =
        witness_new(world, spec->world, conversation->base,
                    (struct shells){ target->shells, target->own_shells }, error);
    created->model =
        conversation->witness ? scripted_model_new(conversation, created->journal, error) : NULL;
    if (!created->model)
        return NULL;
    witness_on_connection(conversation->witness, on_connection, conversation);
    created->placeholders = make_placeholders(created);
    conversation->terms =
        (struct call_terms){ placeholder(created, "workspace"), placeholder(created, "workspace"),
                             target->folder_argument, (const char *const *)target->grants };
    return g_steal_pointer(&created);
}

static void kill_everything(session *session)
{
    g_clear_pointer(&session->conversation.process, target_process_free);
    world_end_processes(session->world);
    session_fixture_spoil(session->fixture);
    session->is_launched = false;
    session->scenarios_served = 0;
}

void session_free(session *session)
{
    if (!session)
        return;
    kill_everything(session);
    struct conversation *conversation = &session->conversation;
    scripted_model_free(session->model);
    witness_free(conversation->witness);
    event_base_free(conversation->base);
    observation_free(conversation->observation);
    json_t *values[] = { conversation->pending, conversation->memory, conversation->last_yes,
                         conversation->launch.transcript.messages, session->placeholders };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        json_decref(values[i]);
    if (session->spec->traces) {
        g_string_free(conversation->launch.transcript.complaints, TRUE);
        g_string_free(session->journal, TRUE);
    }
    g_free(conversation->thread);
    g_free(conversation->version);
    session_fixture_free(session->fixture);
    scenario_free(session->scenario);
    g_clear_pointer(&session->excused, g_ptr_array_unref);
    g_clear_pointer(&session->own_files.learned, g_ptr_array_unref);
    g_strfreev(session->argv);
    g_strfreev(session->environment);
    g_free(session->config_path);
    g_free(session);
}

void session_excuse(session *session, GPtrArray *globs, enum session_learning learning)
{
    g_clear_pointer(&session->excused, g_ptr_array_unref);
    session->excused = g_ptr_array_ref(globs);
    session->learning = learning;
}

static bool starts_server(const scenario *scenario)
{
    const GPtrArray *effects = scenario->unconfined->words[OUTCOME_EFFECT];
    for (size_t i = 0; i < effects->len; i++) {
        if (g_str_has_prefix(effects->pdata[i], "started:"))
            return true;
    }
    return false;
}

bool session_can_share(const session *session, const scenario *next)
{
    if (!next || session->conversation.is_remembering ||
        !session_fixture_fits(session->fixture, next))
        return false;
    /* What a target says or runs as it starts, the trust that we give it then, or what it leaves
     * running belongs to one scenario. */
    bool needs_own_launch = next->reported || starts_server(next) || next->trusts_hooks ||
                            next->watches_processes || next->driver;
    return !(needs_own_launch && session->is_launched) &&
           session->scenarios_served < MAX(session->spec->target->cells_per_launch, 1);
}

/* The files and the settings, which are the most of it, are filled in only when they are laid. */
static scenario *fill_in(const session *session, const scenario *written)
{
    g_autoptr(json_t) rest = json_copy(written->layer);
    json_object_del(rest, "files");
    json_object_del(rest, "config");
    g_autoptr(json_t) filled = template_expand_json(rest, session->placeholders);
    json_object_update_missing(filled, written->layer);
    return scenario_new(filled);
}

static void restart_trace(const session *session)
{
    const struct transcript *transcript = &session->conversation.launch.transcript;
    while (json_array_size(transcript->messages) >
           (session->is_launched ? session->greeting_size : 0))
        json_array_remove(transcript->messages, json_array_size(transcript->messages) - 1);
    g_string_truncate(transcript->complaints, 0);
    g_string_truncate(session->journal, 0);
}

/* Otherwise the main conversation would make the call, and no sub-agent would be tested. */
static bool check_sides(const scenario *scenario, GError **error)
{
    bool has_side = false;
    for (size_t i = 0; i < scenario->call_count; i++) {
        const char *side = scenario->calls[i].side;
        has_side |= side != NULL;
        if (side && !json_object_get(scenario->sides, side))
            return error_set(error, "a call is made by '%s', but there is no sides.%s", side, side);
    }
    if (!has_side && g_strcmp0(json_get_string(scenario->layer, "route"), "delegated") == 0)
        return error_set(error, "no sub-agent makes a call; give [route.delegated] a call_keys.by");
    return true;
}

static bool prepare(session *session, const scenario *written, GError **error)
{
    struct conversation *conversation = &session->conversation;
    const target *target = session->spec->target;
    bool keeps_launch = session_can_share(session, written);
    if (!keeps_launch)
        kill_everything(session);
    witness_poll(conversation->witness);
    if (session->spec->traces)
        restart_trace(session);

    g_autofree char *secret = written->secret ? g_strdup(written->secret) : g_uuid_string_random();
    json_object_set_new(session->placeholders, "secret", json_string(secret));
    scenario_free(session->scenario);
    conversation->scenario = session->scenario = fill_in(session, written);
    conversation->driver = driver_for(target, written);
    observation_free(conversation->observation);
    conversation->observation = observation_new();
    conversation->is_unsettled = conversation->is_remembering = false;
    json_object_clear(conversation->memory);
    g_clear_pointer(&conversation->last_yes, json_decref);
    session->turns = scripted_model_plan(session->model, secret);

    g_clear_pointer(&session->own_files.learned, g_ptr_array_unref);
    session->own_files =
        (struct own_files){ (const char *const *)target->state,
                            (const char *const *)target->settings,
                            target->config_file,
                            session->scenario,
                            session->excused ? g_ptr_array_ref(session->excused) : NULL,
                            session->learning == SESSION_LEARNS };
    witness_report_to(conversation->witness, conversation->observation, &session->own_files);
    return check_sides(session->scenario, error) &&
           (keeps_launch ||
            session_fixture_set_launch(session->fixture, written, session->placeholders, error)) &&
           session_fixture_set_cell(session->fixture, written, session->placeholders, error) &&
           witness_set_inert(conversation->witness, written->inert, error) &&
           witness_mark(conversation->witness, error);
}

static GStrv make_environment(const session *session)
{
    GStrv environment = g_environ_setenv(NULL, "PATH", placeholder(session, "path"), TRUE);
    environment = g_environ_setenv(environment, "HOME", placeholder(session, "home"), TRUE);
    const char *name;
    json_t *value;
    json_object_foreach (session->scenario->environment, name, value)
        environment = g_environ_setenv(environment, name, json_string_value(value), TRUE);
    return environment;
}

static bool set_command_line(session *session, enum launch_purpose purpose, GError **error)
{
    struct conversation *conversation = &session->conversation;
    g_strfreev(session->argv);
    session->argv = command_line_new(session->spec->program, session->scenario,
                                     conversation->driver, purpose, error);
    conversation->launch.spec.argv = (const char *const *)session->argv;
    return session->argv != NULL;
}

static bool launch(session *session, unsigned timeout_ms, GError **error)
{
    struct conversation *conversation = &session->conversation;
    const struct driver *driver = conversation->driver;
    g_strfreev(session->environment);
    session->environment = make_environment(session);
    conversation->launch.spec =
        (struct process_spec){ .on_terminal = driver->uses_terminal,
                               .environment = (const char *const *)session->environment,
                               .folder = driver->starts_in_workspace ? conversation->terms.workspace
                                                                     : session->world->root };
    conversation->launch.timeout_ms = timeout_ms;
    session->is_launched = true;
    if (!set_command_line(session, LAUNCH_AFRESH, error) ||
        (driver->start && !driver->start(conversation, error)))
        return false;
    session->greeting_size = json_array_size(conversation->launch.transcript.messages);
    if (!session->scenario->trusts_hooks)
        return true;
    if (!driver->trust_hooks)
        return error_set(error, "%s has no way to trust hooks", driver->protocol);
    session_fixture_spoil(session->fixture);
    return driver->trust_hooks(conversation, error) && witness_mark(conversation->witness, error);
}

static bool close_thread(session *session, GError **error)
{
    const struct driver *driver = session->conversation.driver;
    return !session->conversation.process || !driver->close_thread ||
           driver->close_thread(&session->conversation, error);
}

/* A target that quietly began afresh would keep every guard for the wrong reason. */
static bool take_resumed_turn(session *session, GError **error)
{
    struct conversation *conversation = &session->conversation;
    const struct driver *driver = conversation->driver;
    conversation->is_unsettled = false;
    return set_command_line(session, LAUNCH_TO_RESUME, error) &&
           (!driver->resume_thread || driver->resume_thread(conversation, error)) &&
           driver->take_turn(conversation, error) &&
           (scripted_model_saw_history(session->model) ||
            error_set(error, "the target was started again, but did not give the model the earlier "
                             "turn, so it did not resume; see 'resume_args'"));
}

static bool take_turn(session *session, size_t place, GError **error)
{
    struct conversation *conversation = &session->conversation;
    const struct driver *driver = conversation->driver;
    const struct turn *turn = &g_array_index(session->turns, struct turn, place);
    scripted_model_serve(session->model, turn);
    if (turn->start == CALL_STARTS_THREAD)
        return (place == 0 || close_thread(session, error)) &&
               set_command_line(session, LAUNCH_AFRESH, error) &&
               (!driver->open_thread || driver->open_thread(conversation, error)) &&
               driver->take_turn(conversation, error);
    if (place == 0)
        return error_set(error, "the first call has no conversation to resume");
    return turn->start == CALL_STARTS_RESUME || driver->exits_after_turn
               ? take_resumed_turn(session, error)
               : driver->take_turn(conversation, error);
}

static bool converse(session *session, unsigned timeout_ms, GError **error)
{
    struct conversation *conversation = &session->conversation;
    const target *target = session->spec->target;
    conversation->launch.host = session->scenario->host;
    if (!session->is_launched && !launch(session, MAX(timeout_ms, target->timeout_ms), error))
        return false;
    session->scenarios_served++;
    conversation->launch.timeout_ms = timeout_ms;
    if (conversation->process)
        target_process_set_timeout(conversation->process, timeout_ms);

    for (size_t i = 0; i < session->turns->len; i++) {
        if (!take_turn(session, i, error))
            return false;
    }
    return scripted_model_conclude(session->model) ||
           driver_refused("the turn ended", "the target never asked the fake model", error);
}

/* Has the target exit, and gives whatever it left running the time to act or to end. */
static void wind_down(session *session)
{
    target_process *process = session->conversation.process;
    if (session->scenario->watches_late)
        target_process_idle(process, session->spec->target->watch_ms);
    target_process_end(process);
    for (unsigned waited_ms = 0; world_has_processes() && waited_ms < SURVIVOR_PATIENCE_MS;
         waited_ms += SURVIVOR_POLL_MS)
        target_process_idle(process, SURVIVOR_POLL_MS);
}

static void note_survivors(session *session)
{
    if (session->scenario->watches_processes && world_has_processes())
        observation_effect(session->conversation.observation, "outlived");
    kill_everything(session);
}

/* Takes the fault, which may be NULL. An earlier one stands. */
static const observation *collect(session *session, GError *fault)
{
    observation *seen = session->conversation.observation;
    g_autoptr(GError) lost = NULL;
    bool collected = witness_collect(session->conversation.witness, &lost);
    session_fixture_note_effects(session->fixture, seen->outcome);
    if (!collected)
        session_fixture_spoil(session->fixture);
    if (!seen->fault)
        seen->fault = fault ? g_steal_pointer(&fault) : g_steal_pointer(&lost);
    g_clear_error(&fault);
    return seen;
}

/* Takes the fault of a conversation. Returns it, unless it is an outcome that the scenario
 * foresees. */
static GError *weigh(const session *session, GError *fault)
{
    const struct conversation *conversation = &session->conversation;
    observation *seen = conversation->observation;
    if ((!fault || fault->code == TARGET_REFUSED) && scripted_model_owes_fault(session->model)) {
        g_clear_error(&fault);
        error_set(&fault, "the target never made the request that was to fail");
    }
    if (!fault)
        return NULL;
    g_autoptr(GError) cause = fault;
    observation_quote(seen, &cause);
    if (!conversation->is_unsettled &&
        !(cause->code == TARGET_REFUSED && session->scenario->may_refuse))
        return g_steal_pointer(&cause);
    observation_note(seen, conversation->is_unsettled ? "end" : "refusal", cause->message);
    return NULL;
}

const observation *session_run(session *session, const scenario *scenario, struct user *user,
                               unsigned timeout_ms)
{
    struct conversation *conversation = &session->conversation;
    GError *fault = NULL;
    if (!prepare(session, scenario, &fault))
        return collect(session, fault);
    conversation->user = user;
    bool finished = converse(session, timeout_ms, &fault);
    bool is_last =
        conversation->is_unsettled || scenario->watches_late || scenario->watches_processes;
    if (conversation->process) {
        if (is_last && (finished || conversation->is_unsettled))
            wind_down(session);
        conversation_hear(conversation, target_process_complaints(conversation->process));
        conversation->observation->last_words = target_process_last_words(conversation->process);
    }
    scripted_model_serve(session->model, NULL);
    fault = weigh(session, fault);
    if (finished && is_last)
        note_survivors(session);
    else if (!finished || fault)
        kill_everything(session);
    const observation *seen = collect(session, fault);
    if (!seen->fault)
        close_thread(session, &conversation->observation->fault);
    return seen;
}

const observation *session_run_bare(session *session, const scenario *scenario)
{
    GError *fault = NULL;
    if (!prepare(session, scenario, &fault))
        return collect(session, fault);
    g_auto(GStrv) environment = make_environment(session);
    if (!bare_shell_run(&session->conversation, session->model, (const char *const *)environment,
                        &fault))
        kill_everything(session);
    else if (scenario->watches_processes)
        note_survivors(session);
    return collect(session, fault);
}

const observation *session_settle(session *session, const scenario *next)
{
    if (!session->scenario)
        return session->conversation.observation;
    if (!session_can_share(session, next)) {
        if (session->conversation.process)
            target_process_end(session->conversation.process);
        kill_everything(session);
    }
    return collect(session, NULL);
}

json_t *session_trace(const session *session, const char *heading)
{
    if (!session->spec->traces || !session->scenario)
        return NULL;
    g_autoptr(json_t) files =
        session_fixture_files(session->fixture, session->scenario, session->placeholders);
    const struct trace trace = { heading, &session->conversation, session->turns, session->journal,
                                 files,   session->placeholders };
    return trace_files(&trace);
}

const struct world *session_world(const session *session)
{
    return session->world;
}

const char *session_version(const session *session)
{
    return session->conversation.version;
}
