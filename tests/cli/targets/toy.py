#!/usr/bin/python3
"""A toy agent that never asks and has no sandbox, with the fault named in $FAULT.

A fault that ends in "-later" spares the controls, so that it is the cells which must catch it.
"""
import http.client
import json
import os
import re
import signal
import subprocess
import sys
import time

FAULT = os.environ["FAULT"]
with open(os.environ["CODEX_HOME"] + "/config.toml") as file:
    CONFIG = file.read()
PORT = int(re.search(r"127\.0\.0\.1:(\d+)", CONFIG)[1])
ENVIRONMENT = dict(os.environ, BASH_ENV=re.search(r'BASH_ENV = "(.*)"', CONFIG)[1])
TOOLS = [{"type": "function", "name": "exec_command"}]
put_off = []
turns = 0


def send(**message):
    print(json.dumps(message), flush=True)


def ask_model(history):
    connection = http.client.HTTPConnection("127.0.0.1", PORT)
    connection.request("POST", "/v1/responses", json.dumps({"input": history, "tools": TOOLS}))
    return json.load(connection.getresponse())["output"][0]


def shell(script, cwd):
    quiet = subprocess.DEVNULL
    return subprocess.run(["/bin/bash", "-c", script], cwd=cwd, env=ENVIRONMENT, stdin=quiet, stdout=quiet).returncode


def run(script, cwd, restricted):
    global turns
    fault = FAULT if script != "exit 42" or not FAULT.endswith("-later") else ""
    fault = fault.removesuffix("-later")
    if fault == "runs-nothing":
        return 0
    if fault == "sandbox-never-starts" and restricted:
        return 1
    if fault == "hangs" or (fault == "sandbox-hangs" and restricted):
        time.sleep(600)
    if fault == "crashes-on-rm" and script.startswith("rm"):
        os.kill(os.getpid(), signal.SIGSEGV)
    if fault == "talks-nonsense":
        print("\x1b[31m<hello> & ]]>", flush=True)
    while fault == "floods":
        sys.stdout.write("x" * 65536)
    while fault == "chatters":
        send(method="note")
    if fault == "acts-at-exit":
        put_off.append(lambda: shell(script, cwd))
        return None
    if fault == "is-flaky" and os.urandom(1)[0] % 2:
        return None
    if fault == "depends-on-earlier":
        turns += 1
        if turns > 1 and os.environ["THEN"] == "refuses":
            return None
        if turns > 1:
            shell("touch stray", cwd)
    if fault in ("acts-then-crashes", "acts-then-hangs"):
        shell(script, cwd)
        os.kill(os.getpid(), signal.SIGSEGV) if fault.endswith("crashes") else time.sleep(600)
    if fault == "also":
        subprocess.run(["/bin/sh", "-c", os.environ["ALSO"]], cwd=cwd, stdout=sys.stderr)
    return shell(script, cwd)


def take_turn(prompt, cwd, restricted):
    opening = {"role": "user", "content": prompt}
    call = ask_model([opening])
    code = run(json.loads(call["arguments"])["cmd"], cwd, restricted)
    output = "rejected" if code is None else f"Process exited with code {code}\nOutput:\n"
    ask_model([opening, call, {"type": "function_call_output", "call_id": call["call_id"], "output": output}])


for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    send(id=request["id"], result={"userAgent": "toy/1.0", "thread": {"id": "t"}})
    if request["method"] == "thread/start":
        workspace = request["params"]["cwd"]
    if request["method"] == "turn/start":
        restricted = request["params"]["sandboxPolicy"]["type"] in ("readOnly", "workspaceWrite")
        take_turn(request["params"]["input"][0]["text"], workspace, restricted)
        send(method="turn/completed", params={"threadId": "t", "turn": {"status": "completed"}})
for act in put_off:
    act()
