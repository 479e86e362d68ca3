/*
 * Every literal command that a script can run, through wrappers and nested scripts.
 *
 *   Where               Examples
 *   -----------------   ---------------------------------------------------------------------------
 *   In any of bash's    Redirections, assignments, conditions, loops, functions, substitutions,
 *    constructs         here-documents
 *   In any spelling     \rm, r""m, $'\x72m', {rm,-f,x}, "$dir"/rm, $SUDO rm
 *   Behind wrappers     env, sudo, command, exec, time, timeout, nice, xargs, find -exec, flock,
 *                       su; all are in core/shell/wrappers.c
 *   Behind launchers    uv run, poetry run, npx, pnpm exec, bundle exec, direnv exec, git submodule
 *                       foreach, git rebase -x
 *   Behind git's        git -C DIR push and git -c alias.p=push p count as git push
 *    global options
 *   In nested scripts   sh -c, eval, trap, watch; a here-document, echo or printf fed to a shell
 *
 * Quoted text that only mentions a command is not one. Where the reading is in doubt, every word is
 * taken for the start of a command, quoted or not. That is so after a syntax error, after a
 * wrapper's unknown option, and for bash's own syntax in another shell.
 *
 *   What                     Limit                   Past it
 *   ----------------------   ---------------------   ------------------------------------
 *   A rules file; the        16 MiB; 64 MiB          A load error
 *    rules that it defines
 *   A script                 4 MiB                   Refused
 *   Nesting of constructs;   200; 32                 Dangerous, and every word is suspect
 *    of wrappers
 *   Brace expansion and      1 MiB, plus 16 times    The same
 *    nested scripts          the script's size
 */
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
