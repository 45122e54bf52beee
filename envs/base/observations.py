"""What an agent sees, as text and as data."""

import copy
from typing import cast

from teamgym.envs.base.loop import AnyEpisode
from teamgym.envs.base.spaces import MAX_OBSERVATION
from teamgym.envs.base.state import Event, Result
from teamgym.policy import EventInfo, Info, ResultInfo


def observe(episode: AnyEpisode, agent: str, *, again: bool = False) -> tuple[str, Info]:
    """What `agent` sees after the last step.

    One that is in the middle of a turn is `busy`, and sees nothing. With `again`, one that is
    still thinking is shown once more what it has to answer.
    """
    view, seat = episode.state.views[agent], episode.state.seats[agent]
    thinking = seat.phase == "thinking"
    if view.already_shown and not (again and thinking):
        parts_only = dict(view.reward_parts)
        return "", {"status": "busy", "results": [], "events": [], "reward_parts": parts_only}
    info: Info = {
        "status": "active" if thinking else seat.status,
        "results": [_result_info(result) for result in view.results],
        "events": [_event_info(event) for event in view.events],
        "reward_parts": dict(view.reward_parts),
    }
    if view.events and view.events[-1].type == "turns_left":
        info["turns_left"] = view.events[-1].data["turns_left"]
    parts = []
    if view.brief:
        info["task"], info["owns"] = episode.task.name, episode.owns(agent)
        info["brief"] = episode.brief(agent)
        parts.append(info["brief"])
    parts += [result.text or "[no output]" for result in view.results]
    parts += map(event_text, info["events"])
    text = "\n\n".join(parts)
    if len(text) > MAX_OBSERVATION:
        half = MAX_OBSERVATION // 2 - 50
        text = f"{text[:half]}\n[... {len(text) - 2 * half} characters cut ...]\n{text[-half:]}"
    return text, info


def event_text(event: EventInfo) -> str:
    """An event as it reads in an observation.

    Its later lines are indented, so that no agent's words can pass for another event.
    """
    label = f"message from {event['sender']}" if event["type"] == "message" else event["type"]
    return f"[{label}] " + "\n  ".join(event["text"].splitlines())


def _result_info(result: Result) -> ResultInfo:
    return cast(ResultInfo, vars(result) | {"images": list(result.images)})


def _event_info(event: Event) -> EventInfo:
    common = {"type": event.type, "sender": event.sender, "text": event.text}
    return cast(EventInfo, copy.deepcopy(event.data) | common)
