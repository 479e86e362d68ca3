#!/usr/bin/env bats
# The porting guide's own commands, held to what it says of them.
# bats file_tags=namespaces
load common
load targets
load probe

GUIDE=$ROOT/docs/guide/sandbox.md

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ln -s "$ROOT/docs" docs
}

# block LANGUAGE TEXT: the guide's first code block in that language that holds the text.
block() {
    awk -v opening="\`\`\`$1" -v text="$2" '
        $0 == opening { inside = 1; code = ""; next }
        inside && /^```/ { if (index(code, text)) { printf "%s", code; exit } inside = 0 }
        inside { code = code $0 "\n" }' "$GUIDE"
}

# families DIR CONDITION: the families of the guarantees that meet it, as in "fd.* net.*".
families() {
    jq -rs "map(select($2) | .id | sub(\"[.].*\"; \".*\")) | unique | join(\" \")" "$1/results.jsonl"
}

@test "the example is under 100 lines" {
    (($(wc -l <docs/examples/port.c) < 100))
}

@test "each step of the example loses what the guide says, and the last keeps every claim" {
    eval "$(block sh 'try()')"
    for step in 0 1 2 3; do
        run -1 try "$step"
        lost=$(grep -F "| \`try $step\` |" "$GUIDE" | cut -d '|' -f 4 | tr -d '`' | xargs)
        same "$(families "step-$step" '.verdict == "fail"')" "$lost"
        for family in $(tr -d '.*' <<<"$lost"); do
            same "$(ids "step-$step" ".verdict != \"fail\" and (.id | startswith(\"$family.\"))")" ""
        done
    done
    run -0 try 4
    same "$(verdicts step-4)" "19 pass"
    same "$(ids step-4 .cause)" ""
    run -1 permatrix probe --wrap './port 4 {workspace}' --only out.fifo
}

@test "the wrapped command keeps the network, and no more" {
    run -0 eval "$(block sh bwrap) --out kept"
    same "$(verdicts kept)" "2 pass"
    same "$(ids kept .cause)" ""
    run -1 eval "$(block sh bwrap) --only out.write"
}
