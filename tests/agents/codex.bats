#!/usr/bin/env bats
# The suites on real releases of Codex.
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
    mapfile -t globs < <(permatrix list --target codex | cut -d/ -f1 | uniq | grep -vx -e matrix -e guards | sed 's|$|/*|')
    # Most cells of the guards need a start of their own, so CI takes a rule, a hook and an MCP call.
    if [[ ${CI:-} == true ]]; then
        globs+=('guards/deny-command/*/command/*' 'guards/hook-denies/*' 'guards/deny-mcp-tool/*')
    else
        globs+=('guards/*')
    fi
    run -0 permatrix run --target codex@0.177.4 "${globs[@]/#/--only=}"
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
