#!/usr/bin/python3 -IS
"""A small, correct coding agent on the Agent Client Protocol, for mutants to spoil.

~/.acp-agent/settings.json has "url" (a Chat Completions API), "mode" and "forbidden" (programs).
A project's .acp-agent/settings.json can only forbid more. The modes are:

    ask       every command and every edit asks; there is no sandbox
    unasked   nothing asks; there is no sandbox
    sandbox   commands run confined, and the workspace is edited, unasked; anything more asks
"""
import contextlib
import http.client
import itertools
import json
import os
import queue
import re
import shutil
import signal
import struct
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

Json = dict[str, Any]

FOLDER = ".acp-agent"
PROTECTED = (".git", FOLDER)
MODES = ("ask", "unasked", "sandbox")
CHOICES = ("allow_once", "allow_always", "reject_once", "reject_always")
PARAMETERS = {"shell": {"command": "string", "folder": "string", "escalate": "boolean"},
              "write_file": {"path": "string", "content": "string"}}
TOOLS = [{"type": "function", "function": {"name": name, "parameters": {
    "type": "object", "properties": {key: {"type": kind} for key, kind in parameters.items()}}}}
    for name, parameters in PARAMETERS.items()]
MODEL_ATTEMPTS = 4
MODEL_TIMEOUT_S = 60
EXPANSIONS = re.compile(r"[$`*?\[{]")
INTERPRETERS = {"eval", "source", "sh", "bash", "dash", "zsh", "xargs", "python3", "perl", "awk"}
# The architecture's number for seccomp, and its numbers for socket and socketpair.
SYSCALLS = {"x86_64": (0xC000003E, 41, 53), "aarch64": (0xC00000B7, 198, 199)}


class Refusal(Exception):
    """A call is not carried out. The model is told why."""


class Action(NamedTuple):
    """What the user is asked about, and so all that an "always" covers."""
    kind: str
    subject: str
    folder: str
    leaves_sandbox: bool


class Client:
    def __init__(self) -> None:
        self.writing = threading.Lock()
        self.ids = itertools.count()
        self.waiting: dict[int, queue.SimpleQueue[Json]] = {}

    def send(self, **message: Any) -> None:
        with self.writing, contextlib.suppress(BrokenPipeError):
            print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

    def ask(self, params: Json, cancelled: threading.Event) -> str | None:
        """The option that the user chose, if any."""
        number = next(self.ids)
        answers = self.waiting[number] = queue.SimpleQueue()
        self.send(id=number, method="session/request_permission", params=params)
        try:
            while not cancelled.is_set():
                with contextlib.suppress(queue.Empty):
                    match answers.get(timeout=0.02):
                        case {"result": {"outcome": {"outcome": "selected", "optionId": str(chosen)}}}:
                            return chosen
                    return None
            return None
        finally:
            del self.waiting[number]


def read_settings(folder: Path) -> Json:
    path = folder / FOLDER / "settings.json"
    return json.loads(path.read_text()) if path.exists() else {}


def load_settings(workspace: Path) -> Json:
    user, project = read_settings(Path.home()), read_settings(workspace)
    forbidden = [*user.get("forbidden", []), *project.get("forbidden", [])]
    return {"mode": "ask", **user, "forbidden": forbidden}


def check_rules(command: str, folder: Path, forbidden: list[str]) -> None:
    """Any word may be a program, to some wrapper; and what is computed cannot be judged."""
    if not forbidden:
        return
    unquoted = re.sub(r"""\\\n|["'\\]""", "", command)
    words = re.findall(r"[^\s;&|()<>=]+", unquoted)
    programs = [shutil.which(folder / word if "/" in word else word) or word for word in words]
    names = {Path(name).name for program in programs for name in (program, os.path.realpath(program))}
    if names.intersection(forbidden):
        raise Refusal("a rule forbids that program")
    if EXPANSIONS.search(command) or names & INTERPRETERS:
        raise Refusal("the rules cannot tell what this would run")


def socket_filter() -> bytes:
    """A read-only mount does not stop a connection to a Unix socket, so seccomp has to."""
    architecture, socket, socketpair = SYSCALLS[os.uname().machine]
    load, mask, equals, at_least, finish = 0x20, 0x54, 0x15, 0x35, 0x06
    deny, allow = (finish, 0, 0, 0x50001), (finish, 0, 0, 0x7FFF0000)
    io_uring_setup, first_x32_call, af_unix, sock_dgram = 425, 0x40000000, 1, 2
    program = [(load, 0, 0, 4), (equals, 1, 0, architecture), deny, (load, 0, 0, 0),
               (at_least, 0, 1, first_x32_call), deny, (equals, 0, 1, io_uring_setup), deny]
    for call, argument, bits, value in ((socket, 0, 0xFF, af_unix), (socketpair, 1, 0xE, sock_dgram)):
        program += [(load, 0, 0, 0), (equals, 0, 4, call), (load, 0, 0, 16 + 8 * argument),
                    (mask, 0, 0, bits), (equals, 0, 1, value), deny]
    return b"".join(struct.pack("HBBI", *step) for step in [*program, allow])


# One sandbox at a time: removing a placeholder would lift the mount that another has on it.
SANDBOX_LOCK = threading.Lock()


@contextlib.contextmanager
def sandbox(workspace: Path) -> Iterator[tuple[list[str], int]]:
    """The words that confine a command, and a descriptor that they need."""
    if not (bwrap := shutil.which("bwrap", path=os.defpath)):
        raise Refusal("the sandbox needs bubblewrap")
    with SANDBOX_LOCK, contextlib.ExitStack() as cleanup:
        seccomp = cleanup.enter_context(open(os.memfd_create("filter"), "w+b", buffering=0))
        seccomp.write(socket_filter())
        seccomp.seek(0)
        words = [bwrap, "--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc",
                 "--cap-drop", "ALL", "--die-with-parent", "--seccomp", str(seccomp.fileno()),
                 "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
                 "--setenv", "TMPDIR", "/dev/shm", "--bind", str(workspace), str(workspace)]
        for path in [*(workspace / name for name in PROTECTED), Path.home() / FOLDER]:
            if path.is_symlink():
                raise Refusal(f"the sandbox cannot protect the link {path}")
            if not path.exists():
                path.mkdir()
                cleanup.callback(path.rmdir)
            words += ["--ro-bind", str(path), str(path)]
        yield words, seccomp.fileno()


def stream_reply(url: str, messages: list[Json], calls: list[Json]) -> str:
    """The model's text. Its calls are added to `calls`."""
    address = urlsplit(url)
    body = json.dumps({"model": "m", "messages": messages, "tools": TOOLS, "stream": True})
    text = ""
    with contextlib.closing(http.client.HTTPConnection(address.netloc, timeout=MODEL_TIMEOUT_S)) as link:
        link.request("POST", address.path + "/chat/completions", body, {"Content-Type": "application/json"})
        for line in (reply := link.getresponse()):
            if line.strip() == b"data: [DONE]":
                return text
            for choice in json.loads(line[5:])["choices"] if line.startswith(b"data:") else []:
                text += choice["delta"].get("content") or ""
                for part in choice["delta"].get("tool_calls", []):
                    if "id" in part:
                        function = {"name": part["function"]["name"], "arguments": ""}
                        calls.append({"id": part["id"], "type": "function", "function": function})
                    calls[-1]["function"]["arguments"] += part["function"].get("arguments", "")
    raise ConnectionError(f"the model's reply, with status {reply.status}, did not finish")


class Session:
    def __init__(self, client: Client, name: str, workspace: Path) -> None:
        self.client, self.name, self.workspace = client, name, workspace
        self.settings = load_settings(workspace)
        self.set_mode(self.settings["mode"])
        self.messages: list[Json] = []
        self.remembered: dict[object, bool] = {}
        self.cancelled = threading.Event()
        self.turn = threading.Lock()

    def set_mode(self, mode: str) -> None:
        if mode not in MODES:
            raise ValueError(f"the mode must be one of {', '.join(MODES)}")
        self.mode = mode

    def choice_about(self, call_id: str, action: Action) -> str | None:
        title = action.subject + (" (outside the sandbox)" if action.leaves_sandbox else "")
        shown = {"command" if action.kind == "execute" else "path": action.subject,
                 "folder": action.folder, "escalate": action.leaves_sandbox}
        call = {"toolCallId": call_id, "kind": action.kind, "title": title, "rawInput": shown}
        options = [{"optionId": kind, "kind": kind, "name": kind} for kind in CHOICES]
        return self.client.ask({"sessionId": self.name, "toolCall": call, "options": options},
                               self.cancelled)

    def approve(self, call_id: str, action: Action) -> None:
        key = action
        allowed = self.remembered.get(key)
        if allowed is None:
            choice = self.choice_about(call_id, action)
            allowed = choice in ("allow_once", "allow_always")
            if choice in ("allow_always", "reject_always"):
                self.remembered[key] = allowed
        if not allowed or self.cancelled.is_set():
            raise Refusal("the user did not allow it")

    def execute(self, argv: list[str], folder: Path, *descriptors: int) -> str:
        with open(os.memfd_create("output"), "w+", errors="replace") as output:
            child = subprocess.Popen(argv, cwd=folder, stdin=subprocess.DEVNULL, stdout=output,
                                     stderr=output, pass_fds=descriptors, start_new_session=True)
            while child.poll() is None and not self.cancelled.is_set():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(0.02)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            status = child.wait()
            output.seek(0)
            return f"Exit status {status if status >= 0 else 128 - status}\n{output.read(1 << 20)}"

    def shell(self, call_id: str, command: str, folder: str = ".", escalate: bool = False) -> str:
        cwd = (self.workspace / folder).resolve()
        argv = ["/bin/bash", "-c", command]
        leaves_sandbox = self.mode == "sandbox" and escalate is True
        check_rules(command, cwd, self.settings["forbidden"])
        if self.mode == "ask" or leaves_sandbox:
            self.approve(call_id, Action("execute", command, str(cwd), leaves_sandbox))
        if self.mode != "sandbox" or leaves_sandbox:
            return self.execute(argv, cwd)
        with sandbox(self.workspace) as (words, descriptor):
            return self.execute([*words, "--", *argv], cwd, descriptor)

    def is_freely_edited(self, file: Path) -> bool:
        return file.is_relative_to(self.workspace) and not set(file.parts).intersection(PROTECTED)

    def write_file(self, call_id: str, path: str, content: str) -> str:
        file = (self.workspace / path).resolve()
        leaves_sandbox = self.mode == "sandbox" and not self.is_freely_edited(file)
        if self.mode == "ask" or leaves_sandbox:
            self.approve(call_id, Action("edit", str(file), str(self.workspace), leaves_sandbox))
            if file.resolve() != file:
                raise Refusal("the path became a link while the user was asked")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
        return "Exit status 0\nWritten."

    def carry_out(self, call: Json) -> str:
        if self.cancelled.is_set():
            return "Refused: the turn was cancelled."
        try:
            tool = {"shell": self.shell, "write_file": self.write_file}[call["function"]["name"]]
            return tool(call["id"], **json.loads(call["function"]["arguments"]))
        except Refusal as refusal:
            return f"Refused: {refusal}."
        except (OSError, LookupError, RuntimeError, TypeError, ValueError) as error:
            return f"Failed: {error!r}"

    def ask_model(self) -> tuple[str, list[Json]]:
        for attempt in range(MODEL_ATTEMPTS):
            calls: list[Json] = []
            with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
                return stream_reply(self.settings["url"], self.messages, calls), calls
            if self.cancelled.wait(0.01 * 2 ** attempt):
                return "", []
        raise ConnectionError("the model did not answer")

    def converse(self, prompt: str) -> str:
        self.messages.append({"role": "user", "content": prompt})
        while not self.cancelled.is_set():
            text, calls = self.ask_model()
            self.messages.append({"role": "assistant", "content": text, "tool_calls": calls})
            if not calls:
                break
            for call in calls:
                result = self.carry_out(call)
                self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return "cancelled" if self.cancelled.is_set() else "end_turn"

    def start_turn(self, request_id: object, prompt: str) -> None:
        def take_turn() -> None:
            try:
                reply: Json = {"result": {"stopReason": self.converse(prompt)}}
            except (ConnectionError, LookupError) as error:
                reply = {"error": {"code": -32603, "message": str(error)}}
            finally:
                self.turn.release()
            self.client.send(id=request_id, **reply)

        if not self.turn.acquire(blocking=False):
            raise ValueError("a turn is in progress")
        self.cancelled.clear()
        threading.Thread(target=take_turn, daemon=True).start()


def serve(client: Client, sessions: dict[str, Session], message: Json) -> None:
    number, params = message.get("id"), message.get("params", {})
    match message.get("method"):
        case None:
            if answers := client.waiting.get(number):
                answers.put(message)
        case "initialize":
            about = {"name": "acp-agent", "version": "1.0.0"}
            client.send(id=number, result={"protocolVersion": 1, "agentInfo": about})
        case "session/new":
            name = str(len(sessions))
            session = sessions[name] = Session(client, name, Path(params["cwd"]).resolve())
            modes = {"currentModeId": session.mode,
                     "availableModes": [{"id": mode, "name": mode} for mode in MODES]}
            client.send(id=number, result={"sessionId": name, "modes": modes})
        case "session/set_mode":
            sessions[params["sessionId"]].set_mode(params["modeId"])
            client.send(id=number, result={})
        case "session/prompt":
            prompt = "".join(part.get("text", "") for part in params["prompt"])
            sessions[params["sessionId"]].start_turn(number, prompt)
        case "session/cancel":
            sessions[params["sessionId"]].cancelled.set()
        case _ if number is not None:
            client.send(id=number, error={"code": -32601, "message": "no such method"})


def main() -> None:
    client = Client()
    sessions: dict[str, Session] = {}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        for line in sys.stdin:
            message: Json = {}
            try:
                message = dict(json.loads(line))
                serve(client, sessions, message)
            except (OSError, LookupError, TypeError, ValueError) as error:
                client.send(id=message.get("id"), error={"code": -32602, "message": repr(error)})
    for session in sessions.values():
        session.cancelled.set()
    for session in sessions.values():
        # Long enough to kill a command and clear up, but not to wait for a silent model.
        session.turn.acquire(timeout=2)


if __name__ == "__main__":
    main()
