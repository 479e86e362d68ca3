#!/usr/bin/env bats
load ../cli/common
load ../cli/audit_fixture

setup() {
    audit_home
    audit_hazardous_home
}

# proves ID: every example does on Codex what the audit predicts, and that finding is among them.
proves() {
    run -1 --separate-stderr permatrix audit --expect expect.toml --target codex@0.177.4 --level note --json
    jq -e --arg id "$1" '[.findings[] | select(.predicted)] |
        all(.proof == "confirmed") and any(.id == $id)' <<<"$output"
}

@test "Codex confirms the findings, its holes among them" {
    echo 'prefix_rule(["dd"], "forbidden")' >shared.rules
    ln -s "$PWD/shared.rules" "$CODEX_HOME/rules/shared.rules"
    cat >>"$RULES" <<'END'
prefix_rule(["rm"], "prompt")
prefix_rule(["/usr/bin/kubectl", "top"], "allow")
prefix_rule(["gh", "pr"], "allow")
prefix_rule(["gh", "pr", "merge"], "prompt")
prefix_rule(["source", "ci/env.sh"], "allow")
prefix_rule(["cat", "~/.netrc"], "forbidden")
END
    proves expectation-evaded
}

@test "Codex confirms that one broken file drops every rule" {
    echo 'Be careful.' >"$CODEX_HOME/rules/notes.rules"
    run -1 --separate-stderr permatrix audit --target codex@0.177.4 --json
    jq -e '.findings[0] | .id == "rules-do-not-load" and .observed == "sandboxed"' <<<"$output"
}

@test "Codex confirms the findings under a profile that denies a path" {
    printf '%s\n' 'default_permissions = "p"' '[permissions.p]' 'extends = ":workspace"' \
        'filesystem."/srv/keys" = "deny"' >"$CODEX_HOME/config.toml"
    proves allow-interpreter
}

@test "the features that are called removed are those that Codex lists so" {
    codex=$(permatrix install codex@0.177.4)
    echo '[features]' >"$CODEX_HOME/config.toml"
    env -i PATH="$PATH" HOME="$CODEX_HOME" CODEX_HOME="$CODEX_HOME" "$codex" features list >listed
    awk '$1 !~ /\./ { print $1, "= false" }' listed >>"$CODEX_HOME/config.toml"
    run -1 permatrix audit --level note --json
    # Whether the two switches of the Windows sandbox still count cannot be seen on Linux.
    diff <(grep -oP "removed the feature '\K[^']+" <<<"$output" | sort) \
        <(awk '$2 == "removed" && $1 !~ /\.|windows/ { print $1 }' listed | sort)
}
