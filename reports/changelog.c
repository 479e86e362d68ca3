#include "reports/changelog.h"

#include "base/text.h"
#include "reports/detail.h"

static void append_line(GString *text, const char *indent, const char *line, size_t cells)
{
    g_autofree char *printable = text_one_line(line);
    g_string_append_printf(text, "%s%s", indent, printable);
    if (cells)
        g_string_append_printf(text, "; %zu %s", cells, cells == 1 ? "cell" : "cells");
    g_string_append_c(text, '\n');
}

static void append_change(GString *text, const struct change *change, bool lists_cells)
{
    append_line(text, "  ", change->summary, change->cells->len);
    for (size_t i = 0; i < change->groups->len; i++) {
        const struct cell_group *cell_group = &g_array_index(change->groups, struct cell_group, i);
        append_line(text, "    ", cell_group->wording,
                    change->groups->len > 1 ? cell_group->cells : 0);
    }
    for (size_t i = 0; lists_cells && i < change->cells->len; i++)
        append_line(text, "      ", ((const result *)change->cells->pdata[i])->id, 0);
}

char *changelog_render(const changes *changes, const run *before, const run *after,
                       bool lists_cells)
{
    g_autofree char *old = detail_label(before);
    g_autofree char *new = detail_label(after);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s -> %s\n", old, new);
    enum change_kind heading = CHANGE_KINDS;
    for (size_t i = 0; i < changes->list->len; i++) {
        const struct change *change = &g_array_index(changes->list, struct change, i);
        if (change->kind != heading) {
            heading = change->kind;
            g_autofree char *upper = g_ascii_strup(change_kind_names[heading], -1);
            g_string_append_printf(text, "\n%s\n", upper);
        }
        append_change(text, change, lists_cells);
    }
    g_autofree char *totals = changelog_totals(changes);
    g_string_append_printf(text, "\n%s\n", totals);
    return g_string_free(text, FALSE);
}

char *changelog_totals(const changes *changes)
{
    GString *text = g_string_new(NULL);
    for (size_t kind = 0; kind < CHANGE_KINDS; kind++) {
        if (changes->cells[kind] || kind == CHANGE_LOOSER)
            g_string_append_printf(text, "%zu %s, ", changes->cells[kind], change_kind_names[kind]);
    }
    if (changes->unsupported)
        g_string_append_printf(text, "%zu unsupported, ", changes->unsupported);
    g_string_append_printf(text, "%zu unchanged", changes->unchanged);
    return g_string_free(text, FALSE);
}

json_t *changelog_to_json(const changes *changes)
{
    json_t *list = json_array();
    for (size_t i = 0; i < changes->list->len; i++) {
        const struct change *change = &g_array_index(changes->list, struct change, i);
        json_t *globs = json_array();
        json_t *ids = json_array();
        for (size_t b = 0; b < change->groups->len; b++)
            json_array_append_new(
                globs, json_string(g_array_index(change->groups, struct cell_group, b).glob));
        for (size_t c = 0; c < change->cells->len; c++)
            json_array_append_new(ids, json_string(((const result *)change->cells->pdata[c])->id));
        json_array_append_new(list, json_pack("{s:s, s:s, s:o, s:o}", "kind",
                                              change_kind_names[change->kind], "summary",
                                              change->summary, "globs", globs, "cells", ids));
    }
    return json_pack("{s:o, s:I, s:I}", "changes", list, "unchanged",
                     (json_int_t)changes->unchanged, "unsupported",
                     (json_int_t)changes->unsupported);
}
