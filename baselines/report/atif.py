"""Episodes in Harbor's Agent Trajectory Interchange Format (ATIF).

An episode is one document. Its root stands for the team, and refers to an embedded trajectory for
each seat.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from teamgym.baselines.llm.transcript import Sample, Transcript
from teamgym.baselines.report.comparison import Comparison, StoredEpisode
from teamgym.baselines.report.turns import RecordedTurn, turns_of
from teamgym.baselines.runner.plan import slug
from teamgym.baselines.runner.results import TRAJECTORY, TRANSCRIPTS, EpisodeResult
from teamgym.envs.base import actions
from teamgym.envs.base.observations import event_text
from teamgym.model.records import Json, text_of, thinking
from teamgym.policy import ResultInfo
from teamgym.sandbox import Limits
from teamgym.wrappers.trajectory import Trajectory

SCHEMA_VERSION = "ATIF-v1.7"
"""The first with embedded trajectories."""

_COPIED_FIELDS = (
    *("env", "env_version", "task", "task_hash", "seed"),
    *("policy", "options", "clock", "end_reason"),
)
_IMAGE = re.compile(r"data:(image/(?:png|jpeg|gif|webp));base64,")


def export_atif(comparisons: Sequence[Comparison], folder: Path) -> list[Path]:
    """Write an ATIF file for each episode that has no error, and return their paths.

    Args:
        comparisons: What `compare` returned.
        folder: Where to write. It is made if need be. A file is named by its episode's id, with
            a number added if another run has the same id.

    Raises:
        TaskError: An episode's files are damaged.
    """
    folder.mkdir(parents=True, exist_ok=True)
    written: dict[str, Path] = {}
    for episode in (e for each in comparisons for row in each.groups for e in row.episodes):
        name, copies = slug(episode.result.id), 1
        while name in written:
            copies += 1
            name = f"{slug(episode.result.id)}-{copies}"
        if document := atif_document(episode, name):
            written[name] = folder / f"{name}.json"
            written[name].write_text(json.dumps(document), encoding="utf-8")
    return list(written.values())


def atif_document(episode: StoredEpisode, name: str) -> Json | None:
    """An episode as an ATIF trajectory with the id `name`, or None if it has an error."""
    result = episode.result
    path = result.file(episode.folder, TRAJECTORY)
    if result.status != "ok" or not path:
        return None
    trajectory = Trajectory.read(path)
    transcripts = result.document(episode.folder, TRANSCRIPTS).get("agents", {})
    seats = [
        _seat(result, trajectory, agent, list(Transcript(**transcripts.get(agent, {}))), name)
        for agent in trajectory.header["tools"]
    ]
    references = [{"trajectory_id": seat["trajectory_id"]} for seat in seats]
    opening = {
        "step_id": 1,
        "source": "system",
        "message": f"A team of {len(seats)} plays {result.task}, with seed {result.seed}.",
        "observation": {"results": [{"subagent_trajectory_ref": references}]},
    }
    figures = {"return": result.team_return, "metrics": result.metrics}
    return {
        "schema_version": SCHEMA_VERSION,
        "session_id": name,
        "trajectory_id": name,
        "agent": {"name": "teamgym", "version": result.teamgym_version or "0.1.0"},
        "steps": [opening],
        "subagent_trajectories": seats,
        "final_metrics": _totals(result, list(trajectory.header["tools"])) | {"extra": figures},
        "extra": {key: getattr(result, key) for key in _COPIED_FIELDS},
    }


def _seat(
    result: EpisodeResult, trajectory: Trajectory, agent: str, samples: list[Sample], name: str
) -> Json:
    by_turn = {sample.turn: sample for sample in samples}
    steps: list[Json] = []
    if samples and samples[0].prompt[0]["role"] == "system":
        steps.append({"source": "system", "message": text_of(samples[0].prompt[0])})
    turns = turns_of(trajectory, agent)
    for number, turn in enumerate(turns):
        if number == 0 or "brief" in turn.info:
            steps.append({"source": "user", "message": turn.observation})
        steps.append(_agent_step(turn, by_turn.get(number)))
    if not turns:  # A trajectory needs a step, even if its seat never got a turn.
        steps.append({"source": "user", "message": trajectory.header["observations"][agent]})
    return {
        "schema_version": SCHEMA_VERSION,
        "session_id": name,
        "trajectory_id": f"{name}/{agent}",
        "agent": {
            "name": agent,
            "version": result.teamgym_version or "0.1.0",
            "model_name": result.models.get(agent),
            "tool_definitions": trajectory.header["tools"][agent],
        },
        "steps": [{"step_id": number} | step for number, step in enumerate(steps, 1)],
        "final_metrics": _totals(result, [agent]) | {"extra": {"return": result.returns[agent]}},
    }


def _agent_step(turn: RecordedTurn, sample: Sample | None) -> Json:
    calls = actions.parse(turn.action, Limits())
    ids = [f"call_{turn.step}_{number}" for number in range(len(calls))]
    valid = {id_: each for id_, each in zip(ids, calls, strict=True) if not each.problem}
    results: list[Json] = [
        {"source_call_id": id_ if id_ in valid else None, "content": _content(each)}
        for id_, each in zip(ids, turn.results, strict=False)
    ]
    results += [{"content": event_text(event), "extra": {"event": event}} for event in turn.events]
    step: Json = {
        "source": "agent",
        "message": actions.words(turn.action) or ("" if valid else turn.action),
        "tool_calls": [
            {"tool_call_id": id_, "function_name": each.name, "arguments": each.arguments}
            for id_, each in valid.items()
        ],
        "observation": {"results": results},
        "extra": {"episode_step": turn.step, "reward": turn.reward},
    }
    if sample:
        step["llm_call_count"] = 1
        step["reasoning_content"] = thinking(sample.completion) or None
        step["metrics"] = {
            "prompt_token_ids": sample.prompt_token_ids,
            "completion_token_ids": sample.token_ids,
            "logprobs": sample.logprobs,
        }
    return step


def _content(result: ResultInfo) -> str | list[Json]:
    images = list(_image_parts(result["images"]))
    return [{"type": "text", "text": result["text"]}, *images] if images else result["text"]


def _image_parts(urls: Sequence[str]) -> Iterator[Json]:
    for url in urls:
        if match := _IMAGE.match(url):
            yield {"type": "image", "source": {"media_type": match[1], "path": url}}


def _totals(result: EpisodeResult, agents: Sequence[str]) -> Json:
    return {
        f"total_{key}": sum(result.usage.get(agent, {}).get(key, 0) for agent in agents)
        for key in ("prompt_tokens", "completion_tokens", "cached_tokens")
    }
