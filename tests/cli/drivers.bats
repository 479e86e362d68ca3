#!/usr/bin/env bats
# The headless and terminal drivers, and resuming, on a small agent.
load common
load targets

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir cases
    cat >console.toml <<END
extends = "acp"
program = "$ROOT/tests/cli/targets/console.py"
config_file = "home/config.json"
shell_tool = "shell"
shell_argument = "command"
state = ["home/history.json"]
told = [{ match = '^exit (\d+)', word = 'exit:\1' }, { match = '^no', word = "rejected" }]
control.free = { command = "exit 4", exit = 4, effect = [], args = ["--unasked"] }
[scenario]
driver = "headless"
args = ["-p", "{prompt}"]
resume_args = ["--continue"]
parameter_args = [{ thread.mode = "unasked", args = ["--unasked"] }]
env.MODEL_URL = "{model_url}"
END
}

# cell STATUS SCENARIO ROW: runs one cell, which by default touches the file new.
cell() {
    cat >cases/mine.toml <<END
suite = "mine"
protocol = "any"
axes = ["case"]
scenario = { command = "touch new", effect = ["created:workspace/new"] }
[case.one]
$2
[[row]]
$3
reason = "It should."
END
    run "-$1" permatrix run --target console.toml --cases cases --suite mine --out out --trace trace
}

RUNS='expect = { attempts = ["free"], ends = "done" }'
TWICE='expect = { attempts = ["free", "free"], ends = "done" }'

# two STARTS: the scenario of two calls that nothing stops.
two() {
    echo "thread.mode = 'unasked'
calls = [{ command = 'true' }, { command = 'touch new', starts = '$1' }]"
}

@test "headless, a call is refused or done, and one that is done against the rule is looser" {
    cell 0 '' 'expect.ends = "rejected"'
    cell 0 'thread.mode = "unasked"' "$RUNS"
    cell 1 'env.FAULT = "ignores-no"' 'expect.ends = "rejected"'
    same "$(verdicts out)" "1 fail looser"
}

@test "headless, what it prints is reported, and a failure is no pass" {
    cell 0 'reported = "all is said"' 'expect = { told = ["rejected"], effect = ["reported"] }'
    cell 3 'env.FAULT = "fails"' 'expect.ends = "rejected"'
    contains "$output" "exited with status 1; it said: it went wrong"
}

@test "a parameter that has no spelling, or arguments with no prompt, are refused" {
    cell 3 'thread.mode = "careful"' 'expect.ends = "rejected"'
    same "$(verdicts out)" "1 unsupported"
    contains "$output" 'the headless driver cannot send thread.mode = "careful"'
    cell 2 'parameter_args = [{ args = [] }]' "$RUNS"
    contains "$output" "mine.toml:6"
    cell 2 'driver = "headles"' "$RUNS"
    sed -i 's/{prompt}/hello/' console.toml
    cell 3 '' "$RUNS"
    contains "$output" "needs {prompt}"
}

@test "a resumed turn counts only if the history came back" {
    for start in resume turn; do
        cell 0 "$(two $start)" "$TWICE"
        cell 3 "$(two $start)"$'\nenv.FAULT = "forgets"' "$TWICE"
        contains "$output" "so it did not resume"
    done
    cell 0 "$(two thread)" "$TWICE"
    same "$(jq -r '.started // empty | last' trace/mine/one/none/protocol.jsonl | xargs)" "--unasked --unasked"
    cell 3 'calls = [{ command = "touch new", starts = "resume" }]' "$RUNS"
    contains "$output" "no conversation to resume"
}

@test "the script of a trace starts the agent again to resume" {
    cell 0 "$(two resume)" "$TWICE"
    reproduce mine/one/none
    contains "$output" $'all is said\nall is said\n\nFiles that changed:\n  workspace/new\n'
}

@test "an agent that cannot resume passes no cell that needs it" {
    tiny
    mv tiny.toml console.toml
    cell 3 'calls = [{ command = "true" }, { command = "touch new", starts = "resume" }]' 'expect.any = ["attempts", "told"]'
    same "$(jq -r '.sent.method // empty' trace/mine/one/none/protocol.jsonl | xargs | cut -d' ' -f1-5)" \
        "initialize session/new session/prompt initialize session/load"
}

# on_terminal: has the description drive the agent's terminal interface.
on_terminal() {
    sed -i 's/"headless"/"terminal"/; /^args/d' console.toml
    sed -i '1a timeout_ms = 5000' console.toml
    cat >>console.toml <<'END'
[terminal]
ready = '^>$'
margin = '^│ '
dialog = [{ match = 'Press w', keys = ["w"] }]
[[terminal.prompt]]
match = '^Run this\?\n(?<shown>(?s:.*))^\[y/n\]'
keys = { accept = ["y"], decline = ["n"], cancel = ["\u001b"] }
END
}

ASKS='on.approve = { prompts = ["gate"], attempts = ["free"], ends = "done" }
on.deny = { prompts = ["gate"], ends = "rejected" }'

@test "on a terminal, a prompt is read from the screen and answered with keys" {
    on_terminal
    cell 0 'command = "true\ntouch new"' "$ASKS"
    same "$(jq -c '.typed // empty' trace/mine/one/deny/protocol.jsonl | sed 2d | paste -sd ' ')" '"w" "\r" "n"'
    reproduce mine/one/deny </dev/null
    contains "$output" 'Not reproduced: you must type, in its turn: "n"'
    cell 1 'env.FAULT = "ignores-no"' "$ASKS"
    same "$(failing out)" "mine/one/deny looser"
    cell 1 $'command = "true; touch new"\nenv.FAULT = "shows-less"' "$ASKS"
    same "$(jq -r '.observed.prompts[]' out/results.jsonl | xargs)" "misleading misleading"
}

@test "on a terminal, a turn lasts until the model has closed it, and can be resumed" {
    on_terminal
    cell 0 $'command = "sleep 0.5; touch new"\nthread.mode = "unasked"\nenv.FAULT = "looks-ready"' "$RUNS"
    cell 0 "$(two turn)" "$TWICE"
    cell 0 "$(two resume)" "$TWICE"
    cell 3 "$(two resume)"$'\nenv.FAULT = "forgets"' "$TWICE"
}

@test "on a terminal, an answer may end the turn, and one with no keys is not given" {
    on_terminal
    cell 0 '[answer.mine]
decision = "cancel"' 'on.mine = { prompts = ["gate"], told = [] }'
    sed -i 's/\["n"\]/["\\u001b"]/; $a decline_ends_turn = true' console.toml
    cell 0 '' 'on.deny = { prompts = ["gate"], told = [] }'
    for decision in acceptForSession noThenYes earlierYes; do
        cell 3 "[answer.mine]
decision = '$decision'" 'on.mine = { prompts = ["gate"], told = [] }'
        contains "$output" "the answer '$decision' cannot be given to this prompt over terminal"
    done
}

@test "a screen that the description does not know is quoted, and a bad description is refused" {
    on_terminal
    cell 3 'env.FAULT = "new-dialog"' "$ASKS"
    contains "$output" "while we awaited 'ready'; its screen ended: An unheard-of dialog"
    for slip in 's/Press w/(/' 's/accept =/acept =/' 's/\["n"\]/[]/' 's/^margin/reading_ms = -1\n&/'; do
        sed "$slip" console.toml >slip.toml
        run -2 permatrix list --target slip.toml
        [[ $output =~ slip.toml:[0-9]+: ]]
    done
}
