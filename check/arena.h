/* Owns the many small values of one check, which all last until its end. */
#pragma once

#include "base/json.h"

typedef struct arena arena;

arena *arena_new(void);
void arena_free(arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(arena, arena_free)

/* Each takes its argument, which may be NULL, and returns it. */
void *arena_keep(arena *arena, void *value, GDestroyNotify release);
const char *arena_text(arena *arena, char *text);
json_t *arena_json(arena *arena, json_t *value);

const char *arena_printf(arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An empty list, which borrows its elements. */
GPtrArray *arena_list(arena *arena);

#define arena_copy(arena, value) arena_keep(arena, g_memdup2(value, sizeof *(value)), g_free)
