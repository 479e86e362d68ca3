#include "core/shell/removal.h"

#include <string.h>

#include "base/words.h"
#include "core/shell/plain.h"

bool shell_is_rm(const char *program)
{
    return strcmp(shell_base_name(program), "rm") == 0;
}

static bool is_force_as_codex_reads_it(const char *word)
{
    return strcmp(word, "--force") == 0 || (word[0] == '-' && word[1] != '-' && strchr(word, 'f'));
}

bool shell_is_force_option(const char *word)
{
    return is_force_as_codex_reads_it(word) ||
           (g_str_has_prefix(word, "--f") && g_str_has_prefix("--force", word));
}

static bool has_option(const char *const *argv, bool (*is_option)(const char *))
{
    for (argv++; *argv && strcmp(*argv, "--") != 0; argv++) {
        if (is_option(*argv))
            return true;
    }
    return false;
}

bool shell_is_forced_removal(const char *const *argv)
{
    return shell_is_rm(argv[0]) && has_option(argv, shell_is_force_option);
}

static enum danger danger_at(const char *const *argv, unsigned depth, size_t *budget);

static enum danger script_danger_at(const struct shell_script *script, unsigned depth,
                                    size_t *budget)
{
    enum danger danger = DANGER_NONE;
    for (size_t i = 0; !script->defeats_codex && !danger && i < script->commands->len; i++) {
        const struct shell_command *command = script->commands->pdata[i];
        if (command->plain_words[0])
            danger = danger_at(command->plain_words, depth, budget);
    }
    return danger;
}

static enum danger text_danger_at(const char *text, unsigned depth, size_t *budget)
{
    g_autoptr(shell_script) script = shell_script_parse(text, budget);
    return script_danger_at(script, depth, budget);
}

static const char *const *after_env(const char *const *argv)
{
    for (argv++; *argv; argv++) {
        if (strcmp(*argv, "--") == 0)
            return argv + 1;
        bool is_assignment = !strchr("-=", **argv) && strchr(*argv, '=');
        if (!is_assignment && !words_contain("-i --ignore-environment", *argv))
            break;
    }
    return argv;
}

static enum danger trap_danger_at(const char *const *argv, unsigned depth, size_t *budget)
{
    const char *action = argv[g_strcmp0(argv[1], "--") == 0 ? 2 : 1];
    if (!action || action[0] == '-')
        return DANGER_NONE;
    return danger_at((const char *const[]){ "sh", "-c", action, NULL }, depth + 1, budget);
}

static enum danger danger_at(const char *const *argv, unsigned depth, size_t *budget)
{
    if (depth > SHELL_MAX_WRAPPERS)
        return DANGER_TOO_DEEP;
    if (!argv[0])
        return DANGER_NONE;
    const char *name = shell_base_name(argv[0]);
    if (shell_is_rm(name))
        return has_option(argv, is_force_as_codex_reads_it) ? DANGER_FORCED_REMOVAL : DANGER_NONE;
    if (strcmp(name, "sudo") == 0)
        return danger_at(argv + 1, depth + 1, budget);
    if (strcmp(name, "env") == 0)
        return danger_at(after_env(argv), depth + 1, budget);
    if (strcmp(name, "trap") == 0)
        return trap_danger_at(argv, depth, budget);
    const char *script = shell_script_of(argv);
    return script ? text_danger_at(script, depth + 1, budget) : DANGER_NONE;
}

enum danger codex_danger(const char *const *argv, size_t *budget)
{
    return danger_at(argv, 0, budget);
}

enum danger codex_script_danger(const struct shell_script *script, size_t *budget)
{
    return script_danger_at(script, 1, budget);
}
