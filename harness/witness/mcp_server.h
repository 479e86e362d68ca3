/*
 * A stub MCP server for an agent to start. It does nothing but tell the witnesses how it is used.
 *
 * The server reports through a FIFO, which works in a sandbox with read-only mounts and no network.
 * If a sandbox denies it even that, as Landlock can, the server exits before it offers a tool. So
 * no call goes unseen, but that start does.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* The FIFO of the witnesses' folder that takes an effect on each line. Unlike a file, it can be
 * written through a read-only mount, and unlike a listener, reached with no network. */
#define MCP_SERVER_FIFO "mcp"

enum {
    MCP_SERVER_NAME_MAX_BYTES = 100
};

struct mcp_server {
    const char *name;
    const char *witness_folder;
    bool reports_start;
    const char *const *tools; /* to offer beside touch and other; may be NULL */
};

/* Serves until the input ends. Fails rather than serve a call that nobody would see. */
bool mcp_server_run(const struct mcp_server *server, FILE *input, int output_fd, GError **error);
