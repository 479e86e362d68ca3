/*
 * Reading rules files into a set. An error reads "PATH:LINE: cause; remedy". After one the set may
 * hold part of the file, so stop: going on with fewer rules would drop the forbidding ones.
 */
#pragma once

#include "core/rules/ruleset.h"

#define RULES_MAX_FILE_BYTES ((size_t)16 << 20)
#define RULES_MAX_DEFINED_BYTES ((size_t)64 << 20)

/* What stands for a NUL in a rule's strings. */
#define RULES_NUL "\xc0\x80"

/* origin gives the path for messages. Unless error_line is NULL it gets the line of an error. */
bool ruleset_load_text(struct ruleset *rules, const struct rule_origin *origin, const char *text,
                       size_t size, unsigned *error_line, GError **error);

/* A file that the user named, which counts in full even if it is a symlink. */
bool ruleset_load_file(struct ruleset *rules, const char *path, GError **error);

/* The paths of a folder's *.rules files, sorted, without subfolders. An absent folder has none. */
GPtrArray *rules_folder_list(const char *folder, GError **error);

/*
 * Loads every file of rules_folder_list. Unless banned_lines is NULL, the saved approvals of banned
 * prefixes are passed over, and it gets their line numbers, as unsigned.
 */
bool ruleset_load_folder(struct ruleset *rules, const char *folder, GArray *banned_lines,
                         GError **error);
