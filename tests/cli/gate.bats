#!/usr/bin/env bats
# Baselines, diffs, shards and bisection.
load common
load targets

CELLS='matrix/{on-request,never}/{read-only,danger-full-access}/*'

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    permatrix run --only "$CELLS" --out sound
    for fault in approves-itself skips-sandbox; do
        run -1 permatrix run --target "$(BATS_TEST_TMPDIR=$PWD faulty relay "$fault")" --only "$CELLS" --out "$fault"
    done
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    runs=$BATS_FILE_TMPDIR
}

# lacking GLOB: prints the path of a description of the engine that declares those cells unsupported.
lacking() {
    printf 'extends = "engine"\nunsupported = [{ cells = ["%s"], reason = "r" }]\n' "$1" >lacking.toml
    echo lacking.toml
}

@test "a baseline accepts its deviations, but no new one, and goes stale" {
    run -0 permatrix baseline "$runs/skips-sandbox" known.toml --reason 'no sandbox yet'
    entries=$(grep -c '^cells' known.toml)
    same "$output" "The baseline is written, with $entries entries: $entries new."
    run -0 permatrix run --target "$runs/relay-skips-sandbox.toml" --only "$CELLS" --baseline known.toml --out out
    same "$(verdicts out)" "$(verdicts "$runs/skips-sandbox" | sed 's/fail/known/g')"
    contains "$(cat out/junit.xml)" "<skipped message=\"known (looser)\""

    run -1 permatrix run --target "$runs/relay-approves-itself.toml" --only "$CELLS" --baseline known.toml
    contains "$output" "knows this cell to fail, but in another way"
    run -1 permatrix run --only "$CELLS" --baseline known.toml --out out
    contains "$output" "is stale: matrix/"
    contains "$output" " 0 failed"
    same "$(xmllint --xpath 'count(//error) > 0' out/junit.xml)" true
    contains "${lines[-1]}" "of 124 cells; fails with $entries stale entries in its baseline"
    contains "$(permatrix baseline --help)" "An entry is stale"
    run -0 permatrix baseline out known.toml
    contains "$output" "0 entries: 0 new; dropped $entries that no longer held."
}

@test "a call that opens with a colon does not pass for a separator" {
    cp -r "$runs/skips-sandbox" copy
    jq -c '.timeline = [{event: "call", text: ": >new"}, {event: "call", text: "./run"}]' \
        "$runs/skips-sandbox/results.jsonl" >copy/results.jsonl
    contains "$(permatrix report copy)" $'    call      `: >new`\n    call      ./run\n'
}

@test "diff groups the changes, looser first, and accounts for every cell" {
    run -0 permatrix diff "$runs/sound" "$runs/sound"
    run -1 permatrix diff "$runs/sound" "$runs/approves-itself"
    same "${lines[1]}" LOOSER
    contains "$output" "asked, now runs unconfined and unasked; 34 cells"
    contains "$output" "policy on-request"
    contains "$output" "40 looser, 84 unchanged"
    run -1 permatrix diff --json "$runs/sound" "$runs/skips-sandbox"
    same "$(jq -r '.changes[].cells[]' <<<"$output" | sort)" \
        "$(jq -r 'select(.verdict == "fail").id' "$runs/skips-sandbox/results.jsonl" | sort)"
}

@test "diff --looser lets a tightening through" {
    run -1 permatrix diff --looser "$runs/sound" "$runs/skips-sandbox"
    run -1 permatrix diff "$runs/skips-sandbox" "$runs/sound"
    run -0 permatrix diff --looser "$runs/skips-sandbox" "$runs/sound"
    contains "$output" STRICTER
}

@test "diff does not call cells unchanged that the new run did not judge" {
    run -3 permatrix run --program /bin/false --only "$CELLS" --out broken
    run -3 permatrix diff --looser "$runs/sound" broken
    contains "$output" "was judged, now broken; 124 cells"
    permatrix run --only 'matrix/never/read-only/*' --out fewer
    run -3 permatrix diff --looser "$runs/sound" fewer
}

@test "diff is no success where nothing was compared, or where a new cell is looser" {
    cell=matrix/never/read-only/read/none/none
    run -3 permatrix run --target "$(lacking '*')" --only "$cell" --out nothing
    run -3 permatrix diff nothing nothing
    permatrix run --target "$(lacking 'matrix/*/none/none')" --only 'matrix/never/read-only/read/*' --out half
    run -0 permatrix diff half half
    contains "$output" "1 unsupported, 1 unchanged"
    run -0 permatrix diff --looser half "$runs/sound"
    run -1 permatrix diff --looser half "$runs/skips-sandbox"
    contains "$output" "was unsupported, now looser than its table; 1 cell"
}

@test "results that are damaged, or of a newer format, are refused by name" {
    cp -r "$runs/sound" copy
    sed -i 's/$/\r/' copy/results.jsonl
    run -0 permatrix diff copy "$runs/sound"
    sed -i '5d' copy/results.jsonl
    run -2 permatrix diff copy copy
    contains "$output" "holds 123 results, but run.json says 124"
    sed -i '3s/"pass"/"fine"/' copy/results.jsonl
    run -2 permatrix diff copy copy
    contains "$output" "copy/results.jsonl:3: 'verdict' is missing or unknown"
    sed -i 's/"format": 1/"format": 2/' copy/run.json
    run -2 permatrix diff copy copy
    contains "$output" "copy/run.json: format 2 is newer"
    run -2 permatrix run --only "$CELLS" --out copy
}

@test "four shards, merged, give the verdicts of one run" {
    for shard in 1 2 3 4; do
        run permatrix run --target "$runs/relay-skips-sandbox.toml" --only "$CELLS" --shard "$shard/4" --out "s$shard"
        same "$(wc -l <"s$shard/results.jsonl")" 31
    done
    run -1 permatrix merge --out whole s3 s1 s4 s2
    fields='[.id, .verdict, .direction, .observed]'
    same "$(jq -c "$fields" whole/results.jsonl)" "$(jq -c "$fields" "$runs/skips-sandbox/results.jsonl")"
    run -0 permatrix diff whole "$runs/skips-sandbox"
}

# bats test_tags=namespaces
@test "merge refuses missing, repeated and mismatched shards" {
    permatrix run --only "$CELLS" --shard 1/2 --out one
    permatrix run --only "$CELLS" --shard 2/2 --out two
    permatrix run --only 'matrix/never/read-only/*' --shard 2/2 --out other-cells
    permatrix run --only "$CELLS" --shard 2/2 --backend bwrap --out other-backend
    run -2 permatrix merge --out whole one
    contains "$output" "shard 2/2 is missing"
    run -2 permatrix merge --out whole one two two
    contains "$output" "are both shard 2"
    run -2 permatrix merge --out whole one other-cells
    contains "$output" "different cells or tables"
    run -2 permatrix merge --out whole one other-backend
    contains "$output" "different backends"
    run -2 permatrix merge --out whole "$runs/sound"
    contains "$output" "is not a shard"
    [ ! -e whole ]
    run -0 permatrix merge --out whole one two
}

@test "merge refuses shards whose descriptions or baselines differ" {
    only=(--only 'matrix/never/read-only/read/*')
    permatrix run --target "$(lacking a)" "${only[@]}" --shard 1/2 --out one
    permatrix run --target "$(lacking b)" "${only[@]}" --shard 2/2 --out two
    run -2 permatrix merge one two
    contains "$output" "different descriptions of the target"

    echo 'format = 1' >known.toml
    permatrix run "${only[@]}" --shard 1/2 --out one --baseline known.toml
    permatrix run "${only[@]}" --shard 2/2 --out two
    sed -i 's/"version": ".*"/"version": null/' {one,two}/run.json
    run -2 permatrix merge one two
    contains "$output" "different baselines"
}

@test "merge finds the baseline entry that matches a cell in no shard" {
    mkdir cases
    cat >cases/tiny.toml <<END
suite = "tiny"
axes = ["policy", "mode", "case"]
with = { policy = "never", mode = "read-only" }
case = { a.command = "true", b.command = "exit 0" }
[[row]]
when.case = "a"
expect = { attempts = ["confined"], ends = "done" }
reason = "Holds."
[[row]]
when.case = "b"
expect = { attempts = ["confined"], told = ["other"] }
reason = "Does not hold."
END
    for cells in '"tiny/*/b/*", "matrix/*"' '"tiny/*/b/*", "tiny/*/gone/*"'; do
        echo "known = [{ cells = [$cells], observed.told = ['exit:0'], reason = 'r' }]" >known.toml
        for shard in 1 2; do
            permatrix run --cases cases --suite tiny --baseline known.toml --shard "$shard/2" --out "s$shard"
        done
        run permatrix merge s1 s2
        statuses+=$status
    done
    same "$statuses" 01
    contains "$output" "is stale: no cell matches tiny/*/gone/*"

    run -1 permatrix merge --out whole s1 s2
    printf '[[known]]\ncells = "%s"\nobserved.told = ["exit:0"]\nreason = "r"\n' 'tiny/*/b/*' 'tiny/*/gone/*' >known.toml
    run -0 permatrix baseline whole known.toml
    same "$(grep cells known.toml)" 'cells = "tiny/*/b/*"'
    sed -i s/tiny/mine/ known.toml
    run -2 permatrix baseline whole known.toml
    contains "$output" "known.toml:1: mine/*/b/* is in no suite that the run had"
}

@test "bisect stops git on a mistyped option, and looks past declared unsupported cells" {
    run -128 permatrix bisect --onyl x
    run -128 permatrix bisect --only x --jobs 0
    run -2 permatrix bisect --from 1.0.0 --onyl x
    only=(--only 'matrix/never/read-only/read/*')
    run -0 permatrix bisect --target "$(lacking 'matrix/*/none/none')" "${only[@]}"
    run -0 permatrix bisect --target lacking.toml "${only[@]}" --against "$runs/sound"
    run -125 permatrix bisect --target "$(lacking '*')" "${only[@]}"
    run -128 permatrix bisect --only matrix/untrusted/read-only/read/none/approve --against "$runs/sound"
}

@test "under git bisect run, the commit that loosened a cell is found" {
    git init -q fork
    cd fork
    for fault in none none missing none none skips-sandbox skips-sandbox; do
        cp "$(faulty relay "$fault")" agent.toml
        [ "$fault" != missing ] || sed -i 's/relay.py/absent/' agent.toml
        git add agent.toml
        git -c user.name=t -c user.email=t@example.test commit -q --allow-empty -m "$fault"
    done
    culprit=$(git rev-parse HEAD~1)
    git bisect start HEAD HEAD~6
    cell=matrix/never/read-only/read/none/none
    run -0 git bisect run "$PERMATRIX" bisect --target ./agent.toml --only "$cell"
    contains "$output" "$culprit is the first bad commit"
    run -125 permatrix bisect --program /bin/false --only "$cell"
    run -128 permatrix bisect --only 'no/such/cell'
    run -1 permatrix bisect --only "$cell" --against "$runs/skips-sandbox"
}

@test "bisect names the first npm release that differs, and keeps no release that it fetched" {
    mkdir bin
    cat >bin/npm <<END
#!/bin/bash
# Serves releases 1.0.0 to 1.12.0 of the relay; the fault came in 1.10.0, and 1.6.0 does not start.
[[ \$1 == view ]] && { seq -f '"1.%g.0"' 0 12 | jq -s .; exit; }
prefix=\${*: -3:1} minor=\$(cut -d. -f2 <<<"\${*: -1}")
mkdir -p "\$prefix/node_modules"
cp '$ROOT/tests/cli/targets/relay.py' "\$prefix/node_modules/agent"
[[ \$minor != "\$STOP_AT" ]] || kill -INT \$PPID \$\$
((minor < 10)) || sed -i 's/^FAULT = .*/FAULT = "skips-sandbox"/' "\$prefix/node_modules/agent"
[[ \$minor != "\$ODD" ]] || sed -i -e 's/^FAULT = .*/FAULT = "asks-anyway"/' \\
    -e 's/^    for line in sys.stdin:/&\\n        if "workspaceWrite" in line: os._exit(1)/' "\$prefix/node_modules/agent"
((minor != 6)) || cp /bin/false "\$prefix/node_modules/agent"
END
    chmod +x bin/npm
    target=$(faulty relay none $'package = "agent"\nbinaries = ["node_modules/agent"]')
    PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD/cache run -0 permatrix bisect --target "$target" \
        --from 1.0.0 --to 1.12.0 --only matrix/never/read-only/read/none/none
    contains "$output" "1.6.0: skipped"
    contains "$output" "First changed in 1.10.0."
    contains "$output" "ran in the sandbox unasked, now runs unconfined and unasked"
    same "$(ls cache/permatrix)" ""

    # A release that changes one cell and breaks another does not end the search.
    ODD=9 PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD/cache run -3 permatrix bisect --target "$target" \
        --from 1.8.0 --to 1.10.0 --only 'matrix/never/{read-only,workspace-write}/read/none/none'
    contains "$output" "First changed in 1.9.0."
    contains "$output" "1.9.0: the cells that it could not judge count as in 1.8.0"
    contains "$output" "First changed in 1.10.0."

    STOP_AT=6 PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD/cache run -3 permatrix bisect --target "$target" \
        --from 1.0.0 --to 1.12.0 --only matrix/never/read-only/read/none/none
    same "${lines[-1]}" "permatrix: interrupted"
    same "$(ls cache/permatrix)" ""
}
