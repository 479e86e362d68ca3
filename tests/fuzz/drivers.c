/* What a target says to the harness, in each protocol. */
#include <string.h>

#include "base/error.h"
#include "harness/agent/driver.h"
#include "tests/fuzz/support.h"

static char **next_line;

bool discard_message(target_process *target, json_t *message,
                     GError **error) __asm__("__wrap_target_process_send");
json_t *take_message(target_process *target,
                     GError **error) __asm__("__wrap_target_process_receive");
void poll_nothing(witness *absent) __asm__("__wrap_witness_poll");

bool discard_message(target_process *target G_GNUC_UNUSED, json_t *message,
                     GError **error G_GNUC_UNUSED)
{
    g_assert(message);
    json_decref(message);
    return true;
}

json_t *take_message(target_process *target G_GNUC_UNUSED, GError **error)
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

static void converse(const struct driver *driver)
{
    g_autoptr(json_t) decisions = json_pack("[sss]", "accept", "acceptAsProposed", "decline");
    g_autoptr(json_t) scenario = json_pack("{ss}", "reported", "warning");
    g_autoptr(json_t) step = json_pack("[{ss}]", "script", "touch new");
    g_autoptr(observation) seen = observation_new(NULL, decisions);
    struct conversation conversation = { .observation = seen,
                                         .scenario = scenario,
                                         .step = step,
                                         .workspace = "/workspace",
                                         .config_path = "/dev/null" };
    g_autoptr(GError) error = NULL;
    bool finished = driver->greet(&conversation, &error) &&
                    (!driver->trust_hooks || driver->trust_hooks(&conversation, &error)) &&
                    driver->open_thread(&conversation, &error) &&
                    driver->take_turn(&conversation, &error);
    g_assert(finished == !error);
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
