/* The command line with which a scenario's target starts. Pure. */
#pragma once

#include "harness/agent/driver.h"

enum launch_purpose {
    LAUNCH_AFRESH,
    LAUNCH_TO_RESUME,
};

/* Fails if the driver can neither send a parameter of the scenario nor spell it as arguments. */
GStrv command_line_new(const char *program, const scenario *scenario, const struct driver *driver,
                       enum launch_purpose purpose, GError **error);
