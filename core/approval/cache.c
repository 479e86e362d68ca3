#include "core/approval/cache.h"

#include "core/shell/plain.h"

GHashTable *approval_cache_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void approval_cache_add(GHashTable *cache, const char *const *keys)
{
    for (size_t i = 0; keys && keys[i]; i++)
        g_hash_table_add(cache, g_strdup(keys[i]));
}

bool approval_cache_covers(GHashTable *cache, const char *const *keys)
{
    for (size_t i = 0; keys && keys[i]; i++) {
        if (!g_hash_table_contains(cache, keys[i]))
            return false;
    }
    return keys && keys[0];
}

char *approval_cache_command_key(const char *const *argv, const json_t *terms)
{
    /* The splitter reads these two as white space, and the shell does not. */
    bool splits_as_the_shell_does = !strchr(argv[2], '\r') && !strstr(argv[2], "\\\n");
    g_autoptr(GPtrArray) commands = splits_as_the_shell_does ? shell_split_plain(argv[2]) : NULL;
    bool is_single = commands && commands->len == 1;
    g_autoptr(json_t) key =
        json_pack("[o o O]", json_string_lossy(argv[0], strlen(argv[0])),
                  is_single ? json_pack("{so}", "words", json_from_strv(commands->pdata[0]))
                            : json_from_strv(argv + 1),
                  terms);
    GString *text = g_string_new(NULL);
    json_append(text, key);
    return g_string_free(text, FALSE);
}
