/* The parts of settings_load. */
#pragma once

#include "check/settings/settings.h"

/* Adds a guard at that place, to be filled in. */
struct guard *settings_add_guard(settings *settings, enum guard_kind kind,
                                 const struct settings_file *file, const char *place,
                                 const json_t *entry);

/* Each takes one value that an entry of the profile selects. */
typedef void settings_reader(settings *settings, const struct settings_file *file,
                             const json_t *entry, const char *place, const json_t *value);
settings_reader read_rule, read_hook;

/* Adds the files and programs that the hooks use. */
void hooks_gather(settings *settings);
