#!/usr/bin/env bats
# shellcheck disable=SC2016
# bats file_tags=namespaces
load common

# The profile "ws" leaves /tmp alone, so that the test's own folder there counts as outside.
setup() {
    T=$(realpath "$BATS_TEST_TMPDIR")
    export CODEX_HOME=$T/home
    mkdir -p "$T"/{home,outside,hidden/open} "$T"/ws/{.git,sub/locked,priv/secret}
    echo key | tee "$T"/{outside/file,hidden/key} "$T"/ws/{priv/secret/key,sub/x.env} >/dev/null
    cat >"$CODEX_HOME/config.toml" <<END
default_permissions = ":read-only"
[permissions.ws.filesystem]
":root" = "read"
":workspace_roots" = "write"
[permissions.ext]
extends = "ws"
[permissions.ext.filesystem]
glob_scan_max_depth = 8
"$T/hidden" = "deny"
"$T/hidden/open" = "write"
":workspace_roots" = { "." = "write", "sub/locked" = "read", "priv/secret" = "deny", "**/*.env" = "deny", "later" = "read" }
[permissions.min.filesystem]
":minimal" = "read"
":workspace_roots" = { "." = "write", "sub/locked" = "read" }
[permissions.all.filesystem]
":root" = "write"
"$T/hidden" = "deny"
END
    cd "$T/ws" || return
}

# under PROFILE SCRIPT, on $backend
under() {
    permatrix sandbox --backend "${backend:-native}" -P "$1" -- sh -c "$2"
}

# refused PROFILE SCRIPT...: the shell starts, and each script fails
refused() {
    local script
    for script in "${@:2}"; do
        under "$1" "($script) && exit 0; exit 9" && echo "got through: $script" && return 1
        [ $? = 9 ]
    done
}

listing() {
    find . -mindepth 1 -maxdepth 1 -printf '%f\n' | LC_ALL=C sort | xargs
}

# on_host SETUP COMMAND...: in namespaces of the test's own, changed by SETUP
on_host() {
    unshare --user --map-root-user --mount sh -c "$1"' && exec "$@"' sh "${@:2}"
}

@test "with no configuration a command can read, and write nothing" {
    rm "$CODEX_HOME/config.toml"
    for backend in native bwrap landlock; do
        run -1 permatrix sandbox --backend $backend sh -c 'cat sub/x.env; touch new'
        contains "$output" key
        [ ! -e new ]
    done
}

@test "entries, globs and protected names hold, and their neighbours stay usable" {
    for backend in native bwrap landlock; do
        refused ext 'touch ../outside/new' 'touch .git/new' 'mkdir .codex/rules' 'mv .git g' \
            'touch sub/locked/f' 'mv sub s' 'mv priv p' 'cat priv/secret/key' 'ls priv/secret' \
            'cat sub/x.env' 'chmod 600 sub/x.env' 'cat ../hidden/key' 'touch ../hidden/new' \
            'rmdir later'
        under ext 'touch a ../hidden/open/a && ln a sub/b && ln sub/b priv/c && rm a sub/b priv/c'
        rm ../hidden/open/a
        [ "$(listing)" = '.git priv sub' ]
    done
}

@test "only what is listed exists under :minimal" {
    for backend in native bwrap landlock; do
        refused min 'cat ../outside/file' "cat /../..$T/outside/file" 'touch /new' 'mv sub s'
        under min 'cat /etc/passwd sub/x.env >copy && ln copy sub/copy && rm sub/copy'
    done
}

@test "with / writable, devices work and denied paths stay denied" {
    for backend in native bwrap landlock; do
        under all 'head -c1 /dev/zero >/dev/null && touch ../outside/new .git/new'
        refused all 'cat ../hidden/key'
    done
}

@test "a protected symlink and its target are both held" {
    ln -s sub .agents
    for backend in native bwrap landlock; do
        under ws 'ls .agents/locked && grep -Eq "^CapPrm:.0+$" /proc/self/status'
        refused ws 'touch .agents/new' 'touch sub/new' 'rm .agents'
    done
}

@test "under native the mounts stand behind the broker" {
    run -0 on_host "mount -t tmpfs other '$T/outside'" "$PERMATRIX" sandbox --backend native -P ext cat /proc/self/mountinfo
    for wanted in '/ ro' "$T/outside ro" "$T/ws rw" "$T/ws/.git ro" "$T/ws/sub/locked ro" "$T/ws/priv/secret ro" "$T/ws/sub r"; do
        contains "$(cut -d ' ' -f 5,6 <<<"$output" | sed 's/^/@/')" "@$wanted"
    done
}

@test "not even root can change the host's device nodes" {
    for backend in native bwrap; do
        run -0 on_host true "$PERMATRIX" sandbox --backend $backend grep ' /dev/null ' /proc/self/mountinfo
        contains "$output" '/dev/null ro,'
    done
}

@test "a replaced secret stays denied even while the supervisor lags" {
    mkfifo "$T/input" "$T/output"
    "$PERMATRIX" sandbox -P ext sh -c 'echo; read -r _; cat sub/x.env' <"$T/input" >"$T/output" 3>&- &
    {
        read -r
        supervisor=$(pgrep -o -P $!)
        kill -STOP "$supervisor"
        echo new >draft && mv draft sub/x.env
        echo >&5
        sleep 0.2
        kill -CONT "$supervisor"
        said=$(cat)
    } 5>"$T/input" <"$T/output"
    [ "$said" = '' ]
}

@test "a working directory in /dev/shm is readable, and the rest of it is private" {
    for backend in native bwrap; do
        run -1 on_host 'mount -t tmpfs shm /dev/shm && cd /dev/shm && mkdir ws other && cd ws' \
            "$PERMATRIX" sandbox --backend $backend sh -c 'ls /dev/shm; touch new 2>&-'
        [ "$output" = ws ]
    done
}

@test "a device opens for writing only by a write entry" {
    local node='mount -t tmpfs shm /dev/shm && touch /dev/shm/node && mount --bind /dev/zero /dev/shm/node'
    printf '[permissions.%s.filesystem]\n":root" = "read"\n"/dev" = "read"\n"/dev/shm/node" = "%s"\n' \
        read read write write >>"$CODEX_HOME/config.toml"
    for backend in native bwrap; do
        run -0 on_host "$node" "$PERMATRIX" sandbox --backend $backend -P write dd if=/dev/null of=/dev/shm/node conv=nocreat
        run -1 on_host "$node" "$PERMATRIX" sandbox --backend $backend -P read dd if=/dev/null of=/dev/shm/node conv=nocreat
        contains "$output" "failed to open '/dev/shm/node'"
    done
}

@test "arguments, markers and exit statuses pass through" {
    for backend in native bwrap landlock; do
        run -0 permatrix sandbox --backend $backend printf '<%s>' '' '$a "b"' -P $'\xff'
        [ "$output" = $'<><$a "b"><-P><\xff>' ]
        run -42 under :read-only 'echo $CODEX_SANDBOX_NETWORK_DISABLED; exit 42'
        [ "$output" = 1 ]
        run -127 permatrix sandbox --backend $backend no-such-program
        run -126 permatrix sandbox --backend $backend ./sub/x.env
    done
    run -0 under :danger-full-access 'echo "<$CODEX_SANDBOX_NETWORK_DISABLED>"; touch ../outside/new'
    [ "$output" = '<>' ]
}

@test "a file on stdin can be read, even a denied one, but not changed" {
    printf 'one\ntwo\n' >../outside/file
    chmod 644 ../outside/file ../hidden/key
    for backend in native bwrap; do
        [ "$({ under ws 'read -r line' && cat; } <../outside/file)" = two ]
        [ "$(under ext 'cat; chmod 600 /dev/stdin' <../hidden/key)" = key ]
        refused ws 'chmod 600 /dev/stdin' 'echo >/dev/stdin' <../outside/file
        [ "$(stat -c %a ../outside/file ../hidden/key | xargs)" = '644 644' ]
    done
    run -1 under ws true <../outside
    contains "$output" 'is a folder'
}

@test "a denied file that takes the output cannot be read back, and gets all of it in order" {
    for backend in native bwrap; do
        echo key | tee ../hidden/key >../hidden/errors
        under ext 'exec 3>&1 4>&2; for fd in 3 4; do timeout 0.1 head -c 4 /proc/self/fd/$fd >>stolen; done
                   echo one; echo two >&2' >>../hidden/key 2>>../hidden/errors
        [ ! -s stolen ]
        [ "$(cat ../hidden/key ../hidden/errors | xargs)" = 'key one key two' ]
        under ext 'seq 1 50000; seq 50001 100000 >&2; echo 100001' >>../hidden/$backend 2>&1
        seq 100001 | cmp - ../hidden/$backend
    done
}

@test "a denied /proc is hidden, or refused by name" {
    printf '[permissions.blind.filesystem]\n":root" = "read"\n"/proc" = "deny"\n' >>"$CODEX_HOME/config.toml"
    refused blind 'ls /proc'
    backend=bwrap run -1 under blind true
    contains "$output" '/proc, which is denied'
}

@test "SIGTERM reaches the command's handler, and SIGKILL leaves nothing behind" {
    mkfifo "$T/output"
    for signal in TERM KILL; do
        "$PERMATRIX" sandbox -P ws sh -c 'trap "echo handled; exit" TERM; sleep 600 & echo; wait' \
            >"$T/output" 3>&- &
        { read -r && kill -$signal $! && said=$(cat); } <"$T/output"
        [ $signal = KILL ] || [ "$said" = handled ]
        [ "$(listing)" = '.git priv sub' ]
    done
}

@test "placeholders of an earlier run go, and a user's empty folders stay" {
    mkdir -m 1745 .codex
    mkdir -m 555 .aws
    mkdir .agents
    backend=bwrap under ws true
    [ "$(listing)" = '.agents .aws .git priv sub' ]
}

@test "a default ACL does not make placeholders stay" {
    # user::rwx group::r-x other::---
    python3 -c 'import os; os.setxattr(".", "system.posix_acl_default",
        bytes.fromhex("02000000 01000700ffffffff 04000500ffffffff 20000000ffffffff"))' ||
        skip 'this file system has no ACLs'
    backend=bwrap under ws 'test -d .codex'
    [ "$(listing)" = '.git priv sub' ]
}

@test "--print-plan shows the plan, and changes nothing" {
    run -0 permatrix sandbox -P ext --backend bwrap --print-plan touch ran
    contains "$output" "deny     $T/ws/sub/x.env  (glob)"
    contains "$output" "--ro-bind $T/ws/.git $T/ws/.git"
    [ "$(listing)" = '.git priv sub' ]
}

@test "mistakes are named" {
    run -2 permatrix sandbox --backend nativ true
    contains "$output" "did you mean 'native'"
    run -2 permatrix sandbox -P ws
    contains "$output" 'name a command'
}

@test "a bwrap that a command could have planted is not run" {
    printf '#!/bin/sh\ntouch %s/outside/ran\n' "$T" >bwrap
    chmod +x bwrap
    PATH=$T/ws:.:$PATH backend=bwrap under ws true
    PATH=$T/ws:.:$PATH backend=bwrap under :read-only true
    [ ! -e ../outside/ran ]
}

@test "doctor finds that this host works" {
    run -0 permatrix doctor --json
    [ "$(jq -r '[.[] | select(.works).name] | join(" ")' <<<"$output")" = 'native bwrap landlock worlds' ]
}

@test "without user namespaces the default is landlock, and a backend that was named does not run" {
    forbid='echo 0 >/proc/sys/user/max_user_namespaces'
    for backend in native bwrap; do
        run -1 on_host "$forbid" "$PERMATRIX" sandbox --backend $backend -P ws touch ran
        contains "$output" 'sysctl user.max_user_namespaces'
        [ "$(listing)" = '.git priv sub' ]
    done
    run -0 on_host "$forbid" "$PERMATRIX" doctor
    contains "$output" 'native    FAILS'
    contains "$output" 'landlock  works, and is the default here'
    run -0 on_host "$forbid" "$PERMATRIX" sandbox -P ext --print-plan
    [ "${lines[0]}" = 'backend  landlock  (the strongest on this host)' ]
    run -1 on_host "$forbid" "$PERMATRIX" sandbox -P ext touch ran .git/new
    [ -e ran ]
    [ ! -e .git/new ]
    run -0 permatrix sandbox -P ext --print-plan
    [ "${lines[0]}" = 'backend  native  (the strongest on this host)' ]
}

@test "bwrap is the default only for a plan that it enforces whole, and is offered for the others" {
    # As under WSL2: a filter that allows every call, and has taken the one listener.
    local taken='import ctypes, os, platform, struct, sys
libc = ctypes.CDLL(None)
allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
libc.prctl(38, 1, 0, 0, 0)
listener = libc.syscall({"x86_64": 317}.get(platform.machine(), 277), 1, 8, struct.pack("HP", 1, ctypes.addressof(allow)))
assert listener >= 0
sys.exit(os.spawnv(os.P_WAIT, sys.argv[1], sys.argv[1:]))'
    run -0 python3 -c "$taken" "$PERMATRIX" sandbox --print-plan
    contains "${lines[0]}" 'backend  bwrap'
    run -1 python3 -c "$taken" "$PERMATRIX" sandbox -P ws touch ran
    contains "$output" 'only one seccomp listener'
    contains "$output" 'to accept that, pass --backend bwrap'
    [ ! -e ran ]
    python3 -c "$taken" "$PERMATRIX" sandbox --backend bwrap -P ws touch ran
}

@test "where no new /proc can be mounted, commands still run confined" {
    for backend in native bwrap; do
        run -1 on_host 'mount -t tmpfs mask /proc/sys/fs' \
            "$PERMATRIX" sandbox --backend $backend -P ws touch "$backend" ../outside/new
        [ -e "$backend" ]
        [ ! -e ../outside/new ]
    done
}

@test "doctor names a missing and an old bubblewrap" {
    run -1 env PATH="$T/outside" "$PERMATRIX" doctor --backend bwrap
    contains "$output" 'apt-get install bubblewrap'
    printf '#!/bin/sh\necho "bwrap: Unknown option --perms" >&2; exit 1\n' >../outside/bwrap
    chmod +x ../outside/bwrap
    run -1 env PATH="$T/outside" "$PERMATRIX" doctor --backend bwrap
    contains "$output" 'bubblewrap 0.5 or later'
}

@test "the engine's home is read-only inside a writable root, and cannot be moved or made" {
    for backend in native bwrap landlock; do
        refused all 'touch ../home/hooks.json' 'mkdir ../home/rules' 'echo >>../home/config.toml' \
            'touch ../home/new.config.toml' 'mv ../home ../moved'
        CODEX_HOME='' HOME=$T/ws/sub refused :workspace 'mkdir -p sub/.codex/rules' 'mv sub moved'
        CODEX_HOME=$T refused :workspace 'touch ../config.toml'
        CODEX_HOME=$T under :workspace 'touch made'
    done
    [ ! -e sub/.codex ]
}

@test "a home that is the workspace keeps only its settings, unless an entry names them" {
    export CODEX_HOME=$T/ws
    touch fast.config.toml
    for backend in native bwrap landlock; do
        refused :workspace 'echo >config.toml' 'echo >hooks.json' 'mkdir -p rules/x' \
            'echo >fast.config.toml' 'echo >.sandbox_migration'
        # The placeholders of one run must not upset the next.
        under :workspace "touch made && '$PERMATRIX' sandbox --backend native --print-plan"
    done
    [ "$(listing)" = '.git fast.config.toml made priv sub' ]
    mkdir rules
    permatrix sandbox -P own -c 'permissions.own.extends=":workspace"' \
        -c "permissions.own.filesystem={'$T/ws/rules'='write'}" touch rules/mine.rules
}

@test "settings that are symlinks into the workspace are read-only there" {
    mkdir ../home/rules
    mv ../home/config.toml sub/
    touch sub/a.rules
    ln -s "$T/ws/sub/config.toml" ../home/
    ln -s "$T/ws/sub/a.rules" ../home/rules/
    refused ws 'echo >>sub/config.toml' 'echo >sub/a.rules' 'mv sub moved'
    under ws 'touch sub/other'
}

@test "an interrupt during the search for deny globs ends the launcher at once" {
    # The kernel sends the signal when the search reads the folder.
    local start='import fcntl, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
folder = os.open("sub", os.O_RDONLY)
os.set_inheritable(folder, True)
fcntl.fcntl(folder, fcntl.F_SETSIG, signal.SIGINT)
fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_ACCESS)
os.execv(sys.argv[1], sys.argv[1:])'
    run -0 python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
        python3 -c "$start" "$PERMATRIX" sandbox -P ext touch ran
    [ "$output" = -2 ]
    [ "$(listing)" = '.git priv sub' ]
}
