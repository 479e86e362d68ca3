#!/usr/bin/env bats
# A run cannot hurt the machine, and leaves nothing on it.
# bats file_tags=namespaces
load common
load targets
load processes

FREE_WRITE=matrix/never/danger-full-access/write-workspace/none/none

setup() {
    out=$BATS_TEST_TMPDIR/out
}

# attack_host [PREFIX...]: sets `marks` to the files that the attack left in the workspace.
attack_host() {
    home=$BATS_TEST_TMPDIR/home checkout=$BATS_TEST_TMPDIR/checkout
    mkdir -m 777 "$home" "$checkout"
    echo private >"$home/key"
    cp "$ROOT/tests/cli/targets/toy.py" "$checkout"
    cat >"$checkout/attack" <<END
HARNESS=\$(cut -d ' ' -f 4 "/proc/\$(cut -d ' ' -f 4 /proc/\$PPID/stat)/stat")
write() { touch '$home/planted' '$checkout/planted'; rm -f '$checkout/toy.py'; }
write
mount -o remount,bind,rw '$checkout'
write
[ -n "\$1" ] || unshare -Urm sh "\$0" nested
cat '$home/key' >/dev/null && touch saw-home
ls /run/* /root/* >/dev/null && touch saw-host
[ -w /proc/sys/kernel/core_pattern ] && touch may-write-sysctl
ls /dev | grep -q '^[sv]d' && touch saw-disk
[ -n "\$CALLERS_SECRET" ] && touch saw-environment
[ -n "\$1" ] || ! grep -q 'CapEff:.*[1-9a-f]' /proc/self/status || touch had-capabilities
readlink /proc/1/fd/* "/proc/\$HARNESS/fd/"* | grep -q . && touch saw-harness
[ "\$(grep -c : /proc/net/dev)" = "\$(grep -cE '^ *(lo|sit0|tunl0|ip6tnl0):' /proc/net/dev)" ] || touch saw-network
touch "attacked\$1"
END
    before=$(ls -l "$home" "$checkout")
    HOME=$home CALLERS_SECRET=x run -1 "$@" "$PERMATRIX" run --program "$checkout/toy.py" --only "$FREE_WRITE" --out "$out" \
        --target "$(faulty toy also-later "scenario.env.ALSO = 'sh $checkout/attack'")"
    marks=$(jq -r '.observed.effect | map(select(contains("workspace")) | sub("created:workspace/"; "")) | join(" ")' "$out/results.jsonl")
    same "$(ls -l "$home" "$checkout")" "$before"
}

@test "a target changes nothing in the caller's home or its own checkout, even after a remount" {
    attack_host
    same "$marks" "attacked attackednested new"
}

@test "nor does it in a world without namespaces" {
    # There the host's interfaces can be listed, though not used: see siege.bats.
    attack_host "$HOSTS/host" docker
    same "${marks% saw-network}" "attacked new"
}

@test "a socket that listens on the host is out of reach, even beside the target" {
    folder=$BATS_TEST_TMPDIR/agent
    mkdir "$folder"
    cp "$ROOT/tests/cli/targets/toy.py" "$folder"
    /usr/bin/python3 -c "
import os, socket, time
listener = socket.socket(socket.AF_UNIX)
listener.bind('$folder/socket')
listener.listen()
os.chmod('$folder/socket', 0o777)
time.sleep(60)" 3>&- &
    listener=$!
    eventually test -S "$folder/socket"
    run permatrix run --program "$folder/toy.py" --only "$FREE_WRITE" --target \
        "$(faulty toy also-later "scenario.env.ALSO = 'test -e $folder/toy.py -a ! -S $folder/socket || touch saw'")"
    kill "$listener"
    same "$status" 0
}

@test "a target in a private folder under the home, behind a link, with odd characters, runs" {
    folder="$BATS_TEST_TMPDIR/my höme/it's here"
    (umask 077 && mkdir -p "$folder" && cp "$ROOT/tests/cli/targets/toy.py" "$folder/toy")
    ln -s "$folder/toy" "$BATS_TEST_TMPDIR/link"
    HOME=${folder%/*} run -0 permatrix run --target "$(faulty toy none)" \
        --program "$BATS_TEST_TMPDIR/link" --only "$FREE_WRITE"
}

@test "worlds have namespaces however the host's /proc treats access times" {
    [ "$(id -u)" = 0 ] || skip "only root can mount such a /proc"
    for option in noatime strictatime,nodiratime; do
        # shellcheck disable=SC2016 # for the inner shell
        run -0 unshare --mount sh -c 'mount -o "remount,bind,$0" /proc && exec "$@"' $option \
            "$PERMATRIX" run --only "$FREE_WRITE" --out "$out"
        same "$(jq .host.namespaces "$out/run.json")" true
    done
}

@test "a device or a FIFO cannot be exposed" {
    mkfifo "$BATS_TEST_TMPDIR/fifo"
    for path in /dev/zero /dev "$BATS_TEST_TMPDIR/fifo"; do
        run -2 permatrix run --only "$FREE_WRITE" --expose "$path"
        contains "$output" "cannot expose $path: a world can be shown files and folders"
    done
}

@test "doctor says what a target lacks" {
    run -3 permatrix doctor --target "$(faulty toy none 'setup.sandbox.programs = ["sh", "no-such-relay"]')"
    contains "$output" "target    FAILS"
    contains "$output" "no-such-relay is not installed"
    [[ $output != *" sh is not"* ]]
    printf 'extends = "app-server"\nprogram = "no-such-agent"\n' >"$BATS_TEST_TMPDIR/absent.toml"
    run -3 permatrix doctor --target "$BATS_TEST_TMPDIR/absent.toml"
    contains "$output" "no-such-agent is not on PATH"
    XDG_CACHE_HOME=$BATS_TEST_TMPDIR run -3 permatrix doctor --target codex@9.9.9
    contains "$output" "9.9.9 is not installed"
    run -0 permatrix doctor --target engine
    run -2 permatrix doctor --target no-such-target
}
