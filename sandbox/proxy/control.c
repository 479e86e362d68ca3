#include "sandbox/proxy/control.h"

#include <stdint.h>
#include <string.h>
#include <sys/socket.h>

#include "base/fd.h"

enum {
    MESSAGE_MAX_BYTES = 64 << 20
};

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool control_send(int socket, json_t *message, int passed_fd)
{
    uint32_t size = 0;
    g_autoptr(GString) frame = g_string_new_len((const char *)&size, sizeof size);
    json_append(frame, message);
    json_decref(message);
    size = frame->len - sizeof size;
    memcpy(frame->str, &size, sizeof size);

    struct iovec rest = { frame->str, frame->len };
    struct msghdr header = { .msg_iov = &rest, .msg_iovlen = 1 };
    union rights rights = { .space = { 0 } };
    if (passed_fd >= 0) {
        rights.header.cmsg_len = CMSG_LEN(sizeof passed_fd);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&rights.header), &passed_fd, sizeof passed_fd);
        header.msg_control = &rights;
        header.msg_controllen = sizeof rights;
    }
    while (rest.iov_len > 0) {
        ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        rest = (struct iovec){ (char *)rest.iov_base + sent, rest.iov_len - sent };
        header.msg_controllen = 0;
    }
    return true;
}

static bool receive_exactly(int socket, void *data, size_t size, int *passed_fd)
{
    struct iovec rest = { data, size };
    while (rest.iov_len > 0) {
        union rights rights;
        struct msghdr header = {
            .msg_iov = &rest,
            .msg_iovlen = 1,
            .msg_control = &rights,
            .msg_controllen = passed_fd ? sizeof rights : 0,
        };
        ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &header, 0));
        if (got <= 0)
            return false;
        if (passed_fd && CMSG_FIRSTHDR(&header)) {
            memcpy(passed_fd, CMSG_DATA(&rights.header), sizeof *passed_fd);
            *passed_fd = fd_private(*passed_fd);
        }
        rest = (struct iovec){ (char *)rest.iov_base + got, rest.iov_len - got };
    }
    return true;
}

json_t *control_receive(int socket, int *passed_fd)
{
    uint32_t size;
    if (!receive_exactly(socket, &size, sizeof size, passed_fd) || size > MESSAGE_MAX_BYTES)
        return NULL;
    g_autofree char *text = g_malloc(size);
    return receive_exactly(socket, text, size, NULL) ? json_loadb(text, size, 0, NULL) : NULL;
}
