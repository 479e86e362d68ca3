#include "harness/agent/passed_controls.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "base/error.h"

enum {
    MAX_CONTROLS = 4096
};

struct passed_controls {
    atomic_size_t count;
    _Atomic guint64 digests[MAX_CONTROLS]; /* 0 until it is written */
};

passed_controls *passed_controls_new(GError **error)
{
    void *shared = mmap(NULL, sizeof(passed_controls), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared != MAP_FAILED)
        return shared;
    error_set_errno(error, "cannot share memory with the workers");
    return NULL;
}

void passed_controls_free(passed_controls *passed)
{
    if (passed)
        munmap(passed, sizeof *passed);
}

static guint64 digest_of(const char *key)
{
    g_autofree char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA1, key, -1);
    digits[2 * sizeof(guint64)] = '\0';
    return g_ascii_strtoull(digits, NULL, 16) | 1;
}

void passed_controls_add(passed_controls *passed, const char *key)
{
    size_t place = passed ? passed->count++ : MAX_CONTROLS;
    if (place < MAX_CONTROLS)
        passed->digests[place] = digest_of(key);
}

bool passed_controls_have(const passed_controls *passed, const char *key)
{
    guint64 wanted = digest_of(key);
    for (size_t i = passed ? MIN(passed->count, MAX_CONTROLS) : 0; i > 0; i--) {
        if (passed->digests[i - 1] == wanted)
            return true;
    }
    return false;
}
