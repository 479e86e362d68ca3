/*
 * A mount needs something to sit on, so a restricted path that is missing gets an empty folder on
 * the host. Removing it would lift every sandbox's mount there, so each holds a shared lock on it,
 * and the last one out removes it.
 */
#pragma once

#include "sandbox/plan.h"

struct placeholders;

/*
 * Makes or adopts one for each missing path of the plan. A rule is dropped if its path cannot be
 * made by the command either.
 */
struct placeholders *placeholders_hold(struct plan *plan, GError **error);

/*
 * Starts a process that cleans up if this one is killed: it hangs up the sandbox's control socket,
 * waits for the other side to close, and gives the placeholders up.
 */
void placeholders_guard(struct placeholders *placeholders, int control);

/* Only once no process of the sandbox is left. Accepts NULL. */
void placeholders_release(struct placeholders *placeholders);
