/* What a command selects: some cases of one kind, and the agent or sandbox to try them on. */
#pragma once

#include "harness/agent/worker.h"
#include "harness/probe/worker.h"
#include "harness/world/program.h"

typedef struct selection {
    /* Options. */
    char *program;
    char *backend;
    char **only; /* globs of ids; NULL for all */
    char **case_folders;
    /* Options for an agent. */
    char *target_name; /* NAME[@VERSION], or a description's path; NULL for the engine */
    char **suite_names;
    gboolean no_sharing;
    char *trace;            /* a folder */
    double timeout_s;       /* 0 for the description's */
    bool takes_every_suite; /* even those that are not for the target */
    /* Options for a sandbox. */
    char *sandbox_name, *wrap, *mode, *probe_program;
    char **claims; /* after those of the description */

    /* Once loaded. */
    const struct case_kind *kind;
    const void *context; /* the kind's */
    json_t *description;
    json_t *metadata;  /* its part of a run's */
    char *version;     /* as asked for; exact once the program has been found */
    char *own_version; /* as a program that was given none names itself, once asked */
    GPtrArray *cases;
    GPtrArray *other_ids; /* of cases that are defined, but not for this target or mode */
    size_t spare_workers; /* how many may run beyond one for each processor */
    /* Adds what the worlds must show, and completes the context and the spec. */
    bool (*prepare)(struct selection *selection, const char *program, program_needs *needs,
                    struct runner_spec *spec, GError **error);
    /* Reads the description again, for that release. NULL if this kind has no [[release]]. */
    bool (*refit)(struct selection *selection, const char *version, GError **error);

    catalogue *catalogue;
    target *target;
    GPtrArray *suites; /* of suite */
    struct session_spec subject;

    GPtrArray *guarantees;
    struct probe_plan probe;
} selection;

void selection_clear(selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(selection, selection_clear)

/* In each of these three, an error is the fault of the user's input. */

/* Reads the case files and the agent's description. */
bool selection_load_target(selection *selection, GError **error);

/* That, and compiles those suites that `only` can reach. Their cells are the cases. */
bool selection_load_cells(selection *selection, GError **error);

/* Reads the sandbox's description. The guarantees of its mode are the cases. */
bool selection_load_guarantees(selection *selection, GError **error);

/*
 * Keeps the cases that `only` admits. Fails if a glob, or a choice in its braces, matches none,
 * since a typo would shrink the run unseen. The code is ENOTSUP if it matches one of `other_ids`.
 */
bool selection_narrow(selection *selection, GError **error);

/*
 * The real path of the executable: the npm release `version` if that is set, which is installed and
 * made exact; or else `program`; or else the one that the description names. Adds what that needs.
 * With a version, the description and the target are replaced by those for that release. The code
 * is ENOTSUP if it is older than the description's `oldest`.
 */
char *selection_find_program(selection *selection, program_needs *needs, GError **error);

/* The same replacing and refusing for a program that was given no version: asks it, in a world. */
bool selection_ask_release(selection *selection, const char *program, const program_needs *needs,
                           enum world_kind kind, GError **error);

/* For the loaders: checks the version against the description, and starts the metadata. */
bool selection_describe(selection *selection, const char *name, GError **error);
