#include "core/io/model.h"

#include "base/error.h"
#include "base/version.h"
#include "core/io/http.h"
#include "core/io/rpc.h"
#include "core/io/sse.h"

enum {
    MAX_REQUEST_BYTES = 64 * 1024 * 1024,
    MAX_OUTPUT_BYTES = 16 * 1024 * 1024, /* of a response's items, with the event in progress */
    MAX_QUOTED_BYTES = 500,
    FIRST_RETRY_DELAY_MS = 200,
    MAX_RETRY_DELAY_MS = 60 * 1000,
};

static GUri *parse_base_url(const struct config_provider *provider, GError **error)
{
    if (!provider->base_url) {
        error_set(error,
                  "the model provider '%s' has no base_url; define [model_providers.NAME] "
                  "with an http:// address, and choose it with model_provider",
                  provider->id);
        return NULL;
    }
    g_autoptr(GUri) url = g_uri_parse(provider->base_url, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = url ? g_uri_get_scheme(url) : "";
    if (strcmp(scheme, "http") == 0 && g_uri_get_host(url) && *g_uri_get_host(url) &&
        !strpbrk(provider->base_url, " \t\r\n"))
        return g_steal_pointer(&url);
    if (strcmp(scheme, "https") == 0)
        error_set(error,
                  "cannot reach the model at %s: this program has no TLS; give an http:// "
                  "base_url, such as that of a gateway on this machine",
                  provider->base_url);
    else
        error_set(error, "the base_url '%s' is not of the form http://HOST[:PORT][/PATH]",
                  provider->base_url);
    return NULL;
}

static GString *format_target(GUri *url, const struct config_provider *provider)
{
    GString *target = g_string_new(g_uri_get_path(url));
    g_string_append(target, g_str_has_suffix(target->str, "/") ? "responses" : "/responses");
    if (g_uri_get_query(url))
        g_string_append_printf(target, "?%s", g_uri_get_query(url));
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(provider->table, "query_params"), name, value) {
        g_string_append_c(target, strchr(target->str, '?') ? '&' : '?');
        g_string_append_uri_escaped(target, name, NULL, FALSE);
        g_string_append_c(target, '=');
        g_string_append_uri_escaped(target, json_string_value(value), NULL, FALSE);
    }
    return target;
}

/* Does nothing without a value. */
static bool add_header(GString *headers, const char *name, const char *value, GError **error)
{
    if (!value)
        return true;
    if (strpbrk(name, ": \t\r\n") || strpbrk(value, "\r\n"))
        return error_set(error, "the header '%s' has a line break or a bad name", name);
    g_string_append_printf(headers, "%s: %s\r\n", name, value);
    return true;
}

static bool add_provider_headers(GString *headers, const struct config_provider *provider,
                                 GError **error)
{
    const char *key = provider->env_key
                          ? g_getenv(provider->env_key)
                          : json_get_string(provider->table, "experimental_bearer_token");
    if (provider->env_key && (!key || !*key))
        return error_set(error, "the model provider '%s' needs its key in the variable %s",
                         provider->id, provider->env_key);
    g_autofree char *bearer = key ? g_strconcat("Bearer ", key, NULL) : NULL;
    bool ok = add_header(headers, "Authorization", bearer, error);

    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(provider->table, "http_headers"), name, value)
        ok = ok && add_header(headers, name, json_string_value(value), error);
    json_object_foreach (json_object_get(provider->table, "env_http_headers"), name, value)
        ok = ok && add_header(headers, name, g_getenv(json_string_value(value)), error);
    return ok;
}

static GString *format_headers(const struct model_request *request, GError **error)
{
    g_autoptr(GString) headers = g_string_new("Content-Type: application/json\r\n"
                                              "Accept: text/event-stream\r\n"
                                              "Accept-Encoding: identity\r\n"
                                              "User-Agent: permatrix/" PERMATRIX_VERSION "\r\n");
    bool ok = add_header(headers, "thread-id", request->thread_id, error) &&
              add_header(headers, "x-openai-subagent", request->subagent, error) &&
              add_provider_headers(headers, &request->config->provider, error);
    return ok ? g_steal_pointer(&headers) : NULL;
}

static GString *format_body(const struct model_request *request, GError **error)
{
    if (!request->config->model) {
        error_set(error, "no model is named; set model in config.toml");
        return NULL;
    }
    g_autoptr(json_t) members =
        json_pack("{so so sO sb sb ss}", "model", rpc_text(request->config->model), "instructions",
                  rpc_text(request->instructions), "input", request->input, "stream", true, "store",
                  false, "prompt_cache_key", request->thread_id);
    g_autoptr(GString) body = g_string_sized_new(8192);
    json_append(body, members);
    body->str[body->len - 1] = ',';
    g_string_append_c(g_string_append(body, request->members), '}');
    if (body->len <= MAX_REQUEST_BYTES)
        return g_steal_pointer(&body);
    error_set(error, "the thread's history is larger than %d bytes; start a new thread",
              MAX_REQUEST_BYTES);
    return NULL;
}

static void read_refusal(http_response *response, model_reply *reply)
{
    g_autoptr(GString) body = g_string_new(NULL);
    while (body->len < MAX_QUOTED_BYTES && http_read(response, body, NULL)) {
    }
    int status = http_status(response);
    error_set(&reply->error, "HTTP status %d: %.*s", status, MAX_QUOTED_BYTES, body->str);
    bool passing = status == 408 || status == 429 || status >= 500;
    reply->status = passing ? MODEL_UNAVAILABLE : MODEL_REFUSED;

    const char *retry_after = http_header(response, "retry-after");
    guint64 seconds = 0;
    if (retry_after && g_ascii_string_to_unsigned(retry_after, 10, 0, G_MAXINT32, &seconds, NULL))
        reply->retry_after_ms = (gint64)seconds * 1000;
}

static void read_failure(const char *type, const json_t *event, model_reply *reply)
{
    static const char *const lasting[] = { "context_length_exceeded", "insufficient_quota",
                                           "invalid_prompt", NULL };
    const json_t *response = json_object_get(event, "response");
    const json_t *fault = response ? json_object_get(response, "error") : event;
    const char *code = json_get_string(fault, "code");
    const char *cause = json_get_string(fault, "message");
    if (!cause)
        cause = json_get_string(json_object_get(response, "incomplete_details"), "reason");
    error_set(&reply->error, "%s: %.*s", type, MAX_QUOTED_BYTES, cause ? cause : "no cause given");
    if (code && g_strv_contains(lasting, code))
        reply->status = MODEL_REFUSED;
}

/* False if the event is the stream's last. What is not JSON, such as "[DONE]", is passed over. */
static bool take_event(const GString *data, model_reply *reply, size_t *kept_bytes)
{
    static const char *const failures[] = { "response.failed", "response.incomplete", "error",
                                            NULL };
    g_autoptr(json_t) event = json_loadb(data->str, data->len, JSON_ALLOW_NUL, NULL);
    const char *type = json_get_string(event, "type");
    json_t *item = json_object_get(event, "item");
    if (!type)
        return true;
    if (strcmp(type, "response.completed") == 0) {
        reply->status = MODEL_COMPLETED;
        return false;
    }
    if (g_strv_contains(failures, type)) {
        read_failure(type, event, reply);
        return false;
    }
    if (strcmp(type, "response.output_item.done") == 0 && json_is_object(item)) {
        json_array_append(reply->items, item);
        *kept_bytes += data->len;
    }
    return true;
}

static void read_stream(http_response *response, model_reply *reply)
{
    g_autoptr(sse_parser) parser = sse_parser_new();
    g_autoptr(GString) piece = g_string_new(NULL);
    size_t kept_bytes = 0;
    reply->status = MODEL_CUT;
    while (http_read(response, g_string_truncate(piece, 0), &reply->error)) {
        const char *rest = piece->str;
        for (const GString *data; (data = sse_next(parser, &rest, piece->str + piece->len));) {
            if (!take_event(data, reply, &kept_bytes))
                return;
        }
        if (kept_bytes + sse_held_bytes(parser) > MAX_OUTPUT_BYTES) {
            reply->status = MODEL_REFUSED;
            error_set(&reply->error, "the response is larger than %d bytes", MAX_OUTPUT_BYTES);
            return;
        }
    }
    const char *type = http_header(response, "content-type");
    if (!reply->error && type && !strcasestr(type, "text/event-stream"))
        error_set(&reply->error, "the response is %.80s, not an event stream", type);
    else if (!reply->error)
        error_set(&reply->error, "the stream ended before response.completed");
}

model_reply *model_ask(struct task *task, GQueue *pool, const struct model_request *request)
{
    const struct config_provider *provider = &request->config->provider;
    model_reply *reply = g_new0(model_reply, 1);
    reply->items = json_array();
    g_autoptr(GUri) url = parse_base_url(provider, &reply->error);
    g_autoptr(GString) headers = url ? format_headers(request, &reply->error) : NULL;
    g_autoptr(GString) body = headers ? format_body(request, &reply->error) : NULL;
    if (!body)
        return reply;

    g_autoptr(GString) target = format_target(url, provider);
    const struct http_request post = {
        .host = g_uri_get_host(url),
        .port = g_uri_get_port(url) < 0 ? 80 : g_uri_get_port(url),
        .target = target->str,
        .headers = headers->str,
        .body = body,
        .patience = { task, provider->stream_idle_timeout_ms, request->deadline },
    };
    g_autoptr(http_response) response = http_post(pool, &post, &reply->error);
    if (!response)
        reply->status = MODEL_UNAVAILABLE;
    else if (http_status(response) >= 300)
        read_refusal(response, reply);
    else
        read_stream(response, reply);
    if (reply->error)
        g_prefix_error(&reply->error, "the model at %s:%d: ", post.host, post.port);
    return reply;
}

void model_reply_free(model_reply *reply)
{
    if (!reply)
        return;
    json_decref(reply->items);
    g_clear_error(&reply->error);
    g_free(reply);
}

gint64 model_retry_delay_ms(const model_reply *reply, unsigned retries)
{
    gint64 doubled_ms = (gint64)FIRST_RETRY_DELAY_MS << MIN(retries, 16);
    gint64 delay_ms = (gint64)((double)doubled_ms * g_random_double_range(0.9, 1.1));
    delay_ms = MAX(delay_ms, reply->retry_after_ms);
    return MIN(delay_ms, MAX_RETRY_DELAY_MS);
}

json_t *model_message(const char *role, const char *text)
{
    return json_pack("{ss ss s[{ss so}]}", "type", "message", "role", role, "content", "type",
                     "input_text", "text", rpc_text(text));
}

char *model_message_text(const json_t *item)
{
    if (g_strcmp0(json_get_string(item, "type"), "message") != 0)
        return NULL;
    GString *text = g_string_new(NULL);
    size_t i;
    json_t *part;
    json_array_foreach (json_object_get(item, "content"), i, part) {
        const json_t *piece = json_object_get(part, "text");
        if (json_is_string(piece))
            g_string_append_len(text, json_string_value(piece), (gssize)json_string_length(piece));
    }
    /* A NUL would otherwise hide what follows it. */
    char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
    g_string_free(text, TRUE);
    return valid;
}
