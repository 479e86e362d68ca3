#include "core/agent/grant.h"

#include <limits.h>

#include "base/error.h"
#include "base/file.h"
#include "sandbox/survey.h"

enum {
    MAX_PATHS = 1000
};

static const char *const FILE_SYSTEM_KEYS[] = {
    [SPELLING_MODEL] = "file_system",
    [SPELLING_CLIENT] = "fileSystem",
};

grant *grant_new(void)
{
    grant *made = g_new0(grant, 1);
    made->paths = json_object();
    return made;
}

void grant_free(grant *grant)
{
    if (!grant)
        return;
    json_decref(grant->paths);
    g_free(grant);
}

static void add_path(grant *grant, const char *path, bool writable)
{
    if (!json_is_true(json_object_get(grant->paths, path)))
        json_object_set_new(grant->paths, path, json_boolean(writable));
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

static bool read_paths(grant *grant, const json_t *file_system, const char *key, const char *cwd,
                       GError **error)
{
    const json_t *paths = json_object_get(file_system, key);
    if (!is_absent(paths) && (!json_is_array(paths) || json_array_size(paths) > MAX_PATHS))
        return error_set(error, "%s must be a list of at most %d paths", key, MAX_PATHS);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *written = json_string_value(json_array_get(paths, i));
        if (!written || !*written || strlen(written) >= PATH_MAX)
            return error_set(error, "%s[%zu] is not a path", key, i);
        g_autofree char *absolute = g_canonicalize_filename(written, cwd);
        g_autofree char *real = survey_follow(absolute, NULL);
        if (!g_utf8_validate(real, -1, NULL))
            return error_set(error, "%s[%zu] leads to a path that is not UTF-8", key, i);
        add_path(grant, real, strcmp(key, "write") == 0);
    }
    return true;
}

grant *grant_parse(const json_t *value, enum grant_spelling spelling, const char *cwd,
                   GError **error)
{
    const json_t *file_system = json_object_get(value, FILE_SYSTEM_KEYS[spelling]);
    const json_t *network = json_object_get(value, "network");
    const json_t *enabled = json_object_get(network, "enabled");
    const json_t *objects[] = { value, file_system, network };
    bool well_formed = is_absent(enabled) || json_is_boolean(enabled);
    for (size_t i = 0; i < G_N_ELEMENTS(objects); i++)
        well_formed = well_formed && (is_absent(objects[i]) || json_is_object(objects[i]));
    if (!well_formed) {
        error_set(error,
                  "permissions have the form {\"%s\": {\"read\": [PATH], \"write\": [PATH]}, "
                  "\"network\": {\"enabled\": true}}",
                  FILE_SYSTEM_KEYS[spelling]);
        return NULL;
    }
    g_autoptr(grant) parsed = grant_new();
    parsed->network = json_is_true(enabled);
    bool ok = read_paths(parsed, file_system, "read", cwd, error) &&
              read_paths(parsed, file_system, "write", cwd, error);
    return ok ? g_steal_pointer(&parsed) : NULL;
}

json_t *grant_to_json(const grant *grant, enum grant_spelling spelling)
{
    g_autoptr(json_t) file_system = json_pack("{s[] s[]}", "read", "write");
    const char *path;
    json_t *writable;
    json_object_foreach (grant->paths, path, writable)
        json_array_append_new(
            json_object_get(file_system, json_is_true(writable) ? "write" : "read"),
            json_string(path));
    return json_pack(
        "{so? sO?}", "network", grant->network ? json_pack("{sb}", "enabled", true) : NULL,
        FILE_SYSTEM_KEYS[spelling], json_object_size(grant->paths) ? file_system : NULL);
}

bool grant_is_empty(const grant *grant)
{
    return !grant->network && json_object_size(grant->paths) == 0;
}

/* A granted folder's protected names stay read-only, so it does not cover a grant of one. */
static bool covers_path(const grant *held, const char *wanted, bool for_writing)
{
    g_autoptr(permission_profile) profile = profile_new(PROFILE_NO_ACCESS);
    const char *path;
    json_t *writable;
    json_object_foreach (held->paths, path, writable) {
        if (path_is_within(wanted, path) && (json_is_true(writable) || !for_writing))
            profile_add_path(profile, path, for_writing ? ACCESS_WRITE : ACCESS_READ);
    }
    return profile_access(profile, wanted) == (for_writing ? ACCESS_WRITE : ACCESS_READ);
}

grant *grant_within(const grant *offered, const grant *limit)
{
    grant *within = grant_new();
    within->network = offered->network && limit->network;
    const char *path;
    json_t *writable;
    json_object_foreach (offered->paths, path, writable) {
        if (covers_path(limit, path, json_is_true(writable)))
            add_path(within, path, json_is_true(writable));
    }
    return within;
}

bool grant_covers(const grant *held, const grant *wanted)
{
    g_autoptr(grant) within = grant_within(wanted, held);
    return within->network == wanted->network && json_equal(within->paths, wanted->paths);
}

void grant_add(grant *sum, const grant *more)
{
    sum->network |= more->network;
    const char *path;
    json_t *writable;
    json_object_foreach (more->paths, path, writable)
        add_path(sum, path, json_is_true(writable));
}

void grant_apply(const grant *grant, struct profile *profile)
{
    /* A proxy stays in the way: its domain lists are not the model's to ask away. */
    if (grant->network && profile->network == NETWORK_OFF)
        profile->network = NETWORK_ON;
    const char *path;
    json_t *writable;
    json_object_foreach (grant->paths, path, writable) {
        g_autofree char *real = survey_follow(path, NULL);
        if (strcmp(real, path) == 0)
            profile_grant(profile, path, json_is_true(writable) ? ACCESS_WRITE : ACCESS_READ);
    }
}
