/* A repository's config and index, either of which an earlier command may have written. */
#include <string.h>

#include "sandbox/git/config.h"
#include "sandbox/git/index.h"
#include "tests/fuzz/support.h"

static void check_setting(const char *section, const char *key, const char *value, void *text)
{
    g_assert(strlen(section) + strlen(key) + strlen(value) < ((const GString *)text)->len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_input input = { data, size };
    g_autoptr(GString) config = fuzz_take_part(&input);
    g_autoptr(GString) index = g_string_prepend(fuzz_take_part(&input), "DIRC");
    g_autoptr(GPtrArray) submodules = g_ptr_array_new_with_free_func(g_free);
    git_config_parse(config->str, check_setting, config);
    git_index_list_submodules(index, GIT_SHA1_BYTES, submodules);
    git_index_list_submodules(index, GIT_SHA256_BYTES, submodules);
    return 0;
}
