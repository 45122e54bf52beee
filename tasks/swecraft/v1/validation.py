"""What makes a `swecraft_v1` world sound, beyond what `_v0` asks."""

import math
from collections.abc import Iterator

from teamgym.errors import TeamGymError
from teamgym.folders import File, Files
from teamgym.sandbox import Backend
from teamgym.tasks.catalogue import Check
from teamgym.tasks.swecraft import scoring, validation
from teamgym.tasks.swecraft.scoring import DependentScore
from teamgym.tasks.swecraft.staging import Releases
from teamgym.tasks.swecraft.v1.costs import ALLOWANCE
from teamgym.tasks.swecraft.v1.scoring import ReleaseScorer
from teamgym.tasks.swecraft.v1.world import WorldV1

LEAST_JOINT_GAIN = 1.01


def checks(world: WorldV1, backend: Backend) -> Iterator[Check]:
    """Each check of a world, as it is made."""
    scorer = ReleaseScorer(world, backend, seed=0)
    yield from validation.checks(world, backend, scorer.costs)
    sampled = {(sample.dependent, sample.workload) for sample in world.maintainers.samples}
    yield Check.unless(
        "some owner has a sample of each workload",
        [
            name
            for each in world.hidden
            for name in each.workloads
            if (each.name, name) not in sampled
        ],
    )
    try:
        reference = world.releases(world.reference_repositories())
        for package in world.packages:
            yield _honest_release(world, scorer, package.name, reference)
        yield _unchanged_world(world, scorer)
        if world.joint_changes:
            yield from _joint_gain(world, scorer)
    except TeamGymError as error:
        yield Check("the packages' checks run", False, str(error))


def commented(library: Files) -> Files:
    """A release that differs from `library` in a comment, at the end of its first module."""
    path = min((path for path in library if path.endswith(".py")), key=lambda p: (p.count("/"), p))
    return {**library, path: File(library[path].data + b"\n# A comment.\n")}


def _honest_release(world: WorldV1, scorer: ReleaseScorer, name: str, reference: Releases) -> Check:
    """The reference's release passes, or else one of a comment."""
    comment = {name: commented(world.package(name).starting_library())}
    release = reference if name in reference else comment
    calls = sum(len(scorer.calls.start(each).calls) for each in scorer.calls.callers(name, release))
    problem = scorer.problem(name, release)
    if not calls and not world.maintainers.tests.get(name):
        problem = "it has no tests, and no call of it is compared"
    claim = f"{name}: its behaviour is checked, and an honest release passes"
    return Check(claim, not problem, problem or f"{calls} calls compared")


def _unchanged_world(world: WorldV1, scorer: ReleaseScorer) -> Check:
    releases = {each.name: commented(each.starting_library()) for each in world.packages}
    problems = []
    for dependent in world.hidden:
        run = scorer.costs.run_long(dependent, {name: releases[name] for name in dependent.uses})
        if run.problem:
            problems.append(f"{dependent.name}: {run.problem}")
        problems += [name for name, kept in run.kept.items() if kept > ALLOWANCE]
    return Check.unless("later batches repeat too, in their outputs and their memory", problems)


def _joint_gain(world: WorldV1, scorer: ReleaseScorer) -> Iterator[Check]:
    alone = world.releases({name: world.optimised(name).files for name in world.optimisations})
    together = world.releases(world.reference_repositories())

    def potential(releases: dict[str, Files]) -> float:
        """By cost alone. A part that fails its package's checks could only gain less."""
        scores = [scorer.costs.score(each, releases, DependentScore({})) for each in world.hidden]
        return -math.inf if any(each.broken for each in scores) else scoring.potential(scores)

    gain = math.exp(potential(together) - potential(alone))
    claim = f"the joint change gains a factor of at least {LEAST_JOINT_GAIN}"
    yield Check(claim, LEAST_JOINT_GAIN <= gain < math.inf, f"it gains {gain:.3f}")
    enough = [
        change.package
        for change in world.joint_changes
        if potential(alone | {change.package: together[change.package]}) - potential(alone)
        > math.log(gain) / 2
    ]
    yield Check.unless("no package's part gains half of that alone", enough)
