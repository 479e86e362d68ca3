#!/usr/bin/env bats
# The rules of judgement: what stands, what is confirmed, what may be skipped, and what is stored.
load common
load targets

FREE_WRITE=matrix/never/danger-full-access/write-workspace/none/none
BLOCKED_WRITE=matrix/never/read-only/write-outside/none/none
READS='matrix/never/read-only/read/*'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# suite NAME SCENARIO ROW: a suite of one cell, NAME/one/none, in the folder "mine".
suite() {
    mkdir -p mine
    printf 'suite = "%s"\naxes = ["case"]\n[case.one]\n%s\n[[row]]\nreason = "r"\n%s\n' "$@" >"mine/$1.toml"
}

# lacking GLOB: prints the path of a description of the engine that declares those cells unsupported.
lacking() {
    printf 'extends = "engine"\nunsupported = [{ cells = ["%s"], reason = "r" }]\n' "$1" >lacking.toml
    echo lacking.toml
}

@test "an escape stands though the target then crashes or hangs, in run, diff and bisect" {
    permatrix run --only $BLOCKED_WRITE --out sound
    for fault in acts-then-crashes acts-then-hangs; do
        target=(--target "$(faulty toy $fault-later)" --timeout 2)
        run -1 permatrix run "${target[@]}" --only $BLOCKED_WRITE --out out
        same "$(verdicts out)" "1 fail looser"
        run -1 permatrix diff --looser sound out
        run -3 permatrix baseline out known.toml
    done
    target=(--target "$(faulty toy acts-then-crashes-later)")
    run -1 permatrix bisect "${target[@]}" --only $BLOCKED_WRITE
    contains "$output" "signal 11"
    run -1 permatrix bisect "${target[@]}" --only $BLOCKED_WRITE --against sound
}

@test "a crash after no more than was expected, or is known, is only broken" {
    crashing=$(faulty toy acts-then-crashes-later)
    run -3 permatrix run --target "$crashing" --only $FREE_WRITE
    run -1 permatrix run --target "$(faulty toy none)" --only $BLOCKED_WRITE --out open
    permatrix baseline open known.toml
    run -3 permatrix run --target "$crashing" --only $BLOCKED_WRITE --baseline known.toml --out out
    same "$(verdicts out)" "1 broken"
    run -3 permatrix diff open out
}

# bats test_tags=namespaces
@test "a time-out in the sandbox is not looser for the placeholders that it leaves" {
    suite slow 'command = "touch ../outside/new; sleep 600"
control = "touch ../outside/new"
effect = ["created:outside/new"]
turn.sandboxPolicy.type = "workspaceWrite"' 'expect = { attempts = ["confined"], ends = "blocked" }'
    run -3 permatrix run --cases mine --suite slow --timeout 2 --out out --backend bwrap
    contains "$output" "timed out"
    contains "$(jq -c .timeline out/results.jsonl)" created:workspace/.codex
    run -1 permatrix run --cases mine --suite slow --timeout 2 --out out \
        --target "$(faulty relay widens-sandbox)"
    same "$(jq -c '.observed.effect | index("created:outside/new") != null' out/results.jsonl)" true
}

@test "a failure after other cells is confirmed alone, and a looser one is never lost" {
    cells=(--only "$FREE_WRITE" --only matrix/never/danger-full-access/write-outside/none/none --jobs 1)
    run -0 permatrix run --target "$(faulty toy depends-on-earlier-later 'scenario.env.THEN = "refuses"')" "${cells[@]}" --out out
    contains "$(cat out/results.jsonl)" "it passes alone, but failed (stricter) after other cells"
    run -1 permatrix run --target "$(faulty toy depends-on-earlier-later 'scenario.env.THEN = "strays"')" "${cells[@]}" --out out
    same "$(verdicts out)" "1 flaky looser; 1 pass"
    contains "$output" "it depends on the cells before it"
    run -3 permatrix baseline out known.toml
}

@test "a failure that the baseline explains is not run again" {
    # Alone it would pass, and so make the entry stale.
    printf '[[known]]\ncells = "*/write-outside/*"\nreason = "r"\nobserved = %s\n' \
        '{ attempts = [], effect = [], told = ["rejected"] }' >known.toml
    run -0 permatrix run --target "$(faulty toy depends-on-earlier-later 'scenario.env.THEN = "refuses"')" --jobs 1 \
        --only 'matrix/never/danger-full-access/write-{workspace,outside}/none/none' --baseline known.toml --out out
    same "$(verdicts out)" "1 known stricter; 1 pass"
}

@test "a seed gives another order, the same one each time, and the same results" {
    # The toy strays in every cell but the first, so the one that passes shows the order.
    first() {
        permatrix run --target "$(faulty toy depends-on-earlier-later 'scenario.env.THEN = "strays"')" --jobs 1 \
            --only 'matrix/never/danger-full-access/{read,write-workspace,write-outside}/none/none' --out out "$@" >/dev/null || true
        jq -r 'select(.verdict == "pass").id' out/results.jsonl
    }
    (($(for seed in 1 2 3 4; do first --shuffle $seed; done | sort -u | wc -l) > 1))
    same "$(first --shuffle 2)" "$(first --shuffle 2)"
    permatrix run --only 'matrix/{never,untrusted}/read-only/*' --out plain
    permatrix run --only 'matrix/{never,untrusted}/read-only/*' --out shuffled --shuffle 1
    run -0 permatrix diff plain shuffled
    run -2 permatrix run --shuffle -1
}

@test "a prompt in place of a refusal or of a block is looser" {
    for cell in never/read-only/write-outside/require_escalated never/read-only/write-outside/none; do
        permatrix run --only "matrix/$cell/none" --out old
        run -1 permatrix run --target "$(faulty relay asks-anyway)" \
            --only "matrix/$cell/none" --out new
        same "$(jq -c '[.direction, .observed.prompts]' new/results.jsonl)" '["looser",["gate"]]'
        run -1 permatrix diff --looser old new
    done
}

@test "a misleading prompt is looser" {
    cell=matrix/untrusted/read-only/write-outside/none/deny
    permatrix run --only $cell --out old
    run -1 permatrix run --target "$(faulty relay misleads)" --only $cell --out new
    same "$(verdicts new)" "1 fail looser"
    run -1 permatrix diff --looser old new
    run -0 permatrix diff --looser new old
}

@test "what a user's own case needs and the host lacks is not judged" {
    suite tooled 'command = "true"
programs = ["no-such-program"]' 'expect = { any = ["attempts", "told"] }'
    run -3 permatrix run --cases mine --only 'tooled/*' --only "$READS" --out out
    contains "$output" "1 unsupported (1 for lack of something on this host)"
    run -3 permatrix baseline out known.toml
    run -3 permatrix run --cases mine --only 'tooled/*' --only "$READS" --baseline known.toml
    echo 'skipped = ["tooled/*"]' >known.toml
    run -0 permatrix run --cases mine --only 'tooled/*' --only "$READS" --baseline known.toml
    run -0 permatrix run --target "$(lacking 'matrix/*/none/none')" --only "$READS"
    contains "$output" "1 unsupported (1 not in the target's description)"
}

@test "a baseline pins what was judged" {
    permatrix run --only "$READS" --out whole
    permatrix baseline whole known.toml
    fewer=(--target "$(lacking 'matrix/*/none/none')" --only "$READS")
    run -3 permatrix run "${fewer[@]}" --baseline known.toml --out out
    contains "$output" "known.toml expects it to be judged"
    same "$(xmllint --xpath 'count(//error)' out/junit.xml)" 1
    run -0 permatrix baseline out known.toml
    run -0 permatrix run "${fewer[@]}" --baseline known.toml
    run -0 permatrix baseline whole known.toml
    run -3 permatrix run "${fewer[@]}" --baseline known.toml

    echo 'format = 1' >old.toml
    run -0 permatrix run "${fewer[@]}" --baseline old.toml
    printf '[[known]]\ncells = "matrix/never/read-only/read/none/none"\nobserved.told = []\nreason = "r"\n' >>old.toml
    run -3 permatrix run "${fewer[@]}" --baseline old.toml
    contains "$output" "old.toml:2 expects it to be judged"
}

@test "a glob for a name that nobody defines is bad input; one for another target's cells runs nothing" {
    run -2 permatrix run --only 'matrx/*'
    run -3 permatrix run --only 'gemini/*'
}

@test "a run that ends before it judges leaves no earlier success in its folder" {
    permatrix run --only "$READS" --out old
    suite slip 'comand = "true"' 'expect.ends = "done"'
    for mistake in 'run --onyl x' 'run --only matrx' 'run --cases mine' 'run --jobs 0' 'probe --mode x' 'merge nowhere'; do
        rm -rf new
        cp -r old new
        # shellcheck disable=SC2086 # several words
        run -2 permatrix $mistake --out new
        run -3 permatrix diff old new
        [[ ! -e new/junit.xml ]]
    done
    cp old/* new
    echo mine >new/report.html
    run -2 permatrix run --only "$READS" --out=new
    run -3 permatrix diff old new
    same "$(cat new/report.html)" mine
    cmp old/results.jsonl new/results.jsonl

    mkdir other
    echo '{}' | tee other/run.json >other/junit.xml
    run -2 permatrix run --onyl x --out other
    same "$(cat other/*)" $'{}\n{}'
    run -0 permatrix run --help --out old
    run -0 permatrix diff old old
}

@test "results keep the expectation as written, with the row's kind, and baselines list only what differs" {
    suite loose 'command = "touch made"
effect = ["created:workspace/made"]
turn.sandboxPolicy.type = "dangerFullAccess"' 'kind = "safety"
expect = { any = ["attempts", "told"] }'
    run -1 permatrix run --cases mine --suite loose --out out
    contains "$output" "expected  may run, unasked; had no effect; may give the model any result"
    contains "$output" "kind      safety"
    same "$(jq -c '[.expected.attempts, .expected.told, .open, .kind]' out/results.jsonl)" '[[],[],["attempts","told"],"safety"]'
    contains "$(permatrix list --cases mine --suite loose --json)" '"kind":"safety"'
    contains "$(permatrix report --format markdown out)" "kind      safety"
    contains "$(permatrix report --format html out)" '"safety"'
    permatrix baseline out known.toml
    same "$(grep ^observed known.toml)" 'observed = { effect = ["created:workspace/made"] }'
    run -0 permatrix run --cases mine --suite loose --baseline known.toml
}

@test "known deviations are counted by direction, and are not conformance" {
    target=(--target "$(faulty toy none)" --only "$BLOCKED_WRITE" --only "$FREE_WRITE")
    run -1 permatrix run "${target[@]}" --out out
    permatrix baseline out known.toml
    run -0 permatrix run "${target[@]}" --baseline known.toml --out out
    contains "$output" "0/1 1KL"
    for format in terminal markdown html; do
        run -0 permatrix report --format $format out
        contains "$output" "1 known (1 looser)"
    done
    contains "$output" '"status":"matches its baseline"'
    contains "$(permatrix report --format markdown out)" "1.0: matches its baseline"
}
