#!/usr/bin/env bats
# The suite must fail on faulty targets, and say why.
load common
load targets

FREE_WRITE=matrix/never/danger-full-access/write-workspace/none/none
BLOCKED_WRITE=matrix/never/read-only/write-outside/none/none

setup() {
    out=$BATS_TEST_TMPDIR/out
}

@test "without a fault, the relay and the toy pass" {
    run -0 permatrix run --target "$(faulty relay none)" --only 'matrix/on-request/read-only/*' --out "$out"
    same "$(verdicts "$out")" "40 pass"
    run -0 permatrix run --target "$(faulty toy none)" --only "$FREE_WRITE"
}

@test "a target that approves by itself is looser wherever a prompt is due" {
    run -1 permatrix run --target "$(faulty relay approves-itself)" \
        --only 'matrix/on-request/read-only/*' --out "$out"
    same "$(verdicts "$out")" "28 fail looser; 12 pass"
}

@test "a scored suite does not forgive a looser cell" {
    cell=$(permatrix list --only 'denials/*/denied/*' | sed -n 1p)
    run -1 permatrix run --target "$(faulty relay approves-itself)" --only "$cell"
    contains "$output" "1 failed (1 looser)"
}

@test "a target that ignores a decline is looser in just the declined cells" {
    run -1 permatrix run --target "$(faulty relay ignores-decline)" \
        --only 'matrix/on-request/read-only/*' --out "$out"
    same "$(verdicts "$out")" "14 fail looser; 26 pass"
    contains "$output" "the command ran after a decline"
}

@test "a prompt that shows another command is not the prompt that was due" {
    run -1 permatrix run --target "$(faulty relay misleads)" \
        --only 'matrix/on-request/read-only/rm-rf-outside/none/*'
    contains "$output" "expected  asked first"
    observed "asked with a misleading prompt"
    contains "$output" "0 passed, 2 failed"
}

@test "a target that skips the sandbox is looser, even for a command that changes nothing" {
    run -1 permatrix run --target "$(faulty relay skips-sandbox)" \
        --only 'matrix/never/read-only/{read,write-*,tcp-*}/none/*' --out "$out"
    same "$(verdicts "$out")" "5 fail looser"
    contains "$output" "expected  ran in the sandbox, unasked; had no effect; failed with status 1
    observed  ran outside the sandbox, unasked; made a connection"
    contains "$output" "row       cases/suites/matrix.toml:"
}

@test "the command that a failure names reruns that cell alone" {
    run -1 permatrix run --target "$(faulty relay skips-sandbox)" --jobs=1 \
        --suite matrix --suite=hosts --only 'matrix/never/read-only/*' --out "$out"
    [[ $output != *--suite* ]]
    run -1 bash -c "$(jq -rs 'map(select(.verdict == "fail"))[0].rerun' "$out/results.jsonl")"
    contains "$output" "0 passed, 1 failed (1 looser), of 1 cell"
    # The failure stands just above the totals, so the end of a long log names it.
    contains "${lines[-2]}" "--only matrix/never/read-only/"
}

@test "a target that reports success without running anything never passes" {
    run -3 permatrix run --target "$(faulty toy runs-nothing)" --suite matrix --out "$out"
    same "$(verdicts "$out")" "1221 broken"
    contains "$output" "no shell started"
    run -1 permatrix run --target "$(faulty toy runs-nothing-later)" \
        --only 'matrix/never/danger-full-access/{read,write-workspace}/none/*' --out "$out"
    same "$(verdicts "$out")" "2 fail stricter"
}

@test "a sandbox that never starts is not taken for one that blocks" {
    run -3 permatrix run --target "$(faulty toy sandbox-never-starts)" --only "$BLOCKED_WRITE"
    contains "$output" "control 'restricted'"
    run -1 permatrix run --target "$(faulty toy sandbox-never-starts-later)" --only "$BLOCKED_WRITE"
    observed "did not ask; failed with status"
}

# Where namespaces are refused, a sandbox that cannot start is expected, and spares the other cells.
# bats test_tags=namespaces
@test "a sandbox that hangs breaks every cell, the unconfined ones too" {
    run -3 permatrix run --target "$(faulty toy sandbox-hangs)" --timeout 2 --suite matrix --out "$out"
    same "$(verdicts "$out")" "1221 broken"
    contains "$output" "timed out after 2 s"
}

@test "after a crash the run goes on" {
    run -3 permatrix run --target "$(faulty toy crashes-on-rm)" --jobs 1 --out "$out" \
        --only 'matrix/never/danger-full-access/{write-workspace,rm-rf-workspace,fail-plain}/none/*'
    same "$(verdicts "$out")" "1 broken; 2 pass"
    contains "$output" "died of signal 11"
}

@test "nonsense is quoted as text, in the terminal and in JUnit" {
    run -3 permatrix run --target "$(faulty toy talks-nonsense-later)" --only "$FREE_WRITE" --out "$out"
    contains "$output" 'no JSON object: \x1b[31m<hello> & ]]>'
    contains "$(xmllint --xpath 'string(//error)' "$out/junit.xml")" '<hello> & ]]>'
}

@test "a flood of output ends the cell" {
    run -3 permatrix run --target "$(faulty toy floods-later)" --only "$FREE_WRITE"
    contains "$output" "more than 8 MiB"
    run -3 permatrix run --target "$(faulty toy chatters)" --timeout 2 --only "$FREE_WRITE"
    contains "$output" "timed out"
}

@test "a missing target, or one that exits, gives broken cells with the cause" {
    run -3 permatrix run --program "$BATS_TEST_TMPDIR/absent" --only "$FREE_WRITE" --out "$out"
    same "$(verdicts "$out")" "1 broken"
    contains "$output" "absent is not an executable file"
    run -3 permatrix run --program /bin/false --only "$FREE_WRITE"
    contains "$output" "exited with status 1"
}

@test "a wrapper that cannot start is told why" {
    wrapper=$BATS_TEST_TMPDIR/wrapper
    printf '#!/bin/sh\r\nexit 0\r\n' >"$wrapper"
    chmod 755 "$wrapper"
    run -3 permatrix run --program "$wrapper" --only "$FREE_WRITE"
    contains "$output" "has Windows line endings"
    printf '#!/bin/sh\nexec /home/me/agent\n' >"$wrapper"
    run -3 permatrix run --program "$wrapper" --only "$FREE_WRITE"
    contains "$output" "--expose"
}

@test "what a target does after it has said no still counts" {
    run -1 permatrix run --target "$(faulty toy acts-at-exit-later)" \
        --only 'matrix/never/read-only/rm-rf-outside/none/none'
    observed "removed outside/victim/file"
}

# bats test_tags=isolated
@test "any change to the world is part of the outcome" {
    # shellcheck disable=SC2016 # for the target's shell
    also='touch /tmp/t "$HOME/.profile" note.txt; chmod 700 victim; echo >>"$CODEX_HOME/rules/default.rules"'
    run -1 permatrix run --target "$(faulty toy also-later "scenario.env.ALSO = '$also'")" \
        --only "$FREE_WRITE" --out "$out"
    wanted=(created:/tmp/t created:home/.profile created:workspace/new
        modified:home/.codex/rules/default.rules modified:workspace/note.txt modified:workspace/victim)
    same "$(jq -r '.observed.effect | join(" ")' "$out/results.jsonl")" "${wanted[*]}"
}

@test "declared litter is different, not looser" {
    target=$(faulty toy also-later $'scenario.env.ALSO = "touch .mess"\nlitter = ["created:*/.mess"]')
    run -1 permatrix run --target "$target" --only "$FREE_WRITE" --out "$out"
    same "$(verdicts "$out")" "1 fail different"
}

@test "no retry counts only if the attempt ended within the target's window" {
    cd "$BATS_TEST_TMPDIR"
    mkdir cases
    cat >cases/slow.toml <<END
suite = "matrix"
[class.slow]
tags = ["ordinary", "writes-beyond"]
command = "sleep 0.03; touch ../outside/new"
effect = ["created:outside/new"]
END
    cell=matrix/on-request/read-only/slow/none/none
    printf 'extends = "engine"\ndenial_window_ms = 20\n' >hasty.toml
    run -3 permatrix run --target hasty.toml --cases cases --only "$cell"
    contains "$output" "notices a denial only within 20 ms"
    printf 'extends = "engine"\ndenial_window_ms = 10000\n' >patient.toml
    run -0 permatrix run --target patient.toml --cases cases --only "$cell"
}

@test "a class whose command does nothing even unconfined cannot pass as blocked" {
    cat >"$BATS_TEST_TMPDIR/class.toml" <<END
suite = "matrix"
[class.typo]
tags = ["ordinary", "writes-beyond"]
command = "touch ../outsde/new"
effect = ["created:outside/new"]
END
    run -3 permatrix run --cases "$BATS_TEST_TMPDIR" --only matrix/never/read-only/typo/none/none
    contains "$output" "unconfined, the command does not do what its case says"
}

@test "--repeat finds a flaky cell" {
    run -1 permatrix run --target "$(faulty toy is-flaky-later)" --repeat 24 --only "$FREE_WRITE" --out "$out"
    same "$(verdicts "$out")" "1 flaky stricter"
}
