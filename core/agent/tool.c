#include "core/agent/tool.h"

gint64 tool_count(const struct tool_call *call, const char *name, gint64 fallback, gint64 least,
                  gint64 most)
{
    const json_t *value = json_object_get(call->arguments, name);
    gint64 count = value ? json_integer_value(value) : fallback;
    return CLAMP(count, least, most);
}
