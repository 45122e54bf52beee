"""Running an agent's tool calls."""

import time
from collections import deque
from typing import Any

from teamgym.envs.base.actions import Call
from teamgym.envs.base.episode import Episode
from teamgym.envs.base.state import Result
from teamgym.envs.base.tools import tools_of
from teamgym.errors import AgentError, unknown

AnyEpisode = Episode[Any, Any, Any]
"""An episode of any benchmark."""


def is_local(episode: AnyEpisode, name: str) -> bool:
    """Whether the tool of this name touches only its own agent's sandbox and seat."""
    tool = tools_of(type(episode)).get(name)
    return tool is not None and tool.local


def is_command(episode: AnyEpisode, name: str) -> bool:
    """Whether the tool of this name is local and may take long, as `bash` does."""
    tool = tools_of(type(episode)).get(name)
    return tool is not None and tool.local and not tool.quick


def run_leading(episode: AnyEpisode, agent: str, calls: deque[Call], *, local: bool) -> None:
    """Run and remove the calls at the front, for as long as they are `local`, or are not."""
    while calls and is_local(episode, calls[0].name) == local:
        run(episode, agent, calls.popleft())


def run(episode: AnyEpisode, agent: str, call: Call) -> None:
    """Run one call, and add its result to the seat's. The agent's mistakes are results too."""
    episode.runtime.check_not_interrupted()
    try:
        outcome = _dispatch(episode, agent, call)
    except AgentError as mistake:
        outcome = Result(str(mistake), ok=False)
    episode.runtime.check_not_interrupted()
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
    command, spent = is_command(episode, call.name), episode.runtime.command_seconds
    if command and spent[agent] >= (limit := episode.options.seconds_per_turn):
        raise AgentError(f"Not run: this turn's commands have used up their {limit:g} seconds.")
    started = time.monotonic()
    outcome: Result | str = getattr(episode, call.name)(agent, **arguments)
    if command:
        spent[agent] += time.monotonic() - started
    return outcome
