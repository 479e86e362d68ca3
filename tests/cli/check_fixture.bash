# A project in a git repository, and an empty home beside it.

check_project() {
    export XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}
    export HOME=$BATS_TEST_TMPDIR/home
    unset CODEX_HOME CLAUDE_CONFIG_DIR
    mkdir -p "$HOME" "$BATS_TEST_TMPDIR/project"
    cd "$BATS_TEST_TMPDIR/project" || return
    git init --quiet --initial-branch main
}

# put PATH: writes the input there.
put() {
    mkdir -p "$(dirname "$1")"
    cat >"$1"
}

commit() {
    git add --all
    git -c user.name=Ann -c user.email=ann@example.com commit --quiet --message change
}

# The findings in the JSON of the last command, one a line: "SEVERITY ID LINE".
found() {
    # shellcheck disable=SC2154 # set by bats
    jq -r '.findings[] | "\(.severity) \(.id) \(.line)"' <<<"$output"
}

grave() {
    found | grep -v '^note' || true
}

# holds FILTER: that JSON makes the jq filter true.
holds() {
    jq -e "$1" <<<"$output" >/dev/null && return
    printf 'wanted %s of:\n%s\n' "$1" "$(jq -c '.findings[]?, del(.findings)' <<<"$output")" >&2
    return 1
}

# same GOT WANTED...: the lines are the same.
same() {
    diff <(printf '%s\n' "${@:2}") - <<<"$1"
}
