/* The probe program is carried inside ours, so that there is no second file to install or lose. */
#pragma once

#include <glib.h>

GBytes *embedded_probe_program(void);
