#include "harness/probe/carried.h"

#include <stdint.h>

/* These directives, and names that are spelled out, mean the same in ELF and in Mach-O. */
__asm__(".data\n"
        ".p2align 2\n"
        "carried_probe: .long 2f - 1f\n"
        "1: .incbin \"permatrix-probe\"\n"
        "2:\n"
        ".text");
extern const struct {
    uint32_t size;
    char bytes[];
} carried __asm__("carried_probe") __attribute__((visibility("hidden")));

GBytes *carried_probe_program(void)
{
    return g_bytes_new_static(carried.bytes, carried.size);
}
