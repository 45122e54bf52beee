"""Making many asyncode tasks into one catalogue: in parallel, validated, and able to resume."""

import contextlib
import json
import logging
import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from teamgym import cache, registry, sandbox
from teamgym.baselines.runner import cluster
from teamgym.baselines.validation import validate
from teamgym.errors import TaskError
from teamgym.folders import Files, read_files, write_files
from teamgym.sandbox.pool import Pool
from teamgym.schema import read_data
from teamgym.tasks.asyncode import AsynCodeTask, v1
from teamgym.tasks.asyncode.factory.make import make
from teamgym.tasks.asyncode.factory.recipes import PlannedTask
from teamgym.tasks.asyncode.manifest import FILENAME
from teamgym.tasks.asyncode.v1.factory.make import make as make_checks
from teamgym.tasks.asyncode.v1.manifest import FILENAME as CHECKS_FILE
from teamgym.tasks.catalogue import check_vacant

logger = logging.getLogger(__name__)

FAILURES = "failures.json"


@dataclass(frozen=True)
class Attempt:
    """What became of one planned task."""

    task: PlannedTask
    status: Literal["made", "failed", "error"]
    """`failed` is the source's fault, and is remembered. An `error` is tried again next time."""
    cause: str = ""
    earlier: bool = False
    """Whether this is the result of an earlier run."""
    files: Files = field(default_factory=dict, repr=False)


def make_all(
    tasks: Sequence[PlannedTask],
    out: Path,
    *,
    env: str = "asyncode_v0",
    options: Mapping[str, Any] | None = None,
    workers: int = 1,
    address: str | None = None,
    retry: bool = False,
) -> Iterator[Attempt]:
    """Make and validate tasks, and yield each result as it comes. Only valid tasks are kept.

    Args:
        tasks: What to make. A task that `out` already holds is left as it is.
        out: The catalogue's folder. Failures are recorded there too, in `FAILURES`.
        env: The environment to validate them in.
        options: That environment's options.
        workers: How many to make at once. More than one starts a private Ray.
        address: A Ray cluster to use instead, with as many at once as it has CPUs.
        retry: Whether to try again those that failed before with the same recipe.

    Raises:
        TaskError: Two tasks have one name, or `out` can't be written.
    """
    _check_names(tasks, out)
    registry.environment(env)
    failures = _read_failures(out / FAILURES)
    due = []
    for task in tasks:
        known = failures.get(task.name, {})
        if (out / task.name / FILENAME).exists():
            conflict = _conflict(task, out / task.name, env)
            yield Attempt(task, "error" if conflict else "made", conflict, earlier=not conflict)
        elif known.get("recipe") == _key(task, env) and not retry:
            yield Attempt(task, "failed", str(known.get("cause")), earlier=True)
        else:
            due.append(task)
    options = dict(options or {})
    if due and (workers > 1 or address):
        attempts = _on_ray(due, env, options, min(workers, len(due)), address)
    else:
        attempts = (_attempt(task, env, options) for task in due)
    for attempt in attempts:
        task = attempt.task
        failures.pop(task.name, None)
        if attempt.status == "made":
            _install(attempt.files, out / task.name)
        elif attempt.status == "failed":
            record = {"source": task.recipe.source, "cause": attempt.cause}
            failures[task.name] = record | {"recipe": _key(task, env)}
        _write_failures(failures, out / FAILURES)
        yield attempt


@contextlib.contextmanager
def build_checked(folder: Path, env: str | None, options: Mapping[str, Any]) -> Iterator[Path]:
    """A draft folder to write a task in. It becomes `folder` if the task then proves valid.

    With no `env` to validate it in, it is kept as it is.

    Raises:
        TaskError: `folder` is taken, or the task is not valid.
    """
    check_vacant(folder, "Move it away.")
    with cache.Scratch() as scratch:
        yield scratch.path / folder.name
        if env:
            require_valid(scratch.path / folder.name, env, options)
        _install(read_files(scratch.path / folder.name), folder)


def require_valid(
    folder: Path, env: str, options: Mapping[str, Any], most_dependencies: int | None = None
) -> int:
    """Give a new task what `env` needs besides its manifest, and validate it.

    Returns:
        The number of claims that were checked.

    Raises:
        TaskError: Some don't hold, or no hidden checks can be made.
    """
    if _has_hidden_checks(env):
        backend = sandbox.backend(options.get("sandbox", "auto"))
        make_checks(AsynCodeTask.read(folder), backend, most_dependencies)
    checks = list(validate(registry.environment(env), str(folder.absolute()), **options))
    if failed := [f"{check.name}: {check.detail}" for check in checks if not check.ok]:
        raise TaskError("\n  ".join(["it is not valid. These claims don't hold:", *failed]))
    return len(checks)


def _attempt(task: PlannedTask, env: str, options: Mapping[str, Any]) -> Attempt:
    _warm_graders = Pool.shared()
    try:
        with cache.Scratch() as scratch:
            folder = scratch.path / task.name
            make(task.recipe, folder, sandbox.backend(options.get("sandbox", "auto")), task.split)
            require_valid(folder, env, options, task.recipe.most_dependencies)
            return Attempt(task, "made", files=read_files(folder))
    except TaskError as error:
        cause = str(error).removeprefix(f"Cannot make a task of {task.recipe.source}: ")
        return Attempt(task, "failed", cause)
    except Exception as error:  # One odd project must not end the making of a hundred others.
        logger.info("Making %s ended in an error.", task.name, exc_info=True)
        return Attempt(task, "error", f"{type(error).__name__}: {error}")


def _attempt_on_worker(
    task: PlannedTask, env: str, options: Mapping[str, Any], variables: Mapping[str, str]
) -> Attempt:
    os.environ.update(variables)
    return _attempt(task, env, options)


def _on_ray(
    tasks: Sequence[PlannedTask],
    env: str,
    options: Mapping[str, Any],
    workers: int,
    address: str | None,
) -> Iterator[Attempt]:
    with cluster.connect(address, **({} if address else {"num_cpus": workers})) as private:
        import ray
        from ray.exceptions import RayError

        # A private Ray has a HOME of its own, and git and the index are configured in the user's.
        variables = {"HOME": os.path.expanduser("~")} if private else {}
        remote: Any = ray.remote(_attempt_on_worker)
        running = {remote.remote(task, env, options, variables): task for task in tasks}
        while running:
            for call in ray.wait(list(running), timeout=5)[0]:
                task = running.pop(call)
                try:
                    yield ray.get(call)
                except RayError as error:
                    yield Attempt(task, "error", f"Its worker was lost: {str(error)[-500:]}")


def _check_names(tasks: Sequence[PlannedTask], out: Path) -> None:
    for name, count in Counter(task.name for task in tasks).items():
        if count > 1:
            sources = " and ".join(task.recipe.source for task in tasks if task.name == name)
            raise TaskError(
                f"{sources} would both be named {name}. Give each its own name, in a TOML list."
            )
        if not (out / name / FILENAME).exists():
            check_vacant(out / name, "Move it away.")
    with _writing():
        out.mkdir(parents=True, exist_ok=True)


def _conflict(task: PlannedTask, folder: Path, env: str) -> str:
    """How the task that is in `folder` differs from the one asked for, if it plainly does."""
    made = AsynCodeTask.read(folder).manifest
    if (made.split, len(made.agents)) != (task.split, task.recipe.agents):
        return (
            f"{folder} was made with {len(made.agents)} agents, for the split {made.split}. "
            "Move it away to make it anew."
        )
    if _has_hidden_checks(env) and not (folder / CHECKS_FILE).exists():
        return f"It has no hidden checks yet. Add them: teamgym tasks make asyncode_v1 {folder}"
    return ""


def _has_hidden_checks(env: str) -> bool:
    return registry.environment(env).catalogue is v1.CATALOGUE


def _key(task: PlannedTask, env: str) -> str:
    return cache.digest(task.recipe.model_dump(mode="json"), env)


def _read_failures(path: Path) -> dict[str, dict[str, str]]:
    failures = read_data(path) if path.exists() else {}
    if not (isinstance(failures, dict) and all(isinstance(f, dict) for f in failures.values())):
        raise TaskError(f"{path} is not a record of failures. Move it away.")
    return failures


def _write_failures(failures: Mapping[str, object], path: Path) -> None:
    with _writing():
        draft = path.with_name(f".{path.name}")
        draft.write_text(json.dumps(failures, indent=1, sort_keys=True) + "\n", encoding="utf-8")
        draft.replace(path)


def _install(files: Files, folder: Path) -> None:
    """The task appears whole or not at all. A catalogue doesn't look into hidden folders."""
    with _writing():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder.parent) as draft:
            write_files(Path(draft, folder.name), files)
            Path(draft, folder.name).replace(folder)


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TaskError(f"Cannot write {error.filename}: {error.strerror}.") from None
