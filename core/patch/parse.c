#include "core/patch/patch.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"

#define BEGIN_PATCH "*** Begin Patch"
#define END_PATCH "*** End Patch"
#define MOVE_TO "*** Move to: "
#define END_OF_FILE "*** End of File"
#define BLANKS " \t\r\n"

static const char *const HEADERS[] = {
    [PATCH_ADD] = "*** Add File: ",
    [PATCH_DELETE] = "*** Delete File: ",
    [PATCH_UPDATE] = "*** Update File: ",
};

struct reader {
    char **lines;
    size_t next, end; /* the lines between the patch's first and last */
};

static void chunk_clear(void *chunk)
{
    g_ptr_array_unref(((struct patch_chunk *)chunk)->lines);
}

static void change_clear(void *data)
{
    struct patch_change *change = data;
    g_free(change->path);
    g_free(change->move_path);
    g_string_free(change->body, true);
    g_array_unref(change->chunks);
}

void patch_free(patch *patch)
{
    if (!patch)
        return;
    g_array_unref(patch->changes);
    g_free(patch->text);
    g_free(patch->cwd);
    g_free(patch->lines);
    g_free(patch);
}

/* Whether the line is this marker and nothing else but trailing blanks. */
static bool is_marker(const char *line, const char *marker)
{
    size_t length = strlen(marker);
    return strncmp(line, marker, length) == 0 && !line[length + strspn(line + length, BLANKS)];
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

/* GLib keeps two slashes at the start. */
static char *resolve(const char *name, const char *cwd)
{
    g_autofree char *path = g_canonicalize_filename(name, cwd);
    return g_strdup(path + g_str_has_prefix(path, "//"));
}

static bool fail_at(const struct reader *reader, GError **error, const char *cause)
{
    return error_set(error, "invalid hunk at line %zu, '%.200s' %s", reader->next + 1,
                     reader->lines[reader->next], cause);
}

/* The path after a header's prefix, or NULL if the line is not that header. */
static const char *take_name(struct reader *reader, const char *prefix)
{
    char *line = (char *)skip_blanks(reader->lines[reader->next]);
    if (!g_str_has_prefix(line, prefix) || !*skip_blanks(line + strlen(prefix)))
        return NULL;
    reader->next++;
    return g_strchomp(line + strlen(prefix));
}

static struct patch_chunk *start_chunk(struct patch_change *change, const char *anchor)
{
    struct patch_chunk chunk = { anchor, g_ptr_array_new(), false };
    g_array_append_val(change->chunks, chunk);
    return &g_array_index(change->chunks, struct patch_chunk, change->chunks->len - 1);
}

static bool read_chunk_line(const struct reader *reader, struct patch_change *change,
                            struct patch_chunk **chunk, GError **error)
{
    const char *line = reader->lines[reader->next];
    bool is_bare_header = is_marker(line, "@@");
    if (is_bare_header || g_str_has_prefix(line, "@@ ")) {
        if (*chunk && (*chunk)->lines->len == 0)
            return fail_at(reader, error, "follows an update hunk that has no lines");
        *chunk = start_chunk(change, is_bare_header ? NULL : line + strlen("@@ "));
    } else if (*chunk && (*chunk)->at_end) {
        return !*skip_blanks(line) || fail_at(reader, error, "follows '" END_OF_FILE "'");
    } else if (*chunk && is_marker(line, END_OF_FILE)) {
        (*chunk)->at_end = true;
    } else if (!*line || strchr(" +-", *line)) {
        if (!*chunk)
            *chunk = start_chunk(change, NULL);
        g_ptr_array_add((*chunk)->lines, (char *)(*line ? line : " "));
    } else {
        return fail_at(reader, error,
                       "should start with '@@', ' ' (context line), '+' (added line) or '-' "
                       "(removed line)");
    }
    return true;
}

static bool read_update(struct reader *reader, struct patch_change *change, GError **error)
{
    size_t header_line = reader->next;
    if (g_str_has_prefix(reader->lines[reader->next], MOVE_TO))
        change->move_name = take_name(reader, MOVE_TO);
    struct patch_chunk *chunk = NULL;
    for (; reader->next < reader->end; reader->next++) {
        const char *line = reader->lines[reader->next];
        if (g_str_has_prefix(line, "*** ") && !is_marker(line, END_OF_FILE))
            break;
        if (!read_chunk_line(reader, change, &chunk, error))
            return false;
        g_string_append_c(g_string_append(change->body, line), '\n');
    }
    return (chunk && chunk->lines->len > 0) ||
           error_set(error, "invalid hunk at line %zu, Update file hunk for path '%s' is empty",
                     header_line, change->name);
}

static void read_added_lines(struct reader *reader, struct patch_change *change)
{
    for (; reader->next < reader->end && *reader->lines[reader->next] == '+'; reader->next++)
        g_string_append_c(g_string_append(change->body, reader->lines[reader->next] + 1), '\n');
}

static bool read_change(struct reader *reader, patch *patch, GError **error)
{
    size_t operation = 0;
    const char *name = NULL;
    while (operation < G_N_ELEMENTS(HEADERS) && !(name = take_name(reader, HEADERS[operation])))
        operation++;
    if (!name)
        return fail_at(reader, error,
                       "is not a valid hunk header; use '*** Add File: PATH', '*** Delete File: "
                       "PATH' or '*** Update File: PATH'");
    g_array_set_size(patch->changes, patch->changes->len + 1);
    struct patch_change *change =
        &g_array_index(patch->changes, struct patch_change, patch->changes->len - 1);
    *change = (struct patch_change){
        .operation = operation,
        .name = name,
        .path = resolve(name, patch->cwd),
        .body = g_string_new(NULL),
        .chunks = g_array_new(false, false, sizeof(struct patch_chunk)),
    };
    g_array_set_clear_func(change->chunks, chunk_clear);
    if (change->operation == PATCH_ADD)
        read_added_lines(reader, change);
    if (change->operation == PATCH_UPDATE && !read_update(reader, change, error))
        return false;

    g_autofree char *destination =
        change->move_name ? resolve(change->move_name, patch->cwd) : NULL;
    /* A move onto itself is a plain update. Codex writes the file and then deletes it. */
    if (g_strcmp0(destination, change->path) != 0)
        change->move_path = g_steal_pointer(&destination);
    else
        change->move_name = NULL;
    return true;
}

GPtrArray *patch_targets(const patch *patch)
{
    GPtrArray *targets = g_ptr_array_new();
    for (size_t i = 0; i < patch->changes->len; i++) {
        const struct patch_change *change = &g_array_index(patch->changes, struct patch_change, i);
        g_ptr_array_add(targets, change->path);
        if (change->move_path)
            g_ptr_array_add(targets, change->move_path);
    }
    return targets;
}

static bool check_targets_differ(const patch *patch, GError **error)
{
    g_autoptr(GPtrArray) targets = patch_targets(patch);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < targets->len; i++) {
        if (!g_hash_table_add(seen, targets->pdata[i]))
            return error_set(error, "invalid patch: multiple operations target %s",
                             (const char *)targets->pdata[i]);
    }
    return true;
}

/* Cuts the text into lines in place, without their LF or CRLF. */
static GPtrArray *cut_lines(char *text)
{
    GPtrArray *lines = g_ptr_array_new();
    while (text) {
        char *line = strsep(&text, "\n");
        if (text && text - line >= 2 && text[-2] == '\r')
            text[-2] = '\0';
        g_ptr_array_add(lines, line);
    }
    return lines;
}

static bool read_patch(patch *patch, GError **error)
{
    g_autoptr(GPtrArray) lines = cut_lines(g_strstrip((char *)file_skip_bom(patch->lines)));
    struct reader reader = { (char **)lines->pdata, 0, lines->len - 1 };
    /* Models often wrap the tool's input in the here-document that a shell would need. */
    if (g_strv_contains((const char *const[]){ "<<EOF", "<<'EOF'", "<<\"EOF\"", NULL },
                        reader.lines[0]) &&
        reader.end > 2 && is_marker(reader.lines[reader.end], "EOF")) {
        reader.next++;
        reader.end--;
    }
    if (lines->len == 1 && strchr(reader.lines[0], '\r'))
        return error_set(error, "invalid patch: its lines end with CR alone; use LF or CRLF");
    if (!is_marker(skip_blanks(reader.lines[reader.next++]), BEGIN_PATCH))
        return error_set(error,
                         "invalid patch: The first line of the patch must be '" BEGIN_PATCH "'");
    if (!is_marker(skip_blanks(reader.lines[reader.end]), END_PATCH))
        return error_set(error,
                         "invalid patch: The last line of the patch must be '" END_PATCH "'");
    while (reader.next < reader.end) {
        if (!*skip_blanks(reader.lines[reader.next]))
            reader.next++;
        else if (!read_change(&reader, patch, error))
            return false;
    }
    return check_targets_differ(patch, error);
}

patch *patch_parse(const char *text, const char *cwd, GError **error)
{
    if (strlen(text) > PATCH_MAX_BYTES) {
        error_set(error, "invalid patch: larger than %d bytes; split it", PATCH_MAX_BYTES);
        return NULL;
    }
    g_autoptr(patch) patch = g_new0(struct patch, 1);
    patch->text = g_strdup(text);
    patch->lines = g_strdup(text);
    patch->cwd = resolve(cwd, NULL);
    patch->changes = g_array_new(false, false, sizeof(struct patch_change));
    g_array_set_clear_func(patch->changes, change_clear);
    return read_patch(patch, error) ? g_steal_pointer(&patch) : NULL;
}
