#include "tests/fuzz/support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "base/file.h"

static char *scratch;

GString *fuzz_take_part(struct fuzz_input *input)
{
    static const char divider[] = "\n~~~~\n";
    const uint8_t *end = memmem(input->data, input->size, divider, strlen(divider));
    size_t size = end ? (size_t)(end - input->data) : input->size;
    GString *part = g_string_new_len((const char *)input->data, (gssize)size);
    size_t used = end ? size + strlen(divider) : size;
    *input = (struct fuzz_input){ input->data + used, input->size - used };
    return part;
}

static void remove_scratch(void)
{
    file_remove_tree(scratch, NULL);
}

const char *fuzz_write_file(const char *name, const GString *text)
{
    if (!scratch) {
        scratch = g_dir_make_tmp("permatrix-fuzz-XXXXXX", NULL);
        g_assert(scratch && atexit(remove_scratch) == 0);
    }
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    /* GLib 2.74's own writing in place would leave the end of a longer, earlier input. */
    auto_fd file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    g_assert(file >= 0 && fd_write_all(file, text->str, text->len));
    return scratch;
}

int fuzz_socket_saying(const GString *bytes, int *far_end)
{
    int ends[2];
    g_assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    g_assert(fd_write_all(ends[1], bytes->str, bytes->len));
    shutdown(ends[1], SHUT_WR);
    *far_end = ends[1];
    return ends[0];
}
