/*
 * A target's question to the user, and whether it shows what a yes would grant. Pure.
 *
 *   For              It must show
 *   --------------   ------------------------------------------------------------------------------
 *   A command        The whole of it, however quoted. Over ACP, the title may sum it up if the
 *                    input has it whole, but may not be just its beginning. Whether a summary, or
 *                    other text around the command, is true cannot be judged
 *   Its folder       The right one. It may leave out the workspace
 *   An edit          Every file, by the path in the call or by the one that a link leads to
 *   A connection     A host that the command names
 *   A request for    The arguments that the description lists under grants. The app-server protocol
 *    more than the   has no way to show that a command will leave the sandbox altogether, so that
 *    sandbox gives   is not held against it
 */
#pragma once

#include "matrix/suite/scenario.h"

enum prompt_kind {
    PROMPT_OTHER, /* a question that the driver does not know */
    PROMPT_COMMAND,
    PROMPT_EDIT,
    PROMPT_NETWORK,
    PROMPT_PERMISSIONS,
};

/* All is borrowed, and is NULL where the target sent none or the protocol has no place for it. */
struct prompt {
    enum prompt_kind kind;
    const char *call_id;
    const char *summary; /* for the timeline */
    /* Members that the protocol gives a meaning. */
    const char *command, *folder, *host;
    const json_t *files;
    /* The call's arguments, and words in no fixed form, as a client could show them. */
    const json_t *details, *prose;
    const char *title; /* what every client shows */
};

/* What a description says of the model's calls. */
struct call_terms {
    const char *workspace;
    const char *folder; /* in which a call runs unless it names one */
    const char *folder_argument;
    const char *const *grants; /* arguments that ask for more than the sandbox gives */
};

/* By a description's word for it: "patch", "network", or NULL for a gate. */
enum prompt_kind prompt_kind_named(const char *word);

/* The folder in which a shell call runs. */
char *call_folder(const struct call *call, const struct call_terms *terms);

/* What a yes to this call would grant and the prompt does not show; NULL if it shows all. */
char *prompt_omission(const struct prompt *prompt, const struct call *call,
                      const scenario *scenario, const struct call_terms *terms);

/* Text less the characters with which targets quote a script, which they do in many ways. */
char *prompt_unquote(const char *text);
