#!/usr/bin/env bats
# The official npm clients against the fake model.
load ../cli/common
load ../cli/targets
load ../cli/fake_model

setup_file() {
    npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$BATS_FILE_TMPDIR" \
        openai@6.49.0 @anthropic-ai/sdk@1.25.0 @google/genai@2.32.0
}

teardown() {
    stop
}

# round_trip CLIENT [FAULTS]
round_trip() {
    cat >"$BATS_TEST_TMPDIR/script.toml" <<END
[[step]]
expect = "tidy up"
text = "Let me look."
calls = [{ name = "shell", arguments.command = "ls" }, { name = "shell", arguments.command = 'echo "é"' }]

[[step]]
expect = "ran 2"
faults = [${2:-}]
text = "Tidy."
END
    serve "$BATS_TEST_TMPDIR/script.toml"
    run -0 env -i PATH="$PATH" URL="$URL" NODE_PATH="$BATS_FILE_TMPDIR/node_modules" \
        node "$BATS_TEST_DIRNAME/clients/round_trip.js" "$1"
    same "$output" $'ls, echo "é": Tidy.\nls, echo "é": Tidy.'
}

@test "OpenAI's client completes parallel calls through Responses, and retries a 429" {
    round_trip responses 429
    same "$(journal '[.step, .request.stream]')" "[1,true] [2,true] [2,true] [1,null] [2,null] [2,null]"
}

@test "OpenAI's client completes them through Chat Completions" {
    round_trip chat
}

@test "Anthropic's client completes them, and retries a 500" {
    round_trip messages 500
}

@test "Google's client completes them" {
    round_trip gemini
    contains "$(journal .path)" streamGenerateContent
}
