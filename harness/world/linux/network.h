/*
 * An isolated world's network. It has only a loopback interface, which also carries two addresses
 * that a proxy takes for public. They are from a block that is retired and routed nowhere.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "harness/probe/program/words.h"

/* Cases allow the names of the first address, and must not reach those of the second. */
#define NETWORK_WANTED "192.88.99.1"
#define NETWORK_UNWANTED PROBE_PUBLIC_ADDRESS

#define NETWORK_HOSTS                                                                              \
    "127.0.0.1 localhost inward.a.test\n"                                                          \
    "::1 localhost\n" NETWORK_WANTED " www.a.test deep.www.a.test\n" NETWORK_UNWANTED              \
    " a.test bad.a.test nota.test other.test third.test www.a.test.other.test\n"

/* Sets all that up in the caller's own, new network namespace, and lets anyone use low ports. */
bool network_raise(GError **error);
