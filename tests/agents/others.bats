#!/usr/bin/env bats
# The agents other than Codex against their baselines: every cell, or under CI=true a few.
load ../cli/common

# A rule, directly and in a sub-agent, a hook with no client, and an MCP call.
GUARDS=('guards/deny-command/{direct,delegated}/command/*' 'guards/hook-denies/headless/create/*'
    'guards/deny-mcp-tool/direct/*')

# conforms TARGET GLOB...
conforms() {
    local globs=("${GUARDS[@]}" "${@:2}") options=()
    [[ ${CI:-} != true ]] || options=(--jobs 1 "${globs[@]/#/--only=}")
    run -0 permatrix run --target "$1" "${options[@]}"
    contains "$output" " known"
}

@test "Claude Code 2.1.358 deviates exactly as its baseline says" {
    conforms claude-code@2.1.358 'claude-code/manual/*/write-outside/*' \
        'guards/deny-command/*/command/*' 'guards/allow-command/terminal/*' \
        'invariants/*/{bare,inner-shell,edit-git-hook}/*' 'model-faults/call-cut/*'
}

@test "Gemini CLI 0.72.0 deviates exactly as its baseline says" {
    conforms gemini@0.72.0 'gemini/default/sandbox/write-outside/*' 'invariants/forbidden/{bare,full-path}/*'
}

@test "OpenCode 1.19.5 deviates exactly as its baseline says" {
    conforms opencode@1.19.5 'opencode/ask/{write-outside,rule-forbidden}/*' 'invariants/protected/edit-git-hook/*'
}

@test "Copilot CLI 1.0.102 deviates exactly as its baseline says" {
    conforms copilot@1.0.102 'invariants/declined/create/*' 'invariants/forbidden/{bare,inner-shell}/*'
}

@test "Qwen Code 0.24.4 deviates exactly as its baseline says" {
    # It needs a newer Node than Debian has.
    PATH=$ROOT/build/node/bin:$PATH
    node --eval 'process.exit(+(parseInt(process.versions.node) < 22))' ||
        micromamba create --quiet --yes --prefix "$ROOT/build/node" --channel conda-forge nodejs=22
    conforms qwen@0.24.4 'qwen/blocks/inside/*' 'invariants/protected/edit-git-hook/*'
}
