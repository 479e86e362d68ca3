#!/usr/bin/python3
"""Replays a recording of `execpolicy check`: replay_rules.py PROGRAM RECORDING."""

import json
import pathlib
import subprocess
import sys
import tempfile
from typing import Any


def answer(program: str, case: dict[str, Any], home: str) -> Any:
    rules = pathlib.Path(home, "case.rules")
    rules.write_bytes(case["rules"].encode())
    done = subprocess.run(
        [program, "execpolicy", "check", "--rules", rules, *case["flags"], "--", *case["argv"]],
        capture_output=True,
        cwd="/",
        env={"HOME": "/home/user", "CODEX_HOME": home},
        check=False,
    )
    if done.returncode == 1 and done.stderr and not done.stdout:
        return None
    done.check_returncode()
    return json.loads(done.stdout)


def settled(output: Any, case: dict[str, Any]) -> Any:
    """Codex orders the rules that spell a program differently at random, so sort those.

    Only one recorded command has two of them, and it was recorded in both orders.
    """
    if output and case["name"] == "canonical-matching-order" and "MAKE" in case["argv"][0]:
        return {**output, "matchedRules": sorted(output["matchedRules"], key=json.dumps)}
    return output


def main() -> int:
    cases = [json.loads(line) for line in pathlib.Path(sys.argv[2]).read_bytes().splitlines()]
    agreeing = 0
    with tempfile.TemporaryDirectory() as home:
        for case in cases:
            got = settled(answer(sys.argv[1], case, home), case)
            if got == settled(case.get("output"), case):
                agreeing += 1
            else:
                print(f"{case['name']} {case['argv']}: got {got}, not {case.get('output')}")
    print(f"{agreeing} of {len(cases)} agree")
    return agreeing != len(cases)


if __name__ == "__main__":
    sys.exit(main())
