#include "core/agent/tools/tools.h"

#include "base/error.h"
#include "core/agent/tools/apply_patch.h"
#include "core/approval/hooks.h"

static const struct tool *const TOOLS[] = {
    &TOOL_EXEC_COMMAND,
    &TOOL_WRITE_STDIN,
    &TOOL_APPLY_PATCH,
    &TOOL_REQUEST_PERMISSIONS,
};

static const struct {
    const char *schema, *wanted;
} TYPES[] = {
    [PARAMETER_STRING] = { "string", "a string" },
    [PARAMETER_COUNT] = { "integer", "an integer of 0 or more" },
    [PARAMETER_BOOLEAN] = { "boolean", "true or false" },
    [PARAMETER_STRINGS] = { "array", "a list of strings" },
    [PARAMETER_OBJECT] = { "object", "an object" },
};

static bool is_offered(const struct tool *tool, const config *config)
{
    return !tool->offered || tool->offered(config);
}

static json_t *define(const struct tool *tool)
{
    if (!tool->parameters)
        return json_pack("{ss ss ss}", "type", "custom", "name", tool->name, "description",
                         tool->description);
    json_t *properties = json_object();
    for (const struct tool_parameter *parameter = tool->parameters; parameter->name; parameter++) {
        json_t *items =
            parameter->type == PARAMETER_STRINGS ? json_pack("{ss}", "type", "string") : NULL;
        json_object_set_new(properties, parameter->name,
                            json_pack("{ss ss so*}", "type", TYPES[parameter->type].schema,
                                      "description", parameter->description, "items", items));
    }
    return json_pack("{ss ss ss sb s{ss so s[s]}}", "type", "function", "name", tool->name,
                     "description", tool->description, "strict", false, "parameters", "type",
                     "object", "properties", properties, "required", tool->parameters[0].name);
}

char *tools_advertise(const config *config)
{
    /* Every request repeats them, so each is written out only once. */
    static GString *definitions[G_N_ELEMENTS(TOOLS)];
    GString *text = g_string_new("\"tools\":[");
    const char *separator = "";
    for (size_t i = 0; i < G_N_ELEMENTS(TOOLS); i++) {
        if (!definitions[i]) {
            g_autoptr(json_t) definition = define(TOOLS[i]);
            json_append(definitions[i] = g_string_new(NULL), definition);
        }
        if (is_offered(TOOLS[i], config)) {
            g_string_append(g_string_append(text, separator), definitions[i]->str);
            separator = ",";
        }
    }
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

static bool is_free_form(const json_t *item)
{
    return g_strcmp0(json_get_string(item, "type"), "custom_tool_call") == 0;
}

const char *tools_call_id(const json_t *item)
{
    bool is_call =
        is_free_form(item) || g_strcmp0(json_get_string(item, "type"), "function_call") == 0;
    return is_call ? json_get_string(item, "call_id") : NULL;
}

static bool has_type(const json_t *value, enum parameter_type type)
{
    switch (type) {
    case PARAMETER_STRING:
        return json_is_string(value);
    case PARAMETER_COUNT:
        return json_is_integer(value) && json_integer_value(value) >= 0;
    case PARAMETER_BOOLEAN:
        return json_is_boolean(value);
    case PARAMETER_STRINGS:
        for (size_t i = 0; i < json_array_size(value); i++) {
            if (!json_is_string(json_array_get(value, i)))
                return false;
        }
        return json_is_array(value);
    case PARAMETER_OBJECT:
        return json_is_object(value);
    }
    return false;
}

/* Drops nulls, which some models write for what they leave out. */
static bool check_arguments(const struct tool *tool, json_t *arguments, GError **error)
{
    for (const struct tool_parameter *parameter = tool->parameters; parameter->name; parameter++) {
        const json_t *value = json_object_get(arguments, parameter->name);
        if (parameter != tool->parameters && (!value || json_is_null(value)))
            json_object_del(arguments, parameter->name);
        else if (!has_type(value, parameter->type))
            return error_set(error, "%s must be %s", parameter->name,
                             TYPES[parameter->type].wanted);
    }
    return true;
}

static json_t *read_arguments(const struct tool *tool, const json_t *item, GError **error)
{
    json_t *text = json_object_get(item, tool->parameters ? "arguments" : "input");
    if (!json_is_string(text) || strlen(json_string_value(text)) != json_string_length(text)) {
        error_set(error, "they must be a string without NUL");
        return NULL;
    }
    if (!tool->parameters)
        return json_pack("{sO}", "input", text);
    json_error_t fault;
    g_autoptr(json_t) arguments =
        json_loads(json_string_value(text), JSON_REJECT_DUPLICATES, &fault);
    if (!arguments) {
        error_set(error, "%s", fault.text);
        return NULL;
    }
    return check_arguments(tool, arguments, error) ? g_steal_pointer(&arguments) : NULL;
}

/* NULL if the call may go on, perhaps rewritten. */
static char *consult_hooks(const struct tool *tool, const struct tool_call *call)
{
    const char *key = tool->parameters ? tool->parameters[0].name : "input";
    const char *command = json_get_string(call->arguments, key);
    g_autoptr(json_t) input =
        command ? json_pack("{ss}", "command", command) : json_incref(call->arguments);
    const struct tool_use use = { call->id, tool->hook_name, input };
    g_autofree char *text = NULL;
    switch (hooks_judge_use(&call->turn->approvals, call->turn->task, &use, &text)) {
    case HOOK_DENIES:
        return g_strconcat("Command blocked by PreToolUse hook: ", text, NULL);
    case HOOK_ALLOWS:
        if (!command)
            return g_strdup("Command blocked by PreToolUse hook: this call cannot be rewritten");
        json_object_set_new(call->arguments, key, rpc_text(text));
        break;
    case HOOK_SILENT:
        break;
    }
    return task_is_cancelled(call->turn->task) ? g_strdup("the turn was interrupted") : NULL;
}

static const struct tool *find_tool(const config *config, const json_t *item)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TOOLS); i++) {
        if (g_strcmp0(TOOLS[i]->name, json_get_string(item, "name")) == 0 &&
            is_free_form(item) == !TOOLS[i]->parameters && is_offered(TOOLS[i], config))
            return TOOLS[i];
    }
    return NULL;
}

static char *run_call(struct turn *turn, const json_t *item)
{
    const struct tool *tool = find_tool(turn->thread->config, item);
    if (!tool)
        return g_strconcat("unsupported call: ", json_get_string(item, "name"), NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) arguments = read_arguments(tool, item, &error);
    if (error)
        return g_strconcat("failed to parse function arguments: ", error->message, NULL);
    const struct tool_call call = { turn, tools_call_id(item), arguments };
    char *refusal = tool->hook_name ? consult_hooks(tool, &call) : NULL;
    return refusal ? refusal : tool->run(&call);
}

json_t *tools_run(struct turn *turn, const json_t *item)
{
    g_autofree char *output = run_call(turn, item);
    return json_pack("{ss sO so}", "type",
                     is_free_form(item) ? "custom_tool_call_output" : "function_call_output",
                     "call_id", json_object_get(item, "call_id"), "output", rpc_text(output));
}
