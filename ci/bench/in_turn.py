#!/usr/bin/python3 -B
"""in_turn.py ROUNDS PREPARE COMMAND...: prints each command's median time in ms, one to a line.

Every round runs each command once, so a machine that is busy slows them all alike. PREPARE is a
shell command that runs, untimed, before each; it may be empty.
"""

import os
import shlex
import statistics
import subprocess
import sys
import time


def time_ms(argv: list[str]) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    started = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(argv[0], argv, os.environ, file_actions=quiet), 0)
    if status != 0:
        sys.exit(f"{shlex.join(argv)} ended with {os.waitstatus_to_exitcode(status)}")
    return (time.perf_counter() - started) * 1000


def main(rounds: int, prepare: str, commands: list[list[str]]) -> None:
    times: list[list[float]] = [[] for _ in commands]
    for number in range(rounds):
        for step in range(len(commands)):
            index = (number + step) % len(commands)
            if prepare:
                subprocess.run(prepare, shell=True, check=True)
            times[index].append(time_ms(commands[index]))
    for samples in times:
        print(statistics.median(samples))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], [shlex.split(command) for command in sys.argv[3:]])
