"""Show that the score is steady and that the oracle's gain is real. Verdict caching is off.

`noop` releases nothing, so nothing of it is measured again. The stricter figure comes from adding
a comment to every module of every package. Both are taken with every core busy, and must be within
0.1% of 1. The oracle's releases are then judged by instruction count and by paired CPU time.
"""

import argparse
import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

from teamgym.baselines import rollout
from teamgym.envs import swecraft_v0
from teamgym.folders import File
from teamgym.sandbox import backend
from teamgym.sandbox.pool import Pool
from teamgym.tasks.swecraft import scoring
from teamgym.tasks.swecraft.scoring import Judge, Standing
from teamgym.tasks.swecraft.validation import TOLERANCE
from teamgym.tasks.swecraft.world import CATALOGUE, World

EVERY_WORLD, BEST_WORLD = 1.10, 1.31


@contextlib.contextmanager
def busy_cores() -> Iterator[None]:
    command = [sys.executable, "-c", f"import os\nwhile os.getppid() == {os.getpid()}: pass"]
    spinners = [subprocess.Popen(command) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def largest_drift(world: World) -> float:
    """Of any workload's unrounded ratio from 1, when only comments have changed."""
    commented = {
        package.name: {
            path: File(file.data + b"\n# A comment.\n") if path.endswith(".py") else file
            for path, file in package.starting_library().items()
        }
        for package in world.packages
    }
    judge = Judge(world, backend(), seed=0, cache_verdicts=False)
    return max(
        abs(ratio - 1)
        for each in world.hidden
        for ratio in scoring.ratios(judge.start(each), judge.read(each, commented)).values()
    )


def timed_oracle(world: World) -> list[Standing]:
    releases = {
        name: world.package(name).library(world.optimised(name).files)
        for name in world.optimisations
    }
    judge = Judge(world, backend(), seed=0, unit="cpu_time", cache_verdicts=False)
    return [judge.judge(each, releases, Standing.unchanged(each)) for each in world.hidden]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", default=CATALOGUE.names())
    _warm_meters = Pool.shared()
    steady, scores = True, []
    for world in map(CATALOGUE.load, parser.parse_args().worlds):
        with swecraft_v0.parallel_env(world.folder, cache_verdicts=False) as env:
            with busy_cores():
                noop, drift = rollout(env, "noop", seed=0).metrics["score"], largest_drift(world)
            oracle = rollout(env, "oracle", seed=0).metrics
        timed = timed_oracle(world)
        low, high = scoring.interval(timed)
        steady &= max(abs(noop - 1), drift) <= TOLERANCE
        scores.append(oracle["score"])
        print(
            f"{world.name}: noop {noop:.4f}, comments move a workload by {drift:.4%} at most; "
            f"oracle {oracle['score']:.3f} with {len(oracle['releases'])} releases, "
            f"{oracle['pull_requests_merged']} by pull request; "
            f"by CPU time {scoring.speedup(timed):.2f} ({low:.2f} to {high:.2f})",
            flush=True,
        )
    return int(not steady or min(scores) < EVERY_WORLD or max(scores) < BEST_WORLD)


if __name__ == "__main__":
    sys.exit(main())
