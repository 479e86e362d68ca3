#include "check/findings.h"

#include <string.h>

enum {
    LIKEWISE_MAX_LISTED = 12
};

json_t *check_text(const char *text)
{
    return text ? json_string_lossy(text, strlen(text)) : NULL;
}

static char *message_of(const struct problem_found *found)
{
    GString *text = g_string_new(found->message);
    const struct problem_found *before = found;
    size_t listed = 0;
    for (size_t i = 0; i < found->likewise->len && listed < LIKEWISE_MAX_LISTED; i++) {
        const struct problem_found *other = found->likewise->pdata[i];
        if (other->file == before->file && other->line == before->line)
            continue;
        g_string_append(text, listed++ ? ", " : "; likewise ");
        if (other->file != before->file)
            g_string_append_printf(text, "%s:", other->file);
        else if (listed == 1)
            g_string_append(text, found->likewise->len > 1 ? "lines " : "line ");
        g_string_append_printf(text, "%u", other->line);
        before = other;
    }
    if (listed < found->likewise->len)
        g_string_append_printf(text, listed ? " and %zu more" : "; likewise %zu more on this line",
                               found->likewise->len - listed);
    return g_string_free(text, FALSE);
}

static json_t *finding_json(const struct checked_agent *agent, const struct problem_found *found)
{
    const struct try *try = found->tries ? found->tries->pdata[0] : NULL;
    json_t *others = json_array();
    for (size_t i = 0; i < found->likewise->len; i++) {
        const struct problem_found *other = found->likewise->pdata[i];
        json_array_append_new(others,
                              json_pack("{s:o, s:i, s:o*}", "file", check_text(other->file), "line",
                                        other->line, "rule", check_text(other->rule)));
    }
    g_autofree char *message = message_of(found);
    return json_pack("{s:s, s:s, s:o, s:i, s:o, s:o*, s:o*, s:s*, s:i, s:o*, s:s*, s:o, s:O}", "id",
                     problems[found->problem].id, "severity", severity_names[found->severity],
                     "file", check_text(found->file), "line", found->line, "message",
                     check_text(message), "rule", check_text(found->rule), "example",
                     try ? check_text(action_shown(agent->inquiry->arena, &try->action)) : NULL,
                     "observed", try ? reach_names[try->reach] : NULL, "other_ways",
                     try ? found->tries->len - 1 : 0, "fix", check_text(found->fix), "fix_result",
                     found->fix ? found->fix_result : NULL, "likewise", others, "target",
                     json_object_get(agent->selection->metadata, "target"));
}

static int compare_places(const void *left, const void *right)
{
    const struct problem_found *a = *(void *const *)left, *b = *(void *const *)right;
    return strcmp(a->file, b->file) ?: (a->line > b->line) - (a->line < b->line);
}

json_t *check_findings(const struct checked_agent *agent)
{
    GPtrArray *found = agent->inquiry->found;
    g_ptr_array_sort(found, compare_places);
    json_t *findings = json_array();
    for (size_t i = 0; i < found->len; i++)
        json_array_append_new(findings, finding_json(agent, found->pdata[i]));
    findings = agent_hide_secrets(agent, findings);
    /* A path is no secret, whatever it looks like, and tools must be able to open it. */
    for (size_t i = 0; i < found->len; i++)
        json_object_set_new(json_array_get(findings, i), "file",
                            check_text(((const struct problem_found *)found->pdata[i])->file));
    return findings;
}

bool check_repeats(const inquiry *inquiry, const struct settings_file *file,
                   const struct finding *audited)
{
    if (file && audited->hazard <= HAZARD_RULES_DO_NOT_LOAD)
        return inquiry->is_dropped[file->number];
    bool is_seen_too = audited->hazard == HAZARD_ALLOW_INTERPRETER ||
                       audited->hazard == HAZARD_FLAG_POSITION ||
                       audited->hazard == HAZARD_HIDDEN_COMMAND;
    for (size_t i = 0; file && is_seen_too && i < inquiry->every->len; i++) {
        const struct problem_found *found = inquiry->every->pdata[i];
        if (found->severity <= audited->severity && found->file == file->shown &&
            found->line == audited->line)
            return true;
    }
    return false;
}
