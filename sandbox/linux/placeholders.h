/*
 * For the bwrap backend. A mount needs something to sit on, so a restricted path that is missing
 * gets an empty folder on the host. Removing it would lift every sandbox's mount there, so each
 * holds a shared lock on it, and the last one out removes it.
 *
 * A placeholder has mode 1745, and is removed also when its launcher was killed. A folder of any
 * other mode is never removed, nor is one that holds something.
 */
#pragma once

#include "sandbox/plan.h"

struct placeholders;

/* Drops the rules for missing paths that the command could not make anyway. */
void placeholders_drop_needless(struct plan *plan);

/* Makes or adopts one for each missing path of the plan. */
struct placeholders *placeholders_hold(const struct plan *plan, GError **error);

/*
 * Starts a process that cleans up if this one is killed: it hangs up the sandbox's control socket,
 * waits for the other side to close, and gives the placeholders up.
 */
void placeholders_guard(struct placeholders *placeholders, int control);

/* Only once no process of the sandbox is left. Accepts NULL. */
void placeholders_release(struct placeholders *placeholders);

/*
 * Inside the sandbox, for a list of their paths that may be NULL. The first returns a descriptor
 * that has POLLPRI when a mount has gone, or -1 for no paths. The second fails, as launch_fail
 * does, if somebody outside has taken a placeholder away, and with it the protection.
 */
int placeholders_watch(const char *const *paths);
void placeholders_check(const char *const *paths);
