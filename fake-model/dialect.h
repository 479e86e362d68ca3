/* One model API's way to tell a conversation's history, and to give a reply. */
#pragma once

#include "fake-model/outline.h"

enum utterance_kind {
    UTTERANCE_USER,
    UTTERANCE_MODEL,
    UTTERANCE_RESULT,
    UTTERANCE_FAILURE, /* a result that the client marks as an error */
};

struct utterance {
    enum utterance_kind kind;
    const struct outline *content;
    const struct outline *call_id; /* of a result; may be NULL */
};

struct model_request {
    const char *path;
    const struct outline *body;
    /* Set by the dialect. */
    GArray *history;    /* of struct utterance */
    size_t steps_taken; /* before the history begins, where the client leaves it to the server */
    bool streams;
};

struct model_reply {
    size_t step; /* counted from 1; 0 for a reply that is no step */
    const char *id;
    const char *model;
    const char *preface; /* a message before the text, for a review; may be NULL */
    const char *text;    /* may be NULL */
    const json_t *calls; /* may be NULL */
};

struct dialect {
    const char *name;
    const char *path_suffixes[2];
    void (*read)(struct model_request *request);
    /* The reply as one object. */
    json_t *(*whole)(const struct model_reply *reply);
    /* Streamed: all that the reply says, and then what tells the client that it is complete. */
    void (*write_content)(GString *stream, const struct model_reply *reply);
    void (*write_end)(GString *stream, const struct model_reply *reply);
    json_t *(*failure)(int status, const char *message);
};

extern const struct dialect responses_dialect, messages_dialect, gemini_dialect, chat_dialect;

/* NULL if no dialect has that path. */
const struct dialect *dialect_for_path(const char *path);

/* For dialects. */

void dialect_add(struct model_request *request, enum utterance_kind kind,
                 const struct outline *content, const struct outline *call_id);

/* Takes the event. It is named after its "type", if it has one. */
void dialect_write_event(GString *stream, json_t *event);

/* A call's arguments as an object, and as the string that holds that object. */
json_t *dialect_arguments(const json_t *call);
json_t *dialect_arguments_text(const json_t *call);

json_t *dialect_openai_failure(int status, const char *message);
