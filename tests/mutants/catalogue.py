"""The mutants, which are data: TOML files in and below one folder. See docs/internals/assurance.md.

A file is a layer, and the name of a mutant is LAYER/TABLE. `make mutants MUTANTS='gate/*'` runs
some.

    [granular-switches-swapped]
    mistake = "Whether a rule may prompt is read from granular's sandbox switch."
    file = "core/config/approval_policy.c"
    old = "APPROVAL_GRANULAR ? policy->rules :"                  # must be in the file exactly once
    new = "APPROVAL_GRANULAR ? policy->sandbox_approval :"
    try = ["run --only 'matrix/*/rule-prompt/*'"]                # optional: arguments of run or probe

Each is built in a scratch copy of the tree, so the shipped program has no fault switch. An
unmutated permatrix then judges it through `--program`, inside the usual worlds. The selections
under `try` come first. If they do not catch it, every suite runs on every backend and `probe` in
every mode, unless `tests/mutants/run` is given `--hints-only`. Unit tests and command tests play no
part.

  Fate          Meaning
  -----------   ------------------------------------------------------------------------------------
  caught        A selection ended with status 1 and a failing cell or lost guarantee, which is
                printed. The unmutated build does not fail that cell
  survived      Everything conformed. A case is missing: add it
  only broken   Some cells could not be judged, but none failed
  stale         The old text is not in the file exactly once. make test checks this for every mutant
  not built     It does not compile, or its programs are the same bytes as the unmutated ones
  no control    The selection cannot judge the unmutated build

A mistake that another check hides from every observer is not kept as a mutant.

Other people's agents and plug-ins go wrong in ways that the engine's design rules out. Two correct
programs in `tests/mutants/agents/` stand in for them, and each has a layer of mutants.

  Layer           Program                                      Judged as
  -------------   ------------------------------------------   -------------------------------------
  agent-acp       acp/agent.py, an agent on the Agent Client   The target.toml beside it, which has
                  Protocol, with prompts, rules, an editing    every setup
                  tool and a bubblewrap sandbox
  agent-wrapper   wrapper/wrapper.py, which passes messages    The target engine
                  between a client and permatrix app-server

The replacement is made in a scratch copy of the program. After any selections under `try`, the
target's suites run one at a time, quickest first, until one fails a cell that the unmutated program
does not fail. The unmutated program runs each suite only once, and those runs give the order.
`probe` and the other backends are left out.
"""

import dataclasses
import fnmatch
import pathlib
import tomllib

from selections import Selection, parse_selection

TEXT_KEYS = ("mistake", "file", "old", "new")
AGENTS = "tests/mutants/agents"
MUTABLE_FOLDERS = ("core", "sandbox", AGENTS)
# Beside an agent that is not a stand-in for the engine. It holds no mutants.
DESCRIPTION = "target.toml"


class CatalogueError(Exception):
    """A file of mutants is malformed, or a name picks none."""


@dataclasses.dataclass(frozen=True)
class Mutant:
    name: str
    mistake: str
    file: str
    old: str
    new: str
    hints: tuple[Selection, ...]

    @property
    def layer(self) -> str:
        return self.name.partition("/")[0]

    @property
    def is_agent(self) -> bool:
        """Whether its file is a whole program, in Python, and no part of the engine."""
        return self.file.startswith(f"{AGENTS}/")

    def why_stale(self, root: pathlib.Path) -> str | None:
        path = root / self.file
        if not path.is_file():
            return f"there is no {self.file}"
        count = path.read_text(encoding="utf-8").count(self.old)
        return None if count == 1 else f"its old text is in {self.file} {count} times, not once"


def read_mutant(name: str, table: object) -> Mutant:
    if not isinstance(table, dict) or table.keys() - {"try"} != set(TEXT_KEYS):
        keys = ", ".join(sorted(TEXT_KEYS))
        raise ValueError(f"{name} must be a table with exactly the keys {keys}, and perhaps try")
    hints = table.get("try", [])
    if "try" in table and not (isinstance(hints, list) and hints):
        raise ValueError(f"{name}: try must list at least one selection")
    if not all(isinstance(text, str) for text in [*hints, *(table[key] for key in TEXT_KEYS)]):
        raise ValueError(f"{name}: every value must be text")
    file = pathlib.PurePath(table["file"])
    if not any(map(file.is_relative_to, MUTABLE_FOLDERS)) or ".." in file.parts:
        raise ValueError(f"{name}: file must be under {' or '.join(MUTABLE_FOLDERS)}")
    return Mutant(name, *(table[key] for key in TEXT_KEYS), tuple(map(parse_selection, hints)))


def load(folder: pathlib.Path) -> list[Mutant]:
    mutants: dict[str, Mutant] = {}
    for path in sorted(path for path in folder.rglob("*.toml") if path.name != DESCRIPTION):
        try:
            for key, table in tomllib.loads(path.read_text(encoding="utf-8-sig")).items():
                mutant = read_mutant(f"{path.stem}/{key}", table)
                if mutants.setdefault(mutant.name, mutant) is not mutant:
                    raise ValueError(f"{mutant.name} is defined twice")
        except ValueError as error:
            raise CatalogueError(f"{path}: {error}") from error
    return list(mutants.values())


def pick(mutants: list[Mutant], globs: list[str]) -> list[Mutant]:
    names = [mutant.name for mutant in mutants]
    picked: set[str] = set()
    for glob in globs or ["*"]:
        if not (matches := fnmatch.filter(names, glob)):
            raise CatalogueError(f"no mutant matches '{glob}'; --list names them")
        picked.update(matches)
    return [mutant for mutant in mutants if mutant.name in picked]
