/* Saving an approval as a rule in FOLDER/default.rules. */
#pragma once

#include "core/rules/ruleset.h"

#define AMENDMENT_FILE "default.rules"

/* Whether allowing this NULL-terminated prefix would free a whole interpreter or launcher. */
bool amendment_is_banned(const char *const *prefix);

/* Whether a line, without its end, is exactly such a rule as it would be saved, in any case. */
bool amendment_line_is_banned(const char *line, size_t length);

/*
 * Appends an allow rule to the file, unless the same line is there, and adds it to rules (which may
 * be NULL). Creates the folder if need be. Concurrent writers lose nothing, and a crash leaves the
 * old file or the new one. An empty or banned prefix is an error.
 */
bool amendment_save(struct ruleset *rules, const char *folder, const char *const *prefix,
                    GError **error);

/* The same for a network choice. The rule's origin is ignored. */
bool amendment_save_network(struct ruleset *rules, const char *folder,
                            const struct network_rule *rule, GError **error);
