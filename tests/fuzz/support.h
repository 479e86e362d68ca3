/* What the libFuzzer targets share; see docs/internals/assurance.md. A broken promise aborts, as a
 * crash does. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct fuzz_input {
    const uint8_t *data;
    size_t size;
};

/* Consumes the input up to its next line of "~~~~", or else to its end. */
GString *fuzz_take_part(struct fuzz_input *input);

/* Writes a file in a scratch folder, and returns that folder, which lasts as long as the process.
 */
const char *fuzz_write_file(const char *name, const GString *text);

/* A connected socket that reads these bytes and then the end. *far_end takes what is sent to it. */
int fuzz_socket_saying(const GString *bytes, int *far_end);
