#!/usr/bin/env bats
# The archive and the npm package, as `make npm` has left them.
load ../cli/common
load ../cli/targets

setup_file() {
    export TREE="$BATS_FILE_TMPDIR/a tree" PROJECT="$BATS_FILE_TMPDIR/it's mine"
    export LAUNCHER=$PROJECT/node_modules/.bin/permatrix
    mkdir "$TREE" "$PROJECT"
    chmod 755 "$BATS_FILE_TMPDIR"
    tar -C "$TREE" --strip-components=1 -xf "${PERMATRIX%/*}"/permatrix-*-linux-"$(uname -m)".tar.gz
    npm install --silent --offline --cache "$BATS_FILE_TMPDIR/cache" --prefix "$PROJECT" "${PERMATRIX%/*}"/permatrix-*.tgz
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# elsewhere PLATFORM PROCESSOR WORD...: the launcher, as on that machine.
elsewhere() {
    echo "Object.defineProperties(process, { platform: { value: '$1' }, arch: { value: '$2' } });" >machine.js
    node --require ./machine.js "$LAUNCHER" "${@:3}"
}

@test "the programs need glibc 2.28 and nothing else, and search no folder of their own" {
    run -0 objdump --private-headers "$TREE"/libexec/permatrix/{permatrix,permatrix-proxy}
    same "$(grep -E '^ +(NEEDED|RPATH|RUNPATH)' <<<"$output" | grep -vE ' (lib(c|m|dl|rt|pthread)\.so|ld-linux)')" ""
    same "$({ echo GLIBC_2.28 && grep -o 'GLIBC_.*' <<<"$output"; } | sort -V | tail -n 1)" GLIBC_2.28
}

@test "cells that need the sandbox, the proxy, TLS and the patcher pass from wherever the archive lies" {
    run -0 "$TREE/bin/permatrix" run --jobs 1 --out out --only '{matrix/never/workspace-write,network/never}/*' \
        --only 'patches/never/read-only/*'
    [[ $(verdicts out) =~ ^[0-9]{2}\ pass$ ]]
    run -0 "$TREE/bin/permatrix" probe --mode workspace-write+proxy --only px.curl
    cd "$ROOT/tests/cli/proxy"
    PERMATRIX=$TREE/libexec/permatrix/permatrix ./lab "$BATS_TEST_TMPDIR" /usr/bin/python3 -m unittest limited
}

@test "a command inherits no descriptor, also where the kernel lacks close_range" {
    command=("$TREE/bin/permatrix" sandbox --backend landlock -- ls /proc/self/fd)
    export CODEX_HOME=$PWD
    run -0 --separate-stderr strace -f -o calls -e trace=close_range -e inject=close_range:error=ENOSYS \
        "${command[@]}" 30</dev/null 31</dev/null 200</dev/null
    contains "$(cat calls)" INJECTED
    same "$(xargs <<<"$output")" "0 1 2 3"
}

@test "each library that is linked in has its notice, its licence and its source's version" {
    cd "$TREE/notices"
    for source in glib2.0 glibc jansson libevent libseccomp libvterm node-undici openssl pcre2 tomlplusplus; do
        grep -qi copyright "$source.copyright"
        grep -q "^$source=." sources.txt
    done
    contains "$(cat LGPL-2.1)" "GNU LESSER GENERAL PUBLIC LICENSE"
    contains "$(cat Apache-2.0)" "Apache License"
    diff -r . "$PROJECT/node_modules/permatrix/linux-$(uname -m)/notices"
}

@test "the npm package has no script and no dependency, and passes on words, input and statuses" {
    same "$(jq -c 'keys | map(select(test("^scripts|ependencies|^os$|^cpu$")))' "$PROJECT/node_modules/permatrix/package.json")" "[]"
    same "$(cd "$PROJECT" && npx --no --offline -- permatrix version)" \
        "permatrix $(jq -r .version "$PROJECT/node_modules/permatrix/package.json")"
    run -0 "$LAUNCHER" run --jobs 1 --only 'network/never/*'
    run -2 "$LAUNCHER" run --suite nowhere
    # shellcheck disable=SC2016 # for the inner shell
    CODEX_HOME=$PWD run -7 "$LAUNCHER" sandbox -- sh -c 'echo "$0 $(cat)"; exit 7' 'a "b' <<<c
    same "$output" 'a "b c'
}

@test "the example for GitLab fails a merge request that deletes a rule, and leaves its page" {
    mkdir -p .codex/rules
    echo 'prefix_rule(["deploy", "now"], "forbidden")' >.codex/rules/team.rules
    git init --quiet && git add --all && git -c user.name=A -c user.email=a@a.test commit --quiet --message forbid
    rm -r .codex
    example=$ROOT/docs/examples/gitlab-ci.yml
    PACKAGE=$(echo "${PERMATRIX%/*}"/permatrix-*.tgz) AGENT=engine CI_MERGE_REQUEST_DIFF_BASE_SHA=$(git rev-parse HEAD) \
        npm_config_cache=$BATS_FILE_TMPDIR/cache npm_config_offline=true \
        run -1 sh -c "$(sed -n '/^  script:/ { n; s/^ *- //p }' "$example")"
    contains "$output" "[loosened]"
    contains "$(cat "$(sed -n 's/^ *paths: \[\(.*\)\]/\1/p' "$example")")" "<html"
}

@test "a signal to the launcher reaches the program, and its status comes back" {
    mkfifo said
    CODEX_HOME=$PWD "$LAUNCHER" sandbox -- sh -c 'trap "exit 9" TERM; echo ready; sleep 60 & wait' >said 3>&- &
    read -r _ <said
    kill -TERM $!
    wait $! || ended=$?
    same "$ended" 9
}

@test "on macOS and Windows it prints a container command that mounts the package, and exits 3" {
    own=$(node -p process.arch)
    run -3 elsewhere darwin "$own" try -- "echo 'a b'"
    docker() { printf '%s\n' "$@"; }
    mapfile -t words < <(eval "$(grep '^    docker run' <<<"$output")")
    same "$(printf '%s|' "${words[@]: -7}")" \
        "$PROJECT/node_modules/permatrix:/opt/permatrix:ro|node:22|node|/opt/permatrix/permatrix.js|try|--|echo 'a b'|"
    contains "${words[*]}" "$PWD:/project"
    run -3 elsewhere win32 "$own" try -- "echo 'a b'"
    contains "$output" "permatrix.js try -- 'echo ''a b'''"
}

@test "with no program for the processor, it says how to build an image" {
    for platform in darwin linux; do
        run -3 elsewhere "$platform" s390x check
        contains "$output" "no program for s390x"
        contains "$output" "docker build --file Containerfile --tag localhost/permatrix ."
        contains "$output" "localhost/permatrix check"
    done
}
