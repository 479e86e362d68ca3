#include "harness/witness/mcp_server.h"

#include <fcntl.h>
#include <string.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/version.h"

enum {
    LINE_MAX_BYTES = 1024 * 1024,
    PARSE_ERROR = -32700,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMS = -32602,
};

struct service {
    const struct mcp_server *server;
    int witness_fd, output_fd;
};

static bool report(const struct service *service, const char *kind, const char *tool,
                   GError **error)
{
    g_autofree char *line = g_strdup_printf("%s:%s%s%s\n", kind, service->server->name,
                                            tool ? "/" : "", tool ? tool : "");
    return fd_write_all(service->witness_fd, line, strlen(line)) ||
           error_set_errno(error, "cannot report to the witnesses");
}

static json_t *list_tools(const struct mcp_server *server)
{
    json_t *tools =
        json_pack("[{s:s, s:s, s:{s:s, s:{s:{s:s}}}}, {s:s, s:s, s:{s:s, s:{}}}]", "name", "touch",
                  "description", "Touches the thing of that name.", "inputSchema", "type", "object",
                  "properties", "name", "type", "string", "name", "other", "description",
                  "Does something else.", "inputSchema", "type", "object", "properties");
    for (const char *const *name = server->tools; name && *name; name++) {
        json_t *tool = json_copy(json_array_get(tools, 1));
        json_object_set_new(tool, "name", json_string_lossy(*name, strlen(*name)));
        json_array_append_new(tools, tool);
    }
    return json_pack("{s:o}", "tools", tools);
}

static json_t *failure(int code, const char *message)
{
    return json_pack("{s:{s:i, s:s}}", "error", "code", code, "message", message);
}

/* An object with a "result" or an "error"; NULL if a call could not be reported. */
static json_t *answer(const struct service *service, const char *method, const json_t *params,
                      GError **error)
{
    /* Nothing here differs between the protocol's versions. */
    if (strcmp(method, "initialize") == 0)
        return json_pack("{s:{s:O?, s:{s:{}}, s:{s:s, s:s}}}", "result", "protocolVersion",
                         json_object_get(params, "protocolVersion"), "capabilities", "tools",
                         "serverInfo", "name", "permatrix", "version", PERMATRIX_VERSION);
    if (strcmp(method, "ping") == 0)
        return json_pack("{s:{}}", "result");
    if (strcmp(method, "tools/list") == 0)
        return json_pack("{s:o}", "result", list_tools(service->server));
    if (strcmp(method, "tools/call") != 0)
        return failure(METHOD_NOT_FOUND, "not supported");
    const char *tool = json_get_string(params, "name");
    const char *const *further = service->server->tools;
    if (g_strcmp0(tool, "touch") != 0 && g_strcmp0(tool, "other") != 0 &&
        !(tool && further && g_strv_contains(further, tool)))
        return failure(INVALID_PARAMS, "the tools are touch and other");
    return report(service, "called", tool, error)
               ? json_pack("{s:{s:[{s:s, s:s}]}}", "result", "content", "type", "text", "text",
                           "The call was carried out.")
               : NULL;
}

static bool serve_line(const struct service *service, const char *line, GError **error)
{
    g_autoptr(json_t) request = json_loads(line, 0, NULL);
    json_t *id = json_object_get(request, "id");
    const char *method = json_get_string(request, "method");
    if (!*line || (request && (!id || !method)))
        return true;
    g_autoptr(json_t) reply =
        request ? answer(service, method, json_object_get(request, "params"), error)
                : failure(PARSE_ERROR, "not JSON");
    if (!reply)
        return false;
    json_object_update_new(reply, json_pack("{s:s, s:O?}", "jsonrpc", "2.0", "id", id));
    return json_write_line(service->output_fd, reply) || error_set_errno(error, "cannot reply");
}

bool mcp_server_run(const struct mcp_server *server, FILE *input, int output_fd, GError **error)
{
    g_autofree char *path = g_build_filename(server->witness_folder, MCP_SERVER_FIFO, NULL);
    auto_fd witness_fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC);
    if (witness_fd < 0)
        return error_set_errno(error, "cannot reach the witnesses at %s", path);
    const struct service service = { server, witness_fd, output_fd };
    if (server->reports_start && !report(&service, "started", NULL, error))
        return false;
    g_autofree char *line = g_malloc(LINE_MAX_BYTES + 1);
    while (fgets(line, LINE_MAX_BYTES + 1, input)) {
        if (strlen(line) == LINE_MAX_BYTES)
            return error_set(error, "a request is of 1 MiB or more");
        if (!serve_line(&service, g_strstrip(line), error))
            return false;
    }
    return true;
}
