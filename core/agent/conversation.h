/* The life of a thread. In each turn the model is asked, until it makes no more calls. */
#pragma once

#include "core/agent/turn.h"

/* params are those of thread/start. */
thread *conversation_start(struct engine *engine, const struct config_request *request,
                           const json_t *params, GError **error);

/* Interrupts its turn and kills its commands. The thread must not be used afterwards. */
void conversation_close(thread *thread);

/* params are those of turn/start. The turn begins once the caller has returned to the loop. */
struct turn *conversation_take_turn(thread *thread, const json_t *params, GError **error);
