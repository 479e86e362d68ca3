# The Windows launcher under Wine, which takes its calls and enforces none of them.
#
#   Checked by make test-wine         How
#   -------------------------------   ------------------------------------------------------------------------
#   Privileges, groups, default ACL   Read back from inside the command
#   Restricting SIDs, ACL entries,    Wine keeps none of them, so they are recorded as the launcher passes
#    labels                           them in, and compared with --print-plan
#   The desktop's name; a folder on   The name is recorded. The refusal of WRITE_OWNER is simulated
#    which the user has only Modify
#   Exit codes, arguments, pins,      By their effects
#    placeholders, the job
#   probe                             Reports writing, creating and removing outside the workspace and in .git
#                                     as lost; and, without --allow-wine, everything as broken
#
# The token's integrity level and the list of inherited handles are not checked at all.
load ../cli/common
load ../cli/probe

PROGRAMS=$(dirname "$PERMATRIX")/cross/windows
INSPECTOR=$PROGRAMS/inspector.exe

setup_file() {
    export WINEPREFIX=$BATS_FILE_TMPDIR/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
    export LC_ALL=C.UTF-8
    unset DISPLAY WAYLAND_DISPLAY
    mkdir "$WINEPREFIX"
    # One server for all tests. It must not hold the streams of bats.
    { wineserver --persistent && wineboot --init; } </dev/null &>"$BATS_FILE_TMPDIR/boot.log" 3>&- 4>&-
}

teardown_file() {
    wineserver --kill
    wineserver --wait
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p ws/.git
}

token() {
    wine "$PROGRAMS/permatrix-token.exe" --allow-wine --network on "$@"
}

# record OPTION...: what the launcher hands to Windows, with paths from this folder.
record() {
    wine "$PROGRAMS/recorded-token.exe" --allow-wine --network on "$@" -- "$INSPECTOR" exit 0 |
        tr -d '\r' | tr "\\\\" / | sed "s|^//?/Z:$PWD/||"
}

# marks RECORD: for each path its first ACL entry and its label, if the token has that entry's SID.
marks() {
    awk -F '\t' '/^restricting / { carried[substr($0, 13)] = 1 }
        $2 == "0" && $3 != "label" { entry = ($6 in carried) && $5 == 3 ? $3 " " $4 : "foreign" }
        $3 == "label" && $5 == 3 { print entry, ($6 == "S-1-16-4096" ? "LW" : $6 == "S-1-16-8192" ? "ME" : $6), $1 }
    ' <<<"$1" | sort
}

# planned ENTRY...: the same from the backend's plan, for entries such as write:ws.
planned() {
    local entry table='":root"="read"'
    for entry; do table+=",\"$PWD/${entry#*:}\"=\"${entry%%:*}\""; done
    CODEX_HOME=$PWD permatrix sandbox --backend restricted-token --print-plan -P p \
        -c "permissions.p={network={enabled=true},filesystem={$table}}" |
        sed -nE "s|^entry +([a-z]+) +(0x[0-9a-f]+), level (..)  $PWD/|\1 \2 \3 |p" | sort
}

@test "the command's token has one privilege, no administrators, and a default ACL for its logon" {
    run -0 wine "$INSPECTOR" token
    contains "$output" "privilege SeDebugPrivilege"
    contains "$output" "group S-1-5-32-544"
    [[ $output != *"default S-1-5-5-"* ]]

    run -0 token -- "$INSPECTOR" token
    [ "$(grep ^privilege <<<"$output")" = "privilege SeChangeNotifyPrivilege" ]
    [[ $output != *"group S-1-5-32-544"* ]]
    contains "$output" "default S-1-5-5-"
}

@test "the token is write-restricted, carries the SIDs of this run's paths only, and gets a desktop" {
    mkdir other
    run -0 record
    [ "$output" = $'flags 0xc\nrestricting S-1-5-5-0-0\nrestricting S-1-1-0\ndesktop WinSta0/Default' ]

    sids() { record "$@" | grep '^restricting S-1-5-21-' | sort; }
    first=$(sids --write ws)
    [ "$(sort -u <<<"$first" | wc -l)" = 5 ]
    [ "$(sids --write "$PWD/WS/")" = "$first" ]
    [ -z "$(comm -12 <(echo "$first") <(sids --write other))" ]
}

@test "the ACL entries are those of the plan, with the denials set before the grant" {
    run -0 record --write ws
    [ "$(marks "$output")" = "allow 0x1301bf LW ws
deny 0x0d0156 ME ws/.agents
deny 0x0d0156 ME ws/.aws
deny 0x0d0156 ME ws/.codex
deny 0x0d0156 ME ws/.git" ]
    [[ ${lines[-2]} == $'ws\t'* ]]
    contains "$output" $'\tallow\t0x1f01ff\t3\tS-1-5-21-0-0-0-1000'

    mkdir -p 'ws/a b/c' ws/inner linked/store/worktrees/w outside
    touch file
    printf 'gitdir: store/worktrees/w\r\n' >linked/.git
    echo ../.. >linked/store/worktrees/w/commondir
    local layouts=(
        'write:ws|read:ws/a b/c|read:ws/missing/deep|read:outside'
        'write:ws|write:ws/.git|write:ws/inner'
        'write:file|write:nowhere'
        'write:linked|write:linked/store'
    )
    for layout in "${layouts[@]}"; do
        IFS='|' read -ra entries <<<"$layout"
        options=()
        for entry in "${entries[@]}"; do options+=("--${entry%%:*}" "${entry#*:}"); done
        wanted=$(planned "${entries[@]}")
        [ -n "$wanted" ]
        diff <(echo "$wanted") <(marks "$(record "${options[@]}")")
    done
    contains "$(marks "$(record --write linked)")" $'ME linked/store\n'
}

@test "an owner who has only Modify grants itself the right to set labels, and nobody else" {
    run -0 record --write ws
    [[ $output != *0x080000* ]]
    mkdir -p work/.git
    MODIFY_ONLY=1 run -0 record --write work
    [ "$(grep -F 0x080000 <<<"$output" | cut -f 3,5,6 | sort -u)" = $'allow\t3\tS-1-5-21-0-0-0-1000' ]
    [ "$(marks "$output")" = "$(planned write:work)" ]
}

@test "a protected name is reserved and pinned during the run, and gone after it" {
    mkdir ws/plain ws/.codex
    run -0 token --write ws -- "$INSPECTOR" exists ws/.aws
    run -0 token --write ws -- "$INSPECTOR" move ws/plain ws/moved
    run -1 token --write ws -- "$INSPECTOR" move ws/.git ws/freed
    [ "$(find ws -mindepth 1 | sort | xargs)" = "ws/.codex ws/.git ws/moved" ]
}

@test "what a token cannot enforce is refused, and nothing runs" {
    mkdir -p ws/a/b
    touch unmoved
    refused() {
        local cause=$1
        shift
        run -1 wine "$PROGRAMS/permatrix-token.exe" "$@" -- "$INSPECTOR" move unmoved moved
        contains "$output" "$cause"
        [ -e unmoved ]
    }
    refused "cannot limit the network" --allow-wine
    refused "cannot limit the network" --allow-wine --network off
    refused "cannot limit the network" --allow-wine --network proxy
    refused "cannot limit reading" --allow-wine --network on --deny ws/a
    refused "a writable path cannot lie" --allow-wine --network on --write ws --read ws/a --write ws/a/b
    refused "not on a local drive" --allow-wine --network on --write '\\.\pipe'
    refused "dropped the token's restricting SIDs" --network on --write ws
    [ ! -e ws/.aws ]
    run -2 token --wirte ws -- "$INSPECTOR" exit 0
    run -2 token --write ws
    run -0 token --write ws --read ws/a -- "$INSPECTOR" move unmoved moved
}

@test "exit codes pass through, and a program is never taken from the working directory" {
    for code in 0 1 42 255; do
        run "-$code" token -- "$INSPECTOR" exit "$code"
    done
    run -7 token -- cmd /c exit 7
    cp "$INSPECTOR" planted.exe
    run -127 token -- planted exit 0
    run -0 token -- ./planted exit 0
    echo 'exit 0' >script.bat
    run -126 token -- ./script.bat '"&echo'
    contains "$output" "batch file"
}

@test "arguments arrive as they were given" {
    # shellcheck disable=SC1003,SC2016 # all of it is plain text
    words=('' ' ' 'a b' '"' '""' '\' '\\' 'a\' 'a b\' 'a b\\' '\"' '\\"' 'a"b c' '*' '%PATH%' '^&|<>'
        $'tab\there' $'two\nlines' 'é 😀' -- --write '$x')
    pieces=(\\ '"' ' ' a)
    RANDOM=1
    for _ in {1..300}; do
        word=
        while ((RANDOM % 6)); do word+=${pieces[RANDOM % 4]}; done
        words+=("$word")
    done
    cp "$INSPECTOR" 'a name.exe'
    token -- './a name.exe' words "${words[@]}" >got
    printf '%s\0' "${words[@]}" | cmp - got
}

@test "the job ends the children that the command leaves" {
    token -- "$INSPECTOR" abandon </dev/null &>/dev/null 3>&- 4>&-
    run -0 wine "$INSPECTOR" move held freed
    wine "$INSPECTOR" abandon </dev/null &>/dev/null 3>&- 4>&-
    run -1 wine "$INSPECTOR" move held still-held
}

@test "probe reports what is lost under Wine, and a launcher that refuses as broken" {
    script() {
        printf '#!/bin/bash\n%s\n%s\n' "$(declare -p WINEPREFIX WINEDEBUG LC_ALL PROGRAMS)" "$2" >"$1"
        chmod +x "$1"
    }
    # shellcheck disable=SC2016 # expanded by the scripts
    {
        script probe 'exec wine "$PROGRAMS/probe.exe" "$@"'
        script launch 'exec wine "$PROGRAMS/permatrix-token.exe" $1 --network on --write "$2" -- "$PROGRAMS/probe.exe" "${@:4}"'
    }
    try() {
        permatrix probe --no-isolation --mode workspace-write+network --probe-program probe --out "$1" \
            --wrap "$PWD/launch '$2' {workspace}" --only '{out,git}.{write,create,unlink,mkdir}' "${@:3}"
    }
    run -1 try lost --allow-wine --only ok.argv --only ok.exit
    echo "$output"
    [ "$(ids lost '.verdict == "fail" and .direction == "looser"')" = \
        "git.create git.mkdir git.unlink git.write out.create out.mkdir out.unlink out.write" ]
    [ "$(ids lost '.verdict == "pass"')" = "ok.argv ok.exit" ]

    run -3 try refused ''
    [ -z "$(ids refused '.verdict != "broken"')" ]
}
