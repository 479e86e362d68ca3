#include "tests/unit/support.h"

#include <string.h>

#include "base/file.h"

/* tests/run passes its filter on in this way. cmocka reads none from the environment before 1.1.6.
 */
__attribute__((constructor)) static void apply_filter(void)
{
    static char *pattern;
    const char *text = g_getenv("UNIT_TEST_FILTER");
    pattern = g_strconcat("*", text ? text : "", "*", NULL);
    if (text && *text)
        cmocka_set_test_filter(pattern);
}

void assert_no_error(const GError *error)
{
    if (error)
        fail_msg("%s", error->message);
}

void assert_contains(const char *row, const char *text, const char *fragment)
{
    if (!text || !strstr(text, fragment))
        fail_msg("%s: wanted \"%s\" in \"%s\"", row, fragment, text ? text : "(nothing)");
}

int scratch_set_up(void **state)
{
    *state = g_dir_make_tmp("permatrix-test-XXXXXX", NULL);
    return *state ? 0 : -1;
}

int scratch_tear_down(void **state)
{
    g_autofree char *folder = *state;
    return file_remove_tree(folder, NULL) ? 0 : -1;
}

void scratch_write(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;
    assert_int_equal(g_mkdir_with_parents(parent, 0755), 0);
    file_write(path, text, 0644, &error);
    assert_no_error(error);
}
