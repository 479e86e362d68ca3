/* Inside the gate: what the model and the approver are told. Clients match on parts of it. */
#pragma once

#include "core/gate/gate.h"

/* Why the call's arguments are refused, or NULL if they are in order. */
char *gate_check_arguments(const struct gate_context *context, const struct gate_request *request);

/* Both are about verdict->engine. */
char *gate_refusal_text(const struct gate_context *context, const struct gate_verdict *verdict);
char *gate_question_text(const struct gate_request *request, const struct gate_verdict *verdict);
