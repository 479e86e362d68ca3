#include "reports/page.h"

#include <string.h>

#include "base/embedded.h"
#include "base/text.h"

static const char assets_folder[] = "reports/assets/";

static void fill_asset(GString *html, const struct embedded_file *asset)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, (const guchar *)asset->text, (gssize)asset->size);
    g_checksum_get_digest(checksum, digest, &size);

    const char *name = asset->path + strlen(assets_folder);
    g_autofree char *hash = g_base64_encode(digest, size);
    g_autofree char *hash_mark = g_strdup_printf("{{%s.hash}}", name);
    g_autofree char *mark = g_strdup_printf("{{%s}}", name);
    g_string_replace(html, hash_mark, hash, 1);
    g_string_replace(html, mark, asset->text, 1);
}

char *page_fill(const char *template, const char *content)
{
    g_autofree char *path = g_strconcat(assets_folder, template, NULL);
    GString *html = g_string_new(embedded_find(path)->text);
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (g_str_has_prefix(file->path, assets_folder))
            fill_asset(html, file);
    }
    /* Last, so that no mark in it is filled. */
    g_string_replace(html, "{{content}}", content, 1);
    return g_string_free(html, FALSE);
}

void page_append(GString *html, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(markup);
    g_string_append(html, printable);
}
