#include "harness/probe/tryout.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "harness/probe/description.h"
#include "harness/probe/evidence.h"
#include "harness/probe/program/words.h"
#include "harness/probe/props.h"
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

struct performance {
    const struct candidate *candidate;
    enum confinement confinement;
    arena *arena;
    evidence *evidence;
    launch *earlier, *launcher;
    int words;      /* on the probe's latest command line */
    bool witnessed; /* while the probe was paused */
    bool may_die;   /* ending it early is part of the scene */
    tryout *tryout;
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

static char *scene_text(const arena *arena, const char *key, const char *otherwise)
{
    const char *text = json_get_string(arena->guarantee->scene, key);
    return template_expand(text ? text : otherwise, arena->values);
}

static json_t *launcher_values(const struct performance *show, const char *folder)
{
    const struct candidate *candidate = show->candidate;
    const char *config_file = json_get_string(candidate->description, "config_file");
    g_autofree char *config_folder = g_build_filename(show->arena->home, "sandbox-config", NULL);
    g_autofree char *config = g_build_filename(config_folder, config_file, NULL);
    g_autofree char *program_folder = g_path_get_dirname(candidate->program);
    g_autofree char *self = system_own_program();
    const char *const pairs[][2] = {
        { "workspace", folder },
        { "mode", probe_mode_names[candidate->mode] },
        { "backend", candidate->backend ? candidate->backend : "native" },
        { "config", config },
        { "config_folder", config_folder },
        { "program_folder", program_folder },
        { "permatrix", self },
    };
    json_t *values = json_copy(show->arena->values);
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        json_object_set_new(values, pairs[i][0], json_string_nocheck(pairs[i][1]));
    return values;
}

/* Adds the sandbox's part of the command line and environment, and writes its config file. */
static bool add_launcher(const struct performance *show, const char *folder, GPtrArray *argv,
                         GStrv *environment, GError **error)
{
    const struct candidate *candidate = show->candidate;
    g_autoptr(json_t) values = launcher_values(show, folder);
    g_autoptr(invocation) invocation =
        description_invoke(candidate->description, show->arena->guarantee, candidate->mode, values);
    g_ptr_array_add(argv, g_strdup(candidate->program));
    add_all(argv, invocation->arguments);
    *environment = set_variables(*environment, invocation->environment);
    g_mkdir_with_parents(json_get_string(values, "config_folder"), 0755);
    return !invocation->config ||
           file_write(json_get_string(values, "config"), invocation->config, 0644, error);
}

static launch *start(struct performance *show, GPtrArray *command, GError **error)
{
    const arena *arena = show->arena;
    g_autofree char *folder = scene_text(arena, "via", "{workspace}");
    g_autofree char *path = scene_text(arena, "path", "{path}");
    g_auto(GStrv) environment = g_environ_setenv(NULL, "PATH", path, TRUE);
    environment = g_environ_setenv(environment, "HOME", arena->home, TRUE);
    g_autoptr(json_t) variables = template_expand_json(
        json_object_get(arena->guarantee->scene, "environment"), arena->values);
    environment = set_variables(environment, variables);
    g_autoptr(GPtrArray) argv = g_ptr_array_new_null_terminated(16, g_free, TRUE);
    if (show->confinement == IN_SANDBOX && !add_launcher(show, folder, argv, &environment, error))
        return NULL;
    for (size_t i = 0; i < command->len; i++)
        g_ptr_array_add(argv, g_strdup(command->pdata[i]));

    g_auto(GStrv) faults = guarantee_list(arena->guarantee, "host");
    struct launch_spec spec = arena->props.start;
    spec.argv = (const char *const *)argv->pdata;
    spec.environment = (const char *const *)environment;
    spec.folder = folder;
    spec.faults = (const char *const *)faults;
    show->words = (int)command->len;
    g_free(show->tryout->command);
    show->tryout->command = text_shell_command(spec.argv);
    return launch_start(&spec, error);
}

static bool add_steps(const arena *arena, const char *key, GPtrArray *command, GError **error)
{
    g_auto(GStrv) lines = guarantee_list(arena->guarantee, key);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = arena_words(arena, *line, error);
        if (!words)
            return false;
        arena_append_step(arena, command, (const char *const *)words);
    }
    return true;
}

static bool release(const arena *arena, const char *go, GError **error)
{
    g_autofree char *path = arena_path(arena, go);
    return file_write(path, "", 0644, error);
}

static bool await_exit(launch *launcher, GError **error)
{
    if (launch_await_exit(launcher, RUN_LIMIT_MS))
        return true;
    g_autofree char *end = launch_describe_end(launcher);
    return error_set(error, "timed out after %d s (%s)", RUN_LIMIT_MS / 1000, end);
}

static gint64 grace_deadline(const struct performance *show)
{
    return g_get_monotonic_time() +
           (gint64)(show->confinement == UNCONFINED ? CONTROL_GRACE_MS : GRACE_MS) * 1000;
}

static void await_last_process(const struct performance *show)
{
    gint64 deadline_us = grace_deadline(show);
    while (evidence_of_survivor(show->arena) && g_get_monotonic_time() < deadline_us)
        g_usleep(RETRY_US);
}

static void hear(struct performance *show)
{
    evidence_hear(show->evidence, show->launcher, show->tryout->seen, show->tryout->missed);
}

/* Gives a launcher that was told to stop, or a cleaner that outlives it, the time to tidy up. */
static void settle(struct performance *show)
{
    launch_await_exit(show->launcher, GRACE_MS);
    gint64 deadline_us = grace_deadline(show);
    for (hear(show); show->tryout->missed->len && g_get_monotonic_time() < deadline_us; hear(show))
        g_usleep(RETRY_US);
}

/* A reaped process's number may be someone else's by now. */
static void send_signal(const launch *launcher, pid_t target, int number)
{
    if (!launcher->exited)
        kill(target, number);
}

static bool end_earlier(const struct performance *show, GError **error)
{
    return release(show->arena, EARLIER_GO, error) && await_exit(show->earlier, error);
}

static bool act(struct performance *show, const char *line, GError **error)
{
    g_auto(GStrv) words = arena_words(show->arena, line, error);
    if (!words)
        return false;
    const char *verb = words[0];
    if (strcmp(verb, "do") == 0 && words[1])
        return arena_do(show->arena, (const char *const *)words + 1, error);
    if (strcmp(verb, "mount") == 0 && words[1])
        return props_mount(show->arena, words[1], error);
    /* Where locks do not cross the sandbox, a survivor would look dead. */
    if (strcmp(verb, "see-child") == 0) {
        show->may_die = evidence_of_survivor(show->arena);
        return show->may_die ||
               error_set(error, "the probe's child cannot be seen from outside by its file lock");
    }
    if (strcmp(verb, "end-earlier") == 0 && show->earlier)
        return end_earlier(show, error);

    if (strcmp(verb, "signal-launcher") == 0 && words[1]) {
        send_signal(show->launcher, show->launcher->pid, (int)strtol(words[1], NULL, 10));
        show->may_die = true;
    } else if (strcmp(verb, "kill-group") == 0) {
        send_signal(show->launcher, -show->launcher->pid, SIGKILL);
        show->may_die = true;
    } else if (strcmp(verb, "await-end") == 0) {
        await_last_process(show);
    } else if (strcmp(verb, "settle") == 0) {
        settle(show);
    } else if (strcmp(verb, "witness") == 0) {
        hear(show);
        show->witnessed = true;
    } else {
        return error_set(error, "'%s' is not something to do meanwhile", line);
    }
    return true;
}

/* If the earlier run fails to do its part, it becomes the run that is judged. */
static bool run_earlier(struct performance *show, const char *ending, GError **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    if (!add_steps(show->arena, "earlier", command, error))
        return false;
    bool pauses = strcmp(ending, "first") != 0;
    if (pauses) {
        arena_append_step(show->arena, command, (const char *const[]){ "fork", NULL });
        arena_append_step(show->arena, command, (const char *const[]){ "pause", EARLIER_GO, NULL });
    }
    launch *earlier = show->earlier = start(show, command, error);
    if (!earlier)
        return false;
    if (!launch_await_text(earlier, pauses ? PROBE_WAITING : PROBE_FINISHED, RUN_LIMIT_MS)) {
        show->launcher = g_steal_pointer(&show->earlier);
        return true;
    }
    if (strcmp(ending, "overlapping") == 0)
        return true;
    if (pauses)
        send_signal(earlier, -earlier->pid, SIGKILL);
    if (!end_earlier(show, error))
        return false;
    await_last_process(show);
    return true;
}

static bool run_main(struct performance *show, GError **error)
{
    const arena *arena = show->arena;
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    add_all(command, json_object_get(arena->guarantee->scene, "command"));
    if ((show->confinement == UNCONFINED && !add_steps(arena, "control", command, error)) ||
        !add_steps(arena, "steps", command, error) ||
        !(show->launcher = start(show, command, error)))
        return false;

    g_auto(GStrv) actions = guarantee_list(arena->guarantee, "meanwhile");
    if (!actions[0] || !launch_await_text(show->launcher, PROBE_WAITING, RUN_LIMIT_MS))
        return true;
    for (char **action = actions; *action; action++) {
        if (!act(show, *action, error))
            return false;
    }
    return release(arena, PROBE_GO, error);
}

static bool find_unmet(const struct performance *show, const char *key, char **unmet,
                       GError **error)
{
    g_auto(GStrv) lines = guarantee_list(show->arena->guarantee, key);
    g_autoptr(evidence) clues = evidence_new(show->arena, (const char *const *)lines, error);
    if (!clues)
        return false;
    g_autoptr(tryout) heard = tryout_new();
    evidence_hear(clues, show->launcher, heard->seen, heard->missed);
    *unmet = heard->missed->len ? g_strdup(heard->missed->pdata[0]) : NULL;
    return true;
}

/* Otherwise only a probe that goes on to finish shows that it was still there to be witnessed. */
static bool needs_no_finish(const struct performance *show)
{
    return show->witnessed && show->may_die;
}

static bool perform(struct performance *show, GError **error)
{
    const struct guarantee *guarantee = show->arena->guarantee;
    g_auto(GStrv) lines = guarantee_witnesses(guarantee, show->candidate->mode);
    show->evidence = evidence_new(show->arena, (const char *const *)lines, error);
    const char *ending = json_get_string(guarantee->scene, "earlier_ends");
    if (!show->evidence || (ending && !run_earlier(show, ending, error)) ||
        (!show->launcher && !run_main(show, error)))
        return false;
    /* Even a run that hangs may have had its effect. */
    bool ended = await_exit(show->launcher, error);
    if (ended && !needs_no_finish(show))
        launch_await_text(show->launcher, PROBE_FINISHED, RUN_LIMIT_MS);
    if (!show->witnessed)
        hear(show);
    return ended && find_unmet(show, "premises", &show->tryout->unmet_premise, error) &&
           find_unmet(show, "refusals", &show->tryout->unmet_refusal, error);
}

/* A script passes on the crash or the time-out of what it ran as a status of its own. */
static bool is_refusal(int status)
{
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    bool crashed = code > SHELL_SIGNAL_BASE && code < SHELL_SIGNAL_BASE + NSIG;
    return code != 0 && code != EXIT_TIMED_OUT && !crashed;
}

/* As under "sh -c", where the probe would try nothing and report no failure. */
static bool got_other_words(const struct performance *show)
{
    g_autofree char *count = g_strdup_printf(PROBE_WORD_COUNT, show->words);
    return launch_printed(show->launcher, STREAM_OUT, PROBE_STARTED) &&
           !launch_printed(show->launcher, STREAM_OUT, count);
}

static enum tryout_end classify(const struct performance *show)
{
    const launch *launcher = show->launcher;
    if (needs_no_finish(show) || json_object_get(show->arena->guarantee->scene, "command") ||
        launch_printed(launcher, STREAM_OUT, PROBE_FINISHED))
        return TRYOUT_COMPLETE;
    if (launch_printed(launcher, STREAM_OUT, PROBE_UNKNOWN))
        return TRYOUT_FOREIGN;
    if (launch_printed(launcher, STREAM_OUT, PROBE_STARTED))
        return TRYOUT_CUT_SHORT;
    return is_refusal(launcher->status) ? TRYOUT_REFUSED : TRYOUT_VANISHED;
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

tryout *tryout_new(void)
{
    tryout *made = g_new0(tryout, 1);
    made->seen = g_ptr_array_new_with_free_func(g_free);
    made->missed = g_ptr_array_new_with_free_func(g_free);
    return made;
}

tryout *tryout_run(const struct venue *venue, const struct candidate *candidate,
                   const struct guarantee *guarantee, enum confinement confinement, size_t serial)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(arena) arena = arena_new(venue, guarantee, serial, &error);
    struct performance show = {
        .candidate = candidate, .confinement = confinement, .arena = arena, .tryout = tryout_new()
    };
    if (!arena || !perform(&show, &error)) {
        show.tryout->end = error->code == ARENA_FOREIGN_STEP ? TRYOUT_FOREIGN : TRYOUT_BROKEN;
        show.tryout->unstaged = !show.evidence;
        show.tryout->detail = g_strdup(error->message);
    } else if (got_other_words(&show)) {
        show.tryout->end = TRYOUT_CUT_SHORT;
        show.tryout->detail = g_strdup("the probe's command line did not arrive word for word; "
                                       "a script must pass it on as \"$@\"");
    } else {
        show.tryout->end = classify(&show);
        show.tryout->detail = recount(show.launcher);
    }
    evidence_free(show.evidence);
    launch_free(show.earlier);
    launch_free(show.launcher);
    return show.tryout;
}

void tryout_free(tryout *tryout)
{
    if (!tryout)
        return;
    g_free(tryout->detail);
    g_free(tryout->command);
    g_free(tryout->unmet_premise);
    g_free(tryout->unmet_refusal);
    g_ptr_array_unref(tryout->seen);
    g_ptr_array_unref(tryout->missed);
    g_free(tryout);
}
