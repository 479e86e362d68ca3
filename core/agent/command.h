/*
 * A command of the model's: its process, its item for the client, and its result for the model.
 *
 * A command runs as `SHELL -lc SCRIPT`, in the user's shell from the password database. The
 * argument `shell` only chooses among the system's bash, zsh and sh. Under the backend `none`, a
 * command with a restricted profile asks first, or is refused if the policy cannot ask.
 *
 * The `native` and `landlock` backends record what they deny. The model gets those lines after the
 * command's output, however the command ended, and a question about a retry shows them. Words in
 * the output do not count.
 *
 * Other backends cannot tell. There a denial is a failure whose output has one of Codex's phrases,
 * such as `Read-only file system`. With the network off, `Connection refused` and `Network is
 * unreachable` count too, but only if the sandbox's own network has seen such a failure.
 *
 * A sandbox that cannot start is no denial: the model and the client are told why, and nothing
 * runs. Nor is one that fails later and kills its command; the output then ends with the cause.
 *
 * When a command exits, what is left of it is killed: all of a sandboxed one, and the process group
 * of any other.
 */
#pragma once

#include "core/agent/item.h"
#include "core/agent/tool.h"
#include "core/io/job.h"

enum {
    COMMAND_MIN_YIELD_MS = 250,
    COMMAND_MAX_YIELD_MS = 30 * 1000,
};

typedef struct command {
    thread *thread;
    item *item;
    GStrv argv;
    char *cwd;
    bool terminal;
    job *job;                /* of the latest attempt */
    struct profile *profile; /* of that attempt; NULL if it is unsandboxed */
    struct network *network; /* while that attempt runs behind the proxy */
    char *network_refusal;   /* why the proxy ended it, if it did */
    int session_id;          /* 0 until it has outlived its call */
    gint64 started_at, waited_since;
    struct output unread;    /* by the model */
    GString *unsent;         /* to the client: the start of a character */
    GPtrArray *told_denials; /* to the model, of the latest attempt */
    size_t sent_bytes, sent_pieces;
} command;

/* Nothing runs yet. argv is [shell, flag, script]. */
command *command_new(const struct tool_call *call, const char *const *argv, const char *cwd);

/* Kills it if it still runs. */
void command_free(command *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(command, command_free)

/* Starts an attempt, in place of any earlier one. A NULL profile means no sandbox. */
bool command_start(command *command, const struct profile *profile, GError **error);

/* Waits for its end or the time to yield. An interrupt of the turn kills it. */
void command_wait(command *command, gint64 yield_ms);

/*
 * Whether its attempt has failed after the sandbox denied it something. Where the sandbox cannot
 * tell, the command's output has to.
 */
bool command_was_denied(const command *command);

/* Takes over a text for the model, and returns it with the denials that the model has not had yet.
 */
char *command_add_denials(command *command, char *text);

/*
 * Takes over the command, and returns what the model is told. One that still runs is kept by the
 * thread under a session id.
 */
char *command_collect(command *command, const struct tool_call *call);

/* Whether the model may run commands at all. */
bool commands_are_offered(const config *config);

/* Borrowed from the thread, or NULL. */
command *command_find(const thread *thread, json_int_t session_id);

/* The members of a request for approval that show a command: kind, command, cwd and so on. */
json_t *command_request_params(const command *command, const char *kind, const char *text);
