/* Every literal command that a script can run, through wrappers and nested scripts. */
#pragma once

#include "core/shell/script.h"

/* Deeper than this, wrappers are not followed and the text is read as if it did not parse. */
#define SHELL_MAX_WALK_DEPTH 32

enum sighting_kind {
    SIGHTING_COMMAND,
    SIGHTING_FORCED_REMOVAL, /* follows the SIGHTING_COMMAND for the same words */
    SIGHTING_TOO_DEEP,       /* past SHELL_MAX_WRAPPERS, or too complex to read */
    SIGHTING_OPAQUE_SCRIPT,  /* a nested script that is not plain */
};

struct sighting {
    enum sighting_kind kind;
    const char *const *argv; /* NULL-terminated; valid during the call */
    bool is_guess;    /* from text that could not be read: every word is taken for a program */
    bool is_reworded; /* a command that was sighted before, less its global options */
    size_t command;   /* which of the outer script's commands led here */
    size_t reach;     /* how many of that command's words it takes to spell this out */
};

typedef void shell_visitor(const struct sighting *sighting, void *data);

/* script is what text parsed to; shell is the program that will run it. */
void shell_walk(const char *shell, const char *text, const struct shell_script *script,
                size_t *budget, shell_visitor *visit, void *data);

/* Whether bash runs exactly the commands that shell_split_plain found. */
bool shell_script_is_as_split(const struct shell_script *script, const GPtrArray *segments);
