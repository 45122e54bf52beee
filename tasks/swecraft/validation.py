"""What makes a world sound."""

from collections.abc import Iterator

from teamgym.errors import TeamGymError
from teamgym.folders import File
from teamgym.sandbox import Backend
from teamgym.tasks.catalogue import Check
from teamgym.tasks.swecraft import scoring
from teamgym.tasks.swecraft.profiling import Profiler
from teamgym.tasks.swecraft.world import MINIMUM_SHARE, Dependent, World

TOLERANCE = 0.001
# Two profiles of one workload differ by a few points.
_SHARE_NOISE = 0.05


def checks(world: World, backend: Backend, scorer: scoring.Scorer | None = None) -> Iterator[Check]:
    """Each check of a world, as it is made."""
    given = {pin.partition("==")[0] for pin in world.maintainer_lock}
    leaked = sorted(given.intersection(dependent.name for dependent in world.hidden))
    yield Check.unless("the agents' environment holds no dependent", leaked)
    scorer = scorer or scoring.Scorer(world, backend, seed=0, cache_verdicts=False)
    for dependent in world.hidden:
        try:
            if dependent.gate or world.needs_gates:
                yield from _gate(world, scorer, dependent)
            yield _repeatable(world, scorer, dependent)
            yield _profile(world, backend, dependent)
        except TeamGymError as error:
            yield Check(f"{dependent.name}: runs", False, str(error))


def _gate(world: World, scorer: scoring.Scorer, dependent: Dependent) -> Iterator[Check]:
    yield Check.unless(f"{dependent.name}: its gate passes", scorer.failed_tests(dependent, {}))
    emptied = {
        name: dict.fromkeys(world.package(name).starting_library(), File(b""))
        for name in dependent.uses
    }
    noticed = bool(scorer.failed_tests(dependent, emptied))
    yield Check(f"{dependent.name}: its gate fails without the maintained packages", noticed)


def _repeatable(world: World, scorer: scoring.Scorer, dependent: Dependent) -> Check:
    copies = {name: world.package(name).starting_library() for name in dependent.uses}
    start, again = scorer.start(dependent), scorer.read(dependent, copies)
    name = f"{dependent.name}: releases that change nothing give the same outputs and costs"
    if problem := scoring.difference(start, again):
        return Check(name, False, problem)
    drift = max(abs(ratio - 1) for ratio in scorer.ratios(start, again).values())
    return Check(name, drift <= TOLERANCE, f"largest drift {drift:.4%}")


def _profile(world: World, backend: Backend, dependent: Dependent) -> Check:
    with Profiler(backend, world.lock) as profiler:
        profiles = profiler.workloads(
            world.checks(dependent), dependent.workload_module, warm=world.warm
        )
    modules = [module for name in dependent.uses for module in world.package(name).modules]
    shares = {
        name: profiles[name].share(modules) if name in profiles else 0.0
        for name in dependent.workloads
    }
    return Check(
        f"{dependent.name}: half of each workload's time is in maintained packages",
        min(dependent.workloads.values()) >= MINIMUM_SHARE
        and min(shares.values()) >= MINIMUM_SHARE - _SHARE_NOISE,
        ", ".join(f"{name} {share:.0%}" for name, share in shares.items()),
    )
