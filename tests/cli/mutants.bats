#!/usr/bin/env bats
# The machinery of `make mutants`: only a failing cell may count as a catch.
# bats file_tags=namespaces
load common

mutants() {
    "$ROOT/tests/mutants/run" --build "$(dirname "$PERMATRIX")" "$@"
}

# mutant NAME OLD NEW [SELECTION]: a mistake in how a denial is told
mutant() {
    cat >>"$BATS_TEST_TMPDIR/test.toml" <<END
[$1]
mistake = "A mistake."
file = "core/gate/denial.c"
old = '$2'
new = '$3'
try = ["${4:-run --backend bwrap --only matrix/granular+sandbox+rules/workspace-write/write-outside/none/*}"]
END
}

@test "every mutant still applies" {
    mutants --check
}

@test "a mutant is caught only by a failing cell that the unmutated build passes" {
    local line='if (exit_code == 0)'
    mutant missed "$line" 'if (exit_code != 0)'
    mutant unseen "$line" 'if (exit_code == 0 || exit_code == 99)'
    mutant crashing "$line" 'if (raise(SIGKILL))'
    mutant idle "$line" 'if (!exit_code)'
    mutant mistyped "$line" 'if (no_such_name)'
    mutant outdated 'no such text' ''
    mutant ambiguous 'return' ''
    mutant misdirected "$line" 'if (exit_code != 0)' 'run --only no-such-cell'
    run -1 mutants --catalogue "$BATS_TEST_TMPDIR" --hints-only
    contains "$output" 'caught      test/missed: matrix/granular+sandbox+rules/workspace-write/'
    contains "$output" $'\nsurvived: test/unseen\n'
    contains "$output" $'\nonly broken: test/crashing\n'
    contains "$output" $'\nnot built: test/idle test/mistyped\n'
    contains "$output" $'\nstale: test/outdated test/ambiguous\n'
    contains "$output" $'\nno control: test/misdirected\n'
    contains "$output" '1 of 8 mutants caught'
}

@test "a stale mutant, a malformed one and a mistyped name are errors" {
    mutant outdated 'no such text' ''
    run -1 mutants --catalogue "$BATS_TEST_TMPDIR" --check
    contains "$output" 'test/outdated: its old text is in core/gate/denial.c 0 times'
    run -2 mutants --catalogue "$BATS_TEST_TMPDIR" test/outdatde
    contains "$output" "no mutant matches 'test/outdatde'"
    mutant by-unit-test 'a' 'b' 'make test'
    run -2 mutants --catalogue "$BATS_TEST_TMPDIR" --check
    contains "$output" "test.toml: 'make test' must start with run or probe"
}
