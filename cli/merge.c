#include "cli/commands.h"
#include "cli/judging.h"
#include "matrix/results/shards.h"
#include "reports/terminal.h"

int command_merge(int argc, char **argv)
{
    g_auto(judging) judging = { .no_baseline = TRUE }; /* the shards have applied theirs */
    const GOptionEntry options[] = {
        { "out", 0, 0, G_OPTION_ARG_FILENAME, &judging.out, "Write the merged results there",
          "DIR" },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "DIR...",
        .summary = "Join the shards of one run, and judge it as a whole.",
        .example = "permatrix run --shard 1/2 --out shard-1\n"
                   "permatrix run --shard 2/2 --out shard-2\n"
                   "permatrix merge --out results shard-1 shard-2",
        .options = options,
    };
    cli_parse(&usage, &argc, &argv);
    if (argc < 2)
        return cli_fail(STATUS_BAD_INPUT, "name the folder of each shard");

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) shards = record_load_all((const char *const *)argv + 1, &error);
    if (shards)
        judging.record = shards_merge((record *const *)shards->pdata, (const char *const *)argv + 1,
                                      shards->len, &error);
    if (judging.record)
        json_object_set_new(judging.record->facts, "complete", json_false());
    if (!judging.record || (judging.out && !record_attach(judging.record, judging.out, &error)))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    return judging_end(&judging, terminal_render, NULL);
}
