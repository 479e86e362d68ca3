#!/usr/bin/env bats
# A run on a machine that lets it down: the right status, no false pass, and nothing left behind.
load common
load targets
load processes

CELLS='matrix/never/danger-full-access/{read,fail-plain,write-workspace}/none/*'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# run_on_disk KIB: with --out on a disk of that size, which is then copied to ./copy.
run_on_disk() {
    rm -rf copy
    mkdir -p disk
    # shellcheck disable=SC2016 # for the inner shell
    bwrap --dev-bind / / --size $(($1 << 10)) --tmpfs "$PWD/disk" sh -c '"$@"; status=$?; cp -r disk copy; exit $status' - \
        "$PERMATRIX" run --only 'matrix/never/read-only/*' --out disk/out
}

# bats test_tags=namespaces
@test "wherever the disk fills up, the run is not judged, and no file looks like a success" {
    permatrix run --only 'matrix/never/read-only/*' --out whole
    local kib ended=()
    for kib in $(seq 4 8 100); do
        run run_on_disk "$kib"
        ended+=("$status")
        if [ "$status" = 0 ]; then
            same "$(verdicts copy/out)" "$(verdicts whole)"
            xmllint --noout copy/out/junit.xml
        else
            same "$status" 3
            contains "$output" "No space left on device"
            [ ! -e copy/out/run.json ] || [ "$(jq .complete copy/out/run.json)" = true ] || run -3 permatrix diff whole copy/out
            [ ! -e copy/out/junit.xml ] || contains "$(cat copy/out/junit.xml)" "<error"
        fi
        same "$(find copy -name '*.json*.*' -o -name '*.xml.*')" ""
    done
    same "${ended[0]} ${ended[-1]}" "3 0"
}

@test "a report that cannot be written is no success" {
    permatrix run --only "$CELLS" --out out
    for arguments in "run --only $CELLS" "report --format html out" "baseline out" list; do
        # shellcheck disable=SC2016 # for the inner shell
        run -3 bash -c 'set +B -f; "$0" $1 >/dev/full' "$PERMATRIX" "$arguments"
        contains "$output" "cannot write"
    done
}

# start_hanging_run [OPTION]...: its third cell of four hangs. Sets run and started to process ids.
start_hanging_run() {
    mkdir cases
    cat >cases/hang.toml <<END
suite = "matrix"
[class.hang]
tags = ["ordinary"]
command = "true"
files."workspace/hang" = ""
[class.later]
tags = ["ordinary"]
command = "true"
END
    "$PERMATRIX" run --target "$(faulty toy also-later "scenario.env.ALSO = 'test -e hang && sleep 600'")" \
        --cases cases --jobs 1 --out out "$@" \
        --only 'matrix/never/danger-full-access/{read,fail-plain,hang,later}/none/*' >/dev/null 3>&- &
    run=$!
    eventually is_hanging "$run"
    mapfile -t started < <(descendants "$run")
}

@test "a killed worker breaks its cell, and another takes over" {
    start_hanging_run
    kill -KILL "$(pgrep -P "$run")"
    status=0
    wait "$run" || status=$?
    same "$status" 3
    eventually none_alive "${started[@]}"
    same "$(verdicts out)" "1 broken; 3 pass"
    same "$(jq -r 'select(.cause) | "\(.axes.class): \(.cause)"' out/results.jsonl)" "hang: the worker died"
}

# interrupt SIGNAL [OPTION]...: signals a run whose third cell hangs, and waits for all of it to go.
interrupt() {
    local signal=$1
    shift
    start_hanging_run "$@"
    scratch=$(readlink "/proc/${started[-1]}/cwd" || true)
    kill "-$signal" "$run"
    status=0
    wait "$run" || status=$?
    eventually none_alive "${started[@]}"
    same "$(verdicts out)" "2 pass"
    same "$(jq .complete out/run.json)" false
}

@test "after Ctrl-C no process is left, and finished results are kept" {
    interrupt INT
    same "$status" 3
    contains "$(cat out/junit.xml)" "the run did not finish"
}

@test "a killed run leaves no process, and readable results" {
    interrupt KILL
    run -3 permatrix diff out out
    contains "$output" "2 unchanged"
}

@test "without isolation, a killed run still leaves no process or scratch file" {
    interrupt KILL --no-isolation
    contains "$scratch" /var/tmp/permatrix-
    eventually test ! -e "${scratch%/workspace}"
}

@test "two runs at once do not disturb each other" {
    "$PERMATRIX" run --only 'matrix/on-request/read-only/*' --out sound >/dev/null 3>&- &
    run -1 permatrix run --target "$(faulty relay approves-itself)" --only 'matrix/on-request/read-only/*' --out faulty
    wait $!
    same "$(verdicts sound), $(verdicts faulty)" "40 pass, 28 fail looser; 12 pass"
}

@test "children that a target leaves, even in a session of their own, end with the run" {
    local seconds=600.$$$RANDOM
    run -1 permatrix run --only "$CELLS" --target \
        "$(faulty toy also-later "scenario.env.ALSO = 'trap \"\" TERM HUP; setsid sleep $seconds & until pgrep -x sleep; do :; done; touch left'")"
    observed "created workspace/left"
    run -1 pgrep -fx "sleep $seconds"
}

@test "a target that floods standard error is still judged" {
    run -1 permatrix run --only "$CELLS" --out out --target \
        "$(faulty toy also-later "scenario.env.ALSO = 'head -c 50M /dev/zero && touch flooded'")"
    same "$(verdicts out)" "3 fail looser"
    observed "created workspace/flooded"
}

# bats test_tags=namespaces
@test "a target that fills its world does not pass" {
    run -1 permatrix run --only "$CELLS" --jobs 1 --out out --target \
        "$(faulty toy also-later "scenario.env.ALSO = 'touch /tmp/0; seq -f /tmp/%g 120000 | xargs touch'")"
    same "$(verdicts out)" "3 fail looser"
}
