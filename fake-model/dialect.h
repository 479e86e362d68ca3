/* One model API's way to tell a conversation's history, and to give a reply. */
#pragma once

#include "fake-model/request.h"

struct model_reply {
    size_t step; /* counted from 1; 0 for a reply that is no step */
    size_t side; /* whose step it is, counted from 1; 0 for the main conversation */
    const char *id;
    const char *model;
    const char *preface; /* a message before the text; may be NULL */
    const char *text;    /* may be NULL */
    const json_t *calls; /* may be NULL */
    const json_t *tools; /* the request's */
};

struct event_stream {
    GString *text;
    size_t events;
};

struct dialect {
    const char *name;
    const char *path_suffixes[2];
    void (*read)(model_request *request);
    /* The reply as one object. */
    json_t *(*whole)(const struct model_reply *reply);
    /* Streamed: all that the reply says, and then what tells the client that it is complete. */
    void (*write_content)(struct event_stream *stream, const struct model_reply *reply);
    void (*write_end)(struct event_stream *stream, const struct model_reply *reply);
    json_t *(*failure)(int status, const char *message);
};

extern const struct dialect responses_dialect, messages_dialect, gemini_dialect, chat_dialect;

/* NULL if no dialect has that path. */
const struct dialect *dialect_for_path(const char *path);

/* For dialects. */

/* Takes the event. It is named after its "type", if it has one. */
void dialect_write_event(struct event_stream *stream, json_t *event);

/* A call's arguments as an object, and as the string that holds that object. */
json_t *dialect_arguments(const json_t *call);
json_t *dialect_arguments_text(const json_t *call);

json_t *dialect_openai_failure(int status, const char *message);
