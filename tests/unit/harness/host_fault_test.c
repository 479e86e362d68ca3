#include "tests/unit/support.h"

#include <string.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "harness/world/linux/host_fault.h"
#include "harness/world/platform.h"
#include "harness/world/world.h"
#include "matrix/suite/layer.h"

static const char *const environment[] = { "PATH=/usr/local/bin:/usr/bin:/bin", NULL };

/* NULL if all is well. A start succeeds only with the fault proved to be in force. */
static const char *try_fault(const char *name)
{
    const struct process_spec spec = {
        .argv = (const char *const[]){ "/bin/true", NULL },
        .environment = environment,
        .folder = "/",
        .stdio = { -1, -1, -1 },
        .faults = (const char *const[]){ name, NULL },
        .own_user_namespace = true,
    };
    if (host_fault_is_in_force(name))
        return "its proof holds on a good host";
    GError *error = NULL;
    pid_t pid = process_start(&spec, &error);
    int status = -1;
    if (pid < 0)
        return error->message;
    if (waitpid(pid, &status, 0) != pid || status != 0)
        return "the process did not run as our child";
    return host_fault_is_in_force(name) ? "the world has kept the fault" : NULL;
}

static void report_on_fault(const struct world *world, const void *name)
{
    g_setenv("PATH", strchr(environment[0], '=') + 1, TRUE);
    const char *failure = try_fault(name);
    const char *text = failure ? failure : "well";
    fd_write_all(world->channel, text, strlen(text));
}

static void assert_report(const char *name, const char *fragment)
{
    g_autoptr(GError) error = NULL;
    const struct world_spec spec = { .kind = WORLD_ISOLATED };
    g_autoptr(world_handle) world = world_start(&spec, report_on_fault, name, &error);
    assert_no_error(error);
    char text[512] = "";
    assert_true(read(world->channel, text, sizeof text - 1) > 0);
    assert_contains(name, text, fragment);
}

static void each_fault_holds_for_the_started_process_alone(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; layer_hosts[i]; i++)
        assert_report(layer_hosts[i], "well");
}

static void nothing_starts_on_a_host_that_cannot_be_simulated(void **state G_GNUC_UNUSED)
{
    assert_report("flooded", "cannot simulate the host 'flooded': there is no fault");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_holds_for_the_started_process_alone),
        cmocka_unit_test(nothing_starts_on_a_host_that_cannot_be_simulated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
