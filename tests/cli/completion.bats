#!/usr/bin/env bats
# Bash completion, by typing at an interactive bash.
load common
load targets

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir "my cases" results
    touch results.toml
}

# typed KEYS: the words of the line after those keys, less the program's name.
typed() {
    # shellcheck disable=SC2016 # for the inner shell
    printf '%s\n' 'source "$SCRIPT"; show() { shift; echo "$*"; }' "permatrix $1"$'\x01show ' |
        env -i PATH="${PERMATRIX%/*}:$PATH" HOME="$PWD" TERM=dumb INPUTRC=/dev/null \
            SCRIPT="$ROOT/ci/packaging/completion.bash" setsid --wait bash --norc -i 2>/dev/null
}

# offered WORDS: all that may follow them.
offered() {
    local line
    line=$(typed "$1 "$'\e*')
    echo "${line#"$1 "}"
}

@test "Tab completes commands, options, values and paths" {
    while IFS='|' read -r keys want; do
        same "$(typed "${keys//>/$'\t'}")" "$want"
    done <<'END'
expla>|explain
explo>--se>|explore --seed
run --no-is>|run --no-isolation
run --no-isolation --sha>|run --no-isolation --shard
run --target cla>|run --target claude-code
run --target=cla>|run --target=claude-code
run --target=>x|run --target=x
run --target ./results.>|run --target ./results.toml
run --target codex@0.177.4 --suite=inv>|run --target codex@0.177.4 --suite=invariants
run --target gemini --suite gem>|run --target gemini --suite gemini
run --suite gem>|run --suite gem
run --only mat>nev>read-o>|run --only matrix/never/read-only/
run --only 'mat>nev>|run --only matrix/never/
run --cases my>|run --cases my cases/
run --out res>|run --out results/
run --baseline=results.>|run --baseline=results.toml
run --jobs res>|run --jobs res
probe --mode workspace-write+p>|probe --mode workspace-write+proxy
probe --mode workspace-write+proxy --only px.min>|probe --mode workspace-write+proxy --only px.minimal
probe --only px.min>|probe --only px.min
sandbox -s dan>|sandbox -s danger-full-access
sandbox -- permatrix-prox>|sandbox -- permatrix-proxy
sandbox -- cat --he>|sandbox -- cat --he
report --format ht> res>|report --format html results/
install cod>1.2.3|install codex@1.2.3
install cop>1.2.3|install copilot@1.2.3
run --target qw>|run --target qwen
execpolicy >--pre>|execpolicy check --pretty
nonsense --x>|nonsense --x
END
}

@test "the values offered are those that the program has" {
    names() { basename -s .toml "$ROOT/cases/$1"/*.toml | grep -vxE "$2" | LC_ALL=C sort | xargs; }
    same "$(offered 'run --target')" "$(names targets 'acp|app-server')"
    same "$(offered 'probe --sandbox')" "$(names sandboxes permatrix)"
    same "$(offered 'run --suite')" "$(permatrix list | cut -d/ -f1 | LC_ALL=C sort -u | xargs)"
    # What the program says when it refuses a value.
    for words in 'probe --backend' 'probe --mode' 'report --format' 'audit --format' 'audit --level' \
        'explain --policy' 'explain --mode'; do
        operand=
        [[ $words != @(report|explain)* ]] || operand=results
        # shellcheck disable=SC2086 # several words
        run -2 permatrix $words no-such-value-at-all $operand
        same "$(offered "$words")" "$(tr -d , <<<"${output##*one of: }" | xargs -n 1 | LC_ALL=C sort | xargs)"
    done
    while IFS='|' read -r words want; do
        same "$(offered "$words")" "$want"
    done <<'END'
run --backend|auto bwrap landlock native none restricted-token seatbelt
doctor --backend|auto bwrap landlock native none restricted-token seatbelt
audit --target|codex engine
explain --escalation|none require_escalated with_additional_permissions
explain -a|never on-request untrusted
proxy --mode|full limited
END
}

@test "every option of every command is offered" {
    mapfile -t commands < <(permatrix --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p')
    ((${#commands[@]} > 10))
    for command in "${commands[@]}"; do
        want=$(permatrix "$command" --help | grep -oP '^  (-., )?\K--[a-z-]+' | LC_ALL=C sort | paste -sd' ')
        same "$(typed "$command --"$'\e*')" "$command $want"
    done
}
