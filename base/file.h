/* Whole files and folders, with limits and errors that name the path. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Refuses a file of more than max_bytes without reading the rest. The error's code is errno. */
GString *file_read_bounded(const char *path, size_t max_bytes, GError **error);

/* Creates or truncates in place. For a file that must survive a crash, use g_file_set_contents. */
bool file_write(const char *path, const char *text, int mode, GError **error);

/* The names in a folder, sorted bytewise. The error's code is errno. */
GPtrArray *file_list(const char *folder, GError **error);

/* Removes a file or a tree, whatever its modes, without following links. Absent is success. */
bool file_remove_tree(const char *path, GError **error);

/* Whether both paths exist and lead to one file. */
bool file_is_same(const char *left, const char *right);

/* Whether path is folder or lies under it, by whole components. Both must be normalised. */
bool path_is_within(const char *path, const char *folder);

/* Cuts the last component off a normalised, absolute path. False if it is already "/". */
bool path_ascend(char *path);

/* The text after its UTF-8 byte order mark, if it has one. */
static inline const char *file_skip_bom(const char *text)
{
    return g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text;
}

/* Absolute, with no ".", ".." or repeated slash. Symlinks are not followed. */
char *path_normalise(const char *path);
