"""Many connections and large transfers arrive intact, in bounded memory.

With FULL_SIZE set, as by the benchmark, each test does all that is promised and prints the peak memory.
"""

import random
import zlib
from concurrent.futures import ThreadPoolExecutor

from support import *

FULL_SIZE = "FULL_SIZE" in os.environ
CONNECTIONS = 1000
TLS_CONNECTIONS = 1000 if FULL_SIZE else 50
TRANSFER_MB = 1024 if FULL_SIZE else 64
MEMORY_LIMIT_MB = 50
TLS_CROWD_LIMIT_MB = 128  # OpenSSL keeps two sessions and their records for each connection
BLOCK = random.Random(1).randbytes(1 << 20)


def send_blocks(peer, count, chunked=False):
    """Each block differs, so that one lost, repeated or out of place changes the sum."""
    checksum = 0
    for number in range(count):
        block = number.to_bytes(8, "big") + BLOCK[8:]
        checksum = zlib.crc32(block, checksum)
        peer.sendall(b"100000\r\n" + block + b"\r\n" if chunked else block)
    if chunked:
        peer.sendall(b"0\r\n\r\n")
    return count << 20, checksum


def sum_up(read, limit=1 << 62):
    size = checksum = 0
    while size < limit and (piece := read(min(1 << 20, limit - size))):
        size, checksum = size + len(piece), zlib.crc32(piece, checksum)
    return size, checksum


class Load(ProxyCase):
    def assert_small(self, proxy, limit_mb=MEMORY_LIMIT_MB):
        if FULL_SIZE:
            label = self.id().split(".test_")[1].replace("_", " ")
            print(f"{label:58} {proxy.peak_megabytes():10.1f} MB")
        if "SANITIZED" not in os.environ:
            self.assertLess(proxy.peak_megabytes(), limit_mb)

    def transfer_over_http(self, proxy, connect, method, **where):
        sums = {}

        def script(origin, peer):
            read_head(peer)
            sums["received"] = sum_up(peer.recv, TRANSFER_MB << 20)
            peer.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            sums["sent"] = send_blocks(peer, TRANSFER_MB, chunked=True)
            finished.set()

        finished = threading.Event()
        self.origin(script, **where)
        peer = connect()
        peer.sendall(f"{method} HTTP/1.1\r\nContent-Length: {TRANSFER_MB << 20}\r\n\r\n".encode())
        uploaded = send_blocks(peer, TRANSFER_MB)
        response = http.client.HTTPResponse(peer)
        response.begin()
        downloaded = sum_up(response.read)
        finished.wait(PATIENCE_S)
        self.assertEqual(sums, {"received": uploaded, "sent": downloaded})
        self.assert_small(proxy)

    def test_a_transfer_each_way_over_http(self):
        proxy = self.proxy()
        self.transfer_over_http(proxy, proxy.open, "POST http://a.test/")

    def test_a_transfer_each_way_inside_tls(self):
        proxy = self.proxy("--mode=limited")
        self.transfer_over_http(proxy, lambda: proxy.secure(proxy.tunnel("a.test", 443), "a.test"),
                                "GET /", port=443, tls=True)

    def test_a_transfer_each_way_at_once_through_a_tunnel(self):
        def echo(origin, peer):
            while piece := peer.recv(1 << 20):
                peer.sendall(piece)

        self.origin(echo)
        proxy = self.proxy()
        peer = proxy.tunnel("a.test", 80)
        with ThreadPoolExecutor() as pool:
            received = pool.submit(sum_up, peer.recv, TRANSFER_MB << 20)
            self.assertEqual(send_blocks(peer, TRANSFER_MB), received.result())
        self.assert_small(proxy)

    def serve_crowd(self, count, connect, target, **where):
        """No client reads until every one has an origin that is sending to it."""
        size, everyone = 256 << 10, threading.Barrier(count + 1, timeout=PATIENCE_S)

        def script(origin, peer):
            number = int(re.search(rb"/(\d+) ", read_head(peer))[1])
            everyone.wait()
            peer.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % size)
            peer.sendall(memoryview(BLOCK)[number:number + size])

        # Or the kernel would take everything, and the proxy never have to hold back.
        buffers = Path("/proc/sys/net/ipv4/tcp_wmem")
        self.addCleanup(buffers.write_text, buffers.read_text())
        buffers.write_text("4096 16384 16384")
        self.origin(script, **where)
        peers = [connect(number) for number in range(count)]
        for number, peer in enumerate(peers):
            peer.sendall(f"GET {target}/{number} HTTP/1.1\r\n\r\n".encode())
        everyone.wait()
        for number, peer in enumerate(peers):
            self.assertTrue(read_response(peer).body == BLOCK[number:number + size], number)

    def test_a_thousand_slow_readers_by_all_three_ways(self):
        proxy = self.proxy("--request-timeout=600")
        ways = proxy.open, lambda: proxy.tunnel("a.test", 80), lambda: proxy.socks("a.test", 80)[1]
        self.serve_crowd(CONNECTIONS, lambda number: ways[number % 3](), "http://a.test")
        self.assert_small(proxy)

    def test_a_thousand_slow_readers_inside_tls(self):
        proxy = self.proxy("--mode=limited", "--request-timeout=600")
        context = proxy.client_context()
        self.serve_crowd(TLS_CONNECTIONS,
                         lambda _: proxy.secure(proxy.tunnel("a.test", 443), "a.test", context),
                         "", port=443, tls=True)
        self.assert_small(proxy, TLS_CROWD_LIMIT_MB)
