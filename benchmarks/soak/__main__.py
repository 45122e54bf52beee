"""Plays many episodes under faults of the machine. Exits with 1 on a wrong reward or a leak.

A return is wrong if it differs from that of the same team and seed without faults. The faults
damage and fill the cache, so the soak runs on a copy of the entries that it needs, in memory.
"""

import argparse
import contextlib
import gc
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from benchmarks.soak.faults import Faults
from benchmarks.soak.games import Game, Returns, games_of, make
from teamgym import InfrastructureError, cache
from teamgym.envs.base import TeamEnv
from teamgym.sandbox import cgroups
from teamgym.sandbox.pool import Pool

ME = psutil.Process()
CACHE_BYTES = 3 << 30
SHARES = {"cached": 2, "afresh": 2, "hanging": 1}
"""How the time is shared out among the ways to play each environment."""
QUICK_SHARES = {"asyncode_v1, cached": 20, "icae_v1, cached": 20}
"""These episodes are by far the quickest, and so they are most."""


@dataclass
class Record:
    """All that a soak has found so far, from which it can go on."""

    began: float = field(default_factory=time.time)
    expected: dict[str, Returns] = field(default_factory=dict)
    entries: list[str] = field(default_factory=list)
    """The cache entries that the games use."""
    outcomes: dict[str, dict[str, int]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    faults: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    memory: list[list[int]] = field(default_factory=list)
    """For each sitting, the median resident MB in each fifth of its episodes."""

    @property
    def episodes(self) -> int:
        return sum(sum(counts.values()) for counts in self.outcomes.values())

    def mean_seconds(self, label: str) -> float:
        count = sum(self.outcomes.get(label, {}).values())
        return self.seconds[label] / count if count else 10.0

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))


class Lane:
    """One environment, played in one of the ways in `SHARES`."""

    def __init__(self, name: str, way: str) -> None:
        self.name, self.way, self.label = name, way, f"{name}, {way}"
        self.share = QUICK_SHARES.get(self.label, SHARES[way])
        self.games = games_of(name, hanging=way == "hanging")
        self._env: TeamEnv | None = None

    def play(self, game: Game) -> Returns:
        self._env = self._env or make(self.name, cache_verdicts=self.way != "afresh")
        return game.play(self._env)

    def close(self) -> None:
        if self._env:
            self._env.close()
        self._env = None


def held() -> dict[str, int]:
    gc.collect()
    return {
        "processes": len(ME.children(recursive=True)),
        "threads": threading.active_count(),
        "descriptors": ME.num_fds(),
        "folders": len(list(cache.owner_folder().glob("*/"))),
        "cgroups": sum(len(list(p.glob(f"teamgym-{ME.pid}-*"))) for p in cgroups.parents()),
    }


def prepare(lanes: list[Lane], record: Record, path: Path) -> None:
    """Play each game once without faults, on the user's own cache."""
    _graders = Pool.shared()
    for lane in lanes:
        for game in lane.games:
            if str(game) not in record.expected:
                record.expected[str(game)] = lane.play(game)
                print(game, record.expected[str(game)], flush=True)
                pins = (cache.owner_folder() / "pins").read_text().splitlines()
                record.entries = sorted({*record.entries, *pins})
                record.save(path)
        lane.close()


def soak(lanes: list[Lane], record: Record, episodes: int, deadline: float) -> None:
    for lane in lanes:  # Some libraries open a descriptor for good when they are first used.
        if lane.way == "cached":
            lane.play(lane.games[0])
            lane.close()
    before, memory = held(), []
    chance, graders = random.Random(record.episodes), Pool.shared()
    with contextlib.closing(Faults(record.episodes)) as faults:
        while record.episodes < episodes and time.monotonic() < deadline:
            lane = min(lanes, key=lambda lane: record.seconds.get(lane.label, 0) / lane.share)
            # A long episode meets about two faults. With more, it would never give a reward.
            faults.seconds_apart = record.mean_seconds(lane.label) / 2
            play_one(lane, chance.choice(lane.games), record, faults)
            if chance.random() < 0.1:
                lane.close()
            memory.append(ME.memory_info().rss >> 20)
    for lane in lanes:
        lane.close()
    del graders
    record.faults = dict(Counter(record.faults) + faults.tally)
    if (after := held()) != before:
        record.problems.append(f"It held {before} before, and {after} after.")
    if size := len(memory) // 5:
        fifths = [int(statistics.median(memory[n * size : (n + 1) * size])) for n in range(5)]
        record.memory.append(fifths)
        if fifths[-1] > 1.05 * max(fifths[:3]):
            record.problems.append(f"Memory grew: {fifths} MB.")


def play_one(lane: Lane, game: Game, record: Record, faults: Faults) -> None:
    started, expected = time.monotonic(), record.expected[str(game)]
    try:
        returns = lane.play(game)
        outcome = "right" if game.agrees(returns, expected) else "wrong"
        if outcome == "wrong":
            latest = ", ".join(faults.latest)
            record.problems.append(f"{game} returned {returns}, not {expected}, after {latest}.")
    except InfrastructureError:
        outcome = "error"
        lane.close()
    counts = record.outcomes.setdefault(lane.label, dict.fromkeys(("right", "error", "wrong"), 0))
    counts[outcome] += 1
    record.seconds[lane.label] = record.seconds.get(lane.label, 0) + time.monotonic() - started


def report(record: Record) -> bool:
    """Print the record, and return whether all was well."""
    for label, counts in sorted(record.outcomes.items()):
        print(f"{label:<24}{counts} in {record.seconds[label]:.0f} s")
    print(f"{record.episodes} episodes. Faults: {record.faults}")
    print(f"MB resident in each fifth of each sitting: {record.memory}")
    print(*record.problems or ["No wrong reward, no leak, and flat memory."], sep="\n")
    return not record.problems and any(counts["right"] for counts in record.outcomes.values())


def copy_what_is_used(source: Path, record: Record) -> None:
    """What is missing from the copy is made again."""
    for name in (f"entries/{entry}" for entry in record.entries):
        with contextlib.suppress(OSError):
            shutil.copytree(source / name, cache.root() / name, symlinks=True)
    for verdict in source.glob("verdicts/*/*"):
        if verdict.stat().st_mtime >= record.began:
            copy = cache.root() / verdict.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(verdict, copy)


def again_on_a_small_disk(record: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        line = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/"]
        line += ["--size", str(CACHE_BYTES), "--tmpfs", folder]
        line += [sys.executable, "-m", "benchmarks.soak", *sys.argv[1:]]
        line += ["--record", str(record), "--copy-from", str(cache.root())]
        return subprocess.run(line, env=os.environ | {"TEAMGYM_CACHE": folder}).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    newest = ["asyncode_v1", "swecraft_v1", "icae_v1", "asuka_v1"]
    parser.add_argument("episodes", type=int, nargs="?", default=10_000)
    parser.add_argument("--env", nargs="+", default=newest)
    parser.add_argument("--record", type=Path, help="Keep the counts here, and go on from them.")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="Stop after this long.")
    parser.add_argument("--copy-from", type=Path, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    deadline = time.monotonic() + asked.seconds
    lanes = [Lane(name, way) for name in asked.env for way in SHARES]
    with cache.Scratch() as scratch:
        path = asked.record or scratch.path / "record.json"
        record = Record(**json.loads(path.read_text())) if path.exists() else Record()
        if not asked.copy_from:
            prepare(lanes, record, path)
            return again_on_a_small_disk(path)
    copy_what_is_used(asked.copy_from, record)
    try:
        soak(lanes, record, asked.episodes, deadline)
    finally:
        record.save(path)
    return int(not report(record))


if __name__ == "__main__":
    sys.exit(main())
