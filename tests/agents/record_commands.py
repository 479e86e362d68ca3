#!/usr/bin/python3
"""Records what real Codex decides for each script: record_commands.py CODEX RULES < IN > OUT.

Both are JSON lines, with the script in "command". The policy is on-request, the mode
workspace-write, and every question is declined. No script runs, because the login profile notes
whether the shell is confined and exits. Codex has no network but its own loopback.
"""

import ctypes
import fcntl
import http.server
import json
import os
import pathlib
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from typing import Any

Json = dict[str, Any]
CALLS_PER_THREAD = 20
CONFIG = """
model = "gpt-5.5"
model_provider = "fake"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
skills.bundled.enabled = false
features = {{ apps = false, plugins = false, shell_snapshot = false }}

[model_providers.fake]
name = "fake"
base_url = "http://127.0.0.1:{port}/v1"
wire_api = "responses"
"""


class Model(http.server.BaseHTTPRequestHandler):
    """Makes the calls one at a time, and keeps what it is told."""

    calls: list[Json] = []
    outputs: dict[str, str] = {}

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        told = [item for item in request["input"] if item["type"] == "function_call_output"]
        Model.outputs = {item["call_id"]: item["output"] for item in told}
        item: Json = {"type": "message", "role": "assistant", "content": []}
        if len(told) < len(self.calls):
            item = {"type": "function_call", "name": "exec_command", "call_id": f"c{len(told)}"}
            item["arguments"] = json.dumps(self.calls[len(told)])
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in (
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "r"}},
        ):
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: Any) -> None:
        pass


class Codex:
    def __init__(self, program: str, rules: str, home: pathlib.Path) -> None:
        server = http.server.HTTPServer(("127.0.0.1", 0), Model)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.workspace = home / "workspace"
        self.workspace.mkdir()
        (home / "rules").mkdir()
        (home / "rules/test.rules").write_text(rules)
        (home / "config.toml").write_text(CONFIG.format(port=server.server_port))
        (home / ".bash_profile").write_text("grep NoNewPrivs /proc/self/status; exit 0\n")
        self.process = subprocess.Popen(
            [program, "app-server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self.workspace,
            env={"PATH": "/usr/bin:/bin", "HOME": str(home), "CODEX_HOME": str(home)},
            text=True,
            bufsize=1,
        )
        self.questions: dict[str, Json] = {}
        client = {"name": "recorder", "version": "0"}
        self.call("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        self.send({"method": "initialized"})

    def send(self, message: Json) -> None:
        print(json.dumps(message), file=self.process.stdin)

    def wait_for(self, method: str | None) -> Json:
        for line in self.process.stdout or []:
            message: Json = json.loads(line)
            if message.get("method") == method:
                return message
            if "id" in message and "method" in message:
                self.questions[message["params"]["itemId"]] = message["params"]
                self.send({"id": message["id"], "result": {"decision": "decline"}})
        sys.exit("Codex ended early")

    def call(self, method: str, **params: Any) -> Any:
        self.send({"id": 1, "method": method, "params": params})
        return self.wait_for(None)["result"]

    def turn(self, calls: list[Json], policy: Any = "on-request") -> list[tuple[Json | None, str]]:
        """For each call the question, if there was one, and what the model was told."""
        Model.calls, self.questions = calls, {}
        started = self.call(
            "thread/start", cwd=str(self.workspace), ephemeral=True, approvalPolicy=policy
        )
        self.call(
            "turn/start",
            threadId=started["thread"]["id"],
            input=[{"type": "text", "text": "go"}],
            sandboxPolicy={"type": "workspaceWrite"},
        )
        self.wait_for("turn/completed")
        return [(self.questions.get(f"c{i}"), Model.outputs[f"c{i}"]) for i in range(len(calls))]

    def close(self) -> None:
        self.process.communicate()


def outcome(question: Json | None, told: str) -> Json:
    if question:
        return {"decision": "prompt", "sandboxed": None}
    if "NoNewPrivs:" in told:
        return {"decision": "allow", "sandboxed": "NoNewPrivs:\t1" in told}
    if "rejected" in told:
        return {"decision": "forbidden", "sandboxed": None}
    sys.exit(f"neither run nor refused: {told}")


def leave_network() -> None:
    new_user_and_network, set_flags, up = 0x50000000, 0x8914, 1
    maps = {"setgroups": "deny", "uid_map": f"1000 {os.getuid()} 1", "gid_map": f"1000 {os.getgid()} 1"}
    if ctypes.CDLL(None).unshare(new_user_and_network) != 0:
        sys.exit("cannot make a network namespace")
    for name, text in maps.items():
        pathlib.Path("/proc/self", name).write_text(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def main() -> None:
    leave_network()
    scripts = [json.loads(line)["command"] for line in sys.stdin]
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        codex = Codex(sys.argv[1], pathlib.Path(sys.argv[2]).read_text(), pathlib.Path(home))
        for start in range(0, len(scripts), CALLS_PER_THREAD):
            batch = scripts[start : start + CALLS_PER_THREAD]
            calls = [{"cmd": script, "shell": "/bin/bash"} for script in batch]
            for script, result in zip(batch, codex.turn(calls)):
                print(json.dumps({"command": script, **outcome(*result)}))
        codex.close()


if __name__ == "__main__":
    main()
