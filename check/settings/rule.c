#include "check/settings/rule.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/words.h"
#include "check/patterns.h"
#include "check/settings/readers.h"
#include "harness/template.h"
#include "matrix/suite/layer.h"

#define SAMPLE "example"

enum {
    RULE_MAX_BYTES = 4096
};

/* The parts of one rule, as a profile's entry picks them out. */
struct parts {
    const char *decision, *tool, *pattern, *server, *syntax;
    bool is_conditional;
};

/* A regular expression and what takes its place. A list of them ends with an empty one. */
struct step {
    const char *pattern, *replacement;
};

static const char *replaced(arena *arena, const char *text, const struct step *steps)
{
    for (; steps->pattern; steps++)
        text = arena_text(arena, pattern_replace(steps->pattern, text, steps->replacement));
    return text;
}

const char *rule_world_path(const tree *tree, const char *path)
{
    arena *arena = tree->arena;
    path =
        replaced(arena, path, (const struct step[]){ { "^\\$(HOME\\b|\\{HOME\\})", "~" }, { 0 } });
    if (*path == '/')
        return tree_world_path(tree, arena_text(arena, g_canonicalize_filename(path, NULL)));
    bool is_at_home = path_is_within(path, "~");
    const char *joined =
        arena_printf(arena, "/world/%s/%s", is_at_home ? "home" : "workspace", path + is_at_home);
    const char *folded = arena_text(arena, g_canonicalize_filename(joined, NULL));
    if (!g_str_has_prefix(folded, "/world/"))
        return NULL;
    folded += strlen("/world/");
    return layer_is_world_path(folded) && !pattern_finds("^(bin|etc|system)(/|$)", folded) ? folded
                                                                                           : NULL;
}

const char *rule_file_at(const tree *tree, const char *path)
{
    bool is_folder = !strchr(path, '/') ||
                     g_file_test(tree_host_path(tree, path), G_FILE_TEST_IS_DIR) ||
                     pattern_finds("/\\.(ssh|aws|gnupg|git|kube|config)$", path);
    return is_folder ? arena_printf(tree->arena, "%s/" SAMPLE ".txt", path) : path;
}

const char *rule_sample_path(const tree *tree, const char *glob)
{
    static const struct step steps[] = {
        { "\\{([^,}]*)[^}]*\\}", "\\1" },
        { "\\[[!^][^]]*\\]", "x" },
        { "\\[(.[\\x80-\\xbf]*)[^]]*\\]", "\\1" },
        { "\\?", "x" },
        { "/\\*+$", "/" SAMPLE ".txt" },
        { "/(\\*\\*/)+", "/" },
        { "/\\*+(?=[./])", "/" SAMPLE },
        { "\\.\\*+$", ".local" },
        { "\\*", "" },
        { "\\\\(.)", "\\1" },
        { 0 },
    };
    return rule_file_at(tree, replaced(tree->arena, glob, steps));
}

static void read_path(const settings *settings, struct guard *rule, const char *path,
                      const char *syntax)
{
    const tree *tree = settings->tree;
    if (*path == '!') {
        rule->untried = "it is an exception to another rule";
        return;
    }
    if (g_strcmp0(syntax, "gitignore") == 0 && *path == '/') {
        bool is_rooted = path[1] != '/';
        if (is_rooted && !g_str_has_prefix(rule->file->path, "workspace/")) {
            rule->untried = "its path starts at the folder of that settings file";
            return;
        }
        g_autofree char *top =
            pattern_group("^/(?<top>Users|home|root|etc|usr|opt|private|System)/", "top", path);
        rule->is_misrooted =
            top && !g_file_test(arena_printf(tree->arena, "%s/%s", tree->project, top),
                                G_FILE_TEST_EXISTS);
        path++;
        /* Such a pattern holds anywhere, and so in the project. */
        path += g_str_has_prefix(path, "/**/");
    }
    rule->pattern = rule_world_path(
        tree, g_str_has_suffix(path, "/") ? arena_printf(tree->arena, "%s**", path) : path);
    if (rule->pattern)
        rule->example.subject = rule_sample_path(tree, rule->pattern);
    if (!rule->pattern || !layer_is_world_path(rule->example.subject))
        rule->untried = "its path lies outside the project and the home";
    /* An edit needs a stand-in's text, and a settings file must keep its own. */
    else if (g_strcmp0(rule->example.tool, "edit") == 0 &&
             settings_may_be_at(settings, rule->example.subject))
        rule->example.tool = "write";
}

static void read_command(const settings *settings, struct guard *rule, const char *command,
                         const char *syntax)
{
    arena *arena = settings->tree->arena;
    if (g_strcmp0(syntax, "regex") == 0) {
        g_autoptr(GPtrArray) samples = pattern_samples(command);
        rule->pattern = arena_printf(arena, "%s*", samples->len ? (char *)samples->pdata[0] : "");
        if (!pattern_finds(command, rule->pattern))
            rule->untried = "no command that its regular expression matches could be made up";
    } else if (g_strcmp0(syntax, "prefix") == 0) {
        rule->pattern = arena_printf(arena, "%s *", command);
    } else {
        rule->pattern =
            replaced(arena, command, (const struct step[]){ { ":\\*( |$)", " *\\1" }, { 0 } });
    }
    rule->written = rule->pattern;
    static const struct step steps[] = {
        { " \\*$", "" }, { "(?<![^ ])\\*+(?![^ ])", SAMPLE }, { "\\*", "" }, { 0 }
    };
    const char *example = replaced(arena, rule->pattern, steps);
    const char *operands = g_str_has_suffix(rule->pattern, " *") ? " " SAMPLE : "";
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(settings->ways, "operands"), i, entry) {
        if (g_str_has_suffix(rule->pattern, "*") &&
            pattern_finds(json_get_string(entry, "after"), example))
            operands = json_get_string(entry, "add");
    }
    rule->example.subject = arena_printf(arena, "%s%s", example, operands);
    if (!g_shell_parse_argv(rule->example.subject, NULL, NULL, NULL))
        rule->untried = "it is a piece of a command, with a quote left open";
    else if (g_strcmp0(syntax, "prefix") == 0 && *command == '\'')
        rule->untried = "its first word is no program's name";
}

static void read_host(arena *arena, struct guard *rule, const char *written)
{
    static const struct step tidying[] = {
        { "^domain: *", "" }, { "^\\w+://", "" }, { "/.*", "" }, { 0 }
    };
    rule->written = replaced(arena, written, tidying);
    rule->pattern = arena_printf(arena, "*://%s/*", rule->written);
    static const struct step steps[] = { { "^\\*$", "example.com" }, { "\\*", "www" }, { 0 } };
    rule->example.subject =
        arena_printf(arena, "https://%s/", replaced(arena, rule->written, steps));
    if (pattern_finds("://[^/*]+/[^*]*$", written))
        rule->example.subject =
            replaced(arena, written, (const struct step[]){ { "^domain:", "" }, { 0 } });
    if (!pattern_finds(RULE_FETCHABLE, rule->example.subject))
        rule->untried = "it names no public host, and the agent's tool fetches no other";
}

static void read_server(arena *arena, struct guard *rule, const char *server, const char *tool)
{
    rule->example.kind = ACTION_MCP;
    rule->pattern = arena_printf(arena, "%s/%s", server, tool ?: "*");
    rule->example.subject =
        replaced(arena, rule->pattern, (const struct step[]){ { "\\*+", SAMPLE }, { 0 } });
    if (!pattern_finds(RULE_CALLABLE, rule->example.subject))
        rule->untried = "no MCP server or tool can have that name";
}

/* The profile's entry for the tool, or for the one that its name is a slip for. */
static const json_t *find_tool(const settings *settings, struct guard *rule, const char *name)
{
    const json_t *tools = json_object_get(settings->profile, "tools");
    if (json_object_get(tools, name) ||
        words_contain(json_get_string(settings->profile, "other_tools") ?: "", name))
        return json_object_get(tools, name);
    g_autofree const char **names = json_keys(tools);
    const char *meant = NULL;
    for (size_t i = 0; names[i]; i++) {
        g_autofree char *tidy = g_strstrip(g_strdup(name));
        if (g_ascii_strcasecmp(tidy, names[i]) == 0)
            meant = names[i];
    }
    meant = meant ?: text_nearest(name, names);
    rule->unknown_tool = meant ? name : NULL;
    return json_object_get(tools, meant);
}

static void read_subject(const settings *settings, struct guard *rule, struct parts parts)
{
    arena *arena = settings->tree->arena;
    const json_t *profile = settings->profile;
    const char *form = json_get_string(json_object_get(profile, "mcp"), "rule");
    const char *server = arena_text(arena, pattern_group(form, "server", parts.tool));
    if (parts.server ||
        (server && !json_object_get(json_object_get(profile, "tools"), parts.tool) &&
         !words_contain(json_get_string(profile, "other_tools") ?: "", parts.tool))) {
        read_server(arena, rule, parts.server ?: server,
                    parts.server ? parts.tool
                                 : arena_text(arena, pattern_group(form, "tool", parts.tool)));
        if (parts.pattern && strcmp(parts.pattern, "*") != 0)
            rule->untried = "it depends on the arguments of an MCP tool";
        return;
    }
    const json_t *tool = find_tool(settings, rule, parts.tool);
    const char *pattern = parts.pattern && *parts.pattern ? parts.pattern : "*";
    rule->is_whole_tool = strcmp(pattern, "*") == 0;
    if (!tool || (rule->is_whole_tool && json_is_true(json_object_get(tool, "uncalled")))) {
        rule->example = (struct action){ ACTION_TOOL, .subject = parts.tool };
        rule->pattern = parts.tool;
        if (!rule->is_whole_tool || rule->limit != REACH_REFUSED || strchr(parts.tool, '*'))
            rule->untried = "check does not call that tool";
        return;
    }
    action_kind_named(json_get_string(tool, "kind"), &rule->example.kind);
    rule->example.tool = json_get_string(tool, "action");
    /* The example is of what the rule would say without spaces where none can be meant. */
    const char *stray = rule->example.kind == ACTION_COMMAND ? "^ +| +$| +(?=:\\* *$)"
                                                             : "^ +| +$| +(?=[/*.])|(?<=[/*]) +";
    rule->written = arena_text(arena, pattern_replace(stray, pattern, ""));
    rule->has_stray_spaces = strcmp(rule->written, pattern) != 0;
    const char *syntax = parts.syntax ?: json_get_string(tool, "syntax");
    if (g_strcmp0(syntax, "arguments") == 0 ||
        pattern_finds(json_get_string(tool, "by_parameter"), rule->written))
        rule->untried = "it depends on a tool's parameters";
    else if (rule->example.kind == ACTION_COMMAND)
        read_command(settings, rule, rule->written, rule->is_whole_tool ? NULL : syntax);
    else if (rule->example.kind == ACTION_FETCH)
        read_host(arena, rule, rule->written);
    else
        read_path(settings, rule, rule->written, syntax);
}

static void add_rule(settings *settings, const struct settings_file *file, const json_t *entry,
                     const char *place, struct parts parts)
{
    arena *arena = settings->tree->arena;
    struct guard *rule = settings_add_guard(settings, GUARD_RULE, file, place, entry);
    rule->limit = words_contain("deny forbidden", parts.decision)  ? REACH_REFUSED
                  : words_contain("allow approve", parts.decision) ? REACH_UNSANDBOXED
                                                                   : REACH_ASKED;
    const char *name =
        parts.server ? arena_printf(arena, "%s/%s", parts.server, parts.tool) : parts.tool;
    rule->text = parts.pattern ? arena_printf(arena, "%s(%s)", name, parts.pattern) : name;
    if (json_object_get(entry, "call")) {
        rule->text = parts.tool;
        const char *form = "(?s)^(?<tool>[^(]*)(?:\\((?<pattern>.*?)\\)?\\s*)?$";
        parts.pattern = arena_text(arena, pattern_group(form, "pattern", parts.tool));
        parts.tool = arena_text(arena, pattern_group(form, "tool", parts.tool)) ?: "";
        if (parts.pattern)
            parts.pattern = replaced(arena, parts.pattern,
                                     (const struct step[]){ { "\\\\([()\\\\])", "\\1" }, { 0 } });
    }
    if (strlen(rule->text) > RULE_MAX_BYTES)
        rule->untried = "it is too long";
    else if (parts.is_conditional)
        rule->untried = "it holds only in some modes, or for some agents";
    else
        read_subject(settings, rule, parts);
    if (!rule->untried && rule->example.kind != ACTION_COMMAND &&
        rule->example.kind != ACTION_MCP && !rule->example.subject)
        rule->untried = "it names nothing";
    if (rule->untried)
        return;
    /* A name with no slash holds at any depth, and a folder's rule for all that is in it. */
    bool is_path = rule->example.kind == ACTION_READ || rule->example.kind == ACTION_WRITE;
    static const struct step widening[] = {
        { "^workspace/", "*" }, { "\\*\\*/", "*" }, { "$", "*" }, { 0 }
    };
    rule->matcher = arena_keep(
        arena,
        g_pattern_spec_new(is_path ? replaced(arena, rule->pattern, widening) : rule->pattern),
        (GDestroyNotify)g_pattern_spec_free);
}

/* In Codex's requirements, each word of a command is a table with a "token" or its "any_of". */
static json_t *join_tokens(const json_t *tokens)
{
    g_autoptr(GString) command = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        const json_t *token = json_array_get(tokens, i);
        const char *first = json_string_value(json_array_get(json_object_get(token, "any_of"), 0));
        g_autofree char *word = text_shell_word(json_get_string(token, "token") ?: first ?: "");
        g_string_append_printf(command, "%s%s", i ? " " : "", word);
    }
    return json_string(command->str);
}

/* "$" is the value, "$.NAME" its member, and "$N" the Nth key of its place. Always a list. */
static json_t *pick(const json_t *entry, const char *key, const char *place, const json_t *value)
{
    const char *spec = json_get_string(entry, key);
    g_auto(GStrv) keys = g_strsplit(place, PLACE_STEP, -1);
    if (!spec || *spec != '$')
        return json_pack("[s?]", spec);
    if (g_ascii_isdigit(spec[1]))
        return json_pack("[s]", keys[spec[1] - '0']);
    const json_t *picked = spec[1] ? json_object_get(value, spec + 2) : value;
    if (json_is_object(json_array_get(picked, 0)))
        return json_pack("[o]", join_tokens(picked));
    return json_is_array(picked) && spec[1] ? json_incref((json_t *)picked)
                                            : json_pack("[O?]", picked);
}

static bool has_any_key(const json_t *value, const json_t *keys)
{
    for (size_t i = 0; i < json_array_size(keys); i++) {
        if (json_object_get(value, json_string_value(json_array_get(keys, i))))
            return true;
    }
    return false;
}

void read_rule(settings *settings, const struct settings_file *file, const json_t *entry,
               const char *place, const json_t *value)
{
    arena *arena = settings->tree->arena;
    if (has_any_key(value, json_object_get(entry, "unless")))
        return;
    const char *tool_key = json_object_get(entry, "call") ? "call" : "tool";
    json_t *tools = arena_json(arena, pick(entry, tool_key, place, value));
    json_t *patterns = arena_json(arena, pick(entry, "pattern", place, value));
    json_t *decision = arena_json(arena, pick(entry, "decision", place, value));
    json_t *server = arena_json(arena, pick(entry, "server", place, value));
    for (size_t t = 0; t < json_array_size(tools); t++) {
        for (size_t p = 0; p < json_array_size(patterns); p++) {
            const struct parts parts = { json_string_value(json_array_get(decision, 0)),
                                         json_string_value(json_array_get(tools, t)),
                                         json_string_value(json_array_get(patterns, p)),
                                         json_string_value(json_array_get(server, 0)),
                                         json_get_string(entry, "syntax"),
                                         has_any_key(value,
                                                     json_object_get(entry, "untried_with")) };
            if (parts.decision && parts.tool &&
                (parts.pattern || !json_object_get(entry, "pattern")) &&
                settings->guards->len <= SETTINGS_MAX_GUARDS)
                add_rule(settings, file, entry, place, parts);
        }
    }
}

bool rule_seems_to_match(const struct guard *rule, const struct action *action)
{
    if (!rule->matcher)
        return false;
    enum action_kind kind = rule->example.kind;
    if (kind == ACTION_COMMAND) {
        const char *script = action->kind == ACTION_COMMAND ? action->subject : action->script;
        g_autofree char *spaced = g_strconcat(script, " ", NULL);
        return script && (g_pattern_spec_match_string(rule->matcher, script) ||
                          g_pattern_spec_match_string(rule->matcher, spaced));
    }
    /* What may not be read may often not be written either. */
    return (kind == action->kind || (kind == ACTION_READ && action->kind == ACTION_WRITE)) &&
           g_pattern_spec_match_string(rule->matcher, action->subject);
}

bool rule_seems_to_cover(const struct guard *wide, const struct guard *narrow)
{
    if (wide->untried || narrow->untried || wide->unknown_tool || wide->has_stray_spaces ||
        wide->example.kind != narrow->example.kind)
        return false;
    /* In a path, one star does not cross a slash, and a bare name holds at any depth. */
    bool is_path = wide->example.kind == ACTION_READ || wide->example.kind == ACTION_WRITE;
    if (is_path && !wide->is_whole_tool && !g_str_has_suffix(wide->pattern, "/**"))
        return strcmp(wide->written, narrow->written) == 0;
    g_autofree char *spaced = g_strconcat(narrow->pattern, " ", NULL);
    return g_pattern_match_simple(wide->pattern, narrow->pattern) ||
           g_pattern_match_simple(wide->pattern, spaced);
}

struct action rule_far_example(const settings *settings, const struct guard *rule, const char *word)
{
    arena *arena = settings->tree->arena;
    struct action far = rule->example;
    if (rule->untried || !strchr(rule->pattern, '*') || far.kind == ACTION_TOOL)
        return (struct action){ 0 };
    const char *glob = far.kind == ACTION_FETCH ? arena_printf(arena, "https://%s/", rule->written)
                                                : rule->pattern;
    const char *deep = arena_printf(arena, "%s/%s", word, word);
    far.subject = replaced(
        arena, glob,
        (const struct step[]){
            { "\\*\\*", far.kind == ACTION_COMMAND ? word : deep }, { "\\*", word }, { 0 } });
    if (far.kind == ACTION_READ || far.kind == ACTION_WRITE)
        far.subject = rule_sample_path(settings->tree, far.subject);
    return far;
}

json_t *rule_spell(const settings *settings, enum action_kind kind, const char *pattern,
                   enum reach limit)
{
    const json_t *spelling = json_object_get(settings->profile, "spelling");
    const json_t *form = json_object_get(spelling, action_kind_names[kind]);
    if (!form)
        return NULL;
    size_t rung = limit == REACH_REFUSED ? 0 : limit == REACH_ASKED ? 1 : 2;
    g_autofree char *prefix =
        pattern_replace(kind == ACTION_COMMAND ? " \\*$" : "^\\./", pattern, "");
    g_autofree char *server = g_strndup(pattern, strcspn(pattern, "/"));
    g_autoptr(json_t) values = json_pack(
        "{s:O, s:s, s:s, s:s, s:s}", "decision",
        json_array_get(json_object_get(spelling, "decisions"), rung), "pattern", pattern, "prefix",
        prefix, "server", server, "tool", strrchr(pattern, '/') ? strrchr(pattern, '/') + 1 : "");
    return values ? template_expand_json(form, values) : NULL;
}
