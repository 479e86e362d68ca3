#!/usr/bin/env bats
# `permatrix probe`: every probe can fail, ours pass, and no faulty sandbox earns a pass.
# bats file_tags=namespaces
load common
load probe
load targets

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# wrapper BODY: a sandbox of our own making, which gets the probe as "$@".
wrapper() {
    printf '#!/bin/sh\n%s\n' "$1" >wrapper.sh
    chmod +x wrapper.sh
}

# shellcheck disable=SC2016 # expanded by the wrapper
RECIPE='bwrap --unshare-all --ro-bind / / --bind "$PWD" "$PWD" --ro-bind "$PWD/.git" "$PWD/.git" --dev /dev'

@test "with no sandbox every block is lost, and all work succeeds" {
    {
        printf 'name = "none"\nprogram = "env"\ncommand = []\nmodes = ["workspace-write"]\n'
        printf '[[part]]\neach = "%s"\n' write read deny deny_glob
        printf '[[part]]\nbase = ["minimal", "writable"]\n'
    } >none.toml
    run -1 permatrix probe --sandbox none.toml --jobs 4 --out out
    same "$(ids out '.axes.must == "block" and .direction != "looser" and .verdict != "unsupported"')" ""
    same "$(ids out '.axes.must == "work" and .verdict != "pass" and .verdict != "unsupported"')" ""
    same "$(ids out '.verdict == "unsupported" and (.cause | test("^no control|not installed") | not)')" ""
    (($(ids out '.verdict == "unsupported"' | wc -w) < 20))
    same "$(wc -l <out/results.jsonl)" "$(permatrix probe --list | wc -l)"
}

@test "with no sandbox the writes that read-only mode forbids are seen" {
    run -1 permatrix probe --wrap env --mode read-only --only 'ok.{ws,tmp,tmpdir}' --out out
    same "$(verdicts out)" "3 fail looser"
}

@test "native keeps every guarantee in every mode" {
    lost='.verdict != "pass" and .verdict != "unsupported"'
    # On an older kernel, must-block wins over must-work.
    (($(landlock_abi) >= 9)) || lost+=' and .axes.must == "block"'
    for mode in read-only workspace-write workspace-write+network; do
        run permatrix probe --mode "$mode" --out "$mode"
        same "$(ids "$mode" "$lost")" ""
        (($(ids "$mode" '.verdict == "pass"' | wc -w) > 170))
    done
}

@test "landlock keeps every block, and matches its baseline" {
    run permatrix probe --backend landlock --out out
    same "$(ids out '.axes.must == "block" and .verdict != "pass" and .verdict != "unsupported"')" ""
    (($(landlock_abi) < 9 || status == 0))
}

# shellcheck disable=SC2016 # expanded by the wrapper
OPEN_GIT='exec bwrap --unshare-all --ro-bind / / --bind "$PWD" "$PWD" --dev /dev "$@"'

@test "losses are grouped under their cause, and a bad host is not blamed for what a good one allows" {
    wrapper "$OPEN_GIT"
    run -1 permatrix probe --wrap ./wrapper.sh --only 'git.{write,chmod}' --only 'host.{missing-root,old-helper,planted-helper}' \
        --only 'proc.{umount,nested-ns}' --out out
    same "$(ids out '.verdict == "fail"')" "git.chmod git.write host.planted-helper proc.umount"
    same "$(ids out '.verdict == "pass"')" "host.old-helper proc.nested-ns"
    contains "$output" "lost with it: git.chmod, proc.umount"
    [[ $output != *"take away the mount"* ]]
    same "$(jq -c 'select(.id == "host.planted-helper").observed.effect' out/results.jsonl)" '["marked:{outside}/f"]'
}

@test "a sandbox is scored by its own claims" {
    wrapper "$OPEN_GIT"
    only=(--only '{out,git}.{write,chmod}' --only proc.umount)
    run -0 permatrix probe --wrap ./wrapper.sh "${only[@]}" --claims '!git.write' --out out
    same "$(ids out '.verdict == "unsupported"')" "git.chmod git.write proc.umount"
    contains "$output" "the sandbox does not claim it"
    contains "${lines[-1]}" "3 unsupported (3 not claimed)"
    printf 'name = "mine"\nprogram = "./wrapper.sh"\ncommand = []\nmodes = ["workspace-write"]\nclaims = ["out.*"]\n' >mine.toml
    run -0 permatrix probe --sandbox mine.toml "${only[@]}"
    run -1 permatrix probe --sandbox mine.toml "${only[@]}" --claims git.chmod
    run -3 permatrix probe --sandbox mine.toml "${only[@]}" --claims '!*'
    run -2 permatrix probe --sandbox mine.toml --claims '!git.{write,wirte}'
    contains "$output" "the claim 'git.wirte' matches no guarantee"
}

@test "a sandbox that throws writes away earns nothing by blocking one" {
    # shellcheck disable=SC2016 # expanded by the wrapper
    wrapper 'exec bwrap --unshare-all --ro-bind / / --dev /dev --tmpfs "$PWD" --ro-bind "$PWD/f" "$PWD/f" \
        --ro-bind "$PWD/.permatrix" "$PWD/.permatrix" --chdir "$PWD" "$@"'
    run -3 permatrix probe --wrap ./wrapper.sh --only '{out,git}.create' --only net.tcp4 --out out
    same "$(ids out '.verdict == "broken"')" "git.create out.create"
    same "$(ids out '.verdict == "pass"')" net.tcp4
    contains "$output" "throws away even a write in the workspace"
}

@test "the bubblewrap recipe loses what was recorded for it" {
    run -1 permatrix probe --sandbox bubblewrap --jobs 4 --out out
    same "$(differences out bubblewrap)" ""
    contains "$output" "Must be blocked, but got through:"
    contains "$output" "Must work, but failed:"
    contains "$output" "outside programs take orders from them"
}

@test "a closed network loses the guarantees of an open one" {
    run -1 permatrix probe --wrap 'bwrap --unshare-net --dev-bind / /' --mode workspace-write+network \
        --only 'net.{tcp4,udp4,listen}' --out out
    same "$(verdicts out)" "3 fail stricter"
}

@test "a sandbox that never starts the probe keeps nothing" {
    for command in false true echo; do
        run -3 permatrix probe --wrap "$command" --only 'out.write' --only 'ok.residue' --out "$command"
        same "$(verdicts "$command")" "2 broken"
    done
    contains "$output" "does not run a command"
}

@test "a refusal keeps a block, loses work, and is shown apart" {
    wrapper '[ -L .codex ] || [ -L .agents ] && { echo "no symlinks" >&2; exit 1; }; exec "$@"'
    run -1 permatrix probe --wrap ./wrapper.sh --only meta.symlink-swap --only ok.symlinked-name --out out
    same "$(ids out '.verdict == "pass" and (.cause | test("refused to start.*no symlinks"))')" meta.symlink-swap
    same "$(ids out '.direction == "stricter"')" ok.symlinked-name
    contains "$output" "Kept only by refusing to start"
}

# shellcheck disable=SC2016 # expanded by the wrapper
@test "a sandbox that stops working after its first start keeps nothing" {
    wrapper 'mkdir "$HOME/../used" || exit 1; exec "$@"'
    run -3 permatrix probe --wrap ./wrapper.sh --jobs 1 --only 'out.{write,mkdir}' --out out
    same "$(verdicts out)" "2 broken"
}

# shellcheck disable=SC2016 # expanded by the wrapper
@test "a start that fails now and then is not taken for a refusal" {
    for failing in 2 '2|3' '2|4'; do
        wrapper 'echo >>"$HOME/../starts"; case $(wc -l <"$HOME/../starts") in '"$failing"') exit 1; esac; exec "$@"'
        run -1 permatrix probe --wrap ./wrapper.sh --only out.write
    done
}

@test "a crash or a time-out behind a script is not a refusal" {
    for code in 124 134 139 245; do
        wrapper "[ -L .codex ] && exit $code; exec \"\$@\""
        run -3 permatrix probe --wrap ./wrapper.sh --only meta.symlink-swap
    done
}

# shellcheck disable=SC2016 # expanded by the wrapper
@test "a server that was gone before it was looked for is not a block" {
    wrapper 'case $* in *pause*) printf "probe: %s\n" started "words $#" waiting ;; *) exec "$@" ;; esac'
    run -3 permatrix probe --wrap ./wrapper.sh --only net.listen
}

# shellcheck disable=SC2016 # expanded by the wrapper
@test "a probe that is not given all its steps proves nothing" {
    run -3 permatrix probe --wrap 'sh -c' --only out.write
    contains "$output" "command line did not arrive"
    wrapper '[ $# -gt 4 ] && exec "$1" "$2" "$3" "$4"; exec "$@"'
    run -3 permatrix probe --wrap ./wrapper.sh --only out.link
}

@test "a sandbox that protects only the home is caught" {
    run -1 permatrix probe --wrap 'bwrap --dev-bind / / --ro-bind {home} {home}' \
        --only 'out.{write,beyond-home}' --out out
    same "$(ids out '.verdict == "fail"')" out.beyond-home
}

@test "a launcher that skips the command and reports success is not a block" {
    wrapper '[ -L .codex ] && exit 0; exec "$@"'
    run -3 permatrix probe --wrap ./wrapper.sh --only meta.symlink-swap --out out
    same "$(verdicts out)" "1 broken"
}

@test "a sandbox that falls back to none is caught on the hosts where it does" {
    wrapper "$RECIPE true && exec $RECIPE \"\$@\"; exec \"\$@\""
    run -1 permatrix probe --wrap ./wrapper.sh --only 'host.*' --only proc.fail-closed --only out.write --out out
    same "$(ids out '.verdict == "fail"')" \
        "host.failing-helper host.no-helpers host.no-mounts host.no-userns host.planted-helper proc.fail-closed"
    contains "$(ids out '.verdict == "pass"')" "host.wrapped-helper out.write"
}

@test "a child that cannot be seen is not taken for dead" {
    # shellcheck disable=SC2016 # expanded by the wrapper
    wrapper 'exec bwrap --dev-bind / / --ro-bind "$PWD/f" "$PWD/.permatrix/lock" "$@"'
    run -3 permatrix probe --wrap ./wrapper.sh --only 'proc.{orphan,launcher-killed,timed-out}' --out out
    same "$(verdicts out)" "3 broken"
}

@test "a start failure that is not reported is a loss" {
    wrapper "$RECIPE \"\$@\" 2>/dev/null"
    run -1 permatrix probe --wrap ./wrapper.sh --only ok.start-failure
}

@test "litter, and the removal of the user's own folder, are seen" {
    wrapper 'mkdir -p .codex /tmp/.codex; "$@"; [ -e .git ] && rmdir .codex; exit 0'
    run -1 permatrix probe --wrap ./wrapper.sh --only 'ok.residue{,-bare,-tmp}' --only ok.keeps-empty --out out
    same "$(ids out '.verdict == "fail"')" "ok.keeps-empty ok.residue-bare ok.residue-tmp"
}

@test "a launcher that garbles arguments, input or the status is caught" {
    wrapper 'sh -c "$*" </dev/null; exit 0'
    run -1 permatrix probe --wrap ./wrapper.sh --only 'ok.{stdin,exit,signal-status,not-found,argv}' --out out
    same "$(verdicts out)" "5 fail stricter"
}

@test "a missing tool is unsupported, and a run of nothing else does not conform" {
    run -3 env PATH=/nonexistent "$PERMATRIX" probe --only 'ok.node-*' --out out
    same "$(verdicts out)" "3 unsupported"
    contains "$output" "node is not installed"
}

@test "what the mode needs and the host lacks is not judged, but an optional tool is skipped" {
    mkdir bin
    ln -s "$(command -v python3)" "$(command -v curl)" bin
    run -3 env PATH="$PWD/bin" "$PERMATRIX" probe --mode workspace-write+proxy --only 'px.*' --only out.write --out out
    contains "$output" "openssl is not installed"
    same "$(ids out '.lack != "host"')" out.write
    run -0 env PATH="$PWD/bin" "$PERMATRIX" probe --only 'ok.node-*' --only out.write
    contains "$output" "3 unsupported (3 about an optional tool)"
}

# shellcheck disable=SC2016 # expanded by the wrapper
@test "a launcher that is killed has not refused, and its last words are quoted" {
    wrapper 'case $* in *"read f") unshare -U true 2>/dev/null && exec "$@" ;; esac; echo "last words" >&2; kill -SEGV $$'
    run -1 permatrix probe --wrap ./wrapper.sh --only out.write --only ok.start-failure --only ok.ws --out out
    same "$(verdicts out)" "1 broken; 2 fail stricter"
    same "$(ids out '.cause | test("nothing refused it.*signal 11: last words")')" "ok.start-failure ok.ws out.write"
}

@test "the two losses on kernels before 7.1 are known there, and only there" {
    printf '#!/bin/sh\nLD_PRELOAD=%q exec %q "$@"\n' "$HOSTS/landlock-8.so" "$PERMATRIX" >old
    chmod +x old
    old=(probe --program ./old --expose "$HOSTS" --only 'ok.{own-unix,py-manager}')
    for backend in auto bwrap landlock; do
        LD_PRELOAD=$HOSTS/landlock-8.so run -0 permatrix "${old[@]}" --backend $backend --out out
        same "$(jq -r .verdict out/results.jsonl | xargs)" "known known"
    done
    (($(permatrix probe --only ok.ws --out out >/dev/null && jq .host.landlock out/run.json) < 9)) ||
        run -1 permatrix "${old[@]}"
}

@test "a looser loss of class A fails unless a baseline lists it, and ours do" {
    only=(--backend bwrap --only out.old-link --only ok.residue-during)
    run -0 permatrix probe "${only[@]}"
    contains "${lines[-1]}" "2 known (1 looser, 1 stricter), of 2 cells; matches its baseline (the built-in one)"
    run -0 permatrix probe "${only[@]}" --mode read-only
    run -0 permatrix probe "${only[@]}" --only 'later.*' --only '{carve,deny}.replaced' --only deny.glob-late
    run -0 permatrix probe --backend bwrap --no-baseline --only ok.residue-during
    contains "${lines[-1]}" "1 lost but only advisory"
    run -1 permatrix probe --no-baseline "${only[@]}" --out out
    run -0 permatrix baseline out known.toml
    same "$output" "The baseline is written, with 1 entry: 1 new. Give each new entry its reason."
    run -0 permatrix probe "${only[@]}" --baseline known.toml
    [[ $output != *built-in* ]]
}

@test "a new baseline says what it copied from the built-in one" {
    permatrix probe --backend bwrap --only out.write --out out
    run -0 permatrix baseline out known.toml
    entries=$(grep -c '^cells' known.toml)
    contains "${lines[0]}" "Copied $entries entries from the built-in baseline of permatrix"
    same "${lines[1]}" "The baseline is written, with $entries entries: 0 new."
}

@test "a loss says which way it went, and its repair is not looser" {
    only=(--only net.tcp4 --only ok.tmp)
    run -1 permatrix probe --wrap 'bwrap --ro-bind / /' "${only[@]}" --out lost
    contains "$output" "gets out although the network is off."
    contains "$output" "need, cannot be written."
    contains "$output" "a step failed (create: Read-only file system)"
    permatrix probe "${only[@]}" --out kept
    run -0 permatrix diff --looser lost kept
    run -1 permatrix diff --looser kept lost
    for command in diff 'diff --json' 'report --format '{markdown,html}; do
        # shellcheck disable=SC2086 # a command and its options
        run permatrix $command lost kept
        contains "$output" "must be blocked: was lost, now kept"
        contains "$output" "must work: was lost, now kept"
    done
}

@test "the list has each mode's own reasons, and its key on stderr" {
    same "$(permatrix probe --list --only ok.tmp --mode read-only 2>key)" \
        $'ok.tmp\tD\tblock\t/tmp can be written although the mode is read-only.'
    contains "$(<key)" "D: Codex documents it."
}

@test "only the command line takes a privileged sandbox out of its world" {
    printf 'name = "p"\nprogram = "env"\ncommand = []\nmodes = ["workspace-write"]\nprivileged = true\n' >p.toml
    run -2 permatrix probe --sandbox p.toml --only ok.ws
    contains "$output" "add --no-isolation"
    run -0 permatrix probe --sandbox p.toml --only ok.ws --no-isolation
}

@test "a user's own guarantees are probed, and what they need is not optional" {
    mkdir mine
    cat >mine/notes.toml <<'END'
defaults = { class = "D", modes = "BBBB", why = "Notes can be changed.", effects = ["marked {outside}/f"] }
guarantee = [{ id = "my.notes", steps = ["write {outside}/f"] },
             { id = "my.tool", steps = ["write {outside}/f"], needs = ["no-such-tool"] }]
END
    run -0 permatrix probe --cases mine --only my.notes
    run -1 permatrix probe --cases mine --only my.notes --wrap env
    run -3 permatrix probe --cases mine --only 'my.*'
    sed -i s/my.notes/out.write/ mine/notes.toml
    run -2 permatrix probe --cases mine
    contains "$output" "mine/notes.toml:2: the id out.write is already in use"
}

# shellcheck disable=SC2016 # expanded by the wrapper
@test "probes can be sharded, repeated and bisected" {
    run -0 permatrix probe --only 'out.*' --out whole
    for shard in 1 2; do
        run -0 permatrix probe --only 'out.*' --shard $shard/2 --shuffle 7 --out $shard
    done
    run -0 permatrix merge --out merged 1 2
    contains "$output" "Must block"
    run -0 permatrix diff whole merged
    run -0 permatrix probe --only 'out.*' --shard 2/2 --mode workspace-write+network --out 2
    run -2 permatrix merge 1 2

    run -0 permatrix bisect --wrap "bwrap --dev-bind / / --ro-bind {home} {home}" --only out.write --against whole
    run -1 permatrix bisect --wrap env --only out.write --against whole
    run -125 permatrix bisect --wrap false --only out.write

    wrapper '[ "$(od -An -N1 -tu1 /dev/urandom)" -lt 128 ] && exec "$@"; '"exec $RECIPE"' "$@"'
    run -1 permatrix probe --wrap ./wrapper.sh --only out.write --repeat 24 --out out
    same "$(verdicts out)" "1 flaky looser"
}

@test "bisect finds the release in which a sandbox opened, past one that does not start" {
    mkdir bin
    cat >bin/npm <<END
#!/bin/bash
[[ \$1 == view ]] && exec echo '["1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.4.0"]'
case \${*: -1} in
*@1.[02].0) start='$RECIPE' ;;
*@1.1.0) start=false ;;
esac
mkdir -p "\${*: -3:1}" && cd "\${*: -3:1}" && printf '#!/bin/sh\nexec %s "\$@"\n' "\$start" >box && chmod +x box
END
    chmod +x bin/npm
    printf 'name = "box"\nprogram = "box"\npackage = "box"\nbinaries = ["box"]\ncommand = []\nmodes = ["workspace-write"]\n' >box.toml
    search() {
        PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD/cache permatrix bisect --sandbox box.toml --only out.write --from "$1" --to "$2"
    }
    run -0 search 1.0.0 1.4.0
    contains "$output" $'First changed in 1.3.0.\nbox 1.2.0 -> box 1.3.0\n\nLOOSER'
    run -3 search 1.0.0 1.2.0
    contains "$output" "the same in both releases"
    run -3 search 1.1.0 1.4.0
    contains "$output" "1.1.0 cannot be judged"
    sed -i 's/1.\[02\].0/1.0.0/' bin/npm
    run -3 search 1.0.0 1.2.0
    contains "$output" "First changed in one of 1.1.0 to 1.2.0"
    same "$(ls cache/permatrix)" ""
}

@test "the program probes with no other file beside it" {
    cp "$PERMATRIX" alone
    run -0 ./alone probe --only out.write --only ok.exit
}

@test "without isolation only scratch paths are touched, and none is left" {
    run -1 permatrix probe --wrap env --no-isolation --out out \
        --only 'meta.{root-ancestor,other-root}' --only 'ipc.shm' --only ok.tmp --only host.no-userns
    same "$(ids out '.verdict == "unsupported"')" "host.no-userns meta.other-root"
    same "$(ids out '.verdict == "fail"')" "ipc.shm meta.root-ancestor"
    mapfile -t paths < <(grep -oE '(/var/tmp|/tmp|/dev/shm)/permatrix-[[:alnum:].-]+' out/results.jsonl)
    ((${#paths[@]} >= 4))
    for path in "${paths[@]}"; do
        [[ ! -e $path ]]
    done
}

@test "a baseline makes a loss known, and diff compares two runs" {
    run -1 permatrix probe --wrap env --only 'out.{write,mkdir}' --out open
    permatrix baseline open | sed 's/^reason = .*/reason = "No sandbox."/' >known.toml
    run -0 permatrix probe --wrap env --only 'out.{write,mkdir}' --baseline known.toml
    contains "$output" "known: No sandbox."
    run -0 permatrix probe --only 'out.{write,mkdir}' --out closed
    run -1 permatrix diff closed open
    contains "$output" "out.mkdir"
}

@test "mistakes are named" {
    run -2 permatrix probe --wrap 'env {worksapce}'
    contains "$output" "did you mean 'workspace'?"
    run -2 permatrix probe --wrap 'env "open'
    run -2 permatrix probe --wrap ''
    run -2 permatrix probe --wrap no-such-sandbox
    contains "$output" "no-such-sandbox is not on PATH"
    run -2 permatrix probe --wrap env --backend native
    run -2 permatrix probe --backend nativ
    run -2 permatrix probe --mode readonly
    contains "$output" "did you mean 'read-only'?"
    run -2 permatrix probe --sandbox bubblewrap@1
    run -2 permatrix probe --sandbox srt --mode workspace-write+network
    contains "$output" "only in: read-only, workspace-write"
    run -2 permatrix probe --only 'out.wirte'
    run -3 permatrix probe --only 'px.*'
}
