"""The protocol's edges: bad input, several threads, interrupts, and changes to the files."""

import json
import subprocess

from rig import ESCALATED, EngineTest, eventually, message, shell

HELLO = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "0"}}}


class Protocol(EngineTest):
    def test_bad_lines_are_refused_and_the_server_goes_on(self):
        self.start()
        for line, code, cause in [
            (b"hello", -32700, "not JSON"),
            (b'{"id":1,"method":"\xff"}', -32700, "not JSON"),
            (b'{"id":1,"id":2,"method":"x"}', -32700, "duplicate"),
            (b"[" * 100000, -32700, "depth"),
            (b"\0", -32700, "not JSON"),
            (b"[]", -32600, "an object"),
            (b'{"id":{},"method":"x"}', -32600, "id must"),
            (b'{"id":1,"method":7}', -32600, "method must"),
            (b'{"id":1,"method":"thread/start","params":[]}', -32600, "params must"),
            (b'{"id":1,"method":"thread/fork"}', -32601, "thread/fork"),
            (b"x" * (9 << 20), -32600, "longer than"),
        ]:
            with self.subTest(line[:40]):
                self.send(line + b"\n")
                error = self.response()["error"]
                self.assertEqual(error["code"], code)
                self.assertIn(cause, error["message"])
        self.assertEqual(self.play()["status"], "completed")

    def test_what_needs_no_answer_gets_none(self):
        self.start()
        self.send(b'\n \r\n{"method":"initialized"}\n{"id":9,"result":{}}\n{"id":"last","method":"hooks/list"}\n')
        self.assertEqual(self.response()["id"], "last")

    def test_a_saved_file_serves_as_input(self):
        script = self.root / "requests"
        script.write_bytes(b"\xef\xbb\xbf" + json.dumps(HELLO).encode() + b'\r\n\r\n{"id":2,"method":"hooks/list"}')
        with script.open() as stdin, self.launch(stdin=stdin) as engine:
            responses = [json.loads(line) for line in engine.stdout]
        self.assertEqual([(r["id"], "result" in r) for r in responses], [(1, True), (2, True)])
        self.assertEqual(engine.returncode, 0)

    def test_initialize_comes_first_and_once(self):
        self.start(initialize=False)
        self.assertIn("Not initialized", self.refusal("thread/start"))
        self.assertIn("clientInfo", self.refusal("initialize"))
        self.request("initialize", **HELLO["params"])
        self.assertIn("Already", self.refusal("initialize", **HELLO["params"]))
        policy = {"granular": {"sandbox_approval": True, "rules": True, "mcp_elicitations": True}}
        self.assertIn("experimentalApi", self.refusal("thread/start", approvalPolicy=policy))

    def test_bad_parameters_start_nothing(self):
        thread = self.new_thread()
        go = [{"type": "text", "text": "go"}]
        self.assertIn("sometimes", self.refusal("thread/start", approvalPolicy="sometimes"))
        self.assertIn("environments", self.refusal("thread/start", environments=[]))
        self.assertIn("not found", self.refusal("turn/start", threadId="x", input=go))
        self.assertIn("input", self.refusal("turn/start", threadId=thread))
        self.assertIn("input[0]", self.refusal("turn/start", threadId=thread, input=[{"type": "image"}]))
        self.assertIn("sandboxPolicy", self.refusal("turn/start", threadId=thread, input=go, sandboxPolicy={"type": "loose"}))
        self.assertIn("turnId", self.refusal("turn/interrupt", threadId=thread, turnId="x"))
        self.assertEqual(self.model.requests, [])

    def test_a_turn_is_told_in_order(self):
        self.play(shell("echo hi", **ESCALATED), message("bye"), answers=["accept"])
        methods = [(m["method"], m["params"].get("item", {}).get("type")) for m in self.seen if "method" in m]
        self.assertEqual(
            methods,
            [
                ("thread/started", None),
                ("turn/started", None),
                ("item/started", "userMessage"),
                ("item/completed", "userMessage"),
                ("item/started", "commandExecution"),
                ("item/commandExecution/requestApproval", None),
                ("serverRequest/resolved", None),
                ("item/commandExecution/outputDelta", None),
                ("item/completed", "commandExecution"),
                ("item/started", "agentMessage"),
                ("item/completed", "agentMessage"),
                ("turn/completed", None),
            ],
        )
        item = self.notices("item/completed")[1]["item"]
        self.assertEqual((item["status"], item["exitCode"], item["aggregatedOutput"]), ("completed", 0, "hi\n"))

    def test_notifications_can_be_declined(self):
        self.start(optOutNotificationMethods=["item/started"])
        self.play()
        self.assertEqual((len(self.notices("item/started")), len(self.notices("item/completed"))), (0, 2))

    def test_each_answer_reaches_its_own_thread(self):
        questions = []
        for name in "abc":
            self.begin(shell(f"touch ../outside/{name}", **ESCALATED))
            questions.append(self.question())
        self.assertIn("in progress", self.refusal("turn/start", threadId=self.thread, input=[]))
        for question, decision in zip(reversed(questions), ["accept", "decline", "accept"]):
            self.send({"id": question["id"], "result": {"decision": decision}})
            self.assertEqual(self.notice("turn/completed")["threadId"], question["params"]["threadId"])
        self.assert_outside("a", "c")

    def test_an_interrupt_withdraws_the_question_and_beats_a_yes(self):
        self.begin([shell("touch ../outside/a", "a", **ESCALATED), shell("touch b", "b")])
        yes = {"id": self.question()["id"], "result": {"decision": "accept"}}
        stop = {"id": 5, "method": "turn/interrupt", "params": {"threadId": self.thread, "turnId": self.turn}}
        self.send(f"{json.dumps(yes)}\n{json.dumps(stop)}\n".encode())
        self.assertEqual(self.notice("turn/completed")["turn"]["status"], "interrupted")
        self.send(yes)
        self.assertEqual(self.play(thread=self.thread)["status"], "completed")
        self.assert_told("interrupted")
        self.assert_outside()
        self.assertFalse((self.workspace / "b").exists())

    def test_an_interrupt_ends_a_wait_for_the_model(self):
        self.begin(b"")
        eventually(lambda: self.model.requests)
        self.request("turn/interrupt", threadId=self.thread, turnId=self.turn)
        self.assertEqual(self.finish()["status"], "interrupted")

    def test_unsubscribing_ends_the_thread(self):
        self.begin(shell("true", **ESCALATED))
        self.question()
        self.assertEqual(self.request("thread/unsubscribe", threadId=self.thread), {"status": "unsubscribed"})
        self.assertEqual(self.finish()["status"], "interrupted")
        self.assertEqual(self.request("thread/unsubscribe", threadId=self.thread), {"status": "notLoaded"})

    def test_open_threads_are_limited(self):
        self.start(optOutNotificationMethods=["thread/started"])
        self.send(b'{"id":1,"method":"thread/start"}\n' * 4096)
        threads = [self.response()["result"]["thread"]["id"] for _ in range(4096)]
        self.assertIn("thread/unsubscribe", self.refusal("thread/start"))
        self.request("thread/unsubscribe", threadId=threads[0])
        self.new_thread()

    def test_rules_are_read_when_a_thread_starts(self):
        earlier = self.new_thread()
        rules = self.home / "rules/a.rules"
        rules.write_text('prefix_rule(pattern=["echo"], decision="forbidden")\n')
        self.play(shell("echo a"), thread=earlier)
        self.assert_told("exited with code 0")
        self.play(shell("echo a"))
        self.assert_told("policy forbids")
        rules.write_text('\nprefix_rule(pattern=["echo"], decision="ask")\n')
        self.assertIn(f"{rules}:2: ", self.refusal("thread/start"))

    def test_a_broken_file_stops_the_start(self):
        for name, text in [("rules/a.rules", "\nprefix_rule(]\n"), ("config.toml", "\napproval_policy = 7\n")]:
            (self.home / name).write_text(text)
            with self.launch(stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as engine:
                self.assertIn(f"{self.home / name}:2: ", engine.stderr.read().decode())
            self.assertEqual(engine.returncode, 2)
