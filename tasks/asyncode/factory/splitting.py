"""Dividing modules among agents."""

import functools
import itertools
import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence

from teamgym.tasks.asyncode.factory.seams import Seam
from teamgym.tasks.asyncode.factory.study import Study

Split = tuple[tuple[str, ...], ...]
"""Each agent's modules."""
_Seats = tuple[int, ...]
_STARTS = 12
_LEAST_DIFFERENCE = 0.12
"""The share of the work that changes hands between any two splits that are offered."""


def splits(study: Study, seams: Sequence[Seam], agents: int) -> Iterator[Split]:
    """Splits in which every agent has a seam with another, the best first.

    A seam is one module's calls into another, or its import of it. A good split shares the work
    evenly, keeps modules that call each other most together, and leaves each agent tests that it
    can pass alone. Its seams can be seen in the code, rather than only at run time, and no two
    owners import each other.
    """
    paths = sorted(study.ablation.unfinished)
    place = {path: index for index, path in enumerate(paths)}
    lines = Counter(dict.fromkeys(paths, 1))
    for site, function in study.work.items():
        lines[site.path] += len(function.lines)
    weights = [lines[path] / lines.total() for path in paths]
    links = [
        (place[seam.producer], place[seam.consumer], math.sqrt(len(seam.calls)), seam.named)
        for seam in seams
    ]
    imports = [(place[s.producer], place[s.consumer]) for s in seams if s.imported]
    coupling = sum(link[2] for link in links) or 1
    needs = {sum(1 << place[path] for path in each) for each in study.needs.values()} - {0}

    @functools.cache
    def merit(seats: _Seats) -> float:
        shares, masks = [0.0] * agents, [0] * agents
        for index, seat in enumerate(seats):
            shares[seat] += weights[index]
            masks[seat] |= 1 << index
        crossing = [link for link in links if seats[link[0]] != seats[link[1]]]
        joined = {seats[end] for link in crossing for end in link[:2]}
        if len(joined) < agents:
            return len(joined) - agents - 1
        arrows = {(seats[a], seats[b]) for a, b in imports if seats[a] != seats[b]}
        return (
            2
            - 0.8 * sum(arrow[::-1] in arrows for arrow in arrows) / max(len(arrows), 1)
            + 2 * math.sqrt(min(shares) * agents)
            - sum(link[2] for link in crossing) / coupling
            + sum(any(need & ~mask == 0 for need in needs) for mask in masks) / agents
            + 0.4 * min(sum(link[3] for link in crossing), 2)
            + 0.5 * min(sum(link[2] > 0 for link in crossing) / (agents + 1), 1)
        )

    tried: set[_Seats] = set()
    draw = random.Random(0)
    for _ in range(_STARTS):
        seats = _canonical([draw.randrange(agents) for _ in paths])
        while True:
            moves = [
                _canonical([*seats[:index], seat, *seats[index + 1 :]])
                for index in range(len(paths))
                for seat in range(agents)
            ]
            tried.update(moves)
            if merit(best := max(moves, key=merit)) <= merit(seats):
                break
            seats = best

    offered: list[_Seats] = []
    for seats in sorted(tried, key=lambda seats: (-round(merit(seats), 9), seats)):
        if merit(seats) < 0:
            return
        if all(_moved(seats, other, weights) >= _LEAST_DIFFERENCE for other in offered):
            offered.append(seats)
            groups = [tuple(p for p in paths if seats[place[p]] == seat) for seat in range(agents)]
            yield tuple(sorted(groups, key=lambda group: _dependence(group, seams)))


def _canonical(seats: Sequence[int]) -> _Seats:
    """Seats renumbered as they first appear, so that each split has one spelling."""
    numbers = {seat: number for number, seat in enumerate(dict.fromkeys(seats))}
    return tuple(numbers[seat] for seat in seats)


def _moved(one: _Seats, other: _Seats, weights: Sequence[float]) -> float:
    return min(
        sum(weight for a, b, weight in zip(one, other, weights, strict=True) if names[a] != b)
        for names in itertools.permutations(range(max(one) + 1))
    )


def _dependence(group: Sequence[str], seams: Sequence[Seam]) -> int:
    """Lowest for the group that others build on, which becomes `dev_0`."""
    return sum((s.consumer in group) - (s.producer in group) for s in seams if s.imported)
