/* Selecting a sandbox and its guarantees. */
#include "harness/selection.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/text.h"
#include "harness/install.h"
#include "harness/probe/embedded_probe.h"
#include "harness/probe/sandbox_file.h"

enum {
    PROBE_PROGRAM_MAX_BYTES = 64 * 1024 * 1024,
    PATIENCE_S = 600, /* a run of the probe has shorter limits of its own */
};

/* Appended, so that the system's copy wins over a version manager's shim, which needs its home. */
static bool add_tool(program_needs *needs, const char *name, GError **error)
{
    g_autofree char *found = g_find_program_in_path(name);
    if (found && program_is_on_path(name, needs->path->str))
        return true;
    g_autofree char *real = program_add(needs, name, error);
    if (!real)
        return false;
    g_autofree char *folder = g_path_get_dirname(real);
    g_string_append_printf(needs->path, ":%s", folder);
    return true;
}

static void add_tools(program_needs *needs, const struct guarantee *guarantee, const char *key,
                      GPtrArray *absent)
{
    g_auto(GStrv) tools = guarantee_list(guarantee, key);
    for (char **tool = tools; *tool; tool++) {
        if (!add_tool(needs, *tool, NULL))
            g_ptr_array_add(absent, g_strdup(*tool));
    }
}

static bool prepare(selection *selection, const char *program, program_needs *needs,
                    struct runner_spec *spec, GError **error)
{
    /* A traced world refuses or repairs the very calls that probes make, and a sandbox would get
     * the credit. */
    g_autofree char *tracing = spec->world->kind == WORLD_ISOLATED ? world_explain_tracing() : NULL;
    if (tracing) {
        g_set_error(error, PERMATRIX_ERROR, ENOTSUP,
                    "probes need a world with namespaces: %s\n"
                    "On a machine that is itself disposable, --no-isolation runs them on the host.",
                    tracing);
        return false;
    }
    const json_t *description = selection->description;
    g_auto(GStrv) helpers = json_to_strv(json_object_get(description, "helpers"));
    for (char **helper = helpers; *helper; helper++) {
        if (!add_tool(needs, *helper, error)) {
            g_prefix_error(error, "%s cannot run: ", json_get_string(description, "name"));
            return false;
        }
    }
    g_auto(GStrv) exposed = json_to_strv(json_object_get(description, "expose"));
    for (char **path = exposed; *path; path++) {
        if (!program_expose(needs, *path, error))
            return false;
    }
    struct probe_plan *plan = &selection->probe;
    g_ptr_array_set_size(plan->absent_tools, 0);
    for (size_t i = 0; i < spec->cases->len; i++) {
        add_tools(needs, spec->cases->pdata[i], "needs", plan->absent_tools);
        add_tools(needs, spec->cases->pdata[i], "helpers", plan->absent_tools);
    }
    g_snprintf(plan->prefix, sizeof plan->prefix, "permatrix-%08x-", g_random_int());
    plan->target.program = program;
    plan->world = spec->world;
    plan->path = needs->path->str;
    spec->patience_s = PATIENCE_S;
    return true;
}

static json_t *describe(selection *selection, GError **error)
{
    if (selection->wrap) {
        json_t *description = sandbox_file_from_command(selection->wrap, error);
        g_prefix_error(error, "--wrap: ");
        return description;
    }
    g_autofree char *name =
        g_strdup(selection->sandbox_name ? selection->sandbox_name : "permatrix");
    selection->version = install_cut_version(name);
    return sandbox_file_load(name, error);
}

static bool choose_mode(const selection *selection, enum probe_mode *mode, GError **error)
{
    const char *name = selection->mode ? selection->mode : probe_mode_names[PROBE_WORKSPACE];
    for (*mode = 0; *mode < PROBE_MODES && strcmp(probe_mode_names[*mode], name) != 0;)
        ++*mode;
    if (*mode == PROBE_MODES) {
        g_autofree char *advice = text_suggest(name, probe_mode_names);
        return error_set(error, "--mode cannot be '%s'; %s", name, advice);
    }
    if (sandbox_has_mode(selection->description, *mode))
        return true;
    g_auto(GStrv) modes = json_to_strv(json_object_get(selection->description, "modes"));
    g_autofree char *list = g_strjoinv(", ", modes);
    return error_set(error, "%s cannot be probed in %s, only in: %s",
                     json_get_string(selection->description, "name"), name, list);
}

static GBytes *read_probe_program(const char *path, GError **error)
{
    if (!path)
        return embedded_probe_program();
    GString *bytes = file_read_bounded(path, PROBE_PROGRAM_MAX_BYTES, error);
    return bytes ? g_string_free_to_bytes(bytes) : NULL;
}

static void add_claims(json_t *description, const char *const *more)
{
    g_autoptr(json_t) added = json_from_strv(more);
    json_t *claims = json_object_get(description, "claims");
    if (claims)
        json_array_extend(claims, added);
    else
        json_object_set(description, "claims", added);
}

/* A slip in a claim would leave guarantees out unseen. */
static bool check_claim(const GPtrArray *guarantees, const char *glob, GError **error)
{
    const char *list = glob_next_list(glob);
    g_auto(GStrv) choices = list ? glob_split_list(glob, list) : NULL;
    for (char **choice = choices; choice && *choice; choice++) {
        if (!check_claim(guarantees, *choice, error))
            return false;
    }
    for (size_t i = 0; i < guarantees->len; i++) {
        if (guarantee_is_named(guarantees->pdata[i], glob))
            return true;
    }
    return error_set(
        error, "the claim '%s' matches no guarantee; 'permatrix probe --list' names them", glob);
}

bool selection_load_guarantees(selection *selection, GError **error)
{
    struct probe_plan *plan = &selection->probe;
    const json_t *description = selection->description = describe(selection, error);
    if (description && selection->claims)
        add_claims(selection->description, (const char *const *)selection->claims);
    if (!description || !choose_mode(selection, &plan->target.mode, error) ||
        !selection_describe(selection, json_get_string(description, "name"), error))
        return false;
    plan->target.description = description;
    plan->target.backend = selection->backend;
    plan->absent_tools = g_ptr_array_new_with_free_func(g_free);
    plan->probe_program = read_probe_program(selection->probe_program, error);
    if (plan->probe_program)
        selection->guarantees =
            guarantees_load((const char *const *)selection->case_folders, error);
    if (!selection->guarantees)
        return false;
    g_auto(GStrv) claims = json_to_strv(json_object_get(description, "claims"));
    for (char **claim = claims; *claim; claim++) {
        if (!check_claim(selection->guarantees, *claim + (**claim == '!'), error))
            return false;
    }

    json_object_update_new(selection->metadata, json_pack("{s:s, s:s}", "command", "probe", "mode",
                                                          probe_mode_names[plan->target.mode]));
    selection->kind = &guarantee_kind;
    selection->context = plan;
    selection->prepare = prepare;
    selection->cases = g_ptr_array_new();
    for (size_t i = 0; i < selection->guarantees->len; i++) {
        struct guarantee *guarantee = selection->guarantees->pdata[i];
        if (guarantee->demands[plan->target.mode] != DEMAND_NONE)
            g_ptr_array_add(selection->cases, guarantee);
        else
            g_ptr_array_add(selection->other_ids, g_strdup(guarantee->id));
    }
    return true;
}
