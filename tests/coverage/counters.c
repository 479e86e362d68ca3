/*
 * Linked into the programs that `make coverage` measures. A world has no file that outlasts it, and
 * a launcher ends by exec or by a signal, so counts cannot be written at exit. They go straight to
 * shared memory, which tests/coverage/run hands out through a socket beside the program.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): LLVM's own names */
int __llvm_profile_runtime; /* Defining it switches off LLVM's writing at exit. */
intptr_t __llvm_profile_counter_bias;
char *__llvm_profile_begin_counters(void);
char *__llvm_profile_end_counters(void);
void __llvm_profile_set_filename(const char *path);
int __llvm_profile_write_file(void);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int receive_memory(int connection)
{
    static const char SUFFIX[] = ".socket";
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    ssize_t length =
        readlink("/proc/self/exe", address.sun_path, sizeof address.sun_path - sizeof SUFFIX);
    if (length < 0)
        return -1;
    memcpy(address.sun_path + length, SUFFIX, sizeof SUFFIX);

    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {
        .msg_iov = &(struct iovec){ &byte, 1 },
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    int memory = -1;
    if (connect(connection, (struct sockaddr *)&address, sizeof address) == 0 &&
        recvmsg(connection, &message, 0) == 1 && CMSG_FIRSTHDR(&message))
        memcpy(&memory, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof memory);
    return memory;
}

/* A program that starts inside a sandbox may not reach the socket. It then goes uncounted. */
__attribute__((constructor)) static void share_counters(void)
{
    char *own = __llvm_profile_begin_counters();
    size_t size = (size_t)(__llvm_profile_end_counters() - own);
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    int memory = receive_memory(connection);
    char *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    close(memory);
    close(connection);
    if (shared == MAP_FAILED)
        return;

    const char *profile = getenv("COVERAGE_PROFILE");
    if (profile) {
        memcpy(own, shared, size);
        __llvm_profile_set_filename(profile);
        _exit(__llvm_profile_write_file() == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    __llvm_profile_counter_bias = (intptr_t)shared - (intptr_t)own;
}
