#!/usr/bin/env bats
# `permatrix probe` finds, id by id, the losses that were recorded for other sandboxes.
load ../cli/common
load ../cli/probe
load ../cli/targets

# as_recorded SANDBOX [OPTION...]
as_recorded() {
    cd "$BATS_TEST_TMPDIR" || return
    mapfile -t recorded < <(sed '1d; s/\t.*//; s/^/--only=/' "$ROOT/tests/recordings/sandbox-guarantees.tsv")
    run -1 permatrix probe --sandbox "$@" --out out "${recorded[@]}"
    same "$(differences out "$1")" ""
    (($(ids out '.verdict == "unsupported"' | wc -w) < 15))
}

@test "codex sandbox" {
    as_recorded codex@0.177.4
}

@test "srt" {
    as_recorded srt@0.0.78
}

@test "firejail" {
    [[ -u $(command -v firejail) && $EUID != 0 ]] || skip "needs a setuid firejail and an ordinary user"
    as_recorded firejail --no-isolation
}
