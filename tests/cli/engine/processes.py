"""Commands as processes: arguments, sessions, floods, start failures, and leaving nothing behind."""

import fcntl
import os
import signal
import socket

from rig import ESCALATED, EngineTest, call, eventually, granular, shell

# The lock is free again only when the shell and its background child are both gone.
HOLD = "exec 9>lock; flock 9; sleep 600 & touch holding"
MODES = ("workspaceWrite", "dangerFullAccess")


def type_into(text, session_id=1, **more):
    return call("write_stdin", "w", session_id=session_id, chars=text, **more)


def with_limit(name, value):
    """The limit holds only in a user namespace of the engine's own."""
    return ["unshare", "--map-root-user", "sh", "-c", f'echo {value} >/proc/sys/user/{name} && exec "$@"', "-"]


class Processes(EngineTest):
    def wait_until_held(self):
        eventually((self.workspace / "holding").exists)
        (self.workspace / "holding").unlink()

    def lock_is_free(self):
        with (self.workspace / "lock").open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    def hold(self, mode):
        self.begin(shell(HOLD + "; wait"), mode=mode)
        self.wait_until_held()
        self.assertFalse(self.lock_is_free())

    def test_a_background_child_neither_delays_the_result_nor_survives(self):
        for mode in MODES:
            self.play(shell(HOLD), mode=mode)
            self.assert_told("exited with code 0")
            eventually(self.lock_is_free)

    def test_an_interrupt_kills_the_command(self):
        for mode in MODES:
            self.hold(mode)
            self.request("turn/interrupt", threadId=self.thread, turnId=self.turn)
            self.assertEqual(self.finish()["status"], "interrupted")
            eventually(self.lock_is_free)

    def test_closing_stdin_kills_the_command(self):
        self.hold("dangerFullAccess")
        self.engine.stdin.close()
        eventually(self.lock_is_free)

    def test_a_signal_kills_the_command_and_its_placeholders_go(self):
        self.hold("workspaceWrite")
        self.engine.send_signal(signal.SIGTERM)
        self.engine.wait()
        eventually(self.lock_is_free)
        self.assertEqual(os.listdir(self.workspace), ["lock"])

    def test_a_sandboxed_command_dies_with_a_killed_engine(self):
        self.hold("workspaceWrite")
        self.exit_status = -signal.SIGKILL
        self.engine.kill()
        eventually(self.lock_is_free)
        eventually(lambda: os.listdir(self.workspace) == ["lock"])

    def test_a_session_outlives_its_turn_but_not_its_thread(self):
        self.play(shell(HOLD + "; wait", yield_time_ms=0))
        self.assert_told("running with session ID 1")
        self.wait_until_held()
        self.assertFalse(self.lock_is_free())
        self.play(type_into("x"), type_into("x", session_id=2), thread=self.thread)
        self.assert_told("stdin is closed", "Unknown process id 2")
        self.request("thread/unsubscribe", threadId=self.thread)
        eventually(self.lock_is_free)

    def test_a_terminal_takes_input_and_control_characters(self):
        for mode in MODES:
            script = "read -r a; echo got-$a >/dev/tty; : >holding; exec sleep 600"
            self.play(shell(script, tty=True, yield_time_ms=0), type_into("it\n"), mode=mode)
            self.wait_until_held()
            self.play(type_into("\x03", yield_time_ms=30000), type_into(""), thread=self.thread, mode=mode)
            self.assert_told("exited with code 130", "Unknown process id")
            self.assertIn("got-it", "".join(self.model.told()))

    def test_a_session_that_ends_by_itself_completes_its_item_and_keeps_its_output(self):
        self.play(shell("until [ -e go ]; do sleep 0.01; done; echo late; exit 3", yield_time_ms=0))
        (self.workspace / "go").touch()
        self.assertEqual(self.notice("item/completed")["item"]["exitCode"], 3)
        self.play(type_into(""), thread=self.thread)
        self.assert_told("code 3\nOriginal token count: 2\nOutput:\nlate\n")

    def test_a_flood_keeps_both_ends_and_little_memory(self):
        self.play(shell("echo first; head -c 300M /dev/zero | tr '\\0' x; echo last", max_output_tokens=100))
        (told,) = self.model.told()
        self.assertRegex(told, r"Output:\nfirst\nx{194}\n\[314572411 bytes left out\]\nx{195}last\n$")
        self.assertLess(sum(len(p["delta"]) for p in self.notices("item/commandExecution/outputDelta")), 1200000)
        self.assertLess(self.peak_memory_kb(), 30000)

    def test_an_endless_flood_still_yields(self):
        self.play(shell("yes", yield_time_ms=0))
        self.assert_told("running with session ID")

    def test_a_client_that_stops_reading_loses_nothing(self):
        self.begin(shell("true", **ESCALATED), [shell("head -c 1M /dev/zero | tr '\\0' x", str(n)) for n in range(8)])
        yes = {"id": self.question()["id"], "result": {"decision": "accept"}}
        self.reading.clear()
        self.send(yes)
        eventually(lambda: len(self.model.requests) == 2)
        self.reading.set()
        self.finish()
        sizes = [len(p["item"].get("aggregatedOutput") or "") for p in self.notices("item/completed")]
        self.assertEqual(sizes.count(1 << 20), 8)

    def test_output_that_is_not_text_is_made_text(self):
        self.play(shell(r"printf 'a\0b\377c\303'; sleep 0.05; printf '\251'"))
        self.assert_told("a\ufffdb\ufffdcé")
        self.assertEqual("".join(p["delta"] for p in self.notices("item/commandExecution/outputDelta")), "a\ufffdb\ufffdcé")

    def test_a_command_inherits_no_descriptor_and_no_ignored_signal(self):
        for mode in MODES:
            self.play(shell("ls /proc/self/fd | xargs; grep -E 'Sig(Ign|Blk)' /proc/self/status; cat"), mode=mode)
            self.assert_told("0 1 2 3\nSigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n")

    def test_no_descriptor_is_left_open(self):
        work = [shell("true"), shell("true", tty=True), shell("true", workdir="absent"), shell("true", **ESCALATED)]
        counts = []
        for _ in range(2):
            self.play(*work, answers=["accept"])
            counts.append(len(os.listdir(f"/proc/{self.engine.pid}/fd")))
        self.assertEqual(counts[0], counts[1])

    def test_arguments_choose_the_folder_and_the_shell(self):
        (self.workspace / "sub").mkdir()
        (self.workspace / "sh").write_text("#!/bin/sh\necho impostor\n")
        (self.workspace / "sh").chmod(0o755)
        self.play(
            shell("pwd", workdir="sub", justification=None),
            shell("echo $0", shell=str(self.workspace / "sh")),
            shell("shopt -q login_shell", shell="bash", login=True),
            shell("shopt -q login_shell", shell="bash"),
        )
        self.assert_told(f"{self.workspace}/sub\n", "bin/sh\n", "code 0", "code 1")

    def test_bad_calls_are_refused_and_the_turn_goes_on(self):
        rows = [
            (call("exec_command"), "cmd must be a string"),
            (shell("touch a", tty="yes"), "tty must be"),
            (shell("touch a", yield_time_ms=-1), "yield_time_ms must be"),
            (shell("touch a", prefix_rule=[1]), "prefix_rule must be"),
            (shell("touch a", sandbox_permissions="all"), "all"),
            (shell("touch a", additional_permissions={"file_system": {"write": "/"}}), "list"),
            (shell("touch a\0; b"), "failed to parse"),
            ({**shell(""), "arguments": '{"cmd":"true","cmd":"touch a"}'}, "duplicate"),
            ({**shell(""), "arguments": {"cmd": "touch a"}}, "must be a string"),
            (call("shell", command=["touch", "a"]), "unsupported call: shell"),
            (call("request_permissions", permissions={}), "unsupported call"),
        ]
        self.play(*[item for item, _ in rows])
        self.assert_told(*[cause for _, cause in rows])
        self.assertEqual(os.listdir(self.workspace), [])

    def test_a_slow_denial_is_retried(self):
        self.play(shell("sleep 0.4; touch ../outside/a"), policy=granular(), answers=["accept"])
        self.assert_outside("a")

    def test_a_refused_connection_is_a_denial_only_if_there_was_one(self):
        connect = f": >/dev/tcp/127.0.0.1/{self.model.port}"
        self.play(shell(connect), policy=granular(), answers=["accept"])
        self.assert_told("code 0")
        self.assertIn(f"Sandbox denied: connect to 127.0.0.1:{self.model.port}", self.asked[-1]["reason"])
        self.play(shell("echo Connection refused; exit 1"), policy=granular())
        self.assert_told("code 1")

    def test_a_port_where_nothing_listens_outside_either_is_no_denial(self):
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            self.play(shell(f": >/dev/tcp/127.0.0.1/{unused.getsockname()[1]}"), policy=granular())
        self.assert_told("code 1")

    def test_under_bwrap_a_refused_connection_is_a_denial_only_with_its_words(self):
        self.start("--backend", "bwrap")
        connect = f": >/dev/tcp/127.0.0.1/{self.model.port}"
        self.play(shell(connect), policy=granular(), answers=["accept"])
        self.assert_told("code 0")
        self.play(shell("echo Connection refused; exit 1"), shell(f"{{ {connect}; }} 2>&-"), policy=granular())
        self.assert_told("code 1", "code 1")

    def test_the_model_is_told_each_denial_however_the_command_ends(self):
        told = "/outside/a: it is read-only here"
        self.play(shell("mkdir ../outside/a 2>&-; true"), policy=granular())
        self.assert_told(told)
        self.play(shell("mkdir ../outside/a 2>&-"), policy="never")
        self.assert_told(told)
        self.play(shell("mkdir ../outside/a 2>&-"), policy=granular(), answers=["decline"])
        self.assert_told(told)

    def test_a_sandbox_that_cannot_start_is_no_denial(self):
        self.start("--backend", "native", wrapper=with_limit("max_user_namespaces", 0))
        self.play(shell("touch ../outside/a"), policy="untrusted", answers=["accept"])
        self.assert_told("could not be started")
        self.assert_outside()
        self.play(shell("touch ../outside/b", **ESCALATED), answers=["accept"])
        self.assert_outside("b")

    def test_a_sandbox_that_fails_later_says_why(self):
        self.start("--backend", "bwrap")
        self.begin(shell(f"{HOLD}; wait"))
        self.wait_until_held()
        (self.workspace / ".codex").rmdir()
        self.finish()
        self.assert_told("The command was killed: ")

    def test_without_a_backend_a_restricted_command_asks_or_is_refused(self):
        self.start("--backend", "none")
        self.play(shell("touch ../outside/a"), policy="never")
        self.assert_told("Rejected")
        self.play(shell("touch ../outside/b"), shell("touch ../outside/c"), answers=["decline", "accept"])
        self.assertEqual(self.asked[1]["placement"], "unsandboxed")
        self.assert_outside("c")
