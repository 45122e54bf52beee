"""What a dependent's tests and workloads execute, found by running them in a sandbox."""

import json
from collections.abc import Iterable, Sequence

from teamgym.errors import TaskError
from teamgym.folders import Files
from teamgym.sandbox import WORKSPACE, Backend, Sandbox, Spec
from teamgym.schema import Model
from teamgym.sources import environments
from teamgym.tasks.swecraft.meter import guest_modules

_PATH = [WORKSPACE, environments.TARGET]
_SAMPLES = 12
_MODULES = guest_modules("watch", "parent", "profiling")


class TestTrace(Model):
    """A test that passed."""

    id: str
    functions: frozenset[tuple[str, str]]
    """The functions that it executed, as pairs of a top-level module and `file:line`."""
    plain: bool
    """Whether it can be called without pytest."""
    seconds: float

    @property
    def quick(self) -> bool:
        """Whether it took under a second."""
        return self.seconds < 1


class WorkloadProfile(Model):
    """What one workload executed, and its CPU time by top-level module."""

    error: str = ""
    output: str = ""
    again: str | None = None
    """Its output on a second run."""
    executed: frozenset[str] = frozenset()
    imported: frozenset[str] = frozenset()
    seconds: dict[str, float] = {}  # noqa: RUF012 (pydantic copies defaults)

    def share(self, modules: Iterable[str]) -> float:
        """The fraction of its time that lay in these top-level modules."""
        total = sum(self.seconds.values())
        return sum(self.seconds.get(module, 0) for module in modules) / total if total else 0.0


class Profiler:
    """A sandbox with a lock installed, in which tests are traced and workloads profiled."""

    def __init__(self, backend: Backend, lock: Sequence[str]) -> None:
        self.environment = environments.install(backend, lock)
        self._sandbox = Sandbox(backend, Spec(mounts=(self.environment,), modules=_MODULES))
        self.last_output = ""
        """What pytest printed in the last call of `tests`."""

    def tests(self, files: Files, paths: Sequence[str], modules: Iterable[str]) -> list[TestTrace]:
        """The tests in `paths` that pass, and what they execute of `modules`."""
        job = {"path": _PATH, "files": paths, "modules": sorted(modules)}
        self._sandbox.load(files)
        result = self._sandbox.call(
            "teamgym_profiling:trace_tests", json.dumps(job).encode(), timeout=600, silence=120
        )
        self.last_output = result.output
        whole_lines = result.report.split(b"\n")[:-1]
        return [TestTrace.model_validate_json(line) for line in whole_lines]

    def workloads(
        self, files: Files, module: str, *, warm: bool = False
    ) -> dict[str, WorkloadProfile]:
        """Profile each `workload_NAME` of `module`, which is among `files`.

        Raises:
            TaskError: The module can't be imported, or passes a limit.
        """
        job = {"path": _PATH, "module": module, "samples": _SAMPLES, "warm": warm}
        self._sandbox.load(files)
        result = self._sandbox.call(
            "teamgym_profiling:profile_workloads", json.dumps(job).encode(), timeout=900
        )
        if not result.ok:
            reason = f"It passed the {result.stopped} limit." if result.stopped else result.output
            raise TaskError(f"{module}.py does not run. {reason[-1500:]}")
        return {
            name: WorkloadProfile(**fields) for name, fields in json.loads(result.report).items()
        }

    def __enter__(self) -> "Profiler":
        return self

    def __exit__(self, *_: object) -> None:
        self._sandbox.close()
