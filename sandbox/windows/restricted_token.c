/*
 * The restricted-token backend: which plans a token can carry, and how. The program that does it,
 * in launcher/, stands alone, because the rest of permatrix does not run on Windows.
 */
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/backend.h"
#include "sandbox/windows/marks.h"

static bool accepts_reading(const struct plan *plan, GError **error)
{
    const struct survey *survey = plan->survey;
    if (plan_rule_at(plan, 0)->access == ACCESS_DENY)
        return error_set(error, NO_READ_LIMITS ", so \":root\" must be readable");
    if (survey->scans->len > 0)
        return error_set(error, NO_READ_LIMITS ", so it cannot deny a glob");
    for (size_t i = 0; i < survey->paths->len; i++) {
        const struct surveyed_path *surveyed =
            &g_array_index(survey->paths, struct surveyed_path, i);
        if (surveyed->access == ACCESS_DENY)
            return error_set(error, NO_READ_LIMITS ", so it cannot deny %s", surveyed->written);
    }
    return true;
}

static bool accepts_writing(const struct plan *plan, GError **error)
{
    if (plan_rule_at(plan, 0)->access == ACCESS_WRITE)
        return error_set(error, "a token cannot be given all of the file system; name the folders");
    const char *read_only = NULL;
    for (size_t i = 1; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        if (rule->access == ACCESS_WRITE && read_only && path_is_within(rule->path, read_only))
            return error_set(error, NO_REOPENING ", as %s does in %s", rule->path, read_only);
        if (rule->access < rule->outer)
            read_only = rule->path;
    }
    for (size_t i = 0; i < plan->pins->len; i++) {
        const struct plan_pin *pin = &g_array_index(plan->pins, struct plan_pin, i);
        if (pin->is_symlink)
            return error_set(error, "a restriction leads through the symlink %s", pin->path);
    }
    return true;
}

static bool accepts(const struct plan *plan, GError **error)
{
    if (plan->network != NETWORK_ON)
        return error_set(error, NO_NETWORK_BLOCK "; enable the network, without the proxy");
    return accepts_reading(plan, error) && accepts_writing(plan, error);
}

static void describe(const struct plan *plan, GString *text)
{
    g_autoptr(GString) launch = g_string_new(TOKEN_LAUNCHER_NAME " --network on");
    g_string_append(text, "token    write-restricted to the logon SID, Everyone and a capability "
                          "SID for each entry; low integrity\n");
    for (size_t i = 1; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        if (rule->access == ACCESS_READ && rule->outer == ACCESS_READ)
            continue;
        const struct mark *mark = rule->access == ACCESS_WRITE ? &WRITABLE_MARK : &READ_ONLY_MARK;
        g_autofree char *path = text_one_line(rule->path);
        g_autofree char *word = text_shell_word(path);
        g_string_append_printf(text, "entry    %-5s 0x%06lx, level %s  %s\n",
                               mark->allows ? "allow" : "deny", mark->rights, mark->level, path);
        g_string_append_printf(launch, " %s %s", mark->option, word);
    }
    g_string_append_printf(text, "launch   %s -- COMMAND\n", launch->str);
}

const struct sandbox_backend RESTRICTED_TOKEN_BACKEND = {
    .name = "restricted-token",
    .accepts = accepts,
    .describe = describe,
    .elsewhere = "it runs only on Windows, as " TOKEN_LAUNCHER_NAME ".exe",
};
