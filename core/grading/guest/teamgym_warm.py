"""Work that many runs would repeat, done once. None of it runs any code of the task."""

import contextlib
import gc
import importlib.util
import json
import marshal
import os
import sys
import threading
import warnings

_REPORT = 3
_CHECKED_BY_HASH = (3).to_bytes(4, "little")


def compile_source(argument: bytes) -> None:
    """Report a file's bytecode, in the form that Python checks against the source's hash."""
    path, _, source = argument.partition(b"\0")
    warnings.simplefilter("ignore")
    code = compile(source, os.fsdecode(path), "exec", dont_inherit=True)
    header = importlib.util.MAGIC_NUMBER + _CHECKED_BY_HASH + importlib.util.source_hash(source)
    with open(_REPORT, "wb") as report:
        report.write(header + marshal.dumps(code))


def preload(argument: bytes) -> None:
    """Import dependencies into the warm parent, apart from those that forks couldn't share."""
    request = json.loads(argument)
    for module, name in request["imports"]:
        if not (module in sys.modules and hasattr(sys.modules[module], name or "__name__")):
            _import_if_safe(module, name, set(request["own"]))
    gc.collect()
    gc.freeze()


def _import_if_safe(module: str, name: str, own: set[str]) -> None:
    """A fork tries first. It must not ask for the task's modules, or leave a thread or a file."""
    trial = os.fork()
    if trial == 0:
        code = 1
        try:
            sys.meta_path.insert(0, _Tripwire(own))
            before = _held()
            _import(module, name)
            code = int(_held() != before)
        finally:
            os._exit(code)
    if os.waitpid(trial, 0)[1] == 0:
        _import(module, name)


def _import(module: str, name: str) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        __import__(module, fromlist=[name] if name else [])


def _held() -> tuple[int, list[int]]:
    """How many threads are alive, and which descriptors are open."""
    descriptors = []
    for descriptor in range(64):
        with contextlib.suppress(OSError):
            os.fstat(descriptor)
            descriptors.append(descriptor)
    return threading.active_count(), descriptors


class _Tripwire:
    """An import hook that ends the process if one of the task's own modules is asked for."""

    def __init__(self, names: set[str]) -> None:
        self.names = names

    def find_spec(self, name: str, *_: object) -> None:
        if name in self.names:
            os._exit(1)
