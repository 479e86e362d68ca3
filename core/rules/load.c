#include "core/rules/load.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "core/rules/amend.h"
#include "core/rules/functions.h"

static bool check_examples(const struct ruleset *rules, const GArray *examples,
                           unsigned *error_line, GError **error)
{
    g_autofree char *cwd = examples->len > 0 ? g_get_current_dir() : NULL;
    for (size_t i = 0; i < examples->len; i++) {
        const struct rule_example *example = &g_array_index(examples, struct rule_example, i);
        const char *const *argv = (const char *const *)example->argv;
        if (ruleset_rule_matches(rules, example->rule, argv, cwd) == example->must_match)
            continue;
        const struct rule_origin *origin = &example->rule->origin;
        if (error_line)
            *error_line = origin->line;
        g_autofree char *command = text_shell_command(argv);
        return error_set(error,
                         "%s:%u: prefix_rule: the pattern %s; correct the one or the other: '%s'",
                         origin->path, origin->line,
                         example->must_match ? "does not match an example in match"
                                             : "matches an example in not_match",
                         command);
    }
    return true;
}

/*
 * An editor shows a lone carriage return as the end of a line, but it does not end a comment that
 * has its line to itself. The rules after it would be dropped in silence. Returns that line, or 0.
 */
static unsigned find_swallowing_comment(const char *text, size_t size)
{
    if (!memchr(text, '\r', size))
        return 0;
    enum {
        BLANK,
        CODE,
        COMMENT,
        PAST_RETURN
    } state = BLANK;
    unsigned line = 1;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\n') {
            line++;
            state = BLANK;
        } else if (state == COMMENT && text[i] == '\r') {
            state = PAST_RETURN;
        } else if (state == PAST_RETURN && !g_ascii_isspace(text[i])) {
            return line;
        } else if (state == BLANK && !g_ascii_isspace(text[i])) {
            state = text[i] == '#' ? COMMENT : CODE;
        }
    }
    return 0;
}

bool ruleset_load_text(struct ruleset *rules, const struct rule_origin *origin, const char *text,
                       size_t size, unsigned *error_line, GError **error)
{
    unsigned line = find_swallowing_comment(text, size);
    if (line) {
        if (error_line)
            *error_line = line;
        return error_set(error,
                         "%s:%u: a carriage return without a line feed does not end a comment; "
                         "save the file with LF or CRLF endings",
                         origin->path, line);
    }
    g_autoptr(rule_functions) functions = rule_functions_new(rules, origin);
    const struct starlark_host host = rule_functions_host(functions);
    return starlark_run(origin->path, text, size, &host, error_line, error) &&
           check_examples(rules, rule_functions_examples(functions), error_line, error);
}

static void blank_banned_lines(GString *text, GArray *numbers)
{
    char *line = text->str;
    for (unsigned number = 1; *line; number++) {
        char *end = strchrnul(line, '\n');
        size_t length = end - line - (end > line && end[-1] == '\r');
        if (amendment_line_is_banned(line, length)) {
            memset(line, ' ', length);
            g_array_append_val(numbers, number);
        }
        line = end + (*end == '\n');
    }
}

static bool load(struct ruleset *rules, const struct rule_origin *origin, GArray *banned_lines,
                 GError **error)
{
    g_autoptr(GString) text = file_read_bounded(origin->path, RULES_MAX_FILE_BYTES, error);
    if (text && banned_lines)
        blank_banned_lines(text, banned_lines);
    return text && ruleset_load_text(rules, origin, text->str, text->len, NULL, error);
}

bool ruleset_load_file(struct ruleset *rules, const char *path, GError **error)
{
    return load(rules, &(struct rule_origin){ .path = path }, NULL, error);
}

GPtrArray *rules_folder_list(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GPtrArray) names = file_list(folder, &failure);
    if (!names && failure->code != ENOENT) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_str_has_suffix(name, ".rules") || strcmp(name, ".rules") == 0)
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (stat(path, &status) == 0) {
            if (S_ISREG(status.st_mode))
                g_ptr_array_add(paths, g_steal_pointer(&path));
        } else if (!g_str_has_prefix(name, ".#")) { /* Emacs locks a file with a dangling link */
            error_set_errno(error, "%s: cannot be followed; repair or remove the link", path);
            return NULL;
        }
    }
    return g_steal_pointer(&paths);
}

bool ruleset_load_folder(struct ruleset *rules, const char *folder, GArray *banned_lines,
                         GError **error)
{
    g_autoptr(GPtrArray) paths = rules_folder_list(folder, error);
    for (size_t i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        const struct rule_origin origin = {
            .path = path,
            .through_symlink = g_file_test(path, G_FILE_TEST_IS_SYMLINK),
        };
        bool is_saved = g_str_has_suffix(path, "/" AMENDMENT_FILE);
        if (!load(rules, &origin, is_saved ? banned_lines : NULL, error))
            return false;
    }
    return paths != NULL;
}
