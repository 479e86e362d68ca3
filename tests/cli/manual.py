#!/usr/bin/python3
"""Prints each link, path, option or make target that the manual or a --help names, and that does not exist."""
import functools
import pathlib
import re
import subprocess
import sys

PERMATRIX, ROOT = sys.argv[1], pathlib.Path(sys.argv[2])
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)


@functools.cache
def help_of(*command):
    return subprocess.run([PERMATRIX, *command, "--help"], capture_output=True, text=True).stdout


@functools.cache
def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


def check_commands(place, text):
    commands = re.findall(r"^  ([a-z-]+)  ", help_of(), re.M)
    for command, rest in re.findall(r"(?:^|[ /$])permatrix ([a-z-]+)(.*)", text.replace("\\\n", ""), re.M):
        own = re.split(r" -- | #| [|>]", re.sub(r"'[^']*'|\"[^\"]*\"", "", rest))[0]
        if command not in commands:
            print(f"{place}: no command {command}")
        for option in re.findall(r" (--?[a-zA-Z][a-z-]*)", own):
            if not re.search(rf"^  (-\w, )?{option}[,= ]", help_of(command), re.M):
                print(f"{place}: {command} has no option {option}")


rules = "".join(path.read_text() for path in [ROOT / "Makefile", *ROOT.glob("ci/make/*.mk")])
targets = " ".join(re.findall(r"^([a-z -]+):", rules, re.M)).split()
indexes = [page for page in PAGES if page.name in ("README.md", "engine.md")]
linked = {path for index in indexes for _, path, _ in links(index)}
for page in PAGES:
    for link, path, anchor in links(page):
        if not path.exists() or anchor and anchor not in anchors(path):
            print(f"{page.name}: the link {link} leads nowhere")
    if page.parent != ROOT and page not in linked:
        print(f"README.md: no link to {page.name}")
    if page.name == "behaviour.md":
        continue
    text = page.read_text()
    for path in re.findall(r"`((?:base|cases|ci|cli|core|harness|matrix|sandbox|tests)/[\w./-]*)`", text):
        if not (ROOT / path).exists() and not re.search("[A-Z]{4}", path) and page.name != "CHANGELOG.md":
            print(f"{page.name}: no file {path}")
    code = [body for kind, body in FENCE.findall(text) if kind in ("sh", "console")]
    code = "\n".join(code + re.findall(r"`((?:permatrix|make) [^`\n]*)`", FENCE.sub("", text)))
    check_commands(page.name, code)
    for target in re.findall(r"^(?:\$ )?(?:sudo )?make ([a-z][a-z-]*)(?!\S)", code, re.M):
        if target not in targets:
            print(f"{page.name}: no make target {target}")
for command in re.findall(r"^  ([a-z-]+)  ", help_of(), re.M):
    check_commands(f"{command} --help", help_of(command).partition("Example:")[2])
