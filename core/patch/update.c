#include "core/patch/update.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"

#define BOM "\xef\xbb\xbf"

/* Models misremember white space and punctuation, so lines are sought ever more loosely. */
enum likeness {
    EXACT,
    BUT_TRAILING_BLANKS,
    BUT_INDENT,
    BUT_TYPOGRAPHY,
    LIKENESS_COUNT,
};

struct line {
    const char *text;
    size_t length;
    size_t ending; /* 0, 1 or 2 bytes */
};

/* The file with every line simplified and between newlines, so that memmem finds whole lines. */
struct view {
    GString *text;
    GArray *starts;     /* of size_t: the newline before each line, and the last newline */
    GHashTable *hashes; /* of its lines; made once a search has gone through it in vain */
};

struct document {
    GArray *lines;
    struct view views[LIKENESS_COUNT]; /* each made when first needed */
    const char *newline;
    size_t cursor; /* the first line that has not been passed */
    size_t copied; /* the first line that is not yet in the result */
    GString *result;
};

static void document_clear(struct document *document)
{
    for (size_t i = 0; i < LIKENESS_COUNT && document->views[i].text; i++) {
        g_string_free(document->views[i].text, true);
        g_array_unref(document->views[i].starts);
        g_clear_pointer(&document->views[i].hashes, g_hash_table_unref);
    }
    g_array_unref(document->lines);
}

static GArray *split_lines(const char *text, const char *end)
{
    GArray *lines = g_array_new(false, false, sizeof(struct line));
    while (text < end) {
        const char *newline = memchr(text, '\n', end - text);
        const char *next = newline ? newline + 1 : end;
        size_t ending = !newline ? 0 : newline > text && newline[-1] == '\r' ? 2 : 1;
        struct line line = { text, next - text - ending, ending };
        g_array_append_val(lines, line);
        text = next;
    }
    return lines;
}

/* The ASCII character that a typographic one stands for, or 0. */
static char plain_form(gunichar c)
{
    if ((c >= 0x2010 && c <= 0x2015) || c == 0x2212)
        return '-';
    if (c >= 0x2018 && c <= 0x201b)
        return '\'';
    if (c >= 0x201c && c <= 0x201f)
        return '"';
    return c < 0x10000 && g_unichar_type(c) == G_UNICODE_SPACE_SEPARATOR ? ' ' : 0;
}

static void append_simplified(GString *out, const char *text, size_t length, enum likeness likeness)
{
    const char *end = text + length;
    while (likeness >= BUT_TRAILING_BLANKS && end > text && g_ascii_isspace(end[-1]))
        end--;
    while (likeness >= BUT_INDENT && text < end && g_ascii_isspace(*text))
        text++;
    while (likeness == BUT_TYPOGRAPHY && text < end) {
        char plain = plain_form(g_utf8_get_char_validated(text, end - text));
        g_string_append_c(out, plain ? plain : *text);
        text = plain ? g_utf8_next_char(text) : text + 1;
    }
    g_string_append_len(out, text, end - text);
    g_string_append_c(out, '\n');
}

static struct view *view_of(struct document *document, enum likeness likeness)
{
    struct view *view = &document->views[likeness];
    if (view->text)
        return view;
    view->text = g_string_new("\n");
    view->starts = g_array_sized_new(false, true, sizeof(size_t), document->lines->len + 1);
    g_array_set_size(view->starts, document->lines->len + 1);
    for (size_t i = 0; i < document->lines->len; i++) {
        const struct line *line = &g_array_index(document->lines, struct line, i);
        append_simplified(view->text, line->text, line->length, likeness);
        g_array_index(view->starts, size_t, i + 1) = view->text->len - 1;
    }
    return view;
}

/* Of the line after the newline at *next, which then moves on to the following newline. */
static void *hash_line(const char **next)
{
    guint hash = 0;
    while (*++*next != '\n')
        hash = hash * 33 + (guchar) * *next;
    return GUINT_TO_POINTER(hash);
}

/* Without the hashes, each chunk that fits only loosely would cost a search of the whole file. */
static const char *find_in(struct view *view, size_t offset, const GString *needle)
{
    for (const char *next = needle->str; view->hashes && next < needle->str + needle->len - 1;) {
        if (!g_hash_table_contains(view->hashes, hash_line(&next)))
            return NULL;
    }
    const GString *text = view->text;
    const char *found = memmem(text->str + offset, text->len - offset, needle->str, needle->len);
    if (!found && !view->hashes) {
        view->hashes = g_hash_table_new(NULL, NULL);
        for (const char *next = text->str; next < text->str + text->len - 1;)
            g_hash_table_add(view->hashes, hash_line(&next));
    }
    return found;
}

/* Moves the cursor to the first of these lines. */
static bool seek(struct document *document, const char *const *wanted, size_t count, bool at_end)
{
    if (count > document->lines->len - document->cursor)
        return false;
    size_t first = at_end ? document->lines->len - count : document->cursor;
    for (enum likeness likeness = EXACT; likeness < LIKENESS_COUNT; likeness++) {
        g_autoptr(GString) needle = g_string_new("\n");
        for (size_t i = 0; i < count; i++) {
            const char *text = file_skip_bom(wanted[i]);
            append_simplified(needle, text, strlen(text), likeness);
        }
        struct view *view = view_of(document, likeness);
        const size_t *starts = &g_array_index(view->starts, size_t, 0);
        const char *found = find_in(view, starts[first], needle);
        if (found) {
            for (document->cursor = first; view->text->str + starts[document->cursor] < found;)
                document->cursor++;
            return true;
        }
    }
    return false;
}

static void copy_to_cursor(struct document *document)
{
    for (; document->copied < document->cursor; document->copied++) {
        const struct line *line = &g_array_index(document->lines, struct line, document->copied);
        g_string_append_len(document->result, line->text, line->length + line->ending);
        if (line->ending == 0)
            g_string_append(document->result, document->newline);
    }
}

/* Goes through the chunk from the cursor, where its first `matched` old lines were found. */
static void rewrite(struct document *document, const struct patch_chunk *chunk, size_t matched,
                    GString *additions)
{
    for (size_t i = 0; i < chunk->lines->len; i++) {
        const char *line = chunk->lines->pdata[i];
        if (*line == '+') {
            copy_to_cursor(document);
            const char *text =
                g_str_equal(additions->str, BOM) ? file_skip_bom(line + 1) : line + 1;
            g_string_append(g_string_append(additions, text), document->newline);
        } else if (matched > 0) {
            matched--;
            copy_to_cursor(document);
            document->cursor++;
            document->copied += *line == '-';
        }
    }
}

static bool apply_chunk(struct document *document, const struct patch_chunk *chunk,
                        const char *path, GString *appended, GError **error)
{
    if (chunk->anchor && !seek(document, &chunk->anchor, 1, false))
        return error_set(error, "Failed to find context '%s' in %s", chunk->anchor, path);
    document->cursor += chunk->anchor != NULL;

    g_autoptr(GPtrArray) old_lines = g_ptr_array_new();
    for (size_t i = 0; i < chunk->lines->len; i++) {
        char *line = chunk->lines->pdata[i];
        if (*line != '+')
            g_ptr_array_add(old_lines, line + 1);
    }
    size_t count = old_lines->len;
    g_ptr_array_add(old_lines, NULL);
    const char *const *wanted = (const char *const *)old_lines->pdata;
    /* A last, empty line may only be the gap before the next hunk. */
    if (count > 0 && !seek(document, wanted, count, chunk->at_end) &&
        (*wanted[--count] || (count > 0 && !seek(document, wanted, count, chunk->at_end)))) {
        g_autofree char *missing = g_strjoinv("\n", (char **)wanted);
        return error_set(error, "Failed to find expected lines in %s:\n%s", path, missing);
    }
    /* With nothing to find, the lines go to the end of the file. */
    rewrite(document, chunk, count, count > 0 ? document->result : appended);
    return true;
}

GString *patch_update_content(const struct patch_change *change, const GString *content,
                              GError **error)
{
    g_autoptr(GString) result = g_string_new(g_str_has_prefix(content->str, BOM) ? BOM : "");
    g_autoptr(GString) appended = g_string_new(NULL);
    struct document document = {
        .lines = split_lines(content->str + result->len, content->str + content->len),
        .result = result,
    };
    bool uses_crlf =
        document.lines->len > 0 && g_array_index(document.lines, struct line, 0).ending == 2;
    document.newline = uses_crlf ? "\r\n" : "\n";

    bool ok = true;
    for (size_t i = 0; ok && i < change->chunks->len; i++)
        ok = apply_chunk(&document, &g_array_index(change->chunks, struct patch_chunk, i),
                         change->path, appended, error);
    document.cursor = document.lines->len;
    copy_to_cursor(&document);
    g_string_append_len(result, appended->str, appended->len);
    document_clear(&document);
    return ok ? g_steal_pointer(&result) : NULL;
}
