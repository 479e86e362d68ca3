#include "core/approval/hooks.h"

enum {
    EXIT_DENY = 2
};

static bool says(const json_t *object, const char *key, const char *value)
{
    return g_strcmp0(json_get_string(object, key), value) == 0;
}

static bool is_set(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value) && !json_is_false(value);
}

static bool is_blank(const char *text)
{
    return !text || !text[strspn(text, " \t\r\n")];
}

static struct hook_reading denial(const char *reason)
{
    char *text = g_strstrip(g_strdup(is_blank(reason) ? "the hook gave no reason" : reason));
    return (struct hook_reading){ .verdict = HOOK_DENIES, .text = text };
}

static struct hook_reading silence(const char *fault)
{
    return (struct hook_reading){ .verdict = HOOK_SILENT, .fault = fault };
}

static bool has_only(const json_t *object, const char *const *keys)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        if (!g_strv_contains(keys, key))
            return false;
    }
    return true;
}

/* A member that is not understood could be a condition of the allow. */
static bool is_unconditional(const json_t *printed, const json_t *specific)
{
    static const char *const outer[] = { "hookSpecificOutput", "systemMessage",  "continue",
                                         "stopReason",         "suppressOutput", NULL };
    static const char *const middle[] = { "hookEventName", "decision", NULL };
    static const char *const inner[] = { "behavior",           "message",   "updatedInput",
                                         "updatedPermissions", "interrupt", NULL };
    return has_only(printed, outer) && has_only(specific, middle) &&
           has_only(json_object_get(specific, "decision"), inner) &&
           !json_is_false(json_object_get(printed, "continue")) && !is_set(printed, "stopReason") &&
           !is_set(printed, "suppressOutput");
}

static struct hook_reading read_permission_request(const json_t *printed, const json_t *specific)
{
    const json_t *decision = json_object_get(specific, "decision");
    if (!is_set(specific, "decision"))
        return silence(NULL);
    if (!says(specific, "hookEventName", "PermissionRequest"))
        return silence("its hookEventName is not PermissionRequest");
    if (is_set(decision, "updatedInput") || is_set(decision, "updatedPermissions") ||
        is_set(decision, "interrupt"))
        return silence("updatedInput, updatedPermissions and interrupt are not supported");
    if (says(decision, "behavior", "deny"))
        return denial(json_get_string(decision, "message"));
    if (!says(decision, "behavior", "allow"))
        return silence("its behavior is neither allow nor deny");
    if (!is_unconditional(printed, specific))
        return silence("its allow comes with a member that is not supported");
    return (struct hook_reading){ .verdict = HOOK_ALLOWS };
}

static struct hook_reading read_pre_tool_use(const json_t *printed, const json_t *specific)
{
    if (says(printed, "decision", "block"))
        return denial(json_get_string(printed, "reason"));
    if (!is_set(specific, "permissionDecision"))
        return silence(NULL);
    if (!says(specific, "hookEventName", "PreToolUse"))
        return silence("its hookEventName is not PreToolUse");
    if (says(specific, "permissionDecision", "deny"))
        return denial(json_get_string(specific, "permissionDecisionReason"));
    const char *command = json_get_string(json_object_get(specific, "updatedInput"), "command");
    if (says(specific, "permissionDecision", "allow") && command)
        return (struct hook_reading){ .verdict = HOOK_ALLOWS, .text = g_strdup(command) };
    return silence("it can only deny, or allow with an updatedInput that has a command");
}

struct hook_reading hook_read(enum hook_event event, int exit_code, const char *output,
                              const char *errors)
{
    if (exit_code == EXIT_DENY)
        return is_blank(errors) ? silence("it exited with 2 but gave no reason on stderr")
                                : denial(errors);
    if (exit_code != 0)
        return silence("it exited with neither 0 nor 2");
    if (is_blank(output))
        return silence(NULL);
    g_autoptr(json_t) printed = json_loads(output, JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(printed))
        return silence("its output is not one JSON object");
    const json_t *specific = json_object_get(printed, "hookSpecificOutput");
    return event == HOOK_PRE_TOOL_USE ? read_pre_tool_use(printed, specific)
                                      : read_permission_request(printed, specific);
}
