/* Choosing the permission profile, and holding it to the requirements. */
#pragma once

#include "core/config/store.h"

/* A choice by flag or by a client, which beats the layers. Both names may be NULL. */
struct permissions_choice {
    const char *mode, *profile_name;
    struct config_origin origin;
};

/* Sets the profile at load. One that is not allowed becomes one that is, with a warning. */
bool permissions_settle(config *config, const struct config_request *request,
                        struct permissions_choice choice, GError **error);

/* Whether a client may choose this, by the list of allowed profiles. */
bool permissions_check_name(const config *config, const struct selection *selection,
                            GError **error);

/*
 * Sets the profile for a turn, or fails if it is not allowed. The earlier profile is not freed, so
 * that the caller can work on a copy of the configuration.
 */
bool permissions_select(config *config, const struct selection *selection, GError **error);
