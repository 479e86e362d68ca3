/*
 * What a sandbox has denied. The record lies in memory that the broker shares with the launcher, so
 * it can be read while the command runs, and outlasts a broker that is killed.
 *
 * The record keeps 16 lines and counts the rest. What would fail outside too is left out: a missing
 * file, a file whose mode refuses you, a local port where nothing listens. The kernel refuses some
 * things without the broker, and those are not recorded: reading under no entry, reading in a
 * denied folder under `native`, signals, and the calls that seccomp refuses outright.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

struct denials;

/* Processes that are forked afterwards share it. NULL, with errno, on failure. */
struct denials *denials_new(void);
void denials_free(struct denials *denials);

/*
 * A repeat is dropped, and those past the first few are only counted. Unless `if_port` is 0, this
 * is a denial only if something listens on that port outside the sandbox.
 */
void denials_add(struct denials *denials, uint16_t if_port, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* For the launcher: a harmless line for each, and one for the rest. */
GStrv denials_list(const struct denials *denials);
