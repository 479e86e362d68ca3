#include "core/config/config.h"

#include "base/error.h"
#include "base/text.h"
#include "core/config/hooks.h"
#include "core/config/layers.h"
#include "core/config/permissions.h"
#include "core/config/project.h"
#include "core/config/requirements.h"

enum {
    DEFAULT_REQUEST_RETRIES = 4,
    DEFAULT_STREAM_RETRIES = 5,
    MAX_RETRIES = 100,
    DEFAULT_IDLE_TIMEOUT_MS = 300 * 1000,
};

/* A client writes null for a member that it leaves alone. */
static const json_t *member_of(const json_t *params, const char *name)
{
    const json_t *value = json_object_get(params, name);
    return json_is_null(value) ? NULL : value;
}

static bool check_params(const json_t *params, GError **error)
{
    const char *const *names =
        KEYS("cwd", "model", "modelProvider", "approvalsReviewer", "sandbox", "permissions");
    for (; *names; names++) {
        if (member_of(params, *names) && !json_get_string(params, *names))
            return error_set(error, "'%s' must be a string", *names);
    }
    const json_t *table = member_of(params, "config");
    return !table || json_is_object(table) || error_set(error, "'config' must be an object");
}

/* A setting from the highest place that gives it: the client, a flag, or the layers. */
struct setting {
    const char *text;
    struct config_origin origin;
};

static struct setting setting_of(config *config, const char *client, const char *flag,
                                 const char *key)
{
    if (client || flag)
        return (struct setting){ store_string(config, client ? client : flag),
                                 client ? ORIGIN_CLIENT : ORIGIN_FLAG };
    const char *text = json_get_string(config->store->merged, key);
    return (struct setting){ text, text ? store_origin(config, KEYS(key)) : ORIGIN_DEFAULT };
}

static bool feature_is_on(const config *config, const char *name, const char *alias, bool fallback)
{
    /* A pinned value counts first, under either name. */
    const json_t *tables[] = {
        requirements_lookup(config, KEYS("features")),
        requirements_lookup(config, KEYS("feature_requirements")),
        json_object_get(config->store->merged, "features"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const json_t *value = json_object_get(tables[i], name);
        if (!value)
            value = json_object_get(tables[i], alias);
        if (json_is_object(value))
            value = json_object_get(value, "enabled");
        if (value)
            return json_is_true(value);
    }
    return fallback;
}

static void settle_switches(config *config)
{
    config->features = (struct config_features){
        .hooks = feature_is_on(config, "hooks", "codex_hooks", true),
        .shell_tool = feature_is_on(config, "shell_tool", NULL, true),
        .guardian_approval = feature_is_on(config, "guardian_approval", NULL, true),
        .write_stdin_approval = feature_is_on(config, "write_stdin_approval", NULL, true),
        .exec_permission_approvals =
            feature_is_on(config, "exec_permission_approvals", "request_permissions", false),
        .request_permissions_tool = feature_is_on(config, "request_permissions_tool", NULL, false),
        .network_proxy =
            feature_is_on(config, "network_proxy", NULL, false) ||
            json_is_true(requirements_lookup(config, KEYS("experimental_network", "enabled"))),
    };
    const json_t *merged = config->store->merged;
    config->allow_login_shell = !json_is_false(json_object_get(merged, "allow_login_shell"));
    const json_t *policy = requirements_lookup(config, KEYS("guardian_policy_config"));
    config->guardian_policy =
        json_string_value(policy ? policy : store_lookup(merged, KEYS("auto_review", "policy")));
}

static unsigned number_in(const json_t *table, const char *key, unsigned fallback, unsigned limit)
{
    const json_t *value = json_object_get(table, key);
    return value ? MIN(json_integer_value(value), limit) : fallback;
}

static bool settle_provider(config *config, const json_t *thread, GError **error)
{
    bool is_pinned = requirements_lookup(config, KEYS("model_provider"));
    const char *asked = is_pinned ? NULL : json_get_string(thread, "modelProvider");
    struct setting provider = setting_of(config, asked, NULL, "model_provider");
    const char *id = provider.text ? provider.text : "openai";
    const json_t *allowed = requirements_lookup(config, KEYS("allowed_model_providers"));
    g_auto(GStrv) ids = json_to_strv(allowed);
    if (allowed && !g_strv_contains((const char *const *)ids, id))
        return store_fail(store_origin(config, KEYS("allowed_model_providers")), error,
                          "the model provider '%s' is not allowed; choose a listed one", id);
    const json_t *table = store_lookup(config->store->merged, KEYS("model_providers", id));
    config->provider = (struct config_provider){
        .id = id,
        .base_url = json_get_string(table, "base_url"),
        .env_key = json_get_string(table, "env_key"),
        .table = table,
        .request_max_retries =
            number_in(table, "request_max_retries", DEFAULT_REQUEST_RETRIES, MAX_RETRIES),
        .stream_max_retries =
            number_in(table, "stream_max_retries", DEFAULT_STREAM_RETRIES, MAX_RETRIES),
        .stream_idle_timeout_ms =
            number_in(table, "stream_idle_timeout_ms", DEFAULT_IDLE_TIMEOUT_MS, G_MAXINT),
    };
    return true;
}

static void set_model(config *config, const char *model)
{
    config->model = store_string(config, model);
    config->auto_review_required = requirements_name_model(config, "required_on_models", model);
    config->ignore_allow_rules = requirements_name_model(config, "ignore_rules", model);
}

static bool choose_policy(config *config, const struct config_request *request,
                          const json_t *thread, GError **error)
{
    struct approval_policy *policy = &config->approval_policy;
    struct config_origin *origin = &config->origins.approval_policy;
    const json_t *asked = member_of(thread, "approvalPolicy");
    const json_t *written = json_object_get(config->store->merged, "approval_policy");
    *policy = (struct approval_policy){
        .kind = config->trust == TRUST_UNTRUSTED ? APPROVAL_UNTRUSTED : APPROVAL_ON_REQUEST,
    };
    *origin = store_origin(config, KEYS("approval_policy"));
    if (written && !requirements_read_policy(written, policy, error))
        return false;
    if (written && policy->kind == APPROVAL_UNTRUSTED)
        return error_set(error, "approval_policy cannot be \"untrusted\"; remove it, and give the "
                                "project trust_level = \"untrusted\" to be asked about everything");
    if (asked) {
        *origin = ORIGIN_CLIENT;
        return approval_policy_from_json(asked, policy, error);
    }
    if (request->approval_policy) {
        *origin = ORIGIN_FLAG;
        return approval_policy_from_name(request->approval_policy, policy, error);
    }
    return true;
}

static bool settle_policy(config *config, const struct config_request *request,
                          const json_t *thread, GError **error)
{
    if (!choose_policy(config, request, thread, error))
        return store_blame(config->origins.approval_policy, error);
    g_autoptr(GError) refusal = NULL;
    if (!requirements_allow_policy(config, &config->approval_policy, &refusal)) {
        const struct requirements *limits = &config->store->requirements;
        config->approval_policy = g_array_index(limits->policies, struct approval_policy, 0);
        store_warn(config, config->origins.approval_policy, "%s; using '%s'", refusal->message,
                   approval_policy_name(&config->approval_policy));
        config->origins.approval_policy = limits->policies_origin;
    }
    return true;
}

static bool set_reviewer(config *config, struct setting reviewer, GError **error)
{
    const char *const *names = KEYS("user", "auto_review", "guardian_subagent");
    if (reviewer.text && !g_strv_contains(names, reviewer.text)) {
        g_autofree char *hint = text_suggest(reviewer.text, names);
        return store_fail(reviewer.origin, error, "unknown reviewer '%s'; %s", reviewer.text, hint);
    }
    config->auto_review = reviewer.text && !g_str_equal(reviewer.text, "user");
    config->origins.reviewer = reviewer.origin;
    return true;
}

static bool impose_guardian(config *config, GError **error)
{
    if (!config->auto_review_required)
        return true;
    config->auto_review = true;
    config->origins.reviewer = store_origin(config, KEYS("auto_review", "required_on_models"));
    return config->features.guardian_approval ||
           store_fail(config->origins.reviewer, error,
                      "the model '%s' requires automatic review; turn guardian_approval back on",
                      config->model);
}

static bool settle_reviewer(config *config, const struct config_request *request,
                            const json_t *thread, GError **error)
{
    const char *asked = json_get_string(thread, "approvalsReviewer");
    if (!set_reviewer(config, setting_of(config, asked, request->reviewer, "approvals_reviewer"),
                      error))
        return false;
    g_autoptr(GError) refusal = NULL;
    if (!requirements_allow_reviewer(config, config->auto_review, &refusal)) {
        const struct requirements *limits = &config->store->requirements;
        store_warn(config, config->origins.reviewer, "%s; using '%s'", refusal->message,
                   limits->reviewers[0]);
        set_reviewer(config, (struct setting){ limits->reviewers[0], limits->reviewers_origin },
                     NULL);
    }
    return impose_guardian(config, error);
}

static struct permissions_choice choice_of(const struct config_request *request,
                                           const json_t *thread)
{
    struct permissions_choice asked = { json_get_string(thread, "sandbox"),
                                        json_get_string(thread, "permissions"), ORIGIN_CLIENT };
    if (asked.mode || asked.profile_name)
        return asked;
    return (struct permissions_choice){ request->sandbox_mode, request->permission_profile,
                                        ORIGIN_FLAG };
}

/* A mistyped home or project would otherwise read as one without any rule or limit. */
static bool locate(config *config, const struct config_request *request, const json_t *thread,
                   GError **error)
{
    const char *home = request->home ? request->home : g_getenv("CODEX_HOME");
    bool is_named = home && *home;
    config->home = store_path(config, is_named ? home : "~/.codex", NULL);
    if (is_named && !g_file_test(config->home, G_FILE_TEST_IS_DIR))
        return error_set(error, "CODEX_HOME is %s, which is not a folder; create it or unset it",
                         config->home);
    const char *asked = json_get_string(thread, "cwd");
    config->cwd = store_path(config, request->cwd ? request->cwd : ".", NULL);
    if (request->cwd && !g_file_test(config->cwd, G_FILE_TEST_IS_DIR))
        return error_set(error, "-C %s: there is no such folder", request->cwd);
    if (asked)
        config->cwd = store_path(config, asked, config->cwd);
    return true;
}

config *config_load(const struct config_request *request, const json_t *thread, GError **error)
{
    g_autoptr(config) config = store_new_config();
    config->store->system_folder =
        store_path(config, request->system_folder ? request->system_folder : "/etc/codex", NULL);
    config->store->strict = request->strict;
    if (!check_params(thread, error) || !locate(config, request, thread, error) ||
        !layers_load(config, request, member_of(thread, "config"), error) ||
        !requirements_load(config, error))
        return NULL;

    project_settle_trust(config);
    settle_switches(config);
    set_model(config,
              setting_of(config, json_get_string(thread, "model"), request->model, "model").text);
    if (!settle_provider(config, thread, error) || !settle_policy(config, request, thread, error) ||
        !settle_reviewer(config, request, thread, error) ||
        !permissions_settle(config, request, choice_of(request, thread), error) ||
        !config_hooks_load(config, request, error))
        return NULL;
    return g_steal_pointer(&config);
}

static bool apply_approvals(config *next, const json_t *turn, GError **error)
{
    const json_t *policy = member_of(turn, "approvalPolicy");
    if (policy) {
        next->origins.approval_policy = ORIGIN_CLIENT;
        if (!approval_policy_from_json(policy, &next->approval_policy, error) ||
            !requirements_allow_policy(next, &next->approval_policy, error))
            return false;
    }
    const char *reviewer = json_get_string(turn, "approvalsReviewer");
    if (reviewer && (!set_reviewer(next, (struct setting){ reviewer, ORIGIN_CLIENT }, error) ||
                     !requirements_allow_reviewer(next, next->auto_review, error)))
        return false;
    return impose_guardian(next, error);
}

static bool apply_permissions(config *next, const json_t *turn, GError **error)
{
    struct selection selection = next->store->selection;
    const json_t *policy = member_of(turn, "sandboxPolicy");
    const char *name = json_get_string(turn, "permissions");
    if (policy && name)
        return error_set(error, "give either 'sandboxPolicy' or 'permissions', not both");
    if (name)
        selection = (struct selection){ .name = store_string(next, name), .origin = ORIGIN_CLIENT };
    if (policy)
        selection = (struct selection){ .name = selection.name,
                                        .policy = store_keep(next, json_deep_copy(policy)),
                                        .origin = ORIGIN_CLIENT };
    return ((!policy && !name) || permissions_check_name(next, &selection, error)) &&
           permissions_select(next, &selection, error);
}

bool config_apply_turn(config *config, const json_t *turn, GError **error)
{
    if (!check_params(turn, error))
        return false;
    struct config next = *config;
    if (json_get_string(turn, "cwd"))
        next.cwd = store_path(config, json_get_string(turn, "cwd"), config->cwd);
    if (json_get_string(turn, "model"))
        set_model(&next, json_get_string(turn, "model"));

    /* Building the same profile again would repeat its warnings at every turn. */
    size_t warned = config->warnings->len;
    bool ok = apply_approvals(&next, turn, error) && apply_permissions(&next, turn, error);
    if (!ok || !json_get_string(turn, "permissions"))
        g_array_set_size(config->warnings, warned);
    if (!ok)
        return false;
    profile_free(config->profile);
    *config = next;
    return true;
}
