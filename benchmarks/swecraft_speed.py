"""Time the scoring of a one-package release against a new Valgrind process for each workload.

Ours is a whole `release` step with verdict caching off, gates included. It is timed for each
reference optimisation, after a first pass has started the warm parent and read the starting costs.
The plain way runs no gates. The target is 3 times faster for the slowest release of every world.
"""

import argparse
import statistics
import sys
import time

from teamgym import call
from teamgym.envs import swecraft_v0
from teamgym.sandbox import Sandbox, Spec, backend
from teamgym.sources import environments
from teamgym.tasks.swecraft.meter import valgrind
from teamgym.tasks.swecraft.staging import StagedCode
from teamgym.tasks.swecraft.world import CATALOGUE, World

TARGET = 3.0
COUNT = "valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=/dev/null --vgdb=no"


def plain_seconds(world: World) -> float:
    stage = StagedCode(world, backend())
    mounts = (*stage.mounts, environments.install(backend(), world.lock))
    with Sandbox(backend(), Spec(mounts=mounts, toolsets=(valgrind(),))) as sandbox:
        sandbox.run("true")
        started = time.perf_counter()
        for dependent in world.hidden:
            path = ":".join([*stage.path(dependent, {}), environments.TARGET])
            for name in dependent.workloads:
                code = f"import random, {dependent.workload_module} as w; "
                code += f"w.workload_{name}(random.Random(0))"
                done = sandbox.run(f"PYTHONPATH={path} {COUNT} python3 -S -c '{code}'", timeout=900)
                assert done.ok, done.output
        return time.perf_counter() - started


def release_seconds(world: World) -> tuple[float, dict[str, float]]:
    """The episode's first release, and then each release once all is warm."""
    options = {"team_size": 1, "cache_verdicts": False, "max_turns": 1000}
    with swecraft_v0.parallel_env(world.folder, **options) as env:
        env.reset(seed=0)

        def release(repo: str, edits: list[object]) -> float:
            env.step({"dev_0": [*edits, call("publish", message="Change", repo=repo)]})
            started = time.perf_counter()
            (result,) = env.step({"dev_0": call("release", repo=repo)})[4]["dev_0"]["results"]
            assert result["ok"] and not env.metrics()["broken"]
            return time.perf_counter() - started

        changes = {repo: world.optimised(repo).replacements for repo in world.optimisations}
        cold = [
            release(repo, [call("bash", command=f"echo '#' >> {repo}/{edits[0].path}")])
            for repo, edits in changes.items()
        ]
        return cold[0], {
            repo: release(
                repo,
                [call("edit_file", path=f"{repo}/{e.path}", old=e.old, new=e.new) for e in edits],
            )
            for repo, edits in changes.items()
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", default=CATALOGUE.names("test"))
    ratios = []
    for world in map(CATALOGUE.load, parser.parse_args().worlds):
        plain = plain_seconds(world)
        first, warm = release_seconds(world)
        median, slowest = statistics.median(warm.values()), max(warm.values())
        ratios.append(plain / slowest)
        print(
            f"{world.name}: plain {plain:.1f} s, first release {first:.1f} s, "
            f"median release {median:.1f} s ({plain / median:.1f}x), "
            f"slowest {slowest:.1f} s ({plain / slowest:.1f}x)",
            flush=True,
        )
    return int(min(ratios) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
