#include "harness/world/linux/network.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"

static bool assign(int fd, const char *alias, const char *text)
{
    struct ifreq request = { 0 };
    g_strlcpy(request.ifr_name, alias, sizeof request.ifr_name);
    const struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { inet_addr(text) } };
    memcpy(&request.ifr_addr, &address, sizeof address);
    return ioctl(fd, SIOCSIFADDR, &request) == 0;
}

bool network_raise(GError **error)
{
    auto_fd fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING };
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) != 0 || !assign(fd, "lo:1", NETWORK_WANTED) ||
        !assign(fd, "lo:2", NETWORK_UNWANTED))
        return error_set_errno(error, "cannot bring up the loopback interface");
    return file_write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0", 0, error);
}
