#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "base/file.h"
#include "sandbox/linux/ruleset.h"
#include "sandbox/sandbox.h"
#include "tests/unit/support.h"

static const char *const ENVIRONMENT[] = { "PATH=/usr/bin:/bin", NULL };
static const char *const ALL_BACKENDS[] = { "native", "bwrap", "landlock", NULL };

/* A shell script under a backend. One socket is its stdin and stdout. */
struct run {
    struct sandbox_process *process;
    int talk;
};

static struct run start(const char *backend, const struct profile *profile, const char *cwd,
                        const char *script)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    auto_fd null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const char *const argv[] = { "bash", "--norc", "-c", script, NULL };
    const struct sandbox_request request = {
        argv, ENVIRONMENT, cwd, { ends[1], ends[1], null }, .proxy_ports = { 3128 },
    };
    g_autoptr(GError) error = NULL;
    struct run run = {
        sandbox_spawn(sandbox_backend_find(backend, NULL), profile, &request, &error), ends[0]
    };
    close(ends[1]);
    assert_no_error(error);
    return run;
}

static void await_output(const struct run *run)
{
    char byte;
    assert_int_equal(read(run->talk, &byte, 1), 1);
}

/* Ends the script's input, and waits until every process that has its output is gone. */
static struct sandbox_exit finish(struct run run)
{
    char rest[256];
    shutdown(run.talk, SHUT_WR);
    while (read(run.talk, rest, sizeof rest) > 0) {
    }
    assert_int_equal(poll(&(struct pollfd){ sandbox_process_fd(run.process), POLLIN, 0 }, 1, -1),
                     1);
    struct sandbox_exit exit = sandbox_process_wait(run.process);
    sandbox_process_free(run.process);
    close(run.talk);
    return exit;
}

static struct profile *writing_in(const char *folder)
{
    struct profile *profile = profile_new(PROFILE_READ_ONLY);
    profile_add_path(profile, folder, ACCESS_WRITE);
    return profile;
}

static unsigned count_entries(const char *folder)
{
    g_autoptr(GPtrArray) names = file_list(folder, NULL);
    return names->len;
}

static void exits_and_signals_are_told_apart(void **state)
{
    g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);
    for (const char *const *backend = ALL_BACKENDS; *backend; backend++) {
        struct sandbox_exit exit = finish(start(*backend, profile, *state, "exit 143"));
        assert_true(exit.code == 143 && exit.signal == 0);
        struct run run = start(*backend, profile, *state, "echo; exec sleep 600");
        await_output(&run);
        sandbox_process_signal(run.process, SIGTERM);
        exit = finish(run);
        assert_true(exit.code == 143 && exit.signal == SIGTERM);
    }
    assert_int_equal(finish(start(NULL, NULL, *state, "touch free; exit 7")).code, 7);
    assert_int_equal(count_entries(*state), 1);
}

static void no_child_outlives_the_command_or_a_kill(void **state)
{
    g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);
    for (const char *const *backend = ALL_BACKENDS; *backend; backend++) {
        assert_int_equal(finish(start(*backend, profile, *state, "setsid -f sleep 600")).code, 0);
        struct run run = start(*backend, profile, *state, "setsid -f sleep 600; echo; sleep 600");
        await_output(&run);
        sandbox_process_kill(run.process);
        assert_int_equal(finish(run).signal, SIGKILL);
    }
}

static void a_failure_to_start_is_an_error_and_leaves_nothing(void **state)
{
    g_autoptr(permission_profile) profile = writing_in(*state);
    const char *const argv[] = { "touch", "ran", NULL };
    /* These streams are no terminal, so the launch fails at its very last step. */
    auto_fd null = open("/dev/null", O_RDWR | O_CLOEXEC);
    const struct sandbox_request request = {
        argv, ENVIRONMENT, *state, { null, null, null }, .controlling_terminal = true
    };
    static const char *const rows[][2] = {
        { "native", "could not start: cannot start a session" },
        { "bwrap", "could not start: cannot start a session" },
        { "landlock", "could not start: cannot start a session" },
        { "none", "no way to confine" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(
            sandbox_spawn(sandbox_backend_find(rows[i][0], NULL), profile, &request, &error));
        assert_contains(rows[i][0], error->message, rows[i][1]);
        assert_int_equal(count_entries(*state), 0);
    }
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static void a_pty_becomes_the_controlling_terminal(void **state)
{
    g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);
    const char *const argv[] = { "sh", "-c", "tty && echo >/dev/tty && echo >/dev/stderr", NULL };
    for (const char *const *backend = ALL_BACKENDS; *backend; backend++) {
        auto_fd master = -1;
        auto_fd slave = -1;
        assert_int_equal(openpty(&master, &slave, NULL, NULL, NULL), 0);
        const struct sandbox_request request = {
            argv, ENVIRONMENT, *state, { slave, slave, slave }, .controlling_terminal = true
        };
        g_autoptr(sandbox_process) process =
            sandbox_spawn(sandbox_backend_find(*backend, NULL), profile, &request, NULL);
        assert_non_null(process);
        assert_int_equal(sandbox_process_wait(process).code, 0);
    }
}

static void the_last_sandbox_out_removes_the_placeholders(void **state)
{
    g_autoptr(permission_profile) profile = writing_in(*state);
    g_autofree char *own = g_build_filename(*state, ".aws", NULL);
    assert_int_equal(mkdir(own, 0555), 0);
    struct run first = start("bwrap", profile, *state, "read");
    struct run second = start("bwrap", profile, *state, "read; mkdir -p .codex/rules");
    finish(first);
    assert_int_equal(count_entries(*state), 4);
    assert_int_equal(finish(second).code, 1);
    assert_int_equal(count_entries(*state), 1);
}

static void a_placeholder_that_is_taken_away_ends_the_command(void **state)
{
    static const char *const ways[] = { "rmdir .codex", "mv .agents moved" };
    g_autoptr(permission_profile) profile = writing_in(*state);
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        struct run run = start("bwrap", profile, *state, "echo; sleep 600");
        await_output(&run);
        assert_int_equal(finish(start(NULL, NULL, *state, ways[i])).code, 0);
        assert_contains(ways[i], sandbox_process_wait(run.process).cause, "was taken away");
        assert_int_equal(finish(run).signal, SIGKILL);
    }
}

static void a_placeholder_that_was_filled_from_outside_stays(void **state)
{
    g_autoptr(permission_profile) profile = writing_in(*state);
    struct run run = start("bwrap", profile, *state, "read");
    scratch_write(*state, ".git/HEAD", "mine");
    finish(run);
    g_autofree char *git = g_build_filename(*state, ".git", NULL);
    struct stat status;
    assert_int_equal(stat(git, &status), 0);
    assert_int_equal(status.st_mode & 01777, 0755);
    assert_int_equal(count_entries(*state), 1);
}

static void restrictions_hold_for_files_that_come_later(void **state)
{
    static const struct {
        const char *outside, *inside;
        int want;
    } rows[] = {
        { "echo new >draft; mv draft key", "cat key", 1 },
        { "echo new >draft; mv draft key", "mv key other", 1 },
        { "echo new >draft; mv draft ro", "echo >ro", 1 },
        { "echo new >draft; mv draft ro", "grep -q new ro", 0 },
        { "echo new >late.env", "cat late.env", 1 },
        { "echo new >late.txt", "cat late.txt", 0 },
        { "mkdir -p a/b; echo new >a/b/late.env", "ln a/b/late.env other", 1 },
        { "mkdir ../c; echo new >../c/x.env; mv ../c d/7", "cat d/7/c/x.env", 1 },
        { "echo new >real; ln -s ../real d/link.env", "cat d/link.env", 1 },
        { "mkdir ../cloud; echo new >../cloud/key", "cat ../cloud/key", 1 },
        { "mkdir ../cloud; echo new >../cloud/other", "cat ../cloud/other", 0 },
    };
    for (size_t round = 0; round < 2 * G_N_ELEMENTS(rows); round++) {
        size_t i = round / 2;
        g_autofree char *folder = g_strdup_printf("%s/%zu/ws", (char *)*state, round);
        scratch_write(folder, "key", "old");
        scratch_write(folder, "ro", "old");
        assert_int_equal(finish(start(NULL, NULL, folder, "mkdir -p d/{1..40}")).code, 0);
        g_autoptr(permission_profile) profile = writing_in(folder);
        g_autofree char *cloud = g_build_filename(folder, "../cloud/key", NULL);
        profile_add_workspace_root(profile, folder);
        profile_add_path(profile, cloud, ACCESS_DENY);
        assert_true(profile_add(profile, BASE_WORKSPACE_ROOTS, "key", ACCESS_DENY, NULL) &&
                    profile_add(profile, BASE_WORKSPACE_ROOTS, "ro", ACCESS_READ, NULL) &&
                    profile_add(profile, BASE_WORKSPACE_ROOTS, "**/*.env", ACCESS_DENY, NULL));
        g_autofree char *script = g_strconcat("read; ", rows[i].inside, NULL);
        struct run run = start(round % 2 ? "native" : "landlock", profile, folder, script);
        assert_int_equal(finish(start(NULL, NULL, folder, rows[i].outside)).code, 0);
        if (finish(run).code != rows[i].want)
            fail_msg("after '%s': %s", rows[i].outside, rows[i].inside);
    }
}

static void the_proxy_listener_is_the_whole_network(void **state)
{
    static const char SCRIPT[] = "read; echo hi >/dev/tcp/127.0.0.1/3128 || exit 1; echo\n"
                                 "read; echo hi >/dev/tcp/127.0.0.1/3128 || exit 2";
    g_autoptr(permission_profile) profile = profile_new(PROFILE_DANGER_FULL_ACCESS);
    profile->network = NETWORK_PROXY;
    for (const char *const *backend = ALL_BACKENDS; *backend; backend++) {
        struct run run = start(*backend, profile, *state, SCRIPT);
        int listener = sandbox_process_take_listener(run.process, 0);
        assert_true(fd_write_all(run.talk, "\n", 1));
        await_output(&run);
        auto_fd client = accept(listener, NULL, NULL);
        char text[3] = "";
        assert_int_equal(read(client, text, 2), 2);
        assert_string_equal(text, "hi");
        close(listener);
        assert_int_equal(finish(run).code, 2);
    }
}

static void older_kernels_block_no_less(void **state)
{
    static const char *const attempts[] = {
        "python3 -c 'from socket import *; socket(AF_UNIX, SOCK_DGRAM).sendto(b\"x\", \"sock\")'",
        "python3 -c 'from socket import *; "
        "socketpair(AF_UNIX, SOCK_RAW)[0].sendmsg([b\"x\"], [], 0, \"sock\")'",
        "python3 -c 'import os; os.truncate(\"file\", 0)'",
        "python3 -c 'import os; os.open(\"file\", os.O_RDONLY | os.O_TRUNC)'",
        "chmod 600 file",
        "kill -0 $(cat pid)",
    };
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    scratch_write(*state, "pid", pid);
    scratch_write(*state, "file", "text");
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/sock", (char *)*state);
    auto_fd server = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(server, (struct sockaddr *)&address, sizeof address), 0);
    g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);

    static const struct {
        const char *backend;
        int abi;
    } hosts[] = { { "native", 2 }, { "native", 8 },   { "native", 99 },
                  { "bwrap", 0 },  { "landlock", 1 }, { "landlock", 99 } };
    for (size_t i = 0; i < G_N_ELEMENTS(attempts); i++) {
        assert_int_equal(finish(start(NULL, NULL, *state, attempts[i])).code, 0);
        for (size_t host = 0; host < G_N_ELEMENTS(hosts); host++) {
            ruleset_limit_abi(hosts[host].abi);
            if (finish(start(hosts[host].backend, profile, *state, attempts[i])).code != 1)
                fail_msg("%s at ABI %d: %s", hosts[host].backend, hosts[host].abi, attempts[i]);
        }
    }
}

static void on_an_older_kernel_a_command_still_signals_its_own(void **state)
{
    g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);
    ruleset_limit_abi(ABI_SCOPES - 1);
    struct run run =
        start("landlock", profile, *state, "kill -0 $PPID && exit 1; sleep 600 & kill $!; wait $!");
    ruleset_limit_abi(INT_MAX);
    assert_int_equal(finish(run).code, 128 + SIGTERM);
}

static void without_landlock_the_backends_that_need_it_refuse(void **state)
{
    g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);
    const char *const argv[] = { "true", NULL };
    const struct sandbox_request request = { argv, ENVIRONMENT, *state, .stdio = { 2, 2, 2 } };
    static const char *const backends[] = { "native", "landlock" };
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
        g_autoptr(GError) error = NULL;
        ruleset_limit_abi(0);
        assert_null(
            sandbox_spawn(sandbox_backend_find(backends[i], NULL), profile, &request, &error));
        ruleset_limit_abi(INT_MAX);
        assert_contains(backends[i], error->message, "no Landlock");
    }
}

int main(int argc, char **argv)
{
    if (argc == 3 && g_str_equal(argv[2], SANDBOX_INNER_FLAG))
        sandbox_run_inner();
    alarm(300);
    const struct CMUnitTest tests[] = {
        scratch_test(exits_and_signals_are_told_apart),
        scratch_test(no_child_outlives_the_command_or_a_kill),
        scratch_test(a_failure_to_start_is_an_error_and_leaves_nothing),
        scratch_test(a_pty_becomes_the_controlling_terminal),
        scratch_test(the_last_sandbox_out_removes_the_placeholders),
        scratch_test(a_placeholder_that_is_taken_away_ends_the_command),
        scratch_test(a_placeholder_that_was_filled_from_outside_stays),
        scratch_test(restrictions_hold_for_files_that_come_later),
        scratch_test(the_proxy_listener_is_the_whole_network),
        scratch_test(older_kernels_block_no_less),
        scratch_test(on_an_older_kernel_a_command_still_signals_its_own),
        scratch_test(without_landlock_the_backends_that_need_it_refuse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
