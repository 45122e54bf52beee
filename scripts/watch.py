"""`teamgym watch`."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamgym.errors import TaskError, unknown
from teamgym.scripts import terminal

if TYPE_CHECKING:
    from teamgym.wrappers.trajectory import Step

_EPISODES = "episodes/*/trajectory.jsonl"
_MOST_LINES, _MOST_CHARACTERS = 4, 160


def watch(
    path: Annotated[
        Path, typer.Argument(help="A trajectory, an episode's folder, or a run's for its latest.")
    ],
    agent: Annotated[str | None, typer.Option(help="Show this seat alone.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Cut no text short.")] = False,
) -> None:
    """Follow an episode as it is played, from its first step to its last."""
    from teamgym.wrappers.trajectory import follow

    header, steps = follow(_trajectory_in(path))
    if agent and agent not in header["infos"]:
        raise TaskError(unknown("agent", agent, header["infos"]))
    _print(f"{header['env']} on {header['task']}, seed {header['seed']}")
    for step in steps:
        when = f"{step['time']:.1f} s" if "time" in step else f"step {step['step']}"
        for name in [agent] if agent else step["infos"]:
            for mark, text in _happenings(step, name):
                _print(f"{when:>9}  {name} {mark} " + _indented(text, full))
        info = next(iter(step["infos"].values()))
        if gain := info["reward_parts"].get("score"):
            _print(f"{when:>9}  score {gain:+.3g}")
        if metrics := info.get("metrics"):
            _print(f"Ended ({metrics['end_reason']}) with a score of {metrics['score']:.3g}.")
            return
    _print("The recording stops before the episode's end.")


def _trajectory_in(path: Path) -> Path:
    if not path.is_dir():
        return path
    if (path / "trajectory.jsonl").is_file():
        return path / "trajectory.jsonl"
    if not (path / "run.json").is_file():
        raise TaskError(f"{path} is the folder of neither an episode nor a run.")
    if not any(path.glob(_EPISODES)):
        terminal.err.print("Waiting for an episode to start.")
    while not (found := list(path.glob(_EPISODES))):
        time.sleep(0.2)
    # A finished episode has its details beside it, and a running one is preferred.
    return max(found, key=lambda f: (not f.with_name("details.json").exists(), f.stat().st_mtime))


def _happenings(step: "Step", agent: str) -> Iterator[tuple[str, str]]:
    """What an agent did (`>`), got back (`<`, or `!` for a failure) and was told (`*`)."""
    from teamgym.envs.base import actions
    from teamgym.envs.base.observations import event_text
    from teamgym.sandbox import Limits

    if action := (step["actions"] or {}).get(agent):
        if words := actions.words(action):
            yield ">", words
        for call in actions.parse(action, Limits()):
            values = (f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in call.arguments.items())
            yield ">", action if call.problem else " ".join([call.name, *values])
    info = step["infos"][agent]
    if info["status"] == "waiting":  # It is shown the same again when it wakes.
        return
    for result in info["results"]:
        yield "<" if result["ok"] else "!", result["text"] or "[no output]"
    for event in info["events"]:
        if event["type"] not in ("turns_left", "end"):
            yield "*", event_text(event)


def _indented(text: str, full: bool) -> str:
    lines = text.rstrip("\n").split("\n")
    if not full:
        left = len(lines) - _MOST_LINES
        lines = [_shortened(line) for line in lines[:_MOST_LINES]]
        if left > 0:
            lines.append(f"[{terminal.count(left, 'more line')}]")
    return ("\n" + " " * 19).join(lines)


def _shortened(line: str) -> str:
    return line if len(line) <= _MOST_CHARACTERS else line[:_MOST_CHARACTERS] + "..."


def _print(text: str) -> None:
    terminal.out.print(terminal.plain(text), soft_wrap=True)
