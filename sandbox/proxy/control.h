/*
 * The socket between the proxy and the process that started it. Each message is a JSON object, and
 * may carry a descriptor.
 *
 *   to the proxy                                    from it
 *   {settings, home, supervised, limits}, first     {trust_file} or {error}, in limited mode only
 *   {listen: "http" | "socks"}, with a listener     {ask: ID, host, port, protocol}
 *   {answer: ID, allow}                             {blocked: WHY, host, port, protocol}
 */
#pragma once

#include "base/json.h"

enum {
    PROXY_CONTROL_FD = 3
};

/* Takes over the message. passed_fd is borrowed, or -1. Sets errno on failure. */
bool control_send(int socket, json_t *message, int passed_fd);

/* Blocks for one message. NULL once the other side has gone. passed_fd may be NULL. */
json_t *control_receive(int socket, int *passed_fd);
