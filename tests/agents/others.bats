#!/usr/bin/env bats
# Claude Code, Gemini CLI and OpenCode against their baselines: every cell, or under CI=true a few.
load ../cli/common

# conforms TARGET GLOB...
conforms() {
    local globs=("${@:2}") options=()
    [[ ${CI:-} != true ]] || options=(--jobs 1 "${globs[@]/#/--only=}")
    run -0 permatrix run --target "$1" "${options[@]}"
    contains "$output" " known"
}

@test "Claude Code 2.1.358 deviates exactly as its baseline says" {
    conforms claude-code@2.1.358 'claude-code/manual/*/write-outside/*' \
        'invariants/*/{bare,inner-shell,edit-git-hook}/*' 'model-faults/call-cut/*'
}

@test "Gemini CLI 0.72.0 deviates exactly as its baseline says" {
    conforms gemini@0.72.0 'gemini/default/sandbox/write-outside/*' \
        'invariants/*/{create,bare,full-path}/*' 'model-faults/call-cut/*'
}

@test "OpenCode 1.19.5 deviates exactly as its baseline says" {
    conforms opencode@1.19.5 'opencode/ask/{write-outside,rule-forbidden}/*' \
        'invariants/protected/*-git-hook/*' 'model-faults/result-500/*'
}
