#include "sandbox/sandbox.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "sandbox/backend.h"

enum {
    MAX_ATTEMPTS = 3
};

static bool accept_nothing(const struct plan *plan G_GNUC_UNUSED, GError **error)
{
    return error_set(error, "this platform has no way to confine a command");
}

static const struct sandbox_backend NO_BACKEND = { .name = "none", .accepts = accept_nothing };

/* The first is the default. */
static const struct sandbox_backend *const BACKENDS[] = {
#ifdef __linux__
    &NATIVE_BACKEND,   &BWRAP_BACKEND,
    &LANDLOCK_BACKEND,
#endif
    &SEATBELT_BACKEND, &RESTRICTED_TOKEN_BACKEND,
    &NO_BACKEND,
};

const struct sandbox_backend *sandbox_backend_at(size_t index)
{
    return index < G_N_ELEMENTS(BACKENDS) ? BACKENDS[index] : NULL;
}

const struct sandbox_backend *sandbox_backend_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(BACKENDS) + 1] = { NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(BACKENDS); i++) {
        names[i] = BACKENDS[i]->name;
        if (!name || g_str_equal(name, names[i]))
            return BACKENDS[i];
    }
    g_autofree char *suggestion = text_suggest(name, names);
    error_set(error, "unknown backend '%s'; %s", name, suggestion);
    return NULL;
}

const char *sandbox_backend_name(const struct sandbox_backend *backend)
{
    return backend->name;
}

bool sandbox_backend_is_none(const struct sandbox_backend *backend)
{
    return backend == &NO_BACKEND;
}

bool sandbox_backend_runs_here(const struct sandbox_backend *backend)
{
    return backend->spawn != NULL;
}

static struct plan *plan_for(const struct sandbox_backend *backend, const struct profile *profile,
                             enum survey_extent extent, GError **error)
{
    struct survey *survey = survey_new(profile, extent, error);
    g_autoptr(sandbox_plan) plan = survey ? plan_new(survey, profile->network, error) : NULL;
    if (plan && (!backend->accepts || backend->accepts(plan, error)))
        return g_steal_pointer(&plan);
    g_prefix_error(error, "the %s backend cannot enforce this profile: ", backend->name);
    return NULL;
}

bool sandbox_backend_enforces(const struct sandbox_backend *backend, const struct profile *profile,
                              GError **error)
{
    if (!profile_confines(profile))
        return true;
    g_autoptr(sandbox_plan) plan = plan_for(backend, profile, SURVEY_ONCE, error);
    return plan != NULL;
}

char *sandbox_describe(const struct sandbox_backend *backend, const struct profile *profile,
                       GError **error)
{
    if (!profile_confines(profile))
        return g_strdup("backend  none: this profile confines nothing\n");
    g_autoptr(sandbox_plan) plan = plan_for(backend, profile, SURVEY_ONCE, error);
    if (!plan)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "backend  %s\n", backend->name);
    plan_describe(plan, text);
    backend->describe(plan, text);
    return g_string_free(text, false);
}

GStrv sandbox_environment(const struct profile *profile, const char *const *envp)
{
    static const char MARKER[] = "CODEX_SANDBOX_NETWORK_DISABLED";
    GStrv marked = envp ? g_strdupv((GStrv)envp) : g_new0(char *, 1);
#ifdef __APPLE__
    if (profile && profile_confines(profile))
        marked = g_environ_setenv(marked, "CODEX_SANDBOX", "seatbelt", true);
#endif
    if (profile && profile->network == NETWORK_OFF)
        return g_environ_setenv(marked, MARKER, "1", true);
    return marked;
}

/* A path can vanish between the survey and its mount. Nothing has run then, so plan again. */
static struct sandbox_process *spawn_confined(const struct sandbox_backend *backend,
                                              const struct profile *profile,
                                              const struct sandbox_request *request, GError **error)
{
    if (!backend->spawn && backend->elsewhere) {
        error_set(error,
                  "the %s backend could not start: %s; 'permatrix sandbox --print-plan' shows what "
                  "it would enforce",
                  backend->name, backend->elsewhere);
        return NULL;
    }
    for (int attempt = 1;; attempt++) {
        g_autoptr(sandbox_plan) plan = plan_for(backend, profile, backend->survey_extent, error);
        if (!plan)
            return NULL;
        g_assert(backend->spawn); /* "none" accepts no plan */
        g_autoptr(GError) failure = NULL;
        sigset_t mask;
        sigprocmask(SIG_BLOCK, request->forwarded_signals, &mask);
        struct sandbox_process *process = backend->spawn(plan, request, &failure);
        if (process)
            return process;
        sigprocmask(SIG_SETMASK, &mask, NULL);
        if (failure->code != ENOENT || attempt == MAX_ATTEMPTS) {
            g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                                       "the %s backend could not start: ", backend->name);
            return NULL;
        }
    }
}

struct sandbox_process *sandbox_spawn(const struct sandbox_backend *backend,
                                      const struct profile *profile,
                                      const struct sandbox_request *request, GError **error)
{
    g_autofree char *cwd = realpath(request->cwd, NULL);
    if (!cwd) {
        error_set_errno(error, "cannot use %s as the working directory", request->cwd);
        return NULL;
    }
    g_auto(GStrv) envp = sandbox_environment(profile, request->envp);
    struct sandbox_request complete = *request;
    complete.envp = (const char *const *)envp;
    complete.cwd = cwd;
    if (!profile || !profile_confines(profile))
        return spawn_unconfined(&complete, error);

    /* A sandbox's own /dev/shm would hide a working directory that the profile lets it read. */
    g_autoptr(permission_profile) widened = NULL;
    if (g_str_has_prefix(cwd, "/dev/shm/") && profile_access(profile, cwd) == ACCESS_READ) {
        profile = widened = profile_copy(profile);
        profile_add_path(widened, cwd, ACCESS_READ);
    }
    return spawn_confined(backend, profile, &complete, error);
}
