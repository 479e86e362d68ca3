/*
 * A model of Seatbelt, for the SBPL that we emit; anything else fails the test. It follows public
 * accounts of the language, and has never been compared with a Mac.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Accounts differ on this, so a profile must mean the same under both. */
enum sbpl_precedence {
    SBPL_LAST_RULE_WINS,
    SBPL_NAMED_OPERATION_WINS,
};

struct sbpl_request {
    const char *operation;
    const char *path;
    /* One more fact that a filter can test: "remote" and "tcp4 localhost:80", say. */
    const char *filter, *value;
};

/* Each definition is "-DNAME=VALUE". */
struct sbpl_model *sbpl_model_new(const char *text, const GPtrArray *definitions);
void sbpl_model_free(struct sbpl_model *model);
typedef struct sbpl_model sbpl_model;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sbpl_model, sbpl_model_free)

bool sbpl_model_allows(const struct sbpl_model *model, enum sbpl_precedence precedence,
                       const struct sbpl_request *request);
