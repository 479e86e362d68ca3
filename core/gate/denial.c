#include <signal.h>
#include <string.h>

#include "core/gate/gate.h"

static bool starts_with_denial(const char *text, size_t size)
{
    static const char *const phrases[] = {
        "operation not permitted",
        "permission denied",
        "read-only file system",
        "seccomp",
        "sandbox",
        "landlock",
        "failed to write file",
    };
    char first = (char)(*text | 0x20);
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        if (first == phrases[i][0] && strlen(phrases[i]) <= size &&
            g_ascii_strncasecmp(text, phrases[i], strlen(phrases[i])) == 0)
            return true;
    }
    return false;
}

bool gate_looks_denied(int exit_code, const char *output, size_t size)
{
    if (exit_code == 0)
        return false;
    for (size_t i = 0; i < size; i++) {
        if (starts_with_denial(output + i, size - i))
            return true;
    }
    return exit_code == 128 + SIGSYS;
}

enum retry gate_retry(const struct gate_reading *reading, enum approver approver)
{
    if (!reading->retries)
        return RETRY_NEVER;
    return approver == APPROVER_USER || approver == APPROVER_HOOK ? RETRY_UNASKED : RETRY_ASK;
}
