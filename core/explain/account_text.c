#include <string.h>

#include "base/text.h"
#include "core/explain/account.h"

enum {
    LABEL_WIDTH = 13,
    MAX_COMMAND_CHARACTERS = 200
};

/* What the account's names mean. */
static const char *const PHRASES[][2] = {
    { "arguments", "the call's arguments are not allowed" },
    { "forced-removal", "forced removal" },
    { "too-deep", "wrapped or nested too deeply to tell what it runs" },
    { "escalation", "it asks for more than the sandbox gives" },
    { "untrusted", "the policy asks about every command that no rule allows" },
    { "no-sandbox", "this platform has no sandbox" },
    { "sandbox", "inside the sandbox" },
    { "widened", "inside the sandbox, with the additional permissions" },
    { "open-writes", "able to write anywhere but the denied paths" },
    { "unsandboxed", "without a sandbox" },
    { "never", "not retried" },
    { "ask", "retried without the sandbox, if a question about that is approved" },
    { "unasked", "retried without the sandbox, with no further question" },
    { "hook", "the PermissionRequest hooks, then " },
    { "guardian", "Guardian" },
    { "user", "the user" },
};

static const char *phrase(const json_t *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PHRASES); i++) {
        if (g_strcmp0(json_string_value(name), PHRASES[i][0]) == 0)
            return PHRASES[i][1];
    }
    return NULL;
}

static G_GNUC_PRINTF(3, 4) void add_line(GString *text, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *shown = text_one_line(line);
    g_string_append_printf(text, "%-*s%s\n", LABEL_WIDTH, label, shown);
}

static char *command_text(const json_t *words)
{
    g_auto(GStrv) argv = json_to_strv(words);
    g_autofree char *command = text_shell_command((const char *const *)argv);
    if (g_utf8_strlen(command, -1) <= MAX_COMMAND_CHARACTERS)
        return g_steal_pointer(&command);
    *g_utf8_offset_to_pointer(command, MAX_COMMAND_CHARACTERS) = '\0';
    return g_strconcat(command, "...", NULL);
}

static void add_command(GString *text, const char *label, const json_t *words)
{
    g_autofree char *command = command_text(words);
    add_line(text, label, "%s", *command ? command : "(the script)");
}

static char *rule_place(const json_t *rule)
{
    return g_strdup_printf("%s:%d", json_get_string(rule, "file"),
                           (int)json_integer_value(json_object_get(rule, "line")));
}

static void add_rule(GString *text, const json_t *rule)
{
    g_autoptr(GString) details = g_string_new(NULL);
    json_append(details, json_object_get(rule, "pattern"));
    if (json_get_string(rule, "justification"))
        g_string_append_printf(details, " \"%s\"", json_get_string(rule, "justification"));
    if (json_is_true(json_object_get(rule, "symlinked")))
        g_string_append(details, " (Codex skips this symlinked file)");
    g_autofree char *place = rule_place(rule);
    add_line(text, "", "  %s by %s %s", json_get_string(rule, "decision"), place, details->str);
}

static void add_setting(GString *text, const char *label, const json_t *setting)
{
    add_line(text, label, "%s (%s)", json_get_string(setting, "value"),
             json_get_string(setting, "from"));
}

static void add_segments(GString *text, const json_t *account)
{
    const json_t *segments = json_object_get(account, "segments"), *segment, *rule;
    size_t i, j;
    json_array_foreach (segments, i, segment) {
        add_command(text, i > 0 ? "" : "Segments", json_object_get(segment, "words"));
        if (!json_is_true(json_object_get(account, "plain")))
            add_line(text, "",
                     "  the script cannot be split, so this is all that Codex's rules see");
        const json_t *rules = json_object_get(segment, "rules");
        json_array_foreach (rules, j, rule)
            add_rule(text, rule);
        const char *danger = phrase(json_object_get(segment, "danger"));
        if (json_array_size(rules) == 0)
            add_line(text, "", "  no rule matches%s%s", danger ? "; " : "", danger ? danger : "");
    }
}

static void add_tightenings(GString *text, const json_t *account)
{
    const json_t *item;
    size_t i;
    json_array_foreach (json_object_get(account, "found"), i, item) {
        add_command(text, i > 0 ? "" : "Also found", json_object_get(item, "words"));
        if (json_is_object(json_object_get(item, "rule")))
            add_rule(text, json_object_get(item, "rule"));
        else
            add_line(text, "", "  %s", phrase(json_object_get(item, "danger")));
    }
    json_array_foreach (json_object_get(account, "withdrawn"), i, item) {
        add_command(text, i > 0 ? "" : "Not allowed", json_object_get(item, "words"));
        add_line(text, "", "  %s", json_get_string(item, "why"));
    }
}

static char *decision_text(const json_t *reading)
{
    const char *decision = json_get_string(reading, "decision");
    const json_t *rule = json_object_get(reading, "rule");
    if (json_is_object(rule)) {
        g_autofree char *place = rule_place(rule);
        return g_strdup_printf("%s: the %s rule at %s", decision, json_get_string(rule, "decision"),
                               place);
    }
    const char *cause = phrase(json_object_get(reading, "cause"));
    return g_strjoin(": ", decision, cause, NULL);
}

static void add_outcome(GString *text, const json_t *account)
{
    g_autofree char *decision = decision_text(account);
    add_line(text, "Decision", "%s", decision);
    if (json_get_string(account, "refusal"))
        add_line(text, "Model hears", "%s", json_get_string(account, "refusal"));
    const json_t *asks = json_object_get(account, "asks");
    const char *first = phrase(json_array_get(asks, 0)), *second = phrase(json_array_get(asks, 1));
    if (first)
        add_line(text, "Asks", "%s%s", first, second ? second : "");
    if (json_is_array(json_object_get(account, "amendment")))
        add_command(text, "Offers rule", json_object_get(account, "amendment"));
    const char *placement = phrase(json_object_get(account, "placement"));
    if (placement)
        add_line(text, "Runs", "%s%s", placement, first ? ", once approved" : "");
    if (json_get_string(account, "retry"))
        add_line(text, "If denied", "%s", phrase(json_object_get(account, "retry")));
}

static void add_codex(GString *text, const json_t *account)
{
    const json_t *codex = json_object_get(account, "codex");
    static const char *const compared[] = { "decision", "asks", "placement" };
    bool agrees = true;
    for (size_t i = 0; i < G_N_ELEMENTS(compared); i++)
        agrees &=
            json_equal(json_object_get(codex, compared[i]), json_object_get(account, compared[i]));
    g_autofree char *decision = decision_text(codex);
    const char *placement = phrase(json_object_get(codex, "placement"));
    const char *retry = json_get_string(codex, "retry");
    if (!agrees)
        add_line(text, "Codex", "differs: %s%s%s", decision, placement ? "; runs " : "",
                 placement ? placement : "");
    else if (retry && strcmp(retry, "never") != 0)
        add_line(text, "Codex", "the same, but it notices a denial only within about 150 ms");
    else
        add_line(text, "Codex", "the same");
}

char *explain_account_text(const json_t *account)
{
    GString *text = g_string_new(NULL);
    add_command(text, "Command", json_object_get(account, "argv"));
    add_setting(text, "Policy", json_object_get(account, "policy"));
    add_setting(text, "Permissions", json_object_get(account, "permissions"));
    const json_t *hook;
    size_t i;
    json_array_foreach (json_object_get(account, "pre_tool_hooks"), i, hook)
        add_line(text, "Hook", "%s (%s) may block or rewrite it first",
                 json_get_string(hook, "value"), json_get_string(hook, "from"));
    add_segments(text, account);
    add_tightenings(text, account);
    g_string_append_c(text, '\n');
    add_outcome(text, account);
    add_codex(text, account);
    return g_string_free(text, FALSE);
}
