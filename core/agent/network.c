#include "core/agent/network.h"

#include <poll.h>

#include "core/agent/config_proxy.h"
#include "core/agent/tool.h"
#include "core/rules/amend.h"

/* Counted, since a question's task may outlast the command. */
struct network {
    struct proxied_command *command; /* NULL once it has ended */
    struct proxy *proxy;
    struct event *events;
    GList *enquiries;
    char *refusal; /* the first */
};

struct enquiry {
    struct network *network;
    struct turn *turn;
    proxy_event *request;
    struct task *task; /* NULL until it runs */
};

/* How the proxy's protocols are spelled elsewhere. */
static const struct spelling {
    const char *proxy, *client, *target;
    enum network_protocol rule;
} SPELLINGS[] = {
    { "http", "http", "http", PROTOCOL_HTTP },
    { "https", "https", "https", PROTOCOL_HTTPS },
    { "socks5_tcp", "socks5Tcp", "socks5-tcp", PROTOCOL_SOCKS5_TCP },
};

static const struct spelling *spelling_of(const proxy_event *request)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(SPELLINGS) && !g_str_equal(SPELLINGS[i].proxy, request->protocol))
        i++;
    return &SPELLINGS[i];
}

static void note_refusal(struct network *network, const char *refusal)
{
    if (!network->refusal)
        network->refusal = g_strdup(refusal);
}

static void note_block(struct network *network, const char *host, const char *why)
{
    g_autofree char *refusal =
        g_strdup_printf("Network access to \"%s\" was blocked. %s", host, why);
    note_refusal(network, refusal);
}

static json_t *amendment(const char *host, const char *action)
{
    return json_pack("{ss ss}", "host", host, "action", action);
}

static json_t *amending_decision(const char *host, const char *action)
{
    return json_pack("{s{so}}", "applyNetworkPolicyAmendment", "network_policy_amendment",
                     amendment(host, action));
}

static json_t *params_for_client(const proxy_event *request)
{
    const char *host = request->host;
    return json_pack("{ss so s{ss ss} s[oo] s[ssooss]}", "kind", "command", "reason",
                     json_sprintf("A command wants to reach %s, port %u. It stays in the sandbox.",
                                  host, request->port),
                     "networkApprovalContext", "host", host, "protocol",
                     spelling_of(request)->client, "proposedNetworkPolicyAmendments",
                     amendment(host, "allow"), amendment(host, "deny"), "availableDecisions",
                     "accept", "acceptForSession", amending_decision(host, "allow"),
                     amending_decision(host, "deny"), "decline", "cancel");
}

static answer ask(const struct enquiry *enquiry)
{
    const proxy_event *request = enquiry->request;
    const struct proxied_command *command = enquiry->network->command;
    const struct spelling *protocol = spelling_of(request);
    bool ipv6 = strchr(request->host, ':');
    g_autofree char *target = g_strdup_printf(ipv6 ? "%s://[%s]:%u" : "%s://%s:%u",
                                              protocol->target, request->host, request->port);
    g_autofree char *key =
        g_strdup_printf("network#local#%s#%s#%u", protocol->target, request->host, request->port);
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *item_id = g_strconcat(key, "#", unique, NULL);

    g_autoptr(json_t) params = params_for_client(request);
    g_autoptr(json_t) tool_input = json_pack("{ss so}", "command", command->argv[2], "description",
                                             json_sprintf("network-access %s", target));
    g_autoptr(json_t) action = json_pack("{ss ss ss si}", "target", target, "host", request->host,
                                         "protocol", protocol->client, "port", request->port);
    g_autoptr(json_t) planned = json_copy(action);
    json_object_set_new(action, "type", json_string("networkAccess"));
    json_object_update_new(planned, json_pack("{ss s{so so}}", "tool", "network_access", "trigger",
                                              "command", json_from_strv(command->argv), "cwd",
                                              rpc_text(command->cwd)));
    const struct question question = {
        .kind = QUESTION_ORDINARY,
        .item_id = item_id,
        .method = "item/commandExecution/requestApproval",
        .params = params,
        .tool_name = TOOL_SHELL_HOOK_NAME,
        .tool_input = tool_input,
        .action = action,
        .planned_action = planned,
        .cache_keys = (const char *const[]){ key, NULL },
    };
    return turn_ask(enquiry->turn, enquiry->task, &question);
}

/* A choice about some other host answers nothing that was asked, and is not saved. */
static void save_choice(const struct enquiry *enquiry, answer *given)
{
    const json_t *choice = json_object_get(answer_choice(given, "applyNetworkPolicyAmendment"),
                                           "network_policy_amendment");
    if (!choice || (given->kind != ANSWER_APPROVED && given->kind != ANSWER_DECLINED))
        return;
    const char *host = json_get_string(choice, "host");
    if (!host || g_ascii_strcasecmp(host, enquiry->request->host) != 0) {
        answer_clear(given);
        given->refusal = g_strdup("approval request failed: the answer names another host");
        return;
    }
    const struct network_rule rule = {
        .host = enquiry->request->host,
        .protocol = spelling_of(enquiry->request)->rule,
        .decision = given->kind == ANSWER_APPROVED ? DECISION_ALLOW : DECISION_FORBIDDEN,
    };
    thread *thread = enquiry->turn->thread;
    g_autofree char *folder = g_build_filename(thread->config->home, "rules", NULL);
    g_autoptr(GError) error = NULL;
    if (!amendment_save_network(thread->rules, folder, &rule, &error)) {
        g_prefix_error(&error, "the rule was not saved: ");
        thread_warn(thread, error->message);
    }
}

static void enquire(struct task *task, void *data)
{
    g_autofree struct enquiry *enquiry = data;
    g_autoptr(proxy_event) request = enquiry->request;
    struct network *network = enquiry->network;
    enquiry->task = task;
    g_auto(answer) given = network->command ? ask(enquiry) : (answer){ 0 };
    save_choice(enquiry, &given);
    if (network->command) {
        if (given.kind != ANSWER_APPROVED)
            note_refusal(network, given.refusal);
        proxy_answer(network->proxy, request->question, given.kind == ANSWER_APPROVED);
    }
    network->enquiries = g_list_remove(network->enquiries, enquiry);
    g_rc_box_release(network);
}

/* Takes over the request if it can be asked about. */
static bool start_enquiry(struct network *network, proxy_event *request)
{
    thread *thread = network->command->thread;
    if (!thread->turn || !approval_policy_asks_about_sandbox(&thread->config->approval_policy))
        return false;
    g_autofree struct enquiry *enquiry = g_new(struct enquiry, 1);
    *enquiry = (struct enquiry){ network, thread->turn, request, NULL };
    if (!turn_start_side_task(thread->turn, enquire, enquiry, NULL))
        return false;
    g_rc_box_acquire(network);
    network->enquiries = g_list_prepend(network->enquiries, g_steal_pointer(&enquiry));
    return true;
}

static bool rules_say(const thread *thread, const char *host, enum decision decision)
{
    g_auto(GStrv) hosts = ruleset_hosts(thread->rules, decision);
    return g_strv_contains((const char *const *)hosts, host);
}

/* Takes over the request. The proxy's lists lack the choices that were saved since it started. */
static void settle(struct network *network, proxy_event *request)
{
    const thread *thread = network->command->thread;
    bool allowed = rules_say(thread, request->host, DECISION_ALLOW);
    if (!allowed && !rules_say(thread, request->host, DECISION_FORBIDDEN) &&
        start_enquiry(network, request))
        return;
    proxy_answer(network->proxy, request->question, allowed);
    proxy_event_free(request);
}

static void on_event(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    struct network *network = data;
    g_autoptr(proxy_event) event = proxy_next_event(network->proxy);
    if (!event) {
        event_del(network->events);
        thread_warn(network->command->thread, "the network proxy has ended, so a command has no "
                                              "network for the rest of its run");
    } else if (event->question) {
        settle(network, g_steal_pointer(&event));
    } else {
        note_block(network, event->host, event->message);
        job_kill(*network->command->job); /* which calls network_end */
    }
}

struct network *network_start(const struct proxied_command *command, GError **error)
{
    const thread *thread = command->thread;
    const struct proxy_options options = { .supervised = true };
    struct proxy *proxy = config_start_proxy(thread->config, thread->rules, &options, error);
    if (!proxy)
        return NULL;
    struct network *network = g_rc_box_new0(struct network);
    network->command = g_memdup2(command, sizeof *command);
    network->proxy = proxy;
    network->events =
        event_new(thread->engine->loop, proxy_fd(proxy), EV_READ | EV_PERSIST, on_event, network);
    event_add(network->events, NULL);
    return network;
}

struct proxy *network_proxy_of(const struct network *network)
{
    return network->proxy;
}

bool network_is_asking(const struct network *network)
{
    return network && network->enquiries;
}

/* A block is told before the client hears of it, so however soon that exits, the news is here. */
static void read_last_events(struct network *network)
{
    struct pollfd waiting = { proxy_fd(network->proxy), POLLIN, 0 };
    while (!network->refusal && poll(&waiting, 1, 0) > 0) {
        g_autoptr(proxy_event) event = proxy_next_event(network->proxy);
        if (!event)
            return;
        if (!event->question)
            note_block(network, event->host, event->message);
    }
}

char *network_end(struct network *network)
{
    if (!network)
        return NULL;
    read_last_events(network);
    event_free(network->events);
    proxy_free(network->proxy);
    g_clear_pointer(&network->command, g_free);
    for (const GList *link = network->enquiries; link; link = link->next) {
        const struct enquiry *enquiry = link->data;
        if (enquiry->task)
            task_cancel(enquiry->task);
    }
    char *refusal = g_steal_pointer(&network->refusal);
    g_rc_box_release(network);
    return refusal;
}
