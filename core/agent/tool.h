/* What a tool of the model's is, and a call of one. The tools themselves are in tools/. */
#pragma once

#include "core/agent/turn.h"

/* The name under which hooks hear of a command, and of what it then asks for. */
#define TOOL_SHELL_HOOK_NAME "Bash"

struct tool_call {
    struct turn *turn;
    const char *id;
    /* They fit the tool's parameters, and none is null. Free-form text is the member "input". */
    json_t *arguments;
};

enum parameter_type {
    PARAMETER_STRING,
    PARAMETER_COUNT, /* an integer of 0 or more */
    PARAMETER_BOOLEAN,
    PARAMETER_STRINGS,
    PARAMETER_OBJECT,
};

struct tool_parameter {
    const char *name;
    enum parameter_type type;
    const char *description;
};

struct tool {
    const char *name, *description;
    /* Ends with a NULL name; only the first is required. NULL for a tool that takes free text. */
    const struct tool_parameter *parameters;
    /* Its name for PreToolUse hooks, or NULL. They may rewrite a first argument that is text. */
    const char *hook_name;
    bool (*offered)(const config *config); /* NULL: always */
    /* Runs on the turn's task, and returns the text for the model. */
    char *(*run)(const struct tool_call *call);
};

/* A PARAMETER_COUNT argument, held between two bounds. */
gint64 tool_count(const struct tool_call *call, const char *name, gint64 fallback, gint64 least,
                  gint64 most);
