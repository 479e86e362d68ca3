"""Times turns of the app-server in $PERMATRIX, with the client and model of the engine's tests."""

import pathlib
import statistics
import sys
import time

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "tests/cli/engine"))
from rig import ESCALATED, EngineTest, message, shell  # noqa: E402

QUIET_CODEX = """check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
skills.bundled.enabled = false
features = { apps = false, plugins = false, shell_snapshot = false }"""
OPEN_THREADS = 100


def median_turn_ms(rig: EngineTest, runs: int, call: dict, **choices: object) -> float:
    times = []
    for _ in range(runs):
        rig.model.reviews[:] = [message('{"outcome":"allow"}')]
        start = time.monotonic()
        rig.play(call, ephemeral=True, **choices)
        times.append((time.monotonic() - start) * 1000)
        rig.assert_told("exited with code 0")
        rig.request("thread/unsubscribe", threadId=rig.thread)
    return statistics.median(times)


def main() -> None:
    rig = EngineTest()
    rig.setUp()
    try:
        rig.configure(QUIET_CODEX)
        rig.start()
        escalated = shell("true", **ESCALATED)
        print(median_turn_ms(rig, 15, shell("true")))
        print(median_turn_ms(rig, 15, escalated, answers=["accept"]))
        print(median_turn_ms(rig, 15, escalated, approvalsReviewer="auto_review"))
        print(median_turn_ms(rig, 3, shell("yes | head -c 200M")))
        for _ in range(OPEN_THREADS):
            rig.play(ephemeral=True)
        print(rig.peak_memory_kb() / 1024)
    finally:
        rig.doCleanups()


main()
