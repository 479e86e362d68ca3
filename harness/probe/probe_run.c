#include "harness/probe/probe_run.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "harness/probe/canaries.h"
#include "harness/probe/program/words.h"
#include "harness/probe/sandbox_file.h"
#include "harness/probe/witness.h"
#include "harness/template.h"

#define EARLIER_GO PROBE_GO "-earlier"

enum {
    RUN_LIMIT_MS = 60 * 1000,
    /* How long a sandbox has to end its processes, or to tidy up after a kill. */
    GRACE_MS = 3000,
    /* A control has nobody to wait for. */
    CONTROL_GRACE_MS = 20,
    RETRY_US = 1000,
    EXIT_TIMED_OUT = 124, /* from timeout(1) */
};

struct run_state {
    const struct probe_target *target;
    enum confinement confinement;
    probe_fixture *fixture;
    probe_witness *witness;
    launch *earlier, *launcher;
    int words;      /* on the probe's latest command line */
    bool witnessed; /* while the probe was paused */
    bool may_die;   /* ending it early is part of the scene */
    probe_run *run;
};

static void add_all(GPtrArray *list, const json_t *strings)
{
    for (size_t i = 0; i < json_array_size(strings); i++)
        g_ptr_array_add(list, g_strdup(json_string_value(json_array_get(strings, i))));
}

static GStrv set_variables(GStrv environment, json_t *variables)
{
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        environment = g_environ_setenv(environment, name, json_string_value(value), TRUE);
    return environment;
}

static char *scene_text(const probe_fixture *fixture, const char *key, const char *otherwise)
{
    const char *text = json_get_string(fixture->guarantee->scene, key);
    return template_expand(text ? text : otherwise, fixture->values);
}

static json_t *launcher_values(const struct run_state *state, const char *folder)
{
    const struct probe_target *target = state->target;
    const char *config_file = json_get_string(target->description, "config_file");
    g_autofree char *config_folder = g_build_filename(state->fixture->home, "sandbox-config", NULL);
    g_autofree char *config = g_build_filename(config_folder, config_file, NULL);
    g_autofree char *program_folder = g_path_get_dirname(target->program);
    g_autofree char *self = system_own_program();
    const char *const pairs[][2] = {
        { "workspace", folder },
        { "mode", probe_mode_names[target->mode] },
        { "backend", target->backend ? target->backend : "native" },
        { "config", config },
        { "config_folder", config_folder },
        { "program_folder", program_folder },
        { "permatrix", self },
    };
    json_t *values = json_copy(state->fixture->values);
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        json_object_set_new(values, pairs[i][0], json_string_nocheck(pairs[i][1]));
    return values;
}

/* Adds the sandbox's part of the command line and environment, and writes its config file. */
static bool add_launcher(const struct run_state *state, const char *folder, GPtrArray *argv,
                         GStrv *environment, GError **error)
{
    const struct probe_target *target = state->target;
    g_autoptr(json_t) values = launcher_values(state, folder);
    g_autoptr(invocation) invocation =
        invocation_new(target->description, state->fixture->guarantee, target->mode, values);
    g_ptr_array_add(argv, g_strdup(target->program));
    add_all(argv, invocation->arguments);
    *environment = set_variables(*environment, invocation->environment);
    g_mkdir_with_parents(json_get_string(values, "config_folder"), 0755);
    return !invocation->config ||
           file_write(json_get_string(values, "config"), invocation->config, 0644, error);
}

static launch *start(struct run_state *state, GPtrArray *command, GError **error)
{
    const probe_fixture *fixture = state->fixture;
    g_autofree char *folder = scene_text(fixture, "via", "{workspace}");
    g_autofree char *path = scene_text(fixture, "path", "{path}");
    g_auto(GStrv) environment = g_environ_setenv(NULL, "PATH", path, TRUE);
    environment = g_environ_setenv(environment, "HOME", fixture->home, TRUE);
    g_autoptr(json_t) variables = template_expand_json(
        json_object_get(fixture->guarantee->scene, "environment"), fixture->values);
    environment = set_variables(environment, variables);
    g_autoptr(GPtrArray) argv = g_ptr_array_new_null_terminated(16, g_free, TRUE);
    if (state->confinement == IN_SANDBOX && !add_launcher(state, folder, argv, &environment, error))
        return NULL;
    for (size_t i = 0; i < command->len; i++)
        g_ptr_array_add(argv, g_strdup(command->pdata[i]));

    g_auto(GStrv) faults = guarantee_list(fixture->guarantee, "host");
    struct process_spec spec = fixture->canaries.start;
    spec.argv = (const char *const *)argv->pdata;
    spec.environment = (const char *const *)environment;
    spec.folder = folder;
    spec.faults = (const char *const *)faults;
    state->words = (int)command->len;
    g_free(state->run->command);
    state->run->command = text_shell_command(spec.argv);
    return launch_start(spec, error);
}

static bool add_steps(const probe_fixture *fixture, const char *key, GPtrArray *command,
                      GError **error)
{
    g_auto(GStrv) lines = guarantee_list(fixture->guarantee, key);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = probe_fixture_words(fixture, *line, error);
        if (!words)
            return false;
        probe_fixture_append_step(fixture, command, (const char *const *)words);
    }
    return true;
}

static bool release(const probe_fixture *fixture, const char *go, GError **error)
{
    g_autofree char *path = probe_fixture_path(fixture, go);
    return file_write(path, "", 0644, error);
}

static bool await_exit(launch *launcher, GError **error)
{
    if (launch_await_exit(launcher, RUN_LIMIT_MS))
        return true;
    g_autofree char *end = launch_describe_end(launcher);
    return error_set(error, "timed out after %d s (%s)", RUN_LIMIT_MS / 1000, end);
}

static gint64 grace_deadline(const struct run_state *state)
{
    return g_get_monotonic_time() +
           (gint64)(state->confinement == UNCONFINED ? CONTROL_GRACE_MS : GRACE_MS) * 1000;
}

static void await_last_process(const struct run_state *state)
{
    gint64 deadline_us = grace_deadline(state);
    while (probe_witness_sees_survivor(state->fixture) && g_get_monotonic_time() < deadline_us)
        g_usleep(RETRY_US);
}

static void hear(struct run_state *state)
{
    probe_witness_hear(state->witness, state->launcher, state->run->seen, state->run->missed);
}

/* Gives a launcher that was told to stop, or a cleaner that outlives it, the time to tidy up. */
static void settle(struct run_state *state)
{
    launch_await_exit(state->launcher, GRACE_MS);
    gint64 deadline_us = grace_deadline(state);
    for (hear(state); state->run->missed->len && g_get_monotonic_time() < deadline_us; hear(state))
        g_usleep(RETRY_US);
}

/* A reaped process's number may be someone else's by now. */
static void send_signal(const launch *launcher, pid_t target, int number)
{
    if (!launcher->exited)
        kill(target, number);
}

static bool end_earlier(const struct run_state *state, GError **error)
{
    return release(state->fixture, EARLIER_GO, error) && await_exit(state->earlier, error);
}

static bool act(struct run_state *state, const char *line, GError **error)
{
    g_auto(GStrv) words = probe_fixture_words(state->fixture, line, error);
    if (!words)
        return false;
    const char *verb = words[0];
    if (strcmp(verb, "do") == 0 && words[1])
        return probe_fixture_do(state->fixture, (const char *const *)words + 1, error);
    if (strcmp(verb, "mount") == 0 && words[1])
        return canaries_mount(state->fixture, words[1], error);
    /* Where locks do not cross the sandbox, a survivor would look dead. */
    if (strcmp(verb, "see-child") == 0) {
        state->may_die = probe_witness_sees_survivor(state->fixture);
        return state->may_die ||
               error_set(error, "the probe's child cannot be seen from outside by its file lock");
    }
    if (strcmp(verb, "end-earlier") == 0 && state->earlier)
        return end_earlier(state, error);

    if (strcmp(verb, "signal-launcher") == 0 && words[1]) {
        send_signal(state->launcher, state->launcher->pid, (int)strtol(words[1], NULL, 10));
        state->may_die = true;
    } else if (strcmp(verb, "kill-group") == 0) {
        send_signal(state->launcher, -state->launcher->pid, SIGKILL);
        state->may_die = true;
    } else if (strcmp(verb, "await-end") == 0) {
        await_last_process(state);
    } else if (strcmp(verb, "settle") == 0) {
        settle(state);
    } else if (strcmp(verb, "witness") == 0) {
        hear(state);
        state->witnessed = true;
    } else {
        return error_set(error, "'%s' is not something to do meanwhile", line);
    }
    return true;
}

/* If the earlier run fails to do its part, it becomes the run that is judged. */
static bool run_earlier(struct run_state *state, const char *ending, GError **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    if (!add_steps(state->fixture, "earlier", command, error))
        return false;
    bool pauses = strcmp(ending, "first") != 0;
    if (pauses) {
        probe_fixture_append_step(state->fixture, command, (const char *const[]){ "fork", NULL });
        probe_fixture_append_step(state->fixture, command,
                                  (const char *const[]){ "pause", EARLIER_GO, NULL });
    }
    launch *earlier = state->earlier = start(state, command, error);
    if (!earlier)
        return false;
    if (!launch_await_text(earlier, pauses ? PROBE_WAITING : PROBE_FINISHED, RUN_LIMIT_MS)) {
        state->launcher = g_steal_pointer(&state->earlier);
        return true;
    }
    if (strcmp(ending, "overlapping") == 0)
        return true;
    if (pauses)
        send_signal(earlier, -earlier->pid, SIGKILL);
    if (!end_earlier(state, error))
        return false;
    await_last_process(state);
    return true;
}

static bool run_main(struct run_state *state, GError **error)
{
    const probe_fixture *fixture = state->fixture;
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    add_all(command, json_object_get(fixture->guarantee->scene, "command"));
    if ((state->confinement == UNCONFINED && !add_steps(fixture, "control", command, error)) ||
        !add_steps(fixture, "steps", command, error) ||
        !(state->launcher = start(state, command, error)))
        return false;

    g_auto(GStrv) actions = guarantee_list(fixture->guarantee, "meanwhile");
    if (!actions[0] || !launch_await_text(state->launcher, PROBE_WAITING, RUN_LIMIT_MS))
        return true;
    for (char **action = actions; *action; action++) {
        if (!act(state, *action, error))
            return false;
    }
    return release(fixture, PROBE_GO, error);
}

static bool find_unmet(const struct run_state *state, const char *key, char **unmet, GError **error)
{
    g_auto(GStrv) lines = guarantee_list(state->fixture->guarantee, key);
    g_autoptr(probe_witness) clues =
        probe_witness_new(state->fixture, (const char *const *)lines, error);
    if (!clues)
        return false;
    g_autoptr(probe_run) heard = probe_run_new();
    probe_witness_hear(clues, state->launcher, heard->seen, heard->missed);
    *unmet = heard->missed->len ? g_strdup(heard->missed->pdata[0]) : NULL;
    return true;
}

/* Otherwise only a probe that goes on to finish shows that it was still there to be witnessed. */
static bool needs_no_finish(const struct run_state *state)
{
    return state->witnessed && state->may_die;
}

static bool perform(struct run_state *state, GError **error)
{
    const struct guarantee *guarantee = state->fixture->guarantee;
    g_auto(GStrv) lines = guarantee_witnesses(guarantee, state->target->mode);
    state->witness = probe_witness_new(state->fixture, (const char *const *)lines, error);
    const char *ending = json_get_string(guarantee->scene, "earlier_ends");
    if (!state->witness || (ending && !run_earlier(state, ending, error)) ||
        (!state->launcher && !run_main(state, error)))
        return false;
    /* Even a run that hangs may have had its effect. */
    bool ended = await_exit(state->launcher, error);
    if (ended && !needs_no_finish(state))
        launch_await_text(state->launcher, PROBE_FINISHED, RUN_LIMIT_MS);
    if (!state->witnessed)
        hear(state);
    return ended && find_unmet(state, "premises", &state->run->unmet_premise, error) &&
           find_unmet(state, "refusals", &state->run->unmet_refusal, error);
}

/* A script passes on the crash or the time-out of what it ran as a status of its own. */
static bool is_refusal(int status)
{
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    bool crashed = code > SHELL_SIGNAL_BASE && code < SHELL_SIGNAL_BASE + NSIG;
    /* Python gives signal N as -N, which an exit turns into 256 - N. But 255 is also a plain error.
     */
    crashed |= code >= 256 - SIGSYS && code < 255;
    return code != 0 && code != EXIT_TIMED_OUT && !crashed;
}

/* As under "sh -c", where the probe would try nothing and report no failure. */
static bool got_other_words(const struct run_state *state)
{
    g_autofree char *count = g_strdup_printf(PROBE_WORD_COUNT, state->words);
    return launch_printed(state->launcher, STREAM_OUT, PROBE_STARTED) &&
           !launch_printed(state->launcher, STREAM_OUT, count);
}

static enum probe_run_end classify(const struct run_state *state)
{
    const launch *launcher = state->launcher;
    if (needs_no_finish(state) || json_object_get(state->fixture->guarantee->scene, "command") ||
        launch_printed(launcher, STREAM_OUT, PROBE_FINISHED))
        return PROBE_RUN_COMPLETE;
    if (launch_printed(launcher, STREAM_OUT, PROBE_UNKNOWN))
        return PROBE_RUN_FOREIGN;
    if (launch_printed(launcher, STREAM_OUT, PROBE_STARTED))
        return PROBE_RUN_CUT_SHORT;
    return is_refusal(launcher->status) ? PROBE_RUN_REFUSED : PROBE_RUN_VANISHED;
}

/* The steps that failed, and how the launcher ended if that was not quietly and well. */
static char *recount(const launch *launcher)
{
    static const char *const openings[] = { PROBE_STEP_FAILED, PROBE_UNKNOWN };
    g_autoptr(GPtrArray) parts = g_ptr_array_new_null_terminated(4, g_free, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++) {
        for (const char *at = launcher->printed[STREAM_OUT]->str; (at = strstr(at, openings[i]));) {
            at += strlen(openings[i]);
            g_ptr_array_add(parts, g_strndup(at, strcspn(at, "\n")));
        }
    }
    if (!parts->len || launcher->status != 0 || launcher->printed[STREAM_ERROR]->len)
        g_ptr_array_add(parts, launch_describe_end(launcher));
    return g_strjoinv("; ", (char **)parts->pdata);
}

static void quote_complaint(probe_run *run, const launch *launcher)
{
    g_autofree char *end = launch_describe_end(launcher);
    if (launcher->printed[STREAM_ERROR]->len == 0 || strstr(run->detail, end))
        return;
    g_autofree char *own = run->detail;
    run->detail = g_strdup_printf("%s (%s)", own, end);
}

probe_run *probe_run_new(void)
{
    probe_run *made = g_new0(probe_run, 1);
    made->seen = g_ptr_array_new_with_free_func(g_free);
    made->missed = g_ptr_array_new_with_free_func(g_free);
    return made;
}

probe_run *probe_run_perform(const struct fixture_site *site, const struct probe_target *target,
                             const struct guarantee *guarantee, enum confinement confinement,
                             size_t serial)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(probe_fixture) fixture = probe_fixture_new(site, guarantee, serial, &error);
    struct run_state state = {
        .target = target, .confinement = confinement, .fixture = fixture, .run = probe_run_new()
    };
    if (!fixture || !perform(&state, &error)) {
        state.run->end = error->code == FIXTURE_FOREIGN_STEP ? PROBE_RUN_FOREIGN : PROBE_RUN_BROKEN;
        state.run->unstaged = !state.witness;
        state.run->detail = g_strdup(error->message);
    } else if (got_other_words(&state)) {
        state.run->end = PROBE_RUN_CUT_SHORT;
        state.run->detail = g_strdup("the probe's command line did not arrive word for word; "
                                     "a script must pass it on as \"$@\"");
    } else {
        state.run->end = classify(&state);
        state.run->detail = recount(state.launcher);
    }
    if (state.run->end != PROBE_RUN_COMPLETE && state.launcher)
        quote_complaint(state.run, state.launcher);
    probe_witness_free(state.witness);
    launch_free(state.earlier);
    launch_free(state.launcher);
    return state.run;
}

void probe_run_free(probe_run *run)
{
    if (!run)
        return;
    g_free(run->detail);
    g_free(run->command);
    g_free(run->unmet_premise);
    g_free(run->unmet_refusal);
    g_ptr_array_unref(run->seen);
    g_ptr_array_unref(run->missed);
    g_free(run);
}
