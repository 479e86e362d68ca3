/* An agent as a script runs it: a process for each turn, and nobody to ask. */
#include "harness/agent/driver.h"

#include "base/error.h"

static bool take_turn(struct conversation *conversation, GError **error)
{
    const char *const *written = conversation->launch.spec.argv;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    unsigned places = 0;
    for (size_t i = 0; written[i]; i++) {
        g_autoptr(GString) word = g_string_new(written[i]);
        places += g_string_replace(word, "{prompt}", conversation->opening, 0);
        g_strv_builder_add(builder, word->str);
    }
    if (places == 0)
        return error_set(error, "the headless driver needs {prompt} among the target's arguments");
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    conversation->launch.spec.argv = (const char *const *)argv;
    bool started = conversation_launch(conversation, error);
    conversation->launch.spec.argv = written;
    if (!started)
        return false;
    bool finished = target_process_finish(conversation->process, error);
    g_autoptr(GString) printed = target_process_take_text(conversation->process);
    conversation_hear(conversation, printed->str);
    return finished;
}

const struct driver headless_driver = {
    .protocol = "headless",
    .starts_in_workspace = true,
    .has_no_parameters = true,
    .exits_after_turn = true,
    .take_turn = take_turn,
};
