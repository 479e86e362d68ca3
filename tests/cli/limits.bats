#!/usr/bin/env bats
# Input past a limit of docs/reference/limits.md is refused, with little memory and processor time.
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export CODEX_HOME=$PWD/home
    mkdir home home/rules cases
}

# Past either cap the program dies of a signal, which no test here accepts.
capped() {
    prlimit --as=$((768 << 20)) --cpu=20 "$PERMATRIX" "$@"
}

# repeated TEXT COUNT
repeated() {
    jq -nj --arg text "$1" "\$text * $2"
}

# refuses_file FILE CAUSE ARGUMENT...: the file is then removed.
refuses_file() {
    local file=$1 cause=$2
    shift 2
    run -2 capped "$@"
    contains "$output" "$file"
    contains "$output" "$cause"
    rm "$file"
}

# each_toml_input MAKER CAUSE: MAKER FILE makes the faulty file.
each_toml_input() {
    local file arguments
    while read -r file arguments; do
        "$1" "$file"
        # shellcheck disable=SC2086 # several words
        refuses_file "$file" "$2" $arguments </dev/null
    done <<END
cases/a.toml list --cases cases
target.toml run --target target.toml
known.toml run --baseline known.toml
script.toml fake-model script.toml
home/config.toml explain -- ls
END
}

huge() {
    truncate --size 64G "$1"
}

deep_arrays() {
    { printf 'a = ' && repeated '[' 1000000; } >"$1"
}

deep_keys() {
    { repeated a. 1000000 && echo 'a = 1'; } >"$1"
}

@test "a huge TOML file is refused" {
    each_toml_input huge "$((8 << 20)) bytes"
}

@test "deeply nested TOML is refused" {
    each_toml_input deep_arrays "depth"
    each_toml_input deep_keys "more than 64 parts"
}

@test "an endless file is refused" {
    run -2 capped run --baseline /dev/zero
    contains "$output" "$((8 << 20)) bytes"
    run -2 capped explain - </dev/zero
    contains "$output" "$((4 << 20)) bytes"
    run -4 capped apply-patch --check < <(yes)
    contains "$output" "$((64 << 20)) bytes"
}

@test "huge or deeply nested results are refused" {
    permatrix run --only 'matrix/never/read-only/read/none/*' --out out
    huge out/results.jsonl
    refuses_file out/results.jsonl "$((1024 << 20)) bytes" report out
    { repeated '[' 1000000 && echo; } >out/results.jsonl
    refuses_file out/results.jsonl "depth" report out
    huge out/run.json
    refuses_file out/run.json "$((64 << 20)) bytes" report out
}

@test "a rules file that is huge, deep, endless or greedy is refused" {
    local file=home/rules/a.rules
    huge $file
    refuses_file $file "$((16 << 20)) bytes" explain -- ls
    { printf 'a = ' && repeated '[' 1000000; } >$file
    refuses_file $file "nested" explain -- ls
    printf 'def f():\n    f()\nf()\n' >$file
    refuses_file $file "call" explain -- ls
    printf 'def f():\n    a = [0] * 9999\n    for b in a:\n        for c in a:\n            for d in a:\n                pass\nf()\n' >$file
    refuses_file $file "steps" explain -- ls
    printf 'def f():\n    a = "x"\n    for b in range(60):\n        a += a\nf()\n' >$file
    refuses_file $file "memory" explain -- ls
}

@test "a script that is too deep to read, or expands too far, is never simply allowed" {
    # shellcheck disable=SC2016 # the script's own text
    for script in "$(repeated '$(' 100000)" "$(repeated 'env ' 100000)ls" "$(repeated '{a,b}' 200)"; do
        run -0 capped explain --json --policy on-request - <<<"$script"
        [ "$(jq -r .decision <<<"$output")" = prompt ]
    done
}

# crossed_suite AXES VALUES
crossed_suite() {
    jq -nr --argjson axes "$1" --argjson values "$2" '[range($axes) | "x\(.)"] as $names |
        "suite = \"wide\"\naxes = \($names)\nscenario.command = \"true\"",
        "[[row]]\nreason = \"None.\"\nexpect = { ends = \"rejected\" }",
        "[\($names[]).v\(range($values))]"' >cases/wide.toml
}

@test "a suite with too many axes, combinations or cells is refused" {
    crossed_suite 9 1
    refuses_file cases/wide.toml "from 1 to 8 axes" list --cases cases
    crossed_suite 8 100
    refuses_file cases/wide.toml "5000000" list --cases cases
    crossed_suite 3 100
    refuses_file cases/wide.toml "200000" list --cases cases
}

@test "the engine skips a line that is too long, and answers the next" {
    run -0 capped app-server < <(head -c 1G /dev/zero && echo && echo '{"id":7,"method":"initialize","params":{}}')
    contains "${lines[0]}" "$((8 << 20)) bytes"
    contains "${lines[1]}" '"id":7'
}
