/*
 * Where the values of a JSON text lie. An agent's request is mostly prompts and tool schemas that
 * nobody here reads, and building all of it with jansson takes ten times as long as the rest of an
 * answer. So the text is checked and indexed in one pass, and jansson decodes only what is asked
 * for.
 *
 * Every function takes NULL for a value that is absent.
 */
#pragma once

#include "base/json.h"

enum {
    OUTLINE_MAX_DEPTH = 256
};

/* A value is followed in memory by all that it holds: items, or keys and values in turn. */
struct outline {
    const char *text;
    guint32 size;
    guint32 descendants;
};

/* The root, to be freed with g_free; it borrows the text. NULL unless that is one JSON object. */
struct outline *outline_parse(const char *text, size_t size);

const struct outline *outline_get(const struct outline *object, const char *key);

/* The item after `previous`, or the first after NULL. NULL at the end, and for what is no list. */
const struct outline *outline_next(const struct outline *list, const struct outline *previous);

#define outline_foreach(item, list)                                                                \
    for (const struct outline *item##_list = (list), *(item) = NULL;                               \
         ((item) = outline_next(item##_list, (item)));)

bool outline_is_string(const struct outline *value);
bool outline_is_true(const struct outline *value);

/* Whether the value is that string, written without escapes. */
bool outline_equals(const struct outline *value, const char *word);

/* A string decoded, the "text" of a list's parts joined, "" for NULL, or else the JSON itself. */
char *outline_text(const struct outline *value);
