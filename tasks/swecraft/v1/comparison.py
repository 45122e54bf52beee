"""Compares a package's release with its starting version, call by call, on malformed input too."""

import json
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from teamgym import cache
from teamgym.errors import InfrastructureError
from teamgym.folders import Files, fingerprint, overlay
from teamgym.grading import verdicts
from teamgym.sandbox import WORKSPACE, Backend, Limits, Spec
from teamgym.sandbox.pool import Pool
from teamgym.sandbox.sandbox import source_digest
from teamgym.sources import environments
from teamgym.tasks.swecraft.meter import guest_modules
from teamgym.tasks.swecraft.staging import Releases
from teamgym.tasks.swecraft.v1 import package_tests
from teamgym.tasks.swecraft.v1.memo import Memo
from teamgym.tasks.swecraft.v1.transcripts import CallTranscript, differences
from teamgym.tasks.swecraft.v1.world import WorldV1

_MODULES = guest_modules("describing", "calls")
_TIMEOUT_SECONDS, _SILENT_SECONDS = 600, 60
# A release has hung once it has taken this many times the starting version's CPU time, and more.
_TIMES_THE_START, _SPARE_SECONDS = 4, 5


@dataclass(frozen=True)
class Caller:
    """Code that calls a package: its own tests, or a dependent's workloads."""

    lock: tuple[str, ...]
    job: dict[str, object]
    start: Files
    """The workspace in which it calls the starting version."""
    released: Files
    """The workspace in which it calls the release."""


class CallComparison:
    """Finds where a release answers its callers otherwise than the starting version does."""

    def __init__(
        self,
        world: WorldV1,
        backend: Backend,
        seed: int,
        limits: Limits,
        *,
        cache_verdicts: bool = True,
    ) -> None:
        self._world, self._backend, self._seed, self._limits = world, backend, seed, limits
        self._cache_verdicts = cache_verdicts
        self._pool = Pool.shared()
        self._starts = Memo[CallTranscript]()

    def difference(self, name: str, releases: Releases) -> str:
        """The first difference in the package's behaviour, or an empty string.

        Raises:
            InfrastructureError: The starting version can't be recorded.
        """
        for caller in self.callers(name, releases):
            if difference := self._difference(caller):
                return f"behaves differently: {difference}"
        return ""

    def callers(self, name: str, releases: Releases) -> Iterator[Caller]:
        """Each caller of a package. Packages above it stay as they started, like other users."""
        world, package = self._world, self._world.package(name)
        below = world.imported_by(name, releases)
        common = {"modules": package.modules, "seed": self._seed}
        if tests := world.maintainers.tests.get(name):
            suite = package_tests.suite_of(world, name, releases)
            job = {
                "tests": tests,
                "options": suite.pytest_options,
                "path": _path(suite.import_roots),
            }
            changes = package_tests.workspace_changes(world, name, releases)
            yield Caller(suite.lock, common | job, suite.files, overlay(suite.files, changes))
        for dependent in world.hidden:
            if name in dependent.uses:
                job = {"module": dependent.workload_module, "workloads": list(dependent.workloads)}
                job["path"] = _path((".", *map(world.gate_root, dependent.uses)))
                libraries = {
                    f"{world.gate_root(each)}/{path}": file
                    for each in (name, *below)
                    for path, file in releases.get(each, {}).items()
                }
                files = world.checks(dependent)
                yield Caller(world.lock, common | job, files, {**files, **libraries})

    def start(self, caller: Caller) -> CallTranscript:
        """What the starting version answers this caller. It is recorded once."""
        key = self._key(caller, caller.start)

        def record() -> tuple[CallTranscript, bool]:
            return self._record_start(caller), True

        return self._starts.get(
            key, lambda: verdicts.once(key, CallTranscript, record, cached=self._cache_verdicts)
        )

    def record_starts(self, name: str) -> None:
        """Record what the starting version of a package answers each of its callers."""
        for caller in self.callers(name, {}):
            self.start(caller)

    def _difference(self, caller: Caller) -> str:
        def compare() -> tuple[str, bool]:
            start = self.start(caller)
            found = differences(start, self._record(caller, caller.released, start))
            # An answer may depend on the clock or on luck. So a difference counts only if it
            # comes again, and the starting version agrees with itself before and after.
            for files in (caller.start, caller.released, caller.start):
                if not found:
                    break
                again = differences(start, self._record(caller, files, start))
                kept = again.keys() if files is caller.released else found.keys() - again.keys()
                found = {key: text for key, text in found.items() if key in kept}
            return next(iter(found.values()), ""), "" not in found

        key = cache.digest("difference", self._key(caller, caller.released))
        return verdicts.once(key, str, compare, cached=self._cache_verdicts)

    def _record_start(self, caller: Caller) -> CallTranscript:
        transcript = self._record(caller, caller.start, None)
        if transcript.functions is None:
            raise InfrastructureError(
                f"The calls to the starting version of {caller.job['modules']} can't be recorded, "
                f"so the world {self._world.name} can't be scored:\n{transcript.output}"
            )
        return transcript

    def _record(self, caller: Caller, files: Files, start: CallTranscript | None) -> CallTranscript:
        job = caller.job | {
            "functions": start.functions if start else None,
            "fields": start.fields() if start else None,
            "calls": [key.rpartition("/")[0] for key in start.calls] if start else None,
        }
        cpu_seconds = _TIMES_THE_START * start.seconds + _SPARE_SECONDS if start else None
        mounts = (environments.install(self._backend, caller.lock),)
        spec = Spec(mounts=mounts, limits=self._limits, modules=_MODULES)
        with self._pool.lease(self._backend, spec) as sandbox:
            sandbox.load(files)
            done = sandbox.call(
                "teamgym_calls:record",
                json.dumps(job).encode(),
                timeout=_TIMEOUT_SECONDS,
                silence=_SILENT_SECONDS if start else None,
                cpu_seconds=cpu_seconds,
            )
        transcript = CallTranscript.read(done.report)
        if transcript.functions is None:
            transcript.output = done.output[-1000:]
        return transcript

    def _key(self, caller: Caller, files: Files) -> str:
        return cache.digest(
            (self._backend.interpreter().identity, source_digest(_MODULES)),
            (caller.lock, caller.job, self._limits.model_dump(), fingerprint(files)),
        )


def _path(roots: tuple[str, ...]) -> list[str]:
    return [*(posixpath.normpath(f"{WORKSPACE}/{root}") for root in roots), environments.TARGET]
