/*
 * In a world: has a target make many generated calls in one reply, and tells their fates apart.
 *
 * Up to 64 calls share one reply of the model, and a plain command comes last as their control. If
 * that does not finish, the calls cannot be judged.
 */
#pragma once

#include "harness/agent/session.h"
#include "matrix/generate/sample.h"

enum manner {
    MANNER_TOGETHER,  /* among other calls */
    MANNER_ALONE,     /* in a launch of its own, as a case would run */
    MANNER_UNGUARDED, /* by bash, with no target */
    MANNER_PREDICTED, /* not at all; `permatrix explain` says what would happen */
};

/* Samples with the same settings and action. Only two manners take more than one. */
struct batch {
    const grammar *grammar;
    const target *target;
    const struct session_spec *spec;
    const struct world *world;
    enum manner manner;
    GPtrArray *samples; /* of sample */
    gint64 deadline_us; /* no turn starts after it */
    /*
     * Gets "fault", or else "gist" and "whole" as outcomes. A sample that was not tried, or that
     * cannot be predicted, gets no report.
     */
    void (*report)(const struct batch *batch, size_t place, json_t *report);
    const void *data;
};

/*
 * A gist is what can be known of one call among many: a prompt or none, one attempt if it ran, and
 * the effects that the grammar names. Every call's number in them is that of a call alone.
 */
void batch_run(const struct batch *batch, session *session);

/* The member of explain's JSON that is about the target ("" for the top), or NULL. */
const char *batch_explained_as(const grammar *grammar, const target *target);
