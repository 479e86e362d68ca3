#!/usr/bin/env bats
# permatrix fake-model, as a client meets it.
load common
load targets
load fake_model

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    sed -n '/^# script.toml/,/^```/p' "$ROOT/docs/reference/fake-model.md" | sed '$d' >documented.toml
    grep -v '^faults\|^expect' documented.toml >plain.toml
    printf '[[step]]\ntext = "Goodbye."\n' >>plain.toml
}

teardown() {
    stop || true
}

# post PATH BODY [CURL OPTION]...
post() {
    curl --silent --noproxy '*' --data-binary "$2" "${@:3}" "$URL$1"
}

# chat MESSAGE...
chat() {
    post /v1/chat/completions "{\"messages\": [$(IFS=,; echo "$*")]}" | jq -c '.error.message // .choices[0].message'
}

result() {
    echo "{\"role\": \"tool\", \"tool_call_id\": \"call_$1\", \"content\": \"${2:-ok}\"}"
}

@test "one script gives the same parallel calls in each dialect" {
    serve plain.toml
    want='["ls","git status"]'
    same "$(post /v1/responses '{}' | jq -c '[.output[1:][].arguments | fromjson.command]')" "$want"
    same "$(post '/v1/messages?beta=true' '{}' | jq -c '[.content[1:][].input.command]')" "$want"
    same "$(post /v1beta/models/m:generateContent '{}' | jq -c '[.candidates[0].content.parts[1:][].functionCall.args.command]')" "$want"
    same "$(chat | jq -c '[.tool_calls[].function.arguments | fromjson.command]')" "$want"
    same "$(journal .dialect)" '"responses" "messages" "gemini" "chat-completions"'
    stop
}

@test "the history decides the step, through several turns" {
    serve plain.toml
    said='{"role": "assistant", "content": "It is tidy already."}'
    contains "$(chat "$(result 1)")" "git status"
    contains "$(chat "$(result 2)" "$(result 1 '\ud83d')")" "tidy already"
    contains "$(chat "$(result 1)" "$(result 2)" "$said")" "Goodbye"
    contains "$(chat "$said")" "git status"
    contains "$(post /v1/responses '{"previous_response_id": "resp_2_9"}')" "Goodbye"
    nameless='{"functionResponse": {"name": "shell", "response": {}}}'
    contains "$(post /m:generateContent "{\"contents\": [{\"parts\": [$nameless, $nameless]}]}")" "tidy already"
    same "$(journal .step)" "1 2 3 1 3 2"
}

@test "an unexpected request gets its cause, and fails the server's run" {
    serve documented.toml
    contains "$(chat '{"role": "user", "content": "hello"}')" 'step 1 expects \"tidy up\"'
    contains "$(chat '{"role": "user", "content": "please tidy up"}')" "git status"
    contains "$(chat "$(result 1)" "$(result 2)" '{"role": "assistant", "content": "It is tidy already."}')" "past the script's last step"
    contains "$(post /v1/embeddings '{}' -w '%{http_code}')" ':streamGenerateContent","type":"invalid_request_error"}}404'
    same "$(journal '.error != null')" "true false true true"
    code=0
    stop || code=$?
    same "$code $(wc -l <complaints)" "1 3"
}

@test "a body that is no JSON object is refused, and the server goes on" {
    serve plain.toml
    for body in '' '[]' '{' '{"a"}' '{"a":}' '{"a":1,}' '{"a":[1 2]}' '{"a":tru}' '{"a":"\"}' '{} {}' '{1:2}' \
        "{\"a\":$(printf '[%.0s' {1..5000})"; do
        same "$body $(post /v1/messages "$body" -o /dev/null -w '%{http_code}')" "$body 400"
    done
    contains "$(post /v1/messages ' {"a": ["\\", -1.5e3, null, {}], "messages": [1, {"content": [[], 2]}]} ')" "git status"
    head -c 17000000 /dev/zero >large
    same "$(post /v1/messages @large -o /dev/null -w '%{http_code}')" 413
}

@test "a long body arrives whole and in order" {
    printf 'step = [{ expect = "%s", text = "Whole." }]\n' "$(seq -s , 20000)" >long.toml
    serve long.toml
    for padding in 0 4096 3000000; do
        printf '{%*s"messages": [{"role": "user", "content": "%s"}]}' "$padding" '' "$(seq -s , 20000)" >body
        same "$(post /v1/chat/completions @body --max-time 60 | jq -r '.choices[0].message.content')" Whole.
    done
}

@test "faults come in order, then the step, then the faults again" {
    printf 'stall_ms = 50\n[[step]]\ntext = "whole text"\nfaults = [429, 503, "stall", "cut-early", "cut"]\n' >faults.toml
    serve faults.toml
    seen=
    for _ in {1..7}; do
        : >body
        seen+="$(post /v1/messages '{"stream": true}' -o body -w '%{http_code}/%{exitcode}' || true)"
        seen+="/$(grep -c 'whole text\|message_stop' body || true) "
    done
    same "$seen" "429/0/0 503/0/0 200/18/0 200/18/0 200/18/1 200/0/3 429/0/0 "
    same "$(journal .fault)" '429 503 "stall" "cut-early" "cut" null 429'
}

@test "a stall holds up nobody else, and outlasts a client that gives up" {
    printf '[[step]]\ntext = "at last"\nfaults = ["stall"]\n' >stall.toml
    serve stall.toml
    run -28 post /v1/messages '{}' --max-time 0.3
    contains "$(chat)" "at last"
    stop
}

@test "requests without tools get the aside, and those past the end get afterwards" {
    printf '\xef\xbb\xbfaside = "a title"\r\nafterwards = "no more"\r\n' >short.toml
    serve short.toml
    contains "$(post /v1/messages '{"tools": []}')" "a title"
    contains "$(post /v1/messages '{"tools": [{}]}')" "no more"
}

@test "a mistake in a script is named, with its line" {
    while IFS='|' read -r script message; do
        printf '%b\n' "$script" >bad.toml
        run -2 permatrix fake-model bad.toml
        contains "$output" "$message"
    done <<'END'
|the script is empty
[[step]]\ntxet = "a"|bad.toml:2
[[step]]\nexpect = "a"|needs 'text', 'calls' or both
[[step]]\ntext = "a"\nfaults = [200]|bad.toml:3: a fault is a status from 400
[[step]]\ncalls = [{ arguments = {} }]|name
[[step]]\ncalls = [{ name = "a", id = "x" }, { name = "b", id = "x" }]|an earlier call has the id 'x'
END
}
