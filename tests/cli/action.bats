#!/usr/bin/env bats
# The scripts of the GitHub action, with the runner's files and variables stood in for.
# shellcheck disable=SC2030,SC2031 # each test sets its own variables
load common
load targets

JUDGE=$ROOT/ci/action/judge

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PERMATRIX GITHUB_STEP_SUMMARY=$PWD/summary.md GITHUB_OUTPUT=$PWD/outputs GITHUB_PATH=$PWD/path
    export RUNNER_TEMP=$PWD GIT_CONFIG_GLOBAL=$PWD/gitconfig
    printf '[user]\nname = A\nemail = a@a.test\n[init]\ndefaultBranch = main\n' >gitconfig
}

commit() {
    git -C origin commit --quiet --allow-empty --message "$1"
    git -C origin rev-parse HEAD
}

# A shallow checkout of GitHub's trial merge, whose base has moved on since the event named it.
# In place of permatrix is a script that notes its words, and leaves what `check` would.
pull_request() {
    git init --quiet origin
    BASE=$(commit named)
    git -C origin switch --quiet --create change
    change=$(commit change)
    git -C origin switch --quiet main
    moved=$(commit moved)
    git -C origin switch --quiet --create trial
    git -C origin merge --quiet --no-edit change
    git clone --quiet --depth 1 "file://$PWD/origin" checkout
    cat >recorder <<'END'
#!/bin/bash
echo "$*" >../words
echo '::error::from a settings file'
[[ ${STATUS:-0} == 2 ]] || { mkdir -p "$3" && echo findings | tee "$3"/check.{md,sarif}; }
exit "${STATUS:-0}"
END
    chmod +x recorder
    export PERMATRIX=$PWD/recorder COMMAND=check TARGET=claude-code@2.1.358 OUT=out BASE GITHUB_EVENT_NAME=pull_request
    cd checkout || return
    GITHUB_SHA=$(git rev-parse HEAD)
    export GITHUB_SHA
}

# compared_with COMMIT: the last check was given it, and the checkout now has it.
compared_with() {
    contains "$(cat ../words)" "--against $1 "
    git cat-file -e "$1"
}

@test "check compares a pull request with what it would be merged into, and fetches that" {
    pull_request
    run -0 "$JUDGE"
    compared_with "$moved"
    GITHUB_EVENT_NAME=merge_group run -0 "$JUDGE"
    compared_with "$BASE"
    AGAINST=origin/change run -0 "$JUDGE"
    compared_with "$change"
    git switch --quiet --detach "$change"
    run -0 "$JUDGE"
    compared_with "$BASE"
    BASE='' GITHUB_EVENT_NAME=push DIRECTORY=. EXPECT='my file' LEVEL=warning run -0 "$JUDGE"
    contains "$output" "checked but not compared"
    same "$(cat ../words)" "check --out out --target claude-code@2.1.358 --expect my file --level warning -- ."
}

@test "check posts its summary whatever it found, and offers SARIF only if it finished" {
    pull_request
    for row in "1 findings sarif=out/check.sarif agent=claude-code" "2" "3 findings"; do
        truncate --size 0 "$GITHUB_STEP_SUMMARY" "$GITHUB_OUTPUT"
        STATUS=${row%% *} run "$JUDGE"
        same "$({ echo "$status" && cat "$GITHUB_STEP_SUMMARY" "$GITHUB_OUTPUT"; } | xargs)" "$row"
    done
    same "${lines[0]/stop-commands::/}::" "${lines[-1]}"
}

# forbidding FOLDER: a repository whose one commit forbids a command to Codex and the engine.
forbidding() {
    git init --quiet "$1"
    mkdir -p "$1/.codex/rules"
    echo 'prefix_rule(["deploy", "now"], "forbidden")' >"$1/.codex/rules/team.rules"
    git -C "$1" add --all
    git -C "$1" commit --quiet --message forbid
}

@test "a pull request that deletes a rule fails the real check, in the summary and in SARIF" {
    forbidding origin
    BASE=$(git -C origin rev-parse HEAD)
    commit harmless
    git clone --quiet --depth 1 "file://$PWD/origin" checkout
    export COMMAND=check TARGET=engine DIRECTORY=checkout OUT=out BASE GITHUB_SHA=other GITHUB_EVENT_NAME=pull_request
    run -0 "$JUDGE"
    echo '# Nothing is forbidden.' >checkout/.codex/rules/team.rules
    run -1 "$JUDGE"
    contains "$(cat summary.md)" loosened
    contains "$(jq -r '.runs[0].results[].ruleId' "$(sed -n 's/^sarif=//p' outputs | tail -n 1)")" loosened
}

@test "the example for pre-commit stops a commit that deletes a rule, and no other" {
    forbidding project
    mkdir bin
    ln -s "$PERMATRIX" bin/permatrix
    sed -n '1s,.*,#!/bin/sh,p; s/^ *entry: \(.*\)/\1 --target engine/p' "$ROOT/docs/examples/pre-commit-config.yaml" |
        install /dev/stdin project/.git/hooks/pre-commit
    cd project
    touch harmless
    git add harmless
    PATH=$BATS_TEST_TMPDIR/bin:$PATH run -0 git commit --message harmless
    git rm --quiet -r .codex
    PATH=$BATS_TEST_TMPDIR/bin:$PATH run -1 git commit --all --message loosen
    contains "$output" "[loosened]"
    same "$(git status --porcelain)" "D  .codex/rules/team.rules"
}

@test "nothing is judged after an input that is empty, misplaced or wrong" {
    pull_request
    while IFS='|' read -r setting cause; do
        run -2 env "$setting" "$JUDGE"
        contains "$output" "$cause"
        [ ! -e ../words ]
    done <<'END'
TARGET=|'target' is empty
OUT=|'out' is empty
COMMAND=|Write check or run
COMMAND=exit|Write check or run
ONLY=matrix/*|'only' does not go with 'command: check'
AGAINST=nowhere|Cannot fetch 'nowhere'
AGAINST=--dry-run|Cannot fetch '--dry-run'
GITHUB_EVENT_NAME=pull_request_target|the checkout is the base itself
END
    COMMAND=run AGAINST=main run -2 "$JUDGE"
    contains "$output" "'against' does not go with 'command: run'"
}

@test "the action passes every one of its inputs to a script that reads it" {
    while read -r input; do
        grep -qF "${input^^}: \${{ inputs.$input }}" "$ROOT/ci/action/action.yml"
        grep -qE "[$]\{?${input^^}\b" "$ROOT"/ci/action/{judge,prepare}
    done < <(sed -n '/^inputs:/,/^outputs:/ s/^  \([a-z]*\):$/\1/p' "$ROOT/ci/action/action.yml" | tee inputs)
    contains "$(xargs <inputs)" "command target"
}

@test "a build is made once for each source, and not at all for an archive" {
    mkdir -p source/ci/action ready/bin
    cp "$ROOT/ci/action/prepare" source/ci/action
    printf '#!/bin/sh\necho "$*" >>"%s/installed"\n' "$PWD" | install /dev/stdin source/ci/bootstrap
    # shellcheck disable=SC2016 # for make
    printf 'install:\n\tmkdir -p build && date +%%N >build/made && install -D /dev/null "$$PREFIX/bin/permatrix"\n' >source/Makefile
    steps() {
        : >installed
        source/ci/action/prepare name
        PREFIX=$(sed -n '$s/^prefix=//p' outputs) source/ci/action/prepare install >/dev/null
        [ -x "$(tail -n 1 path)/permatrix" ] && paste -sd, installed
    }
    same "$(steps)" "install build,install run agents"
    same "$(steps)" "install run agents"
    touch source/new.c
    same "$(steps)" "install build,install run agents"
    install /dev/null ready/bin/permatrix
    tar -czf 'my archive' ready
    same "$(ARCHIVE='my archive' steps)" "install run agents"
    ARCHIVE=missing run -1 source/ci/action/prepare name
}

@test "the action's script runs shards, merges them and posts the summary" {
    mkdir 'my cases'
    cat >'my cases/one.toml' <<END
suite = "one"
axes = ["mode"]
scenario = { command = "true", thread.approvalPolicy = "never" }
row = [{ reason = "Wrong on purpose where there is no sandbox.", expect = { attempts = ["confined"], ends = "done" } }]
END
    for shard in 1 2; do
        TARGET=engine SUITES=one CASES='my cases' SHARD=$shard/2 OUT=shards/$shard run -1 "$JUDGE"
    done
    MERGE=shards OUT=results BASELINE=known.toml run -2 "$JUDGE"
    contains "$output" "'baseline' does not go with"
    MERGE=shards OUT=results run -1 "$JUDGE"
    contains "$(cat summary.md)" "3 passed, 2 failed (2 looser), of 5 cells"
    contains "$(cat results.html)" "Wrong on purpose"
}

@test "the action's script takes lists on several lines, and tests nothing without a target" {
    export OUT=out SUITES=$'matrix\r\nhosts\n' ONLY=$'matrix/never/read-only/{read,write-outside}/none/*\r\n hosts/healthy/never/read-only/*\n'
    TARGET='' run -2 "$JUDGE"
    contains "$output" "'target' is empty"
    [ ! -e out ]
    TARGET=engine run -0 "$JUDGE"
    same "$(verdicts out)" "3 pass"
}
