#!/usr/bin/env python3
"""Measures how time and memory grow with duration, users, rows and threads. Exits 1 if a bound is exceeded."""
import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from commands import write_replay
from timing import SCENARIOS, Timing, build, measure, settings

ROUNDS = 3
# A size and a duration in minutes, long enough for memory to have settled.
RUNS = {"churn": (10_000, 10), "new-keys": (10_000, 10), "retry-storm": (1_000, 10), "full-queues": (3_000, 10),
        "library": (30_000, 60), "homes": (100_000, 60)}
# The most that time and memory may grow.
TEN_TIMES_LONGER, TEN_TIMES_LARGER = (12, 1.3), (15, 11)
TWO_THREADS = 1.7


def typical(command: list[str | Path]) -> Timing:
    return sorted((measure(command) for _ in range(ROUNDS)), key=lambda timing: timing.cpu_seconds)[ROUNDS // 2]


def growth(name: str, base: Timing, grown: Timing, bounds: tuple[float, float]) -> bool:
    time, memory = grown.cpu_seconds / base.cpu_seconds, grown.peak_megabytes / base.peak_megabytes
    holds = time <= bounds[0] and memory <= bounds[1]
    print(f"{name:30}{time:6.1f}x time{memory:6.2f}x memory   ({grown.cpu_seconds:.2f} s, {grown.peak_megabytes:.0f} MB){'  OVER' * (not holds)}", flush=True)
    return holds


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    binary, holds = build() / "quotasim", []
    for name, (size, minutes) in RUNS.items():
        base, longer, larger = (
            typical([binary, "run", SCENARIOS / f"{name}.yaml", "--no-report", *settings({"vars.size": n, "duration": f"{m}m"})])
            for n, m in ((size, minutes), (size, 10 * minutes), (10 * size, minutes))
        )
        holds += [growth(f"{name}, 10x duration", base, longer, TEN_TIMES_LONGER), growth(f"{name}, 10x users", base, larger, TEN_TIMES_LARGER)]
    with tempfile.TemporaryDirectory() as folder:
        base, longer = (typical([binary, "run", write_replay(Path(folder), rows), "--no-report"]) for rows in (1_000_000, 10_000_000))
        holds.append(growth("replay, 10x rows", base, longer, TEN_TIMES_LONGER))
    parallel: dict[str, list[str | Path]] = {
        "8 replications": ["run", SCENARIOS / "full-queues.yaml", *settings({"replications": 8})],
        "21 uneven points": ["sweep", SCENARIOS / "uneven-sweep.yaml"],
        "10,000 small points": ["sweep", SCENARIOS / "small.yaml"],
    }
    for name, words in parallel.items():
        pairs = ([measure([binary, *words, "--no-report", "--threads", threads]).wall_seconds for threads in "12"] for _ in range(ROUNDS))
        gain = statistics.median(one / two for one, two in pairs)
        holds.append(gain >= TWO_THREADS)
        print(f"{name:30}{gain:6.2f}x sooner on two threads{'  UNDER' * (gain < TWO_THREADS)}", flush=True)
    return int(not all(holds))


if __name__ == "__main__":
    sys.exit(main())
