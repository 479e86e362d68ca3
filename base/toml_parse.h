/* The seam between toml.c and the C++ parser. */
#pragma once

#include <jansson.h>

#ifdef __cplusplus
extern "C" {
#endif

struct toml_listener {
    /* Called for each table and array with a NULL key, and for each key of a table. */
    void (*place)(void *data, const json_t *container, const char *key, unsigned line);
    void (*fault)(void *data, unsigned line, const char *cause);
    void *data;
};

/* NULL after one call of fault. */
json_t *toml_parse_text(const char *text, size_t size, size_t max_depth,
                        const struct toml_listener *listener);

#ifdef __cplusplus
}
#endif
