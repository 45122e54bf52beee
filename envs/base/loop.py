"""The life of a step under the clock `steps`, and the parts of it that every clock shares."""

import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from teamgym.envs.base import actions, calls
from teamgym.envs.base.calls import AnyEpisode as AnyEpisode
from teamgym.envs.base.state import Event, View

COSTS = ("turns", "messages")
"""The reward parts that count what an agent spent in the step."""


def step(episode: AnyEpisode, chosen: Mapping[str, object], max_cycles: int) -> None:
    """Play one tick, and leave what each agent now sees in `state.views`."""
    state = episode.state
    state.step += 1
    before = spent(episode)
    turns = {
        agent: deque(actions.parse(chosen[agent], episode.options.limits))
        for agent in (episode.order() if len(chosen) > 1 else state.seats)  # Drawing takes time.
        if chosen.get(agent) is not None and state.seats[agent].status == "active"
    }
    for agent in turns:
        state.seats[agent].turns += 1
        episode.runtime.command_seconds[agent] = 0

    def run_local(agent: str) -> None:
        calls.run_leading(episode, agent, turns[agent], local=True)

    while any(turns.values()):
        # Work in private sandboxes runs side by side. Then shared effects apply in seeded order.
        slow = [a for a in turns if any(calls.is_command(episode, c.name) for c in turns[a])]
        _side_by_side(episode, slow, run_local)
        for agent in turns:
            run_local(agent)
        for agent in turns:
            calls.run_leading(episode, agent, turns[agent], local=False)
    apply_rules(episode, list(turns), backstop_reached=state.step >= max_cycles)
    show(episode, before, acted=list(turns))


def apply_rules(episode: AnyEpisode, acted: Sequence[str], *, backstop_reached: bool) -> None:
    """What follows the calls of a step: the benchmark's rules, the mail, and perhaps the end."""
    for agent in acted:
        episode.after_turn(agent)
    episode.after_step()
    _deliver(episode)
    if all(seat.status == "finished" for seat in episode.state.seats.values()):
        conclude(episode, "finished")
    elif backstop_reached:
        conclude(episode, "max_cycles")
    else:
        _break_deadlock(episode)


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
    potentials, now = episode.potentials(), spent(episode)
    gains = {name: value - state.potentials.get(name, value) for name, value in potentials.items()}
    state.potentials = dict(potentials)
    for agent, seat in state.seats.items():
        costs = (float(b - a) for a, b in zip((before or now)[agent], now[agent], strict=True))
        parts = gains | dict(zip(COSTS, costs, strict=True))
        if seat.status == "finished":
            seat.phase, seat.calls_left = "idle", []
        if seat.phase == "idle":
            state.views[agent] = _next_view(episode, agent, parts, acted=agent in acted)
        else:
            view = state.views[agent]
            view.reward_parts, view.already_shown = parts, True


def _next_view(
    episode: AnyEpisode, agent: str, reward_parts: dict[str, float], *, acted: bool
) -> View:
    state, seat = episode.state, episode.state.seats[agent]
    if seat.status == "waiting":
        fresh = acted or not state.views
        return View(seat.brief_due and fresh, list(seat.results) if fresh else [], [], reward_parts)
    view = View(seat.brief_due, seat.results, seat.inbox, reward_parts)
    seat.brief_due, seat.results, seat.inbox = False, [], []
    if seat.status == "active" and episode.shows_turns_left:
        left = episode.turns_left(agent)
        if left is not None:
            text = "You have 1 turn left." if left == 1 else f"You have {left} turns left."
            view.events.append(Event("turns_left", text, data={"turns_left": left}))
    if seat.status == "active" and state.is_timed:
        seat.phase, seat.since = "thinking", state.time
        if not acted:
            seat.last_tools = []
    return view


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


def spent(episode: AnyEpisode) -> dict[str, tuple[int, int]]:
    """Each agent's `COSTS` so far."""
    return {agent: (seat.turns, seat.messages) for agent, seat in episode.state.seats.items()}
