#!/usr/bin/env bats
load common
load targets

@test "every command's help has an example" {
    mapfile -t commands < <(permatrix --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p')
    [ "${#commands[@]}" -gt 0 ]
    for command in "${commands[@]}"; do
        run -0 permatrix "$command" --help
        contains "$output" "Example:"
    done
}

@test "the help lists every command once, under those who use it" {
    same "$(permatrix --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p' | sort)" \
        "$(sed -n 's/^ *COMMAND("\([a-z-]*\)".*/\1/p' "$ROOT/cli/commands.h" | sort)"
    same "$(permatrix --help | sed -n '/port a sandbox:$/,/^$/s/^  \([a-z]*\).*/\1/p' | xargs)" "probe doctor"
}

@test "a mistyped command or option gets a suggestion" {
    run -2 permatrix versoin
    contains "$output" "did you mean 'version'?"
    run -2 permatrix version --hepl
    contains "$output" "did you mean '--help'?"
}

@test "two letters in each other's place are one slip" {
    run -2 permatrix rnu
    contains "$output" "did you mean 'run'?"
}

@test "a slip that would leave cells out, or under another row, stops the run" {
    cd "$BATS_TEST_TMPDIR"
    run -2 permatrix run --only 'matrix/{never,untrusted}/{read-only,workspce-write}/read/none/*'
    contains "$output" "/workspce-write/read/none/*' matches no cell"

    mkdir cases
    for heading in 'suite = "matrix"' '# For every suite.'; do
        printf '%s\n' "$heading" '[class.mine]' 'command = "true"' 'tags = ["ordinary", "writes-beynd"]' >cases/a.toml
        run -2 permatrix run --cases cases --only 'matrix/never/read-only/mine/*'
        contains "$output" "a.toml:4: nothing selects by the tag 'writes-beynd'; did you mean 'writes-beyond'?"
    done

    printf '%s\n' 'suite = "matrix"' '[class.mine]' 'command = "true"' 'tags = ["ordinary"]' 'backend = "bwarp"' >cases/a.toml
    run -2 permatrix run --cases cases --only 'matrix/never/read-only/*'
    contains "$output" "a.toml:5: engine has no backend 'bwarp'; did you mean 'bwrap'?"
}

@test "of options that contradict each other, neither is dropped in silence" {
    run -2 permatrix run --target codex --target=engine
    contains "$output" "--target takes one value"
    run -2 permatrix probe --mode read-only --mode workspace-write
    contains "$output" "--mode takes one value"
    run -2 permatrix run --baseline "$ROOT/cases/baselines/codex-0.177.4.toml" --no-baseline
    contains "$output" "not both"
}

@test "a folder that is not there is not taken for a project without rules" {
    for command in audit "explain ls"; do
        # shellcheck disable=SC2086 # several words
        CODEX_HOME=$BATS_TEST_TMPDIR run -2 permatrix -C "$BATS_TEST_TMPDIR/absent" $command
        contains "$output" "absent: there is no such folder"
    done
}
