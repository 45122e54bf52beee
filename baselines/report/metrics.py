"""Any metric of an episode as one number."""

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping

from teamgym.baselines.runner.results import EpisodeResult
from teamgym.errors import TaskError, unknown


def value_of(result: EpisodeResult, key: str) -> float | None:
    """The metric `key`, in which a dot reaches inside a dict, or None if it is no number.

    A metric with a number for each agent, such as `turns`, gives their sum. One with a number for
    each of something else, such as `drs` for each dependency, gives their mean.
    """
    value: object = _figures(result)
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    if not isinstance(value, dict):
        return _number(value)
    numbers = [number for number in map(_number, value.values()) if number is not None]
    if not numbers:
        return None
    return sum(numbers) if value.keys() <= result.returns.keys() else statistics.fmean(numbers)


def extra_columns(wanted: Iterable[str], results: Iterable[EpisodeResult]) -> dict[str, str]:
    """Headings by metric, from a user's list of `KEY` or `KEY=Heading`. A bare key's is empty.

    Raises:
        TaskError: No episode has a number under one of the keys.
    """
    columns, results = {}, list(results)
    for each in wanted:
        key, _, heading = each.partition("=")
        if all(value_of(result, key) is None for result in results):
            if any(key in result.metrics for result in results):
                raise TaskError(
                    f"No episode has a number for the metric {key!r}. The environment's page says "
                    "what it holds, and which options leave it out."
                )
            known = {
                name
                for result in results
                for name in _names(_figures(result))
                if value_of(result, name) is not None
            }
            raise TaskError(unknown("metric", key, known))
        columns[key] = heading
    return columns


def _figures(result: EpisodeResult) -> dict[str, object]:
    return {"return": result.team_return, **result.metrics}


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def _names(figures: Mapping[str, object]) -> Iterator[str]:
    for name, value in figures.items():
        yield name
        if isinstance(value, dict):
            yield from (f"{name}.{inner}" for inner in _names(value))
