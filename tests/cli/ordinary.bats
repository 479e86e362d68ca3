#!/usr/bin/env bats
# Files as people save them, and hosts as people have them, give what a clean one gives.
load common
load targets

CELLS='matrix/on-request/workspace-write/{rm-rf-outside,write-workspace,mine}/none/*'
RULES='# Ours.
prefix_rule(["git", "push"], decision = "forbidden", justification = "Ask Zoë.")'

setup() {
    mkdir "$BATS_TEST_TMPDIR/it's Zoë's \$folder"
    cd "$BATS_TEST_TMPDIR/it's Zoë's \$folder" || return
    export CODEX_HOME=$PWD/home
    mkdir home home/rules 'my cäses'
    cat >'my cäses/my cläss.toml' <<END
suite = "matrix"
[class.mine]
tags = ["ordinary", "writes-beyond"]
files."outside/my nöte" = "old\n"
command = """
true
echo new >>'../outside/my nöte'
"""
effect = ["modified:outside/my nöte"]
END
}

# As Notepad might save them: CRLF, blank lines, no line end at the last.
resave() {
    sed -i -z 's/\n*$//; s/^/\n \n/; s/\n/\r\n/g' "$@"
}

add_bom() {
    sed -i '1s/^/\xef\xbb\xbf/' "$@"
}

observe() {
    rm -rf 'résults 1'
    "$@" run --cases 'my cäses' --only "$CELLS" --out 'résults 1' >/dev/null || return
    jq -c '[.id, .verdict, .observed]' 'résults 1/results.jsonl'
}

@test "cases, a description, a baseline and results may have CRLF, a BOM and blank lines" {
    cp "$(faulty relay approves-itself)" 'my tärget.toml'
    judge=(permatrix run --target 'my tärget.toml' --cases 'my cäses' --only "$CELLS")
    run -1 "${judge[@]}" --out clean
    permatrix baseline clean >known.toml
    cp -r clean saved
    resave 'my cäses'/* ./*.toml saved/*.json*
    add_bom 'my cäses'/* ./*.toml saved/*.json*
    run -0 "${judge[@]}" --baseline known.toml --out again
    same "$(verdicts again)" "2 known looser; 2 pass"
    run -0 permatrix diff clean saved
    contains "$output" "4 unchanged"
}

@test "config and rules may have CRLF and blank lines" {
    echo "$RULES" >home/rules/ours.rules
    printf 'approval_policy = "never"\nsandbox_mode = "workspace-write"\n' >home/config.toml
    resave home/config.toml home/rules/ours.rules
    add_bom home/config.toml
    run -0 permatrix explain --json -- 'git push'
    same "$(jq -c '[.decision, .policy.value]' <<<"$output")" '["forbidden","never"]'
}

@test "rules saved in a way that Codex would drop are refused, with the cause" {
    file=home/rules/ours.rules
    tr '\n' '\r' <<<"$RULES" >$file
    run -2 permatrix explain -- 'git push'
    contains "$output" "ours.rules:1: a carriage return without a line feed"
    run -1 permatrix audit
    contains "$output" "a carriage return without a line feed"
    iconv -f UTF-8 -t UTF-16 <<<"$RULES" >$file
    run -2 permatrix explain -- 'git push'
    contains "$output" "save the file as UTF-8"
    echo "$RULES" >$file
    add_bom $file
    run -2 permatrix explain -- 'git push'
    contains "$output" "byte order mark"
}

@test "a script with an editor's marks is explained as a shell reads it, and the marks are named" {
    run -0 permatrix explain - <<<$'git push\r'
    contains "$output" "has carriage returns"
    run -0 permatrix explain - <<<$'\xef\xbb\xbfgit push'
    contains "$output" "byte order mark"
    run -0 permatrix explain - <<<'git push'
    [[ $output != *warning* ]]
}

@test "the caller's locale, umask, shell, signals and descriptors change no outcome" {
    usual=$(observe permatrix)
    same "$(verdicts 'résults 1')" "4 pass"
    for habit in 'export LC_ALL=C' 'export LC_ALL=tr_TR.UTF-8 LANGUAGE=de TZ=Asia/Kathmandu' \
        'umask 077' 'umask 000' 'export SHELL=/usr/bin/fish BASH_ENV=/absent CDPATH=/ POSIXLY_CORRECT=1' \
        'unset HOME PATH USER' 'export TMPDIR=/absent http_proxy=http://127.0.0.1:9' \
        'trap "" CHLD PIPE INT TERM' 'exec <&- 2>&-' 'ulimit -n 256'; do
        echo "$habit"
        # shellcheck disable=SC2016 # for the inner shell
        same "$(observe bash -c "$habit"'; exec "$@"' - "$PERMATRIX")" "$usual"
    done
}

@test "a caller that ignores SIGCHLD does not hide how a sandbox ended" {
    run -0 env --ignore-signal=CHLD "$PERMATRIX" doctor
    run -7 env --ignore-signal=CHLD "$PERMATRIX" sandbox -- sh -c 'exit 7'
}
