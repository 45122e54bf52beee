"""What an agent sees, as text and as data."""

import copy
from collections.abc import Mapping
from typing import Any

from teamgym.envs.base.loop import AnyEpisode
from teamgym.envs.base.spaces import MAX_OBSERVATION
from teamgym.policy import Info


def observe(episode: AnyEpisode, agent: str) -> tuple[str, Info]:
    view = episode.state.views[agent]
    info: Info = {
        "status": episode.state.seats[agent].status,
        "results": [vars(result) | {"images": list(result.images)} for result in view.results],
        "events": [copy.deepcopy(event.data) | _header(vars(event)) for event in view.events],
        "reward_parts": dict(view.reward_parts),
    }
    if view.brief:
        info |= {"task": episode.task.name, "owns": episode.owns(agent)}
        info["brief"] = episode.brief(agent)
    parts = [info["brief"]] if view.brief else []
    parts += [result.text or "[no output]" for result in view.results]
    parts += map(event_text, info["events"])
    text = "\n\n".join(parts)
    if len(text) > MAX_OBSERVATION:
        half = MAX_OBSERVATION // 2 - 50
        text = f"{text[:half]}\n[... {len(text) - 2 * half} characters cut ...]\n{text[-half:]}"
    return text, info


def event_text(event: Mapping[str, Any]) -> str:
    """An event as it reads in an observation.

    Its later lines are indented, so that no agent's words can pass for another event.
    """
    label = f"message from {event['sender']}" if event["type"] == "message" else event["type"]
    return f"[{label}] " + "\n  ".join(event["text"].splitlines())


def _header(event: Mapping[str, Any]) -> dict[str, Any]:
    return {key: event[key] for key in ("type", "sender", "text")}
