/* Applying an update's chunks to a file's content. Pure. */
#pragma once

#include "core/patch/patch.h"

/*
 * Lines that the change keeps stay byte for byte as they were, and added ones end as the file's
 * first line does. The error says which lines could not be found.
 */
GString *patch_update_content(const struct patch_change *change, const GString *content,
                              GError **error);
