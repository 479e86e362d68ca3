#include "tests/unit/core/config_rows.h"

#include <unistd.h>

#include "base/file.h"
#include "core/config/sandbox_policy.h"
#include "tests/unit/support.h"

static char *expand(const char *text, const char *folder)
{
    GString *expanded = g_string_new(text);
    g_string_replace(expanded, "@", folder, 0);
    return g_string_free(expanded, false);
}

static void put(const char *folder, const char *name, const char *text)
{
    if (!text)
        return;
    g_autofree char *content = expand(text, folder);
    scratch_write(folder, name, content);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (g_str_has_prefix(content, "->"))
        assert_true(unlink(path) == 0 && symlink(content + 2, path) == 0);
}

static json_t *parse_params(const char *text, const char *folder)
{
    if (!text)
        return NULL;
    g_autofree char *expanded = g_strdelimit(expand(text, folder), "'", '"');
    json_t *params = json_loads(expanded, 0, NULL);
    assert_non_null(params);
    return params;
}

static config *load(const struct config_row *row, const char *folder, GError **error)
{
    put(folder, "home/config.toml", row->user ? row->user : "");
    put(folder, "ws/sub/file", "");
    put(folder, "ws/.codex/config.toml", row->project);
    put(folder, "etc/requirements.toml", row->requirements);
    for (size_t i = 0; i < G_N_ELEMENTS(row->files) && row->files[i]; i += 2)
        put(folder, row->files[i], row->files[i + 1]);

    g_auto(GStrv) assignments = g_new0(char *, G_N_ELEMENTS(row->assign) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(row->assign) && row->assign[i]; i++)
        assignments[i] = expand(row->assign[i], folder);
    struct config_request request = row->request;
    g_autofree char *home = expand(request.home ? request.home : "@/home", folder);
    g_autofree char *cwd = expand(request.cwd ? request.cwd : "@/ws", folder);
    g_autofree char *etc = expand("@/etc", folder);
    request.home = home;
    request.cwd = cwd;
    request.system_folder = etc;
    request.assignments = assignments;

    g_autoptr(json_t) thread = parse_params(row->thread, folder);
    g_autoptr(json_t) turn = parse_params(row->turn, folder);
    config *config = config_load(&request, thread, error);
    if (config && turn)
        config_apply_turn(config, turn, error);
    return config;
}

static void check_result(const struct config_row *row, const config *config, const char *folder)
{
    g_autofree char *got = g_strdup_printf(
        "%s %s %s %s", approval_policy_name(&config->approval_policy),
        config->auto_review ? "auto_review" : "user", sandbox_mode_of(config->profile),
        network_policy_name(config->profile->network));
    if (row->want && !g_str_equal(got, row->want))
        fail_msg("%s: got %s", row->name, got);

    for (size_t i = 0; i < G_N_ELEMENTS(row->access) && row->access[i]; i++) {
        g_autofree char *path = expand(strchr(row->access[i], ' ') + 1, folder);
        const char *access = path_access_name(profile_access(config->profile, path));
        if (!g_str_has_prefix(row->access[i], access))
            fail_msg("%s: wanted %s, got %s", row->name, row->access[i], access);
    }

    g_autoptr(GString) warnings = g_string_new(NULL);
    for (size_t i = 0; i < config->warnings->len; i++) {
        const struct config_warning *warning =
            &g_array_index(config->warnings, struct config_warning, i);
        g_autofree char *place = config_origin_text(warning->origin);
        g_string_append_printf(warnings, "%s: %s\n", place, warning->message);
    }
    if (row->warning)
        assert_contains(row->name, warnings->str, row->warning);
    else if (warnings->len > 0)
        fail_msg("%s: %s", row->name, warnings->str);
}

config *config_check_row(const struct config_row *row)
{
    /* Not under /tmp, where a workspace profile may write anything. */
    char folder[] = "/var/tmp/permatrix-config-XXXXXX";
    assert_non_null(g_mkdtemp(folder));
    g_unsetenv("TMPDIR");
    g_autoptr(GError) error = NULL;
    config *config = load(row, folder, &error);
    assert_true(file_remove_tree(folder, NULL));
    if (row->error)
        assert_contains(row->name, error ? error->message : "no error", row->error);
    else if (error)
        fail_msg("%s: %s", row->name, error->message);
    if (config)
        check_result(row, config, folder);
    else if (row->want)
        fail_msg("%s: did not load", row->name);
    return config;
}

void config_check_rows(const struct config_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        config_free(config_check_row(&rows[i]));
}
