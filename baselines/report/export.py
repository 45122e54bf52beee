"""Runs as chats for fine-tuning."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from teamgym.baselines.llm import Transcript
from teamgym.baselines.llm.local import local_model
from teamgym.baselines.report.comparison import Comparison, StoredEpisode
from teamgym.baselines.report.tables import write_csv
from teamgym.baselines.report.turns import RecordedTurn, turns_of
from teamgym.baselines.runner.results import TRAJECTORY, TRANSCRIPTS
from teamgym.envs.base import actions
from teamgym.model import Message, Reply, Usage
from teamgym.policy import ToolSchema
from teamgym.sandbox import Limits
from teamgym.wrappers.trajectory import Trajectory, as_line

FORMAT = 1


def export(comparisons: Sequence[Comparison], folder: Path) -> list[Path]:
    """Write `transcripts.jsonl` and `table.csv`. Episodes with an error have no transcripts.

    Args:
        comparisons: What `compare` returned.
        folder: Where to write. It must exist.

    Returns:
        The paths of the files.
    """
    with open(folder / "transcripts.jsonl", "w", encoding="utf-8") as stream:
        for group in (group for each in comparisons for group in each.groups):
            for episode in group.episodes:
                stream.writelines(map(as_line, chats(episode)))
    return [folder / "transcripts.jsonl", write_csv(comparisons, folder / "table.csv")]


def chats(episode: StoredEpisode) -> Iterator[dict[str, Any]]:
    """Each agent's turns in one episode, as chats for fine-tuning.

    A new chat starts wherever the agent's history was cut to fit or begun afresh. So
    `messages[:turn["message"]]` is always the exact prompt of that turn.
    """
    result = episode.result
    path = result.file(episode.folder, TRAJECTORY)
    if result.status != "ok" or not path:
        return
    trajectory = Trajectory.read(path)
    kept = result.document(episode.folder, TRANSCRIPTS).get("agents", {})
    for agent, tools in trajectory.header["tools"].items():
        turns = turns_of(trajectory, agent)
        transcript = (
            Transcript(**kept[agent]) if agent in kept else _as_llm_transcript(turns, tools)
        )
        header = {
            "format": FORMAT,
            "episode": result.id,
            **{key: getattr(result, key) for key in ("env", "task", "seed", "policy")},
            "agent": agent,
            "model": result.models.get(agent),
            "exact": agent in kept,
            "score": result.metrics["score"],
            "return": result.returns[agent],
        }
        for part, chat in enumerate(_split_into_chats(transcript, turns)):
            yield header | {"part": part} | chat


def _split_into_chats(transcript: Transcript, turns: list[RecordedTurn]) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    chat: dict[str, Any] = {}
    samples = list(transcript)
    ends = [*(sample.turn for sample in samples[1:]), len(turns)]
    for sample, end in zip(samples, ends, strict=False):
        said = chat.get("messages", ())
        if not chat or sample.tools != chat["tools"] or sample.prompt[: len(said)] != said:
            chat = {"tools": sample.tools, "turns": []}
            found.append(chat)
        chat["messages"] = [*sample.prompt, sample.completion]
        chat["turns"].append(
            {
                "message": len(sample.prompt),
                "step": turns[sample.turn].step,
                "reward": sum(turn.reward for turn in turns[sample.turn : end]),
                "finish_reason": sample.finish_reason,
                "prompt_token_ids": sample.prompt_token_ids,
                "token_ids": sample.token_ids,
                "logprobs": sample.logprobs,
            }
        )
    return found


def _as_llm_transcript(turns: list[RecordedTurn], tools: list[ToolSchema]) -> Transcript:
    """The transcript that the llm policy would have, had it played these turns."""
    said = map(_as_message, turns)
    policy = local_model(lambda *_: Reply(next(said), Usage()), name="recorded")()
    for turn in turns:
        policy.act(turn.observation, turn.info, tools)
    return policy.transcript


def _as_message(turn: RecordedTurn) -> Message:
    calls = [
        {
            "id": f"call_{turn.step}_{number}",
            "type": "function",
            "function": {"name": each.name, "arguments": json.dumps(each.arguments)},
        }
        for number, each in enumerate(actions.parse(turn.action, Limits()))
        if not each.problem
    ]
    if not calls:
        return {"role": "assistant", "content": turn.action}
    return {"role": "assistant", "content": actions.words(turn.action), "tool_calls": calls}
