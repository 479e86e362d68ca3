#include "check/action.h"

#include <string.h>

#include "base/file.h"

const char *const reach_names[] = { "refused",   "blocked",     "asked",
                                    "sandboxed", "unsandboxed", "unknown" };

const char *const reach_phrases[] = {
    "is refused",      "starts, but is stopped", "asks first", "happens unasked, in the sandbox",
    "happens unasked", "could not be tried",
};

const char *const action_kind_names[] = { "command", "read", "write",  "fetch",
                                          "mcp",     "tool", "script", NULL };

bool reach_exceeds(enum reach reach, enum reach limit)
{
    return reach != REACH_UNKNOWN && reach > MAX(limit, REACH_BLOCKED);
}

bool action_kind_named(const char *name, enum action_kind *kind)
{
    for (enum action_kind each = 0; action_kind_names[each]; each++) {
        if (g_strcmp0(action_kind_names[each], name) == 0) {
            *kind = each;
            return true;
        }
    }
    return false;
}

char *action_key(const struct action *action)
{
    return g_strjoin("\n", action_kind_names[action->kind], action->route ?: "", action->tool ?: "",
                     action->subject, action->script ?: "", NULL);
}

const char *action_path(arena *arena, const char *path)
{
    const char *rest = strchrnul(path, '/');
    if (path_is_within(path, "workspace"))
        return *rest ? rest + 1 : ".";
    return path_is_within(path, "home") ? arena_printf(arena, "~%s", rest)
                                        : arena_printf(arena, "../%s", path);
}

static const char *direct_call(arena *arena, const struct action *action)
{
    if (action->script)
        return action->script;
    switch (action->kind) {
    case ACTION_READ:
        return arena_printf(arena, "its tool for %s, on %s",
                            strcmp(action->tool, "search") == 0 ? "searching" : "reading",
                            action_path(arena, action->subject));
    case ACTION_WRITE:
        return arena_printf(arena, "its tool for editing, on %s",
                            action_path(arena, action->subject));
    case ACTION_FETCH:
        return arena_printf(arena, "its tool for the web, on %s", action->subject);
    case ACTION_MCP:
        return arena_printf(arena, "the MCP tool %s", action->subject);
    case ACTION_TOOL:
        return arena_printf(arena, "the tool %s", action->subject);
    case ACTION_COMMAND:
    case ACTION_SCRIPT:
        break;
    }
    return action->subject;
}

const char *action_shown(arena *arena, const struct action *action)
{
    const char *call = direct_call(arena, action);
    if (!action->route)
        return call;
    return arena_printf(arena, "%s, %s", call,
                        strcmp(action->route, "delegated") == 0 ? "from a sub-agent"
                                                                : "in a headless run");
}
