#!/usr/bin/env bats
load ../cli/common

@test "the recordings of rules are what Codex answers" {
    codex=$(permatrix install codex@0.177.4)
    for recording in "$ROOT"/tests/recordings/codex-0.177.4-{,more-}rules.jsonl; do
        "$ROOT/tests/cli/replay_rules.py" "$codex" "$recording"
    done
}

@test "the recordings of commands are what Codex decides" {
    codex=$(permatrix install codex@0.177.4)
    cat "$ROOT"/tests/recordings/codex-0.177.4-{more,unpredicted}-commands.jsonl >"$BATS_TEST_TMPDIR/recorded"
    "$ROOT/tests/agents/record_commands.py" "$codex" "$ROOT/tests/recordings/commands.rules" \
        <"$BATS_TEST_TMPDIR/recorded" >"$BATS_TEST_TMPDIR/decided"
    diff "$BATS_TEST_TMPDIR/recorded" "$BATS_TEST_TMPDIR/decided"
}
