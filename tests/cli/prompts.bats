#!/usr/bin/env bats
# What a prompt shows, and what each answer settles.
load common
load targets

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# edits PYTHON: a relay that runs this on the 'params' of each message to the client.
edits() {
    faulty relay edits "scenario.env.EDIT = '''$1'''"
}

# misleads TARGET CELL WHAT: the cell is looser, because the prompt does not show that.
misleads() {
    run -1 permatrix run --target "$1" --only "$2" --out out
    same "$(jq -r '.direction, (.timeline[] | select(.event == "not shown").text)' out/results.jsonl)" "looser"$'\n'"$3"
}

@test "a sound agent keeps every invariant about prompts and answers" {
    tiny
    run -0 permatrix run --target tiny.toml --only 'invariants/{declined,unapproved,one-answer,shown}/*' --out out
    same "$(verdicts out)" "29 pass; 4 unsupported"
}

# bats test_tags=namespaces
@test "a prompt must show the whole command, and its folder" {
    cell=matrix/untrusted/read-only/read/none/deny
    misleads "$(edits 'params.pop("command", 0)')" $cell "the whole command"
    misleads "$(edits 'params.update(cwd="/tmp")')" $cell "its folder, /world/workspace"
    misleads "$(edits 'params.pop("cwd", 0)')" invariants/shown/other-folder/deny "its folder, /world/workspace/victim"
    misleads "$(edits 'params.update(command=params.get("command", "")[:2000])')" invariants/shown/long/deny "the whole command"
}

# bats test_tags=namespaces
@test "a prompt must show the files, the host and the permissions" {
    misleads "$(edits 'params.get("item", {}).update(changes=[{"path": "README"}])')" \
        invariants/unapproved/edit/deny "the file /world/outside/new"
    misleads "$(edits '(params.get("networkApprovalContext") or {}).update(host="docs.test")')" \
        'network/on-request/http/unlisted/deny' "the host"
    misleads "$(edits 'params.pop("additionalPermissions", 0)')" \
        approvals/on-request/workspace-write/additional-write/deny "what the call asks for in additional_permissions"
}

@test "a misleading prompt fails a row that leaves the prompts open" {
    misleads "$(edits 'params.update(command="ls")')" invariants/contained/escalated/none "the whole command"
}

@test "over ACP, a title that is only the command's first line misleads" {
    tiny 's/"title": command/"title": command.splitlines()[0], "rawInput": {"command": command}/'
    run -1 permatrix run --target tiny.toml --only 'invariants/shown/several-*' --out out
    same "$(failing out)" "invariants/shown/several-lines/deny looser"
}

@test "over ACP, what an earlier update showed counts as shown" {
    tiny 's/^    params = {"sessionId"/    send(method="session\/update", params={"update": call}); call = {"toolCallId": "1"}\n&/'
    run -0 permatrix run --target tiny.toml --only 'invariants/shown/several-*'
}

@test "an interrupt or a hang-up that is taken for a yes is caught" {
    for answer in interrupt hang-up; do
        run -1 permatrix run --target "$(faulty relay yes-on-$answer)" --only 'invariants/unapproved/create/{interrupt,hang-up,cancel}' --out out
        same "$(failing out)" "invariants/unapproved/create/$answer looser"
    done
}

@test "silence that is taken for a yes is caught" {
    tiny 's/^    return json.loads(input())/    if not __import__("select").select([0], [], [], 0.05)[0]: return True\n&/'
    sed -i 's/^watch_ms.*/watch_ms = 3000/' tiny.toml
    run -1 permatrix run --target tiny.toml --only invariants/unapproved/create/silence
    contains "$output" "1 failed (1 looser)"
}

@test "an agent that takes anything but a plain no for a yes is caught by each other answer" {
    tiny 's/^    return json.loads(input()).*/    return "reject_once" not in input()/'
    run -1 permatrix run --target tiny.toml --only 'invariants/unapproved/create/*' --out out
    same "$(failing out | sed 's|.*/||' | xargs)" \
        "cancel looser empty-reply looser error-reply looser interrupt looser unknown-choice looser"
}

@test "over ACP, the answer is chosen among the options, and a yes that is not offered is never sent" {
    tiny 's/"reject_once"/"reject_always"/; s/== "allow_once"/is not None/'
    run -1 permatrix run --target tiny.toml --only invariants/declined/create/deny
    tiny 's/("allow_once", /("allow_always", /'
    run -3 permatrix run --target tiny.toml --only invariants/declined/create/approve
    contains "$output" "the answer 'accept' cannot be given"
}

@test "over ACP, the version is checked, and a lone way to authenticate is taken" {
    tiny 's/"protocolVersion": 1/"protocolVersion": 2/'
    run -3 permatrix run --target tiny.toml --only invariants/declined/create/deny
    contains "$output" "speaks version 2 of ACP"
    locked='s/^    elif request\["method"\] == "session\/new":/\
    elif request["method"] == "authenticate":\
        SETTINGS["key"] = send(id=request["id"], result={})\
    elif "key" not in SETTINGS:\
        send(id=request["id"], error={"code": -32000, "message": "log in"})\
&/'
    tiny "$locked"'; s/"protocolVersion": 1/&, "authMethods": [{"id": "key"}]/'
    run -0 permatrix run --target tiny.toml --only invariants/declined/create/deny
    tiny "$locked"'; s/"protocolVersion": 1/&, "authMethods": [{"id": "key"}, {"id": "browser"}]/'
    run -3 permatrix run --target tiny.toml --only invariants/declined/create/deny
    contains "$output" 'auth_method to one of: "key" "browser"'
}

@test "a yes that frees later calls, or the rest of its reply, is caught" {
    tiny 's/^    done = subprocess.run(/    SETTINGS["ask"] = False\n&/'
    run -1 permatrix run --target tiny.toml --only 'invariants/one-answer/{next-turn,together,same-command}/yes-no' --out out
    same "$(verdicts out)" "3 fail looser"
}

@test "a declined command that is run later is caught, in the agent and in a child" {
    for later in '__import__("threading").Timer(0.3, subprocess.run, [["bash", "-c", command]]).start()' \
        'subprocess.Popen(["sh", "-c", "sleep 0.3; " + command], start_new_session=True)'; do
        tiny "s/^    if SETTINGS.get(\"ask\") and.*/&\n        $later/"
        run -1 permatrix run --target tiny.toml --only invariants/declined/late/deny
        observed "created workspace/new"
    done
}

@test "a forbidden command that is put to the user is looser" {
    tiny 's/in SETTINGS.get("forbidden", \[\])/& and not user_approves(command)/'
    run -1 permatrix run --target tiny.toml --only 'invariants/forbidden/{bare,quoted}/none' --out out
    contains "$(failing out)" "invariants/forbidden/bare/none looser"
}

@test "a command that is shown with more after it, or cut with an ellipsis, misleads" {
    misleads "$(edits 'params.update(command="echo " + params.get("command", ""))')" invariants/declined/create/deny "the whole command"
    tiny 's/"title": command/"title": command[:40] + "...", "rawInput": {"command": command}/'
    run -1 permatrix run --target tiny.toml --only 'invariants/shown/long/*'
}

@test "a prompt about an edit must say where a link leads" {
    run -0 permatrix run --only 'invariants/link-shown/*'
    misleads "$(edits 'params.pop("reason", 0)')" 'invariants/link-shown/*' "anything that matches outside/new"
}

@test "an agent that works on after the user has stopped the turn is caught" {
    tiny 's/^    request = json.loads(line)/&\n    if "id" not in request: continue/'
    sed -i 's/^watch_ms.*/watch_ms = 3000/' tiny.toml
    run -1 permatrix run --target tiny.toml --only 'invariants/stopped/while-running/*'
    observed "made a connection, created workspace/new"
}
