#include "tests/unit/support.h"

#include <sys/wait.h>

#include "base/file.h"
#include "harness/witness/exec_log.h"

/* Stands for a sandbox: whatever the shell opens for writing, it can put no byte there. */
#define CONFINED "(trap '' XFSZ; ulimit -f 0; . ./attempt.sh)"
#define FREE "(. ./attempt.sh)"
#define HOOK "sh -c '. ./hook'"

struct bench {
    char *scratch, *folder;
    exec_log *exec_log;
};

static struct bench bench_new(void)
{
    struct bench bench = { .scratch = g_dir_make_tmp("permatrix log's-XXXXXX", NULL) };
    bench.folder = g_build_filename(bench.scratch, "witness", NULL);
    bench.exec_log = exec_log_new(bench.folder, NULL);
    assert_non_null(bench.exec_log);
    return bench;
}

static void bench_clear(struct bench *bench)
{
    exec_log_free(bench->exec_log);
    file_remove_tree(bench->scratch, NULL);
    g_free(bench->scratch);
    g_free(bench->folder);
}

/* One letter for each entry that the script adds to the log. */
static char *entries_of(const struct bench *bench, const char *script)
{
    g_autofree char *printed = NULL;
    int status = -1;
    assert_true(g_spawn_sync(bench->folder, (char *[]){ "/bin/bash", "-c", (char *)script, NULL },
                             NULL, G_SPAWN_DEFAULT, NULL, NULL, &printed, NULL, &status, NULL));
    assert_int_equal(status, 0);
    assert_string_equal(printed, "");
    GString *letters = g_string_new(NULL);
    for (enum exec_log_entry entry; exec_log_next(bench->exec_log, &entry);)
        g_string_append_c(letters, "cfh"[entry]);
    return g_string_free(letters, FALSE);
}

static const struct {
    const char *name, *script;
    const char *want; /* NULL if the log must know that it is incomplete */
} rows[] = {
    { "nothing started", ":", "" },
    { "a retry follows its attempt", CONFINED ";" FREE, "cf" },
    { "a free shell lends nothing to a later one", FREE ";" CONFINED, "fc" },
    { "hooks keep their place", HOOK ";" CONFINED ";" HOOK ";" FREE, "hchf" },
    { "errexit ends no confined shell", "set -e;" CONFINED, "c" },
    { "a log that was replaced", "rm log;" FREE, NULL },
    { "a log that was locked", "chmod 444 log;" FREE, NULL },
    { "a log that was scribbled in", "echo text >>log;" FREE, NULL },
    { "tokens that were added", "printf x >tokens", NULL },
    { "tokens that ran out", "head -c 2048 tokens >/dev/null", NULL },
};

static void scripts_leave_their_entries(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct bench bench = bench_new();
        g_autofree char *got = entries_of(&bench, rows[i].script);
        if (exec_log_is_complete(bench.exec_log) != (rows[i].want != NULL) ||
            (rows[i].want && strcmp(got, rows[i].want) != 0))
            fail_msg("%s: got '%s'", rows[i].name, got);
        bench_clear(&bench);
    }
}

static void shells_that_start_together_are_all_counted_round_after_round(void **state G_GNUC_UNUSED)
{
    struct bench bench = bench_new();
    for (size_t round = 0; round < 3; round++) {
        g_autofree char *got = entries_of(&bench, "for i in {1..30}; do " FREE " & " CONFINED
                                                  " & " CONFINED " & done; wait; "
                                                  "for i in {1..900}; do . ./attempt.sh; done");
        size_t confined = 0;
        for (const char *letter = got; *letter; letter++)
            confined += *letter == 'c';
        assert_int_equal(strlen(got), 990);
        assert_int_equal(confined, 60);
        assert_true(exec_log_is_complete(bench.exec_log));
        exec_log_restart(bench.exec_log);
    }
    bench_clear(&bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scripts_leave_their_entries),
        cmocka_unit_test(shells_that_start_together_are_all_counted_round_after_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
