/*
 * Finding out what the policy needs to know, and asking it. Repositories are looked for just before
 * the first change in their folder, so one that is found then is not of this command's making.
 */
#pragma once

#include "sandbox/linux/broker/policy.h"
#include "sandbox/linux/broker/resolve.h"

#define SHARED_MEMORY "/dev/shm"

struct judge;

/* Borrows the plan, and lasts as long as the process. */
struct judge *judge_new(const struct plan *plan, enum policy_view view);

enum ruling judge_act(struct judge *judge, enum act act, const struct target *target);

/* As for ACT_CHANGE, whatever other hard links the file has. One more does no harm. */
enum ruling judge_by_this_name(struct judge *judge, const struct target *from);

/* A folder moves only if all that it holds could. *culprit is the path that was ruled on last. */
enum ruling judge_move(struct judge *judge, const struct target *from, const struct target *to,
                       char culprit[PATH_MAX]);

bool judge_may_follow(const struct judge *judge, const char *symlink);

enum made_kind {
    MADE_FILE,
    MADE_FOLDER,
    MADE_SOCKET
};

/* Each is to be called once the change has been made. */
void judge_note_made(struct judge *judge, const struct target *target, enum made_kind kind);
void judge_note_linked(struct judge *judge, const struct target *from);
void judge_note_removed(struct judge *judge, const struct target *target);
void judge_note_moved(struct judge *judge, const struct target *from, const struct target *to);
void judge_note_terminal(struct judge *judge, const struct statx *terminal);

/* Whether this command made the folder, socket, terminal or shared memory. */
bool judge_is_own(const struct judge *judge, const struct statx *file);

/* Removes the shared memory that the command has left in the host's /dev/shm. */
void judge_tidy_up(struct judge *judge);
