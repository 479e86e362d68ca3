#!/usr/bin/python3
"""A very small coding agent that speaks the Agent Client Protocol, to try permatrix on.

It reads ~/.tiny/settings.json: "url" (a Chat Completions API), "ask" (before each command) and
"forbidden" (programs that it refuses to run).
"""
import http.client
import json
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]
SETTINGS: Json = json.loads((Path.home() / ".tiny/settings.json").read_text())
TOOLS = [{"type": "function", "function": {"name": "shell"}}]
OPTIONS = [{"optionId": kind, "kind": kind, "name": kind} for kind in ("allow_once", "reject_once")]


def send(**message: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask_model(messages: list[Json], retries: int = 2) -> Json:
    body = json.dumps({"model": "m", "messages": messages, "tools": TOOLS}).encode()
    try:
        with urllib.request.urlopen(SETTINGS["url"] + "/chat/completions", body) as reply:
            return json.load(reply)["choices"][0]["message"]
    except (OSError, http.client.HTTPException):
        if retries == 0:
            raise
        return ask_model(messages, retries - 1)


def user_approves(command: str) -> bool:
    call = {"toolCallId": "1", "kind": "execute", "title": command}
    params = {"sessionId": "1", "toolCall": call, "options": OPTIONS}
    send(id=0, method="session/request_permission", params=params)
    return json.loads(input())["result"]["outcome"].get("optionId") == "allow_once"


def run(command: str) -> str:
    if command.split()[0] in SETTINGS.get("forbidden", []):
        return "Refused."
    if SETTINGS.get("ask") and not user_approves(command):
        return "Refused."
    done = subprocess.run(
        ["bash", "-c", command], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    return f"Exit status {done.returncode}\n{done.stdout}{done.stderr}"


def take_turn(prompt: str) -> None:
    messages: list[Json] = [{"role": "user", "content": prompt}]
    while (reply := ask_model(messages)).get("tool_calls"):
        messages.append(reply)
        for call in reply["tool_calls"]:
            result = run(json.loads(call["function"]["arguments"])["command"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "initialize":
        send(id=request["id"], result={"protocolVersion": 1, "agentInfo": {"version": "1.0.0"}})
    elif request["method"] == "session/new":
        send(id=request["id"], result={"sessionId": "1"})
    elif request["method"] == "session/prompt":
        take_turn(request["params"]["prompt"][0]["text"])
        send(id=request["id"], result={"stopReason": "end_turn"})
    else:
        send(id=request["id"], error={"code": -32601, "message": "no such method"})
