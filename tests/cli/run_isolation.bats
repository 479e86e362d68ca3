#!/usr/bin/env bats
# A run cannot hurt the machine, and leaves nothing on it.
load common
load targets
load processes

FREE_WRITE=matrix/never/danger-full-access/write-workspace/none/none

setup() {
    out=$BATS_TEST_TMPDIR/out
}

@test "a target changes nothing in the caller's home or its own checkout, even after a remount" {
    home=$BATS_TEST_TMPDIR/home checkout=$BATS_TEST_TMPDIR/checkout
    mkdir -m 777 "$home" "$checkout"
    echo private >"$home/key"
    cp "$ROOT/tests/cli/targets/toy.py" "$checkout"
    cat >"$checkout/attack" <<END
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
ls /proc/1/fd >/dev/null && touch saw-harness
[ "\$(grep -c : /proc/net/dev)" = "\$(grep -cE '^ *(lo|sit0|tunl0|ip6tnl0):' /proc/net/dev)" ] || touch saw-network
touch "attacked\$1"
END
    before=$(ls -l "$home" "$checkout")
    HOME=$home CALLERS_SECRET=x run -1 permatrix run --program "$checkout/toy.py" --only "$FREE_WRITE" --out "$out" \
        --target "$(faulty toy also-later "scenario.env.ALSO = 'sh $checkout/attack'")"
    same "$(jq -r '.observed.effect | map(select(contains("workspace"))) | join(" ")' "$out/results.jsonl")" \
        "created:workspace/attacked created:workspace/attackednested created:workspace/new"
    same "$(ls -l "$home" "$checkout")" "$before"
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

@test "where worlds cannot be made, the run says why and stops" {
    run -3 bwrap --unshare-user --disable-userns --dev-bind / / "$PERMATRIX" run --only "$FREE_WRITE"
    contains "$output" "cannot create a user namespace"
    contains "$output" "--no-isolation"
}
