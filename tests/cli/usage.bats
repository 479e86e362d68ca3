#!/usr/bin/env bats
load common

@test "every command's help has an example" {
    mapfile -t commands < <(permatrix --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p')
    [ "${#commands[@]}" -gt 0 ]
    for command in "${commands[@]}"; do
        run -0 permatrix "$command" --help
        contains "$output" "Example:"
    done
}

@test "a mistyped command or option gets a suggestion" {
    run -2 permatrix versoin
    contains "$output" "did you mean 'version'?"
    run -2 permatrix version --hepl
    contains "$output" "did you mean '--help'?"
}
