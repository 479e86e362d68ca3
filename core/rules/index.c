#include "core/rules/index.h"

/* Alternatives multiply, so a key ends before a rule would be filed in more places than this. */
enum {
    MAX_SPELLINGS = 32
};

void rule_index_init(struct rule_index *index)
{
    *index = (struct rule_index){
        .buckets = g_hash_table_new(NULL, NULL),
        .entries = g_array_new(FALSE, FALSE, sizeof(struct index_entry)),
    };
}

void rule_index_clear(struct rule_index *index)
{
    g_hash_table_unref(index->buckets);
    g_array_unref(index->entries);
}

guint64 rule_index_extend(guint64 hash, const char *token)
{
    return (hash + g_str_hash(token)) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) + 1;
}

static gpointer bucket_key(guint64 hash)
{
    return GUINT_TO_POINTER((guint)(hash >> 32));
}

static void file_under(struct rule_index *index, struct index_entry entry, guint64 hash,
                       size_t position, size_t depth)
{
    if (position < depth) {
        for (const char *const *token = entry.stored->compared[position]; *token; token++)
            file_under(index, entry, rule_index_extend(hash, *token), position + 1, depth);
        return;
    }
    entry.next = GPOINTER_TO_UINT(g_hash_table_lookup(index->buckets, bucket_key(hash)));
    g_array_append_val(index->entries, entry);
    g_hash_table_insert(index->buckets, bucket_key(hash), GUINT_TO_POINTER(index->entries->len));
}

void rule_index_add(struct rule_index *index, const struct stored_rule *stored)
{
    const char *const *programs = stored->compared[0];
    size_t depth = 1;
    for (size_t spellings = 1; depth < MIN(stored->rule.length, RULE_INDEX_DEPTH); depth++) {
        spellings *= g_strv_length((char **)stored->compared[depth]);
        if (spellings > MAX_SPELLINGS)
            break;
    }
    index->depth = MAX(index->depth, depth);
    for (size_t i = 0; programs[i]; i++) {
        struct index_entry entry = { .stored = stored, .alternative = i };
        file_under(index, entry, rule_index_extend(0, programs[i]), 1, depth);
    }
}

static const struct index_entry *entry_at(const struct rule_index *index, guint position)
{
    return position > 0 ? &g_array_index(index->entries, struct index_entry, position - 1) : NULL;
}

const struct index_entry *rule_index_first(const struct rule_index *index, guint64 hash)
{
    return entry_at(index, GPOINTER_TO_UINT(g_hash_table_lookup(index->buckets, bucket_key(hash))));
}

const struct index_entry *rule_index_next(const struct rule_index *index,
                                          const struct index_entry *entry)
{
    return entry_at(index, entry->next);
}

char *rule_token_fold(const char *token)
{
    if (g_str_is_ascii(token) || !g_utf8_validate(token, -1, NULL))
        return g_ascii_strdown(token, -1);
    /* Folding can undo a normal form, hence the second pass. */
    g_autofree char *decomposed = g_utf8_normalize(token, -1, G_NORMALIZE_NFD);
    g_autofree char *folded = g_utf8_casefold(decomposed, -1);
    /* GLib's folding swaps the two cases of Cherokee instead of merging them. */
    g_autofree char *lowered = g_utf8_strdown(folded, -1);
    return g_utf8_normalize(lowered, -1, G_NORMALIZE_NFD);
}
