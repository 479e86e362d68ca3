"""HTTP through the proxy: what is refused, what is rewritten, and what streams."""

import queue
import struct

from support import *

POST = b"POST http://a.test/ HTTP/1.1\r\n"
VIA = b"Via: 1.1 permatrix\r\n"
RELAYED_OK = OK.replace(b"Content-Length", VIA + b"Content-Length")
MALFORMED = {
    "no method": b" http://a.test/ HTTP/1.1\r\n\r\n",
    "a method in lower case": b"head http://a.test/ HTTP/1.1\r\n\r\n",
    "a method past the limit": b"A" * 33 + b" http://a.test/ HTTP/1.1\r\n\r\n",
    "a host that is not ASCII": b"GET http://a.test\xc3\xa9/ HTTP/1.1\r\n\r\n",
    "a control character in the target": b"GET http://a.test/\xc3\x7f HTTP/1.1\r\n\r\n",
    "not HTTP": b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\r\n\r\n",
    "HTTP/0.9": b"GET http://a.test/\r\n\r\n",
    "HTTP/2": b"GET http://a.test/ HTTP/2.0\r\n\r\n",
    "no host in the target": b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n",
    "another scheme": b"GET ftp://a.test/ HTTP/1.1\r\n\r\n",
    "a user in the URL": b"GET http://other.test@a.test/ HTTP/1.1\r\n\r\n",
    "a fragment after the host": b"GET http://a.test#.other.test/ HTTP/1.1\r\n\r\n",
    "an escaped host": b"GET http://%61.test/ HTTP/1.1\r\n\r\n",
    "a port past 65535": b"GET http://a.test:65616/ HTTP/1.1\r\n\r\n",
    "another Host": b"GET http://a.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n",
    "another port in Host": b"GET http://a.test/ HTTP/1.1\r\nHost: a.test:81\r\n\r\n",
    "two Hosts": b"GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\nHost: a.test\r\n\r\n",
    "CONNECT with another Host": b"CONNECT a.test:80 HTTP/1.1\r\nHost: other.test:80\r\n\r\n",
    "CONNECT without a port": b"CONNECT a.test HTTP/1.1\r\n\r\n",
    "CONNECT with a body": b"CONNECT a.test:80 HTTP/1.1\r\nContent-Length: 1\r\n\r\nx",
    "two lengths": POST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx",
    "a list of lengths": POST + b"Content-Length: 1, 1\r\n\r\nx",
    "a signed length": POST + b"Content-Length: +1\r\n\r\nx",
    "an empty length": POST + b"Content-Length:\r\n\r\n",
    "a length past 64 bits": POST + b"Content-Length: 18446744073709551617\r\n\r\nx",
    "length and chunks": POST + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    "chunks and length": POST + b"Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n0\r\n\r\n",
    "an unknown coding": POST + b"Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
    "an empty coding": POST + b"Transfer-Encoding:\r\n\r\n",
    "chunks in HTTP/1.0": b"POST http://a.test/ HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    "a space before the colon": POST + b"Transfer-Encoding : chunked\r\n\r\n0\r\n\r\n",
    "a space in a name": POST + b"A B: c\r\n\r\n",
    "no name": POST + b": c\r\n\r\n",
    "a lone CR": POST + b"A: b\rxTransfer-Encoding: chunked\r\n\r\n",
    "a NUL": POST + b"A: b\0c\r\n\r\n",
    "a head past the limit": POST + b"A: " + b"x" * 66000 + b"\r\n\r\n",
    "a target past the limit": b"GET http://a.test/" + b"x" * 66000,
    "too many fields": POST + b"A: b\r\n" * 257 + b"\r\n",
}


def echo_exchange(origin, peer):
    """Hears a chunked request to its end."""
    origin.heard.append(read_head(peer) + read_until(peer, b"0\r\n\r\n"))
    peer.sendall(OK)


class Messages(ProxyCase):
    def test_malformed_and_ambiguous_requests_get_a_400(self):
        origin, proxy = self.origin(), self.proxy()
        for name, request in MALFORMED.items():
            with self.subTest(name):
                self.assertEqual(proxy.send(request).status, 400)
        self.assertEqual(origin.connections, 0)
        self.assertEqual(len(proxy.log().splitlines()), len(MALFORMED))
        self.assertEqual(proxy.send(POST + b"A: " + b"x" * 65000 + b"\r\n\r\n").body, b"ok")

    def test_a_malformed_body_gets_a_400_and_never_ends_at_the_origin(self):
        heard = queue.Queue()
        self.origin(lambda origin, peer: heard.put(read_all(peer)))
        proxy = self.proxy()
        for body in (b"zz\r\n", b"1\r\nxyz0\r\n\r\n", b"10000000000000001\r\n",
                     b"1;" + b"x" * 400000, b"0\r\nA: " + b"x" * 400000):
            response = proxy.send(POST + b"Transfer-Encoding: chunked\r\n\r\n" + body)
            self.assertEqual(response.status, 400, body[:30])
            self.assertNotIn(b"0\r\n\r\n", heard.get(timeout=PATIENCE_S))

    def test_hop_by_hop_fields_stop_here_both_ways(self):
        origin = self.canned(b"HTTP/1.1 200 Fine\r\nConnection: x-hop\r\nX-Hop: 1\r\nKeep-Alive: 5\r\n"
                             b"Set-Cookie: a\r\nSet-Cookie: b\r\nContent-Length: 0\r\n\r\n")
        peer = self.proxy().open(
            b"GET http://A.test?q HTTP/1.1\r\nHost: A.test\r\nProxy-Authorization: secret\r\n"
            b"Proxy-Connection: keep-alive\r\nConnection: X-Hop, host\r\nX-Hop: 1\r\nTE: trailers\r\n"
            b"Empty:\r\nX-Kept:  caf\xc3\xa9 \r\n\r\n")
        self.assertEqual(read_head(peer), b"HTTP/1.1 200 Fine\r\nSet-Cookie: a\r\nSet-Cookie: b\r\n"
                                          + VIA + b"Content-Length: 0\r\n\r\n")
        self.assertEqual(origin.heard, [b"GET /?q HTTP/1.1\r\nHost: A.test\r\nEmpty: \r\n"
                                        b"X-Kept: caf\xc3\xa9\r\n" + VIA + b"\r\n"])

    def test_a_folded_field_never_reaches_the_origin_folded(self):
        """RFC 9112 allows either: llhttp 8 unfolds it, and 9 refuses it."""
        origin = self.origin()
        response = self.proxy().send(b"GET http://a.test/ HTTP/1.1\r\nFolded: a\r\n b\r\n\r\n")
        unfolded = b"GET / HTTP/1.1\r\nHost: a.test\r\nFolded: a b\r\n" + VIA + b"\r\n"
        self.assertIn((response.status, origin.heard), [(200, [unfolded]), (400, [])])

    def test_via_follows_earlier_ones_and_names_the_version_received(self):
        origin = self.canned(b"HTTP/1.0 200 OK\r\nVia: 1.1 far\r\n\r\n")
        response = self.proxy().send(b"GET http://a.test/ HTTP/1.0\r\nVia: 1.1 near\r\n\r\n")
        self.assertIn(b"Via: 1.1 near\r\nVia: 1.0 permatrix\r\n", origin.heard[0])
        self.assertEqual(response.getheader("Via"), "1.1 far, 1.0 permatrix")

    def test_any_method_passes_and_a_target_is_escaped_to_ascii(self):
        origin, proxy = self.origin(), self.proxy()
        for method in b"QUERY", b"VERSION-CONTROL", b"CONNECTED", b"A" * 32:
            request = method + " http://a.test/é%20?q=é HTTP/1.1\r\n\r\n".encode()
            self.assertEqual(proxy.send(request).body, b"ok")
            self.assertEqual(origin.heard.pop().split(b"\r\n")[0], method + b" /%C3%A9%20?q=%C3%A9 HTTP/1.1")

    def test_chunks_are_framed_afresh(self):
        origin = self.origin(echo_exchange)
        request = POST + b"Transfer-Encoding: Chunked\r\n\r\n003;x=y\r\nabc\r\n0\r\nHost: x\r\n\r\n"
        self.assertEqual(self.proxy().send(request).body, b"ok")
        self.assertEqual(origin.heard, [b"POST / HTTP/1.1\r\nHost: a.test\r\n" + VIA +
                                        b"Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n"])

    def test_pipelined_requests_share_one_connection_to_the_origin(self):
        origin = self.origin()
        peer = self.proxy().open(b"GET http://a.test/ HTTP/1.1\r\n\r\n" * 200)
        self.assertEqual(read_exactly(peer, len(RELAYED_OK) * 200), RELAYED_OK * 200)
        self.assertEqual(origin.connections, 1)

    def test_an_origin_that_says_close_is_dialled_again(self):
        origin = self.canned(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok")
        peer = self.proxy().open(b"GET http://a.test/ HTTP/1.1\r\n\r\n" * 2)
        self.assertEqual(read_exactly(peer, len(RELAYED_OK) * 2), RELAYED_OK * 2)
        self.assertEqual(origin.connections, 2)

    def test_each_framing_of_a_response_reaches_both_versions(self):
        proxy = self.proxy()
        for response in (OK, b"HTTP/1.0 200 OK\r\n\r\nok", b"HTTP/1.1 200\r\nContent-Length: 2\r\n\r\nok",
                         b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\n\r\n"):
            url = b"GET http://a.test:%d/ " % self.canned(response, port=0).port
            self.assertEqual(proxy.send(url + b"HTTP/1.1\r\n\r\n").body, b"ok")
            self.assertRegex(read_all(proxy.open(url + b"HTTP/1.0\r\n\r\n")), b"close\r\n\r\nok$")

    def test_bodiless_responses_end_at_their_head(self):
        proxy = self.proxy()
        for method, head in ((b"HEAD", b"200 OK\r\nContent-Length: 9"), (b"HEAD", b"200 OK"),
                             (b"GET", b"304 Same\r\nContent-Length: 9"), (b"GET", b"204 None")):
            response = b"HTTP/1.1 " + head + b"\r\n\r\n"

            def script(origin, peer, response=response):
                while read_head(peer):
                    peer.sendall(response)

            origin = self.origin(script, port=0)
            peer = proxy.open(b"%s http://a.test:%d/ HTTP/1.1\r\n\r\n" % (method, origin.port) * 2)
            self.assertEqual((read_head(peer) + read_head(peer)).replace(VIA, b""), response * 2)
            self.assertEqual(origin.connections, 1)

    def test_a_bad_response_is_a_502(self):
        proxy = self.proxy()
        for response in (b"", b"hello\r\n\r\n", b"HTTP/1.1 101 Switching\r\n\r\n",
                         b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nxx",
                         b"HTTP/1.1 200 OK\r\nA: " + b"x" * 66000):
            origin = self.canned(response, port=0)
            self.assertEqual(proxy.request(f"http://a.test:{origin.port}/").status, 502)

    def test_a_cut_response_never_looks_whole(self):
        proxy = self.proxy()
        chunked = self.canned(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n", port=0)
        for origin in chunked, self.canned(OK[:-1], port=0):
            self.assertRaises(http.client.IncompleteRead, proxy.request, f"http://a.test:{origin.port}/")
        peer = proxy.open(b"GET http://a.test:%d/ HTTP/1.0\r\n\r\n" % chunked.port)
        self.assertRaises(ConnectionResetError, read_all, peer)

    def test_both_bodies_stream_after_100_continue(self):
        def script(origin, peer):
            read_head(peer)
            peer.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
            peer.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n" + peer.recv(1))
            peer.sendall(peer.recv(1))

        self.origin(script)
        peer = self.proxy().open(POST + b"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n")
        self.assertEqual(read_head(peer), b"HTTP/1.1 100 Continue\r\n" + VIA + b"\r\n")
        peer.sendall(b"a")
        read_head(peer)
        self.assertEqual(peer.recv(1), b"a")
        peer.sendall(b"b")
        self.assertEqual(peer.recv(1), b"b")

    def test_a_block_reaches_a_client_that_is_still_sending(self):
        request = b"POST http://other.test/ HTTP/1.1\r\nContent-Length: 8000000\r\n\r\n"
        self.assertEqual(self.proxy().send(request + bytes(8000000)).status, 403)

    def test_an_upgrade_becomes_a_tunnel(self):
        def script(origin, peer):
            origin.heard.append(read_head(peer))
            peer.sendall(b"HTTP/1.1 101 Go\r\nUpgrade: websocket\r\nConnection: upgrade\r\n\r\nfirst ")
            peer.sendall(read_all(peer))

        origin = self.origin(script)
        peer = self.proxy().open(
            b"GET http://a.test/ HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
        self.assertIn(b"Upgrade: websocket", read_head(peer))
        peer.sendall(b"\0second")
        peer.shutdown(socket.SHUT_WR)
        self.assertEqual(read_all(peer), b"first \0second")
        self.assertIn(b"Upgrade: websocket", origin.heard[0])

    def test_a_tunnel_keeps_early_bytes_and_half_closes(self):
        self.origin(lambda origin, peer: peer.sendall(read_all(peer).upper()))
        peer = self.proxy().open(b"CONNECT a.test:80 HTTP/1.0\r\n\r\nearly")
        peer.shutdown(socket.SHUT_WR)
        self.assertEqual(read_all(peer), b"HTTP/1.1 200 OK\r\n\r\nEARLY")

    def test_a_tunnel_passes_on_an_origins_reset(self):
        def script(origin, peer):
            peer.sendall(b"part")
            peer.recv(1)
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

        self.origin(script)
        proxy = self.proxy()
        for peer in proxy.tunnel("a.test", 80), proxy.socks("a.test", 80)[1]:
            self.assertEqual(read_exactly(peer, 4), b"part")
            peer.sendall(b"!")
            self.assertRaises(ConnectionResetError, read_all, peer)

    def test_a_tunnel_passes_on_a_reset_that_a_write_meets_first(self):
        listener = self.enterContext(socket.create_server(("192.88.99.1", 80)))
        proxy = self.proxy()
        client = proxy.tunnel("a.test", 80)
        origin, _ = listener.accept()
        os.kill(proxy.server_pid, signal.SIGSTOP)
        client.sendall(b"more")
        origin.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        origin.close()
        os.kill(proxy.server_pid, signal.SIGCONT)
        self.assertRaises(ConnectionResetError, read_all, client)

    def test_a_tunnel_passes_on_a_clients_reset(self):
        listener = self.enterContext(socket.create_server(("192.88.99.1", 80)))
        client = self.proxy().tunnel("a.test", 80)
        origin = self.enterContext(listener.accept()[0])
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.close()
        self.assertRaises(ConnectionResetError, read_all, origin)

    def test_slow_clients_time_out(self):
        self.origin(lambda origin, peer: read_all(peer))
        proxy = self.proxy("--request-timeout=1", "--idle-timeout=1")
        silent, socks = proxy.open(), proxy.open(b"\5", proxy.socks_port)
        body, tunnel = proxy.open(POST + b"Content-Length: 2\r\n\r\nx"), proxy.tunnel("a.test", 80)
        unanswered, trickle = proxy.open(b"GET http://a.test/ HTTP/1.1\r\n\r\n"), proxy.open(POST)
        while not select.select([trickle], [], [], 0.1)[0]:
            trickle.sendall(b"A")
        self.assertEqual([read_response(peer).status for peer in (trickle, body, unanswered)],
                         [408, 408, 502])
        self.assertEqual((read_all(silent), read_all(socks)), (b"", b""))
        self.assertRaises(ConnectionResetError, read_all, tunnel)

    def test_connections_are_capped_and_a_place_comes_free(self):
        self.origin()
        proxy = self.proxy("--max-connections=2")
        first, _ = proxy.tunnel("a.test", 80), proxy.tunnel("a.test", 80)
        self.assertEqual(proxy.send(b"").status, 503)
        first.shutdown(socket.SHUT_WR)
        read_all(first)
        self.assertEqual(proxy.request("http://a.test/").body, b"ok")
