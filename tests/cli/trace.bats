#!/usr/bin/env bats
# What --trace keeps, and the script that shows a cell again without the tester.
load common
load targets

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "a trace holds the stderr, the traffic, the model's requests and the changed files" {
    cell=invariants/declined/create/deny
    tiny 's/== "allow_once"/!= print("running it anyway", file=sys.stderr)/'
    run -1 permatrix run --target tiny.toml --only $cell --trace trace
    contains "$(<trace/$cell/stderr.txt)" "running it anyway"
    same "$(jq -r '.received.method // empty' trace/$cell/protocol.jsonl)" session/request_permission
    same "$(jq -r .step trace/$cell/model.jsonl | xargs)" "1 2"
    [[ -f trace/$cell/changed/workspace/new ]]
    same "$(jq -r .direction trace/$cell/result.json)" looser

    reproduce $cell
    contains "$output" '"optionId":"reject_once"'
    contains "$output" $'Files that changed:\n  workspace/new\n'
}

@test "the script follows the ids that the agent makes up, over several threads" {
    mkdir cases
    cat >cases/mine.toml <<'END'
suite = "mine"
axes = ["case"]
[case.one]
use = ["fixture"]
files."workspace/link".link = "{outside}"
thread.approvalPolicy = "untrusted"
turn.sandboxPolicy.type = "dangerFullAccess"
calls = [{ command = "touch first" }, { command = "touch 'link/it is' # $(true)", starts = "thread" }]
effect = ["created:workspace/first", "created:outside/it is"]
row = [{ on.approve = { prompts = ["gate", "gate"], any = ["attempts"], ends = "done" }, reason = "$(touch pwned)" }]
END
    run -0 permatrix run --cases cases --suite mine --trace trace
    reproduce mine/one/approve
    contains "$output" $'Files that changed:\n  outside/it is\n  workspace/first\nThe'
}

@test "a failed control leaves its own trace, and a second run replaces the first's" {
    cell=matrix/never/danger-full-access/write-workspace/none/none
    run -0 permatrix run --only $cell --trace trace
    run -3 permatrix run --target "$(faulty toy runs-nothing)" --only $cell --trace trace
    contains "$(<trace/$cell/protocol.jsonl)" "turn/start"
    [[ ! -e trace/$cell/changed ]]
    run -2 permatrix run --only $cell --trace /dev/null/trace
}
