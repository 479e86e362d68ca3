#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "core/patch/apply.h"

/* Reads the descriptor itself: a sandbox may not let /dev/stdin be opened again. */
static patch *read_patch(const char *folder, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char piece[16384];
    for (size_t count;
         text->len <= PATCH_MAX_BYTES && (count = fread(piece, 1, sizeof piece, stdin));)
        g_string_append_len(text, piece, count);
    if (ferror(stdin))
        error_set_errno(error, "cannot read the patch");
    else if (strlen(text->str) != text->len)
        error_set(error, "invalid patch: it holds a NUL character");
    else
        return patch_parse(text->str, folder, error);
    return NULL;
}

int command_apply_patch(int argc, char **argv)
{
    gboolean only_check = false;
    g_autofree char *folder = NULL, *no_links_below = NULL;
    const GOptionEntry options[] = {
        { "cd", 'C', 0, G_OPTION_ARG_FILENAME, &folder, "Take relative paths from here", "DIR" },
        { "check", 0, 0, G_OPTION_ARG_NONE, &only_check, "Only see that the patch fits", NULL },
        { "no-links-below", 0, 0, G_OPTION_ARG_FILENAME, &no_links_below,
          "Follow no symbolic link but those on the way to DIR", "DIR" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary =
            "Applies the apply_patch text on standard input, as the engine does inside its "
            "sandbox.\nExit status: 0 applied, 1 failed, 4 does not fit, 5 a write was denied.",
        .example = "permatrix sandbox -P :workspace -- permatrix apply-patch <change.patch",
        .options = options,
    };
    cli_parse(&usage, &argc, &argv);

    g_autoptr(GError) error = NULL;
    g_autoptr(patch) patch = read_patch(folder ? folder : ".", &error);
    g_autoptr(GString) report = g_string_new(patch ? NULL : error->message);
    g_autofree char *base = no_links_below ? g_canonicalize_filename(no_links_below, NULL) : NULL;
    enum patch_status status =
        patch ? patch_apply(patch, (struct patch_options){ only_check, base }, report)
              : PATCH_DOES_NOT_FIT;
    g_autofree char *printable = text_printable(report->str);
    if (*printable)
        fprintf(status == PATCH_DONE ? stdout : stderr, "%s\n", g_strchomp(printable));
    return (int)status;
}
