/* Forced removal, the one kind of command that counts as dangerous without a rule. */
#pragma once

#include <stdbool.h>

#include "core/shell/script.h"

/* More wrappers than this around a command are dangerous, whatever they hold. */
#define SHELL_MAX_WRAPPERS 8

enum danger {
    DANGER_NONE,
    DANGER_FORCED_REMOVAL,
    DANGER_TOO_DEEP
};

bool shell_is_rm(const char *program);

/* Whether rm would take the word for --force: -f in any cluster, or any abbreviation. */
bool shell_is_force_option(const char *word);

/* Whether the NULL-terminated argv itself is a forced removal. */
bool shell_is_forced_removal(const char *const *argv);

/* Codex's reading, which knows a few wrappers and only plain words. */
enum danger codex_danger(const char *const *argv, size_t *budget);

/* The same for a shell's argv whose script has been parsed already. */
enum danger codex_script_danger(const struct shell_script *script, size_t *budget);
