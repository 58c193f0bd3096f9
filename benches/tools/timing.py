"""Builds the binary and times whole processes, for the scripts beside this file."""
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCENARIOS = ROOT / "benches/scenarios"
FAILED_THRESHOLD = 99


@dataclass(frozen=True)
class Timing:
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: bytes


def build(tree: Path = ROOT, target: Path = ROOT / "target") -> Path:
    """Builds a tree in release mode, and gives the folder of its binaries."""
    subprocess.run(["cargo", "build", "--release", "--quiet", "--locked", "--target-dir", str(target)], cwd=tree, check=True)
    return target / "release"


def measure(command: list[str | Path], folder: Path = ROOT) -> Timing:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in (0, FAILED_THRESHOLD):
            errors.seek(0)
            sys.exit(f"exit {child.returncode}: {' '.join(map(str, command))}\n{errors.read().decode()}")
        output.seek(0)
        kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        return Timing(wall, usage.ru_utime + usage.ru_stime, kilobytes / 1024, output.read())


def settings(values: dict[str, object]) -> list[str]:
    return [word for path, value in values.items() for word in ("--set", f"{path}={value}")]
