"""Reads what a dependent's workloads cost, from a warm parent in a sandbox of its own."""

import contextlib
import functools
import json
import os
import shutil
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Literal

from teamgym import cache, sandbox
from teamgym.errors import InfrastructureError
from teamgym.sandbox import Backend, Connection, Limits, Mount, Spec, Toolset
from teamgym.sandbox.pool import Pool
from teamgym.sandbox.sandbox import GUEST, guest_folder, source_digest
from teamgym.sandbox.spec import MEGABYTE
from teamgym.schema import Model
from teamgym.sources import environments
from teamgym.tasks.swecraft.staging import Releases, Stage
from teamgym.tasks.swecraft.world import Dependent, World

Unit = Literal["instructions", "cpu_time"]

GUEST_MODULES = tuple(sorted(Path(__file__).with_name("guest").glob("teamgym_*.py")))
_MODULES = (*GUEST_MODULES, Path(sandbox.__file__).with_name("guest") / "teamgym_confine.py")
_BOOT = f"import sys; sys.path.append('{GUEST}'); import teamgym_controller as c; c.main()"
_LIMITS = Limits(processes=16, workspace_mb=256)
# Far beyond the slowdown at which a workload's penalty stops growing.
_CPU_SECONDS = {"instructions": 120, "cpu_time": 10}
_PATIENCE = 600.0
_IDLE_METERS = 5
# A gap in process ids means a cheat, so a sandbox retires well before its ids could wrap round.
_PROCESSES_PER_SANDBOX = 20_000


class Run(Model):
    """One workload, run once."""

    cost: int
    """Instructions, or nanoseconds of CPU time."""
    output: str | None
    """A hash of what it returned."""
    error: str | None
    effects: tuple[str, ...]
    """The interpreter-wide things that it, or the import before it, changed or reached for."""


class Reading(Model):
    """One import of a dependent, and each of its workloads."""

    import_cost: int = 0
    runs: dict[str, Run] = {}  # noqa: RUF012 (pydantic copies defaults)
    failure: str = ""
    """Why there are no runs."""
    spoiled: bool = False
    """Whether the sandbox had to be discarded. A limit may be why, so this is never cached."""

    @property
    def effects(self) -> set[str]:
        return {effect for run in self.runs.values() for effect in run.effects}


@functools.cache
def valgrind() -> Toolset:
    # On Debian, `valgrind` is a script that starts `valgrind.bin`.
    programs = ("valgrind", *filter(shutil.which, ["valgrind.bin"]))
    prefix = Path(shutil.which("valgrind") or "/usr/bin/valgrind").resolve().parent.parent
    tools = [prefix / "libexec/valgrind", prefix / "lib/valgrind", *prefix.glob("lib/*/valgrind")]
    folders = tuple(str(folder) for folder in tools if folder.exists())
    return Toolset("the instruction meter", programs, folders, packages=("valgrind",))


def identity(backend: Backend, unit: Unit) -> str:
    """A hash of all that decides a reading, apart from the world, the releases and the seed."""
    try:
        interpreter = backend.interpreter(toolsets(unit))
    except InfrastructureError as error:
        if "valgrind" not in str(error):
            raise
        raise InfrastructureError(
            f'{error}\nWithout Valgrind, pass meter="cpu_time", which is far noisier.'
        ) from error
    return cache.digest(unit, interpreter.identity, source_digest(_MODULES))


class Meter:
    """Takes one reading at a time. The sandbox starts at first use, and again after a cheat."""

    def __init__(self, world: World, backend: Backend, unit: Unit = "instructions") -> None:
        self._world, self._backend, self._unit = world, backend, unit
        self._stage = Stage(world, backend)
        self._connection: Connection | None = None
        self._finalizer: weakref.finalize[..., Meter] | None = None
        self._processes = 0

    def read(self, dependent: Dependent, releases: Releases, seed: int) -> Reading:
        job = {
            "path": [*self._stage.path(dependent, releases), environments.TARGET],
            "module": dependent.workload_module,
            "workloads": list(dependent.workloads),
            "seed": seed,
            "cpu_seconds": _CPU_SECONDS[self._unit],
            "wall_seconds": _PATIENCE,
        }
        if self._connection is None:
            self._start()
        reading = Reading.parse(self._ask(job), "The meter's reply")
        self._processes += len(dependent.workloads) + 5
        if reading.spoiled or self._processes > _PROCESSES_PER_SANDBOX:
            self.stop()
        return reading

    def stop(self) -> str:
        """Discard the sandbox and its warm parent."""
        self._connection = None
        return (self._finalizer() or "") if self._finalizer else ""

    def close(self) -> None:
        self.stop()
        self._stage.close()

    def _start(self) -> None:
        scratch = cache.Scratch()
        mounts = [*self._stage.mounts, Mount(guest_folder(_MODULES), GUEST)]
        mounts.append(environments.install(self._backend, self._world.lock))
        for name, target in (("tmp", "/tmp"), ("shm", "/dev/shm")):
            (scratch.path / name).mkdir()
            mounts.append(Mount(scratch.path / name, target, writable=True))
        spec = Spec(mounts=tuple(mounts), toolsets=toolsets(self._unit), limits=_LIMITS)
        self._connection = self._backend.launch(spec, ["python3", "-S", "-P", "-c", _BOOT])
        self._finalizer = weakref.finalize(self, _end, self._connection, scratch, os.getpid())
        self._processes = 0
        own_count = self._backend.counts_processes_per_sandbox
        limits = {
            "memory": _LIMITS.memory_mb * MEGABYTE,
            "file": _LIMITS.file_mb * MEGABYTE,
            "disk": _LIMITS.workspace_mb * MEGABYTE,
            "hard_processes": _LIMITS.hard_processes if own_count else 0,
        }
        counting = self._unit == "instructions"
        self._ask({"counting": counting, "preload": self._world.preload, "limits": limits})

    def _ask(self, request: dict[str, Any]) -> Any:
        assert self._connection
        reply = b""
        try:
            self._connection.send(json.dumps(request).encode() + b"\n")
            while not reply.endswith(b"\n"):
                chunk = self._connection.receive(2 * _PATIENCE)
                if not chunk:
                    raise ConnectionError("its sandbox ended")
                reply += chunk
        except OSError as error:
            raise InfrastructureError(f"The meter failed: {self.stop() or error}") from error
        except BaseException:
            self.stop()  # An interrupt leaves a reply unread.
            raise
        return json.loads(reply)


class Meters:
    """Warm meters, shared by the episodes of a process for as long as its graders are."""

    _by_pool: ClassVar[weakref.WeakKeyDictionary[Pool, "Meters"]] = weakref.WeakKeyDictionary()
    _guard = threading.Lock()

    def __init__(self) -> None:
        self._idle: list[tuple[object, Meter]] = []

    @classmethod
    def shared(cls) -> "Meters":
        with cls._guard:
            return cls._by_pool.setdefault(Pool.shared(), cls())

    @contextlib.contextmanager
    def lease(self, world: World, backend: Backend, unit: Unit) -> Iterator[Meter]:
        key = (world.hash, backend, unit)
        with self._guard:
            entry = next((entry for entry in self._idle if entry[0] == key), None)
            if entry:
                self._idle.remove(entry)
        entry = entry or (key, Meter(world, backend, unit))
        try:
            yield entry[1]
        finally:
            with self._guard:
                self._idle.append(entry)
                surplus = self._idle.pop(0) if len(self._idle) > _IDLE_METERS else None
            if surplus:
                surplus[1].close()


def toolsets(unit: Unit) -> tuple[Toolset, ...]:
    return (valgrind(),) if unit == "instructions" else ()


def _end(connection: Connection, scratch: cache.Scratch, owner: int) -> str:
    if os.getpid() != owner:  # A forked child must leave its parent's sandbox alone.
        return ""
    with scratch:
        return connection.close()
