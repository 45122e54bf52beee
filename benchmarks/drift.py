"""Show on every driftable task that drift makes communication necessary, under `async_peers`.

With drift the oracle must score 1 and `silent` less, aliases must gain `silent` nothing, and seeds
must differ in their renames. Without drift both must score 1. Exits with 1 if a task misses.
"""

import argparse
import statistics
import sys

from teamgym.baselines import rollout
from teamgym.envs import asyncode_v0
from teamgym.envs.asyncode.policies import Silent, write
from teamgym.sandbox.pool import Pool
from teamgym.tasks.asyncode import CATALOGUE
from teamgym.tasks.asyncode.drift import Rename, draw

KEYWORD_ALIAS = """
def _either(wrapped):
    @__import__("functools").wraps(wrapped)
    def either(*args, **kwargs):
        if {old!r} in kwargs:
            kwargs[{new!r}] = kwargs.pop({old!r})
        return wrapped(*args, **kwargs)
    return either
{symbol} = _either({symbol})
"""


def alias(rename: Rename, symbol: str) -> str:
    """Source that keeps the old name working."""
    if rename.interface.kind == "keyword":
        return KEYWORD_ALIAS.format(old=rename.interface.name, new=rename.new, symbol=symbol)
    holder = symbol.rpartition(".")[0]
    return f"\n{symbol} = vars({holder})[{rename.new!r}]\n"


class Aliasing(Silent):
    """As `silent`, but it keeps each old name beside the new one."""

    def act(self, observation, info, tools):
        action = super().act(observation, info, tools)
        path = action["arguments"].get("path")
        extra = [
            alias(rename, definition.partition("::")[2])
            for rename in self.known.values()
            for definition in rename.interface.definitions
            if definition.startswith(f"{path}::")
        ]
        return write(path, self.written[path] + "".join(extra).encode()) if extra else action


def scores(task: str, policy: object, seeds: range, **options: object) -> list[float]:
    with asyncode_v0.parallel_env(task, checks="final", **options) as env:
        return [rollout(env, policy, seed).metrics["score"] for seed in seeds]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help="by default, the driftable test tasks")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    seeds, _warm_graders = range(100, 100 + arguments.seeds), Pool.shared()
    names = arguments.tasks or CATALOGUE.names("test")
    driftable = [name for name in names if CATALOGUE.load(name).manifest.drift]
    print("| Task | Interfaces | Oracle | `silent` | With aliases | No drift: both | Holds |")
    print("|---|---|---|---|---|---|---|")
    held = 0
    for name in driftable:
        interfaces = CATALOGUE.load(name).manifest.drift
        oracle = scores(name, "oracle", seeds, drift=True)
        oracle += scores(name, "oracle", seeds, drift=True, drift_window=8)
        silent, aliasing = (scores(name, each, seeds, drift=True) for each in ("silent", Aliasing))
        plain = [scores(name, each, seeds[:1])[0] for each in ("oracle", "silent")]
        holds = (
            min(oracle) == min(plain) == 1
            and max(silent) < 1
            and all(a <= b for a, b in zip(aliasing, silent, strict=True))
            and len({draw(interfaces, seed) for seed in range(10)}) > 5
        )
        held += holds
        means = " | ".join(f"{statistics.mean(s):.2f}" for s in (oracle, silent, aliasing, plain))
        print(f"| {name} | {len(interfaces)} | {means} | {'yes' if holds else 'NO'} |", flush=True)
    print(f"{len(driftable)} of {len(names)} tasks are driftable, and all holds on {held}.")
    return int(held < len(driftable))


if __name__ == "__main__":
    sys.exit(main())
