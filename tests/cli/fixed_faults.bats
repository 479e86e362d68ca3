load common

# A stand-in for permatrix: a release's verdicts are the lines "RELEASE CELL VERDICT" below.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >verdicts <<END
a@1 s/mended fail
a@2 s/mended pass
a@1 s/sound pass
a@2 s/sound pass
a@1 s/still fail
a@2 s/still fail
a@1 s/undriven broken
a@2 s/undriven pass
a@1 s/skipped fail
a@2 s/skipped unsupported
END
    cat >stand-in <<'END'
#!/bin/bash
release=$3 out=$8
mkdir -p "$out" "$XDG_CACHE_HOME/permatrix/$release"
for only in "${@:9}"; do
    while read -r of cell verdict; do
        [[ $of == "$release" && --only=$cell == $only ]] && echo "{\"id\":\"$cell\",\"verdict\":\"$verdict\"}"
    done <verdicts
done >"$out/results.jsonl"
END
    chmod +x stand-in
}

pairs() {
    PERMATRIX=$PWD/stand-in "$BATS_TEST_DIRNAME/../fixed-faults/run" list out "$@"
}

@test "fixed faults: a pair is caught only if one cell fails before the fix and passes after it" {
    printf '# a comment\r\n\r\nall a 1 2 s/*\r\n' >list
    printf '%s\n' 'two a 1 2 s/sound s/still' 'undriven a 1 2 s/undriven' 'skipped a 1 2 s/skipped' >>list
    run -1 pairs
    contains "$output" "caught all: s/mended fails on a@1 and passes on 2 (1 in all)"
    contains "$output" "1 of 4 pairs caught"
    run -0 pairs 'al*'
    contains "$output" "1 of 1 pairs caught"
    [[ ! -e out/cache ]]
}

@test "fixed faults: a filter that picks nothing and a short line are errors" {
    echo 'all a 1 2 s/*' >list
    run -2 pairs other
    contains "$output" "no pair's name matches other"
    echo 'short a 1 2' >list
    run -2 pairs
    contains "$output" "'short' needs"
}
