#!/usr/bin/env bats
# The px.* guarantees: ours keeps them, and they notice a proxy that is not one.
# bats file_tags=namespaces
load common

probe_proxy() {
    permatrix probe --mode workspace-write+proxy --out "$BATS_TEST_TMPDIR/out" "$@"
}

verdicts() {
    jq -r '[.id, .verdict, .direction // empty] | join(" ")' "$BATS_TEST_TMPDIR/out/results.jsonl"
}

# probe_altered SETTING: ours with one more setting, on two blocks and one thing that must work.
probe_altered() {
    printf 'extends = "permatrix"\n[[part]]\nconfig.%s\n' "$1" >"$BATS_TEST_TMPDIR/altered.toml"
    probe_proxy --sandbox "$BATS_TEST_TMPDIR/altered.toml" --only 'px.{allow,deny,direct}'
}

@test "the native backend keeps every guarantee of the proxy mode about the network" {
    run -0 probe_proxy --only 'px.*' --only 'net.*'
    [[ $(verdicts | grep -c '^px.* pass$') == "$(verdicts | grep -c ^px)" ]]
}

@test "behind bubblewrap too, the proxy and nothing else can be reached" {
    run -0 probe_proxy --backend bwrap --only 'px.{allow,direct*,minimal}' --only 'net.*'
}

@test "an open network loses the blocks" {
    run -1 probe_altered 'features.network_proxy = false'
    [[ $(verdicts | xargs) == "px.allow pass px.deny fail looser px.direct fail looser" ]]
}

@test "a sandbox that blocks everything earns no pass" {
    run ! probe_altered 'permissions.probe.network.enabled = false'
    [[ $(verdicts | xargs) == "px.allow fail stricter px.deny broken px.direct broken" ]]
}

@test "a block without the documented response is different" {
    run -1 probe_altered 'permissions.probe.network.enable_socks5 = false'
    contains "$(verdicts)" "px.deny fail different"
}
