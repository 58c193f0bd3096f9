#!/usr/bin/env python3
"""Times every command of the release binary on small and large input, on all cores."""
import argparse
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import ROOT, SCENARIOS, Timing, build, measure, settings

ROUNDS = 3


@dataclass(frozen=True)
class Job:
    name: str
    words: list[str | Path]
    guarded: bool = False  # Long enough to time closely, and short enough to repeat: regression.py runs it.
    before: tuple[list[str | Path], ...] = ()

    def time(self, binary: Path, scratch: Path) -> Timing:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            for words in self.before:
                measure([binary, *words], Path(folder))
            return measure([binary, *self.words], Path(folder))


def write_replay(folder: Path, rows: int) -> Path:
    """A scenario that replays 100 calls a second from 100 servers."""
    with (folder / f"{rows}.csv").open("w") as log:
        log.write("time,call,server,key,size\n")
        for row in range(rows):
            player = row * 7919 % 5000
            log.write(f"{row / 100},{'GetAsync' if row % 3 else 'SetAsync'},s{player % 100},player_{player},2048\n")
    scenario = folder / f"replay-{rows}.yaml"
    scenario.write_text(f"platform: roblox\nduration: {rows // 100}s\nusers: {{concurrent: 5000}}\nservers: {{count: 100}}\nreplay: {rows}.csv\n")
    return scenario


def jobs(scratch: Path) -> list[Job]:
    small, hot_key, uneven = (SCENARIOS / f"{name}.yaml" for name in ("small", "hot-key", "uneven-sweep"))
    large_game = settings({"users.concurrent": 50_000, "workloads.world.size": "2KB"})
    shards: tuple[list[str | Path], ...] = tuple(["sweep", uneven, "--shard", f"{n}/2", "--out", str(n)] for n in (1, 2))
    engine = {"fleet": {}, "fleet-roblox": {}, "churn": {}, "new-keys": {}, "retry-storm": {}, "full-queues": {},
              "studio": {}, "launch": {}, "locks": {}, "demand-response": {}, "keyed-queue": {},
              "library": {}, "restart": {"vars.size": 200_000}, "homes": {"vars.size": 100_000}}
    return [
        Job("init", ["init", "mine.yaml"]),
        Job("limits", ["limits", "roblox"]),
        Job("show", ["show", "ProfileStore"]),
        Job("schema", ["schema"]),
        Job("completions", ["completions", "bash"]),
        Job("check, small", ["check", small, "--no-report"]),
        Job("check, a million homes", ["check", SCENARIOS / "homes.yaml", "--no-report"]),
        Job("storage", ["storage", hot_key]),
        Job("run, small", ["run", small], guarded=True),
        Job("run, small, a week", ["run", small, *settings({"duration": "168h"})]),
        Job("run, launch day", ["run", ROOT / "scenarios/launch-day.yaml"]),
        Job("run, traced, small", ["run", small, "--trace"]),
        Job("run, traced, 500,000 requests", ["run", hot_key, "--trace", *large_game], guarded=True),
        *(Job(f"run, {name}", ["run", SCENARIOS / f"{name}.yaml", "--no-report", *settings(values)], guarded=True)
          for name, values in engine.items()),
        Job("replay, 10,000 rows", ["run", write_replay(scratch, 10_000), "--no-report"]),
        Job("replay, a million rows", ["run", write_replay(scratch, 1_000_000), "--no-report"], guarded=True),
        Job("sweep, 21 uneven points", ["sweep", uneven], guarded=True),
        Job("sweep, 10,000 points", ["sweep", small]),
        Job("merge", ["merge", "1", "2", "--out", "merged"], before=shards),
        Job("plan, small", ["plan", hot_key], guarded=True),
        Job("plan, large", ["plan", hot_key, *large_game]),
        Job("plan, question", ["plan", SCENARIOS / "question.yaml", "--no-report"]),
        Job("advise, question", ["advise", SCENARIOS / "question.yaml", "--no-report"]),
        Job("advise, small", ["advise", hot_key], guarded=True),
        Job("advise, large", ["advise", hot_key, *large_game]),
        Job("compare, small", ["compare", small, hot_key]),
        Job("compare, large", ["compare", small, hot_key, *large_game]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="only jobs whose names hold this text")
    only = parser.parse_args().only
    binary = build() / "quotasim"
    print(f"{'':34}{'seconds':>9}{'MB':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for job in (job for job in jobs(Path(folder)) if only in job.name):
            timings = [job.time(binary, Path(folder)) for _ in range(ROUNDS)]
            wall = statistics.median(timing.wall_seconds for timing in timings)
            print(f"{job.name:34}{wall:9.3f}{timings[0].peak_megabytes:7.0f}", flush=True)


if __name__ == "__main__":
    main()
