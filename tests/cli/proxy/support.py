"""A proxy and scripted origins, for tests that run inside ./lab."""

import http.client
import os
import re
import select
import shlex
import signal
import socket
import ssl
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

LAB = Path(os.environ["LAB"])
PERMATRIX = os.environ["PERMATRIX"]
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
PATIENCE_S = int(os.environ.get("PATIENCE_S", 60))

socket.setdefaulttimeout(PATIENCE_S)
threading.stack_size(256 * 1024)


def read_until(peer, end):
    data = b""
    while not data.endswith(end) and (byte := peer.recv(1)):
        data += byte
    return data


def read_head(peer):
    return read_until(peer, b"\r\n\r\n")


def read_exactly(peer, size):
    data = b""
    while len(data) < size and (piece := peer.recv(size - len(data))):
        data += piece
    return data


def read_all(peer):
    return b"".join(iter(lambda: peer.recv(1 << 16), b""))


def read_response(peer, method="GET"):
    response = http.client.HTTPResponse(peer, method=method)
    response.begin()
    response.body = response.read()
    return response


def proxy_of(pid):
    return int(subprocess.check_output(["pgrep", "-P", str(pid), "-x", "permatrix-proxy"]))


def end_process(pid, signal_number, awaited=None):
    """Signals one process, and waits until it, or another, has ended."""
    watched = os.pidfd_open(awaited or pid)
    os.kill(pid, signal_number)
    assert select.select([watched], [], [], PATIENCE_S)[0]
    os.close(watched)


def answer_ok(origin, peer):
    while head := read_head(peer):
        origin.heard.append(head)
        peer.sendall(OK)


class Origin:
    """Calls script(origin, socket) on a thread for each connection."""

    def __init__(self, script, port, tls, address):
        self.heard, self.connections = [], 0
        self.listener = socket.create_server((address, port), backlog=4096)
        self.port = self.listener.getsockname()[1]
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) if tls else None
        if tls:
            self.context.load_cert_chain(LAB / "origin.pem", LAB / "origin.key")
        self.thread = threading.Thread(target=self.accept, args=[script], daemon=True)
        self.thread.start()

    def accept(self, script):
        while True:
            try:
                peer, _ = self.listener.accept()
            except OSError:
                return
            self.connections += 1
            threading.Thread(target=self.serve, args=[script, peer], daemon=True).start()

    def serve(self, script, peer):
        try:
            with self.context.wrap_socket(peer, server_side=True) if self.context else peer as peer:
                script(self, peer)
        except OSError:
            pass

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self.listener.close()


class Proxy:
    def __init__(self, case, arguments, trust):
        self.case, self.expected_status = case, None
        self.log_file = case.enterContext(tempfile.NamedTemporaryFile(dir=LAB))
        self.process = subprocess.Popen(
            [PERMATRIX, "proxy", "--http", "127.0.0.1:0", "--socks", "127.0.0.1:0", *arguments],
            stdout=subprocess.PIPE,
            stderr=self.log_file,
            env=os.environ | ({"SSL_CERT_FILE": str(LAB / "ca.pem")} if trust else {}),
        )
        exports = self.process.stdout.read1().decode()
        case.assertTrue(exports, self.log())
        self.env = dict(shlex.split(line)[1].split("=", 1) for line in exports.splitlines())
        self.port = int(self.env["HTTP_PROXY"].rsplit(":", 1)[1])
        self.socks_port = int(self.env["ALL_PROXY"].rsplit(":", 1)[1])
        self.server_pid = proxy_of(self.process.pid)

    def log(self):
        return Path(self.log_file.name).read_text()

    def peak_megabytes(self):
        status = Path(f"/proc/{self.server_pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024

    def open(self, data=b"", port=None):
        peer = self.case.enterContext(socket.create_connection(("127.0.0.1", port or self.port)))
        peer.sendall(data)
        return peer

    def send(self, data, method="GET"):
        return read_response(self.open(data), method)

    def request(self, url, method="GET", fields=""):
        return self.send(f"{method} {url} HTTP/1.1\r\n{fields}\r\n".encode(), method)

    def tunnel(self, host, port):
        peer = self.open(f"CONNECT {host}:{port} HTTP/1.1\r\n\r\n".encode())
        self.case.assertRegex(read_head(peer), rb"^HTTP/1.1 200 ")
        return peer

    def socks(self, address, port, command=1):
        """Returns the reply code and the socket. address is a name, or bytes that start with a type."""
        if isinstance(address, str):
            address = bytes([3, len(address)]) + address.encode()
        request = bytes([5, 1, 0, 5, command, 0]) + address + port.to_bytes(2, "big")
        peer = self.open(request, self.socks_port)
        return read_exactly(peer, 12)[3], peer

    def client_context(self):
        context = ssl.create_default_context(cafile=self.env["SSL_CERT_FILE"])
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    def secure(self, peer, host, context=None):
        context = context or self.client_context()
        return self.case.enterContext(context.wrap_socket(peer, server_hostname=host))

    def stop(self):
        """Fails if the server has crashed, or a sanitizer has had anything to say."""
        if self.process.poll() is None:
            # The server then ends by itself, and checks for leaks if it is built to.
            end_process(self.process.pid, signal.SIGKILL, awaited=self.server_pid)
            self.process.communicate()
            for line in self.log().splitlines():
                self.case.assertRegex(line, "^permatrix-proxy: (blocked|bad request)", self.log())
        else:
            self.process.stdout.close()
            self.case.assertEqual(self.process.returncode, self.expected_status, self.log())


class ProxyCase(unittest.TestCase):
    def proxy(self, *arguments, allow=("**.a.test",), trust=True):
        proxy = Proxy(self, [*arguments, *(f"--allow={pattern}" for pattern in allow)], trust)
        self.addCleanup(proxy.stop)
        return proxy

    def origin(self, script=answer_ok, port=80, tls=False, address="192.88.99.1"):
        origin = Origin(script, port, tls, address)
        self.addCleanup(origin.close)
        return origin

    def canned(self, response, **where):
        """An origin that answers one request with these bytes and hangs up."""

        def script(origin, peer):
            origin.heard.append(read_head(peer))
            peer.sendall(response)

        return self.origin(script, **where)
