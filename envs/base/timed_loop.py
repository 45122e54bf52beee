"""The life of a step under the clocks `wall` and `tokens`, where agents don't move together.

An agent *thinks* from its observation until its action arrives. The step that brings the action
runs its calls up to the first command, and starts that in the background. The agent is then
*running*, and a later step that names it goes on from there. Once no call is left, the agent gets
its next observation.

Whatever looks at a running agent's files first waits for its commands. So a command acts as if it
had ended in the step that started it, and the same steps always give the same episode.
"""

import json
from collections import deque
from collections.abc import Mapping

from teamgym.envs.base import actions, calls, loop
from teamgym.envs.base.actions import Call
from teamgym.envs.base.calls import AnyEpisode

CONTINUE = "continue"
"""What a step is given for a running agent, in place of an action, to go on with its turn."""


def step(episode: AnyEpisode, chosen: Mapping[str, object], max_cycles: int) -> None:
    """Start or continue the turns of the agents in `chosen`, at the time `state.time`."""
    state = episode.state
    state.step += 1
    state.step_times.append(state.time)
    for pending in state.mail:
        if pending.due_time is not None and pending.due_time <= state.time:
            pending.due, pending.due_time = state.step, None
    before = loop.spent(episode)
    movers = [
        agent
        for agent in episode.order()
        if chosen.get(agent) is not None and state.seats[agent].phase != "idle"
    ]
    for agent in movers:
        _move(episode, agent, chosen[agent])
    done = [agent for agent in movers if state.seats[agent].phase == "idle"]
    most_turns = max(seat.turns for seat in state.seats.values())
    loop.apply_rules(episode, done, backstop_reached=most_turns >= max_cycles)
    loop.show(episode, before, acted=done)


def _move(episode: AnyEpisode, agent: str, action: object) -> None:
    """Run an agent's calls until none is left, or the next is a command."""
    seat = episode.state.seats[agent]
    if seat.phase == "thinking":
        left = deque(actions.parse(action, episode.options.limits))
        episode.runtime.command_seconds[agent] = 0
    else:
        episode.runtime.sandboxes.wait_for(agent)
        left = deque(Call(**json.loads(text)) for text in seat.calls_left)
    seat.phase, seat.since, seat.last_tools, seat.calls_left = "idle", episode.state.time, [], []
    # A turn is counted in its last step. Counted sooner, it could exhaust a budget, and the rules
    # would retire the agent with calls still to run.
    counted = not any(calls.is_command(episode, call.name) for call in left)
    if counted:
        seat.turns += 1
    while left:
        if seat.status == "active" and calls.is_command(episode, left[0].name):
            _start_commands(episode, agent, left)
            return
        seat.last_tools.append(left[0].name)
        calls.run(episode, agent, left.popleft())
    if not counted:
        seat.turns += 1


def _start_commands(episode: AnyEpisode, agent: str, left: deque[Call]) -> None:
    """Run the local calls at the front in the background, and keep the rest for a later step."""
    seat = episode.state.seats[agent]
    local: deque[Call] = deque()
    while left and calls.is_local(episode, left[0].name):
        local.append(left.popleft())
    seat.phase = "running"
    seat.last_tools += [call.name for call in local]
    seat.calls_left = [json.dumps(vars(call)) for call in left]
    episode.runtime.sandboxes.start_work(
        agent, lambda: calls.run_leading(episode, agent, local, local=True)
    )
