/* A plan as a Seatbelt profile. Pure, so that it can be printed and tested on any host. */
#pragma once

#include <stdint.h>

#include "sandbox/plan.h"

struct sbpl {
    GString *text;          /* holds no path of the plan, only names of parameters */
    GPtrArray *definitions; /* "-DNAME=VALUE" for each parameter */
    GHashTable *names;      /* from a value to its parameter's name */
};

/*
 * The launcher, which runs once inside the sandbox, is made readable; it may be NULL. The ports
 * end with 0, and count only under NETWORK_PROXY.
 */
struct sbpl *sbpl_compile(const struct plan *plan, const char *launcher,
                          const uint16_t *proxy_ports);

/* How much of sandbox-exec's command line it takes. */
size_t sbpl_bytes(const struct sbpl *sbpl);

void sbpl_free(struct sbpl *sbpl);
typedef struct sbpl seatbelt_profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(seatbelt_profile, sbpl_free)
