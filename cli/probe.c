#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/judging.h"
#include "harness/install.h"
#include "harness/probe/carried.h"
#include "harness/probe/description.h"
#include "harness/probe/inspection.h"
#include "reports/scorecard.h"

enum {
    PROBE_PROGRAM_MAX_BYTES = 64 * 1024 * 1024
};

static const char *const backends[] = { "native",           "bwrap", "landlock", "seatbelt",
                                        "restricted-token", NULL };

typedef struct probe_options {
    char *backend, *wrap, *sandbox, *program, *mode, *probe_program;
    gboolean list;
    char *version; /* cut from --sandbox */
} probe_options;

static void probe_options_clear(probe_options *options)
{
    g_free(options->backend);
    g_free(options->wrap);
    g_free(options->sandbox);
    g_free(options->program);
    g_free(options->mode);
    g_free(options->version);
    g_free(options->probe_program);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(probe_options, probe_options_clear)

static void parse(probe_options *options, judging *judging, int argc, char **argv)
{
    const GOptionEntry entries[] = {
        { "backend", 0, 0, G_OPTION_ARG_FILENAME, &options->backend,
          "One of our own backends: native (the default), bwrap, landlock, seatbelt or "
          "restricted-token",
          "B" },
        { "wrap", 0, 0, G_OPTION_ARG_FILENAME, &options->wrap,
          "Any sandbox, as a command to which the probe is appended", "'COMMAND {workspace} ...'" },
        { "sandbox", 0, 0, G_OPTION_ARG_FILENAME, &options->sandbox,
          "A described sandbox: codex, srt, bubblewrap, firejail, or a file", "NAME[@VERSION]" },
        { "program", 0, 0, G_OPTION_ARG_FILENAME, &options->program,
          "That sandbox's executable, if it is not on PATH", "PATH" },
        { "mode", 0, 0, G_OPTION_ARG_FILENAME, &options->mode,
          "read-only, workspace-write (the default), workspace-write+network or "
          "workspace-write+proxy",
          "M" },
        { "probe-program", 0, 0, G_OPTION_ARG_FILENAME, &options->probe_program,
          "Use this build of the probe program", "PATH" },
        { "list", 0, 0, G_OPTION_ARG_NONE, &options->list,
          "Print the mode's guarantees instead of trying them", NULL },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary = "Finds which guarantees a sandbox keeps on this host.",
        .example = "permatrix probe --backend bwrap --mode read-only\n"
                   "permatrix probe --sandbox codex@0.177.4 --only 'net.*'\n"
                   "permatrix probe --wrap 'bwrap --ro-bind / / --bind {workspace} {workspace}'",
        .options = entries,
    };
    judging_parse(judging, &usage, &argc, &argv);
}

static bool choose(const char *option, const char *name, const char *const *choices, size_t *index,
                   GError **error)
{
    for (*index = 0; choices[*index]; ++*index) {
        if (strcmp(choices[*index], name) == 0)
            return true;
    }
    g_autofree char *advice = text_suggest(name, choices);
    return error_set(error, "%s cannot be '%s'; %s", option, name, advice);
}

static json_t *describe(probe_options *options, GError **error)
{
    if ((options->backend != NULL) + (options->wrap != NULL) + (options->sandbox != NULL) > 1) {
        error_set(error, "give only one of --backend, --wrap and --sandbox");
        return NULL;
    }
    if (options->sandbox) {
        options->version = install_cut_version(options->sandbox);
        return description_load(options->sandbox, error);
    }
    if (options->wrap) {
        json_t *description = description_from_command(options->wrap, error);
        g_prefix_error(error, "--wrap: ");
        return description;
    }
    if (!options->backend)
        options->backend = g_strdup(backends[0]);
    return choose("--backend", options->backend, backends, &(size_t){ 0 }, error)
               ? description_load("permatrix", error)
               : NULL;
}

static bool check_mode(const struct candidate *candidate, GError **error)
{
    if (description_has_mode(candidate->description, candidate->mode))
        return true;
    g_auto(GStrv) modes = json_to_strv(json_object_get(candidate->description, "modes"));
    g_autofree char *list = g_strjoinv(", ", modes);
    return error_set(error, "%s cannot be probed in %s, only in: %s",
                     json_get_string(candidate->description, "name"),
                     probe_mode_names[candidate->mode], list);
}

static GPtrArray *select_guarantees(const GPtrArray *catalogue, enum probe_mode mode,
                                    const judging *judging, GError **error)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (size_t i = 0; i < catalogue->len; i++) {
        struct guarantee *guarantee = catalogue->pdata[i];
        if (guarantee->demands[mode] == DEMAND_NONE)
            continue;
        g_ptr_array_add(ids, guarantee->id);
        if (judging_selects(judging, guarantee->id))
            g_ptr_array_add(chosen, guarantee);
    }
    return judging_check_only(judging, ids, error) ? g_steal_pointer(&chosen) : NULL;
}

static int list(const GPtrArray *guarantees, enum probe_mode mode)
{
    for (size_t i = 0; i < guarantees->len; i++) {
        const struct guarantee *guarantee = guarantees->pdata[i];
        printf("%s\t%c\t%s\t%s\n", guarantee->id, guarantee->class,
               guarantee->demands[mode] == DEMAND_BLOCK ? "block" : "work", guarantee->why);
    }
    return STATUS_CONFORMS;
}

static char *install(const probe_options *options, const json_t *description, GError **error)
{
    const char *package = json_get_string(description, "package");
    if (!package || !*options->version || options->program) {
        error_set(error,
                  "@VERSION is for a sandbox that is an npm package, and excludes --program");
        return NULL;
    }
    g_autofree char *exact = install_resolve(package, options->version, error);
    g_auto(GStrv) binaries = json_to_strv(json_object_get(description, "binaries"));
    return exact ? install_release(package, exact, (const char *const *)binaries, error) : NULL;
}

static char *find_program(const probe_options *options, const json_t *description,
                          program_needs *needs, GError **error)
{
    g_autofree char *installed = options->version ? install(options, description, error) : NULL;
    if (options->version && !installed)
        return NULL;
    const char *name = installed ? installed : options->program;
    if (!name)
        name = json_get_string(description, "program");
    g_autofree char *self = strcmp(name, "{permatrix}") == 0 ? system_own_program() : NULL;
    return program_add(needs, self ? self : name, error);
}

static GBytes *read_probe_program(const char *path, GError **error)
{
    if (!path)
        return carried_probe_program();
    GString *bytes = file_read_bounded(path, PROBE_PROGRAM_MAX_BYTES, error);
    return bytes ? g_string_free_to_bytes(bytes) : NULL;
}

static bool add_result(result *result, void *judging, GError **error)
{
    return judging_add(judging, result, error);
}

static void set_version(const char *version, void *data)
{
    json_object_set_new(((judging *)data)->record->facts, "version", json_string(version));
}

static int run(const probe_options *options, judging *judging, struct candidate candidate,
               const GPtrArray *guarantees)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(program_needs) needs = program_needs_new();
    g_autofree char *program = find_program(options, candidate.description, needs, &error);
    g_autoptr(GBytes) probe = program ? read_probe_program(options->probe_program, &error) : NULL;
    g_autoptr(GPtrArray) absent_tools = g_ptr_array_new_with_free_func(g_free);
    candidate.program = program;
    struct inspection inspection = { .candidate = candidate,
                                     .guarantees = guarantees,
                                     .probe_program = probe,
                                     .workers = (size_t)judging->jobs,
                                     .absent_tools = absent_tools,
                                     .judged = add_result,
                                     .identified = set_version,
                                     .data = judging };
    judging->no_isolation |= json_is_true(json_object_get(candidate.description, "privileged"));
    if (!probe || !inspection_gather_needs(&inspection, needs, &error) ||
        !judging_world(judging, needs, &inspection.world, &error))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);

    json_t *facts = json_pack("{s:s, s:O, s:s*, s:s}", "command", "probe", "target",
                              json_object_get(candidate.description, "name"), "backend",
                              candidate.backend, "mode", probe_mode_names[candidate.mode]);
    if (!judging_begin(judging, facts, guarantees->len, &error))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    inspection_run(&inspection, &error);
    return judging_end(judging, scorecard_render, error);
}

int command_probe(int argc, char **argv)
{
    g_auto(probe_options) options = { 0 };
    g_auto(judging) judging = { 0 };
    parse(&options, &judging, argc, argv);

    g_autoptr(GError) error = NULL;
    size_t mode = PROBE_WORKSPACE;
    if (options.mode && !choose("--mode", options.mode, probe_mode_names, &mode, &error))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    g_autoptr(json_t) description = describe(&options, &error);
    const struct candidate candidate = { description, NULL, options.backend, mode };
    g_autoptr(GPtrArray) catalogue =
        description && check_mode(&candidate, &error) ? guarantees_load(&error) : NULL;
    if (!catalogue)
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    g_autoptr(GPtrArray) guarantees = select_guarantees(catalogue, mode, &judging, &error);
    if (!guarantees)
        return cli_fail(STATUS_UNJUDGED, "%s", error->message);
    return options.list ? list(guarantees, mode) : run(&options, &judging, candidate, guarantees);
}
