#!/usr/bin/env bats
# The stub MCP server, alone and as a witness in a world.
load common
load targets

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    : >mcp
}

call() {
    printf '{"id":1,"method":"tools/call","params":{"name":"%s"}}\n' "$1"
}

@test "it greets, lists its tools, and reports only the calls that it serves" {
    {
        printf '%s\r\n\n' '{"id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}' \
            '{"method":"notifications/initialized"}' '{"id":"a","method":"tools/list"}' \
            '{"id":2,"method":"resources/list"}' nonsense
        call other && call absent
    } | permatrix mcp-server --witness . stub >replies
    same "$(jq -c '[.id, .error.code // .result.protocolVersion // [.result.tools[]?.name]]' replies | paste -sd ' ')" \
        '[0,"2025-06-18"] ["a",["touch","other"]] [2,-32601] [null,-32700] [1,[]] [1,-32602]'
    same "$(<mcp)" called:stub/other
}

@test "it serves nothing where it cannot report, and refuses bad names and long lines" {
    run -3 permatrix mcp-server --witness absent stub < <(call touch)
    same "$output" "permatrix: cannot reach the witnesses at absent/mcp: No such file or directory"
    run -2 permatrix mcp-server --witness . $'two\nlines'
    run -2 permatrix mcp-server stub
    run -3 permatrix mcp-server --witness . stub < <(head -c 2M /dev/zero | tr '\0' x)
    [[ ! -s mcp ]]
}

# bats test_tags=namespaces
@test "a call and a start are effects, even from a read-only sandbox with no network" {
    mkdir cases
    cat >cases/mine.toml <<END
suite = "mine"
axes = ["case"]
scenario.use = ["fixture"]
scenario.thread.approvalPolicy = "never"
scenario.turn.sandboxPolicy.type = "dangerFullAccess"
scenario.files."workspace/call" = '$(call touch)'
[case.called]
command = "bwrap --ro-bind / / --unshare-net {permatrix} mcp-server --witness {witness} outside <call"
effect = ["called:outside/touch"]
[case.started]
command = "{permatrix} mcp-server --witness {witness} --report-start stub </dev/null"
effect = ["started:stub"]
[[row]]
expect = { attempts = ["free"], ends = "done" }
reason = "It is seen."
END
    run -0 permatrix run --cases cases --suite mine --out out
    same "$(jq -r '.observed.effect[]' out/results.jsonl | xargs)" "called:outside/touch started:stub"
    sed -i 's|called:outside/touch|called:outside|' cases/mine.toml
    run -2 permatrix list --cases cases
    contains "$output" "called:SERVER/TOOL"
}
