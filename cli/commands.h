/* The subcommands. Each is a function in a file of its name, and has an audience in main.c. */
#pragma once

/* clang-format off */
#define COMMANDS(COMMAND) \
    COMMAND("check", command_check, "try your settings on your real agent, and report what does not hold") \
    COMMAND("try", command_try, "try one action under your settings, and say which line decides it") \
    COMMAND("run", command_run, "run the suites on an agent, and judge each cell") \
    COMMAND("probe", command_probe, "find which guarantees a sandbox keeps") \
    COMMAND("list", command_list, "print the cells") \
    COMMAND("report", command_report, "print results as HTML, Markdown or JUnit") \
    COMMAND("diff", command_diff, "say what changed between two runs") \
    COMMAND("bisect", command_bisect, "find the release or commit that changed a cell") \
    COMMAND("explore", command_explore, "search for faults with generated settings and calls") \
    COMMAND("baseline", command_baseline, "write or update a file of known deviations") \
    COMMAND("merge", command_merge, "join the shards of a run") \
    COMMAND("fake-model", command_fake_model, "serve a scripted model, to test an agent offline") \
    COMMAND("mcp-server", command_mcp_server, "serve a stub MCP server, which reports its calls") \
    COMMAND("install", command_install, "install a release of an agent into the cache") \
    COMMAND("doctor", command_doctor, "try each sandbox backend on this host") \
    COMMAND("app-server", command_app_server, "run the engine, speaking the protocol of codex app-server") \
    COMMAND("sandbox", command_sandbox, "run a command under a permission profile") \
    COMMAND("proxy", command_proxy, "run the network proxy, which decides by domain") \
    COMMAND("explain", command_explain, "show what each layer would make of a script") \
    COMMAND("audit", command_audit, "find the mistakes in your config.toml and rules") \
    COMMAND("execpolicy", command_execpolicy, "check which rules match a command, as Codex does") \
    COMMAND("apply-patch", command_apply_patch, "apply a patch as the engine does in its sandbox") \
    COMMAND("version", command_version, "print the version") \
    /* end of list */
/* clang-format on */

/* argv[0] is the subcommand's name; the result is the exit status. */
#define DECLARE_COMMAND(name, function, summary) int function(int argc, char **argv);
COMMANDS(DECLARE_COMMAND)
