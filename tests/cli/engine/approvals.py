"""What the black-box suites cannot see of approvals: their wording, scope and failures."""

import json

from rig import ESCALATED, EngineTest, call, eventually, granular, message, shell, status

TOUCH = shell("touch ../outside/a", **ESCALATED)
ALLOW, DENY = message('{"outcome":"allow"}'), message('{"outcome":"deny"}')
GUARDIAN = {"approvalsReviewer": "auto_review"}


def amendment(*prefix):
    return {"decision": {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": list(prefix)}}}


class Answers(EngineTest):
    def test_a_request_says_where_the_command_may_run(self):
        for policy, item, placement, may_retry, words in [
            ("on-request", TOUCH, "unsandboxed", False, "without a sandbox"),
            ("on-request", shell("rm -f absent"), "sandbox", False, "inside the sandbox"),
            ("untrusted", shell("true"), "sandbox", True, "again without a sandbox"),
            (granular(), shell("touch ../outside/a"), "unsandboxed", False, "retry without sandbox"),
        ]:
            self.play(item, policy=policy, answers=["decline"])
            self.assertEqual((self.asked[0]["placement"], self.asked[0]["mayRetryUnsandboxed"]), (placement, may_retry))
            self.assertIn(words, self.asked[0]["reason"])

    def test_only_a_well_formed_yes_runs_the_command(self):
        for response in [
            {"error": {"code": 1, "message": "no"}},
            {"error": {"code": 1, "message": "no"}, "result": {"decision": "accept"}},
            {},
            {"result": "accept"},
            {"result": {"decision": "Accept"}},
            {"result": {"decision": True}},
            {"result": amendment()},
            {"result": amendment("touch", 1)},
            {"result": {"decision": {"applyNetworkPolicyAmendment": {"network_policy_amendment": {"action": "allow"}}}}},
        ]:
            self.begin(TOUCH)
            self.send({"id": self.question()["id"], **response})
            self.finish()
            self.assert_told("approval request failed")
        self.assert_outside()
        self.play(TOUCH, answers=["accept"])
        self.assert_outside("a")

    def test_a_yes_for_the_sandbox_does_not_cover_running_without_it(self):
        removal = shell("rm -f absent")
        self.play(removal, shell("rm  -f 'absent'"), answers=["acceptForSession"])
        self.play(removal, thread=self.thread, mode="dangerFullAccess", answers=["decline"])

    def test_neither_a_command_nor_an_unasked_patch_plants_a_rule(self):
        self.workspace = self.root
        patch = "*** Begin Patch\n*** Add File: home/rules/a.rules\n+x\n*** End Patch"
        self.play(shell("touch made home/rules/b.rules"), policy="never")
        self.play(shell(f"apply_patch <<'END'\n{patch}\nEND"), answers=["decline"])
        self.assertTrue((self.root / "made").exists())
        self.assertEqual(list((self.home / "rules").iterdir()), [])

    def test_a_banned_amendment_runs_once_and_is_reported(self):
        self.play(TOUCH, answers=[amendment("bash")])
        self.assert_outside("a")
        self.assertIn("not saved", self.notices("warning")[0]["message"])
        self.assertEqual(list((self.home / "rules").iterdir()), [])

    def test_input_asks_once_the_sandbox_has_become_narrower(self):
        typing = call("write_stdin", session_id=1, chars="x\n")
        self.play(shell("cat", tty=True, yield_time_ms=0), typing)
        self.play(typing, thread=self.thread, mode="readOnly", answers=["decline"])
        self.assert_told("write_stdin rejected")


class Grants(EngineTest):
    def setUp(self):
        super().setUp()
        self.configure("features = { request_permissions_tool = true, exec_permission_approvals = true }")
        self.wish = call("request_permissions", permissions={"file_system": {"write": ["../outside"]}})
        self.given = {"permissions": {"fileSystem": {"write": [str(self.outside)]}}}

    def test_a_grant_lasts_for_its_scope(self):
        for scope, expected in [("turn", "code 1"), ("session", "code 0")]:
            self.play(self.wish, shell("touch ../outside/a"), answers=[{**self.given, "scope": scope}])
            self.assert_told("code 0")
            self.play(shell("touch ../outside/a"), thread=self.thread)
            self.assert_told(expected)

    def test_the_client_cannot_grant_more_than_was_asked_for(self):
        more = {"permissions": {"network": {"enabled": True}, "fileSystem": {"write": [str(self.root)]}}}
        self.play(self.wish, shell("touch ../a"), answers=[more])
        self.assert_told('{"network":null,"file_system":null}', "code 1")

    def test_a_policy_that_cannot_ask_grants_nothing(self):
        for policy in ("never", granular(sandbox_approval=False)):
            self.play(self.wish, shell("touch ../outside/a"), policy=policy)
        self.assert_outside()
        self.play(self.wish, policy=granular(request_permissions=True), answers=[self.given])

    def test_only_what_is_granted_goes_unasked(self):
        def widened(path):
            wanted = {"file_system": {"write": [path]}}
            return shell("true", sandbox_permissions="with_additional_permissions", additional_permissions=wanted)

        self.play(self.wish, widened("../outside"), widened("../outside/.git"), widened(".."),
                  answers=[self.given, "decline", "decline"])
        self.assert_told("code 0", "rejected by user", "rejected by user")

    def test_the_question_shows_where_a_symlink_leads(self):
        (self.workspace / "link").symlink_to(self.outside)
        self.play(call("request_permissions", permissions={"file_system": {"write": ["link"]}}), answers=[{}])
        self.assertEqual(self.asked[0]["permissions"]["fileSystem"]["write"], [str(self.outside)])

    def test_a_granted_path_cannot_be_turned_into_a_link(self):
        wish = call("request_permissions", permissions={"file_system": {"write": ["../later"]}})
        given = {"permissions": {"fileSystem": {"write": [str(self.root / "later")]}}, "scope": "session"}
        self.play(wish, answers=[given])
        (self.root / "later").symlink_to(self.outside)
        self.play(shell("touch ../later/a"), thread=self.thread)
        self.assert_told("code 1")
        self.assert_outside()

    def test_strict_review_sends_every_command_of_the_turn_to_guardian(self):
        self.model.reviews += [DENY, ALLOW]
        self.play(self.wish, shell("true"), shell("true"), answers=[{**self.given, "strictAutoReview": True}])
        self.assert_told("unacceptable risk", "code 0")
        self.play(shell("true"), thread=self.thread)
        self.assertEqual(len(self.model.review_requests), 2)

    def test_a_request_through_a_dangling_link_shows_where_it_leads(self):
        (self.workspace / "door").symlink_to("../outside/later")
        wish = call("request_permissions", permissions={"file_system": {"write": ["door"]}})
        self.play(wish, answers=["decline"], config={"features": {"request_permissions_tool": True}})
        self.assertEqual(self.asked[0]["permissions"]["fileSystem"]["write"], [str(self.outside / "later")])


class Hooks(EngineTest):
    def install(self, event, *scripts, trusted=True, timeout=600):
        hooks = ", ".join(f'{{ type = "command", command = {json.dumps(s)}, timeout = {timeout} }}' for s in scripts)
        text = f"[[hooks.{event}]]\nhooks = [{hooks}]\n"
        self.configure(text)
        self.start()
        for hook in self.request("hooks/list", cwds=[str(self.workspace)])["data"][0]["hooks"] * trusted:
            text += f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
        self.configure(text)

    def test_an_untrusted_hook_is_reported_and_does_not_run(self):
        self.install("PermissionRequest", "touch ran", trusted=False)
        self.play(TOUCH, answers=["decline"])
        self.assertIn("trust", self.notices("configWarning")[0]["summary"])
        self.assertFalse((self.workspace / "ran").exists())

    def test_a_hook_is_told_where_the_command_may_run_and_any_denial_wins(self):
        allow = '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'
        self.install("PermissionRequest", "cat >input", "echo why >&2; exit 2", f"echo '{allow}'")
        self.play(TOUCH)
        self.assert_told("why")
        self.assert_outside()
        self.assertEqual(json.loads((self.workspace / "input").read_text())["tool_input"]["placement"], "unsandboxed")

    def test_a_hook_that_reads_nothing_and_never_ends_times_out(self):
        self.install("PermissionRequest", "sleep 600", timeout=1)
        self.play(shell("true " + "a" * 100000, **ESCALATED), answers=["decline"])
        self.assertEqual(self.notices("hook/completed")[0]["run"]["status"], "failed")

    def test_an_interrupt_during_a_hook_runs_nothing(self):
        self.install("PreToolUse", "touch waiting; sleep 600")
        self.begin(shell("touch ran"))
        eventually((self.workspace / "waiting").exists)
        self.request("turn/interrupt", threadId=self.thread, turnId=self.turn)
        self.assertEqual(self.finish()["status"], "interrupted")
        self.assertFalse((self.workspace / "ran").exists())

    def test_a_rewritten_command_is_the_one_that_is_judged(self):
        said = {"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": {"command": "rm -f x"}}
        self.install("PreToolUse", f"echo '{json.dumps({'hookSpecificOutput': said})}'")
        self.play(shell("true"), answers=["decline"])
        self.assertIn("rm -f x", self.asked[0]["command"])

    def test_a_rewrite_of_a_call_that_has_no_command_blocks_it(self):
        said = {"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": {"command": "true"}}
        self.install("PreToolUse", f"echo '{json.dumps({'hookSpecificOutput': said})}'")
        wish = call("request_permissions", permissions={"network": {"enabled": True}})
        self.play(wish, config={"features": {"request_permissions_tool": True}})
        self.assert_told("this call cannot be rewritten")
        self.assertEqual(self.asked, [])


class Guardian(EngineTest):
    def test_a_passing_fault_is_retried_and_a_lasting_one_fails_closed(self):
        self.model.reviews += [status(400)]
        self.play(TOUCH, **GUARDIAN)
        self.assert_told("Automatic approval review failed")
        self.assert_outside()
        self.model.reviews += [status(429), ALLOW]
        self.play(TOUCH, **GUARDIAN)
        self.assert_outside("a")
        self.assertEqual(len(self.model.review_requests), 3)

    def test_the_reviewer_sees_the_whole_action(self):
        self.model.reviews += [DENY]
        script = "true " + "a" * 50000 + "; touch hidden"
        self.play(shell(script, **ESCALATED), **GUARDIAN)
        text = self.model.review_requests[0][1]["input"][-1]["content"][0]["text"]
        action = json.loads(text.splitlines()[-1])
        self.assertEqual((action["command"][2], action["placement"]), (script, "unsandboxed"))

    def test_an_action_too_large_to_review_goes_to_the_user(self):
        self.play(shell("true", **{**ESCALATED, "justification": "a" * 600000}), answers=["decline"], **GUARDIAN)
        self.assertEqual(self.model.review_requests, [])

    def test_an_interrupt_aborts_a_review(self):
        self.model.reviews += [b""]
        self.begin(TOUCH, **GUARDIAN)
        self.notice("item/autoApprovalReview/started")
        self.request("turn/interrupt", threadId=self.thread, turnId=self.turn)
        self.assertEqual(self.notice("item/autoApprovalReview/completed")["review"]["status"], "aborted")
        self.assertEqual(self.finish()["status"], "interrupted")
        self.assert_outside()
