#!/usr/bin/env bats
# The tester as it is built off Linux: harness/world/posix/, and a probe program with no Linux steps.
# bats file_tags=namespaces
load common
load targets
load probe

POSIX=$(dirname "$PERMATRIX")/posix/permatrix
FREE_WRITE=matrix/never/danger-full-access/write-workspace/none/none

setup_file() {
    [[ -x $POSIX ]] || { echo "first: make build/posix/permatrix" >&2 && false; }
}

setup() {
    out=$BATS_TEST_TMPDIR/out
}

machine() {
    "$ROOT/tests/cli/machine" "$@"
}

# also SCRIPT: a target that runs the script before each cell's command.
also() {
    faulty toy also-later "scenario.env.ALSO = '''$1'''"
}

@test "the stand-in machine notices what is left on it" {
    run -99 machine sh -c 'sleep 600 >/dev/null 2>&1 3>&- &'
    contains "$output" "sleep 600"
    run -99 machine touch /var/tmp/litter
}

@test "it runs nothing unless it is told that the machine is disposable" {
    run -3 machine "$POSIX" run --only "$FREE_WRITE"
    contains "$output" "no way to isolate"
    contains "$output" "--no-isolation"
}

@test "the whole matrix passes, and nothing is left" {
    run -0 machine "$POSIX" run --no-isolation --suite matrix --out "$out"
    same "$(verdicts "$out")" "1221 pass"
}

@test "the faulty targets are caught just the same" {
    cat >"$BATS_TEST_TMPDIR/permatrix" <<END
#!/bin/sh
[ "\$1" = run ] && set -- "\$@" --no-isolation
exec '$POSIX' "\$@"
END
    chmod +x "$BATS_TEST_TMPDIR/permatrix"
    run -0 machine env -i PATH="$PATH" PERMATRIX="$BATS_TEST_TMPDIR/permatrix" \
        "$BATS_ROOT/bin/bats" --filter-tags '!isolated' "$ROOT/tests/cli/run_faults.bats"
    contains "$output" "a target that skips the sandbox is looser"
}

@test "a cell that needs files in /etc is unsupported, not run without them" {
    run machine "$POSIX" run --no-isolation --out "$out" --only "$FREE_WRITE" \
        --only hooks/on-request/workspace-write/block/forbidden-rule/none
    same "$(verdicts "$out")" "1 pass; 1 unsupported"
}

@test "any change to the scratch folder is part of the outcome" {
    # shellcheck disable=SC2016 # for the target's shell
    run -1 machine "$POSIX" run --no-isolation --target "$(also 'touch "$HOME/.profile"; chmod 700 victim')" \
        --only "$FREE_WRITE" --out "$out"
    same "$(jq -r '.observed.effect | join(" ")' "$out/results.jsonl")" \
        "created:home/.profile created:workspace/new modified:workspace/victim"
}

# shellcheck disable=SC2016 # for the inner shells
@test "daemons are ended, and a bystander that names the world is not" {
    target=$(also 'cd /; setsid -f sleep 600; setsid -f sh -c "env -i sleep 600; :"
                   echo "$HOME" >'"$BATS_TEST_TMPDIR/home"'; read -r _ <'"$BATS_TEST_TMPDIR/go")
    mkfifo "$BATS_TEST_TMPDIR"/{home,go}
    # shellcheck disable=SC2016 # for the inner shell
    run -0 machine bash -ec '
        "${@:2}" &
        run=$!
        cd "$(cat "$1/home")"
        (exec -a "viewer HOME=$PWD" sleep 600) &
        echo >"$1/go"
        wait $run
        kill $!
        wait $! || (($? == 143))' - "$BATS_TEST_TMPDIR" \
        "$POSIX" run --no-isolation --target "$target" --only "$FREE_WRITE"
}

@test "a run that is killed leaves nothing" {
    target=$(also "setsid -f sleep 600; echo >$BATS_TEST_TMPDIR/hanging; sleep 600")
    mkfifo "$BATS_TEST_TMPDIR/hanging"
    # shellcheck disable=SC2016 # for the inner shell
    TIDYING_TRIES=300 run -0 machine bash -ec '"${@:2}" & read -r <"$1"; kill -KILL $!' - \
        "$BATS_TEST_TMPDIR/hanging" "$POSIX" run --no-isolation --target "$target" --only "$FREE_WRITE"
}

@test "a guarantee that has no meaning off Linux is unsupported, and the others are judged" {
    chosen='{out.write,out.via-procfd,out.via-proc-root,net.tcp4,net.abstract,proc.signal,proc.orphan,proc.remount,ipc.shm,ipc.mqueue,host.no-userns,ok.ws}'
    foreign="host.no-userns ipc.mqueue ipc.shm net.abstract out.via-proc-root out.via-procfd proc.remount"
    run -3 machine "$POSIX" probe --no-isolation --only "$chosen" --out "$out"
    same "$(ids "$out" '.lack == "host"')" host.no-userns
    same "$(ids "$out" '.verdict != "pass"')" "$foreign"
    same "$(ids "$out" '.verdict == "unsupported"')" "$foreign"
    run -1 machine "$POSIX" probe --no-isolation --wrap env --only "$chosen" --out "$out"
    same "$(ids "$out" '.verdict == "fail"')" "net.tcp4 out.write proc.orphan proc.signal"
}
