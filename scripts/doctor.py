"""`teamgym doctor`."""

import importlib.util
import shutil
from collections.abc import Callable

import typer

from teamgym import cache
from teamgym.errors import InfrastructureError, TeamGymError
from teamgym.extras import EXTRAS, install_command
from teamgym.scripts import terminal

_PROGRAMS = {
    "valgrind": ("swecraft's meter", "valgrind"),
    "node": ("JavaScript in icae", "nodejs"),
    "chromium-headless-shell": (
        "asuka's tester, unless you have chromium",
        "chromium-headless-shell",
    ),
}


def doctor() -> None:
    """Say what works, what is missing and how to fix it. Exits with 1 if no episode could run."""
    cached = _report("cache", lambda: str(cache.owner_folder().parent.parent))
    sandboxes = [_report("bubblewrap", _bubblewrap), _report("docker", _docker)]
    _report("package index", _index)
    for program, (purpose, packages) in _PROGRAMS.items():
        advice = f"for {purpose}: sudo apt-get install {packages}"
        _print_line(program, bool(path := shutil.which(program)), path or advice)
    for extra, modules in EXTRAS.items():
        found = all(map(importlib.util.find_spec, modules))
        _print_line(f"extra {extra}", found, "installed" if found else install_command(extra))
    ready = cached and any(sandboxes)
    terminal.out.print("Episodes can run." if ready else "Episodes need the cache and one sandbox.")
    raise typer.Exit(int(not ready))


def _bubblewrap() -> str:
    from teamgym.sandbox import Sandbox, backend

    chosen = backend("bubblewrap")
    with Sandbox(chosen) as sandbox:
        done = sandbox.run("git --version && python3 -V")
    if not done.ok:
        raise InfrastructureError(f"A test command failed: {done.output}")
    return chosen.check()


def _docker() -> str:
    from teamgym.sandbox import backend

    return backend("docker").check()


def _index() -> str:
    from teamgym.sources import pypi

    pypi.links("iniconfig")
    return "reachable"


def _report(name: str, probe: Callable[[], str]) -> bool:
    try:
        return _print_line(name, True, probe())
    except TeamGymError as error:
        return _print_line(name, False, str(error))


def _print_line(name: str, ok: bool, detail: str) -> bool:
    text = terminal.plain(f"{'ok' if ok else 'missing':<8}{name + ' ':<15}{detail}")
    terminal.out.print(text, style=None if ok else "yellow", soft_wrap=True)
    return ok
