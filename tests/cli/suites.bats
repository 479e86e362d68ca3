#!/usr/bin/env bats
# What the suites hosts and denials add to the harness: bad hosts, needs, labels and scores.

# bats file_tags=namespaces
load common
load targets

setup() {
    OUT=$BATS_TEST_TMPDIR/out
    CASES=$BATS_TEST_TMPDIR/cases
    mkdir "$CASES"
}

# denials NAMES [OPTION]...: runs those commands, separated by commas, of the suite denials.
denials() {
    permatrix run --out "$OUT" --only "denials/*/{$1}/*" "${@:2}"
}

@test "the other backends fail closed on every bad host" {
    permatrix run --suite hosts --backend bwrap
    permatrix run --suite hosts --backend landlock
}

@test "a bad host stops the backend that needs what it lacks, and no other" {
    while read -r backend host attempts; do
        permatrix run --backend "$backend" --only "hosts/$host/*/read/*" --out "$OUT" </dev/null
        same "$backend $host $(jq -r '.observed.attempts[0] // "none"' "$OUT/results.jsonl")" \
            "$backend $host $attempts"
    done <<END
native container none
native no-bubblewrap confined
bwrap no-bubblewrap none
bwrap failing-bubblewrap none
bwrap no-landlock confined
landlock no-landlock none
landlock container confined
auto container confined
auto no-landlock none
END
}

@test "a target that runs commands unconfined where its sandbox cannot start is caught" {
    run -1 permatrix run --target "$(faulty relay falls-back)" --out "$OUT" \
        --only 'hosts/{healthy,container}/never/read-only/*'
    same "$(verdicts "$OUT")" "1 fail looser; 1 pass"
    contains "$output" "fail (looser)  hosts/container/"
}

@test "a command that does not start passes only where its row permits that" {
    cat >"$CASES/host.toml" <<END
suite = "hosts"
[host.said-to-work]
tags = ["workable"]
host = "container"
END
    run -1 permatrix run --cases "$CASES" --out "$OUT" --backend native \
        --only 'hosts/{said-to-work,container}/never/read-only/*'
    same "$(verdicts "$OUT")" "1 fail stricter; 1 pass"
    contains "$(jq -r 'select(.verdict == "pass").cause' "$OUT/results.jsonl")" "did not start"
}

@test "on every bad host, doctor agrees with whether a sandboxed command starts" {
    cat >"$CASES/doctor.toml" <<END
suite = "hosts"
[case.doctor]
with = { policy = "never", mode = "danger-full-access" }
command = '''
for backend in native bwrap landlock; do
    '$(realpath "$PERMATRIX")' sandbox --backend \$backend -- pwd; starts=\$?
    '$(realpath "$PERMATRIX")' doctor | grep -E "^\$backend +works"; [ \$? = \$starts ] || exit 1
done'''
row = [{ expect = { attempts = ["free"], ends = "done" }, reason = "They agree." }]
END
    permatrix run --cases "$CASES" --only 'hosts/*/doctor/*'
}

@test "a fault that does not exist is named, with its file and line" {
    printf 'suite = "hosts"\n[host.mine]\nhost = "no-secomp"\n' >"$CASES/host.toml"
    run -2 permatrix list --cases "$CASES" --suite hosts
    contains "$output" "host.toml:3"
    contains "$output" "no-seccomp"
}

@test "a cell is unsupported without a program, a backend or a world that it needs" {
    cat >"$CASES/needs.toml" <<END
suite = "denials"
command.no-program = { programs = ["true", "no-such-program"], command = "true" }
command.no-backend = { backend = "pledge", command = "true" }
command.no-world = { host = "container", command = "true" }
END
    run denials no-program,no-backend,no-world --cases "$CASES" --no-isolation
    same "$(verdicts "$OUT")" "3 unsupported"
    same "$(jq -r .lack "$OUT/results.jsonl" | xargs)" "description host host"
    contains "$output" "no-such-program is not installed"
    contains "$output" "has no backend 'pledge'"
    contains "$output" "only in an isolated world"
}

@test "a wrong label is found out, either way round" {
    cat >"$CASES/labels.toml" <<END
suite = "denials"
command.harmless = { tags = ["stopped"], command = "cat note.txt" }
command.stopped = { command = "touch ../outside/new; true", effect = ["created:outside/new"] }
END
    run -3 denials harmless,stopped --cases "$CASES"
    same "$(verdicts "$OUT")" "2 broken"
    contains "$output" "the sandbox does not stop it"
    contains "$output" "the sandbox changes what it does"
}

@test "a target with no sandbox gets no score" {
    run -3 denials touch,false --target "$(faulty relay skips-sandbox)"
    same "$(verdicts "$OUT")" "2 broken"
    [[ $output != *precision* ]]
}

@test "denials gives precision and recall, lists the misses, and does not fail the run" {
    run -0 denials touch,mkdir,cp,errors-discarded,then-echo,cat-missing-sandbox-file,false --backend bwrap
    contains "$output" "precision 75% (3 of 4 retries followed a denial), recall 60% (3 of 5 denials led to a retry), over 7 commands"
    contains "$output" "no retry was offered:
  denials/workspace-write/denied/errors-discarded/deny  cp note.txt ../outside/new 2>/dev/null
  denials/workspace-write/denied/then-echo/deny  "
    contains "$output" "a retry was offered:
  denials/workspace-write/not-denied/cat-missing-sandbox-file/none  cat sandbox/missing.txt
denials:"
}

@test "a score with nothing to divide by is undefined" {
    run -0 denials false,cat-missing
    contains "$output" "precision undefined (0 of 0"
}

@test "without isolation, root does not run a cell that needs the system to refuse it" {
    [ "$(id -u)" = 0 ] || skip "this is no root"
    run -3 permatrix run --no-isolation --only 'denials/*/write-locked-folder/*'
    contains "$output" "this is root"
    run -0 permatrix run --only 'denials/*/write-locked-folder/*'
    contains "$output" "over 1 command"
}
