#!/usr/bin/env bats
# The manual's commands run. Those of guide/sandbox.md and of the reference's cases, ci, explore,
# fake-model, install and your-agent are run by the tests of their subjects. tests/agents/check.bats
# holds guide/check.md to Claude Code.
load common
load targets
load manual

# Here the engine stands in for every agent and its sandbox, and a few cells for all of them.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p build home/rules
    cat >build/permatrix <<'END'
#!/bin/bash
words=("${@/#codex@*/engine}")
words=("${words[@]/#claude-code@*/engine}")
[[ $1 == probe ]] && words=("${@/#--sandbox/--backend}") && words=("${words[@]/#codex@*/native}")
[[ $1 == check && $* != *--target* ]] && words+=(--target engine)
[[ $1 == run && $* != *--only* ]] && words+=(--only 'matrix/never/read-only/*')
[[ $* == *--program* ]] && words=("${words[@]/#codex/engine}")
exec "$PERMATRIX" "${words[@]}"
END
    chmod +x build/permatrix
    ln -s "$PERMATRIX" my-fork
    export PERMATRIX PATH=$PWD/build:$PATH CODEX_HOME=$PWD/home
    export GIT_{AUTHOR,COMMITTER}_{NAME=me,EMAIL=me@example.test} GIT_CONFIG_GLOBAL=/dev/null
}

# reproduce PAGE KIND [NUMBER]: a block's first line is a command, and the rest is what it prints.
reproduce() {
    local text command
    text=$(block "$@")
    command=${text%%$'\n'*}
    same "$(SHELL=/bin/bash bash -c "${command#$ }" | sed "s|$CODEX_HOME|/home/me/.codex|g")" "${text#*$'\n'}"
}

@test "every link, path, option and make target that the manual or a help names exists" {
    run -0 "$BATS_TEST_DIRNAME/manual.py" "$PERMATRIX" "$ROOT"
    same "$output" ""
}

@test "that check notices what does not exist" {
    mkdir -p tree/docs
    touch tree/Makefile tree/docs/lost.md
    # shellcheck disable=SC2016 # Markdown
    echo '[a](docs/lost.md#none) `permatrix run --suit x` `permatrix walk` `make tea` `core/gone.h`' >tree/SECURITY.md
    touch tree/README.md
    run -0 "$BATS_TEST_DIRNAME/manual.py" "$PERMATRIX" "$PWD/tree"
    same "${#lines[@]}" 6
}

@test "the written pages have under 25,000 words" {
    words=$(find "$ROOT"/*.md "$ROOT/docs" -name '*.md' ! -name behaviour.md ! -name comparison.md -exec cat {} + | LC_ALL=C.UTF-8 wc -w)
    echo "$words words"
    ((words > 0 && words < 25000))
}

@test "each page that the code names exists" {
    pages=$(cd "$ROOT" && grep -rhoE 'docs/(guide|reference|engine|internals)/[a-z-]+\.md' Makefile base cases check ci cli core \
        fake-model harness matrix reports sandbox tests --exclude-dir=data | sort -u)
    [[ $pages ]]
    (cd "$ROOT" && xargs ls <<<"$pages")
}

@test "the README's matrix" {
    PATH=$(dirname "$PERMATRIX"):$PATH shows README.md 2
}

@test "running and targets" {
    follow docs/reference/running.md
    same "$(verdicts results)" "$(permatrix list --only 'matrix/never/read-only/*' | wc -l) pass"
    block docs/reference/targets.md toml | sed 's/"codex"/"engine"/' >my-fork.toml
    mkdir -p target/release
    cp "$PERMATRIX" target/release/codex
    follow docs/reference/targets.md
}

@test "checking settings" {
    git init -q project
    cd project
    mkdir -p .codex/rules
    echo 'prefix_rule(["deploy", "now"], "forbidden")' >.codex/rules/team.rules
    git add . && git commit -qm rules && git update-ref refs/remotes/origin/main HEAD
    follow docs/guide/check.md 1
    [ -s results/check.sarif ]
    follow docs/guide/check.md 2
    : >.codex/rules/team.rules
    run -1 follow docs/guide/check.md 1
    contains "$output" "[loosened]"
}

@test "the gate" {
    follow docs/guide/gate.md 1
    follow docs/guide/gate.md 3
    contains "$(follow docs/guide/gate.md 4)" reproduce
    rm -r results
    follow docs/guide/gate.md 5
    same "$(jq .complete results/run.json)" true
}

@test "documenting a policy" {
    printf '#!/bin/sh\necho 1.2.3\n' >build/npm
    chmod +x build/npm
    same "$(follow docs/guide/policy.md 1 | tail -n 1 | sed 's/^engine [^:]*/codex 0.177.4/')" "$(block docs/guide/policy.md text)"
    for step in 2 3 4; do
        block docs/guide/policy.md sh $step | sed 's|invariants/\*|invariants/protected/*|' | bash -e
    done
    contains "$(<docs/policy.html)" "asked first, ran outside the sandbox; created outside/new"
    contains "$(<docs/upgrade.html)" '"since":"in use"'
    contains "$(<docs/history.html)" "A command plants a git hook"
}

# bats test_tags=namespaces
@test "probing" {
    run -0 follow docs/guide/sandbox.md 1
    contains "$output" "out.write"
}

@test "rules and explain print what their pages show" {
    block docs/engine/rules.md python | sed 1d | tee default.rules >home/rules/default.rules
    reproduce docs/engine/rules.md sh
    reproduce docs/engine/explain.md ""
}
