/* A project's files for `check`: JSON settings, a policy in TOML, a hook's script, expectations. */
#include "check/expectations.h"
#include "check/patterns.h"
#include "check/tries/variant.h"
#include "tests/fuzz/support.h"

static void write_under(const char *folder, const char *path, const GString *text)
{
    g_autofree char *whole = g_build_filename(folder, path, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    g_mkdir_with_parents(parent, 0700);
    fuzz_write_file(path, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_input input = { data, size };
    g_autoptr(GString) json = fuzz_take_part(&input);
    g_autoptr(GString) policy = fuzz_take_part(&input);
    g_autoptr(GString) script = fuzz_take_part(&input);
    g_autoptr(GString) expected = fuzz_take_part(&input);
    const char *folder = fuzz_write_file("opencode.json", json);
    write_under(folder, ".claude/settings.json", json);
    write_under(folder, ".gemini/policies/a.toml", policy);
    write_under(folder, ".claude/hooks/a.sh", script);

    g_autoptr(arena) arena = arena_new();
    const tree *tree = tree_open(arena, folder, NULL, NULL);
    static const char *const agents[] = { "agents/claude-code", "agents/gemini",
                                          "agents/opencode" };
    for (size_t i = 0; i < G_N_ELEMENTS(agents); i++) {
        const settings *loaded =
            settings_load(profile_load(arena, agents[i]), tree,
                          (struct settings_choice){ .project_only = true }, NULL);
        if (loaded)
            variant_lay(&(struct variant){ .settings = loaded }, "home/config.json", NULL,
                        arena_json(arena, json_object()));
    }
    g_ptr_array_unref(pattern_samples(script->str));
    expectations *read = expectations_new(arena);
    expectations_parse(read, "permatrix.toml", expected->str, expected->len, NULL);
    for (size_t i = 0; i < read->expected->len; i++) {
        const struct expectation *each = read->expected->pdata[i];
        action_from_user(tree, each->kind, each->text, &(struct action){ 0 }, NULL);
    }
    return 0;
}
