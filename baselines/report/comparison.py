"""Episodes grouped by who played and under which options."""

import json
import math
import os
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teamgym.baselines.report.estimates import Estimate, estimate
from teamgym.baselines.report.metrics import extra_columns, value_of
from teamgym.baselines.runner.plan import flat, shown
from teamgym.baselines.runner.results import CONFIG, EpisodeResult, read_results
from teamgym.envs.base.options import MACHINE_OPTIONS
from teamgym.errors import TaskError
from teamgym.schema import read_data


@dataclass(frozen=True)
class StoredEpisode:
    """An episode's result, and the run folder that holds its files."""

    folder: Path
    result: EpisodeResult


@dataclass(frozen=True)
class Row:
    """A row of the table: all episodes with the same policy, model settings and options.

    Episodes with an error are counted, and are in no average.
    """

    policy: str
    setting: str
    """The values of the options in which its table's rows differ."""
    episodes: list[StoredEpisode]
    figures: dict[str, Estimate | None]
    difference: Estimate | None
    """Its score less the first row's, on the tasks and seeds that both have."""
    steps: float | None
    tokens: float | None

    @property
    def errors(self) -> int:
        """How many of its episodes ended in an error."""
        return sum(episode.result.status == "error" for episode in self.episodes)

    @property
    def tasks(self) -> int:
        """How many different tasks it has a score for."""
        return len({result.task for result in _scored(self.episodes)})


@dataclass(frozen=True)
class TaskMeans:
    """One task's figures in one row, as means over the seeds that have no error."""

    task: str
    row: Row
    episodes: int
    means: dict[str, float | None]


@dataclass(frozen=True)
class Comparison:
    """One environment's table, under one clock. Steps and times don't compare across clocks."""

    env: str
    columns: dict[str, str]
    """Headings by metric."""
    groups: list[Row]
    notes: list[str]
    clock: str = "steps"

    @property
    def title(self) -> str:
        """The environment's name, and the clock unless it is the default."""
        return self.env if self.clock == "steps" else f"{self.env}, clock {self.clock}"

    def cells(self) -> tuple[list[str], list[list[str]]]:
        """The table as text: its headings, and its rows. Empty columns are left out."""
        groups = self.groups
        columns: dict[str, Sequence[object]] = {
            "Policy": [group.policy for group in groups],
            "Options": [group.setting or None for group in groups],
            "Tasks": [group.tasks for group in groups],
            "Episodes": [len(group.episodes) for group in groups],
            "Errors": [group.errors for group in groups],
            **{name: [g.figures[key] for g in groups] for key, name in self.columns.items()},
            f"Δ {self.columns['score']}": [group.difference for group in groups],
            "Steps": [None if g.steps is None else f"{g.steps:.1f}" for g in groups],
            "Tokens": [f"{group.tokens:,.0f}" if group.tokens else None for group in groups],
        }
        return _as_text(columns)

    def by_task(self) -> list[TaskMeans]:
        """Each task's figures in each row, by task."""
        found = []
        for row in self.groups:
            tasks = defaultdict(list)
            for result in _scored(row.episodes):
                tasks[result.task].append(result)
            for task, results in tasks.items():
                means = {key: _mean(v for _, v in _values(results, key)) for key in self.columns}
                means["steps"] = _mean(v for _, v in _values(results, "steps"))
                means["tokens"] = _mean(result.tokens for result in results)
                found.append(TaskMeans(task, row, len(results), means))
        return sorted(found, key=lambda each: each.task)

    def task_cells(self) -> tuple[list[str], list[list[str]]]:
        """`by_task` as text: the headings, and the rows. Empty columns are left out."""
        tasks = self.by_task()
        columns: dict[str, Sequence[object]] = {
            "Task": [each.task for each in tasks],
            "Policy": [each.row.policy for each in tasks],
            "Options": [each.row.setting or None for each in tasks],
            "Episodes": [each.episodes for each in tasks],
        }
        for key, heading in (self.columns | {"steps": "Steps", "tokens": "Tokens"}).items():
            means = [each.means[key] for each in tasks]
            if key != "tokens" or any(means):
                columns[heading] = [None if mean is None else Estimate(mean) for mean in means]
        return _as_text(columns)


def compare(
    folders: Iterable[str | os.PathLike[str]], *, metrics: Iterable[str] = ()
) -> list[Comparison]:
    """Read runs, and make a table for each environment and clock that they played.

    Args:
        folders: What `teamgym run` wrote. A folder that is named twice counts once.
        metrics: More columns, each as `KEY` or `KEY=Heading`. A dot in a key reaches inside a dict.

    Raises:
        TaskError: A folder holds no run or a damaged one, no episode has finished, or no episode
            has one of the `metrics`.
    """
    tables: dict[tuple[str, str], list[StoredEpisode]] = defaultdict(list)
    columns: dict[str, dict[str, str]] = defaultdict(lambda: {"score": "Score"})
    unfinished: dict[str, list[str]] = defaultdict(list)
    paths = {Path(folder).resolve(): Path(folder) for folder in folders}.values()
    for folder in paths:
        stored = read_data(folder / CONFIG) if (folder / CONFIG).is_file() else {}
        results = read_results(folder)
        for result in results:
            env = f"{result.env}_v{result.env_version}"
            tables[env, result.clock].append(StoredEpisode(folder, result))
            columns[env] |= stored.get("columns", {})
        config = stored.get("config", {})
        planned = math.prod(len(config.get(key, ())) for key in ("tasks", "seeds", "variants"))
        if len(results) < planned:
            unfinished[config["env"]].append(
                f"The run in {folder} is unfinished: {len(results)} of {planned} episodes are "
                "done. Its command resumes it."
            )
    if not tables:
        raise TaskError(f"No episode has finished yet in {', '.join(map(str, paths))}.")
    extra = extra_columns(metrics, (e.result for episodes in tables.values() for e in episodes))
    comparisons = []
    for (env, clock), episodes in tables.items():
        usual = columns[env]
        headings = usual | {key: heading or usual.get(key, key) for key, heading in extra.items()}
        rows = _rows(episodes, headings)
        notes = [*_notes(rows), *unfinished[env]]
        comparisons.append(Comparison(env, headings, rows, notes, clock))
    return comparisons


def _as_text(columns: dict[str, Sequence[object]]) -> tuple[list[str], list[list[str]]]:
    kept = {name: cells for name, cells in columns.items() if any(c is not None for c in cells)}
    rows = zip(*kept.values(), strict=True)
    return list(kept), [["-" if cell is None else str(cell) for cell in row] for row in rows]


def _rows(episodes: list[StoredEpisode], columns: dict[str, str]) -> list[Row]:
    rows: dict[str, list[StoredEpisode]] = defaultdict(list)
    for episode in episodes:
        result = episode.result
        key = [result.policy, result.llm, _options(result)]
        rows[json.dumps(key, sort_keys=True)].append(episode)
    firsts = [members[0].result for members in rows.values()]
    options = _describe_differences([_options(result) for result in firsts])
    tuned = iter(
        _describe_differences([_model_settings(result) for result in firsts if result.llm])
    )
    groups: list[Row] = []
    for first, members, setting in zip(firsts, rows.values(), options, strict=True):
        scored = _scored(members)
        names = ", ".join(dict.fromkeys(settings["name"] for settings in first.llm.values()))
        model = ""
        if first.llm:
            model = f" ({', '.join(filter(None, [names, next(tuned)]))})"
        groups.append(
            Row(
                first.policy + model,
                setting,
                members,
                {key: estimate(_values(scored, key)) for key in columns},
                _difference(scored, _scored(groups[0].episodes)) if groups else None,
                _mean(result.figure("steps") or 0 for result in scored),
                _mean(result.tokens for result in scored),
            )
        )
    return groups


def _scored(episodes: Iterable[StoredEpisode]) -> list[EpisodeResult]:
    return [episode.result for episode in episodes if episode.result.status == "ok"]


def _options(result: EpisodeResult) -> dict[str, Any]:
    ignored = set(MACHINE_OPTIONS) - {"image"}  # An image decides which programs agents have.
    options = flat({key: value for key, value in result.options.items() if key not in ignored})
    # By default `max_cycles` is derived from `max_turns`, and then it is no difference of its own.
    if options.get("max_cycles") == 20 * options.get("max_turns", 0):
        del options["max_cycles"]
    # An option that is None counts as absent, so runs from before it existed share a row.
    options["token_budget"] = result.token_budget
    return {key: value for key, value in options.items() if value is not None}


def _model_settings(result: EpisodeResult) -> dict[str, Any]:
    settings = flat({seat.strip("*"): each for seat, each in result.llm.items()})
    return {key: value for key, value in settings.items() if key.rpartition(".")[2] != "name"}


def _describe_differences(settings: list[dict[str, Any]]) -> list[str]:
    """For each of `settings`, its values of the keys on which they disagree."""
    keys = dict.fromkeys(key for each in settings for key in each)
    varied = [key for key in keys if len({shown(each.get(key)) for each in settings}) > 1]
    return [
        ", ".join(f"{key}={shown(each[key]):.60}" for key in varied if each.get(key) is not None)
        for each in settings
    ]


def _values(results: Iterable[EpisodeResult], key: str) -> list[tuple[str, float]]:
    figures = ((result.task, value_of(result, key)) for result in results)
    return [(task, figure) for task, figure in figures if figure is not None]


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return statistics.fmean(listed) if listed else None


def _difference(results: list[EpisodeResult], baseline: list[EpisodeResult]) -> Estimate | None:
    """The gain in score over `baseline`, on the tasks and seeds that both have."""
    base = {(each.task_hash, each.seed): each.metrics["score"] for each in baseline}
    paired = (each for each in results if (each.task_hash, each.seed) in base)
    return estimate((r.task, r.metrics["score"] - base[r.task_hash, r.seed]) for r in paired)


def _notes(groups: list[Row]) -> list[str]:
    results = [episode.result for group in groups for episode in group.episodes]
    scored = [_scored(group.episodes) for group in groups]
    notes = ["Means over tasks, with 95% bootstrap intervals over tasks and seeds."]
    if any(group.difference for group in groups):
        notes.append("Δ is against the first row, paired by task and seed.")
    if errors := sum(group.errors for group in groups):
        notes.append(f"Errors, left out of the averages: {errors} of {len(results)} episodes.")
    if len({frozenset(result.task for result in row) for row in scored if row}) > 1:
        notes.append("The rows were not all scored on the same tasks.")
    if len({(r.task, r.task_hash) for r in results}) > len({r.task for r in results}):
        notes.append("A task was changed between these runs.")
    seats = [seat for result in results for seat in result.usage.values()]
    if overflowed := sum(bool(seat.get("overflowed")) for seat in seats):
        notes.append(f"Agents that ran out of context and were scored as they stood: {overflowed}.")
    if truncated := sum(bool(seat.get("truncated")) for seat in seats):
        notes.append(
            f"Agents whose server cut their prompts without saying so: {truncated}. Give it a "
            "larger window, or set `context_window`."
        )
    if any(seat.get("estimated") for seat in seats):
        notes.append("Some token counts are estimates, since a server gave none.")
    return notes
