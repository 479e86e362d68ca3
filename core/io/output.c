#include "core/io/output.h"

enum {
    HALF_BYTES = OUTPUT_MAX_BYTES / 2
};

void output_append(struct output *output, const char *bytes, size_t size)
{
    if (!output->head) {
        output->head = g_string_new(NULL);
        output->tail = g_string_new(NULL);
    }
    output->total_bytes += size;
    size_t head_size = MIN(size, HALF_BYTES - output->head->len);
    g_string_append_len(output->head, bytes, (gssize)head_size);
    g_string_append_len(output->tail, bytes + head_size, (gssize)(size - head_size));
    /* Trimming only when the tail has doubled moves each byte at most once. */
    if (output->tail->len > 2 * HALF_BYTES)
        g_string_erase(output->tail, 0, (gssize)(output->tail->len - HALF_BYTES));
}

/* Moves an offset that is inside a character to that character's end. */
static size_t next_character(const GString *text, size_t offset)
{
    for (int i = 0; i < 3 && (text->str[offset] & 0xc0) == 0x80; i++)
        offset++;
    return offset;
}

char *output_text(const struct output *output, size_t max_bytes)
{
    if (!output->head)
        return g_strdup("");
    g_autoptr(GString) text = g_string_new_len(output->head->str, (gssize)output->head->len);
    g_string_append_len(text, output->tail->str, (gssize)output->tail->len);

    max_bytes = MIN(max_bytes, OUTPUT_MAX_BYTES);
    if (output->total_bytes > max_bytes) {
        size_t from = next_character(text, max_bytes / 2);
        size_t to = next_character(text, MAX(from, text->len - max_bytes / 2));
        size_t left_out = output->total_bytes - text->len + (to - from);
        g_autofree char *note = g_strdup_printf("\n[%zu bytes left out]\n", left_out);
        g_string_insert(g_string_erase(text, (gssize)from, (gssize)(to - from)), (gssize)from,
                        note);
    }
    return g_utf8_make_valid(text->str, (gssize)text->len);
}

void output_clear(struct output *output)
{
    if (output->head) {
        g_string_free(output->head, TRUE);
        g_string_free(output->tail, TRUE);
    }
    *output = (struct output){ 0 };
}
