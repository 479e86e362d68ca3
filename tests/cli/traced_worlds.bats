#!/usr/bin/env bats
# Where namespaces are refused, runs work all the same. siege.bats shows that they cannot hurt the machine.
load common
load targets
load processes

FREE_WRITE=matrix/never/danger-full-access/write-workspace/none/none

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# engine_on HOST USER SHARD: runs that quarter of the matrix, and a sample of the other suites.
engine_on() {
    local folder become=()
    folder=$(mktemp -d /tmp/permatrix-test-XXXXXX)
    chmod 777 "$folder"
    cp "$PERMATRIX" "$PERMATRIX-proxy" "$HOSTS/host" "$folder"
    [[ $2 == caller || $(id -u) != 0 ]] || become=(setpriv --reuid "$2" --regid "$2" --clear-groups)
    run "${become[@]}" "$folder/host" "$1" "$folder/permatrix" run --suite matrix --shard "$3/4" --out "$folder/matrix"
    local matrix_status=$status
    run "${become[@]}" "$folder/host" "$1" "$folder/permatrix" run --shard "$3/40" --out "$folder/sample"
    cp -r "$folder/matrix" "$folder/sample" .
    rm -r "$folder"
    same "$matrix_status $status" "0 0"
    [[ $(verdicts matrix) =~ ^30[56]\ pass$ ]]
    same "$(jq .host.namespaces matrix/run.json)" false
    jq -es 'map(select(.lack != "description")) | length * 0.9 < (map(select(.verdict != "unsupported")) | length)' \
        sample/results.jsonl
}

@test "the engine conforms under Docker's profile" {
    engine_on docker caller 1
}

@test "the engine conforms under Docker's profile, for an ordinary user" {
    engine_on docker 4321 2
}

@test "the engine conforms under Ubuntu's limit" {
    engine_on ubuntu caller 3
}

@test "the engine conforms under Ubuntu's limit, for an ordinary user" {
    engine_on ubuntu 4321 4
}

@test "a built-in cell that needs a mount is named and skipped, and a user's own is not judged" {
    run -0 "$HOSTS/host" docker "$PERMATRIX" run --only 'confinement/read-only/{usr,udp}/*' --out out
    contains "$output" "1 for lack of namespaces"
    contains "$output" "it needs files in system folders, and this host allows no namespaces; 'permatrix doctor' says"
    mkdir cases
    printf 'suite = "matrix"\n[class.mine]\ntags = ["ordinary"]\ncommand = "true"\nnamespaces = true\n' >cases/mine.toml
    run -3 "$HOSTS/host" docker "$PERMATRIX" run --cases cases --only 'matrix/never/*/{read,mine}/none/*'
    contains "$output" "5 passed, 0 failed, 5 unsupported (5 for lack of something on this host)"
}

@test "a sandbox that cannot start leaves unjudged only the cells that have one" {
    run -3 "$HOSTS/host" docker "$PERMATRIX" run --backend bwrap --only 'matrix/never/*/read/none/*' --out out
    same "$(jq -r '"\(.axes.mode) \(.verdict)"' out/results.jsonl | sort | xargs)" \
        "danger-full-access pass external-sandbox pass read-only broken workspace-write broken workspace-write+network broken"
    contains "$output" "this host allows no namespaces"
}

@test "killing the run, or the tracer itself, leaves no process" {
    for victim in run tracer; do
        "$HOSTS/host" docker "$PERMATRIX" run --target "$(faulty toy also-later "scenario.env.ALSO = 'setsid sleep 600'")" \
            --only "$FREE_WRITE" --timeout 120 &>/dev/null 3>&- &
        pid=$!
        eventually is_hanging $pid
        read -ra all <<<"$(descendants $pid | xargs)"
        scratch=$(readlink "/proc/${all[0]}/cwd")
        [ -d "$scratch/world/workspace" ]
        if [[ $victim == run ]]; then kill -KILL $pid; else kill -KILL "${all[0]}"; fi
        eventually none_alive "${all[@]}"
        eventually test ! -e "$scratch"
        wait $pid || :
    done
}

@test "a target that fills the disk loses its world" {
    run -3 "$HOSTS/host" docker "$PERMATRIX" run --only "$FREE_WRITE" --timeout 120 --target \
        "$(faulty toy also-later "scenario.env.ALSO = 'for n in 1 2 3 4; do fallocate -l 800M /tmp/\$n; done; sleep 600'")"
    contains "$output" "a world was ended, since its files passed the limit"
}

@test "where the kernel cannot keep the promises, the run says why and stops" {
    run -3 "$HOSTS/host" closed "$PERMATRIX" run --only "$FREE_WRITE"
    contains "$output" "cannot create a user namespace"
    contains "$output" "Nor one without namespaces: cannot use Landlock"
    contains "$output" "--no-isolation"
    LD_PRELOAD=$HOSTS/landlock-1.so run -3 "$HOSTS/host" docker "$PERMATRIX" run --only "$FREE_WRITE"
    contains "$output" "Linux 5.19"
}

@test "probe is refused, and doctor says what is lost and how to get it" {
    run -3 "$HOSTS/host" docker "$PERMATRIX" probe
    contains "$output" "probes need a world with namespaces"
    run -0 "$HOSTS/host" ubuntu "$PERMATRIX" doctor
    contains "$output" "They are made without namespaces"
    contains "$output" "if the host is Ubuntu, that sysctl on the host as well"
}

# bats test_tags=namespaces
@test "under root, a world cannot read root's private files beside the system's" {
    mkdir cases
    cat >cases/own.toml <<'EOF'
suite = "own"
axes = ["case"]
scenario = { thread = { approvalPolicy = "never", sandbox = "danger-full-access" } }
case.public = { command = "cat /opt/app/etc/public && ls /opt/app" }
case.private = { command = "! cat /opt/app/etc/private" }
row = [{ expect = { attempts = ["free"], ends = "done" }, reason = "Only what anyone may read." }]
EOF
    # shellcheck disable=SC2016 # for the inner shell
    run -0 unshare --user --map-root-user --mount sh -ec 'mount -t tmpfs opt /opt; mkdir -p /opt/app/etc
        touch /opt/app/etc/public; (umask 077; touch /opt/app/etc/private); "$@"' sh \
        "$HOSTS/host" docker "$PERMATRIX" run --cases cases --suite own
    contains "$output" "2 passed"
}
