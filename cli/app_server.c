#include <fcntl.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/config_options.h"
#include "core/agent/server.h"

int command_app_server(int argc, char **argv)
{
    g_autofree char *backend_name = NULL;
    g_autofree char *backend_help = cli_backend_help("The sandbox for commands");
    g_autofree char *transport = NULL;
    const GOptionEntry options[] = {
        { "backend", 0, 0, G_OPTION_ARG_FILENAME, &backend_name, backend_help, "NAME" },
        { "listen", 0, 0, G_OPTION_ARG_FILENAME, &transport, "Only stdio:// is served", "URL" },
        { 0 },
    };
    const struct cli_usage usage = {
        .summary =
            "Run the engine for one client, which speaks the protocol of 'codex app-server'\n"
            "on stdin and stdout. It reads config.toml and rules/ from $CODEX_HOME.",
        .example = "permatrix app-server\n"
                   "permatrix app-server --backend bwrap -c model=gpt-5.5",
        .options = options,
    };
    const struct config_request request = cli_parse_with_config(&usage, &argc, &argv);
    if (transport && strcmp(transport, "stdio://") != 0)
        return cli_fail(STATUS_BAD_INPUT, "cannot listen on %s; only stdio:// is served",
                        transport);
    /* A closed stream's number would go to some other descriptor, and messages with it. */
    for (int fd = 0; fd < 3; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            return cli_fail(STATUS_BAD_INPUT, "descriptor %d is closed; give it /dev/null", fd);
    }

    g_autoptr(GError) error = NULL;
    const struct sandbox_backend *backend = sandbox_backend_find(backend_name, &error);
    if (!backend || !server_run(&request, backend, &error))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    return 0;
}
