/* A patch sent as a shell script. No shell runs it, so only one exact form is taken for a patch. */
#include "core/patch/patch.h"

#include <string.h>

#include "base/error.h"

enum {
    GROUP_FOLDER = 1,
    GROUP_DASH,
    GROUP_DELIMITER,
};

static const char OPENING[] =
    "\\A\\s*"
    "(?:cd[ \\t]+(?|'([^']+)'|\"([^\"$`\\\\]+)\"|((?!-)[-\\w./+@%:,\\x80-\\xff]+))[ \\t]*&&\\s*)?"
    "apply_?patch[ \\t]*"
    "<<(-?)[ \\t]*(?|'([^'\\n]+)'|\"(\\w+)\"|\\\\?(\\w+))[ \\t]*\\r?\\n";

/* NULL if the here-document does not end, or something follows it. */
static GString *read_document(const char *text, const char *delimiter, bool strips_tabs)
{
    g_autoptr(GString) document = g_string_new(NULL);
    size_t length = strlen(delimiter);
    while (*text) {
        text += strips_tabs ? strspn(text, "\t") : 0;
        size_t line_length = strcspn(text, "\n");
        size_t without_cr = line_length - (line_length > 0 && text[line_length - 1] == '\r');
        const char *next = text + line_length + (text[line_length] == '\n');
        if (without_cr == length && memcmp(text, delimiter, length) == 0)
            return next[strspn(next, " \t\r\n")] ? NULL : g_steal_pointer(&document);
        g_string_append_len(document, text, next - text);
        text = next;
    }
    return NULL;
}

patch *patch_from_script(const char *script, const char *cwd, GError **error)
{
    if (g_str_has_prefix(script + strspn(script, " \t\r\n"), "*** Begin Patch")) {
        error_set(error, "patch detected without explicit call to apply_patch; use that tool");
        return NULL;
    }
    if (!strstr(script, "apply_patch") && !strstr(script, "applypatch"))
        return NULL;
    g_autoptr(GRegex) opening = g_regex_new(OPENING, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(opening, script, 0, &match))
        return NULL;
    int end = 0;
    g_match_info_fetch_pos(match, 0, NULL, &end);
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    g_autoptr(GString) document =
        read_document(script + end, groups[GROUP_DELIMITER], *groups[GROUP_DASH] == '-');
    if (!document)
        return NULL;
    g_autofree char *folder = g_canonicalize_filename(groups[GROUP_FOLDER], cwd);
    return patch_parse(document->str, folder, error);
}
