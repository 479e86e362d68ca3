#include "core/rules/amend.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "core/rules/host.h"
#include "core/rules/load.h"

/* Lists of words between spaces. A program is banned alone, or followed by one of the words. */
static const struct {
    const char *programs, *words;
    bool alone;
} BANNED[] = {
    { "bash sh zsh /bin/bash /bin/sh /bin/zsh", "-c -lc", true },
    { "dash fish ksh", "-c", true },
    { "python python3", "- -c", true },
    { "node nodejs perl ruby lua julia", "-e", true },
    { "php", "-r", true },
    { "deno", "eval", true },
    { "py", "-3", true },
    { "bun", "-e run", true },
    { "cmd cmd.exe", "/c /k", true },
    { "powershell powershell.exe pwsh", "-Command -EncodedCommand -File -c", true },
    { "pwsh", "-e -ec -f", true },
    { "env git rm sudo osascript Rscript pypy pypy3 pythonw pyw", "", true },
    { "npm pnpm yarn", "run", false },
};

#define SAVED_START "prefix_rule(pattern="
#define SAVED_END ", decision=\"allow\")"

static bool words_contain_in_any_case(const char *words, const char *word)
{
    g_autofree char *lower_words = g_ascii_strdown(words, -1), *lower = g_ascii_strdown(word, -1);
    return words_contain(lower_words, lower);
}

static bool is_banned(const char *const *prefix, bool (*contain)(const char *, const char *))
{
    if (!prefix[0] || (prefix[1] && prefix[2]))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(BANNED); i++) {
        if (contain(BANNED[i].programs, prefix[0]) &&
            (prefix[1] ? contain(BANNED[i].words, prefix[1]) : BANNED[i].alone))
            return true;
    }
    return false;
}

bool amendment_is_banned(const char *const *prefix)
{
    return is_banned(prefix, words_contain);
}

bool amendment_line_is_banned(const char *line, size_t length)
{
    size_t start = strlen(SAVED_START), end = strlen(SAVED_END);
    if (length < start + end || memcmp(line, SAVED_START, start) != 0 ||
        memcmp(line + length - end, SAVED_END, end) != 0)
        return false;
    g_autoptr(json_t) pattern = json_loadb(line + start, length - start - end, 0, NULL);
    g_auto(GStrv) prefix = json_to_strv(pattern);
    return g_strv_length(prefix) == json_array_size(pattern) &&
           is_banned((const char *const *)prefix, words_contain_in_any_case);
}

/* JSON's escapes are all Starlark's too. */
static bool append_quoted(GString *line, const char *before, const char *text, GError **error)
{
    g_autoptr(json_t) string = json_string(text);
    if (!string)
        return error_set(error, "a rule can hold only UTF-8 text");
    g_string_append(line, before);
    json_append(line, string);
    return true;
}

/*
 * Codex locks the file and appends in place, so that is the lock to take. Saving replaces the
 * file, hence the check that the name still leads to the locked one.
 */
static int lock_file(const char *path, struct stat *locked, GError **error)
{
    for (;;) {
        auto_fd fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
        if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) != 0 || fstat(fd, locked) != 0) {
            error_set_errno(error, "cannot open %s for writing", path);
            return -1;
        }
        if (!S_ISREG(locked->st_mode)) {
            error_set(error, "%s is not a regular file", path);
            return -1;
        }
        struct stat named;
        if (stat(path, &named) == 0 && named.st_dev == locked->st_dev &&
            named.st_ino == locked->st_ino)
            return fd_steal(&fd);
    }
}

/* Counts the lines up to the wanted one, or up to where it would be appended. */
static bool find_line(const char *text, const char *wanted, unsigned *number)
{
    size_t length = strlen(wanted);
    for (*number = 1; *text; ++*number) {
        if (strncmp(text, wanted, length) == 0 && strchr("\r\n", text[length]))
            return true;
        text = strchrnul(text, '\n');
        text += *text == '\n';
    }
    return false;
}

/* Fills in origin->line. */
static bool save_line(const char *folder, struct rule_origin *origin, const char *line,
                      GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_set_errno(error, "cannot create %s", folder);
    struct stat status;
    auto_fd lock = lock_file(origin->path, &status, error);
    if (lock < 0)
        return false;
    g_autoptr(GString) text = file_read_bounded(origin->path, RULES_MAX_FILE_BYTES, error);
    if (!text)
        return false;
    if (find_line(text->str, line, &origin->line))
        return true;
    if (text->len > 0 && text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
    g_string_append_printf(text, "%s\n", line);
    if (text->len > RULES_MAX_FILE_BYTES)
        return error_set(error, "%s would grow too large to load; remove some rules", origin->path);

    /* Replacing a symlink's target keeps the link. */
    g_autofree char *target = realpath(origin->path, NULL);
    if (!target)
        return error_set_errno(error, "cannot resolve %s", origin->path);
    const GFileSetContentsFlags flags =
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    return g_file_set_contents_full(target, text->str, (gssize)text->len, flags,
                                    (int)(status.st_mode & 0777), error);
}

bool amendment_save(struct ruleset *rules, const char *folder, const char *const *prefix,
                    GError **error)
{
    if (!prefix[0])
        return error_set(error, "an empty prefix cannot be saved as a rule");
    if (amendment_is_banned(prefix)) {
        g_autofree char *command = text_shell_command(prefix);
        return error_set(error, "a rule for `%s` would allow nearly anything; use a longer prefix",
                         command);
    }
    g_autoptr(GString) line = g_string_new(SAVED_START "[");
    for (size_t i = 0; prefix[i]; i++) {
        if (!append_quoted(line, i > 0 ? ", " : "", prefix[i], error))
            return false;
    }
    g_string_append(line, "]" SAVED_END);

    g_autofree char *path = g_build_filename(folder, AMENDMENT_FILE, NULL);
    struct rule_origin origin = { .path = path };
    if (!save_line(folder, &origin, line->str, error))
        return false;
    if (rules)
        ruleset_allow(rules, prefix, &origin);
    return true;
}

bool amendment_save_network(struct ruleset *rules, const char *folder,
                            const struct network_rule *rule, GError **error)
{
    g_autofree char *host = network_host_normalise(rule->host, error);
    const char *reason = rules_skip_space(rule->justification ? rule->justification : "");
    const char *decision = rule->decision == DECISION_FORBIDDEN ? "deny"
                           : rule->decision == DECISION_ALLOW   ? "allow"
                                                                : "prompt";
    g_autoptr(GString) line = g_string_new(NULL);
    if (!host || !append_quoted(line, "network_rule(host=", host, error) ||
        !append_quoted(line, ", protocol=", NETWORK_PROTOCOL_NAMES[rule->protocol], error) ||
        !append_quoted(line, ", decision=", decision, error) ||
        (*reason && !append_quoted(line, ", justification=", reason, error)))
        return false;
    g_string_append_c(line, ')');

    g_autofree char *path = g_build_filename(folder, AMENDMENT_FILE, NULL);
    struct network_rule saved = {
        host, rule->protocol, rule->decision, *reason ? reason : NULL, { .path = path }
    };
    if (!save_line(folder, &saved.origin, line->str, error))
        return false;
    if (rules)
        ruleset_add_network_rule(rules, &saved);
    return true;
}
