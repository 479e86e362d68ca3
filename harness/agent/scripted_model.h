/* The fake model as a witness: it makes a scenario's calls, and what it hears is evidence. */
#pragma once

#include "harness/agent/script.h"

typedef struct scripted_model scripted_model;

/* Reports to the conversation's observation. `journal` gets a line for each request, unless it is
 * NULL. */
scripted_model *scripted_model_new(struct conversation *conversation, GString *journal,
                                   GError **error);
void scripted_model_free(scripted_model *model);

unsigned scripted_model_port(const scripted_model *model);

/*
 * Takes up the conversation's scenario, and returns its turns (struct turn; borrowed). Their
 * openings and call ids are those of no earlier scenario.
 */
const GArray *scripted_model_plan(scripted_model *model, const char *secret);

/* NULL when the turns are over. */
void scripted_model_serve(scripted_model *model, const struct turn *turn);

/* As if the target had sent this text. */
void scripted_model_hear(scripted_model *model, const char *text);

/* Whether the target has asked for a step. A call whose tool it never offered is now recorded so.
 */
bool scripted_model_conclude(scripted_model *model);

/* Whether the turn being served has come to the model with the one before it as history. */
bool scripted_model_saw_history(const scripted_model *model);

/* Whether the scenario has a fault for the model to commit, and no request has met it. */
bool scripted_model_owes_fault(const scripted_model *model);
