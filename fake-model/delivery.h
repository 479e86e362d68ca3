/* Putting a reply on the wire, whole or with a fault. */
#pragma once

#include <event2/http.h>

#include "base/model_faults.h"
#include "fake-model/dialect.h"

void delivery_fail(struct evhttp_request *request, const struct dialect *dialect, int status,
                   const char *message);

/* How a reply is to go wrong. */
struct mishap {
    enum model_fault fault; /* none, a stall or a cut */
    unsigned silence_ms;    /* before the hang-up */
    GQueue *held;           /* keeps the request until then */
};

void delivery_reply(struct evhttp_request *request, const struct dialect *dialect, bool streams,
                    const struct model_reply *reply, const struct mishap *mishap);

/* Hangs up on all that the queue holds. */
void delivery_hang_up(GQueue *held);
