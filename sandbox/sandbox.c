#include "sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/fd.h"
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

static const struct sandbox_backend AUTOMATIC = { .name = "auto" };

static const struct sandbox_backend *const BACKENDS[] = {
#ifdef __linux__
    &NATIVE_BACKEND,   &BWRAP_BACKEND,
    &LANDLOCK_BACKEND,
#endif
    &SEATBELT_BACKEND, &RESTRICTED_TOKEN_BACKEND,
    &NO_BACKEND,
};

/* Strongest first. */
static const struct sandbox_backend *const CANDIDATES[] = {
#ifdef __linux__
    &NATIVE_BACKEND,
    &LANDLOCK_BACKEND,
    &BWRAP_BACKEND,
#else
    &SEATBELT_BACKEND,
#endif
};

const struct sandbox_backend *sandbox_backend_at(size_t index)
{
    return index < G_N_ELEMENTS(BACKENDS) ? BACKENDS[index] : NULL;
}

const struct sandbox_backend *sandbox_backend_find(const char *name, GError **error)
{
    if (!name || g_str_equal(name, AUTOMATIC.name))
        return &AUTOMATIC;
    const char *names[G_N_ELEMENTS(BACKENDS) + 2] = { [G_N_ELEMENTS(BACKENDS)] = AUTOMATIC.name };
    for (size_t i = 0; i < G_N_ELEMENTS(BACKENDS); i++) {
        names[i] = BACKENDS[i]->name;
        if (g_str_equal(name, names[i]))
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
    return backend->spawn || backend == &AUTOMATIC;
}

static struct plan *plan_for(const struct sandbox_backend *backend, const struct profile *profile,
                             GError **error)
{
    struct survey *survey = survey_new(profile, error);
    g_autoptr(sandbox_plan) plan = survey ? plan_new(survey, profile->network, error) : NULL;
    if (plan && (!backend->accepts || backend->accepts(plan, error)))
        return g_steal_pointer(&plan);
    g_prefix_error(error, "the %s backend cannot enforce this profile: ", backend->name);
    return NULL;
}

char *sandbox_describe(const struct sandbox_backend *backend, const struct profile *profile,
                       GError **error)
{
    if (!profile_confines(profile))
        return g_strdup("backend  none: this profile confines nothing\n");
    const char *remark = backend == &AUTOMATIC ? "  (the strongest on this host)" : "";
    backend = sandbox_backend_choose(backend, profile, error);
    g_autoptr(sandbox_plan) plan = backend ? plan_for(backend, profile, error) : NULL;
    if (!plan)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "backend  %s%s\n", backend->name, remark);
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
        g_autoptr(sandbox_plan) plan = plan_for(backend, profile, error);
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

static struct sandbox_process *spawn_strongest(const struct profile *profile,
                                               const struct sandbox_request *request,
                                               const struct sandbox_backend **chosen,
                                               GError **error);

/* Starts a sandbox with nothing in it. Returns the backend that did, or NULL. */
static const struct sandbox_backend *try_empty(const struct sandbox_backend *backend,
                                               const struct profile *profile, GError **error)
{
    auto_fd null = open(NULL_DEVICE, O_RDWR | O_CLOEXEC);
    const char *const nothing[] = { NULL };
    const struct sandbox_request request = { nothing, nothing, "/", .stdio = { null, null, null } };
    g_autoptr(sandbox_process) process = backend == &AUTOMATIC
                                             ? spawn_strongest(profile, &request, &backend, error)
                                             : spawn_confined(backend, profile, &request, error);
    return process ? backend : NULL;
}

/* A weaker backend is offered only if it really starts here, and is never taken unasked. */
static bool enforces_all(const struct sandbox_backend *backend, const struct profile *profile,
                         GError **error)
{
    if (!backend->omission)
        return true;
    g_autoptr(sandbox_plan) plan = plan_for(backend, profile, error);
    const char *omission = plan ? backend->omission(plan) : NULL;
    if (!omission)
        return plan != NULL;
    g_autoptr(permission_profile) plain = profile_new(PROFILE_READ_ONLY);
    return try_empty(backend, plain, error) &&
           error_set(error, "the %s backend starts here, but %s; to accept that, pass --backend %s",
                     backend->name, omission, backend->name);
}

static struct sandbox_process *spawn_strongest(const struct profile *profile,
                                               const struct sandbox_request *request,
                                               const struct sandbox_backend **chosen,
                                               GError **error)
{
    g_autoptr(GString) failures = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(CANDIDATES); i++) {
        g_autoptr(GError) failure = NULL;
        *chosen = CANDIDATES[i];
        struct sandbox_process *process = enforces_all(*chosen, profile, &failure)
                                              ? spawn_confined(*chosen, profile, request, &failure)
                                              : NULL;
        if (process)
            return process;
        /* A fault of the profile's own is the same for every backend. */
        g_autoptr(sandbox_plan) plan = i == 0 ? plan_for(&AUTOMATIC, profile, NULL) : NULL;
        if (i == 0 && !plan) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        g_string_append_printf(failures, "\n  %s", failure->message);
    }
    error_set(error, "no backend can enforce this profile on this host:%s", failures->str);
    return NULL;
}

const struct sandbox_backend *sandbox_backend_choose(const struct sandbox_backend *backend,
                                                     const struct profile *profile, GError **error)
{
    return backend == &AUTOMATIC ? try_empty(backend, profile, error) : backend;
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
    return backend == &AUTOMATIC ? spawn_strongest(profile, &complete, &backend, error)
                                 : spawn_confined(backend, profile, &complete, error);
}
