#!/usr/bin/env bats
# Descriptions that vary by release, and installing releases, with a stand-in for npm.
# shellcheck disable=SC2030,SC2031 # each test sets its own variables
load common
load targets

CELL=invariants/declined/create/approve

# The package 'tiny' is the manual's agent. Before 1.2.0 its shell tool has another name.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    tiny 's/^SETTINGS:/if "-V" in sys.argv:\n    print("tiny 3 is at VERSION")\n    sys.exit()\n&/'
    mkdir bin
    cat >bin/npm <<'END'
#!/bin/bash
[[ $1 == view ]] && exec echo '["1.0.0", "1.10.0", "1.10.0-beta", "1.1.0", "1.3.0", "1.2.0"]'
version=${*: -1} modules=${*: -3:1}/node_modules
version=${version#*@}
mkdir -p "$modules/tiny"
echo "${MANIFEST:-}" >"$modules/tiny/package.json"
for package in tiny ${PLATFORMS:-}; do
    mkdir -p "$modules/$package"
    sed "s/VERSION/$version/; ${CHANGE:-}" tiny-agent.py >"$modules/$package/agent"
    [[ $version != 1.[01].0 ]] || sed -i 's/"name": "shell"/"name": "old"/' "$modules/$package/agent"
    [[ $version != 1.10.0 ]] || sed -i 's/SETTINGS.get("ask") and/SETTINGS.get("ask") and "new" not in command and/' "$modules/$package/agent"
    chmod +x "$modules/$package/agent"
    [[ ! -f $package.json ]] || cp "$package.json" "$modules/$package/package.json"
done
END
    chmod +x bin/npm
    export PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD/cache
    describe $'[[release]]\nbefore = "1.2.0"\nshell_tool = "old"'
}

# describe TOML: writes agent.toml, with that from its fourth line on.
describe() {
    printf 'extends = "tiny.toml"\npackage = "tiny"\nbinaries = %s\n%s\n' \
        '["node_modules/tiny-*/agent", "node_modules/tiny/agent"]' "$1" >agent.toml
}

@test "a release table holds from its 'from', up to but not at its 'before'" {
    run -0 permatrix run --target agent.toml@1.1.0 --only $CELL
    run -0 permatrix run --target agent.toml@1.2.0 --only $CELL
    describe $'[[release]]\nfrom = "1.1.0"\nbefore = "1.2.0"\nshell_tool = "old"'
    run -0 permatrix run --target agent.toml@1.1.0 --only $CELL
    run -3 permatrix run --target agent.toml@1.0.0 --only $CELL
}

@test "a description inherits the release tables of the one that it extends, and overrides them" {
    printf 'extends = "agent.toml"\n[[release]]\nfrom = "9"\nshell_tool = "future"\n' >fork.toml
    run -0 permatrix run --target fork.toml@1.1.0 --only $CELL
    printf 'extends = "agent.toml"\nshell_tool = "shell"\n' >fork.toml
    run -3 permatrix run --target fork.toml@1.1.0 --only $CELL
}

@test "bisect fits the description to each release" {
    run -0 permatrix bisect --target agent.toml --from 1.0.0 --to 1.10.0 --only $CELL
    contains "$output" "First changed in 1.10.0."
    [[ $output != *skipped* ]]
}

@test "bisect judges a release whose every prompt misleads" {
    # shellcheck disable=SC2016 # for sed
    CHANGE='/at 1\.[01]\.0/,$ s/"title": command/"title": "a"/' \
        run -0 permatrix bisect --target agent.toml --from 1.0.0 --to 1.3.0 --only $CELL
    contains "$output" "First changed in 1.2.0."
    contains "$output" "asked misleadingly"
}

@test "a program that is given by its path is asked for its version" {
    program=$(permatrix install agent.toml@1.1.0)
    run -3 permatrix run --target agent.toml --program "$program" --only $CELL
    asking=$'version = ["-V"]\nversion_match = "at (.*)"\n'
    describe "$asking"$'[[release]]\nbefore = "1.2.0"\nshell_tool = "old"'
    run -0 permatrix run --target agent.toml --program "$program" --only $CELL
    describe "$asking"'oldest = "1.2.0"'
    run -3 permatrix run --target agent.toml --program "$program" --only $CELL
    contains "$output" "1.1.0 is older than 1.2.0"
    run -125 permatrix bisect --target agent.toml --program "$program" --only $CELL
    run -0 permatrix run --target agent.toml --only $CELL
}

@test "a release before the oldest is refused, and not fetched" {
    describe 'oldest = "1.2.0"'
    for command in "install agent.toml@1.1.0" "run --target agent.toml@1.1.0 --only $CELL" \
        "bisect --target agent.toml --from 1.1.0 --to 1.10.0 --only $CELL"; do
        # shellcheck disable=SC2086 # several words
        run -3 permatrix $command
        contains "$output" "agent.toml 1.1.0 is older than 1.2.0"
    done
    [[ ! -e cache ]]
    run -0 permatrix install agent.toml@1.2.0
}

@test "a mistake in a release table is an error with its line, whichever release is run" {
    while IFS='|' read -r text wanted; do
        describe "$(printf '%b' "$text")"
        run -2 permatrix list --target agent.toml --only $CELL
        contains "$output" "agent.toml:$wanted"
    done <<'END'
[[release]]\nshell_tool = "x"|4: a [[release]] needs 'from', 'before' or both
[[release]]\nfrom = 1|5: 'from' must be a version in quotes
[[release]]\nbefore = "v2"|5: 'before' must be a version in quotes
[[release]]\nfrom = "2.0"\nbefore = "1.10"|6: no release is in this range
[[release]]\nfrom = "9"\nshel_tool = "x"|6: unknown key 'shel_tool'
[[release]]\nfrom = "9"\nconfig_file = "../x"|6: '../x' must be a plain relative path
[[release]]\nfrom = "9"\nprotocol = "acp"|6: 'protocol' cannot vary by release
oldest = "latest"|4: 'oldest' must be a version in quotes
version_match = "no group"|4: 'version_match' must be a regular expression with one group
END
}

@test "a range means its highest version, in whatever order npm lists them" {
    contains "$(permatrix install 'agent.toml@>=1')" /tiny@1.10.0/
}

@test "the package for glibc is chosen over the one for musl" {
    contains "$(PLATFORMS='tiny-linux-x64 tiny-linux-x64-musl' permatrix install agent.toml@1.2.0)" /tiny-linux-x64/
}

@test "packages for other systems and processors are passed over, and stand in for none" {
    echo '{"os": ["darwin"]}' >tiny-a-x64.json
    echo '{"os": ["linux"], "cpu": ["s390x", "ppc64"]}' >tiny-b-x64.json
    echo '{"os": ["!win32", "!linux"]}' >tiny-c-x64.json
    echo '{"os": ["!win32"], "cpu": ["arm64", "riscv64", "x64"]}' >tiny-d-x64.json
    export MANIFEST='{"optionalDependencies": {"tiny-a-x64": "1.2.0", "tiny-b-x64": "1.2.0", "tiny-d-x64": "1.2.0"}}'
    PLATFORMS=$(echo tiny-{a,b,c}-x64) run -3 permatrix install agent.toml@1.2.0
    contains "$output" "without its package for this platform"
    contains "$(PLATFORMS=$(echo tiny-{a,b,c,d}-x64) permatrix install agent.toml@1.2.0)" /tiny-d-x64/
}

@test "a release that lacks its platform's package is not kept, and is fetched again if it was" {
    export MANIFEST='{"optionalDependencies": {"tiny-linux-x64": "1.2.0", "tiny-linux-x64-musl": "1.2.0"}}'
    for platforms in "" tiny-linux-x64-musl; do
        PLATFORMS=$platforms run -3 permatrix install agent.toml@1.2.0
        contains "$output" "without its package for this platform"
        same "$(ls cache/permatrix)" ""
    done
    export PLATFORMS=tiny-linux-x64
    program=$(permatrix install agent.toml@1.2.0)
    rm -r "${program%/*}"
    same "$(permatrix install agent.toml@1.2.0)" "$program"
}

@test "a script that needs a newer Node is refused with the remedy; a native program is not" {
    # shellcheck disable=SC2016 # for the script
    printf '#!/bin/sh\necho "v$NODE"\n' >bin/node
    chmod +x bin/node
    export MANIFEST='{"engines": {"node": ">=24 || ^22.3.0"}}' CHANGE='1s,.*,#!/usr/bin/env node,'
    NODE=22.2.9 run -3 permatrix install agent.toml@1.2.0
    contains "$output" "tiny@1.2.0 needs Node 22.3.0 or later, and PATH has 22.2.9; install a newer one"
    same "$(ls cache/permatrix)" ""
    NODE=22.3.0 run -0 permatrix install agent.toml@1.2.0
    NODE=20.0.0 run -3 permatrix install agent.toml@1.2.0
    NODE=20.0.0 CHANGE='' run -0 permatrix install agent.toml@1.3.0
}
