/* The case files, built in and the user's: read, checked for form, and sorted by suite. */
#pragma once

#include "base/toml.h"

typedef struct catalogue {
    GPtrArray *files;  /* of toml_file */
    GPtrArray *unread; /* of embedded_file: the built-in suites that have not been needed */
    GStrv traits;      /* those of the target that suites are compiled for */
} catalogue;

/* The built-in cases. A suite's files are read only when needed, to start sooner. */
catalogue *catalogue_new(GError **error);
void catalogue_free(catalogue *catalogue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(catalogue, catalogue_free)

/* Reads the files of one built-in suite, or with NULL of all, unless that has been done. */
bool catalogue_read_built_in(catalogue *catalogue, const char *suite, GError **error);

/* The paths of the .toml files in and below a folder. It is an error if there is none. */
GPtrArray *catalogue_list_folder(const char *folder, GError **error);

/* Reads one of those. An empty one is an error: it may have lost its cases. */
toml_file *catalogue_load_file(const char *path, GError **error);

/* Adds every such file. */
bool catalogue_add_folder(catalogue *catalogue, const char *folder, GError **error);

/* Takes the file. */
bool catalogue_add(catalogue *catalogue, toml_file *file, GError **error);

/* Fails on a file or a tag that no suite would read, since it would be left out in silence. */
bool catalogue_check_all_used(const catalogue *catalogue, GError **error);

/* The sorted names of the suites that the files declare. */
GStrv catalogue_suites(const catalogue *catalogue);

/* The files read so far that count for a suite, borrowed: the shared ones first, then its own. */
GPtrArray *catalogue_files_for(const catalogue *catalogue, const char *suite);

/* The members of that top-level table in all the files read so far, as one object. */
json_t *catalogue_gather(const catalogue *catalogue, const char *key);

/* Whether a top-level key of a case file is the name of an axis. */
bool catalogue_key_is_axis(const char *key);
