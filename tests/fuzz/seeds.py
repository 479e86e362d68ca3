#!/usr/bin/python3 -B
"""seeds.py FOLDER NAME...: writes each fuzzer's first inputs, most from the cases and recordings."""

import json
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator

ROOT = pathlib.Path(__file__).resolve().parents[2]
DIVIDER = "\n~~~~\n"


def recorded(name: str, key: str) -> list[str]:
    lines = (ROOT / f"tests/recordings/codex-0.177.4-{name}.jsonl").read_bytes().splitlines()
    return [value for line in lines if isinstance(value := json.loads(line).get(key), str)]


def values_under(key: str, tree: object) -> Iterator[object]:
    if isinstance(tree, dict):
        yield from [tree[key]] if key in tree else []
        tree = list(tree.values())
    for branch in tree if isinstance(tree, list) else []:
        yield from values_under(key, branch)


def in_cases(key: str, kind: type) -> list:
    trees = [tomllib.loads(path.read_text("utf-8")) for path in ROOT.glob("cases/**/*.toml")]
    return [value for value in values_under(key, trees) if isinstance(value, kind)]


def in_manual(page: str) -> list[str]:
    return re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    return json.dumps(value)


def config() -> list[str]:
    def text(table: dict) -> str:
        lines = "".join(f"{json.dumps(key)} = {as_toml(item)}\n" for key, item in table.items())
        return re.sub(r"\{(workspace|outside|home|world|witness)\}", r"/\1", lines)

    requirements = [file.get("toml", {}) for file in in_cases("etc/codex/requirements.toml", dict)]
    return [*map(text, in_cases("config", dict)), *(DIVIDER + text(r) for r in requirements),
            *in_manual("engine/config.md")]


def tables() -> list[str]:
    whole = [path.read_text("utf-8") for path in ROOT.glob("cases/suites/*.toml")]
    return [*(text for text in whole if len(text) < 8192), *in_manual("reference/cases.md")]


def results() -> Iterator[str]:
    for command in (["run", "--only", "matrix/on-request/read-only/write-outside/req*"],
                    ["run", "--only", "model-faults/call-cut-early/*"],
                    ["probe", "--only", "out.*e"]):
        with tempfile.TemporaryDirectory() as out:
            subprocess.run([os.environ["PERMATRIX"], *command, "--out", out], check=True,
                           stdout=subprocess.DEVNULL)
            facts = json.loads(pathlib.Path(out, "run.json").read_bytes())
            lines = pathlib.Path(out, "results.jsonl").read_text("utf-8")
        first = json.loads(lines.splitlines()[0])
        failed = first | {"verdict": "fail", "direction": "looser",
                          "observed": first["observed"] | {"effect": ["connected"]}}
        later = json.dumps(failed) + lines[lines.index("\n"):]
        known = (f'format = 1\n# Why.\n[[known]]\ncells = ["{first["id"]}"]\n'
                 'observed = { effect = ["connected"] }\nreason = "Known."\n')
        for baseline in (known, "format = 1\n"):
            yield DIVIDER.join([json.dumps(facts), lines, later, baseline])


def written(name: str) -> list[str]:
    """Conversations have no recording, so tests/fuzz/seeds.toml holds them."""
    return tomllib.loads((ROOT / "tests/fuzz/seeds.toml").read_text("utf-8")).get(name, [])


GATHERED: dict[str, Callable[[], list[str] | Iterator[str]]] = {
    "starlark": lambda: recorded("starlark", "program") + recorded("more-rules", "rules"),
    "shell": lambda: recorded("more-commands", "command") + in_cases("command", str),
    "patch": lambda: [text + DIVIDER + "original\n" for text in in_cases("patch", str)],
    "config": config,
    "tables": tables,
    "results": results,
    "grammar": lambda: [path.read_text("utf-8") for path in ROOT.glob("cases/grammar/[134]*")]
    + in_manual("reference/explore.md"),
}


def main(folder: str, *names: str) -> None:
    for name in names:
        seeds = [*GATHERED.get(name, list)(), *written(name)]
        if not seeds:
            sys.exit(f"the fuzzer '{name}' has no seeds; add some to tests/fuzz/seeds.toml")
        target = pathlib.Path(folder, f"{name}.work", "seeds")
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        for number, seed in enumerate(seeds):
            (target / str(number)).write_bytes(seed.encode("utf-8", "surrogatepass"))


if __name__ == "__main__":
    main(*sys.argv[1:])
