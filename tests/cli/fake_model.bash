# For tests that talk to a fake model of their own.

# serve SCRIPT [OPTION]...: starts it in the background, and sets URL and MODEL_PID.
serve() {
    local port
    mkfifo "$BATS_TEST_TMPDIR/port"
    "$PERMATRIX" fake-model --journal "$BATS_TEST_TMPDIR/journal" "$@" \
        >"$BATS_TEST_TMPDIR/port" 2>"$BATS_TEST_TMPDIR/complaints" 3>&- &
    MODEL_PID=$!
    read -r port <"$BATS_TEST_TMPDIR/port"
    rm "$BATS_TEST_TMPDIR/port"
    export URL=http://127.0.0.1:$port
}

# Returns the server's exit status.
stop() {
    local pid=${MODEL_PID:-}
    MODEL_PID=
    [[ -z $pid ]] || { kill "$pid" && wait "$pid"; }
}

# journal FILTER
journal() {
    jq -c "$1" "$BATS_TEST_TMPDIR/journal" | paste -sd ' '
}
