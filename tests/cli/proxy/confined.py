"""Commands of 'permatrix sandbox' behind the proxy. The px.* guarantees cover what they may reach."""

from support import *

CONFIG = """
default_permissions = "p"
features.network_proxy = true
[permissions.p]
extends = ":workspace"
network = { enabled = true, domains = { "a.test" = "allow" } }
"""
LIMITED = "--config=permissions.p.network.mode=limited"


class Native(ProxyCase):
    backend = "native"

    def setUp(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory(dir=LAB)))
        self.home, self.workspace = root / "home", root / "workspace"
        (self.home / "rules").mkdir(parents=True)
        self.workspace.mkdir()
        (self.home / "config.toml").write_text(CONFIG)

    def start(self, script, *options):
        return self.enterContext(subprocess.Popen(
            [PERMATRIX, "sandbox", "--backend", self.backend, *options, "--", "sh", "-c", script],
            env={"PATH": "/usr/bin:/bin", "CODEX_HOME": self.home, "SSL_CERT_FILE": LAB / "ca.pem"},
            cwd=self.workspace, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE))

    def outputs(self, script, *options):
        return self.start(script, *options).communicate(timeout=PATIENCE_S)

    def test_when_the_proxy_dies_the_network_is_off(self):
        origin = self.origin()
        launcher = self.start("""curl -s a.test; echo; read go
            for way in "$http_proxy" "$ALL_PROXY" ""; do curl -s -m 20 -x "$way" 192.88.99.1; echo $?; done""")
        self.assertEqual(launcher.stdout.readline(), "ok\n")
        end_process(proxy_of(launcher.pid), signal.SIGKILL)
        self.assertEqual(launcher.communicate("\n")[0].split(), ["7", "7", "7"])
        self.assertEqual(origin.connections, 1)

    def test_the_proxy_and_its_certificate_go_with_a_killed_launcher(self):
        launcher = self.start("echo $SSL_CERT_FILE; read go", LIMITED)
        certificate = Path(launcher.stdout.readline().strip())
        self.assertTrue(certificate.exists())
        end_process(launcher.pid, signal.SIGKILL, awaited=proxy_of(launcher.pid))
        self.assertFalse(certificate.exists())

    def test_the_certificate_shows_through_a_denied_home_and_nothing_else_does(self):
        self.origin(port=443, tls=True)
        (self.home / "config.toml").write_text(f'{CONFIG}filesystem."{self.home}" = "deny"\n')
        output, errors = self.outputs('curl -sS https://a.test; cat "$CODEX_HOME/config.toml"', LIMITED)
        self.assertEqual(output, "ok", errors)

    def test_rules_count_and_a_block_is_logged(self):
        self.origin(address="0.0.0.0")
        (self.home / "rules/a.rules").write_text(
            'network_rule("a.test", "http", "forbidden")\nnetwork_rule("other.test", "http", "allow")')
        self.assertEqual(self.outputs("curl -fs a.test; curl -fs other.test"), (
            "ok", "permatrix-proxy: blocked host=a.test port=80 protocol=http method=GET reason=denied\n"))

    def test_nothing_runs_if_the_proxy_cannot_start(self):
        (self.home / "proxy").write_text("in the way")
        for option, cause in ((LIMITED, "cannot create its certificate"),
                              ('--config=permissions.p.network.domains={"a.test/x"="deny"}', "can match no host")):
            output, errors = self.outputs("echo ran", option)
            self.assertEqual(output, "")
            self.assertIn(cause, errors)

    def test_a_bad_pattern_is_named_by_its_line(self):
        (self.home / "config.toml").write_text(CONFIG.replace('"a.test"', '"https://a.test"'))
        self.assertIn("config.toml:6: network domain 'https://a.test'", self.outputs("true")[1])

    def test_socks_can_be_turned_off(self):
        output, _ = self.outputs("echo $ALL_PROXY; curl -sx socks5h://127.0.0.1:8081 a.test; echo $?",
                                 "--config=permissions.p.network.enable_socks5=false")
        self.assertEqual(output.split(), ["http://127.0.0.1:3128", "7"])


class Bubblewrap(Native):
    backend = "bwrap"
