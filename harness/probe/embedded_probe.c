#include "harness/probe/embedded_probe.h"

#include <stdint.h>

/* These directives, and names that are spelled out, mean the same in ELF and in Mach-O. */
__asm__(".data\n"
        ".p2align 2\n"
        "embedded_probe: .long 2f - 1f\n"
        "1: .incbin \"permatrix-probe\"\n"
        "2:\n"
        ".text");
extern const struct {
    uint32_t size;
    char bytes[];
} embedded __asm__("embedded_probe") __attribute__((visibility("hidden")));

GBytes *embedded_probe_program(void)
{
    return g_bytes_new_static(embedded.bytes, embedded.size);
}
