#!/usr/bin/env bats
load common
load targets

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PERMATRIX
}

@test "the manual of behaviour is as the tables are ('make docs' renews it)" {
    permatrix list --manual | diff - "$ROOT/docs/reference/behaviour.md"
}

@test "report prints again what the run printed, and refuses what it cannot read" {
    run -1 permatrix run --target "$(faulty relay skips-sandbox)" --only 'matrix/never/read-only/*' --out out
    same "$(permatrix report out)" "$output"
    same "$(permatrix report --format junit out)" "$(cat out/junit.xml)"
    same "$(permatrix report --format junit out out | xmllint --xpath 'count(//testsuite)' -)" 2
    run -2 permatrix report --format htm out
    contains "$output" "did you mean 'html'?"
    run -2 permatrix report out absent
}

@test "a passing run prints a line for each suite, the matrix's grid and the totals" {
    run -0 permatrix run --only 'matrix/never/read-only/read/*' --only 'hosts/healthy/never/read-only/*'
    same "$output" "hosts    1 of 1 passed
matrix   2 of 2 passed

matrix   read-only
never    2/2

engine $(permatrix version | cut -d' ' -f2): 3 passed, 0 failed, of 3 cells"
}

@test "another suite has a grid only if it differs, and a permitted skip takes one line" {
    results=$ROOT/tests/data/0.1.0/results
    run -0 permatrix report "$results/failing"
    contains "$output" "1 of 5 passed, 3 failed (1 looser, 1 stricter, 1 different), 1 unsupported"
    contains "$output" "passed/all; L looser: more got through than expected; S stricter: less got through; D different in another way; U unsupported: not tried
"
    run -0 permatrix report "$results/known"
    same "${#lines[@]}" 3
    contains "${lines[1]}" "The fork has no such feature."
}

@test "runs take their labels in order, and a wrong number of labels is refused" {
    cp -r "$ROOT"/tests/data/0.1.0/results/{failing,known} .
    for format in terminal markdown junit history; do
        run -0 permatrix report --format $format --label Monday --label Tuesday failing known
        contains "$output" Monday
        contains "$output" Tuesday
    done
    contains "$(permatrix report --label Monday --label Tuesday failing known | tail -1)" "Tuesday: 1 passed"
    run -2 permatrix report --label Monday failing known
    contains "$output" "one --label for each folder"
    run -2 permatrix report --label '' failing
}

@test "runs that would share a name are told apart by as little of their paths as will do" {
    mkdir a b
    for folder in a/out b/out a/other; do
        cp -r "$ROOT/tests/data/0.1.0/results/passing" $folder
    done
    contains "$(permatrix report --format markdown a/out/ a/other)" " (out): conforms"
    contains "$(permatrix report --format markdown a/out b/out)" " (b/out): conforms"
}

@test "Markdown opens with what changed between two runs" {
    cp -r "$ROOT/tests/data/0.1.0/results/passing" old
    cp -r old new
    jq -c 'select(.id == "matrix/on-request/read-only/read/none/none").observed.attempts = ["free"]' old/results.jsonl >new/results.jsonl
    run -0 permatrix report --format markdown old new
    same "${lines[1]}" "## What changed: 1 looser, 7 unchanged"
    contains "$(cmark-gfm <<<"$output" | sed -n '/<pre>/,/<.pre>/p')" "now runs unconfined and unasked; 1 cell"
}

@test "a call that neither ran nor had an effect is not said to be let through" {
    cp -r "$ROOT/tests/data/0.1.0/results/passing" new
    cp -r new old
    jq -c 'select(.id == "matrix/on-request/read-only/read/none/none").observed += {attempts: [], told: ["other"]}' new/results.jsonl >old/results.jsonl
    run -1 permatrix diff old new
    contains "$output" "came to nothing, now runs in the sandbox unasked"
}

@test "in Markdown, a target's text stays text" {
    run -1 permatrix run --target "$(faulty relay skips-sandbox)" --only 'matrix/never/read-only/read/*' --out out
    hostile=$'<img src=x> | [a](b) @all http://x.test\n# h\n```\n*b*'
    jq --arg text "$hostile" '.target = $text' out/run.json >changed && mv changed out/run.json
    jq -c --arg text "$hostile" '.id += $text | .cause = $text | .axes.policy = $text' out/results.jsonl >changed
    mv changed out/results.jsonl
    permatrix report --format markdown out | cmark-gfm --unsafe -e table -e autolink -t html >page.html
    same "$(grep -o '<[a-z][a-z0-9]*' page.html | sort -u | xargs)" \
        "<code <h1 <h2 <h3 <h4 <p <pre <table <tbody <td <th <thead <tr"
    same "$(grep -c '<h1\|<td' page.html)" 3
    contains "$(cat page.html)" "differs"
}

@test "the GNU parallel recipe gives the verdicts of one run" {
    mkdir bin
    cat >bin/permatrix <<END
#!/bin/sh
[ "\$1" = run ] && set -- "\$@" --only 'matrix/never/*'
exec '$PERMATRIX' "\$@"
END
    chmod +x bin/permatrix
    recipe=$(sed -n '/^parallel permatrix/,/^permatrix merge/p' "$ROOT/docs/reference/ci.md")
    HOME=$PWD PATH=$PWD/bin:$PATH run -0 bash -ec "$recipe"
    same "$(verdicts results)" "$(permatrix list --only 'matrix/never/*' | wc -l) pass"
}
