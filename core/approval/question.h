/*
 * A question about an action, its answer, and what everyone who may answer it needs.
 *
 * A request for a command has two members that Codex lacks, and its `reason` says the same in
 * words. Hooks get them in `tool_input`, the second as `may_retry_unsandboxed`.
 *
 *   Member                Says
 *   -------------------   -------------------------------------------------------------
 *   placement             sandbox, widenedSandbox, sandboxWithOpenWrites or unsandboxed
 *   mayRetryUnsandboxed   Whether this yes also covers a retry without a sandbox
 *
 *   Decision                        Effect
 *   -----------------------------   ---------------------------------------------------------------
 *   accept                          Runs once
 *   acceptForSession                Also covers, in this thread, the same shell, command, folder,
 *                                   tty, permissions and the two members above. Spacing and quoting
 *                                   of a single plain command do not count
 *   acceptWithExecpolicyAmendment   Also appends an allow rule to rules/default.rules. A prefix
 *                                   that would free a whole interpreter is not saved, with a
 *                                   warning
 *   decline                         The model is told, and the turn goes on
 *   cancel                          The turn ends interrupted
 *   Anything else, or an error      Rejects the command
 *
 * A `prompt-user` rule takes only `accept` from the client, each time and for the retry too. A hook
 * can deny it, but not allow it.
 */
#pragma once

#include "core/config/config.h"
#include "core/gate/gate.h"
#include "core/io/rpc.h"

/* What all threads share. */
struct engine {
    struct event_base *loop;
    struct rpc *client;
    GQueue connections; /* idle ones to the model */
    const struct sandbox_backend *backend;
    const char *shell;       /* the user's */
    bool client_asks_humans; /* the capability requiredHumanApproval */
};

/* What lasts for one turn. The pointers are borrowed, and the rest starts out zeroed. */
struct approval_context {
    struct engine *engine;
    const config *config;
    const char *thread_id, *turn_id;
    const json_t *history;
    GHashTable *cache;  /* the thread's */
    bool strict_review; /* Guardian reviews every action, also one that needs no approval */
    guint64 denials;    /* Guardian's, one bit for each review, the latest lowest */
};

/* Adds threadId and turnId to params, and returns it. */
json_t *approval_address(const struct approval_context *context, json_t *params);

enum question_kind {
    QUESTION_HUMAN,       /* a hook may deny, but only the user approves, and only this once */
    QUESTION_ORDINARY,    /* the client answers with a decision */
    QUESTION_PERMISSIONS, /* the client answers with a grant, which is the caller's to read */
};

/* Everything is borrowed. */
struct question {
    enum question_kind kind;
    const char *item_id;
    const char *method;    /* of the request to the client */
    json_t *params;        /* without the ids */
    const char *tool_name; /* for hooks; NULL if they have no say */
    json_t *tool_input;
    json_t *action;         /* for the client's view of a review by Guardian */
    json_t *planned_action; /* for Guardian: all that it needs to judge */
    /* NULL-terminated. An approval for the session covers these; NULL if there can be none. */
    const char *const *cache_keys;
};

enum answer_kind {
    ANSWER_DECLINED,
    ANSWER_UNUSABLE,  /* the client sent an error, or no decision that fits the question */
    ANSWER_CANCELLED, /* the turn is to be interrupted */
    ANSWER_APPROVED,
};

typedef struct answer {
    enum answer_kind kind;
    enum approver approver; /* if approved */
    char *refusal;          /* otherwise: the text for the model */
    json_t *result;         /* the client's, if it was asked */
} answer;

void answer_clear(answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(answer, answer_clear)

/* What the user chose besides approving, such as "acceptWithExecpolicyAmendment"; or NULL. */
const json_t *answer_choice(const answer *answer, const char *name);
