/* The macOS launcher and its caller, run here with a script in place of sandbox-exec. */
#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/file.h"
#include "sandbox/macos/darwin/process.h"
#include "tests/unit/support.h"

static const char STAND_IN[] = "#!/bin/sh\n"
                               "printf '%s\\n' \"$@\" \"inherited=$SECRET\" >arguments\n"
                               "while [ \"$1\" != -- ]; do shift; done\n"
                               "shift; exec \"$@\"\n";

struct run {
    struct sandbox_process *process;
    int output; /* stdout and stderr */
};

static struct run start(const char *folder, const char *stand_in, const char *const *argv,
                        GError **error)
{
    g_autofree char *script = g_build_filename(folder, "sandbox-exec", NULL);
    assert_true(!stand_in || file_write(script, stand_in, 0755, NULL));
    g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);
    g_autoptr(sandbox_plan) plan = plan_new(survey_new(profile, NULL), NETWORK_OFF, NULL);
    int ends[2];
    assert_true(g_unix_open_pipe(ends, FD_CLOEXEC, NULL));
    auto_fd writer = ends[1];
    auto_fd null = open("/dev/null", O_RDONLY); /* left open across exec, as a leak would be */
    const struct sandbox_request request = {
        argv, (const char *const[]){ "PATH=/usr/bin:/bin", "SECRET=a=b", NULL }, folder,
        .stdio = { null, writer, writer }
    };
    return (struct run){ process_launch_seatbelt(plan, &request, error), ends[0] };
}

static struct run start_script(const char *folder, const char *script)
{
    g_autoptr(GError) error = NULL;
    struct run run =
        start(folder, STAND_IN, (const char *const[]){ "sh", "-c", script, NULL }, &error);
    assert_no_error(error);
    return run;
}

/* Reads until no process is left that could write. */
static void finish(struct run run, const char *output, int code, int signal_number)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (char byte; read(run.output, &byte, 1) == 1;)
        g_string_append_c(text, byte);
    close(run.output);
    struct sandbox_exit exit = sandbox_process_wait(run.process);
    sandbox_process_free(run.process);
    assert_string_equal(text->str, output);
    assert_int_equal(exit.code, code);
    assert_int_equal(exit.signal, signal_number);
}

static void the_command_gets_its_environment_and_only_three_descriptors(void **state)
{
    finish(start_script(*state, "echo $SECRET >&2; for n in 3 4 5 6 7 8 9; do "
                                "[ -e /dev/fd/$n ] && echo $n; done; exit 7"),
           "a=b\n", 7, 0);
    g_autofree char *path = g_build_filename(*state, "arguments", NULL);
    g_autoptr(GString) arguments = file_read_bounded(path, 1 << 20, NULL);
    assert_contains("profile", arguments->str, "-p\n(version 1)\n(deny default)\n");
    assert_contains("parameters", arguments->str, "\n-DPATH_1=/\n--\n");
    assert_contains("environment outside", arguments->str, "\ninherited=\n");
}

static void a_missing_program_is_status_127(void **state)
{
    finish(start(*state, STAND_IN, (const char *const[]){ "-absent", NULL }, NULL),
           "permatrix: -absent: command not found\n", 127, 0);
}

static void a_sandbox_that_fails_is_no_exit_status(void **state)
{
    static const char *const rows[][2] = {
        { NULL, "sandbox-exec: No such file" },
        { "#!/bin/sh\necho sandbox_apply: Operation not permitted >&2; exit 71", "sandbox_apply" },
        { "#!/bin/sh\nexit 0", "ended before it ran the command" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        struct run run = start(*state, rows[i][0], (const char *const[]){ "true", NULL }, &error);
        close(run.output);
        assert_null(run.process);
        assert_contains(rows[i][1], error->message, rows[i][1]);
    }
}

static void children_end_with_the_command(void **state)
{
    finish(start_script(*state, "(sleep 30; echo survived) & exit 0"), "", 0, 0);
}

static void signals_are_passed_on(void **state)
{
    struct run run = start_script(*state, "sleep 30; echo survived");
    sandbox_process_signal(run.process, SIGTERM);
    finish(run, "", 128 + SIGTERM, SIGTERM);
}

static void the_command_ends_when_its_caller_lets_go(void **state)
{
    struct run run = start_script(*state, "trap '' TERM HUP; sleep 30; echo survived");
    sandbox_process_kill(run.process);
    finish(run, "", 128 + SIGKILL, SIGKILL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_command_gets_its_environment_and_only_three_descriptors),
        scratch_test(a_missing_program_is_status_127),
        scratch_test(a_sandbox_that_fails_is_no_exit_status),
        scratch_test(children_end_with_the_command),
        scratch_test(signals_are_passed_on),
        scratch_test(the_command_ends_when_its_caller_lets_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
