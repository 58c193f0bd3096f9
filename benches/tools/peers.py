#!/usr/bin/env python3
"""Runs one model on quotasim and on other engines, side by side, and checks that they count the same.

Each runs as a whole process on one thread. Speeds are actions per second of processor time, the median of the rounds.
SimPy takes part if it can be imported. Exits 1 if counts disagree or a target is missed.
"""
import argparse
import importlib.util
import json
import math
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from timing import ROOT, SCENARIOS, Timing, build, measure, settings

PEERS = ROOT / "benches/peers"
ACTIONS_PER_USER_SECOND = 5 / 60
POISSON_SHARE = 3 / 5
SIGMAS = 5
SIMPY_SHORTER_BY = 20
# For each number of users, the least multiple of simcore's speed: on the same model, and on the whole Roblox platform.
TARGETS = {1_000: (2, 1), 100_000: (4, 2), 1_000_000: (8, 4)}
# At a million users, the greatest multiple of simcore's memory.
MEMORY = {"fleet": 1, "fleet-roblox": 4}


@dataclass(frozen=True)
class Engine:
    command: list[str | Path]
    seconds: int
    started: str = "requests"
    completed: str = "ok"


def engines(binaries: Path, peers: Path, users: int, actions: int) -> dict[str, Engine]:
    seconds = max(round(actions / ACTIONS_PER_USER_SECOND / users), 90)
    flags = [*settings({"users.concurrent": users, "duration": f"{seconds}s"}), "--threads", "1", "--json", "--no-report"]
    found = {
        name: Engine([binaries / "quotasim", "run", SCENARIOS / f"{name}.yaml", *flags], seconds, "actions", "completed")
        for name in ("fleet", "fleet-roblox")
    }
    size = ["--players", str(users), "--seconds"]
    found |= {name: Engine([peers / name, *size, str(seconds)], seconds) for name in ("simcore", "heap")}
    if users <= 100_000 and importlib.util.find_spec("simpy"):
        shorter = max(seconds // SIMPY_SHORTER_BY, 30)
        found["simpy"] = Engine([sys.executable, PEERS / "simpy_fleet.py", *size, str(shorter)], shorter)
    return found


def disagreement(engine: Engine, timing: Timing, users: int) -> str | None:
    """Compares an engine's counts with the model's expected counts, so that all engines that pass agree."""
    counts = json.loads(timing.output)
    started, completed = counts[engine.started], counts[engine.completed]
    rate = users * ACTIONS_PER_USER_SECOND
    expected = rate * engine.seconds
    # Poisson reads, and at most a quarter for each user's phase.
    if abs(started - expected) > SIGMAS * math.sqrt(expected * POISSON_SHARE + users / 4):
        return f"{started} actions, against {expected:.0f}"
    # Little's law: the mean latency of each try, and the waits of 1, 2 and 4 s after failures at 1%.
    mean_seconds = 0.080 * math.exp(0.5**2 / 2) / 0.99 + 0.01 * 1 + 0.01**2 * 2 + 0.01**3 * 4
    under_way = rate * mean_seconds
    if abs(started - completed - under_way) > SIGMAS * math.sqrt(under_way) + 1:
        return f"{started - completed} not completed, against {under_way:.0f}"
    return None


def compare(field: dict[str, Engine], users: int, rounds: int, hold_to_targets: bool) -> bool:
    timings = [{name: measure(engine.command) for name, engine in field.items()} for _ in range(rounds)]
    speed = {
        name: statistics.median(json.loads(t[name].output)[engine.started] / t[name].cpu_seconds for t in timings)
        for name, engine in field.items()
    }
    memory = {name: timings[0][name].peak_megabytes for name in field}
    problems = [
        f"{name} counts {problem}"
        for name, engine in field.items()
        if name != "fleet-roblox" and (problem := disagreement(engine, timings[0][name], users))
    ]
    print(f"\n{users:,} users\n  {'':14}{'M/s':>7}{'x simcore':>11}{'MB':>7}")
    for name in field:
        print(f"  {name:14}{speed[name] / 1e6:7.2f}{speed[name] / speed['simcore']:11.2f}{memory[name]:7.0f}")
    if hold_to_targets:
        targets = zip(MEMORY, TARGETS.get(users, ()))
        problems += [f"{name} is below {least}x" for name, least in targets if speed[name] < least * speed["simcore"]]
    if hold_to_targets and users >= 1_000_000:
        problems += [f"{name} takes over {most}x the memory" for name, most in MEMORY.items() if memory[name] > most * memory["simcore"]]
    print("  " + ("; ".join(problems) or "counts agree"))
    return not problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("users", type=int, nargs="*", default=list(TARGETS))
    parser.add_argument("--counts-only", action="store_true", help="one short round, and no speed target")
    args = parser.parse_args()
    binaries, peers = build(), build(PEERS, ROOT / "target/peers")
    actions, rounds = (500_000, 1) if args.counts_only else (5_000_000, 3)
    return int(not all([compare(engines(binaries, peers, n, actions), n, rounds, not args.counts_only) for n in args.users]))


if __name__ == "__main__":
    sys.exit(main())
