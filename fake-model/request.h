/* A request to a model, in terms that hold for every dialect. */
#pragma once

#include "base/json.h"

enum utterance_kind {
    UTTERANCE_SYSTEM,
    UTTERANCE_USER,
    UTTERANCE_MODEL,
    UTTERANCE_RESULT,
    UTTERANCE_FAILURE, /* a result that the client marks as an error */
};

struct utterance {
    enum utterance_kind kind;
    char *text;
    const char *call_id; /* of a result; may be NULL */
};

typedef struct model_request {
    const char *path; /* borrowed */
    json_t *body;
    json_t *offered; /* the tools' names; "NAMESPACE.NAME" for one in a namespace */
    json_t *tools;   /* {"name", "namespace"} by each name that a script may call it by */
    /* Set by the dialect. */
    char *system;    /* the system prompt, where it is no part of the history; may be NULL */
    GArray *history; /* of struct utterance */
    bool streams;
    /* Where the client leaves the history to the server: as in the model_reply that it follows. */
    size_t steps_taken;
    size_t side;
} model_request;

/* NULL unless the text is one JSON object. A dialect has yet to read the result. */
model_request *model_request_new(const char *path, const char *text, size_t size);
void model_request_free(model_request *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(model_request, model_request_free)

/* A string, the "text" of a list's parts joined, "" for NULL, or else the JSON itself. */
char *model_content_text(const json_t *content);

/* The kind of a message, by its "role" in any dialect. */
enum utterance_kind model_message_kind(const json_t *message);

void model_request_add(model_request *request, enum utterance_kind kind, const json_t *content,
                       const char *call_id);

/* Adds a list of tool definitions, in any dialect's form, to those offered. */
void model_request_offer(model_request *request, const json_t *definitions);

const struct utterance *model_request_at(const model_request *request, size_t index);

/* Whether an utterance of that kind contains the text. The system prompt counts as one. */
bool model_request_says(const model_request *request, enum utterance_kind kind, const char *text);

/* Whether the client has said this since the model last spoke. */
bool model_request_mentions(const model_request *request, const char *text);

/* The index of the first step that the history does not show; past the last if it shows all. */
size_t model_request_place(const model_request *request, const json_t *steps);
