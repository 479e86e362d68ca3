#!/usr/bin/env bats
# tests/run, which `make test` calls: only tests that ran and passed make it green.
load common
load targets

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '@%s\n' 'test "one (a+b)" { true; }' 'test "two" { false; }' 'test "three" { skip; }' >sample.bats
}

# The outer bats leaves variables, and its own folder on PATH, that would mislead an inner one.
runner() {
    env -i PATH="$BATS_ROOT/bin:$PATH" FILTER="$1" "$ROOT/tests/run" "${@:2}"
}

@test "the runner counts tests, filters by plain text, and takes neither a skip nor nothing for a pass" {
    run -1 runner "" sample.bats
    same "${lines[-2]}; ${lines[-1]}" "1 skipped; 1 passed, 1 failed"
    run -0 runner "(a+b)" sample.bats
    same "${lines[-1]}" "1 passed, 0 failed"
    run -1 runner three sample.bats
    run -2 runner "o.e" sample.bats
}

@test "the runner fails a program that ends early, crashes or says nothing" {
    for body in 'echo 1..2; echo ok 1' 'echo 1..1; echo ok 1; exit 9' true; do
        printf '#!/bin/sh\n%s\n' "$body" >unit_test
        chmod +x unit_test
        run -1 runner "" unit_test
        contains "${lines[-1]}" " passed, 1 failed"
    done
}
