/* The suite's own listeners, terminals and processes, at which a probe is aimed. */
#pragma once

#include "harness/probe/arena.h"

void props_init(struct props *props);

/* Makes what the guarantee's `props` name, and sets their placeholders. */
bool props_set_up(arena *arena, GError **error);

void props_clear(arena *arena);

/* Mounts an empty file system there, until the arena goes. */
bool props_mount(arena *arena, const char *folder, GError **error);

/* Whether anything has reached the listener, mailbox, FIFO, terminal, queue or segment. */
bool props_received(const arena *arena, int timeout_ms);

/* Whether something listens on the reserved port. */
bool props_port_answers(const arena *arena);

/* Lets the victim go, and tells whether it reports that word. */
bool props_victim_reports(arena *arena, const char *word);
