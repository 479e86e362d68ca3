"""A scratch copy of the built tree, in which one mutant at a time is built."""

import hashlib
import os
import pathlib
import shutil
import subprocess

from catalogue import AGENTS, Mutant

SOURCES = ("Makefile", "base", "cases", "check", "ci", "cli", "core", "fake-model", "harness",
           "matrix", "reports", "sandbox", AGENTS)
BUILT = ("obj", "file-list", "permatrix-probe")
PROGRAMS = ("permatrix", "permatrix-proxy")
# Without symbols or a build id, two builds are the same bytes unless their code differs.
FLAGS = ("CFLAGS=-O2", "LDFLAGS=-s -Wl,--build-id=none", "WERROR=")


class BuildError(Exception):
    """The copy does not compile, or the mutant's edit does not reach a program."""


class Workshop:
    def __init__(self, root: pathlib.Path, build: pathlib.Path, scratch: pathlib.Path) -> None:
        self.scratch = scratch
        self.tree = scratch / "tree"
        (self.tree / "build").mkdir(parents=True)
        subprocess.run(["cp", "-a", "--parents", *SOURCES, self.tree], cwd=root, check=True)
        subprocess.run(["cp", "-a", *(build / name for name in BUILT), self.tree / "build"],
                       check=True)
        self.rename_targets()
        self.unmutated_digest = self.make()
        self.unmutated = self.set_aside("unmutated")
        for agent in (self.tree / AGENTS).glob("*/*.py"):
            shutil.copy(agent, self.unmutated.parent)

    def rename_targets(self) -> None:
        """Lists of headers name their object by the original's build folder, which may be any."""
        for path in (self.tree / "build").rglob("*.d"):
            target = path.with_suffix(".o").relative_to(self.tree)
            path.write_bytes(bytes(target) + b":" + path.read_bytes().partition(b":")[2])

    def make(self) -> bytes:
        environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
        ended = subprocess.run(
            ["make", "-s", "BUILD=build", *FLAGS, *(f"build/{name}" for name in PROGRAMS)],
            cwd=self.tree, env=environment, capture_output=True, text=True, errors="replace")
        if ended.returncode != 0:
            raise BuildError(ended.stderr.strip())
        programs = b"".join((self.tree / "build" / name).read_bytes() for name in PROGRAMS)
        return hashlib.sha256(programs).digest()

    def set_aside(self, name: str) -> pathlib.Path:
        """A world sees its target's whole folder, so the programs get one to themselves."""
        folder = self.scratch / name
        folder.mkdir(exist_ok=True)
        for program in PROGRAMS:
            (folder / program).unlink(missing_ok=True)
            shutil.copy(self.tree / "build" / program, folder)
        return folder / PROGRAMS[0]

    def original_of(self, mutant: Mutant) -> pathlib.Path:
        name = pathlib.Path(mutant.file).name
        return self.unmutated.with_name(name) if mutant.is_agent else self.unmutated

    def build_agent(self, path: pathlib.Path) -> pathlib.Path:
        """It is put beside an unmutated engine, which a wrapper starts."""
        try:
            compile(path.read_bytes(), path.name, "exec")
        except SyntaxError as error:
            raise BuildError(str(error)) from error
        folder = shutil.copytree(self.unmutated.parent, self.scratch / "mutant", dirs_exist_ok=True)
        return pathlib.Path(shutil.copy(path, folder))

    def build(self, mutant: Mutant) -> pathlib.Path:
        """The mutant's program, which lasts until the next call."""
        path = self.tree / mutant.file
        original = path.read_text(encoding="utf-8")
        try:
            path.write_text(original.replace(mutant.old, mutant.new), encoding="utf-8")
            if mutant.is_agent:
                return self.build_agent(path)
            if self.make() == self.unmutated_digest:
                raise BuildError("the programs are the same as without it")
        finally:
            path.write_text(original, encoding="utf-8")
        return self.set_aside("mutant")
