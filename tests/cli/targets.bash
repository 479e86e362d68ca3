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
