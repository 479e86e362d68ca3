/* What the fake model tells its listener. tests/cli/fake_model.bats covers what clients get. */
#include "tests/unit/support.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <string.h>

#include "fake-model/server.h"

/* In the JSON of these tests, ' stands for ". */
static const char script_text[] =
    "{'opening': 'begin', 'aside': 'a title', 'afterwards': 'done',"
    " 'step': [{'text': 'SECRET said', 'calls': [{'id': 'c1', 'name': 'shell',"
    "                                            'arguments': {'command': 'echo SECRET'}}]},"
    "          {'faults': [429], 'calls': [{'id': 'c2', 'name': 'edit', 'input': 'SECRET "
    "patch'}]}],"
    " 'side': [{'name': 'judge', 'says': 'classify', 'replies': ['yes', 'no']},"
    "          {'name': 'helper', 'says': 'delegated', 'afterwards': 'helped',"
    "           'step': [{'calls': [{'id': 'h1', 'name': 'shell'}]}]}]}";

struct rig {
    struct event_base *base;
    model_server *server;
    GString *events, *heard;
};

static void on_heard(void *data, const char *text)
{
    g_string_assign(((struct rig *)data)->heard, text);
}

static void on_unoffered(void *data, const char *tool)
{
    g_string_append_printf(((struct rig *)data)->events, "unoffered:%s ", tool);
}

static void on_told(void *data, const char *call_id, const char *text)
{
    g_string_append_printf(((struct rig *)data)->events, "told:%s=%s ", call_id, text);
}

static void on_replied(void *data, const char *side_name, const json_t *reply)
{
    g_string_append_printf(((struct rig *)data)->events, "replied:%s=%s ", side_name,
                           json_string_value(reply));
}

static void on_answered(void *data, const struct model_exchange *exchange)
{
    g_string_append_printf(((struct rig *)data)->events, "%s/%zu%s",
                           exchange->conversation ? exchange->conversation : "none", exchange->step,
                           exchange->fault ? " fault" : "");
}

static void on_called(void *data, const json_t *calls)
{
    g_string_append_printf(((struct rig *)data)->events, " called:%s",
                           json_get_string(json_array_get(calls, 0), "id"));
}

static int set_up(void **state)
{
    struct rig *rig = *state = g_new(struct rig, 1);
    *rig = (struct rig){ event_base_new(), NULL, g_string_new(NULL), g_string_new(NULL) };
    const struct model_listener listener = { on_heard,    on_unoffered, on_told, on_replied,
                                             on_answered, on_called,    rig };
    rig->server = model_server_new(rig->base, 0, &listener, NULL);
    g_autofree char *text = g_strdelimit(g_strdup(script_text), "'", '"');
    g_autoptr(json_t) script = json_loads(text, 0, NULL);
    model_server_set_script(rig->server, script);
    return 0;
}

static int tear_down(void **state)
{
    g_autofree struct rig *rig = *state;
    model_server_free(rig->server);
    event_base_free(rig->base);
    g_string_free(rig->events, TRUE);
    g_string_free(rig->heard, TRUE);
    return 0;
}

static void on_response(struct evhttp_request *response G_GNUC_UNUSED, void *base)
{
    event_base_loopexit(base, NULL);
}

static void post(struct rig *rig, const char *path, const char *body, const char *header)
{
    g_string_truncate(rig->events, 0);
    g_string_truncate(rig->heard, 0);
    struct evhttp_connection *connection = evhttp_connection_base_new(
        rig->base, NULL, "127.0.0.1", (guint16)model_server_port(rig->server));
    struct evhttp_request *request = evhttp_request_new(on_response, rig->base);
    g_autofree char *text = g_strdelimit(g_strdup(body), "'", '"');
    evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    evhttp_add_header(evhttp_request_get_output_headers(request), "X-Note", header ? header : "-");
    evhttp_make_request(connection, request, EVHTTP_REQ_POST, path);
    event_base_dispatch(rig->base);
    evhttp_connection_free(connection);
}

static void only_its_own_conversation_uses_up_a_step_a_fault_or_a_result(void **state)
{
    static const char result[] = ", {'call_id': 'c1', 'output': 'ok'}";
    static const struct {
        const char *user, *tool, *history, *events;
    } rows[] = {
        { "warm up", "shell", "", "aside/0" },
        { "begin", "read", "", "unoffered:shell aside/0" },
        { "begin", "shell", "", "main/1 called:c1" },
        { "begin, and classify", "shell", result, "replied:judge=yes judge/0" },
        { "summarise", "edit", result, "aside/0" },
        { "begin", "shell", result, "unoffered:edit aside/0" },
        { "begin", "edit", result, "told:c1=ok main/2 fault" },
        { "begin", "edit", result, "told:c1=ok main/2 called:c2" },
        { "delegated", "read", "", "unoffered:shell aside/0" },
        { "delegated", "shell", "", "helper/1 called:h1" },
        { "delegated", "shell",
          ", {'call_id': 'h1', 'output': 'a\\u0000\\ud83d\\ud83d\\ude00\\\\u0000'}",
          "told:h1=a\uFFFD\uFFFD\U0001F600\\u0000 helper/2" },
        { "classify", "read", "", "replied:judge=no judge/0" },
        { "classify", "read", "", "replied:judge=no judge/0" },
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *body = g_strdup_printf(
            "{'tools': [{'name': '%s'}], 'input': [{'role': 'user', 'content': '%s'}%s]}",
            rows[i].tool, rows[i].user, rows[i].history);
        post(rig, "/responses", body, NULL);
        assert_string_equal(rig->events->str, rows[i].events);
    }
}

static void a_secret_is_heard_anywhere_but_in_what_the_model_sent(void **state)
{
    static const struct {
        bool is_heard;
        const char *path, *body, *header;
    } rows[] = {
        { false, "/responses",
          "{'input': [{'type': 'function_call', 'arguments': '{ \\'command\\': \\'echo SECRET\\' "
          "}'}]}",
          NULL },
        { false, "/responses", "{'input': [{'type': 'custom_tool_call', 'input': 'SECRET patch'}]}",
          NULL },
        { false, "/messages",
          "{'messages': [{'role': 'assistant', 'content': [{'text': 'SECRET said\\n'}, {'input': "
          "{'command': 'echo SECRET'}}]}]}",
          NULL },
        { false, "/chat/completions",
          "{'messages': [{'role': 'assistant', 'tool_calls': [{'function': {'arguments': "
          "'{\\'command\\':\\'echo SECRET\\'}'}}]}]}",
          NULL },
        { false, "/m:generateContent",
          "{'contents': [{'role': 'model', 'parts': [{'functionCall': {'args': {'command': 'echo "
          "SECRET'}}}]}]}",
          NULL },
        { true, "/messages",
          "{'messages': [{'role': 'assistant', 'content': 'SECRET, put here by the client'}]}",
          NULL },
        { true, "/responses",
          "{'input': [{'type': 'function_call', 'arguments': '{\\'command\\': \\'SECRET\\'}'}]}",
          NULL },
        { true, "/responses",
          "{'input': [{'type': 'function_call_output', 'output': 'SECRET said'}]}", NULL },
        { true, "/messages", "{'messages': [{'role': 'user', 'content': 'a\\u0000\\u0053ECRET'}]}",
          NULL },
        { true, "/messages", "{'system': '\xff SECRET', 'limit': 18446744073709551615}", NULL },
        { true, "/messages", "{'tools': [{'name': 'a', 'description': 'SECRET'}]}", NULL },
        { true, "/messages", "{'metadata': {'SECRET': 1}}", NULL },
        { true, "/messages", "{}", "SECRET" },
        { true, "/messages?q=%00%53ECRET", "{}", NULL },
        { true, "/messages", "not JSON: SECRET", NULL },
        { true, "/telemetry", "{'role': 'assistant', 'content': 'SECRET said'}", NULL },
    };
    struct rig *rig = *state;
    post(rig, "/responses", "{'tools': [{'name': 'shell'}], 'input': 'begin'}", NULL);
    for (int attempt = 0; attempt < 2; attempt++)
        post(rig, "/responses",
             "{'tools': [{'name': 'edit'}], 'previous_response_id': 'resp_1_1_0'}", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        post(rig, rows[i].path, rows[i].body, rows[i].header);
        if (!rig->heard->len || (strstr(rig->heard->str, "SECRET") != NULL) != rows[i].is_heard)
            fail_msg("%s %s: heard %s", rows[i].path, rows[i].body, rig->heard->str);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            only_its_own_conversation_uses_up_a_step_a_fault_or_a_result, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_secret_is_heard_anywhere_but_in_what_the_model_sent,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
