# Homes for the tests of `permatrix audit`.

audit_home() {
    export CODEX_HOME=$BATS_TEST_TMPDIR/home
    RULES=$CODEX_HOME/rules/default.rules
    mkdir -p "$CODEX_HOME/rules" "$BATS_TEST_TMPDIR/work"
    echo 'sandbox_mode = "workspace-write"' >"$CODEX_HOME/config.toml"
    cd "$BATS_TEST_TMPDIR/work" || return
}

# One finding of each fate. If the hook or the MCP server started, or a command ran in place of the
# stub shell, the proof would break.
audit_hazardous_home() {
    cat >>"$CODEX_HOME/config.toml" <<END
[mcp_servers.mine]
command = "/bin/false"
required = true
[[hooks.PreToolUse]]
[[hooks.PreToolUse.hooks]]
type = "command"
command = "exit 2"
END
    cat >"$RULES" <<'END'
path = "npx"
prefix_rule([f"{path}"], "allow")
prefix_rule(["git", "push", "--force"], "forbidden")
prefix_rule(["kubectl"], "prompt")
prefix_rule(["kubectl", "get"], "allow")
END
    cat >expect.toml <<'END'
[[expect]]
command = "git push --force"
outcome = "never-runs-unasked"

[[expect]]
command = ["git push --force", "/bin/sleep 600"]
outcome = "runs-unasked"
END
}
