#include "cli/commands.h"
#include "cli/execution.h"
#include "matrix/results/shards.h"
#include "reports/terminal.h"

enum {
    REPEAT_MAX = 1000
};

int command_run(int argc, char **argv)
{
    g_auto(choice) choice = { 0 };
    g_auto(judging) judging = { 0 };
    g_autofree char *shard_text = NULL;
    int rounds = 1;
    const GOptionEntry options[] = {
        CHOICE_OPTIONS(&choice),
        EXECUTION_OPTIONS(&choice),
        { "shard", 0, 0, G_OPTION_ARG_FILENAME, &shard_text,
          "Run the Ith of N even parts, counting from 1; see 'merge'", "I/N" },
        { "repeat", 0, 0, G_OPTION_ARG_INT, &rounds,
          "Run each cell N times; one whose outcome varies is flaky", "N" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .summary =
            "Run cells on a target, each for real, and compare what happens with the tables.",
        .example = "permatrix run --suite matrix\n"
                   "permatrix run --target codex@0.177.4 --only 'matrix/never/*' --out results",
        .options = options,
    };
    judging_parse(&judging, &usage, &argc, &argv);
    if (rounds < 1 || rounds > REPEAT_MAX)
        return cli_fail(STATUS_BAD_INPUT, "--repeat must be from 1 to %d", REPEAT_MAX);

    g_autoptr(GError) error = NULL;
    struct shard shard = { 0 };
    if ((shard_text && !shard_parse(shard_text, &shard, &error)) ||
        !choice_load(&choice, (const char *const *)judging.only, &error))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    g_autoptr(GPtrArray) selected = execution_select(&choice, &judging, &error);
    if (!selected)
        return cli_fail(STATUS_UNJUDGED, "%s", error->message);

    json_t *facts = json_object();
    g_autoptr(GPtrArray) cells =
        shard_text ? shard_take(shard, selected, facts) : g_ptr_array_ref(selected);
    if (!execution_run(&choice, &judging, cells, facts, (size_t)rounds, &error) && !judging.record)
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    return judging_end(&judging, terminal_render, error);
}
