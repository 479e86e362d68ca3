/*
 * The model client: one streamed request in the Responses dialect, over plain HTTP.
 *
 * It follows no redirect. Of `[model_providers.NAME]` it reads `base_url`, `env_key`,
 * `experimental_bearer_token`, `http_headers`, `env_http_headers`, `query_params` and these:
 *
 *   Key                      Covers
 *   ----------------------   ----------------------------------------------------------------------
 *   request_max_retries      No connection, or HTTP 408, 429 or 5xx. Waits double from 200 ms, and
 *                            honour Retry-After in seconds, up to a minute
 *   stream_max_retries       A stream that is cut, stalls or fails, and a request that has used up
 *                            its own retries
 *   stream_idle_timeout_ms   How long the model may be silent
 *
 * Calls from a stream that is retried are dropped, so none runs twice. If no retry is left, those
 * that arrived whole are carried out and the turn fails, as in Codex.
 */
#pragma once

#include "core/config/config.h"
#include "core/io/task.h"

struct model_request {
    const config *config; /* names the model and its provider */
    const char *thread_id;
    const char *subagent; /* for the header x-openai-subagent, or NULL */
    const char *instructions;
    const json_t *input;
    const char *members; /* the body's further members as JSON text, such as "tools":[...] */
    gint64 deadline;
};

enum model_status {
    MODEL_REFUSED,     /* asking again would change nothing */
    MODEL_UNAVAILABLE, /* no stream began: no connection, or HTTP 408, 429 or 5xx */
    MODEL_CUT,         /* the stream ended, stalled or failed before it was complete */
    MODEL_COMPLETED,
};

typedef struct model_reply {
    enum model_status status;
    json_t *items; /* the output items that arrived whole */
    GError *error; /* unless completed */
    gint64 retry_after_ms;
} model_reply;

/* Makes one attempt. pool is for connection_open. */
model_reply *model_ask(struct task *task, GQueue *pool, const struct model_request *request);
void model_reply_free(model_reply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(model_reply, model_reply_free)

/* How long to wait after this reply, when so many retries have already been made. */
gint64 model_retry_delay_ms(const model_reply *reply, unsigned retries);

/* A message item for the input. */
json_t *model_message(const char *role, const char *text);

/* The text of a message item, or NULL for any other item. */
char *model_message_text(const json_t *item);
