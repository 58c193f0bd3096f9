"""The licences of everything that is built into the program, as one text."""

import json
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
NOT_BUILT = {"tests", "benches", "examples"}
# These crates hold other Lua engines, which the `luau` feature of mlua does not build.
UNUSED = {"lua-src", "luajit-src"}
# Luau's licence is in no file of its own.
IN_HEADERS = {"luau0-src": "luau/VM/include/lua.h"}
# Zstandard offers the GPL as an alternative to its BSD licence.
DECLINED = {("zstd-sys", "zstd/COPYING")}
HEADING = """\
quotasim is built from the packages below, each under its own licence. The source of a package is at
https://crates.io/crates/NAME/VERSION. The licences of Rust's standard library are in LICENSES-RUST.html.
"""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    authors: list[str]
    folder: Path


def cargo(*words: str) -> str:
    return subprocess.check_output(["cargo", *words, "--locked"], cwd=ROOT, encoding="utf-8")


def dependencies(target: str) -> list[Package]:
    """Build dependencies count, since C and C++ sources come in them."""
    tree = cargo("tree", "--package=quotasim", "--edges=no-dev,no-proc-macro", "--prefix=none", f"--target={target}")
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    known = json.loads(cargo("metadata", "--format-version=1"))["packages"]
    return [
        Package(
            each["name"], each["version"], each["license"] or "", each["authors"], Path(each["manifest_path"]).parent
        )
        for each in known
        if each["source"] and (each["name"], f"v{each['version']}") in used and each["name"] not in UNUSED
    ]


def texts_of(package: Package) -> list[str]:
    """Includes those of the libraries and fonts that the package holds."""
    texts = []
    for path in sorted(package.folder.rglob("*"), key=Path.as_posix):
        inner = path.relative_to(package.folder)
        is_licence = LICENCE_FILE.search(path.name) and path.suffix != ".rs" and path.is_file()
        if is_licence and NOT_BUILT.isdisjoint(inner.parts) and (package.name, inner.as_posix()) not in DECLINED:
            texts.append(path.read_text(encoding="utf-8", errors="replace").strip())
    if header := IN_HEADERS.get(package.name):
        source = (package.folder / header).read_text(encoding="utf-8")
        texts.append("Luau\n\n" + source[source.rindex("/*****") :].strip())
    return texts or [stated_licence(package)]


def stated_licence(package: Package) -> str:
    """For a package that names its licence and leaves out the text."""
    if "MIT" not in package.licence.split(" OR "):
        raise SystemExit(f"{package.name} has no licence file, and its licence is {package.licence or 'unknown'}")
    own = (ROOT / "LICENSE-MIT").read_text(encoding="utf-8")
    holders = ", ".join(package.authors) or f"the authors of {package.name}"
    return f"MIT License\n\nCopyright (c) {holders}\n\n{own[own.index('Permission is hereby') :].strip()}"


def notices(target: str) -> str:
    users: dict[str, list[str]] = defaultdict(list)
    for package in dependencies(target):
        for text in dict.fromkeys(texts_of(package)):
            users[text].append(f"{package.name} {package.version} ({package.licence})")
    sections = ("\n".join(["=" * 79, *names, "-" * 79, text, ""]) for text, names in users.items())
    return "\n".join([HEADING, *sections])
