/* The faults that scripts and scenarios can ask of the fake model. */
#pragma once

#include "base/toml.h"

enum model_fault {
    MODEL_FAULT_NONE,
    MODEL_FAULT_STATUS,    /* an HTTP error */
    MODEL_FAULT_STALL,     /* silence, and at last a hang-up */
    MODEL_FAULT_CUT,       /* all that the reply says, and a hang-up before its end */
    MODEL_FAULT_CUT_EARLY, /* a hang-up half-way through */
};

/* MODEL_FAULT_NONE for NULL, and for what names no fault. */
enum model_fault model_fault_of(const json_t *value);

/* Checks the list at that key, if there is one. */
bool model_faults_check(const toml_file *file, const json_t *table, const char *key,
                        GError **error);
