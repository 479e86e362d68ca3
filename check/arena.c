#include "check/arena.h"

struct kept {
    void *value;
    GDestroyNotify release;
};

struct arena {
    GArray *kept;
};

arena *arena_new(void)
{
    arena *made = g_new(arena, 1);
    made->kept = g_array_new(FALSE, FALSE, sizeof(struct kept));
    return made;
}

void arena_free(arena *arena)
{
    if (!arena)
        return;
    for (size_t i = arena->kept->len; i-- > 0;) {
        const struct kept *kept = &g_array_index(arena->kept, struct kept, i);
        kept->release(kept->value);
    }
    g_array_unref(arena->kept);
    g_free(arena);
}

void *arena_keep(arena *arena, void *value, GDestroyNotify release)
{
    if (value)
        g_array_append_vals(arena->kept, &(struct kept){ value, release }, 1);
    return value;
}

const char *arena_text(arena *arena, char *text)
{
    return arena_keep(arena, text, g_free);
}

static void release_json(void *value)
{
    json_decref(value);
}

json_t *arena_json(arena *arena, json_t *value)
{
    return arena_keep(arena, value, release_json);
}

const char *arena_printf(arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_text(arena, text);
}

GPtrArray *arena_list(arena *arena)
{
    return arena_keep(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}
