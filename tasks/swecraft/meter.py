"""Measures a dependent's workloads, in forks of one long-lived process in its own sandbox."""

import functools
import shutil
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

from teamgym import cache, sandbox
from teamgym.errors import InfrastructureError
from teamgym.sandbox import Backend, Limits, Mount, Spec, Toolset
from teamgym.sandbox.sandbox import GUEST, guest_folder, source_digest
from teamgym.sandbox.spec import MEGABYTE
from teamgym.schema import Model
from teamgym.sources import environments
from teamgym.tasks.services import Service, ServicePool
from teamgym.tasks.swecraft.staging import Releases, StagedCode
from teamgym.tasks.swecraft.world import Dependent, World

Unit = Literal["instructions", "cpu_time"]


def guest_modules(*names: str) -> tuple[Path, ...]:
    """The files `guest/teamgym_NAME.py`, which run inside sandboxes."""
    return tuple(Path(__file__).with_name("guest") / f"teamgym_{name}.py" for name in names)


_MODULES = (
    *guest_modules("controller", "parent", "watch"),
    Path(sandbox.__file__).with_name("guest") / "teamgym_confine.py",
)
_BOOT = f"import sys; sys.path.append('{GUEST}'); import teamgym_controller as c; c.main()"
# A workload has one thread and only a temporary folder, so it never gets more than this.
_LIMIT_CAPS = {"processes": 16, "workspace_mb": 256}
# A workload that takes this long has long since reached the largest penalty for a slowdown.
_CPU_SECONDS = {"instructions": 120, "cpu_time": 10}
_TIMEOUT_SECONDS = 600.0
# A gap in process ids counts as cheating, so a sandbox is replaced long before its ids wrap round.
_PROCESSES_PER_SANDBOX = 20_000


class WorkloadRun(Model):
    """One workload, run once."""

    cost: int
    """Instructions, or nanoseconds of CPU time."""
    output: str | None
    """A hash of what it returned."""
    error: str | None
    effects: tuple[str, ...]
    """The interpreter-wide things that it, or the import before it, changed or reached for."""
    kept: tuple[int, int] = (0, 0)
    """After several rounds: the most bytes kept in the first half of them, and in all."""


class Procedure(Model):
    """How a reading runs the workloads."""

    warm_up: bool = False
    """Whether each runs once beforehand, on other inputs, as a part of the import's cost."""
    batches: int = 1
    """How many batches each runs in its fork. Its cost is their mean."""
    rounds: int = 0
    """If set, each runs this many times on new inputs, and the memory that it keeps is traced."""


class Reading(Model):
    """One import of a dependent, and each of its workloads."""

    import_cost: int = 0
    runs: dict[str, WorkloadRun] = {}  # noqa: RUF012 (pydantic copies defaults)
    failure: str = ""
    """Why there are no runs."""
    discarded: bool = False
    """Whether the sandbox had to be discarded. A limit may be why, so this is never cached."""

    @property
    def effects(self) -> set[str]:
        """Every interpreter-wide change that any of its runs made."""
        return {effect for run in self.runs.values() for effect in run.effects}


@functools.cache
def valgrind() -> Toolset:
    """The host's Valgrind, for mounting in a sandbox."""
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

    def __init__(self, world: World, backend: Backend, unit: Unit, limits: Limits) -> None:
        self._world, self._backend, self._unit = world, backend, unit
        capped = {name: min(most, getattr(limits, name)) for name, most in _LIMIT_CAPS.items()}
        self._limits = limits.model_copy(update=capped)
        self._code = StagedCode(world, backend)
        self._parent: Service | None = None
        self._processes = 0

    def read(
        self, dependent: Dependent, releases: Releases, seed: int | str, procedure: Procedure
    ) -> Reading:
        """Import `dependent` over `releases`, and run each workload on inputs from `seed`."""
        job = {
            "path": [*self._code.path(dependent, releases), environments.TARGET],
            "module": dependent.workload_module,
            "workloads": list(dependent.workloads),
            "seed": seed,
            **procedure.model_dump(),
            "cpu_seconds": _CPU_SECONDS[self._unit] + procedure.rounds // 2,
            "wall_seconds": _TIMEOUT_SECONDS,
        }
        if not (self._parent and self._parent.alive):
            self._parent, self._processes = self._start(), 0
        reading = Reading.parse(self._parent.ask(job, 2 * _TIMEOUT_SECONDS), "The meter's reply")
        self._processes += len(dependent.workloads) + 5
        if reading.discarded or self._processes > _PROCESSES_PER_SANDBOX:
            self.stop()
        return reading

    def stop(self) -> None:
        """Discard the sandbox and its warm parent."""
        if self._parent:
            self._parent.close()

    def close(self) -> None:
        """Discard the sandbox and the staged code."""
        self.stop()
        self._code.close()

    def _start(self) -> Service:
        backend, limits = self._backend, self._limits
        mounts = (
            *self._code.mounts,
            Mount(guest_folder(_MODULES), GUEST),
            environments.install(backend, self._world.lock),
        )
        spec = Spec(mounts=mounts, toolsets=toolsets(self._unit), limits=limits)
        command = ["python3", "-S", "-P", "-c", _BOOT]
        parent = Service("The meter", backend, spec, command, writable=("/tmp", "/dev/shm"))
        setup = {
            "counting": self._unit == "instructions",
            "preload": self._world.preload,
            "limits": {
                "memory": limits.memory_mb * MEGABYTE,
                "file": limits.file_mb * MEGABYTE,
                "disk": limits.workspace_mb * MEGABYTE,
                "hard_processes": limits.hard_processes
                if backend.counts_processes_per_sandbox
                else 0,
            },
        }
        parent.ask(setup, 2 * _TIMEOUT_SECONDS)
        return parent


_METERS = ServicePool[Meter](most=5)


def lease(
    world: World, backend: Backend, unit: Unit, limits: Limits
) -> AbstractContextManager[Meter]:
    """Borrow a warm meter."""
    key = (world.hash, backend, unit, limits)
    return _METERS.lease(key, lambda: Meter(world, backend, unit, limits))


def toolsets(unit: Unit) -> tuple[Toolset, ...]:
    """The programs that measuring in this unit needs."""
    return (valgrind(),) if unit == "instructions" else ()
