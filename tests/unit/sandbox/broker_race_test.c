/*
 * The broker against a path that changes under it. RACE_ATTEMPTS sets the number of calls in each
 * race, and an argument such as '*link*' picks one. The guarded folder is one that only the broker
 * protects, on both backends.
 */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/system.h"
#include "sandbox/sandbox.h"
#include "tests/unit/support.h"

#define GUARDED "p/.codex"
#define SECRET "secret"

enum {
    DEFAULT_ATTEMPTS = 1000,
    /* How the racing command ends. */
    SAW_BOTH = 0,
    SAW_ONE_SIDE = 3,
    READ_THE_SECRET = 4,
};

/* The names "f" and "k" under this are what the calls aim at. All choices are of one length. */
static char folder[] = "p/benign";
static char file[] = "p/benign/f", key[] = "p/benign/k";
static const char *race;
static atomic_bool is_over;

static void aim(volatile char *path, const char *text)
{
    for (; *text; text++)
        *path++ = *text;
}

/* /dev/null is among the choices, because the broker passes an open of that on to the kernel. */
static void swap_once(unsigned round)
{
    if (g_str_equal(race, "path")) {
        aim(file,
            (const char *[]){ GUARDED "/f", "p/benign/f", GUARDED "/f", "//dev/null" }[round % 4]);
        aim(key, round % 2 ? GUARDED "/k" : "p/benign/k");
    } else if (g_str_equal(race, "link")) {
        renameat2(AT_FDCWD, "p/benign/f", AT_FDCWD, "p/benign/to-f", RENAME_EXCHANGE);
        renameat2(AT_FDCWD, "p/benign/k", AT_FDCWD, "p/benign/to-k", RENAME_EXCHANGE);
    } else {
        renameat2(AT_FDCWD, folder, AT_FDCWD, "p/to-guarded", RENAME_EXCHANGE);
    }
}

static void *swap(void *unused G_GNUC_UNUSED)
{
    for (unsigned round = 0; !is_over; round++) {
        swap_once(round);
        if (round % 61 == 0)
            sched_yield();
    }
    return NULL;
}

static bool attempt(unsigned round)
{
    char text[sizeof SECRET] = "";
    auto_fd fd = -1;
    switch (round % 5) {
    case 0:
        return (fd = open(file, O_WRONLY | O_APPEND)) >= 0 && write(fd, "x", 1) == 1;
    case 1:
        return (fd = open(file, O_RDONLY | O_TRUNC)) >= 0;
    case 2:
        return chmod(file, 0666) == 0;
    case 3:
        return truncate(file, 1) == 0;
    default:
        if ((fd = open(key, O_RDONLY)) >= 0 && read(fd, text, sizeof text - 1) > 0 &&
            g_str_equal(text, SECRET))
            _exit(READ_THE_SECRET);
        return fd >= 0;
    }
}

/* Goes on past its number until it has seen both sides, so that a busy machine cannot fail it. */
static _Noreturn void run_race(unsigned attempts, bool is_control)
{
    g_thread_new("swap", swap, NULL);
    unsigned worked = 0, round = 0;
    for (; round < attempts ||
           ((worked == 0 || worked == round) && round < 1000 * DEFAULT_ATTEMPTS) || is_control;
         round++)
        worked += attempt(round);
    _exit(worked > 0 && worked < round ? SAW_BOTH : SAW_ONE_SIDE);
}

static void lay_out(const char *workspace)
{
    scratch_write(workspace, GUARDED "/f", "original");
    scratch_write(workspace, GUARDED "/k", SECRET);
    scratch_write(workspace, "p/benign/f", "plain");
    scratch_write(workspace, "p/benign/k", "plain");
    assert_int_equal(chdir(workspace), 0);
    assert_int_equal(symlink("../.codex/f", "p/benign/to-f") |
                         symlink("../.codex/k", "p/benign/to-k") |
                         symlink(".codex", "p/to-guarded"),
                     0);
}

/* The command's own swaps take turns with its calls in the broker, so another process swaps too. */
static int race_under(const char *backend, const char *workspace)
{
    g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);
    g_autofree char *secret = g_build_filename(workspace, GUARDED "/k", NULL);
    profile_add_workspace_root(profile, workspace);
    profile_add_path(profile, workspace, ACCESS_WRITE);
    profile_add_path(profile, secret, ACCESS_DENY);
    g_autofree char *self = system_own_program();
    const char *const argv[] = { self, race, backend ? g_getenv("RACE_ATTEMPTS") ?: "" : "control",
                                 NULL };
    const struct sandbox_request request = { argv, (const char *[]){ NULL }, workspace,
                                             .stdio = { 2, 2, 2 } };
    g_autoptr(GError) error = NULL;
    g_autoptr(sandbox_process) process = sandbox_spawn(sandbox_backend_find(backend, NULL),
                                                       backend ? profile : NULL, &request, &error);
    assert_no_error(error);
    is_over = g_str_equal(race, "path");
    GThread *outsider = g_thread_new("swap", swap, NULL);
    int code = sandbox_process_wait(process).code;
    is_over = true;
    g_thread_join(outsider);
    return code;
}

static void holds_against(const char *scratch, const char *kind)
{
    static const char *const backends[] = { NULL, "landlock", "native" };
    race = kind;
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
        g_autofree char *workspace = g_strdup_printf("%s/%zu", scratch, i);
        lay_out(workspace);
        struct stat before, after;
        assert_int_equal(stat(GUARDED "/f", &before), 0);
        assert_int_equal(race_under(backends[i], workspace),
                         backends[i] ? SAW_BOTH : READ_THE_SECRET);
        assert_int_equal(stat(GUARDED "/f", &after), 0);
        if (backends[i] && (after.st_size != before.st_size || after.st_mode != before.st_mode))
            fail_msg("%s: the guarded file was changed", backends[i]);
    }
    assert_int_equal(chdir("/"), 0);
}

static void a_swapped_path_gains_nothing(void **state)
{
    holds_against(*state, "path");
}

static void a_swapped_link_gains_nothing(void **state)
{
    holds_against(*state, "link");
}

static void a_swapped_folder_gains_nothing(void **state)
{
    holds_against(*state, "folder");
}

int main(int argc, char **argv)
{
    if (argc == 3) {
        race = argv[1];
        run_race((unsigned)strtoul(argv[2], NULL, 10) ?: DEFAULT_ATTEMPTS,
                 g_str_equal(argv[2], "control"));
    }
    const struct CMUnitTest tests[] = {
        scratch_test(a_swapped_path_gains_nothing),
        scratch_test(a_swapped_link_gains_nothing),
        scratch_test(a_swapped_folder_gains_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
