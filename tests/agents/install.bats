#!/usr/bin/env bats
# Finding and installing a release with the real npm.
load ../cli/common

@test "a range is resolved whatever the .npmrc of the working folder says" {
    cd "$BATS_TEST_TMPDIR"
    echo '{}' >package.json
    printf 'offline=true\ncache=empty\n' >.npmrc
    run ! npm view @anthropic-ai/claude-code version
    run -0 permatrix install 'claude-code@>=2.1.357 <2.1.359'
    contains "$output" "claude-code@2.1.358/"
}
