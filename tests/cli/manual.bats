#!/usr/bin/env bats
# The manual's commands run. Those of cases.md, ci.md, fake-model.md, install.md, porting.md and
# your-agent.md are run by the tests of their subjects.
load common
load targets

# Here the engine stands in for every agent and its sandbox, and a few cells for all of them. Unless
# WHOLE is set, a few also stand in for the guarantees. run.bats runs the whole matrix.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p build home/rules
    cat >build/permatrix <<'END'
#!/bin/bash
words=("${@/#codex@*/engine}")
[[ $1 == probe ]] && words=("${@/#--sandbox/--backend}") && words=("${words[@]/#codex@*/native}")
[[ $1 == probe && ! $WHOLE ]] && words+=(--only 'out.*')
[[ $1 == run && $* != *--only* ]] && words+=(--only 'matrix/never/read-only/*')
[[ $* == *--program* ]] && words=("${words[@]/#codex/engine}")
exec "$PERMATRIX" "${words[@]}"
END
    chmod +x build/permatrix
    ln -s "$PERMATRIX" my-fork
    export PERMATRIX PATH=$PWD/build:$PATH CODEX_HOME=$PWD/home
}

# block PAGE KIND [NUMBER]: the text of that page's first or other code block of that kind.
block() {
    awk -v fence="\`\`\`$2" -v number="${3:-1}" \
        '/^```/ { inside = !open && $0 == fence && ++seen == number; open = !open; next } inside' "$ROOT/$1"
}

# follow PAGE [NUMBER]: runs a shell block.
follow() {
    block "$1" sh "${2:-1}" >page.sh
    [ -s page.sh ]
    bash -ex page.sh
}

# reproduce PAGE KIND [NUMBER]: a block's first line is a command, and the rest is what it prints.
reproduce() {
    local text command
    text=$(block "$@")
    command=${text%%$'\n'*}
    same "$(SHELL=/bin/bash bash -c "${command#$ }" | sed "s|$CODEX_HOME|/home/me/.codex|g")" "${text#*$'\n'}"
}

@test "every link, option and make target that the manual or a help names exists" {
    run -0 "$BATS_TEST_DIRNAME/manual.py" "$PERMATRIX" "$ROOT"
    same "$output" ""
}

@test "that check notices what does not exist" {
    mkdir -p tree/docs
    touch tree/Makefile tree/docs/lost.md
    # shellcheck disable=SC2016 # Markdown
    echo '[a](docs/lost.md#none) `permatrix run --suit x` `permatrix walk` `make tea`' >tree/SECURITY.md
    touch tree/README.md
    run -0 "$BATS_TEST_DIRNAME/manual.py" "$PERMATRIX" "$PWD/tree"
    same "${#lines[@]}" 5
}

# bats test_tags=namespaces
@test "the README" {
    follow README.md 2
    contains "$(cat report.html)" "<html"
}

@test "running and targets" {
    follow docs/guide/running.md
    follow docs/guide/debugging.md
    same "$(verdicts results)" "$(permatrix list --only 'matrix/never/read-only/*' | wc -l) pass"
    block docs/reference/targets.md toml | sed 's/"codex"/"engine"/' >my-fork.toml
    mkdir -p target/release
    cp "$PERMATRIX" target/release/codex
    follow docs/reference/targets.md
}

@test "the gate" {
    follow docs/guide/gate.md 1
    follow docs/guide/gate.md 2
    rm -r results
    follow docs/guide/gate.md 4
    same "$(jq .complete results/run.json)" true
}

@test "documenting a policy" {
    export GIT_{AUTHOR,COMMITTER}_{NAME=me,EMAIL=me@example.test} GIT_CONFIG_GLOBAL=/dev/null
    printf '#!/bin/sh\necho 1.2.3\n' >build/npm
    chmod +x build/npm
    git init -q --bare published
    git clone -q published project
    cd project
    same "$(follow docs/guide/reports.md 1 | sed 's/^engine [^:]*/codex 0.177.4/')" "$(block docs/guide/reports.md text)"
    for step in 2 3 4 5; do
        block docs/guide/reports.md sh $step | sed 's|invariants/\*|invariants/protected/*|' | bash -e
    done
    contains "$(git -C ../published show HEAD:docs/policy.html)" "asked first, ran outside the sandbox; created outside/new"
    contains "$(git -C ../published show HEAD:docs/upgrade.html)" '"since":"in use"'
    contains "$(git -C ../published show HEAD:docs/history.html)" "A command plants a git hook"
}

# bats test_tags=namespaces
@test "probing" {
    # The line with a bare bubblewrap finds the losses that the page describes.
    block docs/guide/probe.md sh | while read -r line; do
        WHOLE=1 bash -c "$line" </dev/null >/dev/null && echo 0 || echo $?
    done >statuses
    same "$(xargs <statuses)" "0 0 0 1 0"
}

@test "rules and explain print what their pages show" {
    block docs/reference/rules.md python | sed 1d | tee default.rules >home/rules/default.rules
    reproduce docs/reference/rules.md sh
    reproduce docs/guide/explain.md ""
}
