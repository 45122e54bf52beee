"""What maintainers may measure for themselves: the samples, and workloads of their own."""

import ast
import builtins
import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from teamgym import syntax
from teamgym.errors import AgentError
from teamgym.folders import File
from teamgym.sandbox import Backend, Limits
from teamgym.tasks.swecraft import scoring
from teamgym.tasks.swecraft.meter import Reading, Unit
from teamgym.tasks.swecraft.staging import Releases
from teamgym.tasks.swecraft.v1 import costs
from teamgym.tasks.swecraft.v1.scoring import CostScorer
from teamgym.tasks.swecraft.v1.world import Sample, WorldV1
from teamgym.tasks.swecraft.world import Dependent, World

logger = logging.getLogger(__name__)

SAMPLE_SEED = "sample"
"""Episodes' seeds are numbers, so no episode is scored on the samples' inputs."""
_SCRIPT, _PREFIX, _MOST_WORKLOADS = "agent-script", "workload_", 10
_OR_ANOTHER = "or another workload of the same program does"


@dataclass(frozen=True)
class CostChange:
    """One workload's cost, before and after an agent's changes."""

    before: int = 0
    """The cost of one batch, once the process is warm."""
    after: int = 0
    start_up: int = 0
    """How much more the import and the first batches cost."""
    kept: int = 0
    """The bytes that a long process would keep, beyond the starting versions'."""
    ratio: float = 1.0
    """The whole cost before over the whole cost after, start-up and memory included."""
    problem: str = ""
    """Why there are no figures."""


class SampleMeter:
    """Measures agents' unreleased code. It takes one request at a time, from any thread."""

    def __init__(
        self, world: WorldV1, backend: Backend, unit: Unit, limits: Limits, *, cache_verdicts: bool
    ) -> None:
        self._world, self._lock = world, threading.Lock()
        self._samples, self._scripts = (
            CostScorer(
                each, backend, SAMPLE_SEED, unit, cache_verdicts=cache_verdicts, limits=limits
            )
            for each in (world, _without_dependents(world))
        )

    def samples(
        self, samples: Sequence[Sample], before: Releases, after: Releases
    ) -> dict[str, CostChange]:
        """The change in each of `samples` that uses a changed package."""
        found: dict[str, CostChange] = {}
        with self._lock:
            for dependent in self._world.hidden:
                own = [sample for sample in samples if sample.dependent == dependent.name]
                old, new = _used(dependent, before), _used(dependent, after)
                if own and old != new:
                    changes = self._measure(dependent, old, new)
                    found |= {sample.name: changes[sample.workload] for sample in own}
        return found

    def script(self, source: bytes, before: Releases, after: Releases) -> dict[str, CostChange]:
        """The change in each `workload_NAME(rng)` of an agent's own script.

        Raises:
            AgentError: The script defines none, or fails on the code from before.
        """
        dependent = Dependent(
            name=_SCRIPT,
            version="0",
            sha256="0" * 64,
            uses=(*(package.name for package in self._world.packages), _SCRIPT),
            workloads=dict.fromkeys(_workload_names(source), 1.0),
            gate=(),
        )
        script = {_SCRIPT: {f"{dependent.workload_module}.py": File(source)}}
        with self._lock:
            old = self._scripts.read(dependent, {**before, **script})
            if problem := scoring.difference(old, old):
                raise AgentError(f"Before your changes, the script: {problem}")
            new = old if after == before else self._scripts.read(dependent, {**after, **script})
        if problem := scoring.difference(old, new):
            return dict.fromkeys(dependent.workloads, CostChange(problem=problem))
        return _changes(old, new, {}, {})

    def _measure(self, dependent: Dependent, old: Releases, new: Releases) -> dict[str, CostChange]:
        scorer = self._samples
        start, now = scorer.start(dependent), scorer.read(dependent, new)
        problem = _discreet_problem(start, now)
        run = None if problem else scorer.run_long(dependent, new)
        if run is None or run.problem:
            change = CostChange(problem=problem or "fails or differs on later batches")
            return dict.fromkeys(dependent.workloads, change)
        if old and not _discreet_problem(start, released := scorer.read(dependent, old)):
            return _changes(released, now, scorer.run_long(dependent, old).kept, run.kept)
        return _changes(start, now, {}, run.kept)


def _changes(
    old: Reading, new: Reading, old_kept: dict[str, int], new_kept: dict[str, int]
) -> dict[str, CostChange]:
    return {
        name: CostChange(
            before=old.runs[name].cost,
            after=new.runs[name].cost,
            start_up=new.import_cost - old.import_cost,
            kept=new_kept.get(name, 0),
            ratio=ratio
            * costs.memory_factor(old_kept.get(name, 0))
            / costs.memory_factor(new_kept.get(name, 0)),
        )
        for name, ratio in costs.ratios(old, new).items()
    }


def _discreet_problem(start: Reading, now: Reading) -> str:
    """What went wrong, in words that an agent's code can't choose.

    That code ran beside a hidden dependent, so an exception's own text could quote it.
    """
    problem = scoring.difference(start, now)
    logger.debug("A sample's problem: %s", problem or "none")
    if not problem:
        return ""
    errors = [run.error for run in now.runs.values() if run.error]
    if now.failure or errors:
        named = [word.rstrip(":") for word in (now.failure or errors[0]).split()]
        known = [word for word in named if word.endswith("Error") and hasattr(builtins, word)]
        return f"fails{f' with {known[0]}' if known else ''}, {_OR_ANOTHER}"
    if any(run.output != start.runs[name].output for name, run in now.runs.items()):
        return f"gives a different output, {_OR_ANOTHER}"
    return "changes interpreter-wide state"


def _used(dependent: Dependent, releases: Releases) -> Releases:
    return {name: releases[name] for name in dependent.uses if name in releases}


def _workload_names(source: bytes) -> list[str]:
    try:
        statements = syntax.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise AgentError(f"The script is not valid Python: {error}") from None
    functions = [each.name for each in statements if isinstance(each, ast.FunctionDef)]
    names = [name.removeprefix(_PREFIX) for name in functions if name.startswith(_PREFIX)]
    if not 1 <= len(names) <= _MOST_WORKLOADS or max(map(len, names)) > 100:
        raise AgentError(
            f"The script must define 1 to {_MOST_WORKLOADS} functions workload_NAME(rng), "
            "with names of up to 100 characters."
        )
    return names


def _without_dependents(world: World) -> World:
    """The world as agents have it, so that their scripts can't import a hidden dependent."""
    fields = {name: getattr(world, name) for name in World.model_fields}
    fields.update(hidden=(), lock=world.maintainer_lock)
    visible = World.model_construct(**fields)
    visible._folder = world.folder
    return visible
