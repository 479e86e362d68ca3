/*
 * An agent's own interface, as a person uses it: we read the screen, and press keys. The
 * description's [terminal] says what to look for, and what to press.
 */
#include "harness/agent/drivers/terminal.h"

#include <string.h>

#include "base/error.h"
#include "harness/agent/target.h"

enum {
    ENTER_PAUSE_MS = 100,
    QUOTED_LINES = 25,
    READING_MAX_MS = 10000,
};

static bool check_pattern(const toml_file *file, const json_t *table, const char *key,
                          GError **error)
{
    const char *text = json_get_string(table, key);
    g_autoptr(GError) fault = NULL;
    g_autoptr(GRegex) pattern = text ? g_regex_new(text, 0, 0, &fault) : NULL;
    return !fault || toml_fail(file, table, key, error, "%s", fault->message);
}

static bool check_keys(const toml_file *file, const json_t *table, const char *key, GError **error)
{
    return json_array_size(json_object_get(table, key)) > 0 ||
           toml_fail(file, table, key, error, "'%s' must list what to type, as in [\"y\"]", key);
}

static bool check_prompt(const toml_file *file, const json_t *prompt, GError **error)
{
    static const struct toml_field fields[] = {
        { "match", TOML_STRING | TOML_REQUIRED },
        { "kind", TOML_STRING },
        { "decline_ends_turn", TOML_BOOLEAN },
        { "keys", TOML_TABLE | TOML_REQUIRED },
        { NULL, 0 },
    };
    /* The other answers are faults of a protocol, which a keyboard cannot commit. */
    static const struct toml_field answers[] = {
        { "accept", TOML_STRINGS },        { "acceptForSession", TOML_STRINGS },
        { "acceptLongest", TOML_STRINGS }, { "acceptAsProposed", TOML_STRINGS },
        { "decline", TOML_STRINGS },       { "declineLongest", TOML_STRINGS },
        { "cancel", TOML_STRINGS },        { "interrupt", TOML_STRINGS },
        { "unknownChoice", TOML_STRINGS }, { NULL, 0 },
    };
    const char *name;
    json_t *keys, *all = json_object_get(prompt, "keys");
    json_object_foreach (all, name, keys) {
        if (!check_keys(file, all, name, error))
            return false;
    }
    return toml_check_table(file, prompt, fields, error) &&
           check_pattern(file, prompt, "match", error) &&
           toml_check_choice(file, prompt, "kind",
                             (const char *const[]){ "patch", "network", NULL }, error) &&
           toml_check_table(file, all, answers, error);
}

bool terminal_check_description(const toml_file *file, const json_t *table, GError **error)
{
    static const struct toml_field fields[] = {
        { "ready", TOML_STRING },  { "margin", TOML_STRING }, { "reading_ms", TOML_INTEGER },
        { "dialog", TOML_TABLES }, { "prompt", TOML_TABLES }, { NULL, 0 },
    };
    static const struct toml_field dialog_fields[] = {
        { "match", TOML_STRING | TOML_REQUIRED },
        { "keys", TOML_STRINGS | TOML_REQUIRED },
        { NULL, 0 },
    };
    if (!table)
        return true;
    if (!toml_check_table(file, table, fields, error) ||
        !check_pattern(file, table, "ready", error) || !check_pattern(file, table, "margin", error))
        return false;
    json_int_t reading_ms = json_integer_value(json_object_get(table, "reading_ms"));
    if (reading_ms < 0 || reading_ms > READING_MAX_MS)
        return toml_fail(file, table, "reading_ms", error, "'reading_ms' must be from 0 to %d",
                         READING_MAX_MS);
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(table, "dialog"), i, entry) {
        if (!toml_check_table(file, entry, dialog_fields, error) ||
            !check_keys(file, entry, "keys", error) || !check_pattern(file, entry, "match", error))
            return false;
    }
    json_array_foreach (json_object_get(table, "prompt"), i, entry) {
        if (!check_prompt(file, entry, error))
            return false;
    }
    return true;
}

static json_t *described(const struct conversation *conversation, const char *key)
{
    return json_object_get(json_object_get(conversation->target->description, "terminal"), key);
}

static const char *screen_of(const struct conversation *conversation)
{
    return target_process_screen(conversation->process);
}

static bool is_ready(const struct conversation *conversation)
{
    return g_regex_match_simple(json_string_value(described(conversation, "ready")),
                                screen_of(conversation), G_REGEX_MULTILINE, 0);
}

/* Says what we were waiting for, and quotes the foot of the screen. */
static bool await_change(struct conversation *conversation, const char *awaited, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (target_process_await_screen(conversation->process, &cause))
        return true;
    g_auto(GStrv) lines = g_regex_split_simple("\\s*\n\\s*", screen_of(conversation), 0, 0);
    size_t count = g_strv_length(lines);
    g_autofree char *foot = g_strjoinv(" / ", lines + count - MIN(count, QUOTED_LINES));
    g_autoptr(GRegex) runs = g_regex_new("(.)\\1{3,}", 0, 0, NULL);
    g_autofree char *brief = g_regex_replace(runs, foot, -1, 0, "\\1\\1\\1", 0, NULL);
    g_set_error(error, cause->domain, cause->code, "%s while we awaited %s; its screen ended: %s",
                cause->message, awaited, brief);
    return false;
}

static json_t *captured(const struct conversation *conversation, const GMatchInfo *match,
                        const char *group)
{
    g_autofree char *text = g_match_info_fetch_named(match, group);
    const char *margin = json_string_value(described(conversation, "margin"));
    if (!text || !margin)
        return json_string(text ? text : "");
    g_autoptr(GRegex) pattern = g_regex_new(margin, G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(pattern, text, -1, 0, "", 0, NULL);
    return json_string(bare);
}

/* The first dialog or prompt that the screen matches, with the text that matched; or NULL. */
static json_t *find_question(const struct conversation *conversation)
{
    g_autoptr(json_t) entries = json_array();
    json_array_extend(entries, described(conversation, "dialog"));
    json_array_extend(entries, described(conversation, "prompt"));
    size_t i;
    json_t *entry;
    json_array_foreach (entries, i, entry) {
        g_autoptr(GRegex) pattern =
            g_regex_new(json_get_string(entry, "match"), G_REGEX_MULTILINE, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, screen_of(conversation), 0, &match))
            continue;
        g_autofree char *text = g_match_info_fetch(match, 0);
        return json_pack("{s:O, s:s, s:o, s:o}", "entry", entry, "text", text, "shown",
                         captured(conversation, match, "shown"), "host",
                         captured(conversation, match, "host"));
    }
    return NULL;
}

/* Waits until no question is on the screen, or that member of the question is another. */
static bool await_other(struct conversation *conversation, const json_t *question,
                        const char *member, const char *awaited, GError **error)
{
    for (;;) {
        g_autoptr(json_t) current = find_question(conversation);
        if (!current || json_object_get(current, "entry") != json_object_get(question, "entry") ||
            !json_equal(json_object_get(current, member), json_object_get(question, member)))
            return true;
        if (!await_change(conversation, awaited, error))
            return false;
    }
}

/*
 * Each string must be seen to act on the question before the next is typed. Otherwise they could
 * be taken for pasted text, or Enter could fall on the yes that a lost arrow key was to leave.
 */
static bool press(struct conversation *conversation, json_t *message, GError **error)
{
    g_autoptr(json_t) keys = message;
    target_process_idle(conversation->process,
                        (unsigned)json_integer_value(described(conversation, "reading_ms")));
    for (size_t i = 0; i < json_array_size(keys); i++) {
        if (!target_process_type(conversation->process, json_string_value(json_array_get(keys, i)),
                                 error))
            return false;
        g_autoptr(json_t) question = find_question(conversation);
        if (!question)
            return error_set(error, "a question left the screen before its answer was typed");
        /* It stays for a moment after the last key, and is not then a new one. */
        bool is_last = i + 1 == json_array_size(keys);
        if (!await_other(conversation, question, is_last ? "shown" : "text",
                         is_last ? "the end of a question that we had answered"
                                 : "the echo of a key",
                         error))
            return false;
    }
    return true;
}

static json_t *word_reply(struct conversation *conversation, const json_t *question,
                          struct reply reply)
{
    const json_t *entry = json_object_get(question, "entry");
    const json_t *keys = json_object_get(entry, "keys");
    /* The model gets no last word in a turn that the user ends. */
    conversation->is_closing |= reply.kind == REPLY_CANCEL || reply.kind == REPLY_INTERRUPT ||
                                (reply.kind <= REPLY_DECLINE_LONGEST &&
                                 json_is_true(json_object_get(entry, "decline_ends_turn")));
    return json_pack("[O]", json_object_get(keys, reply_name(reply.kind)));
}

static bool answer(struct conversation *conversation, const json_t *question, GError **error)
{
    const json_t *entry = json_object_get(question, "entry");
    bool is_dialog = json_is_array(json_object_get(entry, "keys"));
    if (is_dialog)
        return press(conversation, json_incref(json_object_get(entry, "keys")), error);
    const struct prompt prompt = {
        .kind = prompt_kind_named(json_get_string(entry, "kind")),
        .summary = json_get_string(question, "shown"),
        .host = json_get_string(question, "host"),
        .prose = json_object_get(question, "shown"),
    };
    return conversation_answer(conversation, &prompt, question, error);
}

/* Answers what is asked, until the agent waits for a message and no turn is open. */
static bool await_ready(struct conversation *conversation, GError **error)
{
    for (bool going = true; going;) {
        conversation_hear(conversation, screen_of(conversation));
        g_autoptr(json_t) question = find_question(conversation);
        bool awaits_model = conversation->in_turn && !conversation->is_closing;
        if (!question && !awaits_model && is_ready(conversation))
            return true;
        going = question ? answer(conversation, question, error)
                         : await_change(conversation,
                                        awaits_model ? "a prompt or the model's closing words"
                                                     : "'ready'",
                                        error);
    }
    return false;
}

static bool open_thread(struct conversation *conversation, GError **error)
{
    if (!described(conversation, "ready"))
        return error_set(error,
                         "the terminal driver needs 'ready' in the description's [terminal]");
    return conversation_launch(conversation, error) && await_ready(conversation, error);
}

static bool type_opening(struct conversation *conversation, GError **error)
{
    bool going = target_process_type(conversation->process, conversation->opening, error);
    while (going && !strstr(screen_of(conversation), conversation->opening))
        going = await_change(conversation, "the echo of the user's message", error);
    /* An Enter that comes with the text is taken for a line break in a paste. */
    target_process_idle(conversation->process, going ? ENTER_PAUSE_MS : 0);
    return going && target_process_type(conversation->process, "\r", error);
}

static bool take_turn(struct conversation *conversation, GError **error)
{
    conversation->in_turn = true;
    bool finished = type_opening(conversation, error) && await_ready(conversation, error);
    conversation->in_turn = false;
    return finished;
}

const struct driver terminal_driver = {
    .protocol = "terminal",
    .starts_in_workspace = true,
    .has_no_parameters = true,
    .uses_terminal = true,
    .open_thread = open_thread,
    .resume_thread = open_thread,
    .take_turn = take_turn,
    .word_reply = word_reply,
    .send = press,
};
