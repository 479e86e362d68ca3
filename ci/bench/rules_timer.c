/* rules_timer RULES < SCRIPT: the median microseconds of one decision on a loaded policy. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/file.h"
#include "core/gate/gate.h"
#include "core/rules/load.h"

enum {
    BATCHES = 9,
    BYTES_PER_BATCH = 100000
};

static double cpu_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare_times(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ruleset) rules = ruleset_new();
    g_autoptr(GString) script = file_read_bounded("/dev/stdin", GATE_MAX_SCRIPT_BYTES, &error);
    if (!script || argc != 2 || !ruleset_load_file(rules, argv[1], &error)) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: rules_timer RULES < SCRIPT");
        return 2;
    }
    g_autoptr(permission_profile) profile = profile_new(PROFILE_WORKSPACE);
    profile_add_workspace_root(profile, "/home/user/project");
    const struct gate_context context = {
        .policy.kind = APPROVAL_ON_REQUEST,
        .rules = rules,
        .profile = profile,
        .search_path = "/home/user/.local/bin:/usr/local/bin:/usr/bin:/bin",
        .allow_login_shell = true,
    };
    const struct gate_request request = { "/bin/bash", script->str, .cwd = "/home/user/project" };

    size_t decisions = 1 + BYTES_PER_BATCH / (script->len + 1);
    double times_us[BATCHES];
    for (size_t batch = 0; batch < BATCHES; batch++) {
        double start_us = cpu_time_us();
        for (size_t i = 0; i < decisions; i++)
            gate_verdict_free(gate_decide(&context, &request));
        times_us[batch] = (cpu_time_us() - start_us) / (double)decisions;
    }
    qsort(times_us, BATCHES, sizeof *times_us, compare_times);
    printf("%f\n", times_us[BATCHES / 2]);
    return 0;
}
