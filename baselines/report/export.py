"""Runs as files for other programs: chats for fine-tuning, and the table as CSV."""

import csv
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teamgym.baselines.llm import LLM, LLMPolicy, Transcript
from teamgym.baselines.report.comparison import Comparison, StoredEpisode
from teamgym.baselines.runner.results import TRAJECTORY, TRANSCRIPTS
from teamgym.envs.base import actions
from teamgym.model import Message, Reply, Usage
from teamgym.policy import Info, ToolSchema
from teamgym.sandbox import Limits
from teamgym.wrappers.trajectory import Trajectory, as_line

FORMAT = 1


@dataclass
class RecordedTurn:
    """One action of one agent, with all that it earned until its next."""

    step: int
    observation: str
    info: Info
    action: str
    reward: float = 0.0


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
    rows = list(_table(comparisons))
    with open(folder / "table.csv", "w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return [folder / "transcripts.jsonl", folder / "table.csv"]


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


def turns_of(trajectory: Trajectory, agent: str) -> list[RecordedTurn]:
    """An agent's turns. What the team earned before its first is counted with that one."""
    turns: list[RecordedTurn] = []
    seen, unclaimed = trajectory.header, 0.0
    for step in trajectory.steps:
        if agent in (step["actions"] or ()):
            before = seen["observations"][agent], seen["infos"][agent]
            turns.append(RecordedTurn(step["step"], *before, step["actions"][agent]))
        seen = step
        unclaimed += step["rewards"][agent]
        if turns:
            turns[-1].reward += unclaimed
            unclaimed = 0.0
    return turns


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

    class Recorded(LLM):
        def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema] = ()) -> Reply:
            return Reply(next(said), Usage())

    policy = LLMPolicy(Recorded(name="recorded"))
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


def _table(comparisons: Sequence[Comparison]) -> Iterator[dict[str, object]]:
    for comparison in comparisons:
        for group in comparison.groups:
            row: dict[str, object] = {
                "env": comparison.env,
                "policy": _escape_formula(group.policy),
                "options": _escape_formula(group.setting),
                "tasks": group.tasks,
                "episodes": len(group.episodes),
                "errors": group.errors,
                "steps": group.steps,
                "tokens": group.tokens,
            }
            for key, figure in (*group.figures.items(), ("score_difference", group.difference)):
                values = (figure.mean, figure.low, figure.high) if figure else (None, None, None)
                row.update(zip((key, f"{key}_low", f"{key}_high"), values, strict=True))
            yield row


def _escape_formula(text: str) -> str:
    """Put a quote before text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
