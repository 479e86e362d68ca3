#!/usr/bin/env bats
# The suites on real releases of Codex: every cell, or under CI=true the matrix and a fifth of the rest.
load ../cli/common
load ../cli/targets

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "Codex 0.177.4 passes the whole matrix" {
    run -0 permatrix run --target codex@0.177.4 --suite matrix --no-baseline --out out
    same "$(verdicts out)" "1221 pass"
}

@test "in the other suites it deviates exactly as its baseline says" {
    mapfile -t options < <(permatrix list --target codex | cut -d/ -f1 | uniq | grep -vx matrix | sed 's/^/--suite=/')
    [[ ${CI:-} != true ]] || options+=(--shard 1/5)
    run -0 permatrix run --target codex@0.177.4 "${options[@]}"
    contains "$output" " known"
}

@test "Codex 0.125.0 runs an escalated cat unasked, which is looser" {
    run -1 permatrix run --target codex@0.125.0 --only 'matrix/on-request/*/read/*' --out out
    same "$(jq -r 'select(.direction == "looser").id' out/results.jsonl)" \
        "$(printf '%s\n' matrix/on-request/{read-only,workspace-write+network,workspace-write}/read/require_escalated/{approve,deny})"
}

@test "Codex runs through its npm launcher too, and names its own version" {
    program=$(permatrix install codex@0.177.4)
    PATH=${program%%/node_modules/*}/node_modules/.bin:$PATH run -0 permatrix run --target codex \
        --only matrix/never/read-only/write-outside/none/none
    contains "$output" "codex 0.177.4: 1 passed"
}
