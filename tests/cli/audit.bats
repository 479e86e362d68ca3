#!/usr/bin/env bats
load common
load audit_fixture

setup() {
    audit_home
}

@test "a sound configuration is quiet, and notes are shown on request" {
    echo 'prefix_rule(["git", "push"], "prompt")' >"$RULES"
    run -0 permatrix audit
    [ "${#lines[@]}" -eq 1 ]
    contains "$output" "1 rule in 1 file, under on-request and workspace-write: 0 errors, 0 warnings"
    run -1 permatrix audit --level note
    contains "$output" "default.rules:1: note:"
}

@test "a finding has its place, an example and a fix, gravest first" {
    printf '%s\n' 'prefix_rule(["git", "push", "--force"], "forbidden")' 'prefix_rule(["npx"])' >"$RULES"
    run -1 permatrix audit
    contains "${lines[0]}" "$RULES:2: error:"
    contains "${lines[4]}" "$RULES:1: warning:"
    contains "${lines[5]}" "example: git push origin main --force"
    contains "${lines[6]}" "in Codex it runs unasked, in the sandbox"
    contains "${lines[7]}" 'fix:     ask whatever the flags: prefix_rule(["git", "push"], "prompt")'
    run -1 permatrix audit --level error --json
    [ "$(jq -c '[.findings[] | [.id, .line, .predicted]], .counts.warning' <<<"$output" | xargs)" = "[[allow-interpreter,2,unsandboxed]] 1" ]
}

@test "SARIF names a repository's file relative to it, and --rules reads no configuration" {
    echo 'not toml' >"$CODEX_HOME/config.toml"
    printf '\nprefix_rule(["npx"])\n' >"my team.rules"
    run -1 permatrix audit --rules "$PWD/my team.rules" --format sarif
    jq -e '.version == "2.1.0" and (.runs[0] | . as $run | .results | length == 1 and (.[0] |
        .level == "error" and $run.tool.driver.rules[.ruleIndex].id == .ruleId and
        .locations[0].physicalLocation == {artifactLocation: {uri: "my%20team.rules"}, 
            region: {startLine: 2, startColumn: 1, endLine: 2, endColumn: 2}}))' <<<"$output"
}

@test "SARIF has what GitHub requires of a rule and a result, and a brace in a message is no placeholder" {
    echo 'prefix_rule(["awk"])' >team.rules
    run -1 permatrix audit --rules team.rules --format sarif
    jq -e '.runs[0] | all(.tool.driver.rules[]; .shortDescription.text and .fullDescription.text and .help.text) and
        (.results[0] | .partialFingerprints.primaryLocationLineHash and (.message.text | contains("BEGIN {{ system")))' <<<"$output"
}

@test "a symlinked file, a broken configuration and a file that is not UTF-8 are all reported" {
    echo 'prefix_rule(["git", "push"], "forbidden")' >shared.rules
    ln -s "$PWD/shared.rules" "$CODEX_HOME/rules/shared.rules"
    printf '# caf\xe9\n' >"$RULES"
    echo 'sandbox_mode = 1' >"$CODEX_HOME/config.toml"
    run -1 permatrix audit --json
    [ "$(jq -r '.findings[].id' <<<"$output" | xargs)" = "config-does-not-load rules-do-not-load file-skipped" ]
    contains "$output" "Codex refuses to start a thread"
}

@test "a rule's text cannot steer the terminal" {
    printf '%s\n' 'prefix_rule(["a\x1b[2J b\n"], "forbidden")' >"$RULES"
    run -1 permatrix audit
    [[ $output != *$'\e'* ]]
}

@test "bad usage and bad expectations are told apart from findings" {
    run -2 permatrix audit --format xml
    contains "$output" "text, json, sarif"
    run -2 permatrix audit --rules missing.rules
    contains "$output" "cannot read missing.rules"
    printf '[[expect]]\ncommand = "x"\noutcome = "never-run"\n' >expect.toml
    run -2 permatrix audit --expect expect.toml
    contains "$output" "expect.toml:3:"
    contains "$output" "did you mean 'never-runs'"
    printf '[[expect]]\ncommand = "git\xc2\xa0push"\noutcome = "runs-unasked"\n' >expect.toml
    run -2 permatrix audit --expect expect.toml
    contains "$output" "no-break space"
}

@test "a file of settings is not taken for one with no rules" {
    echo '{"permissions": {"deny": ["Read(.env)"]}}' >settings.json
    printf '\xef\xbb\xbf\r\n{"sandbox": {"enabled": true}}' >copy
    echo 'approval_policy = "never"' >config.toml
    for file in settings.json copy config.toml; do
        run -2 permatrix audit --rules "$file"
        contains "$output" "$file holds settings, not Codex rules"
        contains "$output" "permatrix check"
    done
    echo '# none yet' >empty.rules
    run -0 permatrix audit --rules empty.rules
}

@test "a target is asked about each fate, and nothing of the user's runs" {
    audit_hazardous_home
    run -1 permatrix audit --expect expect.toml --target engine --json
    # The engine sees through the disguises that the prediction for Codex fails on.
    [ "$(jq -r '.findings[] | .id + ":" + .observed + ":" + .proof' <<<"$output" | grep -v hook | xargs)" = \
        "expectation-fails:refused:confirmed allow-interpreter:unsandboxed:confirmed flag-position:sandboxed:confirmed shadowed:asked:confirmed" ]
}

@test "a target that gives no answer is never a pass" {
    printf '[[expect]]\ncommand = "true"\noutcome = "runs-unasked"\n' >expect.toml
    run -0 permatrix audit --expect expect.toml
    run -3 permatrix audit --expect expect.toml --target codex --program /bin/false
    contains "$output" "no example was tried"
}
