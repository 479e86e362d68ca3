/*
 * Whether all the hard links of a file are ones that the command may write. Nothing says where a
 * file's other names are, so the first question about a file that has some searches the roots.
 */
#pragma once

#include "sandbox/linux/broker/tree.h"
#include "sandbox/plan.h"

typedef bool census_filter(const char *path, void *data);

struct census;

/* `is_writable` says which names count. */
struct census *census_new(const struct plan *plan, census_filter *is_writable, void *data);

bool census_has_all_names(struct census *census, const struct statx *file);

/* The file is about to get another writable name. If it has only one so far, that is writable too.
 */
void census_note_link(struct census *census, const struct statx *file);
