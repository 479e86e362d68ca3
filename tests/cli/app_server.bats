load common

engine_tests() {
    cd "$BATS_TEST_DIRNAME/engine" && PERMATRIX=$PERMATRIX /usr/bin/python3 -B -m unittest "$1"
}

@test "app-server: the protocol's edges" {
    engine_tests protocol
}

@test "app-server: the model client's framing, limits and retries" {
    engine_tests model_client
}

# bats test_tags=namespaces
@test "app-server: commands, sessions, floods and clean-up" {
    engine_tests processes
}

@test "app-server: answers, grants, hooks and Guardian" {
    engine_tests approvals
}

@test "app-server: an unknown backend or transport is bad usage" {
    run -2 permatrix app-server --backend nativ </dev/null
    contains "$output" native
    run -2 permatrix app-server --listen ws://127.0.0.1:1 </dev/null
    contains "$output" stdio://
}
