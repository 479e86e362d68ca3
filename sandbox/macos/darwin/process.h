/* Starting commands on macOS, through the launcher that is installed beside this program. */
#pragma once

#include "sandbox/backend.h"

struct sandbox_process *
process_launch_seatbelt(struct plan *plan, const struct sandbox_request *request, GError **error);
