/* Starting one process on a bad host, while the rest of its world stays on a good one. */
#pragma once

#include "harness/process.h"

/* As process_start, with a fault of host_fault.h in force. Only for an isolated world's body. */
pid_t bad_host_start(const char *fault_name, const struct process_spec *spec, GError **error);
