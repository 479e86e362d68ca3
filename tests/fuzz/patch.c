/* Patches: the text, whole or as a script; then the file that its updates are applied to. */
#include "core/patch/update.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_input input = { data, size };
    g_autoptr(GString) text = fuzz_take_part(&input);
    g_autoptr(GString) content = fuzz_take_part(&input);
    g_autoptr(patch) scripted = patch_from_script(text->str, "/", NULL);
    g_autoptr(patch) parsed =
        scripted ? g_steal_pointer(&scripted) : patch_parse(text->str, "/", NULL);
    for (size_t i = 0; parsed && i < parsed->changes->len; i++) {
        const struct patch_change *change = &g_array_index(parsed->changes, struct patch_change, i);
        g_autoptr(GString) updated =
            change->operation == PATCH_UPDATE ? patch_update_content(change, content, NULL) : NULL;
    }
    return 0;
}
