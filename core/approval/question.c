#include "core/approval/question.h"

json_t *approval_address(const struct approval_context *context, json_t *params)
{
    json_object_set_new(params, "threadId", json_string(context->thread_id));
    json_object_set_new(params, "turnId", json_string(context->turn_id));
    return params;
}

void answer_clear(answer *answer)
{
    g_free(answer->refusal);
    json_decref(answer->result);
    *answer = (struct answer){ 0 };
}

const json_t *answer_choice(const answer *answer, const char *name)
{
    return json_object_get(json_object_get(answer->result, "decision"), name);
}
