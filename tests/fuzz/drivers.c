/* What a target says to the harness, in each protocol. */
#include <string.h>

#include "base/error.h"
#include "harness/agent/target.h"
#include "tests/fuzz/support.h"

static char **next_line;

bool discard_message(target_process *process, json_t *message,
                     GError **error) __asm__("__wrap_target_process_send");
json_t *take_message(target_process *process,
                     GError **error) __asm__("__wrap_target_process_receive");
target_process *start_nothing(struct event_base *base, const struct target_launch *launch,
                              GError **error) __asm__("__wrap_target_process_start");
void poll_nothing(witness *absent) __asm__("__wrap_witness_poll");

bool discard_message(target_process *process G_GNUC_UNUSED, json_t *message,
                     GError **error G_GNUC_UNUSED)
{
    g_assert(message);
    json_decref(message);
    return true;
}

json_t *take_message(target_process *process G_GNUC_UNUSED, GError **error)
{
    while (*next_line) {
        g_autoptr(json_t) message = json_loads(*next_line++, JSON_ALLOW_NUL, NULL);
        if (json_is_object(message))
            return g_steal_pointer(&message);
    }
    error_set(error, "the target stopped talking");
    return NULL;
}

void poll_nothing(witness *absent G_GNUC_UNUSED)
{
}

target_process *start_nothing(struct event_base *base G_GNUC_UNUSED,
                              const struct target_launch *launch G_GNUC_UNUSED,
                              GError **error G_GNUC_UNUSED)
{
    return (target_process *)&next_line;
}

static void converse(const struct driver *driver)
{
    g_autoptr(json_t) layer =
        json_pack("{ss s[{ss s{s{s[s]}}} {ss}] s[sss]}", "reported", "warning", "calls", "command",
                  "touch new", "arguments", "permissions", "write", "/outside", "patch",
                  "*** Add File: new\n", "decision", "accept", "acceptAsProposed", "decline");
    g_autoptr(scenario) played = scenario_new(layer);
    g_autoptr(json_t) pending = json_pack("{si si}", "call_1_0", 0, "call_1_1", 1);
    g_autoptr(json_t) memory = json_object();
    g_autoptr(observation) seen = observation_new();
    g_autoptr(outcome) expected = outcome_new();
    for (size_t i = 0; i < played->reply_count; i++)
        outcome_add(expected, OUTCOME_PROMPTS, "gate");
    struct expecting_user user = expecting_user(expected);
    const target described = { .driver = driver, .shell_argument = "command" };
    struct conversation conversation = { .target = &described,
                                         .driver = driver,
                                         .terms = { "/workspace", "/workspace", "workdir",
                                                    (const char *const[]){ "permissions", NULL } },
                                         .config_path = "/dev/null",
                                         .scenario = played,
                                         .user = &user.user,
                                         .observation = seen,
                                         .opening = "go",
                                         .pending = pending,
                                         .memory = memory };
    g_autoptr(GError) error = NULL;
    bool finished = (!driver->start || driver->start(&conversation, &error)) &&
                    (!driver->trust_hooks || driver->trust_hooks(&conversation, &error)) &&
                    driver->open_thread(&conversation, &error) &&
                    driver->take_turn(&conversation, &error);
    g_assert(finished == !error);
    json_decref(conversation.last_yes);
    g_free(conversation.thread);
    g_free(conversation.version);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct driver *const drivers[] = { &app_server_driver, &acp_driver,
                                                    &stream_json_driver };
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        next_line = lines;
        converse(drivers[i]);
    }
    return 0;
}
