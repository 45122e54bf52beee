"""The runner's side: importing this loads pytest, and `serve` runs it in a fork of the runner."""

import contextlib
import gc
import importlib
import inspect
import marshal
import os
import runpy
import signal
import socket
import sys
import threading
import traceback
import types
from typing import Any, NoReturn

import _pytest.config
import teamgym_shortcuts
from teamgym_hand_over import ADDRESS, MOST_BYTES, circumstances

_MAY_DIFFER = {"_", "OLDPWD", "PWD", "SHLVL", "PYTHONPATH", "PYTEST_ADDOPTS"}
"""Variables that nothing which is imported here has read."""
_IMPORTED_LATER = ("faulthandler", "importlib.readers", "pdb", "tomllib", "unittest")
"""What pytest imports only once it runs."""


def serve() -> NoReturn:
    """Take the run of the process that has signalled, unless this fork could differ from it.

    Raises:
        SystemExit: In the process that has run pytest, so that it ends as Python usually does.
    """
    try:
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        connection.connect(ADDRESS)
        message, streams, _, _ = socket.recv_fds(connection, MOST_BYTES, 3)
        asker = marshal.loads(message)
        path = _import_path(asker)
        if not _is_alike(asker, path):
            os._exit(0)
        os.chdir(asker["folder"])
        child = os.fork()
    except Exception:
        os._exit(0)  # The process that asked goes on by itself.
    if child:
        _watch(child, connection, streams)
    connection.send(b".")
    connection.close()
    for target, source in enumerate(streams):
        os.dup2(source, target)
        os.close(source)
    _run_as(asker, path)


def _import_path(asker: dict[str, Any]) -> list[str]:
    """Its `sys.path`, with the first entry that Python adds once it has started."""
    program = asker["arguments"][1]
    return [asker["folder"] if program == "-m" else os.path.dirname(program), *asker["path"]]


def _is_alike(asker: dict[str, Any], path: list[str]) -> bool:
    """Whether the asker, left to itself, would have come to the state that this process is in."""
    changed = {name for name, _ in os.environ.items() ^ asker["environment"].items()}
    if asker["circumstances"] != circumstances() or not changed <= _MAY_DIFFER:
        return False
    if [folder for folder in path if folder in _OWN_PATH] != _OWN_PATH:
        return False
    for folder in set(path) - set(_OWN_PATH):
        if os.path.isfile(folder):  # An archive, which could hold any module.
            return False
        with contextlib.suppress(FileNotFoundError), os.scandir(folder) as entries:
            if not _LOADED.isdisjoint(map(_importable_name, entries)):
                return False
    return True


def _importable_name(entry: os.DirEntry[str]) -> str | None:
    return entry.name if entry.is_dir() else inspect.getmodulename(entry.name)


def _watch(child: int, connection: socket.socket, streams: list[int]) -> NoReturn:
    """Pass the asker's signals to `child`, and the exit code of `child` to the asker."""

    def forward() -> None:
        with contextlib.suppress(OSError):
            while number := connection.recv(1):
                os.kill(child, number[0])
        os.kill(child, signal.SIGKILL)  # The asker was killed.

    try:
        for descriptor in streams:
            os.close(descriptor)
        threading.Thread(target=forward, daemon=True).start()
        connection.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    finally:
        os._exit(0)


def _run_as(asker: dict[str, Any], path: list[str]) -> NoReturn:
    """Do what the asker's Python would have done next."""
    os.environ.clear()
    os.environ.update(asker["environment"])
    sys.path[:], sys.executable, sys.orig_argv = path, asker["executable"], asker["arguments"]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    # The runner's frames must not leave the tests less room to recurse in.
    depth = len(list(traceback.walk_stack(sys._getframe())))
    sys.setrecursionlimit(sys.getrecursionlimit() + depth)
    program = sys.orig_argv[1]
    if program == "-m":
        sys.argv = ["-m", *sys.orig_argv[3:]]
        runpy._run_module_as_main("pytest")  # type: ignore[attr-defined]
    else:
        sys.argv, main.__file__ = sys.orig_argv[1:], program
        with open(program, "rb") as script:
            code = compile(script.read(), program, "exec")
        types.FunctionType(code, vars(main))()  # `exec` would use up a level of recursion.
    sys.exit(0)


for _name in (*(f"_pytest.{name}" for name in _pytest.config.default_plugins), *_IMPORTED_LATER):
    importlib.import_module(_name)
teamgym_shortcuts.install()
_LOADED = {name.partition(".")[0] for name in sys.modules}
_OWN_PATH = [
    os.path.dirname(os.path.dirname(_pytest.__file__)),
    os.path.dirname(__file__),
    *(folder for folder in sys.path if not folder.startswith("/opt/")),
]
"""The folders that all of this was imported from, in the order that a command has them."""
gc.freeze()  # Otherwise each fork's collector would touch, and so copy, all of these pages.
