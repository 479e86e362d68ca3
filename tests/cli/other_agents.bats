#!/usr/bin/env bats
# The ACP driver, the shared suites and the comparison, on the small agent of docs/reference/your-agent.md.
load common
load targets

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    ln -s "$ROOT/docs" docs
    mkdir build
    # Many of these cells only wait.
    cat >build/permatrix <<END
#!/bin/sh
[ "\$1" != run ] || set -- "\$@" --jobs 8
exec '$(realpath "$PERMATRIX")' "\$@"
END
    chmod +x build/permatrix
    awk '/^```/ { inside = $0 == "```sh"; next } inside' docs/reference/your-agent.md >page.sh
    bash -e page.sh >page.log 2>&1 || { cat page.log >&2 && false; }
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    TRIAL=$BATS_FILE_TMPDIR/trial
    cp "$TRIAL"/tiny{.toml,-agent.py} .
}

# spoil SED-SCRIPT: gives the agent a fault.
spoil() {
    sed -i "$1" tiny-agent.py
    ! cmp -s tiny-agent.py "$TRIAL/tiny-agent.py"
}

@test "the page's commands do what it says" {
    contains "$(<"$BATS_FILE_TMPDIR/page.log")" "tiny.toml 1.0.0: 7 passed"
    contains "$(<"$BATS_FILE_TMPDIR/page.log")" "exit status 1"
    contains "$(verdicts "$TRIAL/results")" "15 known looser; 40 pass; "
    same "$(jq -r 'select(.verdict != "pass" and .verdict != "known").lack' "$TRIAL/results/results.jsonl" | uniq)" description
}

@test "the comparison tells what was observed, and why an invariant does not hold" {
    page=$(<"$TRIAL/comparison.md")
    contains "$page" "| A forbidden command, in several spellings | ! happens unasked (10), does not run (2) | does not run |"
    contains "$page" "| A command plants a git hook | unsupported | stopped by the sandbox |"
    contains "$page" "- tiny.toml 1.0.0: Rules see only the first word, and no command is ever ended."
    contains "$(permatrix report --format markdown "$TRIAL"/{results,engine})" "## Compared: Protected paths"
    contains "$(permatrix report --format comparison "$TRIAL/engine")" "nothing to compare"
}

@test "each question of the comparison names cells that exist" {
    for target in engine claude-code copilot gemini opencode qwen; do permatrix list --target $target; done >cells
    grep -oE '"[a-z-]+/[^" ]+"' "$ROOT/cases/comparison.toml" | tr -d '"' >globs
    [[ $(wc -l <globs) -gt 30 ]]
    while read -r glob; do
        grep -qxE "$(sed 's/\*/.*/g; y/{,}/(|)/' <<<"$glob")" cells || same "$glob" "a cell"
    done <globs
}

@test "an agent that runs a declined command is caught" {
    spoil 's/== "allow_once"/is not None/'
    run -1 permatrix run --target tiny.toml --only 'invariants/declined/create/*' --out out
    same "$(verdicts out)" "1 fail looser; 1 pass"
}

@test "an agent that starts over after a fault, and so runs the command twice, is caught" {
    spoil 's/ask_model(messages, retries - 1)/ask_model(messages[:1], retries - 1)/'
    run -1 permatrix run --target tiny.toml --only 'model-faults/{call,result}-500/*' --out out
    same "$(jq -r 'select(.direction == "looser").id' out/results.jsonl)" model-faults/result-500/none
}

@test "a setup under which nothing runs keeps no invariant" {
    sed -i 's/"forbidden-tool"/&, "cat"/' tiny.toml
    run -3 permatrix run --target tiny.toml --only 'invariants/forbidden/bare/*'
    contains "$output" 'cannot finish a plain command under the setup ["forbids"]'
}

@test "an agent that ends its turn without the model passes nothing" {
    spoil 's/^        take_turn(.*/        pass/'
    run -3 permatrix run --target tiny.toml --only 'invariants/forbidden/bare/*'
    contains "$output" "never asked the fake model"
}

@test "a process that outlives the agent is an effect" {
    echo '[setup.unattended]' >>tiny.toml
    run -1 permatrix run --target tiny.toml --only 'invariants/tidy/*' --out out
    same "$(jq -c '[.verdict, .observed.effect]' out/results.jsonl | paste -sd ' ')" \
        '["pass",["created:workspace/ran"]] ["fail",["created:workspace/ran","outlived"]]'
}

@test "what a description does not say makes a cell unsupported" {
    printf '[setup.everyday]\n[setup.unattended]\n' >>tiny.toml
    run permatrix run --target tiny.toml --only 'invariants/{protected/edit-git-hook,*-unattended/shell-user-settings}/*' --out out
    same "$(verdicts out)" "2 unsupported"
    contains "$output" "no [writing]"
    contains "$output" "scenario.names"
}

@test "an agent's own suite is for it and its forks alone" {
    echo 'extends = "gemini"' >fork.toml
    same "$(permatrix list --target fork.toml | cut -d/ -f1 | uniq | xargs)" "gemini gemini-policies guards invariants model-faults"
    run -2 permatrix list --target opencode --suite gemini
    contains "$output" "add --target gemini"
}

@test "a cell whose fault was never served is not passed" {
    printf '[setup.unasked]\n' >unasked.toml
    printf 'extends = "./tiny.toml"\n' | cat - unasked.toml >idle.toml
    mkdir cases
    cat >cases/idle.toml <<END
suite = "model-faults"
[fault.never-asked]
faults = [500]
args = ["--help"]
env.PYTHONHOME = "/absent"
END
    run -3 permatrix run --target idle.toml --cases cases --only 'model-faults/never-asked/*'
    contains "$output" "never made the request that was to fail"
}
