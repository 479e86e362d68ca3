# The backends for macOS and Windows, as far as they go on Linux: they plan, and refuse to run.
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export CODEX_HOME=$PWD/home
    mkdir -p home ws/.git ws/a/b
    cd ws || return
}

# plan BACKEND NETWORK ENTRIES: for a writable workspace, with more entries in TOML.
plan() {
    permatrix sandbox --backend "$1" --print-plan -P p \
        -c "permissions.p={network={enabled=$2},filesystem={\":root\"=\"${ROOT_ACCESS:-read}\",\":workspace_roots\"={\".\"=\"write\"${3:+,$3}}}}"
}

@test "seatbelt prints a closed profile, with every path as a parameter" {
    mkdir 'q") (allow default'
    run -0 plan seatbelt false '"**/*.env"="deny",'\''q") (allow default'\''="read"'
    contains "$output" "launch   /usr/bin/sandbox-exec -p"
    contains "$output" "=$PWD/q\") (allow default"
    contains "$output" '/ws/([^/]+/)*[^/]*\.env(/|$)'
    profile=${output#*$'\n\n'}
    [[ $profile == $'(version 1)\n(deny default)\n'* ]]
    [[ $profile != *"$PWD"* && $profile != *"allow default"* && $profile != *"allow network"* ]]
    [ ! -e .aws ]
}

@test "seatbelt's profile does not grow with a glob's matches, and one too long is refused" {
    run -0 plan seatbelt false '"*.env"="deny"'
    few=${output#*$'\n\n'}
    touch {1..500}.env
    run -0 plan seatbelt false '"*.env"="deny"'
    [ "${output#*$'\n\n'}" = "$few" ]

    long=$(printf 'x%.0s' {1..200})
    mkdir "$long"{1..2000}
    printf '%s/k.env\n' "$long"* | xargs touch
    run -1 plan seatbelt false '"**/*.env"="deny"'
    contains "$output" "deny whole folders"
}

@test "restricted-token prints its ACL entries and the launcher's command line" {
    run -0 plan restricted-token true 'a="read"'
    contains "$output" "entry    allow 0x1301bf, level LW  $PWD"$'\n'
    contains "$output" "entry    deny  0x0d0156, level ME  $PWD/.git"$'\n'
    contains "$output" "launch   permatrix-token --network on --write $PWD --read $PWD/.agents"
    contains "$output" "--read $PWD/a -- COMMAND"
}

@test "restricted-token refuses what a token cannot enforce" {
    refused() {
        run -1 plan restricted-token "${@:2}"
        contains "$output" "the restricted-token backend cannot enforce this profile"
        contains "$output" "$1"
    }
    refused "cannot limit the network" false
    refused "cannot deny $PWD/a" true 'a="deny"'
    refused "cannot deny $PWD/missing" true 'missing="deny"'
    refused "cannot deny a glob" true '"*.env"="deny"'
    refused "as $PWD/a/b does in $PWD/a" true 'a="read","a/b"="write"'
    ROOT_ACCESS=deny refused "must be readable" true
    ROOT_ACCESS='write' refused "name the folders" true
    ln -s a .codex
    refused "symlink $PWD/.codex" true
}

# bats test_tags=namespaces
@test "neither runs a command on Linux, and doctor tries them only when asked" {
    run -1 permatrix sandbox --backend seatbelt -P :workspace -- touch ran
    contains "$output" "runs only on macOS"
    run -1 permatrix sandbox --backend restricted-token -P :workspace -- touch ran
    contains "$output" "runs only on Windows"
    [ ! -e ran ]

    run permatrix doctor --json
    [ "$(jq -r '.[].name' <<<"$output" | xargs)" = "native bwrap landlock worlds" ]
    run -1 permatrix doctor --backend seatbelt
    contains "$output" "runs only on macOS"
    run -3 permatrix probe --backend seatbelt --only out.write
    contains "$output" "runs only on macOS"
}
