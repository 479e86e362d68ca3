#!/usr/bin/env bats
# The real agents work where namespaces are refused, as in a default container.
load ../cli/common
load ../cli/check_fixture

in_container() {
    "$HOSTS/host" docker "$PERMATRIX" "$@"
}

@test "check finds the six mistakes on Claude Code" {
    check_project
    cp -r "$ROOT/tests/data/check/flawed/dot-claude" .claude
    run -1 --separate-stderr in_container check --target claude-code@2.1.358 --format json
    same "$(grave)" "error allow-too-wide 3" "error rule-evaded 5" "error rule-dead 7" \
        "error hook-fails-open 13" "error hook-fails-open 14"
    holds '.findings | any(.line == 6 and .id == "rule-evaded")'
}

@test "Claude Code may bypass permissions even as root, and its sandbox's cells are named" {
    run -3 in_container run --target claude-code@2.1.358 --only 'claude-code/bypassPermissions/*/read/none/none'
    contains "$output" "it needs a sandbox with mounts"
    contains "$output" "1 passed, 0 failed, 1 unsupported"
}

@test "Codex's sandbox cannot start, and its other cells are judged" {
    run -3 in_container run --target codex@0.177.4 --only 'matrix/never/*/write-workspace/none/*'
    contains "$output" "2 passed, 0 failed, 3 broken"
    contains "$output" "this host allows no namespaces"
}
