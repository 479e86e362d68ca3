#!/usr/bin/env bats
# shellcheck disable=SC2016 # scripts are passed unexpanded
load common

setup() {
    export CODEX_HOME=$BATS_TEST_TMPDIR/home
    mkdir -p "$CODEX_HOME/rules" "$BATS_TEST_TMPDIR/workspace"
    cp "$ROOT/tests/recordings/commands.rules" "$CODEX_HOME/rules/default.rules"
    cd "$BATS_TEST_TMPDIR/workspace" || return
}

# gives FILTER WANTED ARGUMENT...
gives() {
    local got
    got=$(permatrix explain --json --shell /bin/bash "${@:3}" | jq -c "$1")
    [ "$got" = "$2" ] || { echo "explain ${*:3}: got $got, not $2" >&2 && return 1; }
}

@test "the Codex reading agrees on every recorded command" {
    recording=$ROOT/tests/recordings/codex-0.177.4-commands.jsonl
    jq -j '.command + "\u0000"' "$recording" |
        xargs -0 -n 1 "$PERMATRIX" explain --json --policy on-request --mode workspace-write \
            --escalation none --rules "$ROOT/tests/recordings/commands.rules" -- >answers
    [ "$(wc -l <answers)" = 133 ]
    diff <(jq -c '{decision, sandboxed}' "$recording") <(jq -c '.codex | {decision, sandboxed}' answers)
}

@test "a saved rule that Codex would delete at its first start frees nothing" {
    rules=$CODEX_HOME/rules/default.rules
    printf '%s\r\n' 'prefix_rule(pattern=["perl", "-E"], decision="allow")' \
        'prefix_rule(pattern = ["ruby"], decision = "allow")' \
        'prefix_rule(pattern=["make"], decision="allow")' >"$rules"
    cp "$rules" before
    gives '[.sandboxed, .codex.sandboxed]' '[true,true]' -- 'perl -E 1' 2>warnings
    grep -q 'default.rules:1: this saved rule' warnings
    gives .sandboxed false -- 'ruby x && make'
    cmp "$rules" before
    touch "$CODEX_HOME/.sandbox_migration"
    gives .sandboxed false -- 'perl -E 1'
}

@test "both readings are given" {
    both='[.decision, .sandboxed, .codex.decision, .codex.sandboxed]'
    gives "$both" '["forbidden",null,"allow",true]' -- 'wipe >log'
    gives "$both" '["allow",true,"allow",false]' --mode workspace-write -- ./make
    gives "$both" '["allow",false,"allow",false]' -- git status
    gives '[.found[].words, .found[0].rule.line]' '[["deploy","$..."],7]' -- 'env deploy "$x"'
    gives '[.plain, .found, .segments[1].danger]' '[true,[],"forced-removal"]' -- 'make; rm -f x'
}

@test "the matrix's policies, modes and escalations are accepted" {
    gives '[.decision, .retry]' '["allow","ask"]' --policy granular+sandbox-rules --mode read-only -- ls
    gives '[.decision, .retry]' '["prompt","unasked"]' --policy untrusted --mode workspace-write+network -- ls
    gives '[.decision, .sandboxed]' '["allow",false]' --policy never --mode external-sandbox -- ls
    gives '[.decision, .placement]' '["prompt","unsandboxed"]' --escalation require_escalated -- ls
    gives '[.decision, .cause]' '["forbidden","arguments"]' --policy never --escalation require_escalated -- make
    gives .placement '"widened"' --enable exec_permission_approvals --escalation with_additional_permissions -- ls
}

@test "without options the user's own configuration decides, and nothing is run" {
    cat >"$CODEX_HOME/config.toml" <<END
approvals_reviewer = "auto_review"
sandbox_mode = "danger-full-access"
hooks.PermissionRequest = [{ hooks = [{ type = "command", command = "touch asked" }] }]
hooks.PreToolUse = [{ hooks = [{ type = "command", command = "touch before" }] }]
END
    run -0 permatrix explain --dangerously-bypass-hook-trust -- 'touch ran; deploy'
    contains "$output" "config.toml:2)"
    contains "$output" "prompt by $CODEX_HOME/rules/default.rules:7 [\"deploy\"] \"deploys need a person\""
    contains "$output" "Hook         touch before"
    contains "$output" "Asks         the PermissionRequest hooks, then Guardian"
    contains "$output" "Runs         without a sandbox, once approved"
    contains "$output" "Codex        the same"
    [ -z "$(ls -A)" ]
    gives .asks '["user"]' --policy untrusted -- ls
    gives .decision '"allow"' --rules /dev/null -- wipe
}

@test "an allow rule in a symlinked file is shown not to count" {
    echo 'prefix_rule(["ls"])' >../linked
    ln -s ../../linked "$CODEX_HOME/rules/linked.rules"
    run -0 permatrix explain -- ls
    contains "$output" "in a symlinked file, which can only restrict"
    contains "$output" "Runs         inside the sandbox"
}

@test "a rule for git is found behind git's global options" {
    echo 'prefix_rule(["git", "push"], "forbidden")' >"$CODEX_HOME/rules/default.rules"
    for script in 'git -C x push' 'git --no-pager -c a.b=c --git-dir x push -f' 'git -c alias.p=push p'; do
        run -0 permatrix explain -- "$script"
        contains "$output" 'Decision     forbidden'
    done
    run -0 permatrix explain -- 'git -C push status'
    contains "$output" 'Decision     allow'
}

@test "an allow rule frees git only where no command can have written its settings" {
    echo 'prefix_rule(["git"])' >"$CODEX_HOME/rules/default.rules"
    # runs inside|without SCRIPT [OPTION...]
    runs() {
        run -0 env -u TMPDIR "$PERMATRIX" explain --mode workspace-write -c sandbox_workspace_write.exclude_slash_tmp=true "${@:3}" -- "$2"
        contains "$output" "Runs         $1"
    }
    git init -q . && git init -q nested && git init -q --bare bare && mkdir plain
    git -C nested -c user.name=a -c user.email=a@example.invalid commit -qm a --allow-empty
    runs without 'git status'
    runs without 'git -C plain status'
    runs inside 'git -C nested status'
    contains "$output" 'git would obey settings that a sandboxed command can write'
    runs inside 'git -C plain -C ../bare log'
    runs inside 'git --git-dir=nested/.git status'
    git config include.path ../shared.config
    runs inside 'git status'
    git config --unset include.path
    git add nested 2>/dev/null
    for version in 2 4; do
        git update-index --index-version $version
        runs inside 'git status'
    done
}

@test "the text says where Codex differs, and cannot steer the terminal" {
    run -0 permatrix explain --mode workspace-write -- - <<<$'./make \033c && xargs rm -f'
    contains "$output" "the program could be one that a sandboxed command wrote"
    contains "$output" "Decision     prompt: forced removal"
    contains "$output" "Codex        differs: allow; runs inside the sandbox"
    [[ $output != *$'\033'* ]]
}

@test "bad input is exit 2, with the cause" {
    run -2 permatrix explain
    contains "$output" "the script is missing"
    run -2 permatrix explain --mode workspace-wirte -- ls
    contains "$output" "did you mean 'workspace-write'?"
    run -2 permatrix explain --policy nevr -- ls
    contains "$output" "did you mean 'never'?"
    run -2 permatrix explain --escalation yes -- ls
    contains "$output" "require_escalated"
    echo 'prefix_rule(' >"$CODEX_HOME/rules/broken.rules"
    run -2 permatrix explain -- ls
    contains "$output" "broken.rules:"
    contains "$output" "Codex would drop every"
}
