"""The data from which the report's page draws one episode."""

import json
from collections.abc import Mapping
from typing import Any

from teamgym.baselines.report.comparison import StoredEpisode
from teamgym.baselines.runner.results import DETAILS, TRAJECTORY
from teamgym.envs.base import actions
from teamgym.errors import TaskError
from teamgym.sandbox import Limits
from teamgym.wrappers.trajectory import Trajectory

_SHOWN_WHOLE = Limits(action_bytes=2**30, calls=10_000)


def episode_data(episode: StoredEpisode) -> dict[str, Any]:
    """An episode's steps, panels and metrics, as JSON values.

    A file that can't be read becomes the episode's `error`, so that the others are still shown.
    """
    result = episode.result
    data: dict[str, Any] = {"error": result.error, "agents": [], "steps": [], "panels": []}
    data |= {"metrics": json.dumps(result.metrics, indent=1), "file": result.trajectory}
    try:
        details = result.document(episode.folder, DETAILS)
        data |= {"panels": details.get("panels", []), "curve": details.get("curve", [])}
        if path := result.file(episode.folder, TRAJECTORY):
            trajectory = Trajectory.read(path)
            start = {"step": 0, "actions": {}, "diffs": {}, "infos": trajectory.header["infos"]}
            data["agents"] = list(trajectory.header["infos"])
            data["steps"] = list(map(_step, [start, *trajectory.steps]))
        elif result.trajectory:
            raise TaskError(f"{result.trajectory} is missing.")
    except TaskError as error:
        data["error"] = "\n".join(filter(None, [result.error, str(error)]))
    return data


def shortened(value: Any, most: int) -> Any:
    """`value` with each text cut to about `most` characters, and larger images left out."""
    if isinstance(value, dict):
        return {key: shortened(inner, most) for key, inner in value.items()}
    if isinstance(value, list):
        return [shortened(inner, most) for inner in value]
    if not isinstance(value, str) or len(value) <= most + 40:
        return value
    if value.startswith("data:image/"):
        return value if len(value) <= 20 * most else ""
    half = most // 2
    return f"{value[:half]}\n[... {len(value) - 2 * half} characters cut ...]\n{value[-half:]}"


def _step(step: Mapping[str, Any]) -> dict[str, Any]:
    seats = {}
    for agent, info in step["infos"].items():
        seat = {"status": info["status"], "brief": info.get("brief")}
        seat["events"] = [[e["type"], e["sender"], e["text"]] for e in info["events"]]
        if (action := (step["actions"] or {}).get(agent)) is not None:
            seat["words"] = actions.words(action)
            calls = actions.parse(action, _SHOWN_WHOLE)
            seat["calls"] = [
                {"name": each.name or "?", "arguments": _texts(each.arguments)} for each in calls
            ]
            for each, result in zip(seat["calls"], info["results"], strict=False):
                each |= {key: result[key] for key in ("text", "ok", "images")}
            if not seat["words"] and any(each.problem for each in calls):
                seat["words"] = action
        seats[agent] = {key: value for key, value in seat.items() if value}
    return {"step": step["step"], "seats": seats, "diffs": step["diffs"]}


def _texts(arguments: dict[str, Any]) -> list[list[str]]:
    return [[key, v if isinstance(v, str) else json.dumps(v)] for key, v in arguments.items()]
