"""The life of a step."""

import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from teamgym.envs.base import actions
from teamgym.envs.base.actions import Call
from teamgym.envs.base.episode import Episode
from teamgym.envs.base.state import Event, Result, View
from teamgym.envs.base.tools import tools_of
from teamgym.errors import AgentError, unknown

AnyEpisode = Episode[Any, Any, Any]
"""An episode of any benchmark."""
COSTS = ("turns", "messages")
"""The reward parts that count what an agent spent in the step."""


def step(episode: AnyEpisode, chosen: Mapping[str, object], max_cycles: int) -> None:
    """Play one tick, and leave what each agent now sees in `state.views`."""
    state = episode.state
    state.step += 1
    before = _spent(episode)
    turns = {
        agent: deque(actions.parse(chosen[agent], episode.options.limits))
        for agent in episode.order()
        if chosen.get(agent) is not None and state.seats[agent].status == "active"
    }
    for agent in turns:
        state.seats[agent].turns += 1
    while any(turns.values()):
        # Work in private sandboxes runs side by side. Then shared effects apply in seeded order.
        slow = [agent for agent, calls in turns.items() if _has_slow_call(episode, calls)]
        _side_by_side(episode, slow, lambda agent: _run(episode, agent, turns[agent], local=True))
        for agent, calls in turns.items():
            _run(episode, agent, calls, local=True)
        for agent, calls in turns.items():
            _run(episode, agent, calls, local=False)
    for agent in turns:
        episode.after_turn(agent)
    episode.after_step()
    _deliver(episode)
    if all(seat.status == "finished" for seat in state.seats.values()):
        conclude(episode, "finished")
    elif state.step >= max_cycles:
        conclude(episode, "max_cycles")
    else:
        _break_deadlock(episode)
    show(episode, before, acted=list(turns))


def conclude(episode: AnyEpisode, reason: str) -> None:
    """End the episode, handing all work in."""
    for agent in episode.order():
        episode.retire(agent, "The episode was stopped.")
    episode.conclude()
    episode.state.end_reason = reason
    episode.tell(episode.state.seats, Event("end", "The episode is over.", data={"reason": reason}))
    _deliver(episode)


def show(
    episode: AnyEpisode,
    before: Mapping[str, Sequence[int]] | None = None,
    acted: Sequence[str] = (),
) -> None:
    """Work out rewards and observations.

    Callers look only at active agents, so what a waiting one is shown is shown again as it wakes.

    Args:
        episode: Its `state.views` and `state.potentials` are updated.
        before: The turns and messages that each agent had spent before the step.
        acted: The agents that took a turn in the step.
    """
    state = episode.state
    potentials, now = episode.potentials(), _spent(episode)
    gains = {name: value - state.potentials.get(name, value) for name, value in potentials.items()}
    state.potentials = dict(potentials)
    for agent, seat in state.seats.items():
        costs = (float(b - a) for a, b in zip((before or now)[agent], now[agent], strict=True))
        waiting = seat.status == "waiting"
        fresh = not waiting or agent in acted or not state.views
        state.views[agent] = View(
            brief=seat.brief_due and fresh,
            results=list(seat.results) if fresh else [],
            events=[] if waiting else seat.inbox,
            reward_parts=gains | dict(zip(COSTS, costs, strict=True)),
        )
        if not waiting:
            seat.brief_due, seat.results, seat.inbox = False, [], []


def _next_is_local(episode: AnyEpisode, calls: deque[Call]) -> bool:
    tool = tools_of(type(episode)).get(calls[0].name) if calls else None
    return tool is not None and tool.local


def _has_slow_call(episode: AnyEpisode, calls: deque[Call]) -> bool:
    tools = (tools_of(type(episode)).get(call.name) for call in calls)
    return any(tool and tool.local and not tool.quick for tool in tools)


def _run(episode: AnyEpisode, agent: str, calls: deque[Call], *, local: bool) -> None:
    while calls and _next_is_local(episode, calls) == local:
        call = calls.popleft()
        try:
            outcome = _dispatch(episode, agent, call)
        except AgentError as mistake:
            outcome = Result(str(mistake), ok=False)
        result = Result(outcome) if isinstance(outcome, str) else outcome
        result.id = call.id
        episode.state.seats[agent].results.append(result)


def _dispatch(episode: AnyEpisode, agent: str, call: Call) -> Result | str:
    if call.problem:
        raise AgentError(call.problem)
    if (status := episode.state.seats[agent].status) != "active":
        raise AgentError(f"Not run, since you are now {status}.")
    if call.name not in (allowed := episode.tool_names(agent)):
        raise AgentError(unknown("tool", call.name, allowed))
    arguments = tools_of(type(episode))[call.name].check(call.arguments)
    outcome: Result | str = getattr(episode, call.name)(agent, **arguments)
    return outcome


def _side_by_side(episode: AnyEpisode, agents: Sequence[str], work: Callable[[str], None]) -> None:
    failures: list[BaseException] = []

    def guarded(agent: str) -> None:
        try:
            work(agent)
        except BaseException as failure:
            failures.append(failure)

    threads = [threading.Thread(target=guarded, args=(a,), daemon=True) for a in agents[1:]]
    for thread in threads:
        thread.start()
    try:
        for agent in agents[:1]:
            work(agent)
        for thread in threads:
            thread.join()
    except BaseException:  # Ctrl-C must not wait for the other agents' commands.
        while any(thread.is_alive() for thread in threads):
            episode.runtime.interrupt()
            for thread in threads:
                thread.join(0.05)
        raise
    if failures:
        raise failures[0]


def _deliver(episode: AnyEpisode) -> None:
    state = episode.state
    due = [pending for pending in state.mail if pending.due <= state.step]
    state.mail = [pending for pending in state.mail if pending.due > state.step]
    for pending in due:
        state.seats[pending.to].inbox.append(pending.event)
    for agent, seat in state.seats.items():
        if seat.asleep and seat.inbox:
            episode.resume(agent)


def _break_deadlock(episode: AnyEpisode) -> None:
    seats = episode.state.seats
    if any(seat.status == "active" for seat in seats.values()):
        return
    sleepers = [agent for agent, seat in seats.items() if seat.asleep]
    if not sleepers:
        conclude(episode, "finished")  # The paused agents depend on one that has finished.
    elif not any(pending.to in sleepers for pending in episode.state.mail):
        text = "Everyone is waiting or has finished, and nothing is on its way."
        episode.tell(sleepers, Event("deadlock", text))
        _deliver(episode)


def _spent(episode: AnyEpisode) -> dict[str, tuple[int, int]]:
    return {agent: (seat.turns, seat.messages) for agent, seat in episode.state.seats.items()}
