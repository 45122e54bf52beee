"""Finding how a maintained package's own tests run in an agent's sandbox."""

import re
from collections.abc import Iterable, Sequence

from teamgym import cache
from teamgym.grading import verdicts
from teamgym.sandbox import Backend, Sandbox, Spec
from teamgym.sources import environments
from teamgym.tasks.swecraft.world import Package

ENGLISH_LOCALE = "ln -sfn /usr/lib/locale/C.utf8 /tmp/en_US.UTF-8 && LOCPATH=/tmp"
"""Starts a command for tests that insist on a locale which few machines have."""

_COLLECTION_ERRORS = 2
# Plainest first. The others get round a plugin that isn't installed, unusual file names, fixtures
# that need something missing, and tests that insist on an English locale.
_CANDIDATES = (
    "pytest",
    "pytest -o addopts= -W ignore",
    "pytest -o addopts= -o 'python_files=[tT]est*.py'",
    "pytest -o addopts= --noconftest",
    f"{ENGLISH_LOCALE} pytest",
)


def with_tests(
    packages: Iterable[Package], backend: Backend, lock: Sequence[str]
) -> tuple[Package, ...]:
    """The packages, each with the command that collects the most tests."""
    return tuple(
        package.model_copy(update={"tests": _stored_command(package, backend, lock)})
        for package in packages
    )


def _stored_command(package: Package, backend: Backend, lock: Sequence[str]) -> str:
    """Stored, so that a world is quick to build again after its workloads have changed."""

    def find() -> tuple[str, bool]:
        spec = Spec(
            mounts=(environments.install(backend, lock),),
            environment=environments.variables([package.import_root]),
        )
        with Sandbox(backend, spec) as sandbox:
            sandbox.load(package.repository())
            command = _command(sandbox)
            sandbox.verify()
        return command, True

    key = cache.digest(package.model_dump(), lock, backend.interpreter().identity, _CANDIDATES)
    return verdicts.once(key, str, find, cached=True)


def _command(sandbox: Sandbox) -> str:
    best, most = "", 0
    for command in _CANDIDATES:
        # Rewriting assertions and formatting tracebacks would take most of the time.
        done = sandbox.run(f"{command} --collect-only -q --assert=plain --tb=no", timeout=600)
        counts = re.findall(r"(\d+) tests? collected", done.output)
        if done.ok:
            return command
        if done.exit_code == _COLLECTION_ERRORS and counts and int(counts[-1]) > most:
            best, most = f"{command} --continue-on-collection-errors", int(counts[-1])
    return best
