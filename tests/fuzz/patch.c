/* A libFuzzer target for patches; docs/patches.md shows how to run it. */
#include <stdint.h>
#include <string.h>

#include "core/patch/update.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input is an update's hunks and, after a NUL, the file. It is also tried as a script. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) content = g_string_new_len((const char *)data, (gssize)size);
    g_autoptr(patch) scripted = patch_from_script(content->str, "/", NULL);
    g_autofree char *text =
        g_strconcat("*** Begin Patch\n*** Update File: f\n", content->str, "\n*** End Patch", NULL);
    g_string_erase(content, 0, (gssize)MIN(strlen(content->str) + 1, size));

    g_autoptr(patch) parsed = patch_parse(text, "/", NULL);
    for (size_t i = 0; parsed && i < parsed->changes->len; i++) {
        g_autoptr(GString) updated = patch_update_content(
            &g_array_index(parsed->changes, struct patch_change, i), content, NULL);
    }
    return 0;
}
