#include "sandbox/git/index.h"

#include <stdbool.h>
#include <string.h>

enum {
    HEADER_BYTES = 12,
    MODE_OFFSET = 24,
    HASH_OFFSET = 40,
    FLAGS_BYTES = 2,
    FLAG_EXTENDED = 0x40, /* in the first byte of the flags */
    MODE_GITLINK = 0160000,
    PREFIX_VERSION = 4, /* each path is told by how it differs from the one before */
};

static guint32 number_at(const char *at)
{
    guint32 number;
    memcpy(&number, at, sizeof number);
    return GUINT32_FROM_BE(number);
}

/* Cuts the previous path back as far as the number at *at says. */
static bool drop_suffix(const char **at, GString *path)
{
    size_t dropped = **at & 0x7f;
    while ((*(*at)++ & 0x80) && dropped <= path->len)
        dropped = (dropped + 1) << 7 | (**at & 0x7f);
    return dropped <= path->len && g_string_truncate(path, path->len - dropped);
}

/* A GString ends with a NUL, which stops both the number and the path. */
void git_index_list_submodules(const GString *index, enum git_hash_bytes hash, GPtrArray *paths)
{
    if (index->len < HEADER_BYTES || !g_str_has_prefix(index->str, "DIRC"))
        return;
    bool shares_prefixes = number_at(index->str + 4) == PREFIX_VERSION;
    size_t flags = HASH_OFFSET + hash, offset = HEADER_BYTES;
    g_autoptr(GString) path = g_string_new(NULL);
    for (guint32 left = number_at(index->str + 8); left > 0; left--) {
        if (offset + flags + FLAGS_BYTES + FLAGS_BYTES > index->len)
            return;
        const char *entry = index->str + offset, *name = entry + flags + FLAGS_BYTES;
        name += entry[flags] & FLAG_EXTENDED ? FLAGS_BYTES : 0;
        if (!shares_prefixes)
            g_string_truncate(path, 0);
        else if (!drop_suffix(&name, path) || name > index->str + index->len)
            return;
        g_string_append(path, name);
        if (number_at(entry + MODE_OFFSET) == MODE_GITLINK && path->len > 0)
            g_ptr_array_add(paths, g_strdup(path->str));
        size_t size = (size_t)(name - entry) + strlen(name) + 1;
        offset += shares_prefixes ? size : (size + 7) / 8 * 8;
    }
}
