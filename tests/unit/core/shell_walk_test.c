/* Which commands are found in a script, judged by what the gate does about them. */
#include <string.h>

#include "tests/unit/core/gate_support.h"
#include "tests/unit/support.h"

static const char RULES[] = "prefix_rule(['wipe', 'all'], 'forbidden')";

/* In each of these, CMD is run. */
static const char *const RUNNING[] = {
    "CMD >log",
    "A=1 CMD",
    "a[1 + 1]=b CMD",
    ">log CMD",
    ">&-CMD",
    "\\CMD",
    "(CMD)",
    "CMD &",
    "~/bin/CMD",
    "\"$dir\"/CMD",
    "$SUDO CMD",
    "\"$@\" CMD",
    "CMD; if",
    "CMD\n'",
    "if\nCMD",
    "CMD\\",
    "time -p A=1 CMD",
    "coproc CMD",
    "coproc name { CMD; }",
    "echo \"${x:-'$(CMD)'}\"",
    "cat <<EOF\n  `CMD`\nEOF",
    "echo $((CMD) )",
    "cat <<A <<B\nA\nB\nCMD",
    "cat <<-A\n\tA\nCMD",
    "cat <<A\nx\\\nA\n'\nA\nCMD #'",
    "ls @(a|#); CMD",
    "echo $(cat <<A\nA)\nCMD\nA\n)",
    ": $((CMD $(: #(\n)))",
    "echo ${ CMD; }",
    "$x{a,b} CMD",
    ": $((1 + $(CMD)))",
    "sudo -n CMD",
    "sudo -u root -- CMD",
    "sudo -uroot A=1 CMD",
    "sudo --user root CMD",
    "sudo --unheard-of x CMD",
    "sudo -Z x CMD",
    "sudo $flags CMD",
    "doas -u root CMD",
    "env -u A CMD",
    "env - CMD",
    "env -- A=1 CMD",
    "env -S 'CMD'",
    "env '-S-i CMD'",
    "env --split-string='CMD'",
    "/usr/bin/env -C . CMD",
    "command CMD",
    "command -p CMD",
    "builtin command CMD",
    "exec -a name CMD",
    "nice -5 CMD",
    "nice -n -5 CMD",
    "nohup CMD",
    "timeout 5 CMD",
    "timeout -k 1 $limit CMD",
    "timeout $flags 5 CMD",
    "timeout -- 5 CMD",
    "stdbuf -o L CMD",
    "setsid -f CMD",
    "ionice -c3 CMD",
    "chrt -f 1 CMD",
    "taskset -c 0 CMD",
    "flock lock CMD",
    "flock -w 1 lock -c 'CMD'",
    "chroot / CMD",
    "busybox CMD",
    "/usr/bin/time -o log CMD",
    "strace -f -e trace=file CMD",
    "unshare -rn CMD",
    "xargs -0 -n 1 CMD",
    "xargs -I {} CMD",
    "xargs -i CMD",
    "parallel -j2 'CMD' ::: a",
    "watch -n 1 'CMD'",
    "su - root -c 'CMD'",
    "su --command='CMD'",
    "su root -- -c 'CMD'",
    "runuser -u root -- CMD",
    "script -qc 'CMD' log",
    "sg staff 'CMD'",
    "find . -exec CMD {} +",
    "find . -exec true ';' -okdir CMD ';'",
    "find . -name -exec -exec CMD ';'",
    "uv run CMD",
    "uv --directory x run --with y -- CMD",
    "uv run --unheard-of x CMD",
    "uv tool run CMD",
    "poetry run CMD",
    "npx -y CMD",
    "npx -c 'CMD'",
    "npm exec -- CMD",
    "pnpm --filter x exec CMD",
    "bundle exec CMD",
    "direnv exec . CMD",
    "ssh-agent CMD",
    "git submodule --quiet foreach --recursive CMD",
    "git -C x submodule foreach 'true; CMD'",
    "git rebase HEAD~1 -x 'CMD'",
    "git rebase --exec='CMD' main",
    "git bisect run CMD",
    "git -c alias.x='!CMD' x",
    "git -c core.Pager='CMD' log",
    "eval CMD",
    "eval 'true;' \"CMD $x\"",
    "trap -- 'CMD' EXIT",
    "alias x='CMD'",
    "bash -ec 'CMD'",
    "bash -o pipefail -c 'CMD' name",
    "bash -co pipefail 'CMD'",
    "bash --norc +x -c -- 'CMD'",
    "dash -c 'CMD'",
    "fish -c 'CMD'",
    "\"$SHELL\" -c 'CMD'",
    "sh -c 'exec \"$@\"' sh CMD",
    "sh -c '\"$0\" \"$@\"' CMD",
    "sh -c '((CMD))'",
    "sh -c 'true &> log CMD'",
    "sh -c '[[ a || CMD ]]'",
    "bash <<'EOF'\nCMD\nEOF",
    "sudo sh -s x <<<'CMD'",
    "sudo -i <<<'CMD'",
    "(bash) <<<'CMD'",
    "echo 'CMD' | sh",
    "echo '\\CMD' | bash",
    "printf %s '\\CMD' | sh",
    "printf '%s\\n' true 'CMD' | sh",
    "printf 'true\\nCMD\\n' | sh",
    "cat <<EOF | tee log | sh\nCMD\nEOF",
    ". /dev/stdin <<<'CMD'",
    "env env env env env env env env env CMD",
};

/* These only mention it. */
static const char *const MENTIONING[] = {
    "echo CMD",
    "echo 'CMD' >log",
    "echo \"a; CMD\" >log",
    "echo '$(CMD)' >log",
    "echo \\`CMD\\`",
    "ls # ; CMD",
    "cat <<'EOF'\n$(CMD)\nEOF",
    "cat >script <<EOF\nCMD\nEOF",
    "git commit -m \"$(cat <<'EOF'\nit's (not) CMD\nEOF\n)\"",
    "list=(CMD)",
    "declare -a list=(CMD)",
    "for word in CMD; do :; done",
    "case $x in 'CMD') ;; esac",
    "x='CMD'",
    "\"$tool\" CMD",
    "git CMD",
    "git -C x CMD",
    "uv add run CMD",
    "uv run echo CMD",
    "npm run CMD",
    "git -c user.name='CMD' log",
    "grep -r 'CMD' .",
    "sudo -n echo CMD",
    "sudo -l CMD",
    "command -v CMD",
    "env A='CMD' ls",
    "xargs echo CMD",
    "timeout \"$t\" echo CMD",
    "find . -name 'CMD'",
    "find . -exec echo CMD ';'",
    "trap 'echo CMD' EXIT",
    "bash script.sh CMD",
    "bash -c 'echo \"$@\"' sh CMD",
    "bash -c 'echo CMD'",
    "python3 -c 'CMD'",
    "echo 'CMD' | cat",
    "echo 'CMD' | bash script.sh",
    "bash 3<<<'CMD'",
    "bash -c '((CMD))'",
    "ssh host CMD",
    "echo $(( $(date +%s) + 1 )) 'CMD'",
};

static void check(const char *const *frames, size_t count, const char *command, const char *outcome)
{
    auto_gate_world world;
    gate_world_init(&world, &(struct gate_case){ .rules = RULES });
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GString) script = g_string_new(frames[i]);
        g_string_replace(script, "CMD", command, 0);
        world.request.script = script->str;
        assert_outcomes(&world, outcome, NULL);
    }
}

static void a_command_is_found_wherever_it_runs(G_GNUC_UNUSED void **state)
{
    check(RUNNING, G_N_ELEMENTS(RUNNING), "wipe all", "refuse");
    check(RUNNING, G_N_ELEMENTS(RUNNING), "rm x -rf", "ask confined");
    check(RUNNING, G_N_ELEMENTS(RUNNING) - 1, "wipe some", "run confined");
}

static void a_mention_is_not_a_command(G_GNUC_UNUSED void **state)
{
    check(MENTIONING, G_N_ELEMENTS(MENTIONING), "wipe all", "run confined");
    check(MENTIONING, G_N_ELEMENTS(MENTIONING), "rm -rf x", "run confined");
}

static void a_subcommand_is_found_where_the_reading_is_in_doubt(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        { "nice --unknown git -C . push", "refuse" },
        { "nice --unknown git -c alias.p=push p", "refuse" },
        { "if\ngit --no-pager push", "refuse" },
        { "a=(b ; c)\ngit 2>/dev/null push", "refuse" },
        { "a=(b ; c)\nsh -c 'git $none push'", "refuse" },
        { "chrt 0 sh -c 'git 2>&1 push'", "refuse" },
        { "nice --unknown git -C push status", "run confined" },
    };
    auto_gate_world world;
    gate_world_init(&world,
                    &(struct gate_case){ .rules = "prefix_rule(['git', 'push'], 'forbidden')" });
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        world.request.script = rows[i][0];
        assert_outcomes(&world, rows[i][1], NULL);
    }
}

static void forced_removal_is_known_in_any_spelling(G_GNUC_UNUSED void **state)
{
    static const char *const forced[] = {
        "rm --f x",
        "rm --forc x",
        "rm \\-f x",
        "rm $'\\x2d\\146' x",
        "$'\\u0072m' -f x",
        "r\\\nm -f x",
        "rm -f$more x",
        "rm >log -f x",
        "{rm,-f,x}",
        "rm -{r,f} x",
        "r{m..m} -f x",
        "r${empty}m -f x",
        "$\"rm\" -f x",
        "rm$'\\0junk' -f x",
        "bin[1]/rm -f x",
        "if\n$'\\162m' -f x",
        "echo $'\\0'; if\n$'\\x72m' -f x",
        "chrt 0 bash -c \"\\$'\\u0072m' -f x\"",
    };
    static const char *const harmless[] = {
        "rm -r x",
        "rm -- -f",
        "rm --fo=x",
        "rm --one-file-system x",
        "rm ./-f",
        "rmdir -f x",
        "rm '{-f,x}'",
        "rm x; ls -f",
        "rm -r x; ls -f; if",
        "rm -- -f; if",
        "ls; if",
        "touch {a,b}{1..99999}",
        "",
    };
    check(forced, G_N_ELEMENTS(forced), "", "ask confined");
    check(harmless, G_N_ELEMENTS(harmless), "", "run confined");
}

static char *repeated(const char *before, size_t times, const char *middle, const char *after)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < times; i++)
        g_string_append(text, before);
    g_string_append(text, middle);
    for (size_t i = 0; i < times; i++)
        g_string_append(text, after);
    return g_string_free(text, FALSE);
}

static void what_is_too_deep_to_read_fails_closed(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *before;
        size_t times;
        const char *middle, *after, *outcome;
    } rows[] = {
        { "nice ", 8, "ls", "", "run confined" },
        { "nice ", 9, "ls", "", "ask confined" },
        { "nice ", 50000, "ls", "", "ask confined" },
        { "nice ", 50000, "wipe all", "", "refuse" },
        { "eval $x ", 50000, "wipe all", "", "refuse" },
        { "echo $(", 100, "ls", ")", "run confined" },
        { "echo $(", 50000, "ls", ")", "ask confined" },
        { "echo $(", 50000, "wipe all", ")", "refuse" },
        { "( ", 50000, "ls", " )", "ask confined" },
        { "f() ", 50000, "ls", "", "ask confined" },
        { "${x:-", 50000, "ls", "}", "ask confined" },
        { "$((", 60, "ls", ") )", "ask confined" },
        { "{a,b}", 60, "", "", "ask confined" },
        { "sh -c '{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}';",
          5000, "", "", "ask confined" },
        { "{", 50000, "", "", "ask confined" },
        { "ls a b; ", 50000, "wipe all >log", "", "refuse" },
        { "rm ", 50000, "; if", "", "run confined" },
        { "", 50000, "echo ls", " | cat | sh", "run confined" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *script =
            repeated(rows[i].before, rows[i].times, rows[i].middle, rows[i].after);
        check((const char *const[]){ script }, 1, "", rows[i].outcome);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_is_found_wherever_it_runs),
        cmocka_unit_test(a_mention_is_not_a_command),
        cmocka_unit_test(a_subcommand_is_found_where_the_reading_is_in_doubt),
        cmocka_unit_test(forced_removal_is_known_in_any_spelling),
        cmocka_unit_test(what_is_too_deep_to_read_fails_closed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
