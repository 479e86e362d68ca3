#include "harness/world/linux/traced/tracee.h"

#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "base/fd.h"

enum {
    TEXT_PIECE_BYTES = 256 /* divides every page size */
};

long tracee_read(const struct tracee *tracee, uint64_t address, void *bytes, size_t size)
{
    const struct iovec ours = { bytes, size }, theirs = { (void *)(uintptr_t)address, size };
    return process_vm_readv(tracee->id, &ours, 1, &theirs, 1, 0) == (ssize_t)size ? 0 : -EFAULT;
}

long tracee_read_text(const struct tracee *tracee, uint64_t address, char *text, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t piece = MIN(size - done, TEXT_PIECE_BYTES - (address + done) % TEXT_PIECE_BYTES);
        if (tracee_read(tracee, address + done, text + done, piece) != 0)
            return -EFAULT;
        if (memchr(text + done, '\0', piece))
            return 0;
        done += piece;
    }
    return -ENAMETOOLONG;
}

/* Whole words, and through ptrace, which alone may write to a read-only mapping. */
long tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(long)) {
        long word = 0;
        memcpy(&word, (const char *)bytes + done, MIN(sizeof word, size - done));
        if (ptrace(PTRACE_POKEDATA, tracee->id, address + done, word) != 0)
            return -EFAULT;
    }
    return 0;
}

uint64_t tracee_freeze(struct tracee *tracee, const void *bytes, size_t size)
{
    static const guint8 padding[sizeof(long)];
    uint64_t address = tracee->slot + tracee->frozen->len;
    g_byte_array_append(tracee->frozen, bytes, (guint)size);
    g_byte_array_append(tracee->frozen, padding, sizeof padding - size % sizeof padding);
    return address;
}

/* The descriptor that a path names through /proc/self, which would be ours here; or -1. */
static int own_descriptor_in(const char *path, const char **rest)
{
    static const char *const starts[] = { "/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/",
                                          "self/fd/" };
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        const char *number = g_str_has_prefix(path, starts[i]) ? path + strlen(starts[i]) : "";
        char *end;
        int fd = (int)strtol(number, &end, 10);
        if (end != number) {
            *rest = end + strspn(end, "/");
            return fd;
        }
    }
    return -1;
}

int tracee_resolve(const struct tracee *tracee, int folder_fd, const char *path, int flags)
{
    int named_fd = own_descriptor_in(path, &path);
    if (named_fd >= 0)
        folder_fd = named_fd;
    if (*path == '/')
        return open(path, O_PATH | O_CLOEXEC | flags);
    g_autofree char *link = folder_fd == AT_FDCWD
                                ? g_strdup_printf("/proc/%d/cwd", tracee->id)
                                : g_strdup_printf("/proc/%d/fd/%d", tracee->id, folder_fd);
    auto_fd start = open(link, O_PATH | O_CLOEXEC);
    if (start < 0)
        errno = EBADF;
    return start < 0 || !*path ? fd_steal(&start) : openat(start, path, O_PATH | O_CLOEXEC | flags);
}

enum moment {
    BEFORE_CALL,
    TO_REPEAT,
    WITH_RESULT,
};

#if defined(__x86_64__) || defined(__aarch64__)

const bool tracee_knows_registers = true;

#ifdef __x86_64__

static bool fill(pid_t id G_GNUC_UNUSED, struct user_regs_struct *registers,
                 const struct call *call, enum moment moment, long result)
{
    unsigned long long *const places[CALL_ARGUMENTS] = { &registers->rdi, &registers->rsi,
                                                         &registers->rdx, &registers->r10,
                                                         &registers->r8,  &registers->r9 };
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        *places[i] = call->arguments[i];
    registers->orig_rax = call->number;
    if (moment != BEFORE_CALL)
        registers->rax = moment == TO_REPEAT ? call->number : result;
    if (moment == TO_REPEAT)
        registers->rip -= 2;
    return true;
}

#else

static bool fill(pid_t id, struct user_regs_struct *registers, const struct call *call,
                 enum moment moment, long result)
{
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        registers->regs[i] = call->arguments[i];
    registers->regs[8] = call->number;
    if (moment == WITH_RESULT)
        registers->regs[0] = result;
    if (moment == TO_REPEAT)
        registers->pc -= 4;
    int number = (int)call->number;
    return moment != BEFORE_CALL || ptrace(PTRACE_SETREGSET, id, NT_ARM_SYSTEM_CALL,
                                           &(struct iovec){ &number, sizeof number }) == 0;
}

#endif

/* A thread whose call could not be changed must not make it as it was. */
static void set_registers(const struct tracee *tracee, const struct call *call, enum moment moment,
                          long result)
{
    struct user_regs_struct registers;
    struct iovec all = { &registers, sizeof registers };
    if (ptrace(PTRACE_GETREGSET, tracee->id, NT_PRSTATUS, &all) != 0 ||
        !fill(tracee->id, &registers, call, moment, result) ||
        ptrace(PTRACE_SETREGSET, tracee->id, NT_PRSTATUS, &all) != 0)
        kill(tracee->id, SIGKILL);
}

#else

const bool tracee_knows_registers = false;

static void set_registers(const struct tracee *tracee G_GNUC_UNUSED,
                          const struct call *call G_GNUC_UNUSED, enum moment moment G_GNUC_UNUSED,
                          long result G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

#endif

void tracee_substitute(const struct tracee *tracee, const struct call *call)
{
    set_registers(tracee, call, BEFORE_CALL, 0);
}

void tracee_repeat(const struct tracee *tracee, const struct call *call)
{
    set_registers(tracee, call, TO_REPEAT, 0);
}

void tracee_finish(const struct tracee *tracee, long result)
{
    set_registers(tracee, &tracee->asked, WITH_RESULT, result);
}
