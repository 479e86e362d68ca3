/* requirements.toml, and the limits that managed_config.toml implies. */
#pragma once

#include "core/config/store.h"

/* Call after the layers are merged: pinned values are laid over them. */
bool requirements_load(config *config, GError **error);

/* The file's value under these keys, or NULL. */
json_t *requirements_lookup(const config *config, const char *const *keys);

/* Each sets an error that names what is not allowed, and by which line. */
bool requirements_allow_policy(const config *config, const struct approval_policy *policy,
                               GError **error);
bool requirements_allow_reviewer(const config *config, bool auto_review, GError **error);
bool requirements_allow_mode(const config *config, const char *mode, GError **error);
bool requirements_allow_profile(const config *config, const char *name, GError **error);

/* Whether a list under [auto_review] names the model. */
bool requirements_name_model(const config *config, const char *list, const char *model);

/* Like approval_policy_from_json, and knows the old name "on-failure". */
bool requirements_read_policy(const json_t *value, struct approval_policy *policy, GError **error);
