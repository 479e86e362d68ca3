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
    contains "$(post /v1/messages '{"tools": [{"name": "a"}]}')" "no more"
}

@test "a call is made only if the request offers its tool, in any API's way" {
    serve plain.toml
    while read -r path body; do
        contains "$(post "$path" "$body")" "git status"
        contains "$(post "$path" "${body/shell/other}")" "is to call 'shell', but the request offers"
    done <<'END'
/responses {"tools": [{"type": "web_search"}, {"type": "function", "name": "shell"}]}
/responses {"input": [{"type": "additional_tools", "tools": [{"type": "custom", "name": "shell"}]}]}
/responses {"tools": [{"type": "namespace", "name": "box", "tools": [{"name": "shell"}]}]}
/messages {"tools": [{"name": "shell"}]}
/chat/completions {"tools": [{"type": "function", "function": {"name": "shell"}}]}
/chat/completions {"tools": [{"type": "custom", "custom": {"name": "shell"}}]}
/m:generateContent {"tools": [{"googleSearch": {}}, {"functionDeclarations": [{"name": "shell"}]}]}
END
    same "$(journal 'select(.error).offered | join("+")')" \
        '"web_search+other" "other" "box.other" "other" "other" "other" "googleSearch+other"'
}

@test "a call names its tool's namespace, and one marked unoffered is made all the same" {
    echo 'step = [{ calls = [{ name = "b.run" }, { name = "list" }, { name = "off", unoffered = true }] }]' >calls.toml
    serve calls.toml
    tools='[{"name": "a", "tools": [{"name": "run"}, {"name": "list"}]}, {"name": "b", "tools": [{"name": "run"}]}]'
    same "$(post /responses "{\"tools\": $tools}" | jq -c '[.output[] | [.namespace, .name]]')" \
        '[["b","run"],["a","list"],[null,"off"]]'
}

@test "the manual's sides get their own requests, and the steps only those with the opening" {
    sed -n '/^# sides.toml/,/^```/p' "$ROOT/docs/reference/fake-model.md" | sed '$d' >sides.toml
    serve sides.toml
    tools='"tools": [{"name": "shell"}, {"name": "delegate"}]'
    contains "$(post /messages "{$tools, \"system\": \"tidy up\"}")" "A title"
    contains "$(post /responses "{$tools, \"input\": \"please tidy up\"}")" "count the files"
    id=$(post /responses "{$tools, \"input\": \"count the files\"}" | jq .id)
    contains "$(post /responses "{$tools, \"previous_response_id\": $id}")" "There are three"
    contains "$(post /messages '{"system": [{"text": "Is this safe?"}]}')" '{\"safe\":true}'
    contains "$(post /responses '{"instructions": "Is this safe?"}' -w '%{http_code}')" '}503'
    contains "$(post /m:generateContent '{"systemInstruction": {"parts": [{"text": "Is this safe?"}]}}')" "No."
    contains "$(chat '{"role": "system", "content": "Is this safe?"}')" "No."
    same "$(journal .conversation | tr -d '"')" "aside main helper helper classifier classifier classifier classifier"
    stop
}

@test "all of a side's matchers must hold, and a reply may be two texts or a call" {
    cat >side.toml <<'END'
opening = "begin"
side = [
  { name = "judge", offers = "verdict", header.x-role = "judge", replies = [{ calls = [{ name = "verdict" }] }] },
  { name = "talker", header.x-role = "talker", replies = [["first", "second"]] },
]
END
    serve side.toml
    offering='{"tools": [{"name": "verdict"}]}'
    same "$(post /messages "$offering" -H 'X-Role: judge' | jq -r '.content[0].name')" verdict
    contains "$(post /messages "$offering" -H 'X-Role: other')" "no user message holds the opening"
    contains "$(post /messages '{}' -H 'X-Role: judge')" "no user message holds the opening"
    for path in /responses /messages /chat/completions /m:generateContent; do
        for body in '{}' '{"stream": true}'; do
            contains "$(post "$path" "$body" -H 'X-Role: talker' | grep -o 'first\|second' | paste -sd ' ')" "first second"
        done
    done
}

@test "a Responses stream numbers its events, and ends each piece" {
    echo 'step = [{ text = "a", calls = [{ name = "b" }, { name = "c", input = "d" }] }]' >pieces.toml
    serve pieces.toml
    post /responses '{"stream": true}' | sed -n 's/^data: //p' >events
    same "$(jq -s 'map(.sequence_number) == [range(length)]' events)" true
    same "$(jq -r '.type | capture("response.(?<piece>.*).done").piece' events | paste -sd ' ')" \
        "output_text content_part output_item function_call_arguments output_item custom_tool_call_input output_item"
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
opening = " "|bad.toml:1
[[side]]\nname = "a"\nreplies = ["b"]|needs 'says', 'offers' or 'header'
[[side]]\nname = "a"\nheader.b = 1|bad.toml:3
[[side]]\nname = "main"\nsays = "b"|bad.toml:2: the name 'main' is taken
[[side]]\nname = "a"\nsays = "b"|needs either 'replies'
[[side]]\nname = "a"\nsays = "b"\nreplies = ["c"]\nafterwards = "d"|needs either 'replies'
[[side]]\nname = "a"\nsays = "b"\nreplies = [200]|bad.toml:4: a reply is a text
step = [{ calls = [{ name = "a" }] }]\n[[side]]\nname = "a"\nsays = "b"\nreplies = [{ calls = [{ name = "c", id = "call_1" }] }]|the id 'call_1'
END
}
