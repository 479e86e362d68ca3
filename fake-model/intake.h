/*
 * libevent 2.1 reads 4 kB for each turn of its loop, whatever is waiting and whatever limit is set.
 * An agent's request is ten times that size and more, and each turn costs three system calls.
 */
#pragma once

#include <event2/http.h>

/* Makes the server's connections take in all that has arrived whenever they read. */
void intake_widen(struct evhttp *http);
