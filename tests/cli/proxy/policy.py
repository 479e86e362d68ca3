"""Who gets through, by each of the three ways in, and what the others are told."""

import json

from support import *


class Policy(ProxyCase):
    def assert_passes(self, proxy, host, origin):
        before = len(origin.heard)
        self.assertEqual(proxy.request(f"http://{host}/").body, b"ok")
        code, socks = proxy.socks(host, 80)
        self.assertEqual(code, 0)
        for peer in proxy.tunnel(host, 80), socks:
            peer.sendall(b"GET / HTTP/1.1\r\n\r\n")
            self.assertEqual(read_response(peer).body, b"ok")
        self.assertEqual(len(origin.heard), before + 3)

    def assert_blocked(self, proxy, host, reason, header="blocked-by-allowlist"):
        lines = len(proxy.log().splitlines())
        plain = proxy.request(f"http://{host}/secret")
        self.assertEqual(json.loads(plain.body)["reason"], reason, host)
        connect = proxy.request(f"{host}:80", "CONNECT")
        self.assertEqual(connect.getheader("content-type"), "text/plain")
        for response in plain, connect:
            self.assertEqual((response.status, response.getheader("x-proxy-error")), (403, header))
        self.assertEqual(proxy.socks(host, 80)[0], 2)
        logged = proxy.log().splitlines()[lines:]
        self.assertEqual([line.split()[-1] for line in logged], [f"reason={reason}"] * 3)
        self.assertNotIn("secret", proxy.log())

    def test_deny_wins_and_the_unlisted_are_blocked(self):
        origin, proxy = self.origin(), self.proxy("--deny=bad.a.test")
        for spelling in "bad.a.test", "BAD.a.Test.":
            self.assert_blocked(proxy, spelling, "denied", "blocked-by-denylist")
        for host in "other.test", "192.88.99.1":
            self.assert_blocked(proxy, host, "not_allowed")
        self.assertEqual(origin.connections, 0)
        self.assert_passes(proxy, "www.a.test", origin)

    def test_an_empty_allow_list_blocks_everything(self):
        self.assert_blocked(self.proxy(allow=[]), "a.test", "not_allowed")

    def test_a_block_has_the_documented_members(self):
        response = self.proxy().request("http://other.test:81/")
        self.assertEqual(response.getheader("content-type"), "application/json")
        body = json.loads(response.body)
        self.assertTrue(body.pop("message"))
        self.assertEqual(body, {
            "status": "blocked", "host": "other.test", "reason": "not_allowed", "decision": "deny",
            "source": "baseline_policy", "protocol": "http", "port": 81})

    def test_loopback_is_blocked_in_any_spelling_even_under_a_star(self):
        origin, proxy = self.origin(address="0.0.0.0"), self.proxy(allow=["*", "inward.a.test"])
        for host in ("localhost", "LOCALHOST.", "127.0.0.1", "127.1", "2130706433", "0x7f.1",
                     "0177.0.0.1", "[::1]", "[::ffff:127.0.0.1]", "inward.a.test", "mixed.a.test"):
            self.assert_blocked(proxy, host, "not_allowed_local")
        self.assertEqual(proxy.socks(b"\1\x7f\0\0\1", 80)[0], 2)
        self.assertEqual(proxy.socks(b"\4" + bytes(10) + b"\xff\xff\x7f\0\0\1", 80)[0], 2)
        self.assertEqual(origin.connections, 0)
        self.assert_passes(proxy, "192.88.99.1", origin)

    def test_loopback_passes_by_an_exact_entry(self):
        origin = self.origin(address="127.0.0.1")
        proxy = self.proxy(allow=["localhost", "127.0.0.1"])
        self.assert_passes(proxy, "localhost", origin)
        self.assert_passes(proxy, "127.1", origin)

    def test_a_denied_address_is_denied_behind_a_name(self):
        origin, proxy = self.origin(address="0.0.0.0"), self.proxy("--deny=192.88.99.2")
        self.assert_blocked(proxy, "elsewhere.a.test", "denied", "blocked-by-denylist")
        self.assert_passes(proxy, "a.test", origin)

    def test_each_request_of_a_connection_is_judged(self):
        origin, proxy = self.origin(), self.proxy()
        peer = proxy.open(b"GET http://a.test/ HTTP/1.1\r\n\r\nGET http://other.test/ HTTP/1.1\r\n\r\n")
        self.assertRegex(read_all(peer), rb"(?s)^HTTP/1.1 200 .*okHTTP/1.1 403 ")
        self.assertEqual(len(origin.heard), 1)

    def name_server(self):
        server = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        server.bind(("127.0.0.1", 53))
        return server

    def test_only_an_allowed_name_is_looked_up_and_a_silent_lookup_blocks(self):
        server, proxy = self.name_server(), self.proxy()
        self.assert_blocked(proxy, "leak.unlisted.test", "not_allowed")
        self.assertIn(b"not_allowed_local", proxy.request("http://silent.a.test/").body)
        self.assertIn(b"silent", server.recv(512))

    def test_the_address_that_was_judged_is_the_one_connected_to(self):
        server, proxy = self.name_server(), self.proxy()
        outward, inward = self.origin(), self.origin(address="127.0.0.1")
        answers = [bytes([192, 88, 99, 1])]

        def rebind():
            while (query := server.recvfrom(512))[0]:
                question, record = query[0][12:], b""
                if question.endswith(b"\0\1\0\1"):
                    address = answers.pop() if answers else bytes([127, 0, 0, 1])
                    record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + address
                counts = bytes([0, 1, 0, bool(record), 0, 0, 0, 0])
                server.sendto(query[0][:2] + b"\x81\x80" + counts + question + record, query[1])

        threading.Thread(target=rebind, daemon=True).start()
        self.addCleanup(server.sendto, b"", ("127.0.0.1", 53))
        self.assertEqual(proxy.request("http://rebind.a.test/").body, b"ok")
        self.assertEqual(socket.gethostbyname("rebind.a.test"), "127.0.0.1")
        self.assertEqual((outward.connections, inward.connections), (1, 0))

    def test_the_next_address_is_tried_and_then_it_is_a_502(self):
        proxy = self.proxy()
        for address in "192.88.99.1", "192.88.99.2":
            origin = self.origin(address=address, port=0)
            self.assertEqual(proxy.request(f"http://second.a.test:{origin.port}/").body, b"ok")
        self.assertEqual(proxy.request("http://a.test:81/").status, 502)
        self.assertEqual(proxy.request("a.test:81", "CONNECT").status, 502)
        self.assertEqual(proxy.socks("a.test", 81)[0], 4)

    def test_socks_takes_only_connect_without_authentication(self):
        proxy = self.proxy()
        self.assertEqual([proxy.socks("a.test", 80, command)[0] for command in (2, 3)], [7, 7])
        self.assertEqual(proxy.socks(b"\x09", 80)[0], 8)
        for name in "", "a.test\0.other.test", "a.test\nx":
            self.assertEqual(proxy.socks(name, 80)[0], 1)
        self.assertEqual(read_all(proxy.open(b"\5\1\2", proxy.socks_port)), b"\5\xff")

    def test_the_profile_and_the_rules_feed_the_lists(self):
        home = Path(self.enterContext(tempfile.TemporaryDirectory(dir=LAB)))
        (home / "rules").mkdir()
        (home / "rules/net.rules").write_text(
            'network_rule("other.test", "https", "allow")\n'
            'network_rule("www.a.test", "http", "forbidden")\n'
            'network_rule("bad.a.test", "http", "allow")\n')
        (home / "config.toml").write_text(
            'default_permissions = "p"\n[permissions.p.network]\nenabled = true\n'
            'domains = { "**.a.test" = "allow", "bad.a.test" = "deny" }\n')
        self.addCleanup(os.environ.update, CODEX_HOME=os.environ["CODEX_HOME"])
        os.environ["CODEX_HOME"] = str(home)
        origin, proxy = self.origin(), self.proxy(allow=["bad.a.test"])
        for host in "a.test", "other.test":
            self.assert_passes(proxy, host, origin)
        for host in "www.a.test", "bad.a.test":
            self.assert_blocked(proxy, host, "denied", "blocked-by-denylist")

    def test_when_the_server_dies_nothing_listens(self):
        proxy = self.proxy()
        proxy.expected_status = 1
        os.kill(proxy.server_pid, signal.SIGKILL)
        proxy.process.wait()
        self.assertRaises(ConnectionRefusedError, proxy.open)
