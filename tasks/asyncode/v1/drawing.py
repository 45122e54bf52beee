"""Drawing an episode's amendments: which they are, who is told, and what needs them."""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from teamgym.tasks.asyncode import Dependency
from teamgym.tasks.asyncode.v1 import kinds
from teamgym.tasks.asyncode.v1.amendment import Amendment
from teamgym.tasks.asyncode.v1.manifest import Site
from teamgym.tasks.asyncode.v1.task import CheckedTask


@dataclass
class Amendments:
    """All the amendments of one episode."""

    drawn: list[Amendment] = field(default_factory=list)
    holders: dict[str, str] = field(default_factory=dict)
    """By the id of each part, the agent who is told of it. That is never its owner."""
    needed_by: dict[str, list[Amendment]] = field(default_factory=dict)
    """By the id of each dependency, the amendments without which it doesn't hold."""


def draw_amendments(
    task: CheckedTask, dependencies: Sequence[Dependency], count: int, draw: random.Random
) -> Amendments:
    """Draw `count` amendments, two at a time for the two ends of a dependency.

    Each end is told of the other's. The third is one that both ends must make, and so is the first
    where a realistic change was written for the library.
    """
    result = Amendments(needed_by={each.id: [] for each in dependencies})
    used: set[tuple[str, str]] = set()
    pairs: list[tuple[str, str]] = []
    for number in range(count):
        name = f"R{number + 1}"
        pairs.append(_next_pair(dependencies, pairs, draw) if number % 2 == 0 else pairs[-1][::-1])
        owner, holder = pairs[-1]
        if number == 0 and task.changes:
            amendment = kinds.realistic(task, draw.choice(task.changes), name, draw)
        elif number % 4 == 2 and (site := _site(task, holder, ["keyword"], used, draw)):
            amendment = kinds.threaded(task, _file(task, owner, draw), site, name, draw)
        elif site := _site(task, owner, ["keyword", "exception", "special_case"], used, draw):
            amendment = kinds.at_site(task, site, name, draw)
        else:
            amendment = kinds.new_function(task, _file(task, owner, draw), name, draw)
        result.drawn.append(amendment)
        for part in amendment.parts:
            others = [each.owner for each in amendment.parts if each.owner != part.owner]
            result.holders[part.id] = others[0] if others else holder
    _assign(result, dependencies)
    return result


def _ends(dependency: Dependency) -> set[str]:
    return {dependency.producer, dependency.consumer}


def _next_pair(
    dependencies: Sequence[Dependency], earlier: Sequence[tuple[str, str]], draw: random.Random
) -> tuple[str, str]:
    """The ends of the dependency that brings an amendment to the most that have none."""
    owners = {owner for owner, _ in earlier}
    bare = [each for each in dependencies if _ends(each).isdisjoint(owners)]
    uses = Counter(map(frozenset, earlier))

    def merit(dependency: Dependency) -> tuple[int, int]:
        ends = _ends(dependency)
        return sum(bool(ends & _ends(each)) for each in bare), -uses[frozenset(ends)]

    best = max(draw.sample(list(dependencies), len(dependencies)), key=merit)
    return best.producer, best.consumer


def _site(
    task: CheckedTask,
    owner: str,
    allowed: Collection[str],
    used: set[tuple[str, str]],
    draw: random.Random,
) -> Site | None:
    """A site of this owner's whose function has no amendment yet. Each kind is as likely."""
    sites = [
        site
        for site in task.checks.sites
        if task.owner_of[site.path] == owner
        and site.kind in allowed
        and (site.path, site.function) not in used
        and not any(site.test in change.outdates for change in task.changes)
    ]
    if not sites:
        return None
    kind = draw.choice(sorted({site.kind for site in sites}))
    site = draw.choice([site for site in sites if site.kind == kind])
    used.add((site.path, site.function))
    return site


def _file(task: CheckedTask, owner: str, draw: random.Random) -> str:
    paths = task.files_of([owner])
    return draw.choice([path for path in paths if not path.endswith("__main__.py")] or paths)


def _assign(amendments: Amendments, dependencies: Sequence[Dependency]) -> None:
    """Give each amendment a dependency, and then each dependency that is left an amendment."""
    needed_by = amendments.needed_by

    def closeness(amendment: Amendment, dependency: Dependency) -> tuple[bool, int]:
        owners = {part.owner for part in amendment.parts}
        holders = {amendments.holders[part.id] for part in amendment.parts}
        return bool(owners & _ends(dependency)), len((owners | holders) & _ends(dependency))

    for amendment in amendments.drawn:
        best = max(dependencies, key=lambda d: (closeness(amendment, d), -len(needed_by[d.id])))
        needed_by[best.id].append(amendment)
    for dependency in dependencies:
        if amendments.drawn and not needed_by[dependency.id]:
            uses = Counter(each.id for needed in needed_by.values() for each in needed)
            nearest = max(amendments.drawn, key=lambda a: (closeness(a, dependency), -uses[a.id]))
            needed_by[dependency.id].append(nearest)
