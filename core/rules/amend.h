/*
 * Saving an approval as a rule in FOLDER/default.rules.
 *
 * A question may offer a prefix to allow from now on: the model's own if that would settle the
 * whole script, or else the first command that needed the question. Nothing is offered that the
 * engine would not honour. Accepting appends a line to the user's `rules/default.rules`, under a
 * lock and by replacing the file, so a crash or a second agent loses nothing. A prefix that is just
 * an interpreter or launcher, such as `bash`, `python3 -c`, `git` or `npm run`, is neither offered
 * nor saved. Codex deletes such saved lines at its first start in a home, and leaves the file
 * `.sandbox_migration` there. Until it has, the engine passes over them with a warning, and leaves
 * the file as it is.
 */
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
