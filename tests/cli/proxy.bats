#!/usr/bin/env bats
# The proxy by itself. The conversations with it are in proxy/*.py.
# bats file_tags=namespaces
load common

in_lab() {
    PERMATRIX=$PERMATRIX "$BATS_TEST_DIRNAME/proxy/lab" "$BATS_FILE_TMPDIR" "$@"
}

converse() {
    cd "$BATS_TEST_DIRNAME/proxy" && in_lab /usr/bin/python3 -m unittest "$1"
}

@test "the lists decide, for HTTP, CONNECT and SOCKS5" {
    converse policy
}

@test "messages are checked, rewritten and streamed" {
    converse messages
}

@test "limited mode passes only reading methods, inside TLS too" {
    converse limited
}

@test "many connections and large transfers arrive intact, in bounded memory" {
    converse load
}

@test "a sandboxed command gets the proxy, and loses the network with it" {
    converse confined
}

@test "the engine asks about unlisted hosts, and cleans up" {
    converse asking
}

@test "bad settings are refused with their cause" {
    while IFS='|' read -r option cause; do
        run -2 in_lab "$PERMATRIX" proxy "$option"
        contains "$output" "$cause"
    done <<'END'
--allow=https://a.test/|'https://a.test/' can match no host
--deny=10.0.0.0/8|without a scheme, path or mask
--deny=*|would deny the allowed hosts too
--mode=partial|use full or limited
--http=a.test:80|write ADDRESS:PORT
--socks=127.0.0.1:3128|Address already in use
--idle-timeout=0|1 or more
END
}

@test "a listener is held to loopback" {
    # shellcheck disable=SC2016 # expanded in the lab
    run -0 in_lab bash -c 'grep -m 1 HTTP_PROXY <("$PERMATRIX" proxy --http 192.88.99.1:3128)'
    contains "$output" "192.88.99.1 is not loopback"
    contains "$output" "HTTP_PROXY=http://127.0.0.1:3128"
}

@test "a missing proxy program is named" {
    cp "$PERMATRIX" "$BATS_TEST_TMPDIR/"
    run -2 in_lab "$BATS_TEST_TMPDIR/permatrix" proxy
    contains "$output" "$BATS_TEST_TMPDIR/permatrix-proxy: No such file"
}
