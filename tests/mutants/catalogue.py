"""The mutants, which are data: TOML files in and below one folder. See docs/internals/assurance.md."""

import dataclasses
import fnmatch
import pathlib
import tomllib

from selections import Selection, parse_selection

TEXT_KEYS = ("mistake", "file", "old", "new")
MUTABLE_FOLDERS = ("core", "sandbox")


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

    def why_stale(self, root: pathlib.Path) -> str | None:
        path = root / self.file
        if not path.is_file():
            return f"there is no {self.file}"
        count = path.read_text(encoding="utf-8").count(self.old)
        return None if count == 1 else f"its old text is in {self.file} {count} times, not once"


def read_mutant(name: str, table: object) -> Mutant:
    keys = {*TEXT_KEYS, "try"}
    if not isinstance(table, dict) or table.keys() != keys:
        raise ValueError(f"{name} must be a table with exactly the keys {', '.join(sorted(keys))}")
    hints = table["try"]
    if not isinstance(hints, list) or not hints:
        raise ValueError(f"{name}: try must list at least one selection")
    if not all(isinstance(text, str) for text in [*hints, *(table[key] for key in TEXT_KEYS)]):
        raise ValueError(f"{name}: every value must be text")
    parts = table["file"].split("/")
    if parts[0] not in MUTABLE_FOLDERS or ".." in parts:
        raise ValueError(f"{name}: file must be under {' or '.join(MUTABLE_FOLDERS)}")
    return Mutant(name, *(table[key] for key in TEXT_KEYS), tuple(map(parse_selection, hints)))


def load(folder: pathlib.Path) -> list[Mutant]:
    mutants: dict[str, Mutant] = {}
    for path in sorted(folder.rglob("*.toml")):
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
