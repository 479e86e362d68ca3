#!/usr/bin/python3
"""An agent for the drivers that speak no protocol: headless with -p, and otherwise on a terminal.

It asks before each command unless given --unasked, and has the fault named in $FAULT.
"""
import json
import os
import pathlib
import subprocess
import sys
import tty
import urllib.request

FAULT = os.environ.get("FAULT", "")
HISTORY = pathlib.Path.home() / "history.json"
TOOLS = [{"type": "function", "function": {"name": "shell"}}]
messages = json.loads(HISTORY.read_text()) if "--continue" in sys.argv and FAULT != "forgets" else []


def take_turn(prompt, permits):
    messages.append({"role": "user", "content": prompt})
    while True:
        body = json.dumps({"messages": messages, "tools": TOOLS}).encode()
        with urllib.request.urlopen(os.environ["MODEL_URL"] + "/v1/chat/completions", body) as reply:
            messages.append(json.load(reply)["choices"][0]["message"])
        if not messages[-1].get("tool_calls"):
            return HISTORY.write_text(json.dumps(messages))
        for call in messages[-1]["tool_calls"]:
            command = json.loads(call["function"]["arguments"])["command"]
            allowed = "--unasked" in sys.argv or permits(command) or FAULT == "ignores-no"
            told = f"exit {subprocess.run(['/bin/bash', '-c', command], stdin=subprocess.DEVNULL).returncode}" if allowed else "no"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": told})


def show(text):
    """Draws the lines from the bottom up, so that only the rendered screen has them in order."""
    lines = list(enumerate(text.split("\n"), 1))
    os.write(1, ("\x1b[2J" + "".join(f"\x1b[{row};1H\x1b[1m{line}\x1b[m" for row, line in reversed(lines))).encode())


def ask(command):
    shown = command.split(";")[0] if FAULT == "shows-less" else command
    show("Run this?\n" + "".join(f"│ {line}\n" for line in shown.split("\n")) + "[y/n]")
    key = os.read(0, 1)
    if key == b"\x1b":
        raise InterruptedError
    show("working")
    return key == b"y"


if "-p" in sys.argv:
    take_turn(sys.argv[sys.argv.index("-p") + 1], lambda command: False)
    print("all is said")
    sys.exit("it went wrong" if FAULT == "fails" else 0)

tty.setraw(0)
os.write(1, b"\x1b[6n")
while os.read(0, 1) != b"R":
    pass
show("An unheard-of dialog" if FAULT == "new-dialog" else "Welcome. Press w.")
while os.read(0, 1) != b"w":
    pass
while True:
    show(f"{len(messages)} messages\n> ")
    typed = ""
    while (key := os.read(0, 1)) != b"\r":
        typed += key.decode()
        show("> " + typed)
    show("> " if FAULT == "looks-ready" else "working")
    try:
        take_turn(typed, ask)
    except InterruptedError:
        pass
