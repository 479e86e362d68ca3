/* What every unit test includes: cmocka, and a few assertions and fixtures. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* Fails with the error's message if there is one. */
void assert_no_error(const GError *error);

/* Fails, naming the row, unless text holds the fragment. */
void assert_contains(const char *row, const char *text, const char *fragment);

/* cmocka set-up and tear-down: *state is the path of a new, empty folder. */
int scratch_set_up(void **state);
int scratch_tear_down(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_set_up, scratch_tear_down)

/* Writes folder/name, with the folders on the way. */
void scratch_write(const char *folder, const char *name, const char *text);
