#include "cli/commands.h"
#include "cli/run_options.h"
#include "matrix/results/shards.h"

int command_merge(int argc, char **argv)
{
    g_autofree char *out = NULL;
    const GOptionEntry options[] = {
        { "out", 0, 0, G_OPTION_ARG_FILENAME, &out, "Write the merged results there", "DIR" },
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
    run_options_outdate(&usage, argc, argv);
    cli_parse(&usage, &argc, &argv);
    if (argc < 2)
        return cli_fail(STATUS_BAD_INPUT, "name the folder of each shard");

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) shards = run_load_all((const char *const *)argv + 1, &error);
    g_autoptr(run) merged = shards
                                ? shards_merge((run *const *)shards->pdata,
                                               (const char *const *)argv + 1, shards->len, &error)
                                : NULL;
    if (!merged || (out && !run_attach(merged, out, &error)))
        return cli_fail(STATUS_BAD_INPUT, "%s", error->message);
    json_object_set_new(merged->metadata, "complete", json_true());
    return run_options_finish(merged, NULL);
}
