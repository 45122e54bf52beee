"""Locked Python dependencies, installed for a sandbox's interpreter.

Only wheels are installed, so no package's code runs on the host.
"""

import functools
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import uv
from packaging.requirements import Requirement
from packaging.version import Version
from pydantic import AfterValidator

from teamgym import cache
from teamgym.errors import InfrastructureError, TaskError, TeamGymError
from teamgym.sandbox import WORKSPACE, Backend, Mount, Sandbox, Spec
from teamgym.schema import read_data
from teamgym.sources import pypi
from teamgym.sources.index_settings import index_url

TARGET = "/opt/env"
PYTEST = "pytest==8.3.5"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
"""The versions that a lock covers."""
_PIN = re.compile(r"\w[\w.-]*==[\w.!+]+( ; [\w '\"().<>=!~*]+)?( --hash=sha256:[0-9a-f]{64})*")
_SUPPORTED_WHEEL = re.compile(
    r"py3-none-any\.whl|(-cp31[1-4]-cp31[1-4]|-abi3|py3-none)-manylinux.*(x86_64|aarch64)\.whl"
)


def _check_pin(line: str) -> str:
    if not _PIN.fullmatch(line):
        raise ValueError(f"{line!r} must be `name==version`, then any ` ; marker` and `--hash`.")
    return line


Pin = Annotated[str, AfterValidator(_check_pin)]
"""A line of a lock: `name==version`, with an optional marker and hashes."""


def lock(
    requirements: Sequence[str], *, leave_out: Sequence[str] = (), as_of: str | None = None
) -> tuple[str, ...]:
    """Resolve requirements to pins, with the hashes of the wheels that a sandbox could use.

    Args:
        requirements: As pip takes them.
        leave_out: Packages that get no pin, although their dependencies do.
        as_of: A date. Later releases are passed over.

    Raises:
        TaskError: The requirements can't be met with wheels.
        InfrastructureError: The index can't be reached.
    """
    arguments = ["compile", "-", "--universal", "--python-version", "3.11", "--no-annotate"]
    arguments += ["--no-header", *(f"--no-emit-package={name}" for name in leave_out)]
    if as_of:
        arguments.append(f"--exclude-newer={as_of}")
    pins = []
    for line in _uv(arguments, requirements, TaskError).splitlines():
        if not line.strip() or line.startswith("#"):
            continue
        requirement = Requirement(line)
        if requirement.marker and not any(
            requirement.marker.evaluate(_marker_values(version)) for version in PYTHONS
        ):
            continue
        version = Version(next(iter(requirement.specifier)).version)
        hashes = [
            f" --hash=sha256:{link.sha256}"
            for link in pypi.links(requirement.name)
            if link.version == version and link.sha256 and _SUPPORTED_WHEEL.search(link.filename)
        ]
        pins.append(line.strip() + "".join(sorted(hashes)))
    return tuple(pins)


def install(backend: Backend, pins: Sequence[str]) -> Mount:
    """A read-only mount, at `TARGET`, of these pins installed for the backend's Python.

    Raises:
        InfrastructureError: They could not be downloaded or installed.
    """
    python = backend.interpreter()

    def build(folder: Path) -> None:
        arguments = ["install", "-r", "-", "--no-deps", "--target", str(folder)]
        arguments += ["--python-version", python.version, "--python-platform", python.platform]
        _uv([*arguments, "--link-mode", "copy"], map(_with_later_hashes, pins), InfrastructureError)
        for script in folder.glob("bin/*"):
            # uv points scripts at the host's Python, through /bin/sh if its path is awkward.
            text = script.read_bytes()
            head = rb"\A#!(/bin/sh\n'''exec'.*\n' '''|.*python.*)\n"
            script.write_bytes(re.sub(head, b"#!/usr/bin/env python3\n", text))
        with Sandbox(backend, Spec(mounts=(Mount(folder, TARGET, writable=True),))) as sandbox:
            command = f"python3 -m compileall -qq --invalidation-mode unchecked-hash {TARGET}"
            if sandbox.run(command, timeout=900).stopped:
                raise InfrastructureError("Compiling a task's dependencies was cut short.")

    key = _key(tuple(pins), python.version, python.platform)
    return Mount(cache.entry("environment", key, build, mounted=True), TARGET)


def variables(import_roots: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """What makes the environment, and these folders of the workspace, importable in a command."""
    roots = [os.path.normpath(f"{WORKSPACE}/{root}") for root in import_roots]
    return (
        ("PATH", f"{TARGET}/bin:/usr/local/bin:/usr/bin:/bin"),
        ("PYTHONPATH", ":".join([*roots, TARGET])),
    )


def _with_later_hashes(pin: str) -> str:
    """`pin`, with the hashes of its wheels for Pythons that came after its task was released.

    They are kept in `later_hashes.toml`, since adding them to a lock would change its task's hash.
    """
    if "--hash" not in pin:
        return pin
    later = read_data(Path(__file__).with_name("later_hashes.toml"))
    return pin + "".join(f" --hash=sha256:{each}" for each in later.get(pin.split()[0], ()))


@functools.lru_cache(maxsize=256)
def _key(pins: tuple[str, ...], version: str, platform: str) -> str:
    return cache.digest(sorted(pins), version, platform)


def _marker_values(version: str) -> dict[str, str]:
    """What environment markers see in a sandbox with this version of Python."""
    return {
        "python_version": version,
        "python_full_version": f"{version}.7",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "os_name": "posix",
    }


def _uv(arguments: Sequence[str], lines: Iterable[str], fault: type[TeamGymError]) -> str:
    """Run `uv pip` on `lines`. A failure raises `fault`, unless the network caused it."""
    command = [uv.find_uv_bin(), "pip", *arguments, "--quiet", "--no-config"]
    command += ["--only-binary", ":all:", "--python", sys.executable]
    result = subprocess.run(
        command,
        input="\n".join(lines),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"UV_DEFAULT_INDEX": index_url(), "NO_COLOR": "1"},
        cwd=cache.owner_folder(),
        check=False,
    )
    if result.returncode:
        unreachable = "Failed to fetch" in result.stderr
        error_type = InfrastructureError if unreachable else fault
        verb = "resolve" if arguments[0] == "compile" else "install"
        raise error_type(f"Cannot {verb} the dependencies: {result.stderr.strip()[-1500:]}")
    return result.stdout
