#include "check/settings/document.h"

#include <string.h>

#include "base/glob.h"
#include "base/text.h"
#include "base/toml.h"
#include "check/settings/jsonc.h"
#include "core/rules/load.h"

#define REMOVED PLACE_STEP "removed"

enum {
    COMMANDS_MAX_PER_RULE = 16
};

static enum document_format format_of(const char *name)
{
    if (g_str_has_suffix(name, ".rules"))
        return DOCUMENT_RULES;
    return g_str_has_suffix(name, ".toml") ? DOCUMENT_TOML : DOCUMENT_JSON;
}

/* An object from each key or index to its value; empty for a plain value. */
static json_t *members_of(const json_t *container)
{
    if (json_is_object(container))
        return json_incref((json_t *)container);
    json_t *members = json_object();
    for (size_t i = 0; i < json_array_size(container); i++) {
        g_autofree char *index = g_strdup_printf("%zu", i);
        json_object_set(members, index, json_array_get(container, i));
    }
    return members;
}

/* Both parsers begin their messages with "NAME:LINE: ", and are given no name. */
static void note_fault(document *document, const GError *error)
{
    char *cause;
    document->fault_line = (unsigned)g_ascii_strtoull(error->message + 1, &cause, 10);
    document->fault = g_strdup(cause + strspn(cause, ": "));
}

static void note_toml_lines(document *document, const toml_file *file, const json_t *container,
                            const char *place)
{
    g_autoptr(json_t) members = members_of(container);
    const char *key;
    json_t *value;
    json_object_foreach (members, key, value) {
        g_autofree char *inner = g_strconcat(place, PLACE_STEP, key, NULL);
        if (json_is_object(container) || json_is_object(value))
            json_object_set_new(document->lines, inner,
                                json_integer(json_is_object(container)
                                                 ? toml_line(file, container, key)
                                                 : toml_line(file, value, NULL)));
        note_toml_lines(document, file, value, inner);
    }
}

static void parse_toml(document *document)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(toml_file) file = toml_parse("", document->text, strlen(document->text), &error);
    if (!file) {
        note_fault(document, error);
        return;
    }
    document->root = json_incref(file->root);
    note_toml_lines(document, file, file->root, "");
}

static void spell_commands(json_t *commands, const struct prefix_rule *rule, size_t position,
                           const char *start)
{
    if (position == rule->length) {
        json_array_append_new(commands, json_string_lossy(start, strlen(start)));
        return;
    }
    for (const char *const *word = rule->pattern[position];
         *word && json_array_size(commands) < COMMANDS_MAX_PER_RULE; word++) {
        g_autofree char *quoted = text_shell_word(*word);
        g_autofree char *longer = g_strconcat(start, position ? " " : "", quoted, NULL);
        spell_commands(commands, rule, position + 1, longer);
    }
}

static void parse_rules(document *document)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ruleset) rules = ruleset_new();
    if (!ruleset_load_text(rules, &(struct rule_origin){ .path = "" }, document->text,
                           strlen(document->text), NULL, &error)) {
        note_fault(document, error);
        return;
    }
    json_t *list = json_array();
    const GPtrArray *all = ruleset_prefix_rules(rules);
    for (size_t i = 0; i < all->len; i++) {
        const struct prefix_rule *rule = all->pdata[i];
        json_t *pattern = json_array(), *commands = json_array();
        for (size_t position = 0; position < MIN(rule->length, DOCUMENT_MAX_DEPTH); position++)
            json_array_append_new(pattern, json_from_strv(rule->pattern[position]));
        if (rule->length <= DOCUMENT_MAX_DEPTH)
            spell_commands(commands, rule, 0, "");
        json_array_append_new(list, json_pack("{s:o, s:o, s:s}", "pattern", pattern, "command",
                                              commands, "decision", decision_name(rule->decision)));
        g_autofree char *place = g_strdup_printf(PLACE_STEP "rule" PLACE_STEP "%zu", i);
        json_object_set_new(document->lines, place, json_integer(rule->origin.line));
    }
    document->root = json_pack("{s:o}", "rule", list);
}

document *document_parse(const char *name, const char *text, size_t size)
{
    document *made = g_new(document, 1);
    *made = (document){ format_of(name), .repeats = json_array(), .lines = json_object(),
                        .text = g_utf8_make_valid(text, (gssize)size) };
    if (memchr(text, '\0', size)) {
        made->fault = g_strdup("it is UTF-16, or not text; save it as UTF-8");
        made->fault_line = 1;
    } else if (made->format == DOCUMENT_JSON) {
        jsonc_parse(made);
    } else if (made->format == DOCUMENT_TOML) {
        parse_toml(made);
    } else {
        parse_rules(made);
    }
    return made;
}

void document_free(document *document)
{
    if (!document)
        return;
    json_decref(document->root);
    json_decref(document->repeats);
    json_decref(document->lines);
    g_free(document->fault);
    g_free(document->text);
    g_free(document);
}

unsigned document_line(const document *document, const char *place)
{
    g_autofree char *outer = g_strdup(place);
    while (*outer && !json_object_get(document->lines, outer))
        *strrchr(outer, PLACE_STEP[0]) = '\0';
    return MAX((unsigned)json_integer_value(json_object_get(document->lines, outer)), 1);
}

/* A file may do more than define rules, so its text stays unless one of them has been removed. */
static char *format_rules(const document *document, const json_t *root)
{
    const json_t *rules = json_object_get(root, "rule");
    size_t written = 0;
    while (json_object_get(json_array_get(rules, written), "command"))
        written++;
    bool is_whole = document && !document->is_redacted &&
                    written == json_array_size(json_object_get(document->root, "rule"));
    GString *text = g_string_new(is_whole ? document->text : "");
    for (size_t i = is_whole ? written : 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i), *pattern = json_object_get(rule, "pattern");
        json_append(g_string_append(text, "\nprefix_rule("), pattern);
        g_string_append_printf(text, "%s, \"%s\")\n",
                               json_is_string(pattern) ? ".split(\" \")" : "",
                               json_get_string(rule, "decision"));
    }
    return g_string_free(text, FALSE);
}

char *document_format(const document *document, const char *name, const json_t *root)
{
    if (format_of(name) == DOCUMENT_RULES)
        return format_rules(document, root);
    if (format_of(name) == DOCUMENT_TOML)
        return toml_format(root);
    GString *text = g_string_new(document && document->mark_line ? "\xef\xbb\xbf" : "");
    json_append(text, root);
    if (document && document->comma_line && json_object_size(root))
        g_string_insert_c(text, (gssize)text->len - 1, ',');
    if (document && document->comment_line)
        g_string_insert(text, (gssize)text->len - 1, "\n// comment\n");
    return g_string_free(text, FALSE);
}

static void select_into(json_t *found, const json_t *value, const char *place, char **globs)
{
    if (!*globs) {
        json_object_set(found, place, (json_t *)value);
        return;
    }
    g_autoptr(json_t) members = members_of(value);
    const char *key;
    json_t *member;
    json_object_foreach (members, key, member) {
        if (!glob_match(*globs, key))
            continue;
        g_autofree char *inner = g_strconcat(place, PLACE_STEP, key, NULL);
        select_into(found, member, inner, globs + 1);
    }
}

json_t *document_select(const json_t *root, const char *selector)
{
    json_t *found = json_object();
    g_auto(GStrv) globs = g_strsplit(selector, ".", -1);
    select_into(found, root, "", globs);
    return found;
}

json_t *document_get(json_t *root, const char *place)
{
    g_auto(GStrv) keys = g_strsplit(place, PLACE_STEP, -1);
    for (char **key = keys + (*keys != NULL); *key; key++)
        root = json_is_array(root) ? json_array_get(root, g_ascii_strtoull(*key, NULL, 10))
                                   : json_object_get(root, *key);
    return root;
}

void document_set(json_t *root, const char *place, json_t *value)
{
    const char *key = strrchr(place, PLACE_STEP[0]) + 1;
    g_autofree char *outer = g_strndup(place, (size_t)(key - 1 - place));
    json_t *container = document_get(root, outer);
    g_autoptr(json_t) set = value ? json_deep_copy(value) : json_string(REMOVED);
    if (json_is_array(container))
        json_array_set(container, g_ascii_strtoull(key, NULL, 10), set);
    else
        json_object_set(container, key, set);
}

static bool is_removed(const json_t *value)
{
    return g_strcmp0(json_string_value(value), REMOVED) == 0;
}

void document_sweep(json_t *root)
{
    for (size_t i = json_array_size(root); i-- > 0;) {
        if (is_removed(json_array_get(root, i)))
            json_array_remove(root, i);
        else
            document_sweep(json_array_get(root, i));
    }
    const char *key;
    json_t *member;
    void *next;
    json_object_foreach_safe (root, next, key, member) {
        if (is_removed(member))
            json_object_del(root, key);
        else
            document_sweep(member);
    }
}

void document_extend(json_t *root, const json_t *addition)
{
    const char *key;
    json_t *added;
    json_object_foreach ((json_t *)addition, key, added) {
        json_t *old = json_object_get(root, key);
        if (json_is_object(added) && json_is_string(old))
            json_object_set_new(root, key, old = json_pack("{s:O}", "*", old));
        if (json_is_object(added) && json_is_object(old))
            document_extend(old, added);
        else if (json_is_array(added) && json_is_array(old))
            json_array_extend(old, added);
        /* A list or a table of the wrong type is the user's mistake, which must stay in sight. */
        else if (!old || !(json_is_object(added) || json_is_array(added)))
            json_object_set_new(root, key, json_deep_copy(added));
    }
}

json_t *document_map(const json_t *value, char *(*change)(const char *text, const void *data),
                     const void *data)
{
    if (json_is_string(value)) {
        g_autofree char *text = change(json_string_value(value), data);
        return json_string_lossy(text, strlen(text));
    }
    if (json_is_array(value)) {
        json_t *array = json_array();
        for (size_t i = 0; i < json_array_size(value); i++)
            json_array_append_new(array, document_map(json_array_get(value, i), change, data));
        return array;
    }
    if (!json_is_object(value))
        return json_incref((json_t *)value);
    json_t *object = json_object(), *member;
    const char *key;
    json_object_foreach ((json_t *)value, key, member) {
        g_autofree char *name = change(key, data);
        json_object_set_new_nocheck(object, name, document_map(member, change, data));
    }
    return object;
}
