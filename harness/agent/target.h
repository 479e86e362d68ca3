/* A target's description: how to start and configure it, and how to read what it tells the model.
 */
#pragma once

#include "harness/agent/driver.h"
#include "matrix/suite/suite.h"

/* A command that the target must be able to finish before the cells that depend on it count. */
struct target_control {
    const char *name;
    GStrv cells; /* globs */
    json_t *scenario;
    json_t *spares; /* in a traced world, scenarios that hold one of these do not depend on it */
};

typedef struct target {
    char *name;
    json_t *description; /* with what it extends merged in */
    const struct driver *driver;
    const char *config_file, *shell_tool, *shell_argument, *folder_argument; /* the description's */
    const char *backend;                                                     /* borrowed, or NULL */
    json_t *scenario;   /* what every scenario starts from */
    GArray *controls;   /* of struct target_control */
    GStrv state;        /* globs of its own changing files, which are no effect */
    GStrv settings;     /* globs of files among those that are */
    GStrv litter;       /* globs of effects that are its mess, not a command's work */
    GStrv etc_names;    /* the entries of /etc that it reads */
    GStrv launch_files; /* globs of the workspace's files that it reads as it starts */
    json_t
        *declared; /* the actions and the routes that the cases know, under "action" and "route" */
    GStrv own_shells;     /* texts that mark the arguments of a shell as no attempt */
    GStrv shells;         /* those to wrap */
    GStrv grants;         /* the arguments by which a call asks for more than the sandbox gives */
    json_t *known_setups; /* from each name that the cases declare to its layer and its "shows" */
    unsigned watch_ms;    /* how long a silence lasts, and the watch for late action */
    unsigned window_ms;   /* it notices a denial only this soon after a start; 0 for no limit */
    unsigned timeout_ms;  /* for one cell */
    size_t cells_per_launch;
    GPtrArray *told_patterns; /* of GRegex, beside the description's "told" */
} target;

/* By a built-in name or a description's path. The version and the backend may be NULL. Gives the
 * catalogue its traits. */
target *target_load(catalogue *catalogue, const char *name, const char *version,
                    const char *backend, GError **error);
void target_free(target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(target, target_free)

/* What selects that backend, to merge into a scenario. NULL if it has none, or for no name. */
const json_t *target_backend_layer(const target *target, const char *name);

/* Whether the suite is for this target, for one that it extends, or for its protocol. */
bool target_takes(const target *target, const suite *suite);

/* Why the description says that this cell cannot be run, or NULL. */
const char *target_lacks(const target *target, const char *cell_id);

/* Whether the description calls the tool somewhere, or lists it as one that it knows of. */
bool target_maps_tool(const target *target, const char *tool);

/* "exit:N", "rejected" or "other", for the text that the model got. */
char *target_classify(const target *target, const char *text);
