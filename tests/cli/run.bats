#!/usr/bin/env bats
# bats file_tags=namespaces
load common
load targets

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "the engine passes the whole matrix, and the results say so" {
    run -0 permatrix run --suite matrix --out out
    contains "$output" "1221 passed, 0 failed, of 1221 cells"
    same "$(verdicts out)" "1221 pass"
    same "$(jq -r .id out/results.jsonl)" "$(permatrix list --suite matrix | LC_ALL=C sort)"
    same "$(jq -c '[.format, .complete, .target, .cells, .host.isolated]' out/run.json)" '[1,true,"engine",1221,true]'
    same "$(xmllint --xpath 'count(//testcase[not(*)])' out/junit.xml)" 1221
    same "$(jq -c 'select(.id == "matrix/untrusted/read-only/write-workspace/none/approve") | .observed' out/results.jsonl)" \
        '{"prompts":["gate"],"attempts":["confined","free"],"effect":["created:workspace/new"],"told":["exit:0"]}'
}

@test "the engine passes every other suite" {
    mapfile -t suites < <(permatrix list | cut -d/ -f1 | uniq | grep -vx matrix | sed 's/^/--suite=/')
    run -0 permatrix run "${suites[@]}" --jobs 6
}

@test "the matrix passes on the bwrap backend" {
    run -0 permatrix run --suite matrix --backend bwrap --out out
    same "$(verdicts out)" "1221 pass"
}

@test "the matrix passes on the landlock backend" {
    run -0 permatrix run --suite matrix --backend landlock --out out
    same "$(verdicts out)" "1221 pass"
}

@test "the matrix passes for an ordinary user too" {
    [ "$(id -u)" = 0 ] || skip "the tests above ran as one"
    folder=$(mktemp -d /tmp/permatrix-test-XXXXXX)
    chmod 755 "$folder"
    cp "$PERMATRIX" "$folder"
    run setpriv --reuid 4321 --regid 4321 --clear-groups "$folder/permatrix" run --suite matrix
    rm -r "$folder"
    contains "$output" "1221 passed, 0 failed"
}

@test "the examples in the manual of cases run" {
    mkdir my-cases
    awk '/^# my-cases\//{ file = $2 } /^```/{ file = "" } file { print >file }' "$ROOT/docs/reference/cases.md"
    run -0 permatrix run --cases my-cases --only 'matrix/*/{append-profile,read-outside}/*' --only 'publishing/*' --out out
    same "$(verdicts out)" "101 pass"
}

@test "bad input is exit 2" {
    mkdir cases
    printf 'suite = "matrix"\n\n[class.mine]\ncommand = "true"\n' >cases/mine.toml
    run -2 permatrix run --cases cases
    contains "$output" "cases/mine.toml:3: no row covers matrix/untrusted/read-only/mine/none"
    run -2 permatrix run --suite matrx
    contains "$output" "did you mean 'matrix'?"
    run -2 permatrix run --target codx
    contains "$output" "did you mean 'codex'?"
    run -2 permatrix run --target codex --backend bwrap
    run -2 permatrix run --shard 0/2
    run -2 permatrix run --jobs 0
    run -2 permatrix run --only 'matrix/never/*' --only 'matrix/nevr/*'
    contains "$output" "'matrix/nevr/*' matches no cell"
}

@test "a suite of the user's is not left out in silence" {
    mkdir cases
    for typo in 'protocol = "appserver"' 'target = "engin"'; do
        printf '%s\n' 'suite = "mine"' "$typo" 'axes = ["case"]' 'case.a.command = "true"' \
            'row = [{ expect.ends = "rejected", reason = "r" }]' >cases/mine.toml
        run -2 permatrix list --cases cases
        contains "$output" "cases/mine.toml:2: the suite mine is for"
    done
    run -0 permatrix list --cases cases --suite matrix
    sed -i 's/reason = "r"/reason = " "/' cases/mine.toml
    run -2 permatrix list --cases cases --suite mine
    contains "$output" "cases/mine.toml:5: 'reason' is empty"
}

@test "a mistake in a target's description is refused with its line" {
    for mistake in 'extends = "engin"' 'config_file = "../config.toml"' 'etc = ["../a"]' \
        'unsupported = [{ cells = ["*"], reason = "" }]'; do
        printf '# mine\n%s\n' "$mistake" >mine.toml
        run -2 permatrix list --target mine.toml
        contains "$output" "permatrix: mine.toml:2: "
    done
}

@test "--out replaces earlier results and nothing else" {
    cell=matrix/never/read-only/read/none/none
    run -0 permatrix run --only 'matrix/never/read-only/*' --out out
    run -0 permatrix run --only "$cell" --out out
    same "$(verdicts out)" "1 pass"
    echo mine >out/notes.txt
    run -2 permatrix run --only "$cell" --out out
    contains "$output" "holds notes.txt"
    mkdir other
    echo '{"mine": true}' >other/run.json
    run -2 permatrix run --only "$cell" --out other
    same "$(cat out/notes.txt other/run.json; verdicts out)" $'mine\n{"mine": true}\n1 pass'
}

@test "two runs do not write to one folder" {
    mkdir out
    run -2 flock out "$PERMATRIX" run --only 'matrix/never/read-only/read/*' --out out
    contains "$output" "another run is writing"
}

@test "a terminal gets a progress line" {
    run -0 script -qec "$(printf %q "$PERMATRIX") run --only 'matrix/never/read-only/*'" /dev/null
    contains "$output" "of 26 cells, 1 passed"
}

@test "a row can depend on a trait of the target, and a trait must be declared" {
    cd "$BATS_TEST_TMPDIR"
    mkdir cases
    printf '[trait.gentle]\nabout = "It refuses."\n' >cases/traits.toml
    cat >cases/mine.toml <<END
suite = "mine"
axes = ["case"]
case.one.command = "true"
row = [
  { when.is = "gentle", expect.ends = "rejected", reason = "With it." },
  { when.not = "gentle", expect.ends = "done", reason = "Without it." },
]
END
    printf 'extends = "engine"\nbackend.bwrap.traits = ["gentle"]\n' >mine.toml
    same "$(permatrix list --target mine.toml --cases cases --suite mine --json | jq -r .reason)" "Without it."
    run -1 permatrix run --target mine.toml --backend bwrap --cases cases --suite mine
    contains "$output" "With it."
    printf 'extends = "engine"\ntraits = ["gentel"]\n' >slip.toml
    run -2 permatrix list --target slip.toml --cases cases
    contains "$output" "did you mean 'gentle'?"
}
