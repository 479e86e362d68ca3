#include "harness/driver.h"

#include <string.h>

#include "base/error.h"

void conversation_hear(struct conversation *conversation, const char *text)
{
    const char *awaited = json_get_string(conversation->scenario, "reported");
    if (awaited && strstr(text, awaited))
        observation_effect(conversation->observation, "reported");
}

json_t *conversation_receive(struct conversation *conversation, GError **error)
{
    json_t *message = peer_receive(conversation->peer, error);
    if (message && json_object_get(conversation->scenario, "reported")) {
        g_autoptr(GString) text = g_string_new(NULL);
        json_append(text, message);
        conversation_hear(conversation, text->str);
    }
    return message;
}

bool driver_refused(const char *what, const char *reason, GError **error)
{
    g_set_error(error, PERMATRIX_ERROR, PEER_REFUSED, "%s: %.400s", what,
                reason ? reason : "no reason given");
    return false;
}
