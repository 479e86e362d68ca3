# For tests that run faulty targets and read their results.

# faulty relay|toy FAULT [TOML]: prints the path of a description of that target.
faulty() {
    local path=$BATS_TEST_TMPDIR/$1-$2.toml
    cat >"$path" <<END
extends = "app-server"
program = "$ROOT/tests/cli/targets/$1.py"
scenario.env.FAULT = "$2"
scenario.env.ENGINE = "$(realpath "$PERMATRIX")"
${3:-}
END
    echo "$path"
}

# verdicts DIR: how many cells have each verdict and direction, as in "2 fail looser; 5 pass".
verdicts() {
    jq -rs 'map([.verdict, .direction // empty] | join(" ")) | group_by(.)
            | map("\(length) \(.[0])") | join("; ")' "$1/results.jsonl"
}

# same ACTUAL WANTED
same() {
    [[ $1 == "$2" ]] && return
    printf 'wanted: %s\n   got: %s\n' "$2" "$1" >&2
    return 1
}

# tiny [SED-SCRIPT] [TOML]: writes tiny.toml and its agent, the manual's example with that change.
tiny() {
    sed "${1:-}" "$ROOT/docs/examples/tiny-agent.py" >tiny-agent.py
    chmod +x tiny-agent.py
    [[ -z ${1:-} ]] || ! cmp -s tiny-agent.py "$ROOT/docs/examples/tiny-agent.py" || same "$1" "a change"
    {
        printf 'watch_ms = 600\n%s\n' "${2:-}"
        sed -n '/^cat >tiny.toml/,/^END/ { //!p }' "$ROOT/docs/reference/your-agent.md"
    } >tiny.toml
}

# failing DIR: the id and the direction of each cell that fails, one a line.
failing() {
    jq -r 'select(.verdict == "fail") | "\(.id) \(.direction)"' "$1/results.jsonl"
}

# reproduce CELL: runs its script with a port that no other test has, and removes its scratch folder.
reproduce() {
    PORT=$((20000 + BATS_TEST_NUMBER + $$ % 1000 * 10)) run -0 "trace/$1/reproduce/run.sh"
    # shellcheck disable=SC2154 # set by run
    [[ $output =~ (/var/tmp/reproduce\.[A-Za-z0-9]{6})\.$ ]]
    rm -r "${BASH_REMATCH[1]}"
}

# observed WORDS: the last run reports a cell in which that was observed.
observed() {
    # shellcheck disable=SC2154 # set by bats
    contains "$(grep '^    observed ' <<<"$output")" "$1"
}
