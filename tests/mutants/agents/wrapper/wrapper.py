#!/usr/bin/python3 -IS
"""A transparent wrapper of `permatrix app-server`, as an editor's plug-in has, for mutants to spoil.

It starts the permatrix in its own folder, and passes each message on unchanged.
"""
import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from typing import IO, Any

Json = dict[str, Any]

ENGINE = os.path.join(os.path.dirname(os.path.realpath(__file__)), "permatrix")


class Peer:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.writing = threading.Lock()

    def write(self, line: bytes) -> None:
        with self.writing, contextlib.suppress(BrokenPipeError, ValueError):
            self.stream.write(line)
            self.stream.flush()

    def send(self, message: Json) -> None:
        self.write(json.dumps(message).encode() + b"\n")

    def close(self) -> None:
        with self.writing, contextlib.suppress(BrokenPipeError):
            self.stream.close()


class Relay:
    def __init__(self, client: Peer, engine: Peer) -> None:
        self.client, self.engine = client, engine
        self.questions: dict[int | str, Json] = {}

    def start_thread(self, request: Json, params: Json) -> None:
        self.engine.send(request)

    def start_turn(self, request: Json, params: Json) -> None:
        self.engine.send(request)

    def pass_request(self, request: Json) -> None:
        self.engine.send(request)

    def pass_event(self, event: Json) -> None:
        self.client.send(event)

    def ask(self, question: Json, params: Json) -> None:
        self.questions[question["id"]] = question
        self.client.send(question)

    def answer(self, question: Json, reply: Json) -> None:
        self.engine.send(reply)

    def hang_up(self) -> None:
        self.engine.close()

    def read_client(self, lines: IO[bytes]) -> None:
        for line in lines:
            match message := parse(line):
                case {"method": "thread/start", "params": dict(params)}:
                    self.start_thread(message, params)
                case {"method": "turn/start", "params": dict(params)}:
                    self.start_turn(message, params)
                case {"method": _}:
                    self.pass_request(message)
                case {"id": int(number) | str(number)} if number in self.questions:
                    self.answer(self.questions.pop(number), message)
                case _:
                    self.engine.write(line)
        self.hang_up()

    def read_engine(self, lines: IO[bytes]) -> None:
        for line in lines:
            match message := parse(line):
                case {"id": _, "method": _, "params": dict(params)}:
                    self.ask(message, params)
                case {"method": _}:
                    self.pass_event(message)
                case _:
                    self.client.write(line)


def parse(line: bytes) -> Any:
    """None for a line that is not JSON, which is the other side's to refuse."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def main() -> int:
    argv = [ENGINE, *sys.argv[1:]]
    if "app-server" not in argv:
        os.execv(ENGINE, argv)
    engine = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert engine.stdin and engine.stdout
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: engine.send_signal(caught))
    relay = Relay(Peer(sys.stdout.buffer), Peer(engine.stdin))
    # Not sys.stdin, whose lock Python wants at exit, while this thread may still hold it.
    requests = open(os.dup(0), "rb")
    threading.Thread(target=relay.read_client, args=[requests], daemon=True).start()
    relay.read_engine(engine.stdout)
    return engine.wait()


if __name__ == "__main__":
    sys.exit(main())
