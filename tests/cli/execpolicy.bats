#!/usr/bin/env bats
load common

@test "every recorded rules case gets Codex's answer" {
    run -0 "$ROOT/tests/cli/replay_rules.py" "$PERMATRIX" "$ROOT/tests/recordings/codex-0.177.4-rules.jsonl"
    [ "$output" = "220 of 220 agree" ]
    run -0 "$ROOT/tests/cli/replay_rules.py" "$PERMATRIX" "$ROOT/tests/recordings/codex-0.177.4-more-rules.jsonl"
    [ "$output" = "248 of 248 agree" ]
}

@test "several files form one set, and options after the command are the command's" {
    cd "$BATS_TEST_TMPDIR"
    echo 'prefix_rule(["git"])' >a.rules
    echo 'prefix_rule(["git", "--pretty"], "prompt")' >b.rules
    run -0 permatrix execpolicy check -r a.rules --rules=b.rules git --pretty
    [ "${#lines[@]}" = 1 ]
    [ "$(jq -c '[.decision, (.matchedRules | length)]' <<<"$output")" = '["prompt",2]' ]
    run -0 permatrix execpolicy check --pretty --rules a.rules -- ls
    [ "$output" = $'{\n  "matchedRules": []\n}' ]
}

@test "a file that does not load is exit 1, with its line on stderr and nothing on stdout" {
    cd "$BATS_TEST_TMPDIR"
    printf '# note\nprefix_rule(["git"], "\033[2Jask")\n' >bad.rules
    run -1 --separate-stderr permatrix execpolicy check --rules bad.rules -- git
    [ -z "$output" ]
    # shellcheck disable=SC2154 # set by run
    contains "$stderr" "bad.rules:2: prefix_rule: unknown decision '\\x1b[2Jask'"
    run -1 permatrix execpolicy check --rules absent.rules -- git
    contains "$output" "cannot open absent.rules"
    run -1 permatrix execpolicy check --rules /dev/zero -- git
    contains "$output" "larger than the limit"
}

@test "bad usage names what is missing" {
    run -2 permatrix execpolicy --rules /dev/null -- git
    contains "$output" "'check' is missing"
    run -2 permatrix execpolicy check -- git
    contains "$output" "--rules is missing"
    run -2 permatrix execpolicy check --rules /dev/null
    contains "$output" "the command is missing"
}
