"""The record of a validation, which lets one that was interrupted go on where it stopped."""

import contextlib
import dataclasses
import functools
import importlib.util
import inspect
import json
import os
import pkgutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from teamgym import __version__, cache, tasks
from teamgym.envs.base import TeamEnv
from teamgym.errors import TaskError
from teamgym.tasks.catalogue import Check, Task

FORMAT = 1
_PACKAGES = ("teamgym", "teamgym.envs", "teamgym.tasks")
"""The code that a task's soundness rests on."""


@runtime_checkable
class _HashesItsReference(Protocol):
    """A task whose own hash leaves out its reference, since that moves no score."""

    def reference_hash(self) -> str:
        """Changes whenever the reference does."""


def _version(task: Task) -> str:
    """A hash of all of the task that validation reads."""
    if isinstance(task, _HashesItsReference):
        return cache.digest(task.hash, task.reference_hash())
    return task.hash


class ValidationRecord:
    """A file of JSON Lines, with a line for each task that has been validated.

    A line counts only for the same task, options and code, and only if every check passed.

    Args:
        env_type: The environment's class.
        options: The options that its tasks are validated with.
        path: The file. By default it is in the cache, and `finish` removes it.

    Raises:
        TaskError: The file can't be written, or is something else than a record.
    """

    def __init__(
        self, env_type: type[TeamEnv], options: Mapping[str, object], path: Path | None = None
    ) -> None:
        own_code = Path(inspect.getfile(env_type)).read_text(encoding="utf-8")
        self._setting = {
            "format": FORMAT,
            "env": env_type.metadata["name"],
            "teamgym": __version__,
            "code": cache.digest(_code_digest(_other_benchmarks(env_type)), own_code),
            "options": dict(options),
        }
        self._temporary = path is None
        self.path = path or cache.root() / "validations" / f"{cache.digest(self._setting)}.jsonl"
        self._passed: dict[tuple[str, str], list[Check]] = {}
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch()
            self._read()
        except OSError as error:
            raise TaskError(f"Cannot keep a record in {self.path}: {error.strerror}.") from None

    def passed(self, task: Task) -> list[Check] | None:
        """The checks that `task` has passed already, or None if it must be validated."""
        return self._passed.get((task.name, _version(task)))

    def add(self, task: Task, checks: Sequence[Check]) -> None:
        """Write the line for `task`."""
        line = self._setting | {
            "task": task.name,
            "task_hash": _version(task),
            "valid": all(check.ok for check in checks),
            "checks": [dataclasses.asdict(check) for check in checks],
        }
        with self.path.open("a", encoding="utf-8") as stream:
            stream.write(json.dumps(line) + "\n")

    def finish(self) -> None:
        """Forget a run that reached its end, unless the caller named the file."""
        if self._temporary:
            self.path.unlink(missing_ok=True)

    def _read(self) -> None:
        data = self.path.read_bytes()
        if data and not data.startswith(b'{"format": '):
            raise TaskError(f"{self.path} is not a record of validation. Name a new file.")
        os.truncate(self.path, data.rfind(b"\n") + 1)  # A killed run may have left half a line.
        for text in data.splitlines():
            with contextlib.suppress(ValueError):
                line = json.loads(text)
                if self._setting.items() <= line.items() and line["valid"]:
                    checks = [Check(**check) for check in line["checks"]]
                    self._passed[line["task"], line["task_hash"]] = checks


def _other_benchmarks(env_type: type[TeamEnv]) -> frozenset[str]:
    """Benchmarks don't import each other, so a change to one leaves the others' records good."""
    ours = frozenset(each.name for each in pkgutil.iter_modules(tasks.__path__) if each.ispkg)
    own = {name for name in ours if env_type.__module__.startswith(f"teamgym.envs.{name}_v")}
    return ours - own if own else frozenset()


@functools.cache
def _code_digest(without: frozenset[str]) -> str:
    """A hash of the code in `_PACKAGES`, but for the folders that are named in `without`.

    Each task's own hash covers its files in a catalogue.
    """
    texts = {}
    for name in _PACKAGES:
        package = importlib.util.find_spec(name)
        assert package and package.origin
        root = Path(package.origin).parent
        for folder, children, files in os.walk(root):
            children[:] = [each for each in children if _holds_rules(each) and each not in without]
            for path in (Path(folder, file) for file in files):
                if path.suffix in (".py", ".js", ".mjs", ".json", ".toml", ".txt"):
                    texts[f"{name}/{path.relative_to(root)}"] = path.read_text(encoding="utf-8")
    return cache.digest(texts)


def _holds_rules(folder: str) -> bool:
    """A task's hash covers what a factory wrote. In a wheel, the packages lie inside the first."""
    packages = ("baselines", "envs", "scripts", "tasks", "wrappers")
    return not folder.startswith(("catalogue", "factory", *packages))
