"""A run's TensorBoard events."""

import importlib.util
import os
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, Self

from teamgym import folders
from teamgym.baselines.runner.plan import Plan, slug
from teamgym.baselines.runner.results import DETAILS, EpisodeResult, writing


def available() -> bool:
    """Whether TensorBoard is installed."""
    return importlib.util.find_spec("tensorboard") is not None


class Events:
    """Scalars for one TensorBoard run."""

    def __init__(self, folder: Path) -> None:
        # TensorBoard's `EventFileWriter` writes on a thread, where a full disk is a traceback.
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"events.out.tfevents.{time.time_ns()}.{os.getpid()}"
        self._writer = RecordWriter(path.open("wb"))
        first = Event(wall_time=time.time(), file_version="brain.Event:2")
        self._writer.write(first.SerializeToString())

    def write(self, step: int, scalars: dict[str, float]) -> None:
        """Add values, by tag, at a step."""
        from tensorboard.compat.proto import event_pb2, summary_pb2

        summary = summary_pb2.Summary
        values = [summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        event = event_pb2.Event(wall_time=time.time(), step=step, summary=summary(value=values))
        self._writer.write(event.SerializeToString())
        self._writer.flush()

    def close(self) -> None:
        """Close the file."""
        self._writer.close()


class RunEvents:
    """One TensorBoard run for each swept variant, with a step for each episode as it finishes.

    Events derive from results, so a resumed run writes them anew and none is doubled.
    """

    def __init__(self, folder: Path, plan: Plan) -> None:
        self._folder, self._columns = folder, plan.env.report_columns
        self._variants = {job.id: job.variant for job in plan.jobs}
        self._events: dict[str, Events] = {}
        self._finished: Counter[str] = Counter()
        self._scores: dict[str, list[float]] = defaultdict(list)
        self._curves: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
        self._enabled = available()

    def __enter__(self) -> Self:
        if self._enabled:
            folders.remove(self._folder / "tensorboard")
        return self

    def __exit__(self, *_: object) -> None:
        with writing(self._folder / "tensorboard"):
            self._finish()

    def add(self, result: EpisodeResult) -> None:
        """Write the figures of an episode that has finished."""
        if self._enabled:
            with writing(self._folder / "tensorboard"):
                self._add(result)

    def _finish(self) -> None:
        """Write the mean score after each step, which needs every episode, and close the files."""
        for (variant, tag), curves in self._curves.items():
            for step in range(max(map(len, curves))):
                mean = statistics.fmean(curve[min(step, len(curve) - 1)] for curve in curves)
                self._events[variant].write(step, {tag: mean})
        for events in self._events.values():
            events.close()

    def _add(self, result: EpisodeResult) -> None:
        variant = self._variants[result.id]
        if variant not in self._events:
            self._events[variant] = Events(self._folder / "tensorboard" / slug(variant))
        self._finished[variant] += 1
        scores = self._scores[variant]
        if result.status == "ok":
            scores.append(result.metrics["score"])
        scalars: dict[str, Any] = {"run/errors": self._finished[variant] - len(scores)}
        scalars["tokens/team"] = result.tokens
        scalars |= {f"tokens/{agent}": seat["tokens"] for agent, seat in result.usage.items()}
        if result.status == "ok":
            details = result.document(self._folder, DETAILS)
            scalars |= {f"episode/{key}": result.figure(key) for key in (*self._columns, "steps")}
            scalars |= {"episode/return": result.team_return}
            scalars |= {"run/mean_score": statistics.fmean(scores)}
            for name, laps in details.get("seconds", {}).items():
                scalars[f"seconds/{name}"] = statistics.fmean(laps) if laps else None
            if details:
                for tag in ("resolution/all", f"resolution/task/{result.task}"):
                    self._curves[variant, tag].append(details["curve"])
        known = {tag: value for tag, value in scalars.items() if value is not None}
        self._events[variant].write(self._finished[variant], known)
