#include "check/check.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/version.h"
#include "check/audit/render.h"
#include "check/findings.h"

enum {
    CHECK_FORMAT = 1
};

void check_ask(void *data)
{
    inquiry *inquiry = data;
    inquiry_restart(inquiry);
    judge_loading(inquiry);
    if (!inquiry->is_stopped)
        judge_settings(inquiry);
    if (inquiry->is_stopped)
        return;
    judge_rules(inquiry);
    judge_hooks(inquiry);
    judge_questions(inquiry);
    judge_expectations(inquiry);
    judge_overrides(inquiry);
    judge_loosening(inquiry);
    judge_remedies(inquiry);
}

static json_t *files_json(const inquiry *inquiry)
{
    json_t *files = json_array();
    for (size_t i = 0; i < inquiry->settings->files->len; i++) {
        const struct settings_file *file = inquiry->settings->files->pdata[i];
        g_autofree char *digest =
            g_compute_checksum_for_string(G_CHECKSUM_SHA256, file->document->text, -1);
        const char *state = inquiry->is_dropped[i]    ? "not loaded"
                            : inquiry->is_in_force[i] ? "loaded"
                                                      : "read";
        json_array_append_new(files,
                              json_pack("{s:o, s:s, s:s, s:s}", "path",
                                        json_string_lossy(file->shown, strlen(file->shown)),
                                        "layer", file->layer, "state", state, "sha256", digest));
    }
    return files;
}

static json_t *guards_json(const inquiry *inquiry)
{
    static const char *const standings[] = { "holds", "evaded", "dead", "untested", "too-wide" };
    static const char *const plurals[] = { "hold", "evaded", "dead", "untested", "too_wide" };
    json_t *guards = json_array(), *counts = json_object();
    size_t by_kind[GUARD_SETTING] = { 0 }, by_standing[STANDINGS] = { 0 };
    for (size_t i = 0; i < inquiry->settings->guards->len; i++) {
        const struct guard *guard = inquiry->settings->guards->pdata[i];
        const struct guard_report *report = &inquiry->reports[i];
        if (guard->kind == GUARD_SETTING)
            continue;
        by_kind[guard->kind]++;
        by_standing[report->standing]++;
        json_array_append_new(
            guards, json_pack("{s:o, s:i, s:s, s:o, s:s, s:o*}", "file",
                              check_text(guard->file->shown), "line", guard->line, "kind",
                              guard_kind_name(guard), "text", check_text(guard->text), "standing",
                              standings[report->standing], "reason", check_text(report->reason)));
    }
    for (enum standing standing = 0; standing < STANDINGS; standing++)
        json_object_set_new(counts, plurals[standing],
                            json_integer((json_int_t)by_standing[standing]));
    json_object_set_new(counts, "accepted", json_integer(inquiry->accepted->len));
    return json_pack(
        "{s:I, s:I, s:I, s:o, s:o}", "rules", (json_int_t)by_kind[GUARD_RULE], "hooks",
        (json_int_t)by_kind[GUARD_HOOK], "tries",
        (json_int_t)(tries_metadata(inquiry->tries) ? tries_all(inquiry->tries)->len : 0), "counts",
        counts, "guards", guards);
}

static json_t *agent_json(const struct checked_agent *agent)
{
    const inquiry *inquiry = agent->inquiry;
    json_t *accepted = json_array(), *facts = json_array();
    for (size_t i = 0; i < inquiry->accepted->len; i++) {
        const struct acceptance *each = inquiry->accepted->pdata[i];
        json_array_append_new(accepted, json_pack("{s:s, s:s, s:s}", "id", each->id, "rule",
                                                  each->rule, "reason", each->reason));
    }
    json_t *guards = guards_json(inquiry);
    json_int_t hooks = json_integer_value(json_object_get(guards, "hooks"));
    if (json_array_size(inquiry->facts) > 0)
        json_array_append_new(facts, json_string("project trusted"));
    if (hooks > 0)
        json_array_append_new(facts,
                              json_sprintf("%lld hook%s", (long long)hooks, hooks == 1 ? "" : "s"));
    json_array_extend(facts, inquiry->facts);
    json_t *object = agent_identity(agent);
    json_object_update_new(guards,
                           json_pack("{s:o, s:O, s:O, s:o, s:o*}", "facts", facts, "questions",
                                     inquiry->answers, "untried", inquiry->untried, "accepted",
                                     accepted, "fault", check_text(inquiry->fault)));
    json_object_set_new(object, "files", files_json(inquiry));
    json_object_update_new(object, agent_hide_secrets(agent, guards));
    return object;
}

static void mark_too_wide(inquiry *inquiry, const struct guard *guard,
                          const struct finding *audited)
{
    struct guard_report *report = &inquiry->reports[guard->number];
    if (guard->kind == GUARD_RULE && !guard_restricts(guard) &&
        report->standing == STANDING_HOLDS && audited->severity <= SEVERITY_WARNING &&
        g_str_has_prefix(hazards[audited->hazard].id, "allow-"))
        *report = (struct guard_report){ .standing = STANDING_TOO_WIDE };
}

/* Codex's files have a static analysis of their own. Those that do not load are known already. */
static void add_audit(json_t *findings, const struct check_request *request,
                      const struct checked_agent *agent)
{
    const settings *settings = agent->inquiry->settings;
    if (!json_is_true(json_object_get(settings->profile, "is_audited")) ||
        settings->files->len == 0)
        return;
    const char *nowhere = request->choice.project_only ? "/dev" : NULL;
    g_autoptr(json_t) project = check_text(settings->tree->project);
    g_autoptr(GString) trust = g_string_new("projects={");
    json_append(trust, project);
    g_string_append(trust, "={trust_level=\"trusted\"}}");
    const struct config_request config = { .home = nowhere,
                                           .system_folder = nowhere,
                                           .cwd = settings->tree->project,
                                           .assignments = (char *[]){ trust->str, NULL },
                                           .bypass_hook_trust = true };
    g_autoptr(audit) audit = audit_run(&config, NULL, NULL);
    if (!audit)
        return;
    audit_conclude(audit);
    g_autoptr(json_t) found = audit_findings(audit);
    size_t i;
    json_t *finding;
    json_array_foreach (found, i, finding) {
        const struct finding *own = audit->findings->pdata[i];
        const char *path = tree_world_path(settings->tree, own->path);
        const struct settings_file *file = path ? settings_find(settings, path) : NULL;
        const char *rule = json_get_string(finding, "message");
        for (size_t number = settings->guards->len; number-- > 0;) {
            const struct guard *guard = settings->guards->pdata[number];
            if (guard->file != file || guard->line != own->line)
                continue;
            rule = guard->text;
            mark_too_wide(agent->inquiry, guard, own);
        }
        if (check_repeats(agent->inquiry, file, own) ||
            inquiry_accept(agent->inquiry, hazards[own->hazard].id, rule))
            continue;
        json_object_set_new(finding, "rule", agent_hide_secrets(agent, check_text(rule)));
        if (file)
            json_object_set_new(finding, "file", check_text(file->shown));
        json_object_set(finding, "target", json_object_get(agent->selection->metadata, "target"));
        json_array_append(findings, finding);
    }
}

static enum severity severity_of(const json_t *finding)
{
    enum severity severity = 0;
    while (strcmp(severity_names[severity], json_get_string(finding, "severity")) != 0)
        severity++;
    return severity;
}

/* An entry that accepts nothing would accept the finding unseen if it came back. */
static void report_unused(const GPtrArray *agents)
{
    inquiry *first = ((const struct checked_agent *)agents->pdata[0])->inquiry;
    for (size_t i = 0; i < first->expectations->accepted->len; i++) {
        const struct acceptance *each = first->expectations->accepted->pdata[i];
        bool is_used = strcmp(each->id, problems[PROBLEM_LOOSENED].id) == 0 && !first->earlier;
        for (size_t j = 0; j < agents->len; j++) {
            const inquiry *inquiry = ((const struct checked_agent *)agents->pdata[j])->inquiry;
            is_used |= inquiry->fault || g_ptr_array_find(inquiry->accepted, each, NULL);
        }
        if (!is_used)
            inquiry_report(first,
                           (struct problem_found){
                               PROBLEM_ACCEPT_UNUSED, SEVERITY_NOTE, each->path, each->line,
                               .message = arena_printf(first->arena, "no %s finding is about %s",
                                                       each->id, each->rule) });
    }
}

bool check_settle(const struct checked_agent *agent, void (*ask)(void *data), void *data,
                  GError **error)
{
    inquiry *inquiry = agent->inquiry;
    g_autoptr(GError) fault = NULL;
    if (!agent->absence && tries_settle(inquiry->tries, ask, data, &fault))
        return true;
    if (fault && fault->code == EINTR)
        return error_set(error, "%s", fault->message);
    inquiry_restart(inquiry);
    inquiry->fault =
        agent->absence
            ?: arena_text(inquiry->arena, g_strdup(fault ? fault->message : "the run broke off"));
    return true;
}

json_t *check_run(const struct check_request *request, const GPtrArray *agents,
                  enum severity lowest, GError **error)
{
    for (size_t i = 0; i < agents->len; i++) {
        const struct checked_agent *agent = agents->pdata[i];
        if (!check_settle(agent, check_ask, agent->inquiry, error))
            return NULL;
    }
    g_autoptr(json_t) audited = json_array();
    for (size_t i = 0; i < agents->len; i++)
        add_audit(audited, request, agents->pdata[i]);
    report_unused(agents);
    json_t *described = json_array(), *shown = json_array(), *counts = json_object();
    g_autoptr(json_t) findings = json_array();
    for (size_t i = 0; i < agents->len; i++) {
        json_array_append_new(described, agent_json(agents->pdata[i]));
        g_autoptr(json_t) own = check_findings(agents->pdata[i]);
        json_array_extend(findings, own);
    }
    json_array_extend(findings, audited);
    for (enum severity severity = 0; severity < SEVERITIES; severity++) {
        json_int_t count = 0;
        size_t i;
        json_t *finding;
        json_array_foreach (findings, i, finding) {
            count += severity_of(finding) == severity;
            if (severity_of(finding) == severity && severity <= lowest)
                json_array_append(shown, finding);
        }
        json_object_set_new(counts, severity_names[severity], json_integer(count));
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *checked = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    const inquiry *first = ((const struct checked_agent *)agents->pdata[0])->inquiry;
    return json_pack("{s:i, s:s, s:s, s:o, s:s*, s:o, s:o, s:o}", "format", CHECK_FORMAT,
                     "permatrix", PERMATRIX_VERSION, "checked", checked, "project",
                     check_text(first->settings->tree->project), "against",
                     first->earlier ? first->earlier->tree->revision : NULL, "agents", described,
                     "counts", counts, "findings", shown);
}

enum run_status check_status(const json_t *report, enum severity lowest)
{
    for (enum severity severity = 0; severity <= lowest; severity++) {
        if (json_integer_value(
                json_object_get(json_object_get(report, "counts"), severity_names[severity])))
            return RUN_DIFFERS;
    }
    size_t i;
    json_t *agent;
    json_array_foreach (json_object_get(report, "agents"), i, agent) {
        if (json_object_get(agent, "fault"))
            return RUN_UNJUDGED;
    }
    return RUN_CONFORMS;
}

char *check_render_sarif(const json_t *report)
{
    sarif *sarif = sarif_new();
    audit_add_sarif_rules(sarif, problems, PROBLEMS);
    audit_add_sarif_rules(sarif, hazards, HAZARDS);
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, "findings"), i, finding)
        sarif_add_result(sarif, finding, json_get_string(finding, "observed"));
    return sarif_finish(sarif);
}
