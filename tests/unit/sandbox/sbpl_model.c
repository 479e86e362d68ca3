#include "tests/unit/sandbox/sbpl_model.h"

#include <regex.h>
#include <string.h>

#include "tests/unit/support.h"

/* A list, with its first word as the text; or a word or string, which has no items. */
struct form {
    char *text;
    GPtrArray *items;
    regex_t *regex;
};

struct sbpl_model {
    GPtrArray *rules;
};

static void form_free(void *data)
{
    struct form *form = data;
    if (form->regex)
        regfree(form->regex);
    if (form->items)
        g_ptr_array_unref(form->items);
    g_free(form->regex);
    g_free(form->text);
    g_free(form);
}

static bool is_among(const char *word, const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    return g_strv_contains((const char *const *)list, word);
}

static struct form *item(const struct form *form, size_t index)
{
    g_assert(form->items && index < form->items->len);
    return form->items->pdata[index];
}

static void skip_blanks(const char **at)
{
    while (**at == ';' || g_ascii_isspace(**at))
        *at += **at == ';' ? strcspn(*at, "\n") : 1;
}

static char *read_text(const char **at)
{
    *at += g_str_has_prefix(*at, "#\"");
    bool quoted = **at == '"';
    const char *start = *at + quoted;
    size_t length = strcspn(start, quoted ? "\"" : "() \n");
    assert_true((quoted || length > 0) && start[length]);
    *at = start + length + quoted;
    return g_strndup(start, length);
}

static char *look_up(const GPtrArray *definitions, const char *name)
{
    g_autofree char *prefix = g_strconcat("-D", name, "=", NULL);
    for (size_t i = 0; i < definitions->len; i++) {
        if (g_str_has_prefix(definitions->pdata[i], prefix))
            return g_strdup((char *)definitions->pdata[i] + strlen(prefix));
    }
    fail_msg("the parameter %s is not defined", name);
    return NULL;
}

/* POSIX expressions over bytes, less what Seatbelt is known or feared to misread. */
static regex_t *compile(const char *pattern)
{
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' ? g_ascii_isalnum(*++at) : *at == '{' || g_str_has_prefix(at, "(?"))
            fail_msg("%s is outside Seatbelt's dialect", pattern);
    }
    regex_t *regex = g_new(regex_t, 1);
    if (regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        fail_msg("%s does not compile", pattern);
    return regex;
}

static struct form *read_form(const char **at, const GPtrArray *definitions)
{
    struct form *form = g_new0(struct form, 1);
    bool is_list = **at == '(';
    *at += is_list;
    form->text = read_text(at);
    if (!is_list)
        return form;
    form->items = g_ptr_array_new_with_free_func(form_free);
    for (skip_blanks(at); **at != ')'; skip_blanks(at))
        g_ptr_array_add(form->items, read_form(at, definitions));
    ++*at;
    if (g_str_equal(form->text, "regex"))
        form->regex = compile(item(form, 0)->text);
    if (g_str_equal(form->text, "param")) {
        g_free(form->text);
        form->text = look_up(definitions, item(form, 0)->text);
        g_clear_pointer(&form->items, g_ptr_array_unref);
    }
    return form;
}

struct sbpl_model *sbpl_model_new(const char *text, const GPtrArray *definitions)
{
    static const char OPENING[] = "(version 1)\n(deny default)\n";
    assert_true(g_str_has_prefix(text, OPENING));
    text += strlen(OPENING);
    struct sbpl_model *model = g_new(struct sbpl_model, 1);
    model->rules = g_ptr_array_new_with_free_func(form_free);
    for (skip_blanks(&text); *text; skip_blanks(&text)) {
        struct form *rule = read_form(&text, definitions);
        assert_true(rule->items && is_among(rule->text, "allow deny"));
        assert_string_not_equal(item(rule, 0)->text, "default");
        g_ptr_array_add(model->rules, rule);
    }
    return model;
}

void sbpl_model_free(struct sbpl_model *model)
{
    g_ptr_array_unref(model->rules);
    g_free(model);
}

static bool is_subpath(const char *path, const char *top)
{
    return g_str_has_prefix(path, top) &&
           (!top[1] || !path[strlen(top)] || path[strlen(top)] == '/');
}

static bool address_matches(const struct form *filter, const char *address)
{
    if (filter->items->len == 1)
        return g_str_equal(item(filter, 0)->text, "ip");
    g_autofree char *wanted = g_strjoin(" ", item(filter, 0)->text, item(filter, 1)->text, NULL);
    return g_str_equal(address, wanted);
}

static bool fact_matches(const struct form *filter, const struct sbpl_request *request)
{
    if (!is_among(filter->text, "remote local target extension global-name sysctl-name "
                                "sysctl-name-prefix fcntl-command socket-domain socket-protocol "
                                "xpc-service-name-prefix"))
        fail_msg("the model does not know the filter %s", filter->text);
    if (!request->filter || !g_str_has_prefix(filter->text, request->filter))
        return false;
    if (is_among(filter->text, "remote local"))
        return address_matches(filter, request->value);
    bool is_prefix = g_str_has_suffix(filter->text, "-prefix");
    for (size_t i = 0; i < filter->items->len; i++) {
        const char *value = item(filter, i)->text;
        if (is_prefix ? g_str_has_prefix(request->value, value)
                      : g_str_equal(request->value, value))
            return true;
    }
    return false;
}

static bool filter_matches(const struct form *filter, const struct sbpl_request *request)
{
    const char *path = request->path;
    if (g_str_equal(filter->text, "require-not"))
        return !filter_matches(item(filter, 0), request);
    if (g_str_equal(filter->text, "require-all")) {
        for (size_t i = 0; i < filter->items->len; i++) {
            if (!filter_matches(item(filter, i), request))
                return false;
        }
        return true;
    }
    if (g_str_equal(filter->text, "literal"))
        return path && g_str_equal(path, item(filter, 0)->text);
    if (g_str_equal(filter->text, "subpath"))
        return path && is_subpath(path, item(filter, 0)->text);
    if (filter->regex)
        return path && regexec(filter->regex, path, 0, NULL, 0) == 0;
    return fact_matches(filter, request);
}

enum fit {
    FIT_NONE,
    FIT_WILDCARD,
    FIT_NAMED
};

/* A rule lists operations, then filters of which any one is enough. */
static enum fit rule_fit(const struct form *rule, const struct sbpl_request *request)
{
    enum fit fit = FIT_NONE;
    size_t i = 0;
    for (; i < rule->items->len && !item(rule, i)->items; i++) {
        const char *name = item(rule, i)->text;
        if (g_str_equal(name, request->operation))
            fit = FIT_NAMED;
        else if (g_str_has_suffix(name, "*") &&
                 !strncmp(name, request->operation, strlen(name) - 1))
            fit = MAX(fit, FIT_WILDCARD);
    }
    bool matches = i == rule->items->len;
    for (; fit != FIT_NONE && !matches && i < rule->items->len; i++)
        matches = filter_matches(item(rule, i), request);
    return matches ? fit : FIT_NONE;
}

bool sbpl_model_allows(const struct sbpl_model *model, enum sbpl_precedence precedence,
                       const struct sbpl_request *request)
{
    bool allows = is_among(request->operation, /* what (deny default) leaves open */
                           "file-link file-clone process-info-pidinfo nvram-get system-fcntl") ||
                  g_strcmp0(request->filter, "xpc-service-name") == 0;
    enum fit best = FIT_WILDCARD;
    for (size_t i = 0; i < model->rules->len; i++) {
        const struct form *rule = model->rules->pdata[i];
        enum fit fit = rule_fit(rule, request);
        if (fit < best)
            continue;
        allows = g_str_equal(rule->text, "allow");
        if (precedence == SBPL_NAMED_OPERATION_WINS)
            best = fit;
    }
    return allows;
}
