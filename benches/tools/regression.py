#!/usr/bin/env python3
"""Times the working tree against a git revision on this machine. Exits 1 on a significant slowdown of over 10%.

Both are built in release mode and take turns at each job, so that the machine's moods fall on both alike. A job is
slower if its processor time grew by over 10% and the 99% interval of that growth, over the pairs, lies above zero.
"""
import argparse
import math
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import Job, jobs
from timing import ROOT, build

TOLERANCE = 1.10
PAIRS = 8
T_99 = 3.50  # Student's t with PAIRS - 1 degrees of freedom


def build_revision(revision: str) -> Path:
    folder = ROOT / "target/regression"
    tree = folder / "tree"
    shutil.rmtree(tree, ignore_errors=True)
    tree.mkdir(parents=True)
    archive = subprocess.run(["git", "archive", "--end-of-options", revision], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    # -m gives the files the current time, or cargo would think that an older revision is already built.
    subprocess.run(["tar", "-xm"], cwd=tree, input=archive.stdout, check=True)
    return build(tree, folder / "target") / "quotasim"


def is_slower(job: Job, before: Path, after: Path, scratch: Path) -> bool:
    seconds: dict[Path, list[float]] = {before: [], after: []}
    for pair in range(PAIRS):
        for binary in (before, after) if pair % 2 else (after, before):
            seconds[binary].append(job.time(binary, scratch).cpu_seconds)
    logs = [math.log(new / old) for old, new in zip(seconds[before], seconds[after])]
    mean, margin = statistics.mean(logs), T_99 * statistics.stdev(logs) / math.sqrt(PAIRS)
    slower = mean > math.log(TOLERANCE) and mean > margin
    old, new = (statistics.median(seconds[binary]) for binary in (before, after))
    low, change, high = (math.expm1(value) for value in (mean - margin, mean, mean + margin))
    print(f"{job.name:34}{old:9.3f}{new:9.3f}{change:+9.1%}{low:+9.1%} to {high:+.1%}{'  SLOWER' * slower}", flush=True)
    return slower


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision", nargs="?", default="HEAD")
    parser.add_argument("--only", default="", help="only jobs whose names hold this text")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        chosen = [job for job in jobs(scratch) if job.guarded and args.only in job.name]
        if not chosen:
            parser.error(f"no job's name holds '{args.only}'")
        before, after = build_revision(args.revision), build() / "quotasim"
        print(f"{'processor seconds':34}{args.revision[:8]:>9}{'now':>9}{'change':>9}   99% interval")
        return int(any([is_slower(job, before, after, scratch) for job in chosen]))


if __name__ == "__main__":
    sys.exit(main())
