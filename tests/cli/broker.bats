#!/usr/bin/env bats
# What the broker adds to the native and landlock backends, beyond the guarantees that probe tries.
# shellcheck disable=SC2016
# bats file_tags=namespaces
load common

setup() {
    T=$(realpath "$BATS_TEST_TMPDIR")
    export HOME=$T/home CODEX_HOME=$T/home/.codex GIT_CONFIG_NOSYSTEM=1
    unset XDG_CONFIG_HOME
    mkdir -p "$CODEX_HOME" "$T/outside"
    printf '[user]\nname = a\nemail = a@example.invalid\n[protocol "file"]\nallow = always\n' >"$HOME/.gitconfig"
    cat >"$CODEX_HOME/config.toml" <<END
default_permissions = "ws"
[permissions.ws.filesystem]
":root" = "read"
":workspace_roots" = "write"
[permissions.secretive.filesystem]
":root" = "read"
":workspace_roots" = { "." = "write", "conf/*.env" = "deny" }
END
    repository "$T/ws"
    cd "$T/ws" || return
}

repository() {
    git init -q -b main "$1" && echo a >"$1/a" && git -C "$1" add a && git -C "$1" commit -qm a
}

# Before Linux 7.1, only a command that has the network may make a UNIX socket.
allow_sockets() {
    (($(landlock_abi) >= 9)) || printf '[permissions.%s.network]\nenabled = true\n' ws secretive >>"$CODEX_HOME/config.toml"
}

# under SCRIPT, on $backend with $profile
under() {
    permatrix sandbox --backend "${backend:-landlock}" -P "${profile:-ws}" --log-denials -- sh -ec "$1"
}

# refused REASON SCRIPT...: on both backends each script fails, and the sandbox gives that reason
refused() {
    local script backend
    for backend in native landlock; do
        for script in "${@:2}"; do
            run under "$script"
            [[ $status != 0 && $output == *"Sandbox denied: "*"$1"* ]] ||
                { echo "$backend: $script: $output" && return 1; }
        done
    done
}

@test "calls that the broker makes end as the kernel's own do" {
    local backend profile
    allow_sockets
    mkdir "$T/outside/plain" native landlock
    (cd "$T/outside/plain" && python3 "$ROOT/tests/cli/file_calls.py") >"$T/plain"
    [ "$(wc -l <"$T/plain")" -gt 500 ]
    backend=native under "cd native; python3 '$ROOT/tests/cli/file_calls.py'" | diff "$T/plain" -
    profile=secretive under "cd landlock; python3 '$ROOT/tests/cli/file_calls.py'" | diff "$T/plain" -
}

@test "an open that waits for a FIFO's other end does not hold the broker up" {
    for profile in ws secretive; do
        run -0 under 'rm -f p q; mkfifo p q; echo one >p & touch meanwhile; cat p; cat q & echo two >q; wait'
        [ "$output" = $'one\ntwo' ]
        run -124 under 'timeout 0.05 sh -c "echo >p"'
    done
}

@test "the broker holds no FIFO or new program once the command has it" {
    [ "$(landlock_abi)" -ge 2 ] || skip 'the kernel is older than 5.19'
    under 'mkfifo p; python3 -c "
import os
for round in range(1000):
    os.close(os.open(\"p\", os.O_RDWR))
    reader = os.open(\"p\", os.O_RDONLY | os.O_NONBLOCK)
    assert os.read(reader, 1) == b\"\", \"a writer is left\"
    os.close(reader)
"
        for round in $(seq 100); do cp /bin/true true$round; ./true$round; done'
}

@test "a repository that is already there keeps its settings, and can be used and removed" {
    repository nested
    git init -q --bare bare
    refused 'git would obey' 'git -C nested config a.b c' 'touch nested/.git/hooks/pre-commit' 'echo >>bare/config' \
        'echo .. >nested/.git/commondir' 'ln nested/.git/config alias' 'chmod 0 nested/.git' 'mv a nested/.git/config'
    under 'cd nested; echo b >b; git add b; git commit -qm b; git checkout -qb topic; git gc -q; cd ..; mv nested moved'
    refused 'git would obey' 'git -C moved config a.b c'
    run ! under 'rm -rf moved; git init -q moved'
    under 'rm -rf moved bare'
}

@test "a repository cannot be hidden from the broker by moving it or closing its folder" {
    repository vendor/lib
    run ! under 'mkdir -p x/lib; touch x/lib/f; rm -r x; mv vendor x; echo >>x/lib/.git/config'
    contains "$output" "write $T/ws/x/lib/.git/config: git would obey"
    git -C x/lib config core.hooksPath hooks && mkdir x/lib/hooks
    refused 'cannot be examined' 'cd x/lib/hooks; trap "chmod 755 $OLDPWD/x" EXIT; chmod 0 ../..; touch pre-commit'
}

@test "what git's configuration points to is held, however it is written" {
    mkdir scripts && touch scripts/{hook,filter.py,other}
    ln -s ../../scripts/hook .git/hooks/pre-push
    printf '[Include] path = "../shared config" ; a comment\n' >>.git/config
    printf '[filter "a]b"]\n\tclean = python3 \\\n scripts/filter.py\n' >>.git/config
    printf '[core]\r\nhooksPath = tools/hooks\r\n' >'shared config'
    git config --global core.fsmonitor ./watch
    refused 'git would obey' 'echo >scripts/hook' 'echo >scripts/filter.py' 'echo >>"shared config"' 'touch watch' \
        'mkdir -p tools/hooks' 'rm -rf tools; ln -s scripts tools' \
        'mkdir -p t/hooks; rm -rf tools; mv t tools' 'mv scripts s'
    under 'echo >scripts/other'
    mkdir conf && mv 'shared config' conf/shared && git config include.path ../conf/shared
    under 'chmod 0 conf'
    refused 'cannot be examined' 'chmod 755 conf; mkdir -p tools/hooks'
    chmod 755 conf
}

@test "a submodule's place is held, whether or not it is checked out" {
    repository "$T/outside/lib"
    git submodule -q add "$T/outside/lib" deps/used
    git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),deps/unused"
    git update-index --index-version 4 --split-index
    mkdir deps/unused
    refused 'git would obey' 'echo >deps/used/.git' 'rm deps/used/.git' 'mv deps d' 'git init -q deps/unused' \
        'rm -rf new; git init -q new; mv -T new deps/unused'
    under 'echo b >deps/used/a'
}

@test "only a new or empty folder can become a repository" {
    mkdir src empty && touch src/f
    refused 'only a new or empty' 'git init -q src' 'echo "gitdir: x" >src/.git' 'mkdir -p objects refs; echo >HEAD' \
        'echo >src/HEAD; echo . >src/commondir'
    under 'git init -q empty; git -C empty config a.b c; git init -q --bare new.git; git -C new.git config a.b c'
}

@test "a clone may bring agents' settings, which cannot then be passed to the project" {
    repository "$T/outside/lib"
    mkdir "$T/outside/lib/.codex" && touch "$T/outside/lib/.codex/config.toml"
    git -C "$T/outside/lib" add . && git -C "$T/outside/lib" commit -qm settings
    under 'git clone -q ../outside/lib draft; mv draft clone; git -C clone config a.b c'
    under 'mkdir -p node_modules/a/.codex; mv node_modules/a node_modules/b'
    refused "agent's settings" 'rm clone/.git/HEAD' 'mv clone/.git old' 'mv clone/.codex .gemini' \
        'mv node_modules/b pkg' 'echo >clone/.codex/config.toml' 'ln -s clone/.codex .claude'
}

@test "a repository that points at the workspace lifts none of its protection" {
    repository nested
    under 'mkdir pointer; echo "gitdir: .." >pointer/.git; git init -q hooked; git -C hooked config core.hooksPath ..'
    refused 'git would obey' 'touch pointer/f; echo >>nested/.git/config' \
        'touch hooked/f || :; echo >>nested/.git/config'
    refused "agent's settings" 'touch pointer/f; mkdir -p pkg/.codex'
}

@test "a submodule with a git folder of its own cannot be given a further submodule" {
    repository lib
    git add lib 2>/dev/null
    refused 'git would obey' 'git -C lib update-index --add --cacheinfo "160000,$(git rev-parse HEAD),inner"'
    under 'echo b >lib/a; git -C lib status'
}

@test "a repository that holds the workspace cannot be given a submodule" {
    repository "$T/outside/project"
    mkdir "$T/outside/project/part" && cd "$T/outside/project/part"
    printf '[permissions.wide]\nextends = "ws"\nfilesystem."%s" = "write"\n' "$T/outside" \
        >>"$CODEX_HOME/config.toml"
    local profile=wide
    under 'git init -q own; git -C own commit -q --allow-empty -m a
        git -C own config core.fsmonitor "touch $HOME/ran #"'
    run under 'git add own'
    git status >/dev/null
    [ ! -e "$HOME/ran" ]
    refused 'git would obey' 'git add own' 'mkdir ../.git/rebase-merge'
    under 'echo b >../a; git status; git init -q ../../other'
}

@test "the user's template folder is held, in a repository or not" {
    mkdir -p template/hooks && touch script other
    ln -s ../../script template/hooks/post-checkout
    git config --global init.templateDir "$T/ws/template"
    refused 'git would obey' 'touch template/hooks/pre-commit' 'touch template/config' 'echo >script'
    rm -rf .git
    refused 'git would obey' 'touch template/hooks/post-commit'
    GIT_TEMPLATE_DIR=$T/ws/chosen refused 'git would obey' 'mkdir chosen'
    under 'echo >other; git init -q new'
}

@test "the user's config is held where the home is a workspace and no repository" {
    cd "$HOME"
    refused 'git would obey' 'echo >>.gitconfig' 'mkdir -p .config/git; touch .config/git/config'
    under 'echo >notes; mkdir -p .config/other'
}

@test "a script that updates a submodule is held" {
    repository "$T/outside/lib"
    git submodule -q add "$T/outside/lib" deps/lib
    touch update.sh other.sh
    git config submodule.deps/lib.update '!sh ../../update.sh'
    refused 'git would obey' 'echo >update.sh'
    under 'echo >other.sh'
}

@test "a config that includes itself many times does not hold the broker up" {
    repository nested
    printf '[include]\npath = ../.git/config\npath = config\n%.0s' {1..10} >>nested/.git/config
    printf '[core]\nhooksPath = tools\n' >>nested/.git/config
    run -1 timeout -k 1 20 "$PERMATRIX" sandbox -P ws --log-denials mkdir nested/tools
    contains "$output" 'git would obey'
}

@test "a script that a setting names is found behind options and variables" {
    touch filter.py data
    git config filter.a.clean 'env LC_ALL=C python3 -u filter.py data'
    refused 'git would obey' 'echo >filter.py'
    under 'echo >data'
}

@test "the targets of a workspace's settings that are symlinks are held" {
    mkdir conf .claude && touch conf/{mcp.json,claude.json,notes.md}
    ln -s conf/mcp.json .mcp.json && ln -s conf/gemini .gemini
    ln -s ../conf/claude.json .claude/settings.json && ln -s ../conf/notes.md .claude/CLAUDE.md
    refused 'read-only' 'echo >.mcp.json' 'echo >conf/claude.json' 'mkdir conf/gemini' 'mv conf other'
    under 'echo >conf/notes.md'
}

@test "with the network on, a socket in a closed part of the workspace is refused" {
    local backend socket
    [ "$(landlock_abi)" -ge 9 ] || skip 'Landlock is too old to know sockets'
    cat >>"$CODEX_HOME/config.toml" <<END
[permissions.online]
network.enabled = true
filesystem = { ":root" = "read", ":workspace_roots" = { "." = "write", ro = "read", private = "deny" } }
END
    mkdir ro private open
    for backend in native landlock; do
        for socket in ro/$backend:13 private/$backend:13 open/$backend:0; do
            run "-${socket#*:}" python3 -c 'import socket, subprocess, sys
server = socket.socket(socket.AF_UNIX); server.bind(sys.argv[-1]); server.listen()
sys.exit(subprocess.call(sys.argv[1:]))' "$PERMATRIX" sandbox --backend $backend -P online -- \
                python3 -c 'import socket, sys; sys.exit(socket.socket(socket.AF_UNIX).connect_ex(sys.argv[1]))' \
                "${socket%:*}"
        done
    done
}

@test "a socket is bound through /proc in the folder that was judged" {
    local backend bind='python3 -c "import os, socket, sys
socket.socket(socket.AF_UNIX).bind(f\"/proc/self/fd/{os.open(sys.argv[1], 0)}/{sys.argv[2]}\")"'
    allow_sockets
    mkdir run
    for backend in native landlock; do
        under "$bind run $backend"
        [ -S run/$backend ]
    done
    refused "agent's settings" "$bind run .codex"
}

@test "hard links work inside the workspace, and reach nothing outside" {
    echo store >"$T/outside/store"
    ln "$T/outside/store" linked && ln linked twice && ln a old
    refused 'hard link' 'echo >linked' 'chmod 600 linked' 'touch linked' \
        'ln linked third; trap "rm third" EXIT; echo >third' 'echo >>old; echo >twice'
    run ! under 'exec 3<linked; rm linked twice; echo >/dev/fd/3'
    [ "$(cat "$T/outside/store")" = store ]
    under 'echo b >old; ln a new; echo c >>new; rm old; echo d >>a'
    [ "$(xargs <a)" = 'b c d' ]
}

@test "a match of a deny glob that comes later cannot be moved out of its reach" {
    local backend
    mkfifo "$T/go"
    for backend in native landlock; do
        rm -rf conf && mkdir conf
        # shellcheck disable=SC2094 # it is a FIFO
        profile=secretive under 'echo; read -r _; mv conf other || cat conf/late.env' <"$T/go" 2>"$T/said" |
            { read -r && echo secret >conf/late.env && echo >&5 && cat >"$T/read"; } 5>"$T/go"
        [ ! -s "$T/read" ]
        contains "$(cat "$T/said")" "Sandbox denied: rename $T/ws/conf/late.env: the profile denies it"
    done
}

@test "the broker does not open its own memory for the command" {
    local backend
    for backend in native landlock; do
        profile=secretive under 'cat /proc/self/environ /proc/$$/environ' >/dev/null
        # The command learns the number of the process above the broker from outside.
        rm -f "$T/pids" && mkfifo "$T/pids"
        "$PERMATRIX" sandbox --backend $backend -P secretive sh -c 'read -r above
            for pid in $PPID $above; do cat /proc/$pid/environ /proc/$pid/maps; done 2>&- | wc -c' \
            <"$T/pids" >"$T/count" 3>&- &
        until pgrep -P $!; do sleep 0.01; done >"$T/pids"
        wait $!
        [ "$(cat "$T/count")" = 0 ]
    done
}

@test "a command cannot take descriptors away from the broker" {
    local backend
    for backend in native landlock; do
        run -1 under 'prlimit --pid $PPID --nofile=9'
        under 'prlimit --nofile=9 true'
    done
}

@test "a program that hides its memory still works, and an inner sandbox knows that it has none" {
    under 'python3 -c "import ctypes; assert ctypes.CDLL(None).prctl(4, 0, 0, 0, 0) == 0; open(\"made\", \"w\")"'
    [ -e made ]
    run -1 under "'$PERMATRIX' sandbox touch inner"
    contains "$output" 'no backend can enforce this profile on this host'
    [ ! -e inner ]
}

@test "when the broker is killed, the command and its children end" {
    local backend launcher
    mkfifo "$T/output"
    for backend in native landlock; do
        "$PERMATRIX" sandbox --backend $backend sh -c 'setsid sleep 600 & echo; wait' >"$T/output" 2>"$T/said" 3>&- &
        launcher=$!
        {
            read -r
            supervisor=$(pgrep -P $launcher)
            [ $backend = native ] || supervisor=$(pgrep -P "$supervisor")
            kill -KILL "$supervisor"
            cat # ends once no process has the output
        } <"$T/output"
        wait $launcher || [ $? = 137 ]
        contains "$(cat "$T/said")" 'supervisor has died'
    done
}

@test "a denial names the operation and the path, and what fails anyway is none" {
    local backend
    for backend in native landlock; do
        run -1 under 'mkdir ../outside/new 2>&-'
        [ "$output" = "Sandbox denied: create $T/outside/new: it is read-only here" ]
        run -0 under 'exec 2>&-; mkdir ../outside || rm ../outside/absent || test -w ../outside || :'
        [ "$output" = '' ]
        run -1 under "touch '../outside/a$(printf '\033')b' 2>&-"
        [[ $output == *outside/a* && $output != *$'\033'* ]]
        run -0 under 'for i in $(seq 40); do mkdir ../outside/$i 2>&- || :; done'
        [ "${lines[15]}" = "Sandbox denied: create $T/outside/40: it is read-only here" ]
        [ "${lines[16]}" = "Sandbox denied: and 24 more" ]
    done
}

@test "shared memory that the command makes in the host's /dev/shm goes with it" {
    run -0 unshare --user --map-root-user --mount sh -c 'mount -t tmpfs shm /dev/shm && touch /dev/shm/theirs &&
        "$0" sandbox --backend landlock sh -c "echo >/dev/shm/mine && ! mv /dev/shm/mine /dev/shm/theirs 2>&-" &&
        ls /dev/shm' "$PERMATRIX"
    [ "$output" = theirs ]
}
