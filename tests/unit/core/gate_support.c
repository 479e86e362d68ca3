#include "tests/unit/core/gate_support.h"

#include <string.h>

#include "core/rules/load.h"
#include "tests/unit/support.h"

static struct profile *profile_for(const char *mode, const char *workspace)
{
    struct profile *profile =
        profile_new(strcmp(mode, "read-only") == 0            ? PROFILE_READ_ONLY
                    : strcmp(mode, "danger-full-access") == 0 ? PROFILE_DANGER_FULL_ACCESS
                    : strcmp(mode, "external-sandbox") == 0   ? PROFILE_EXTERNAL_SANDBOX
                                                              : PROFILE_WORKSPACE);
    profile_remove(profile, BASE_SLASH_TMP, NULL);
    profile_add_workspace_root(profile, workspace);
    if (strcmp(mode, "deny") == 0)
        profile_add_path(profile, "/permatrix-absent/secret", ACCESS_DENY);
    return profile;
}

void gate_world_init(struct gate_world *world, const struct gate_case *row)
{
    const char *cwd = row->cwd ? row->cwd : GATE_WORKSPACE;
    world->rules = ruleset_new();
    world->profile = profile_for(row->mode ? row->mode : "workspace-write", cwd);
    world->context = (struct gate_context){
        .rules = world->rules,
        .profile = world->profile,
        .allow_login_shell = true,
        .additional_permissions_enabled = true,
    };
    world->request = (struct gate_request){
        .shell = "/bin/bash",
        .script = row->script,
        .cwd = cwd,
        .escalation = row->escalation,
        .has_additional_permissions = row->escalation == ESCALATION_ADDITIONAL,
    };
    g_autoptr(GError) error = NULL;
    approval_policy_from_name(row->policy ? row->policy : "on-request", &world->context.policy,
                              &error);
    assert_no_error(error);
    if (row->rules)
        ruleset_load_text(world->rules, &(struct rule_origin){ .path = "test.rules" }, row->rules,
                          strlen(row->rules), NULL, &error);
    assert_no_error(error);
}

void gate_world_clear(struct gate_world *world)
{
    ruleset_free(world->rules);
    profile_free(world->profile);
}

const char *gate_outcome(const struct gate_reading *reading)
{
    static const char *const actions[] = { "refuse", "ask-human", "ask", "run" };
    static const char *const places[] = { "confined", "widened", "open", "free" };
    if (reading->action == GATE_REFUSE)
        return actions[GATE_REFUSE];
    g_autofree char *text =
        g_strjoin(" ", actions[reading->action], places[reading->placement], NULL);
    return g_intern_string(text);
}

void assert_outcomes(const struct gate_world *world, const char *engine, const char *codex)
{
    g_autoptr(gate_verdict) verdict = gate_decide(&world->context, &world->request);
    if (engine && strcmp(gate_outcome(&verdict->engine), engine) != 0)
        fail_msg("%.300s: the engine's outcome is '%s', not '%s'", world->request.script,
                 gate_outcome(&verdict->engine), engine);
    if (codex && strcmp(gate_outcome(&verdict->codex), codex) != 0)
        fail_msg("%.300s: Codex's outcome is '%s', not '%s'", world->request.script,
                 gate_outcome(&verdict->codex), codex);
}

GStrv recording_lines(const char *name)
{
    g_autofree char *path = g_build_filename("tests/recordings", name, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    g_file_get_contents(path, &text, NULL, &error);
    assert_no_error(error);
    return g_strsplit(g_strchomp(text), "\n", 0);
}
