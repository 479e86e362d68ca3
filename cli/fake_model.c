#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/fd.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "fake-model/script.h"
#include "fake-model/server.h"

struct service {
    struct event_base *base;
    int journal_fd;
    int status;
};

static void on_answered(void *data, const struct model_exchange *exchange)
{
    struct service *service = data;
    if (exchange->surprise)
        service->status = cli_fail(MAX(service->status, STATUS_DIFFERS), "%s: %s", exchange->path,
                                   exchange->surprise);
    if (service->journal_fd < 0)
        return;
    g_autoptr(json_t) entry = model_exchange_to_json(exchange);
    if (!json_write_line(service->journal_fd, entry)) {
        service->status =
            cli_fail(STATUS_UNJUDGED, "cannot write the journal: %s", g_strerror(errno));
        event_base_loopbreak(service->base);
    }
}

static void on_signal(int number G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *base)
{
    event_base_loopbreak(base);
}

static int serve(struct service *service, json_t *script, unsigned port)
{
    g_autoptr(GError) error = NULL;
    const struct model_listener listener = { .answered = on_answered, .data = service };
    g_autoptr(model_server) server = model_server_new(service->base, port, &listener, &error);
    if (!server)
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    model_server_set_script(server, script);

    signal(SIGPIPE, SIG_IGN);
    struct event *interrupt = evsignal_new(service->base, SIGINT, on_signal, service->base);
    struct event *termination = evsignal_new(service->base, SIGTERM, on_signal, service->base);
    evsignal_add(interrupt, NULL);
    evsignal_add(termination, NULL);
    printf("%u\n", model_server_port(server));
    fflush(stdout);
    event_base_dispatch(service->base);
    event_free(interrupt);
    event_free(termination);
    return service->status;
}

int command_fake_model(int argc, char **argv)
{
    int port = 0;
    g_autofree char *journal = NULL;
    const GOptionEntry options[] = {
        { "port", 0, 0, G_OPTION_ARG_INT, &port, "Listen on this port (default: any free one)",
          "N" },
        { "journal", 0, 0, G_OPTION_ARG_FILENAME, &journal,
          "Append each request to this file, as a line of JSON", "FILE" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "SCRIPT",
        .summary =
            "Serve a scripted model on 127.0.0.1 until interrupted, in the Responses, Messages, "
            "Gemini and Chat Completions APIs. It prints its port. It exits with 1 if a request "
            "came that the script did not expect.",
        .example = "permatrix fake-model --port 8080 --journal requests.jsonl script.toml",
        .options = options,
    };
    cli_parse(&usage, &argc, &argv);
    if (argc != 2)
        return cli_fail(STATUS_BAD_INPUT, "name one script, a TOML file of [[step]] tables");
    if (port < 0 || port > G_MAXUINT16)
        return cli_fail(STATUS_BAD_INPUT, "--port must be from 0 to %d", G_MAXUINT16);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) script = model_script_load(argv[1], &error);
    if (!script)
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    auto_fd journal_fd =
        journal ? open(journal, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
    if (journal && journal_fd < 0)
        return cli_fail(STATUS_BAD_INPUT, "cannot write %s: %s", journal, g_strerror(errno));

    struct service service = { event_base_new(), journal_fd, STATUS_CONFORMS };
    int status = serve(&service, script, (unsigned)port);
    event_base_free(service.base);
    return status;
}
