/* The tools that the model may call. Each is a struct tool in a file of its name. */
#pragma once

#include "core/agent/turn.h"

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

extern const struct tool TOOL_EXEC_COMMAND, TOOL_WRITE_STDIN, TOOL_REQUEST_PERMISSIONS;

/* The members of a model request that offer the tools, as JSON text. */
char *tools_advertise(const config *config);

/* The call_id of a model's output item, or NULL if the item is no call. */
const char *tools_call_id(const json_t *item);

/* Carries out a call, and returns the input item that answers it. */
json_t *tools_run(struct turn *turn, const json_t *item);

/* A PARAMETER_COUNT argument, held between two bounds. */
gint64 tool_count(const struct tool_call *call, const char *name, gint64 fallback, gint64 least,
                  gint64 most);
