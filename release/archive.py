#!/usr/bin/env python3
"""Packs a built program, its examples and its licences into a release archive, and prints the archive's path."""

import argparse
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

from licences import ROOT, notices


def pack(program: Path, target: str, out: Path) -> Path:
    version = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["workspace"]["package"]["version"]
    # Rokit looks for a system and a processor in the name, and this is one of the names that cargo-binstall tries.
    name = f"quotasim-{version}-{target}"
    rust = Path(subprocess.check_output(["rustc", "--print=sysroot"], encoding="utf-8").strip())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        folder.mkdir()
        for file in [program, ROOT / "LICENSE-APACHE", ROOT / "LICENSE-MIT", ROOT / "CHANGELOG.md"]:
            shutil.copy(file, folder)
        shutil.copytree(ROOT / "scenarios", folder / "scenarios")
        shutil.copy(rust / "share/doc/rust/COPYRIGHT-library.html", folder / "LICENSES-RUST.html")
        (folder / "LICENSES-THIRD-PARTY.txt").write_text(notices(target), encoding="utf-8")
        # Windows unpacks a zip into a folder of its name, so the zip needs none.
        kind, root, inner = ("zip", str(folder), None) if "windows" in target else ("gztar", scratch, name)
        return Path(shutil.make_archive(str(out.resolve() / name), kind, root, inner))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("target", help="as in x86_64-pc-windows-msvc")
    parser.add_argument("out", type=Path, help="the folder for the archive")
    arguments = parser.parse_args()
    print(pack(arguments.program, arguments.target, arguments.out).as_posix())
