/* What a client says to the engine. No model can be reached, so no command runs. */
#include "core/agent/server.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fd.h"
#include "core/io/connection.h"
#include "tests/fuzz/support.h"

connection *reach_nothing(GQueue *pool, const char *host, int port, struct patience patience,
                          GError **error) __asm__("__wrap_connection_open");

connection *reach_nothing(GQueue *pool G_GNUC_UNUSED, const char *host G_GNUC_UNUSED,
                          int port G_GNUC_UNUSED, struct patience patience G_GNUC_UNUSED,
                          GError **error)
{
    error_set(error, "there is no model");
    return NULL;
}

/* Threads and turns are named "1", "2" and so on, so that an input can name them. */
static unsigned ids_given;

char *count_id(void) __asm__("__wrap_g_uuid_string_random");

char *count_id(void)
{
    return g_strdup_printf("%u", ids_given++);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ids_given = 0;
    g_autoptr(GString) messages = g_string_new_len((const char *)data, (gssize)size);
    const char *folder = fuzz_write_file("messages", messages);
    g_autofree char *path = g_build_filename(folder, "messages", NULL);
    auto_fd input = open(path, O_RDONLY | O_CLOEXEC);
    auto_fd output = open("/dev/null", O_WRONLY | O_CLOEXEC);
    g_assert(dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0);

    const struct config_request request = { .home = folder,
                                            .system_folder = folder,
                                            .cwd = folder };
    g_assert(server_run(&request, sandbox_backend_find("none", NULL), NULL));
    return 0;
}
