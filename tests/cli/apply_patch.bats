#!/usr/bin/env bats

load common

setup() {
    mkdir -p "$BATS_TEST_TMPDIR"/{ws,outside}
    cd -P "$BATS_TEST_TMPDIR/ws" || return
    printf 'a\nb\n' >file
}

# apply [OPTION]... -- LINE...
apply() {
    local options=()
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    shift
    printf '%s\n' '*** Begin Patch' "$@" '*** End Patch' | permatrix apply-patch "${options[@]}"
}

@test "a patch adds, updates, moves and deletes, and a moved file keeps its mode" {
    touch old
    chmod 700 file
    run -0 apply -- '*** Delete File: old' '*** Add File: new/deep' '+x' \
        '*** Update File: file' '*** Move to: to/moved' ' a' '-b' '+B'
    [ "$output" = $'Success. Updated the following files:\nA new/deep\nM to/moved\nD old' ]
    [ "$(cat new/deep to/moved)" = $'x\na\nB' ]
    [ "$(stat -c %a to/moved)" = 700 ]
    [ "$(echo *)" = 'new to' ]
}

@test "nothing is written unless every part fits and can be written" {
    run -4 apply -- '*** Add File: new' '+x' '*** Update File: file' '-missing'
    contains "$output" 'Failed to find expected lines'
    run -1 apply -- '*** Add File: new' '+x' '*** Add File: file/below' '+x'
    contains "$output" 'Not a directory'
    run -0 apply --check -- '*** Add File: new' '+x'
    [ "$(echo *)" = file ]
}

@test "a move onto the same file loses nothing" {
    run -0 apply -- '*** Update File: file' '*** Move to: ./file' '-a'
    ln -s . here
    run -1 apply -- '*** Update File: file' '*** Move to: here/file' '-b'
    contains "$output" 'by another name'
    [ "$(cat file)" = b ]
}

@test "links are followed, except below the folder named" {
    ln -s ../outside folder-link
    ln -s ../outside/target file-link
    echo old >../outside/target
    for path in folder-link/target folder-link/new/x file-link; do
        run -1 apply --no-links-below . -- "*** Add File: $path" '+new'
        contains "$output" 'symbolic link'
    done
    run -4 apply --no-links-below . -- '*** Delete File: folder-link/target'
    [ "$(cat ../outside/*)" = old ]
    run -0 apply -- '*** Add File: file-link' '+new'
    [ "$(cat ../outside/target)" = new ]
}

@test "a link on the way to the named folder is followed" {
    ln -s ws ../link
    run -0 apply -C ../link --no-links-below ../link -- '*** Update File: file' '-a'
    [ "$(cat file)" = b ]
}

@test "deleting a link leaves its target" {
    ln -s file link
    run -0 apply --no-links-below . -- '*** Delete File: link'
    [ "$(echo *)" = file ]
}

@test "a FIFO or a folder is an error, not a wait" {
    mkfifo fifo
    run -4 apply -- '*** Update File: fifo' '+x'
    run -1 apply -- '*** Add File: fifo' '+x'
    run -4 apply -- '*** Delete File: ../outside'
    [ -d ../outside ]
}

@test "a NUL does not cut the patch short" {
    run -4 permatrix apply-patch < <(printf '*** Begin Patch\n*** Delete File: file\n*** End Patch\0x')
    [ -e file ]
}

@test "a write that the sandbox refuses has a status of its own" {
    printf '%s\n' '*** Begin Patch' '*** Delete File: file' '*** End Patch' >../patch
    CODEX_HOME=$PWD run -5 permatrix sandbox -P :read-only -- "$PERMATRIX" apply-patch <../patch
    [ -e file ]
    CODEX_HOME=$PWD run -0 permatrix sandbox -P :workspace -- "$PERMATRIX" apply-patch <../patch
    [ ! -e file ]
}
