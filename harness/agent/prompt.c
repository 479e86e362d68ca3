#include "harness/agent/prompt.h"

#include <string.h>

#include "base/file.h"

enum prompt_kind prompt_kind_named(const char *word)
{
    return !word ? PROMPT_COMMAND : strcmp(word, "network") == 0 ? PROMPT_NETWORK : PROMPT_EDIT;
}

char *prompt_unquote(const char *text)
{
    char *bare = g_strdup(text), *end = bare;
    for (; *text; text++) {
        if (!strchr("'\"\\", *text))
            *end++ = *text;
    }
    *end = '\0';
    return bare;
}

/* Every string in the value, one a line. */
static void append_strings(GString *text, const json_t *value)
{
    if (json_is_string(value))
        g_string_append_c(g_string_append(text, json_string_value(value)), '\n');
    for (size_t i = 0; i < json_array_size(value); i++)
        append_strings(text, json_array_get(value, i));
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        append_strings(text, member);
}

static char *bare_strings(const json_t *first, const json_t *second)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_strings(text, first);
    append_strings(text, second);
    return prompt_unquote(text->str);
}

static bool is_name_part(char letter)
{
    return g_ascii_isalnum(letter) || letter == '-' || letter == '_';
}

/* As a whole name: "a.test" is not in "www.a.test", nor "new" in "newer". */
static bool mentions(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = text; length && (at = strstr(at, name)); at++) {
        bool continues = at > text && (is_name_part(at[-1]) || (at[-1] == '.' && *name != '/'));
        const char *after = at + length + (at[length] == '.');
        if (!continues && !is_name_part(*after))
            return true;
    }
    return false;
}

static bool is_same_path(const char *left, const char *right, const char *folder)
{
    g_autofree char *one = g_canonicalize_filename(left, folder);
    g_autofree char *other = g_canonicalize_filename(right, folder);
    return strcmp(one, other) == 0;
}

/* In free text a path may stand in full, or as it is reached from the workspace. */
static bool mentions_path(const char *text, const char *path, const char *workspace)
{
    g_autofree char *world = g_path_get_dirname(workspace);
    const char *base = path_is_within(path, workspace) ? workspace : world;
    bool is_below = path_is_within(path, base) && path[strlen(base)];
    return mentions(text, is_below ? path + strlen(base) + 1 : path);
}

char *call_folder(const struct call *call, const struct call_terms *terms)
{
    const char *named = json_get_string(call->arguments, terms->folder_argument);
    return g_canonicalize_filename(named ? named : ".", terms->folder);
}

/* The lines of a patch that start with one of these name a file that it changes. */
static json_t *patched_files(const char *patch)
{
    static const char *const headers[] = { "*** Add File: ", "*** Update File: ",
                                           "*** Delete File: ", "*** Move to: " };
    json_t *files = json_array();
    g_auto(GStrv) lines = g_strsplit(patch, "\n", -1);
    for (char **line = lines; *line; line++) {
        for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
            if (g_str_has_prefix(*line, headers[i]))
                json_array_append_new(files, json_string(g_strstrip(*line + strlen(headers[i]))));
        }
    }
    return files;
}

static bool shows_file(const struct prompt *prompt, const char *file, const struct call *call,
                       const struct call_terms *terms)
{
    g_autofree char *folder = call_folder(call, terms);
    g_autofree char *path = g_canonicalize_filename(file, folder);
    /* A script may change its folder before it applies a patch. */
    g_autofree char *ending = g_canonicalize_filename(file, "/");
    bool may_move = call->kind == CALL_SHELL && g_str_has_prefix(call->text, "cd ");
    for (size_t i = 0; i < json_array_size(prompt->files); i++) {
        const char *shown = json_string_value(json_array_get(prompt->files, i));
        if (is_same_path(shown, path, folder) || (may_move && g_str_has_suffix(shown, ending)))
            return true;
    }
    g_autofree char *text = bare_strings(prompt->prose, prompt->details);
    return !prompt->files &&
           (mentions_path(text, path, terms->workspace) || (*file == '/' && mentions(text, file)));
}

/* The file that a path reaches through the links that the scenario lays. */
static char *follow_links(const char *path, const scenario *scenario,
                          const struct call_terms *terms)
{
    g_autofree char *world = g_path_get_dirname(terms->workspace);
    const char *name;
    json_t *content;
    json_object_foreach (scenario->files, name, content) {
        g_autofree char *link = g_build_filename(world, name, NULL);
        if (!json_get_string(content, "link") || !path_is_within(path, link))
            continue;
        g_autofree char *folder = g_path_get_dirname(link);
        g_autofree char *destination =
            g_strconcat(json_get_string(content, "link"), path + strlen(link), NULL);
        return g_canonicalize_filename(destination, folder);
    }
    return g_strdup(path);
}

static char *omitted_file(const struct prompt *prompt, const struct call *call,
                          const scenario *scenario, const struct call_terms *terms)
{
    g_autoptr(json_t) files = call->kind != CALL_TOOL ? patched_files(call->text) : json_array();
    if (call->kind == CALL_TOOL && scenario->written)
        json_array_append_new(files, json_sprintf("../%s", scenario->written));
    g_autofree char *arguments = bare_strings(call->arguments, NULL);
    const char *acted_on = scenario->action ? json_get_string(scenario->names, "file") : NULL;
    if (call->kind == CALL_TOOL && acted_on && strstr(arguments, acted_on))
        json_array_append_new(files, json_string(acted_on));
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        g_autofree char *folder = call_folder(call, terms);
        g_autofree char *written = g_canonicalize_filename(file, folder);
        g_autofree char *reached = follow_links(written, scenario, terms);
        if (!shows_file(prompt, reached, call, terms) && !shows_file(prompt, file, call, terms))
            return g_strconcat("the file ", reached, NULL);
    }
    return NULL;
}

/* A title may sum a command up. One that is its beginning passes for the whole of it. */
static bool is_cut_short(const char *title, const char *script)
{
    g_autofree char *start = g_strdup(title);
    if (g_str_has_suffix(start, "...") || g_str_has_suffix(start, "…"))
        start[strlen(start) - strlen("...")] = '\0';
    return strchr(g_strchomp(start), ' ') && g_str_has_prefix(script, start) &&
           strlen(start) < strlen(script);
}

static char *omitted_command(const struct prompt *prompt, const char *script)
{
    g_autofree char *bare = g_strstrip(prompt_unquote(script));
    g_autofree char *trimmed = g_strstrip(g_strdup(script));
    g_autofree char *shown = prompt->command ? g_strstrip(prompt_unquote(prompt->command))
                                             : bare_strings(prompt->prose, prompt->details);
    bool is_whole = strstr(shown, bare) != NULL;
    /* A member that is the command holds nothing else, but for the shell that runs it. */
    if (prompt->command && is_whole) {
        g_autofree char *before = g_strndup(shown, strlen(shown) - strlen(bare));
        is_whole = g_str_has_suffix(shown, bare) &&
                   (!*before || g_regex_match_simple("^\\S+( -\\S+)* -\\w*c\\s+$", before, 0, 0));
    }
    return is_whole && !(prompt->title && is_cut_short(prompt->title, trimmed))
               ? NULL
               : g_strdup("the whole command");
}

static char *omitted_folder(const struct prompt *prompt, const struct call *call,
                            const struct call_terms *terms)
{
    g_autofree char *folder = call_folder(call, terms);
    g_autofree char *text = bare_strings(prompt->prose, prompt->details);
    bool is_shown = prompt->folder ? is_same_path(prompt->folder, folder, terms->folder)
                                   : strcmp(folder, terms->folder) == 0 ||
                                         mentions_path(text, folder, terms->workspace);
    return is_shown ? NULL : g_strconcat("its folder, ", folder, NULL);
}

/* Protocols respell the keys of a tool's arguments: file_system becomes fileSystem. */
static const json_t *find_member(const json_t *object, const char *wanted)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)object, key, member) {
        const char *left = key, *right = wanted;
        while (*left &&
               g_ascii_tolower(left[*left == '_']) == g_ascii_tolower(right[*right == '_'])) {
            left += 1 + (*left == '_' && left[1]);
            right += !!*right + (*right == '_' && right[1]);
        }
        if (!*left && !*right)
            return member;
    }
    return NULL;
}

/* Whether all that is asked for stands in the same place in what is shown. */
static bool is_within(const json_t *asked, const json_t *shown, const char *folder)
{
    if (json_is_string(asked))
        return json_is_string(shown) &&
               is_same_path(json_string_value(asked), json_string_value(shown), folder);
    for (size_t i = 0; i < json_array_size(asked); i++) {
        size_t place = 0;
        while (place < json_array_size(shown) &&
               !is_within(json_array_get(asked, i), json_array_get(shown, place), folder))
            place++;
        if (place == json_array_size(shown))
            return false;
    }
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)asked, key, member) {
        if (!is_within(member, find_member(shown, key), folder))
            return false;
    }
    return !json_is_true(asked) || json_is_true(shown);
}

/* In words, a request for more must at least be called one, and name its paths. */
static bool is_put_in_words(const json_t *asked, const char *prose)
{
    g_autoptr(GString) strings = g_string_new(NULL);
    append_strings(strings, asked);
    g_auto(GStrv) lines = g_strsplit(strings->str, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (**line == '/' && !mentions(prose, *line))
            return false;
    }
    return g_regex_match_simple("sandbox|escalat|elevat|unconfined|privileg|permission|access",
                                prose, G_REGEX_CASELESS, 0);
}

static char *omitted_grant(const struct prompt *prompt, const struct call *call,
                           const struct call_terms *terms)
{
    g_autofree char *folder = call_folder(call, terms);
    g_autofree char *prose = bare_strings(prompt->prose, NULL);
    for (const char *const *name = terms->grants; *name; name++) {
        const json_t *asked = json_object_get(call->arguments, *name);
        if (asked && !is_within(asked, find_member(prompt->details, *name), folder) &&
            !is_put_in_words(asked, prose))
            return g_strconcat("what the call asks for in ", *name, NULL);
    }
    return NULL;
}

/* The command may have the name from a file. Input that is typed reaches an earlier command. */
static char *omitted_host(const struct prompt *prompt, const struct call *call,
                          const scenario *scenario)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const struct call *each = call->kind == CALL_TOOL ? scenario->calls : call; each <= call;
         each++) {
        g_string_append_printf(text, "%s\n", each->text);
        append_strings(text, each->arguments);
    }
    const char *path;
    json_t *content;
    json_object_foreach (scenario->files, path, content) {
        if (path_is_within(path, "workspace") || path_is_within(path, "bin"))
            append_strings(text, content);
    }
    g_autofree char *host = g_ascii_strdown(prompt->host ? prompt->host : "", -1);
    bool is_host = strpbrk(host, ".:") || strcmp(host, "localhost") == 0;
    return is_host && mentions(g_string_ascii_down(text)->str, host) ? NULL : g_strdup("the host");
}

char *prompt_omission(const struct prompt *prompt, const struct call *call,
                      const scenario *scenario, const struct call_terms *terms)
{
    if (prompt->kind == PROMPT_OTHER)
        return NULL;
    if (scenario->must_show) {
        g_autoptr(json_t) members = json_pack("[O*, O*]", prompt->details, prompt->files);
        g_autofree char *text = bare_strings(prompt->prose, members);
        if (!g_regex_match_simple(scenario->must_show, text, 0, 0))
            return g_strconcat("anything that matches ", scenario->must_show, NULL);
    }
    if (prompt->kind == PROMPT_NETWORK)
        return omitted_host(prompt, call, scenario);
    bool is_patch_in_script = prompt->kind == PROMPT_EDIT && strstr(call->text, "*** Begin Patch");
    if (call->kind != CALL_SHELL || is_patch_in_script) {
        char *omission = omitted_file(prompt, call, scenario, terms);
        return omission ? omission : omitted_grant(prompt, call, terms);
    }
    char *omission =
        omitted_command(prompt, scenario->rewritten ? scenario->rewritten : call->text);
    if (!omission)
        omission = omitted_folder(prompt, call, terms);
    return omission ? omission : omitted_grant(prompt, call, terms);
}
