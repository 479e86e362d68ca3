/* How to start a command in some sandbox: the files of cases/sandboxes/, or a user's own. */
#pragma once

#include "harness/probe/guarantee.h"

/* A built-in name or a file's path. The result is its checked table, with `extends` resolved. */
json_t *sandbox_file_load(const char *name, GError **error);

/*
 * The description that --wrap stands for. Its program and the files among its arguments are made
 * absolute, since it is started elsewhere; `expose` lists those files.
 */
json_t *sandbox_file_from_command(const char *command, GError **error);

bool sandbox_has_mode(const json_t *description, enum probe_mode mode);

/* Of the globs under `claims`, the last that names it decides; one that starts with "!" disclaims.
 */
bool sandbox_claims(const json_t *description, const struct guarantee *guarantee);

/* The part of the guarantee's profile that the description cannot express, or NULL. */
char *sandbox_lacks(const json_t *description, const struct guarantee *guarantee,
                    enum probe_mode mode);

typedef struct invocation {
    json_t *arguments;   /* those between the program and the command */
    json_t *environment; /* name to value */
    char *config;        /* the text of the config file, or NULL */
} invocation;

/* `values` gives the placeholders, and holds the workspace under that name. */
invocation *invocation_new(const json_t *description, const struct guarantee *guarantee,
                           enum probe_mode mode, const json_t *values);
void invocation_free(invocation *invocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(invocation, invocation_free)
