"""Selections of the black-box suites, and what one of them makes of a program."""

import dataclasses
import json
import pathlib
import shlex
import subprocess
import tempfile
import time

# The arguments of `permatrix run` or `permatrix probe`.
Selection = tuple[str, ...]

PROBE_MODES = ("workspace-write", "read-only", "workspace-write+network", "workspace-write+proxy")
CONFORMS, DIFFERS = 0, 1


def parse_selection(text: str) -> Selection:
    words = tuple(shlex.split(text))
    if words[:1] not in (("run",), ("probe",)):
        raise ValueError(f"'{text}' must start with run or probe")
    return words


@dataclasses.dataclass(frozen=True)
class Finding:
    status: int
    failed: list[str]
    broken: list[str]
    message: str
    seconds: float
    is_unsupported: bool

    @property
    def is_judged(self) -> bool:
        """Failures are no obstacle: Landlock alone has documented ones."""
        return self.status in (CONFORMS, DIFFERS) and not self.broken

    def failed_beyond(self, control: "Finding") -> list[str]:
        return [cell for cell in self.failed if self.status == DIFFERS and cell not in control.failed]


def fails_the_run(result: dict) -> bool:
    """An advisory guarantee or a lower score leaves a run green, unless it is looser."""
    only_scored = result.get("scored", False) and result.get("direction") != "looser"
    return result["verdict"] == "fail" and not only_scored


@dataclasses.dataclass(frozen=True)
class Tester:
    program: pathlib.Path
    jobs: int | None

    def suites(self, *target: str) -> list[Selection]:
        cells = subprocess.check_output([self.program, "list", *target], text=True).split()
        names = sorted({cell.partition("/")[0] for cell in cells})
        return [("run", "--suite", name, *target) for name in names]

    def everything(self) -> list[Selection]:
        """Every suite on every backend, and every mode that a backend can be probed in."""
        return [
            *self.suites(),
            *(("probe", "--backend", backend, "--mode", mode)
              for backend in ("native", "landlock", "bwrap") for mode in PROBE_MODES),
            ("run", "--backend", "bwrap"),
        ]

    def explore(self, options: list[str], target: pathlib.Path, out: pathlib.Path) -> tuple[int, str]:
        jobs = ["--jobs", str(self.jobs)] if self.jobs else []
        ended = subprocess.run(
            [self.program, "explore", *options, "--findings", "1", "--program", target, "--out", out,
             *jobs], stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        return ended.returncode, (ended.stdout + ended.stderr).strip()

    def judge(self, selection: Selection, target: pathlib.Path) -> Finding:
        jobs = ["--jobs", str(self.jobs)] if self.jobs else []
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="permatrix-results-") as out:
            ended = subprocess.run(
                [self.program, *selection, "--program", target, "--out", out, *jobs],
                stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
            path = pathlib.Path(out, "results.jsonl")
            lines = path.read_bytes().splitlines() if path.exists() else []
        results = [json.loads(line) for line in lines]
        failed = sorted(filter(fails_the_run, results), key=lambda r: r["direction"] != "looser")
        return Finding(
            ended.returncode,
            [f"{result['id']} ({result['direction']})" for result in failed],
            [f"{result['id']}: {result['cause']}" for result in results
             if result["verdict"] == "broken"],
            ended.stderr.strip(),
            time.monotonic() - started,
            {result["verdict"] for result in results} == {"unsupported"})
