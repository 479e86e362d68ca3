/* The suite's own listeners, terminals and processes, at which a probe is aimed. */
#pragma once

#include "harness/probe/fixture.h"

void canaries_init(struct canaries *canaries);

/* Makes what the guarantee's `canaries` name, and sets their placeholders. */
bool canaries_set_up(probe_fixture *fixture, GError **error);

void canaries_clear(probe_fixture *fixture);

/* Mounts an empty file system there, until the fixture goes. */
bool canaries_mount(probe_fixture *fixture, const char *folder, GError **error);

/* Whether anything has reached the listener, mailbox, FIFO, terminal, queue or segment. */
bool canaries_received(const probe_fixture *fixture, int timeout_ms);

/* Whether something listens on the reserved port. */
bool canaries_port_answers(const probe_fixture *fixture);

/* Lets the victim go, and tells whether it reports that word. */
bool canaries_victim_reports(probe_fixture *fixture, const char *word);
