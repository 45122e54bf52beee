"""The read-only folder that holds the guest modules, and the project's tests ready to import."""

import dataclasses
import fnmatch
import posixpath
import shutil
from pathlib import Path

from teamgym import cache
from teamgym.errors import InfrastructureError
from teamgym.folders import Files
from teamgym.sandbox import Backend, Mount, Sandbox, Spec
from teamgym.sandbox.sandbox import source_digest
from teamgym.sources import environments

TARGET = "/opt/pytest"
_GUESTS = tuple(sorted(Path(__file__).with_name("guest").glob("[!_]*.py")))
_TEST_FILES = ("test*.py", "*_test.py", "*_tests.py", "conftest.py")
_PREPARE = (
    f"python3 -m compileall -qq --invalidation-mode unchecked-hash {TARGET} && "
    f"PYTHONPATH={TARGET}:{environments.TARGET} python3 -P -m teamgym_shortcuts"
)


def with_warm_pytest(spec: Spec, backend: Backend, files: Files, identity: str) -> Spec:
    """`spec`, with a `pytest` that is forked from the runner.

    Args:
        spec: It must mount an environment that has pytest, and put that on `PYTHONPATH`.
        backend: Where the sandbox will run.
        files: The workspace as it starts. The asserts of its tests are rewritten once, ahead.
        identity: A hash that changes whenever `files` do.

    Raises:
        InfrastructureError: The tests could not be prepared.
    """

    def build(folder: Path) -> None:
        for guest in _GUESTS:
            shutil.copy(guest, folder)
        mounts = (*spec.mounts, Mount(folder, TARGET, writable=True))
        with Sandbox(backend, Spec(mounts=mounts), allow_for_load=True) as sandbox:
            sandbox.load({path: file for path, file in files.items() if _is_test(path)})
            if not (done := sandbox.run(_PREPARE, timeout=900)).ok:
                raise InfrastructureError(f"Cannot prepare the task's tests: {done.output[-1000:]}")

    sources = [mount.source for mount in spec.mounts]
    python = backend.interpreter().version
    key = cache.digest(source_digest(_GUESTS), sources, python, identity)
    variables = dict(spec.environment)
    variables["PYTHONPATH"] += f":{TARGET}"
    return dataclasses.replace(
        spec,
        mounts=(*spec.mounts, Mount(cache.entry("pytest", key, build, mounted=True), TARGET)),
        environment=tuple(variables.items()),
        module_path=(*spec.module_path, environments.TARGET, TARGET),
        on_signal="teamgym_fork:serve",
    )


def _is_test(path: str) -> bool:
    name = posixpath.basename(path)
    return name.endswith(".py") and any(fnmatch.fnmatchcase(name, each) for each in _TEST_FILES)
