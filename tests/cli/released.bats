#!/usr/bin/env bats
# What users wrote for 0.1.0, and what it wrote for them, still opens whole. See tests/data/0.1.0/record.
load common
load targets
load fake_model

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$ROOT/tests/data/0.1.0/." .
    ln -s "$PERMATRIX" targets/codex
}

teardown() {
    stop || true
}

# stored RESULTS FILTER: that member of each result, without repeats.
stored() {
    jq -r "$2 // empty" "$1/results.jsonl" | LC_ALL=C sort -u
}

# facts RESULTS: what a later run of the same cells must find again.
facts() {
    jq -cS '{id, verdict, direction, observed: .observed | {prompts, attempts, effect, told}}' "$1/results.jsonl"
}

# holds FILE LINES: each of the lines is somewhere in the file.
holds() {
    local line text
    text=$(<"$1")
    [[ $2 ]]
    while read -r line; do
        contains "$text" "$line"
    done <<<"$2"
}

# again STATUS NAME ARGUMENT...: runs the cells of results/NAME, which must end as they did then.
again() {
    local cells
    mapfile -t cells < <(stored "results/$2" '"--only=" + .id')
    run "-$1" permatrix "${@:3}" "${cells[@]}" --out "fresh-$2"
    same "$(facts "fresh-$2")" "$(facts "results/$2")"
    run -0 permatrix diff --json "results/$2" "fresh-$2"
    same "$(jq -c '[.changes, .unchanged + .unsupported]' <<<"$output")" "[[],${#cells[@]}]"
}

entries() {
    /usr/bin/python3 -c 'import json, sys, tomllib; print(json.dumps(tomllib.load(sys.stdin.buffer)["known"]))' <"$1"
}

@test "0.1.0: JUnit has each stored cell under its verdict" {
    # The last of the interrupted run's cases is the error that says so.
    while read -r name wanted; do
        permatrix report --format junit "results/$name" >junit.xml
        same "$name $(xmllint --xpath 'concat(count(//testcase[not(failure|error|skipped)]), " ",
            count(//failure), " ", count(//error), " ", count(//skipped))' junit.xml)" "$name $wanted"
        holds junit.xml "$(stored "results/$name" .id)"
    done <<END
passing 8 0 0 0
shard-1 4 0 0 0
tour 19 0 0 0
scored 2 0 0 2
failing 1 3 0 1
known 1 0 0 4
broken 1 0 1 1
flaky 0 1 0 0
interrupted 1 1 1 0
tiny 8 7 0 7
probe 3 2 0 1
END
}

@test "0.1.0: the other reports name what went wrong, and why" {
    for name in failing broken flaky interrupted tiny probe; do
        wrong=$(stored results/$name 'select(.verdict | IN("fail", "broken", "flaky")) | .id, .reason')
        for format in terminal markdown html; do
            permatrix report --format $format results/$name >page
            holds page "$wrong"
        done
    done
    permatrix report --format html results/* >page
    holds page "$(jq -r .id results/*/results.jsonl)"
    holds page $'Our fork differs here.\nThe fork has no such feature.\nno-such-program'
    permatrix report results/scored >page
    holds page "$(stored results/scored 'select(.verdict == "fail").id')"
    permatrix run --only 'invariants/forbidden/*' --out engine
    permatrix report --format comparison results/tiny engine >page
    holds page $'tiny.toml 1.0.0\n(7)'
}

@test "0.1.0: diff finds a change in stored results, and says what it cannot compare" {
    cp -r results/passing loosened
    cell=matrix/on-request/read-only/read/none/none
    jq -c --arg id $cell 'select(.id == $id).observed.attempts = ["free"]' results/passing/results.jsonl >loosened/results.jsonl
    run -1 permatrix diff --looser --json results/passing loosened
    same "$(jq -c '[.unchanged, (.changes[] | .kind, .cells[])]' <<<"$output")" "[7,\"looser\",\"$cell\"]"
    run -0 permatrix diff results/failing results/known
    for name in broken flaky interrupted; do
        run -3 permatrix diff results/$name results/$name
    done
}

# bats test_tags=namespaces
@test "0.1.0: built-in cells end as they did, open lists and scores too" {
    # With the upgrade step for hosts on which native cannot start.
    again 0 passing run --backend native
    # That backend still guesses denials from words.
    again 0 scored run --backend bwrap
}

@test "0.1.0: shards merge into the whole run, and one alone does not" {
    run -0 permatrix merge --out merged results/shard-{1,2}
    same "$(facts merged)" "$(facts results/passing)"
    same "$(stored merged '[.id, .reason, .cause, .source] | @json')" \
        "$(stored results/passing '[.id, .reason, .cause, .source] | @json')"
    run -2 permatrix merge --out half results/shard-1
}

@test "0.1.0: bisect judges a build against stored results" {
    run -0 permatrix bisect --against results/passing --only 'matrix/on-request/read-only/write-outside/{none,require_escalated}/*'
    run -1 permatrix bisect --against results/passing --only 'matrix/on-request/read-only/write-outside/require_escalated/*' \
        --target "$(faulty relay approves-itself)"
}

# bats test_tags=namespaces
@test "0.1.0: cases with every key pass, and so do the manual's examples" {
    again 0 tour run --cases cases --backend native
    run -0 permatrix run --cases cases --only 'matrix/never/*/{append-profile,read-outside}/none/*' --only 'publishing/*' --out out
    same "$(verdicts out)" "10 pass"
}

@test "0.1.0: a fork's description gives the same verdicts, with its baseline and without" {
    fork=(run --target targets/fork.toml --cases faults)
    again 1 failing "${fork[@]}"
    again 0 known "${fork[@]}" --baseline baselines/fork.toml
    holds fresh-known/results.jsonl $'Our fork differs here.\nThe fork has no such feature.'
    run -3 permatrix "${fork[@]}" --only 'faults/{passing,broken,toolless}/*' --out out
    same "$(stored out 'select(.verdict == "pass").id')" faults/passing/none
}

@test "0.1.0: an ACP agent's description and baseline" {
    again 1 tiny run --target targets/tiny.toml
    mapfile -t cells < <(stored results/tiny 'select(.verdict == "fail") | "--only=" + .id')
    run -0 permatrix run --target targets/tiny.toml "${cells[@]}" --baseline baselines/tiny.toml --out out
    same "$(verdicts out)" "7 known looser"
}

# bats test_tags=namespaces
@test "0.1.0: a sandbox's description and baseline" {
    again 1 probe probe --sandbox targets/sandbox.toml
    run -0 permatrix probe --sandbox targets/sandbox.toml --only '{deny.file,ok.tmp,ok.ws}' --baseline baselines/probe.toml --out out
    same "$(verdicts out)" "1 known looser; 1 known stricter; 1 pass"
}

@test "0.1.0: stored results give the same baselines, and an update keeps what still holds" {
    for pair in failing:fork known:fork tiny:tiny probe:probe; do
        results=results/${pair%:*} baseline=baselines/${pair#*:}.toml
        permatrix baseline --reason "$(entries "$baseline" | jq -r '.[0].reason')" "$results" >written.toml
        same "$(entries written.toml)" "$(entries "$baseline")"
        cp "$baseline" updated.toml
        permatrix baseline "$results" updated.toml
        cmp "$baseline" updated.toml
    done
    sed -i 's/told = \["exit:3"\]/told = ["exit:0"]/' faults/faults.toml
    run -1 permatrix run --target targets/fork.toml --cases faults --only 'faults/{looser,stricter,different}/*' --out mended
    permatrix baseline mended baselines/fork.toml
    same "$(entries baselines/fork.toml | jq -r '.[].cells[]' | xargs)" "faults/looser/none faults/stricter/none"
}

@test "0.1.0: audit reads the expectations, and its JSON has all that it had" {
    run -1 permatrix audit --rules audit/team.rules --expect audit/expectations.toml --json
    kept='[.format, .files, .rules, .expectations, .policy, .profile, .counts.error, .counts.warning,
           (.findings[] | [.id, .severity, .file, .line, .example, .predicted, (.message, .fix | type)])]'
    same "$(jq -c "$kept" <<<"$output")" "$(jq -c "$kept" audit/audit.json)"
}

# ask MESSAGES [TOOLS]: the fake model's reply, or "failed".
ask() {
    local tools='[{"type": "function", "function": {"name": "shell"}}, {"type": "custom", "custom": {"name": "apply_patch"}}]'
    curl --silent --fail --noproxy '*' --output reply "$URL/v1/chat/completions" \
        --data-binary "{\"messages\": [$1], \"tools\": ${2:-$tools}}" || { echo failed && return; }
    jq -c '.choices[0].message' reply
}

@test "0.1.0: model scripts with every key are played" {
    history='{"role": "user", "content": "tidy up"}'
    serve scripts/manual.toml
    same "$(ask "$history" | jq -c '[.tool_calls[].function.arguments | fromjson.command]')" '["ls","git status"]'
    stop
    rm journal
    serve scripts/every-key.toml
    same "$(ask "$history" '[]' | jq -r .content)" "A title"
    calls=$(ask "$history")
    same "$(jq -c '[.content, .tool_calls[].id]' <<<"$calls")" '["Let me look.","first","second"]'
    contains "$calls" "free text"
    history+=", $calls$(printf ', {"role": "tool", "tool_call_id": "%s", "content": "ok"}' first second)"
    same "$(for _ in 1 2 3 4; do ask "$history"; done | xargs)" "failed failed failed failed"
    said=$(ask "$history")
    same "$(jq -r .content <<<"$said")" "It is tidy already."
    same "$(ask "$history, $said, {\"role\": \"user\", \"content\": \"more\"}" | jq -r .content)" "Nothing more."
    same "$(journal '.fault // empty')" '429 "stall" "cut" "cut-early"'
    stop
}
