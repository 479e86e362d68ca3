"""Limited mode: only reading methods, also inside TLS."""

import contextlib
import json

from support import *


class Limited(ProxyCase):
    def limited(self, **options):
        return self.proxy("--mode=limited", **options)

    def inside(self, proxy, request, host="a.test", port=443, method="GET"):
        peer = proxy.secure(proxy.tunnel(host, port), host)
        peer.sendall(request)
        return read_response(peer, method)

    def test_only_reading_methods_pass_plain_or_inside_tls(self):
        plain, secure, proxy = self.origin(), self.origin(port=443, tls=True), self.limited()
        for method in "POST", "PUT", "DELETE", "PATCH", "TRACE", "QUERY", "GETS":
            for response in (proxy.request("http://a.test/", method),
                             proxy.request("https://a.test/", method),
                             self.inside(proxy, f"{method} / HTTP/1.1\r\nHost: a.test\r\n\r\n".encode())):
                self.assertEqual(response.status, 403)
                self.assertEqual(response.getheader("x-proxy-error"), "blocked-by-method-policy")
                self.assertEqual(json.loads(response.body)["reason"], "method_not_allowed")
        overridden = proxy.request("http://a.test/", fields="X-HTTP-Method-Override: DELETE\r\n")
        self.assertEqual(overridden.status, 403)
        self.assertEqual((plain.connections, secure.connections), (0, 0))
        for method in "GET", "HEAD", "OPTIONS":
            self.assertEqual(proxy.request("http://a.test/", method).status, 200)
            request = f"{method} / HTTP/1.1\r\nHost: a.test\r\n\r\n".encode()
            self.assertEqual(self.inside(proxy, request, method=method).status, 200)
        self.assertEqual((len(plain.heard), len(secure.heard)), (3, 3))

    def test_a_later_request_inside_tls_is_judged_too(self):
        origin, proxy = self.origin(port=443, tls=True), self.limited()
        peer = proxy.secure(proxy.tunnel("a.test", 443), "a.test")
        peer.sendall(b"GET / HTTP/1.1\r\n\r\n" * 2 + b"POST / HTTP/1.1\r\n\r\n")
        self.assertRegex(read_all(peer), rb"(?s)^(HTTP/1.1 200 .*ok){2}HTTP/1.1 403 ")
        self.assertEqual((origin.connections, len(origin.heard)), (1, 2))

    def test_inside_tls_no_other_host_can_be_named(self):
        origin, proxy = self.origin(port=443, tls=True), self.limited()
        for request in (b"GET / HTTP/1.1\r\nHost: www.a.test\r\n\r\n",
                        b"GET https://www.a.test/ HTTP/1.1\r\n\r\n",
                        b"GET http://a.test:443/ HTTP/1.1\r\n\r\n",
                        b"CONNECT a.test:443 HTTP/1.1\r\n\r\n"):
            self.assertEqual(self.inside(proxy, request).status, 400)
        self.assertEqual(origin.connections, 0)

    def test_nothing_passes_uninspected(self):
        origin, proxy = self.origin(), self.limited()
        self.assertEqual(proxy.socks("a.test", 80)[0], 2)
        peer = proxy.tunnel("a.test", 80)
        peer.sendall(b"POST / HTTP/1.1\r\n\r\n")
        with contextlib.suppress(ConnectionResetError):
            read_all(peer)
        self.assertEqual(origin.connections, 0)
        proxy.request("http://a.test/", fields="Connection: Upgrade\r\nUpgrade: websocket\r\n")
        self.assertEqual(origin.heard, [b"GET / HTTP/1.1\r\nHost: a.test\r\nVia: 1.1 permatrix\r\n\r\n"])

    def test_socks_to_443_is_intercepted(self):
        origin, proxy = self.origin(port=443, tls=True), self.limited()
        for method, status in ("GET", 200), ("POST", 403):
            peer = proxy.secure(proxy.socks("a.test", 443)[1], "a.test")
            peer.sendall(f"{method} / HTTP/1.1\r\n\r\n".encode())
            self.assertEqual(read_response(peer).status, status)
        self.assertEqual(len(origin.heard), 1)

    def test_a_handshake_may_start_before_the_grant(self):
        proxy, incoming, outgoing = self.limited(), ssl.MemoryBIO(), ssl.MemoryBIO()
        session = proxy.client_context().wrap_bio(incoming, outgoing, server_hostname="a.test")
        self.assertRaises(ssl.SSLWantReadError, session.do_handshake)
        peer = proxy.open(b"CONNECT a.test:443 HTTP/1.1\r\n\r\n" + outgoing.read())
        read_head(peer)
        while not session.version():
            self.assertTrue(incoming.write(peer.recv(1 << 16)))
            with contextlib.suppress(ssl.SSLWantReadError):
                session.do_handshake()
        session.write(b"POST / HTTP/1.1\r\n\r\n")
        peer.sendall(outgoing.read())
        incoming.write(read_all(peer))
        self.assertRegex(session.read(), b"^HTTP/1.1 403 ")

    def test_the_origins_certificate_is_verified(self):
        origin = self.origin(port=443, tls=True, address="0.0.0.0")
        request, trusting = b"GET / HTTP/1.1\r\n\r\n", self.limited(allow=["*"])
        for proxy, host, cause in ((self.limited(trust=False), "a.test", b"local issuer"),
                                   (trusting, "other.test", b"hostname mismatch"),
                                   (trusting, "192.88.99.2", b"IP address mismatch")):
            response = self.inside(proxy, request, host)
            self.assertEqual(response.status, 502)
            self.assertIn(cause, response.body)
        self.assertEqual(origin.heard, [])
        for host in "a.test", "192.88.99.1":
            self.assertEqual(self.inside(trusting, request, host).body, b"ok")

    def test_only_the_certificate_is_written_and_it_goes_with_the_proxy(self):
        folder = LAB / "home/proxy"
        with self.subTest("while it runs"):
            proxy = self.limited()
            files = list(folder.iterdir())
            self.assertEqual(files, [Path(proxy.env["NODE_EXTRA_CA_CERTS"])])
            self.assertEqual(re.findall("BEGIN (.*)-----", files[0].read_text()), ["CERTIFICATE"])
        self.doCleanups()
        self.assertEqual(list(folder.iterdir()), [])
