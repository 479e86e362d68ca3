#!/usr/bin/env bats

load common

setup() {
    export CODEX_HOME=$BATS_TEST_TMPDIR/home
    mkdir -p "$CODEX_HOME" "$BATS_TEST_TMPDIR/ws"
    cd "$BATS_TEST_TMPDIR/ws" || return
}

# Prints the policy, reviewer and sandbox of a new thread, for a whole command line.
in_force() {
    local replies
    replies=$(printf '%s\n' \
        '{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"0"}}}' \
        '{"id":2,"method":"thread/start","params":{}}' |
        permatrix -m m -c model_provider=p -c model_providers.p.base_url=http://127.0.0.1:1 "$@") ||
        return
    jq -r 'select(.id == 2).result | "\(.approvalPolicy) \(.approvalsReviewer) \(.sandbox.type)"' \
        <<<"$replies"
}

@test "options count before the subcommand and after it" {
    run -0 in_force app-server
    [ "$output" = 'on-request user readOnly' ]
    run -0 in_force -a never app-server -s workspace-write
    [ "$output" = 'never user workspaceWrite' ]
}

@test "an option's value is not taken for the subcommand" {
    echo 'approval_policy = "never"' >"$CODEX_HOME/sandbox.config.toml"
    run -0 in_force -p sandbox app-server
    [ "$output" = 'never user readOnly' ]
}

@test "the shorthands set policy and sandbox together" {
    run -0 in_force --approve-for-me app-server
    [ "$output" = 'on-request auto_review workspaceWrite' ]
    run -0 in_force app-server --dangerously-bypass-approvals-and-sandbox
    [ "$output" = 'never user dangerFullAccess' ]
}

@test "a shorthand does not override a flag in silence" {
    run -2 in_force app-server -s read-only --dangerously-bypass-approvals-and-sandbox
    contains "$output" 'already chooses'
}

@test "a mistyped key warns, or under --strict-config stops the command" {
    printf '\nsandbox_mod = "read-only"\n' >"$CODEX_HOME/config.toml"
    run -0 permatrix sandbox -- echo ran
    contains "$output" "config.toml:2: unknown key 'sandbox_mod' is ignored"
    run -2 permatrix sandbox --strict-config -- touch ran
    contains "$output" "did you mean 'sandbox_mode'?"
}

@test "a file's text cannot steer the terminal" {
    echo '"\u001b[2J" = 1' >"$CODEX_HOME/config.toml"
    run -0 permatrix sandbox -- true
    contains "$output" '\x1b[2J'
}
