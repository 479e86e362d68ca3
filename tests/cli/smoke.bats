#!/usr/bin/env bats
# The one command test of `make check`.
load common

@test "the engine keeps commands confined" {
    run -0 permatrix run --suite confinement
}
