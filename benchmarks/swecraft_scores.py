"""Show that the score is steady and that the reference's gain is real.

`noop` releases nothing, so nothing of it is measured again. The stricter figure comes from adding
a comment to every module of every package. Both are taken with every core busy, and must be within
0.1% of 1. The reference is then scored by instruction count and by paired CPU time, whose
interval must lie above 1. `teamgym tasks validate` plays the oracle itself.
"""

import argparse
import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

from teamgym.baselines import rollout
from teamgym.envs import swecraft_v0, swecraft_v1
from teamgym.folders import File
from teamgym.sandbox import backend
from teamgym.sandbox.pool import Pool
from teamgym.tasks.swecraft import scoring
from teamgym.tasks.swecraft.scoring import DependentScore, Scorer
from teamgym.tasks.swecraft.staging import Releases
from teamgym.tasks.swecraft.v1.scoring import CostScorer, LongRun
from teamgym.tasks.swecraft.validation import TOLERANCE
from teamgym.tasks.swecraft.world import Dependent, World

EVERY_WORLD, BEST_WORLD = 1.10, 1.31


class Timer(CostScorer):
    """Leaves out the charge for memory, which is no part of a time."""

    def run_long(self, dependent: Dependent, releases: Releases) -> LongRun:
        return LongRun(dict.fromkeys(dependent.workloads, 0))


VERSIONS = [
    (swecraft_v0.SWECraftEnv, Scorer, Scorer),
    (swecraft_v1.SWECraftV1Env, CostScorer, Timer),
]


@contextlib.contextmanager
def busy_cores(count: int) -> Iterator[None]:
    command = [sys.executable, "-c", f"import os\nwhile os.getppid() == {os.getpid()}: pass"]
    spinners = [subprocess.Popen(command) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def largest_drift(world: World, scorer: Scorer) -> float:
    """Of any workload's unrounded ratio from 1, when only comments have changed."""
    commented = {
        package.name: {
            path: File(file.data + b"\n# A comment.\n") if path.endswith(".py") else file
            for path, file in package.starting_library().items()
        }
        for package in world.packages
    }
    return max(
        abs(ratio - 1)
        for each in world.hidden
        for ratio in scorer.ratios(scorer.start(each), scorer.read(each, commented)).values()
    )


def reference(world: World, scorer: Scorer) -> list[DependentScore]:
    releases = {
        name: world.package(name).library(files)
        for name, files in world.reference_repositories().items()
        if files != world.package(name).repository()
    }
    return [scorer.score(each, releases, DependentScore.unchanged(each)) for each in world.hidden]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", help="by default, all that have a reference")
    parser.add_argument("--version", type=int, choices=(0, 1), default=1)
    parser.add_argument("--load", type=int, default=os.cpu_count(), help="busy processes to add")
    parser.add_argument("--cached", action="store_true", help="reuse stored instruction counts")
    parser.add_argument("--time-only", action="store_true", help="count nothing")
    args = parser.parse_args()
    env_type, counter_type, timer_type = VERSIONS[args.version]
    worlds = map(env_type.catalogue.load, args.worlds or env_type.catalogue.names())
    sound, scores, warm_meters = True, [], Pool.shared()
    for world in (world for world in worlds if world.optimisations):
        timer = timer_type(world, backend(), 0, "cpu_time", cache_verdicts=args.cached)
        timed = reference(world, timer)
        if broken := max(each.broken for each in timed):
            sys.exit(f"{world.name}: the reference is broken: {broken}")
        low, high = scoring.interval(timed)
        sound &= low > 1
        print(
            f"{world.name}: {len(world.optimisations)} optimised packages give "
            f"{scoring.speedup(timed):.2f} ({low:.2f} to {high:.2f}) by CPU time, "
            f"at a load of {os.getloadavg()[0]:.0f}",
            flush=True,
        )
        if args.time_only:
            continue
        counter = counter_type(world, backend(), 0, "instructions", cache_verdicts=args.cached)
        with busy_cores(args.load):
            with env_type(world.folder, team_size=1, cache_verdicts=False) as env:
                noop = rollout(env, "noop", seed=0).metrics["score"]
            drift, load = largest_drift(world, counter), os.getloadavg()[0]
        counted = reference(world, counter)
        sound &= max(abs(noop - 1), drift) <= TOLERANCE
        scores.append(0 if any(each.broken for each in counted) else scoring.speedup(counted))
        print(
            f"{world.name}: {scores[-1]:.3f} by count. At a load of {load:.0f}, "
            f"noop {noop:.4f} and drift {drift:.4%}",
            flush=True,
        )
    del warm_meters
    if scores:
        sound &= min(scores) >= EVERY_WORLD and max(scores) >= BEST_WORLD
    return int(not sound)


if __name__ == "__main__":
    sys.exit(main())
