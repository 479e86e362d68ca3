/*
 * A mount covers a file, not a name: saving by rename takes it away, and a new match of a glob has
 * none. So the native supervisor watches the folders concerned, and covers what appears in them.
 * The command's calls on paths wait at a checkpoint until it has caught up, so a call that begins
 * after a change has been made never gets in first.
 */
#pragma once

#include "sandbox/plan.h"

struct watcher;

/*
 * `changes` is the survey's descriptor, and `blank` what mounts_build returned. Fails as
 * launch_fail does, here and later.
 */
struct watcher *watcher_new(const struct plan *plan, int changes, int blank);

/* Readable when there is something to catch up with. */
int watcher_fd(const struct watcher *watcher);
void watcher_catch_up(struct watcher *watcher);

/* Lets one call through that is waiting on the seccomp listener. */
void watcher_pass_call(struct watcher *watcher, int listener);

/* Makes the listener's hand-overs as quick as this kernel allows. */
void watcher_tune_listener(int listener);
