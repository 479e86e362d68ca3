"""The mutants, which are data: TOML files in and below one folder. See docs/internals/assurance.md."""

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
