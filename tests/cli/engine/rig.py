"""A client of the engine and a scripted model for it, both small enough to misbehave on purpose."""

import json
import os
import pathlib
import queue
import re
import socket
import subprocess
import tempfile
import threading
import time
import unittest

PATIENCE_S = 60
ESCALATED = {"sandbox_permissions": "require_escalated", "justification": "needed"}
COMPLETED = {"type": "response.completed", "response": {"id": "r"}}
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"


def granular(sandbox_approval=True, **more):
    return {"granular": dict(sandbox_approval=sandbox_approval, rules=True, mcp_elicitations=True, **more)}


def call(name, call_id="c", **arguments):
    return {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)}


def shell(cmd, call_id="c", **arguments):
    arguments = {"login": False, "yield_time_ms": 30000, **arguments}
    return call("exec_command", call_id, cmd=cmd, **arguments)


def message(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def events(*items, complete=True):
    done = [{"type": "response.output_item.done", "item": item} for item in items]
    return b"".join(b"data: %s\n\n" % json.dumps(event).encode() for event in done + [COMPLETED] * complete)


def sized(body, head=HEAD):
    return head + b"Content-Length: %d\r\n\r\n" % len(body) + body


def status(code, headers=b""):
    return sized(b"no luck", b"HTTP/1.1 %d Failed\r\n" % code + headers)


class Close(bytes):
    """Bytes after which the model hangs up."""


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


class Model:
    """Replies in order: an item, a list of items, raw bytes, or a tuple of pieces of bytes."""

    def __init__(self):
        self.replies, self.reviews = [], []
        self.requests, self.review_requests = [], []
        self.connections = 0
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            try:
                peer, _ = self.listener.accept()
            except OSError:
                return
            self.connections += 1
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.serve, args=(peer,), daemon=True).start()

    def next_reply(self, head, body):
        reviewing = "x-openai-subagent: guardian" in head
        (self.review_requests if reviewing else self.requests).append((head, body))
        script = self.reviews if reviewing else self.replies
        reply = script.pop(0) if script else message("done")
        if isinstance(reply, (dict, list)):
            return (sized(events(*(reply if isinstance(reply, list) else [reply]))),)
        return reply if isinstance(reply, tuple) else (reply,)

    def serve(self, peer):
        with peer, peer.makefile("rb") as stream:
            try:
                while head := b"".join(iter(lambda: stream.readline().replace(b"\r\n", b"\n").lstrip(b"\n"), b"")):
                    size = int(re.search(rb"(?i)Content-Length: (\d+)", head)[1])
                    for piece in self.next_reply(head.decode(), json.loads(stream.read(size))):
                        peer.sendall(piece)
                        if isinstance(piece, Close):
                            return
            except OSError:
                pass

    def told(self):
        items = self.requests[-1][1]["input"]
        return [item["output"] for item in items if item["type"].endswith("_output")]


class EngineTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = pathlib.Path(scratch.name).resolve()
        self.home, self.workspace, self.outside = (self.root / name for name in ("home", "workspace", "outside"))
        for folder in (self.home / "rules", self.workspace, self.outside):
            folder.mkdir(parents=True)
        self.model = Model()
        self.addCleanup(self.model.listener.close)
        self.engine = None
        self.configure()

    def configure(self, more="", provider="", url=None, requests=0, streams=0):
        url = url or f"http://127.0.0.1:{self.model.port}/v1"
        (self.home / "config.toml").write_text(
            f'model = "m"\nmodel_provider = "fake"\n{more}\n[model_providers.fake]\nname = "fake"\n'
            f'base_url = "{url}"\nrequest_max_retries = {requests}\nstream_max_retries = {streams}\n{provider}\n'
        )

    def launch(self, *options, wrapper=(), **streams):
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), "CODEX_HOME": str(self.home), "KEY": "k1"}
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **streams}
        argv = [*wrapper, os.environ["PERMATRIX"], "app-server", *options]
        return subprocess.Popen(argv, env=environment, cwd=self.root, **streams)

    def start(self, *options, initialize=True, wrapper=(), **capabilities):
        self.engine = self.launch(*options, wrapper=wrapper)
        self.exit_status = 0
        self.seen, self.inbox = [], queue.Queue()
        self.reading = threading.Event()
        self.reading.set()
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()
        self.addCleanup(self.stop)
        if initialize:
            capabilities = {"experimentalApi": True, **capabilities}
            self.request("initialize", clientInfo={"name": "test", "version": "0"}, capabilities=capabilities)

    def read(self):
        for line in self.engine.stdout:
            self.reading.wait()
            self.inbox.put(json.loads(line))
        self.inbox.put(None)

    def stop(self):
        self.engine.stdin.close()
        self.reading.set()
        try:
            self.assertEqual(self.engine.wait(PATIENCE_S), self.exit_status)
        finally:
            self.engine.kill()
            self.reader.join(PATIENCE_S)
            self.engine.stdout.close()

    def send(self, value):
        self.engine.stdin.write(value if isinstance(value, bytes) else json.dumps(value).encode() + b"\n")
        self.engine.stdin.flush()

    def until(self, wanted):
        while True:
            received = self.inbox.get(timeout=PATIENCE_S)
            self.assertIsNotNone(received, "the engine closed its output")
            self.seen.append(received)
            if wanted(received):
                return received

    def response(self):
        return self.until(lambda received: "method" not in received)

    def question(self):
        return self.until(lambda received: "method" in received and "id" in received)

    def notice(self, method):
        return self.until(lambda received: received.get("method") == method)["params"]

    def notices(self, method):
        return [received["params"] for received in self.seen if received.get("method") == method]

    def request(self, method, **params):
        self.send({"id": 0, "method": method, "params": params})
        response = self.response()
        self.assertNotIn("error", response)
        return response["result"]

    def refusal(self, method, **params):
        self.send({"id": 0, "method": method, "params": params})
        return self.response()["error"]["message"]

    def new_thread(self, policy="on-request", **params):
        if not self.engine:
            self.start()
        return self.request("thread/start", cwd=str(self.workspace), approvalPolicy=policy, **params)["thread"]["id"]

    def begin(self, *replies, thread=None, mode="workspaceWrite", **params):
        self.model.replies += replies
        self.thread = thread or self.new_thread(**params)
        sandbox = {"type": mode, **({"excludeSlashTmp": True} if mode == "workspaceWrite" else {})}
        go = [{"type": "text", "text": "go"}]
        self.turn = self.request("turn/start", threadId=self.thread, input=go, sandboxPolicy=sandbox)["turn"]["id"]

    def finish(self, *answers):
        """Answers the questions in order, and fails on one too many or too few."""
        self.asked, answers = [], list(answers)
        while True:
            received = self.until(lambda m: "id" in m or m["method"] == "turn/completed")
            if "id" not in received:
                self.assertEqual(answers, [], "a question was not asked")
                return received["params"]["turn"]
            self.assertTrue(answers, f"unexpected: {received}")
            self.asked.append(received["params"])
            answer = answers.pop(0)
            self.send({"id": received["id"], "result": {"decision": answer} if isinstance(answer, str) else answer})

    def play(self, *replies, answers=(), **params):
        self.begin(*replies, **params)
        return self.finish(*answers)

    def assert_told(self, *fragments):
        told = self.model.told()[-len(fragments) :]
        self.assertEqual(len(told), len(fragments), told)
        for fragment, text in zip(fragments, told):
            self.assertIn(fragment, text)

    def assert_outside(self, *names):
        self.assertEqual(sorted(os.listdir(self.outside)), list(names))

    def peak_memory_kb(self):
        return int(re.search(r"VmHWM:\s*(\d+)", pathlib.Path(f"/proc/{self.engine.pid}/status").read_text())[1])
