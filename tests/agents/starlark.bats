#!/usr/bin/env bats
load ../cli/common

@test "the recording of Starlark programs is what Codex answers" {
    codex=$(permatrix install codex@0.177.4)
    export HOME=$BATS_TEST_TMPDIR CODEX_HOME=$BATS_TEST_TMPDIR
    recording=$ROOT/tests/recordings/codex-0.177.4-starlark.jsonl
    jq -j '.program + "\u0000"' "$recording" | while IFS= read -r -d '' program; do
        printf '%s' "$program" >"$HOME/case.rules"
        "$codex" execpolicy check --rules "$HOME/case.rules" -- x 2>/dev/null || echo null
    done >"$HOME/answers"
    diff <(jq -c '[.ok, .justification]' "$recording") \
        <(jq -c '[. != null, .matchedRules[0].prefixRuleMatch.justification]' "$HOME/answers")
}
