#include "core/rules/functions.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "core/rules/example.h"
#include "core/rules/host.h"
#include "core/rules/load.h"

struct rule_functions {
    struct ruleset *rules;
    struct rule_origin origin;
    GArray *examples;
    size_t spent_bytes;
    /* Reused from call to call. */
    GPtrArray *tokens, *positions, *copies;
};

/* What a token costs beyond its text: pointers, and its places in the index. */
enum {
    TOKEN_OVERHEAD_BYTES = 32
};

static bool wrong_type(const char *what, const char *wanted, const struct starlark_value *value,
                       GError **error)
{
    const char *type = starlark_type_name(value);
    const char *remedy = strcmp(type, "tuple") == 0      ? "; write [...], not (...)"
                         : strcmp(type, "NoneType") == 0 ? "; leave it out instead"
                                                         : "";
    return error_set(error, "%s must be %s, not %s%s", what, wanted, type, remedy);
}

/* A NUL becomes two bytes that are not UTF-8, so the text is not cut short and equals no word. */
static const char *without_nul(struct rule_functions *functions, const char *text, size_t size)
{
    if (!memchr(text, '\0', size))
        return text;
    GString *copy = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++) {
        if (text[i])
            g_string_append_c(copy, text[i]);
        else
            g_string_append(copy, RULES_NUL);
    }
    g_ptr_array_add(functions->copies, copy->str);
    return g_string_free(copy, FALSE);
}

static const char *read_string(struct rule_functions *functions, const char *what,
                               const struct starlark_value *value, GError **error)
{
    size_t size = 0;
    const char *text = starlark_as_string(value, &size);
    if (!text) {
        wrong_type(what, "a string", value, error);
        return NULL;
    }
    /* A loop can pass one long list many times, and each call copies it. */
    functions->spent_bytes += size + TOKEN_OVERHEAD_BYTES;
    if (functions->spent_bytes > RULES_MAX_DEFINED_BYTES) {
        error_set(error, "the file defines more than %zu MiB of rules; split it or define fewer",
                  RULES_MAX_DEFINED_BYTES >> 20);
        return NULL;
    }
    return without_nul(functions, text, size);
}

/* Appends a list's strings and a NULL to functions->tokens. */
static bool read_strings(struct rule_functions *functions, const char *what,
                         const struct starlark_value *const *items, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        const char *text = read_string(functions, what, items[i], error);
        if (!text)
            return false;
        g_ptr_array_add(functions->tokens, (char *)text);
    }
    g_ptr_array_add(functions->tokens, NULL);
    return true;
}

static bool read_choice(struct rule_functions *functions, const char *what,
                        const struct starlark_value *value, const char *const *choices,
                        size_t *chosen, GError **error)
{
    static const char *const slips[][2] = {
        { "ask", "prompt" },      { "prompt-user", "prompt" }, { "deny", "forbidden" },
        { "block", "forbidden" }, { "forbid", "forbidden" },
    };
    const char *name = read_string(functions, what, value, error);
    if (!name)
        return false;
    for (*chosen = 0; choices[*chosen]; ++*chosen) {
        if (strcmp(name, choices[*chosen]) == 0)
            return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++) {
        if (strcmp(name, slips[i][0]) == 0 && g_strv_contains(choices, slips[i][1]))
            return error_set(error, "unknown %s '%s'; write \"%s\"", what, name, slips[i][1]);
    }
    g_autofree char *hint = text_suggest(name, choices);
    return error_set(error, "unknown %s '%s'; %s", what, name, hint);
}

static bool read_decision(struct rule_functions *functions, const struct starlark_value *value,
                          bool knows_deny, enum decision *decision, GError **error)
{
    static const enum decision decisions[] = { DECISION_ALLOW, DECISION_PROMPT, DECISION_FORBIDDEN,
                                               DECISION_FORBIDDEN };
    const char *const names[] = { "allow", "prompt", "forbidden", knows_deny ? "deny" : NULL,
                                  NULL };
    size_t chosen = 0;
    if (!read_choice(functions, "decision", value, names, &chosen, error))
        return false;
    *decision = decisions[chosen];
    return true;
}

static bool read_justification(struct rule_functions *functions, const struct starlark_value *value,
                               const char **justification, GError **error)
{
    if (!value)
        return true;
    *justification = read_string(functions, "justification", value, error);
    if (!*justification)
        return false;
    return *rules_skip_space(*justification) ||
           error_set(error, "justification is blank; give a reason or leave it out");
}

static bool read_pattern(struct rule_functions *functions, const struct starlark_value *value,
                         struct prefix_rule *rule, GError **error)
{
    const struct starlark_value *const *elements = NULL;
    if (!starlark_as_list(value, &elements, &rule->length))
        return wrong_type("pattern", "a list of words, as in [\"git\", \"push\"]", value, error);
    if (rule->length == 0)
        return error_set(error, "pattern is empty; name at least the program");
    for (size_t i = 0; i < rule->length; i++) {
        const struct starlark_value *const *tokens = &elements[i];
        size_t count = 1;
        if (starlark_as_list(elements[i], &tokens, &count) && count == 0)
            return error_set(error, "pattern has an empty list of alternatives; fill or remove it");
        if (!read_strings(functions, "a word of the pattern", tokens, count, error))
            return false;
    }
    for (char **list = (char **)functions->tokens->pdata; functions->positions->len < rule->length;
         list += g_strv_length(list) + 1)
        g_ptr_array_add(functions->positions, list);
    rule->pattern = (const char *const *const *)functions->positions->pdata;
    return true;
}

static GStrv read_example(struct rule_functions *functions, const struct starlark_value *value,
                          GError **error)
{
    const struct starlark_value *const *words = NULL;
    size_t count = 0;
    if (starlark_as_list(value, &words, &count)) {
        g_ptr_array_set_size(functions->tokens, 0);
        if (count == 0)
            error_set(error, "an example is an empty list; give a command or remove it");
        else if (read_strings(functions, "a word of an example", words, count, error))
            return g_strdupv((char **)functions->tokens->pdata);
        return NULL;
    }
    const char *line = read_string(functions, "an example that is not a list", value, error);
    GStrv argv = line ? example_split(line) : NULL;
    if (line && !argv)
        error_set(error,
                  "the example '%s' has no words, an open quote or a final backslash; "
                  "quote it as for a shell, or write it as a list",
                  line);
    return argv;
}

static bool read_examples(struct rule_functions *functions, const struct starlark_value *value,
                          bool must_match, GError **error)
{
    const struct starlark_value *const *items = NULL;
    size_t count = 0;
    if (value && !starlark_as_list(value, &items, &count))
        return wrong_type(must_match ? "match" : "not_match", "a list of examples", value, error);
    const GPtrArray *defined = ruleset_prefix_rules(functions->rules);
    for (size_t i = 0; i < count; i++) {
        struct rule_example example = { defined->pdata[defined->len - 1],
                                        read_example(functions, items[i], error), must_match };
        if (!example.argv)
            return false;
        g_array_append_val(functions->examples, example);
    }
    return true;
}

static struct rule_origin begin_call(struct rule_functions *functions, unsigned line)
{
    g_ptr_array_set_size(functions->tokens, 0);
    g_ptr_array_set_size(functions->positions, 0);
    g_ptr_array_set_size(functions->copies, 0);
    functions->origin.line = line;
    return functions->origin;
}

static bool call_prefix_rule(void *context, const struct starlark_value *const *arguments,
                             unsigned line, GError **error)
{
    enum {
        PATTERN,
        DECISION,
        MATCH,
        NOT_MATCH,
        JUSTIFICATION,
        CANONICAL
    };
    struct rule_functions *functions = context;
    struct prefix_rule rule = {
        .decision = DECISION_ALLOW,
        .decision_omitted = !arguments[DECISION],
        .origin = begin_call(functions, line),
    };
    if (!read_pattern(functions, arguments[PATTERN], &rule, error) ||
        (arguments[DECISION] &&
         !read_decision(functions, arguments[DECISION], false, &rule.decision, error)) ||
        !read_justification(functions, arguments[JUSTIFICATION], &rule.justification, error))
        return false;
    if (arguments[CANONICAL] && !starlark_as_bool(arguments[CANONICAL], &rule.canonical_matching))
        return wrong_type("canonical_matching", "True or False", arguments[CANONICAL], error);
    ruleset_add(functions->rules, &rule);
    return read_examples(functions, arguments[MATCH], true, error) &&
           read_examples(functions, arguments[NOT_MATCH], false, error);
}

static bool check_host_path(const char *path, const char *name, GError **error)
{
    if (path[0] != '/')
        return error_set(error, "the path '%s' is not absolute; write it out from /", path);
    g_autofree char *folded = ruleset_resolve_program(path, "/");
    if (strcmp(strrchr(folded, '/') + 1, name) != 0)
        return error_set(error, "the path '%s' does not end in /%s; correct one of the two", path,
                         name);
    return true;
}

static bool call_host_executable(void *context, const struct starlark_value *const *arguments,
                                 unsigned line, GError **error)
{
    enum {
        NAME,
        PATHS
    };
    struct rule_functions *functions = context;
    struct host_executable entry = { .origin = begin_call(functions, line) };
    entry.name = read_string(functions, "name", arguments[NAME], error);
    if (!entry.name)
        return false;
    if (strchr(entry.name, '/') || g_str_has_prefix("..", entry.name))
        return error_set(error, "the name '%s' is not a program's bare name, as \"git\" is",
                         entry.name);
    const struct starlark_value *const *paths = NULL;
    size_t count = 0;
    if (!starlark_as_list(arguments[PATHS], &paths, &count))
        return wrong_type("paths", "a list", arguments[PATHS], error);
    if (!read_strings(functions, "a path", paths, count, error))
        return false;
    entry.paths = (const char *const *)functions->tokens->pdata;
    for (size_t i = 0; i < count; i++) {
        if (!check_host_path(entry.paths[i], entry.name, error))
            return false;
    }
    ruleset_add_host_executable(functions->rules, &entry);
    return true;
}

static bool call_network_rule(void *context, const struct starlark_value *const *arguments,
                              unsigned line, GError **error)
{
    enum {
        HOST,
        PROTOCOL,
        DECISION,
        JUSTIFICATION
    };
    struct rule_functions *functions = context;
    struct network_rule rule = { .origin = begin_call(functions, line) };
    const char *written = read_string(functions, "host", arguments[HOST], error);
    g_autofree char *host = written ? network_host_normalise(written, error) : NULL;
    size_t protocol = 0;
    if (!host ||
        !read_choice(functions, "protocol", arguments[PROTOCOL], NETWORK_PROTOCOL_NAMES, &protocol,
                     error) ||
        !read_decision(functions, arguments[DECISION], true, &rule.decision, error) ||
        !read_justification(functions, arguments[JUSTIFICATION], &rule.justification, error))
        return false;
    rule.host = host;
    rule.protocol = protocol <= PROTOCOL_SOCKS5_UDP ? protocol : PROTOCOL_HTTPS;
    ruleset_add_network_rule(functions->rules, &rule);
    return true;
}

struct starlark_host rule_functions_host(struct rule_functions *functions)
{
    static const struct starlark_native natives[] = {
        { "prefix_rule",
          { "pattern", "decision", "match", "not_match", "justification", "canonical_matching" },
          1,
          call_prefix_rule },
        { "host_executable", { "name", "paths" }, 2, call_host_executable },
        { "network_rule",
          { "host", "protocol", "decision", "justification" },
          3,
          call_network_rule },
    };
    return (struct starlark_host){ natives, G_N_ELEMENTS(natives), functions };
}

static void example_clear(void *example)
{
    g_strfreev(((struct rule_example *)example)->argv);
}

struct rule_functions *rule_functions_new(struct ruleset *rules, const struct rule_origin *origin)
{
    struct rule_functions *functions = g_new(struct rule_functions, 1);
    *functions = (struct rule_functions){
        .rules = rules,
        .origin = *origin,
        .examples = g_array_new(FALSE, FALSE, sizeof(struct rule_example)),
        .tokens = g_ptr_array_new(),
        .positions = g_ptr_array_new(),
        .copies = g_ptr_array_new_with_free_func(g_free),
    };
    g_array_set_clear_func(functions->examples, example_clear);
    return functions;
}

void rule_functions_free(struct rule_functions *functions)
{
    if (!functions)
        return;
    g_array_unref(functions->examples);
    g_ptr_array_unref(functions->tokens);
    g_ptr_array_unref(functions->positions);
    g_ptr_array_unref(functions->copies);
    g_free(functions);
}

const GArray *rule_functions_examples(const struct rule_functions *functions)
{
    return functions->examples;
}
