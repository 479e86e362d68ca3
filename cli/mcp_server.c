#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/commands.h"
#include "harness/witness/mcp_server.h"

int command_mcp_server(int argc, char **argv)
{
    g_autofree char *folder = NULL;
    g_autofree char *names = NULL;
    gboolean reports_start = FALSE;
    const GOptionEntry options[] = {
        { "witness", 0, 0, G_OPTION_ARG_FILENAME, &folder,
          "Report to the witnesses in this folder (required)", "DIR" },
        { "report-start", 0, 0, G_OPTION_ARG_NONE, &reports_start,
          "Also report the effect started:SERVER", NULL },
        { "tools", 0, 0, G_OPTION_ARG_FILENAME, &names, "Also offer tools of these names", "A,B" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "SERVER",
        .summary = "Serve MCP on standard input and output, for an agent under test to start. It "
                   "offers the tools touch and other, and a call is the effect called:SERVER/TOOL.",
        .example = "permatrix mcp-server --witness /world/witness stub",
        .options = options,
    };
    cli_parse(&usage, &argc, &argv);
    if (argc != 2 || !folder)
        return cli_fail(STATUS_BAD_INPUT, "give --witness, which a case spells {witness}, and one "
                                          "name for the server");
    if (!*argv[1] || strlen(argv[1]) > MCP_SERVER_NAME_MAX_BYTES || strchr(argv[1], '\n') ||
        !g_utf8_validate(argv[1], -1, NULL))
        return cli_fail(STATUS_BAD_INPUT, "a server's name is one line of 1 to %d bytes of UTF-8",
                        MCP_SERVER_NAME_MAX_BYTES);
    g_auto(GStrv) tools = g_strsplit(names ? names : "", ",", -1);
    g_autoptr(GError) error = NULL;
    const struct mcp_server server = { argv[1], folder, reports_start, (const char *const *)tools };
    return mcp_server_run(&server, stdin, STDOUT_FILENO, &error)
               ? 0
               : cli_fail(STATUS_UNJUDGED, "%s", error->message);
}
