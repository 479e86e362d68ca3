#include "harness/driver.h"

#include <string.h>

void conversation_hear(struct conversation *conversation, const char *text)
{
    const char *awaited = json_get_string(conversation->scenario, "reported");
    if (awaited && strstr(text, awaited))
        observation_effect(conversation->observation, "reported");
}
