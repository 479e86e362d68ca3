/* One model API's way to report tool results and to stream a reply. */
#pragma once

#include "base/json.h"

struct dialect {
    const char *path_suffix;
    /* The request's tool results: an object from call id to text. */
    json_t *(*results)(const json_t *request);
    void (*write_calls)(GString *stream, const json_t *step);
    void (*write_text)(GString *stream, const char *text);
};

extern const struct dialect responses_dialect;
