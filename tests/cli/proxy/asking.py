"""The engine's questions about hosts, where the suite 'network' cannot see: wording, timing, clean-up."""

import sys

from support import *

sys.path.append(str(Path(__file__).parent.parent / "engine"))
from rig import EngineTest, call, eventually, shell

CONFIG = """
default_permissions = "p"
features.network_proxy = true
permissions.p = { extends = ":workspace", network = { enabled = true } }
"""


class Asking(EngineTest, ProxyCase):
    def ask_for(self, *calls):
        self.configure(CONFIG)
        self.server = self.origin()
        self.model.replies += calls
        self.thread = self.new_thread()
        go = [{"type": "text", "text": "go"}]
        self.turn = self.request("turn/start", threadId=self.thread, input=go)["turn"]["id"]
        return self.question()

    def accept(self, question):
        self.send({"id": question["id"], "result": {"decision": "accept"}})

    def tearDown(self):
        self.assertRaises(subprocess.CalledProcessError, proxy_of, self.engine.pid)

    def test_the_request_is_in_codexs_format(self):
        question = self.ask_for(shell('curl -sx "$ALL_PROXY" other.test'))
        params = question["params"]
        self.assertEqual(question["method"], "item/commandExecution/requestApproval")
        self.assertEqual(params["networkApprovalContext"], {"host": "other.test", "protocol": "socks5Tcp"})
        self.assertEqual(params["proposedNetworkPolicyAmendments"],
                         [{"host": "other.test", "action": action} for action in ("allow", "deny")])
        self.assertRegex(params["itemId"], "^network#local#socks5-tcp#other.test#80#")
        self.assertEqual(self.server.connections, 0)
        self.accept(question)
        self.finish()
        self.assert_told("Output:\nok")

    def test_waiting_connections_share_a_question_which_outlasts_the_yield(self):
        """The files order the calls, so that the last wait, of 250 ms, starts with the question open."""
        script = r"""until [ -e go ]; do sleep 0.01; done
        for fd in 3 4 5; do
            eval "exec $fd<>/dev/tcp/127.0.0.1/3128"; printf 'GET http://other.test/ HTTP/1.0\r\n\r\n' >&$fd
        done; read -r; sleep 0.5; touch late; cat <&3; cat <&4; cat <&5; touch served"""
        question = self.ask_for(shell(script, shell="bash", tty=True, yield_time_ms=0),
                                shell("touch go; until [ -e asked ]; do sleep 0.01; done", "d"),
                                call("write_stdin", "w", session_id=1, chars="\n", yield_time_ms=0),
                                shell("until [ -e served ]; do sleep 0.01; done", "e"))
        (self.workspace / "asked").touch()
        eventually((self.workspace / "late").exists)
        self.assertEqual(len(self.model.requests), 3)
        self.accept(question)
        self.finish()
        self.assertEqual(self.server.connections, 3)

    def test_a_question_is_withdrawn_when_its_command_ends(self):
        question = self.ask_for(shell("curl -s other.test & until [ -e go ]; do sleep 0.01; done"))
        (self.workspace / "go").touch()
        self.assertEqual(self.notice("serverRequest/resolved")["requestId"], question["id"])
        self.accept(question)
        self.finish()
        self.assertEqual(self.server.connections, 0)

    def test_an_interrupt_ends_the_question_and_the_command(self):
        self.ask_for(shell("curl -s other.test"))
        self.request("turn/interrupt", threadId=self.thread, turnId=self.turn)
        self.assertEqual(self.finish()["status"], "interrupted")
        self.assertEqual(self.server.connections, 0)

    def test_a_proxy_that_dies_is_reported(self):
        question = self.ask_for(shell("curl -s other.test; curl -s other.test; echo $?; until [ -e go ]; do sleep 0.01; done"))
        end_process(proxy_of(self.engine.pid), signal.SIGKILL)
        self.assertIn("proxy has ended", self.notice("warning")["message"])
        self.accept(question)
        (self.workspace / "go").touch()
        self.finish()
        self.assert_told("Output:\n7")
