/* The engine's config.toml, and then requirements.toml. */
#include "core/config/config.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_input input = { data, size };
    g_autoptr(GString) settings = fuzz_take_part(&input);
    g_autoptr(GString) requirements = fuzz_take_part(&input);
    fuzz_write_file("requirements.toml", requirements);
    const char *folder = fuzz_write_file("config.toml", settings);

    const struct config_request request = { .home = folder,
                                            .system_folder = folder,
                                            .cwd = folder };
    g_autoptr(GError) error = NULL;
    g_autoptr(config) loaded = config_load(&request, NULL, &error);
    g_assert(!loaded != !error);
    if (!loaded)
        return 0;
    g_auto(GStrv) environment =
        config_environment(loaded, (const char *[]){ "PATH=/bin", "A_KEY=1", NULL });
    g_autoptr(json_t) policy = config_sandbox_json(loaded);
    for (guint i = 0; i < loaded->hooks->len; i++)
        config_hook_applies(&g_array_index(loaded->hooks, struct config_hook, i), "Bash");
    return 0;
}
