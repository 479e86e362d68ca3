#include "cli/check_options.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/run_options.h"

void check_options_clear(check_options *options)
{
    g_strfreev(options->targets);
    g_free(options->program);
    g_free(options->managed);
    run_plan_clear(&options->plan);
}

static void show_progress(const run *run)
{
    static size_t done;
    done++;
    fprintf(stderr, "%zu tries, %lld more in this round\033[K\r", done,
            (long long)json_integer_value(json_object_get(run->metadata, "cells")) -
                g_tree_nnodes(run->results));
}

struct check_request check_options_parse(check_options *options, const struct cli_usage *usage,
                                         int *argc, char ***argv)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry common[] = {
        { "target", 0, 0, texts, &options->targets,
          "This agent, not each that has settings; with a version, it is fetched from npm",
          "NAME[@VERSION]" },
        { "program", 0, 0, text, &options->program, "The agent's executable", "PATH" },
        { "project-only", 0, 0, G_OPTION_ARG_NONE, &options->project_only,
          "Leave out your own settings and this machine's managed ones", NULL },
        { "managed", 0, 0, text, &options->managed,
          "Take these as the administrator's settings; check tries each override against them",
          "FILE" },
        { "expose", 0, 0, texts, &options->plan.expose, "Let hooks read this file or folder too",
          "PATH" },
        { "jobs", 0, 0, G_OPTION_ARG_INT, &options->jobs,
          "Parallel workers (default: by the number of processors)", "N" },
    };
    options->jobs = INT_MIN;
    run_options_parse_with(usage, common, G_N_ELEMENTS(common), argc, argv);
    options->plan.workers = run_options_workers(usage, options->jobs);
    options->plan.rounds = 1;
    options->plan.only_observes = true;
    options->plan.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    return (struct check_request){ ".",
                                   (const char *const *)options->targets,
                                   options->program,
                                   { options->project_only, options->managed },
                                   .plan = &options->plan };
}

void check_options_finish(const check_options *options)
{
    if (options->plan.progress)
        fputs("\033[K", stderr);
}
