"""Change requests: who is told of each part of an amendment, when, and in what words."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from teamgym.envs.asyncode.managed import MANAGER
from teamgym.envs.asyncode.v1.options import CheckedOptions, Delivery
from teamgym.tasks.asyncode.v1.amendment import Amendment, Part, value_like
from teamgym.tasks.asyncode.v1.problem import Problem

_LATE_STEPS = (3, 10)
"""The range from which the earliest step of a late request is drawn."""
_POSSIBLE: dict[str, tuple[Delivery, ...]] = {
    "single": (),
    "async_peers": ("late", "replaced", "halves", "behaviour"),
    "async_private": ("halves", "behaviour"),
}
"""The deliveries besides `early` that a protocol allows. The others allow `behaviour` alone."""


@dataclass(frozen=True)
class Request:
    """One thing that one agent is told."""

    part: Part
    delivery: Delivery
    to: str
    text: str
    values: tuple[str, ...]
    """The part's drawn values, or those of an earlier version that will be withdrawn."""
    not_before: int = 0
    """For a late one, its earliest step. It also waits until the owner has handed work in."""


def plan_requests(problem: Problem, options: CheckedOptions, draw: random.Random) -> list[Request]:
    """Every request of an episode. Each amendment gets the least used delivery that fits it."""
    possible = ("early", *_POSSIBLE.get(options.protocol, ("behaviour",)))
    allowed = [each for each in dict.fromkeys(options.requests) if each in possible]
    uses = dict.fromkeys(draw.sample(allowed, len(allowed)), 0)
    requests: list[Request] = []
    for amendment in problem.amendments.drawn:
        delivery: Delivery = "early"
        if fitting := [each for each in uses if _fits(each, amendment)]:
            delivery = min(fitting, key=uses.__getitem__)
            uses[delivery] += 1
        for part in amendment.parts:
            own = "early" if delivery == "behaviour" and not part.description else delivery
            holder = _holder(problem, part, options.protocol)
            request = Request(part, own, holder, _text(amendment, part), part.values)
            requests += _delivered(problem, request, draw, alone=options.protocol == "single")
    return requests


def _fits(delivery: Delivery, amendment: Amendment) -> bool:
    """Parts share drawn values. So replacing one would upset another, and a half tell too much."""
    if delivery == "behaviour":
        return any(part.description for part in amendment.parts)
    return delivery in ("early", "late") or len(amendment.parts) == 1


def _holder(problem: Problem, part: Part, protocol: str) -> str:
    holder, order = problem.amendments.holders[part.id], problem.task.manifest.order
    if protocol == "single":
        return "dev_0"
    if protocol.endswith("manager"):
        return MANAGER
    if protocol == "serial_specialists" and order.index(holder) > order.index(part.owner):
        return order[max(order.index(part.owner) - 1, 0)]  # Summaries only travel forwards.
    return holder


def _text(amendment: Amendment, part: Part) -> str:
    text = f"{part.id}: {part.request}"
    if amendment.outdates:
        text += f" It outdates these tests, which are not graded: {', '.join(amendment.outdates)}."
    return text


def _delivered(
    problem: Problem, request: Request, draw: random.Random, *, alone: bool
) -> Iterator[Request]:
    """The requests that deliver one part, given the plain one."""
    part, holder, late_step = request.part, request.to, draw.randint(*_LATE_STEPS)
    whose = f" That is the code of {part.owner}, who has not been told."
    if alone or holder == part.owner:
        whose = ""
    match request.delivery:
        case "early":
            yield replace(request, text=request.text + whose)
        case "late":
            yield replace(request, text=request.text + whose, not_before=late_step)
        case "replaced":
            first, withdrawn = request.text, tuple(value_like(each, draw) for each in part.values)
            for value, earlier in zip(part.values, withdrawn, strict=True):
                first = re.sub(rf"\b{value}\b", earlier, first)
            yield replace(request, text=first + whose, values=withdrawn)
            text = f"This replaces the earlier {part.id}, which is withdrawn. {request.text}{whose}"
            yield replace(request, text=text, not_before=late_step)
        case "halves":
            # In a team of two the owner itself gets the second half.
            team = problem.task.manifest.agents
            second = next(
                (agent for agent in team if agent not in (holder, part.owner)), part.owner
            )
            hidden = part.values[-1]
            first = re.sub(rf"\b{hidden}\b", "<X>", request.text)
            yield replace(request, text=f"{first} Only {second} knows what <X> is.{whose}")
            whom = "you" if second == part.owner else part.owner
            text = f"{holder} knows a request {part.id} for {whom}. In it, <X> is {hidden}."
            yield replace(request, to=second, text=text)
        case "behaviour":
            subject = f'The function whose docstring begins "{part.description}"'
            text = request.text.replace(part.subject, subject)
            yield replace(request, text=f"{text} Its owner has not been told.")
