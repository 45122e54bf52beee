"""`teamgym doctor`."""

import functools
import importlib.util
import shutil
from collections.abc import Callable

import typer

from teamgym import cache, disk
from teamgym.errors import InfrastructureError, TeamGymError
from teamgym.extras import EXTRAS, install_command
from teamgym.scripts import terminal

_PROGRAMS = {
    "valgrind": ("swecraft's meter", "valgrind"),
    "node": ("JavaScript in icae", "nodejs"),
}
"""What each is for, and its Debian package."""
_TRIAL = "git --version && python3 -c 'import ctypes, zlib' && cat > /tmp/trial"


def doctor() -> None:
    """Say what works, what is missing and how to fix it. Exits with 1 if no episode could run."""
    from teamgym.sandbox.backends import BACKENDS

    cached = _report("cache", _cache)
    working = [name for name in BACKENDS if _report(name, functools.partial(_sandbox, name))]
    _report("package index", _index)
    for program, (purpose, packages) in _PROGRAMS.items():
        advice = f"for {purpose}: sudo apt-get install {packages}"
        _print_line(program, bool(path := shutil.which(program)), path or advice)
    if working:
        _report("chromium", functools.partial(_chromium, working[0]))
    for extra, modules in EXTRAS.items():
        found = all(map(importlib.util.find_spec, modules))
        _print_line(f"extra {extra}", found, "installed" if found else install_command(extra))
    if cached and working:
        terminal.out.print(f"Episodes can run, on {working[0]}.")
    else:
        terminal.out.print("Episodes need the cache and one sandbox.")
        raise typer.Exit(1)


def _cache() -> str:
    disk.check_room(cache.owner_folder())
    return f"{cache.root()}, {shutil.disk_usage(cache.root()).free / 2**30:.1f} GB free"


def _sandbox(name: str) -> str:
    """Start a sandbox of this backend, and run a command in it."""
    from teamgym.sandbox import Sandbox, backend

    chosen = backend(name)
    with Sandbox(chosen) as sandbox:
        done = sandbox.run(_TRIAL, stdin=b"input")
    if not done.ok:
        ending = f"was stopped ({done.stopped})" if done.stopped else f"gave {done.exit_code}"
        raise InfrastructureError(
            f"A trial command {ending}: {done.output.strip() or 'it printed nothing'}\n"
            "Try `teamgym clean --all`, and then another backend or another build of Python."
        )
    return f"Python {chosen.interpreter().version}, {chosen.check()}"


def _chromium(sandbox_name: str) -> str:
    from teamgym.sandbox import backend
    from teamgym.tasks.asuka import programs
    from teamgym.tasks.services import check_backend

    check_backend(backend(sandbox_name), "asuka's tester")
    return programs.chromium(backend(sandbox_name)).path


def _index() -> str:
    from teamgym.sources import download, index_settings, pypi

    pypi.links("iniconfig")
    return download.without_credentials(index_settings.index_url())


def _report(name: str, probe: Callable[[], str]) -> bool:
    """Print what `probe` returns or raises, and return whether it passed."""
    try:
        detail, ok = probe(), True
    except (TeamGymError, OSError) as error:
        detail, ok = str(error), False
    _print_line(name, ok, detail)
    return ok


def _print_line(name: str, ok: bool, detail: str) -> None:
    text = terminal.plain(f"{'ok' if ok else 'missing':<8}{name + ' ':<15}{detail}")
    terminal.out.print(text, style=None if ok else "yellow", soft_wrap=True)
