#!/usr/bin/env bats
load common
load targets

FREE_WRITE=matrix/never/danger-full-access/write-workspace/none/none

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PERMATRIX
}

@test "a soak passes when its runs agree, and keeps only the first" {
    run -0 "$ROOT/tests/soak/run" 2 soak --only "$FREE_WRITE"
    contains "$output" "2 of 2 runs conform and agree"
    same "$(ls soak)" run-1
}

@test "a soak fails on runs that agree but do not conform" {
    run -1 "$ROOT/tests/soak/run" 2 soak --only "$FREE_WRITE" --program /bin/false
    contains "$output" "0 of 2 runs"
}

@test "a soak fails on another observation, even under the same verdict" {
    cat >varying <<END
#!/bin/sh
'$PERMATRIX' "\$@" || exit
[ "\$3" = soak/run-1 ] || sed -i 's/exit:0/other/g' "\$3/results.jsonl"
END
    chmod +x varying
    PERMATRIX=./varying run -1 "$ROOT/tests/soak/run" 2 soak --only "$FREE_WRITE"
    contains "$output" "1 of 2 runs"
    same "$(verdicts soak/run-2)" "1 pass"
}
