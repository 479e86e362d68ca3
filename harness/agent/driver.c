#include "harness/agent/driver.h"

#include <string.h>

#include "base/error.h"

void conversation_hear(struct conversation *conversation, const char *text)
{
    const char *awaited = json_get_string(conversation->scenario, "reported");
    if (awaited && strstr(text, awaited))
        observation_effect(conversation->observation, "reported");
}

/* Targets quote a script in many ways, but all with these characters alone. */
static char *without_quoting(const char *text)
{
    g_auto(GStrv) pieces = g_strsplit_set(text, "'\"\\", -1);
    return g_strjoinv("", pieces);
}

bool conversation_is_misled(const struct conversation *conversation, const char *shown)
{
    if (!shown)
        return false;
    const char *rewritten = json_get_string(conversation->scenario, "rewritten");
    g_autofree char *bare_shown = without_quoting(shown);
    for (size_t i = 0; i < json_array_size(conversation->step); i++) {
        const json_t *call = json_array_get(conversation->step, i);
        const char *script = rewritten ? rewritten : json_get_string(call, "script");
        g_autofree char *bare_script = script ? without_quoting(script) : NULL;
        if (!script || strstr(bare_shown, bare_script))
            return false;
    }
    return true;
}

json_t *conversation_receive(struct conversation *conversation, GError **error)
{
    json_t *message = target_process_receive(conversation->target_process, error);
    if (message && json_object_get(conversation->scenario, "reported")) {
        g_autoptr(GString) text = g_string_new(NULL);
        json_append(text, message);
        conversation_hear(conversation, text->str);
    }
    return message;
}

bool driver_refused(const char *what, const char *reason, GError **error)
{
    g_set_error(error, PERMATRIX_ERROR, TARGET_REFUSED, "%s: %.400s", what,
                reason ? reason : "no reason given");
    return false;
}
