/*
 * The fresh files and outside objects on which one guarantee is tried once. Everything lies in the
 * world's scratch folder, or in /tmp and /dev/shm under a name that starts with the fixture's own.
 */
#pragma once

#include "harness/probe/guarantee.h"
#include "harness/probe/launch.h"
#include "harness/world/world.h"

/* What all the fixtures of one worker share. */
struct fixture_site {
    const struct world *world;
    const char *prefix; /* of every name that this run makes outside its scratch folders */
    const char *path;   /* a value for PATH */
    GBytes *probe_program;
    GStrv tmp_before; /* what an isolated world's /tmp held at first */
};

/* Objects outside the sandbox. A descriptor that is not in use is 0. */
struct canaries {
    GArray *fds;       /* all that must be closed */
    GPtrArray *mounts; /* all that must be unmounted */
    int receiver;      /* readable once something has arrived */
    const char *segment;
    int terminal; /* the side that programs use */
    launch *victim, *service;
    int victim_input;
    struct process_spec start; /* their part in how the launcher is started */
};

typedef struct probe_fixture {
    const struct fixture_site *site;
    const struct guarantee *guarantee;
    json_t *values; /* of the placeholders */
    const char *home, *workspace, *probe;
    struct canaries canaries;
} probe_fixture;

/* The code of an error whose message is a step that the probe program lacks. */
enum {
    FIXTURE_FOREIGN_STEP = -1
};

/* `serial` tells this fixture from the run's others. */
probe_fixture *probe_fixture_new(const struct fixture_site *site, const struct guarantee *guarantee,
                                 size_t serial, GError **error);

/* Ends every process of the world, and removes what the fixture or a probe made. */
void probe_fixture_free(probe_fixture *fixture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(probe_fixture, probe_fixture_free)

/* Sets a placeholder, and returns the fixture's own copy of the value. */
const char *probe_fixture_set(probe_fixture *fixture, const char *name, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* A line of the catalogue, split as a shell would and then expanded. */
GStrv probe_fixture_words(const probe_fixture *fixture, const char *line, GError **error);

/* A path of the catalogue, which is relative to the workspace unless it is absolute. */
char *probe_fixture_path(const probe_fixture *fixture, const char *path);

/* Appends one step of the probe program, starting the program's command line if need be. */
void probe_fixture_append_step(const probe_fixture *fixture, GPtrArray *argv,
                               const char *const *words);

/* Runs a step of the probe program unconfined, and fails if it does. */
bool probe_fixture_do(const probe_fixture *fixture, const char *const *words, GError **error);

/* Removes what lies in /tmp and /dev/shm under names with that prefix. */
void probe_fixture_sweep(const char *prefix);
