"""Notices interpreter-wide changes: patched library functions, settings, and ways out of Python."""

import builtins
import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from operator import is_not
from types import ModuleType
from typing import Any

# Each of these reaches the meter's memory or processes, or replaces the code being counted.
_ESCAPES = frozenset(
    {
        "ctypes.addressof",
        "ctypes.call_function",
        "ctypes.cdata",
        "ctypes.dlsym",
        "ctypes.dlsym/handle",
        "mmap.__new__",
        "os.exec",
        "os.kill",
        "resource.prlimit",
        "sys.addaudithook",
        "sys.setprofile",
        "sys.settrace",
    }
)
# Calls to these are noticed as they happen, since they can be undone before the comparison. A
# hook on forks could also inflate the idle count that is subtracted from every workload's.
_SWITCHES = ("gc.disable", "gc.freeze", "gc.set_threshold", "os.register_at_fork")
_STANDARD_LIBRARY = (os.path.dirname(contextlib.__file__), "<frozen ")
_SETTINGS: dict[str, dict[str, Callable[[Any], object]]] = {
    "builtins": {"names": lambda module: len(vars(module))},
    "decimal": {"context": lambda module: (module.getcontext().prec, module.getcontext().rounding)},
    "gc": {
        "callbacks": lambda module: len(module.callbacks),
        "disable": lambda module: module.isenabled(),
        "set_threshold": lambda module: module.get_threshold(),
    },
    "logging": {"disable": lambda module: module.root.manager.disable},
    "os": {"environ": lambda module: dict(module.environ)},
    "re": {"_MAXCACHE": lambda module: module._MAXCACHE},
    "sys": {
        "meta_path": lambda module: list(module.meta_path),
        "path_hooks": lambda module: list(module.path_hooks),
        "setrecursionlimit": lambda module: module.getrecursionlimit(),
        "setswitchinterval": lambda module: module.getswitchinterval(),
    },
}


class InterpreterWatch:
    """Remembers the interpreter as it is now, and calls `notice` with the name of each change."""

    def __init__(self, notice: Callable[[str], None]) -> None:
        self._notice = notice
        for switch in _SWITCHES:
            owner, name = switch.split(".")
            module = __import__(owner)
            setattr(module, name, self._noticing(switch, getattr(module, name)))
        self._settings = _settings()
        self._functions = []
        for owner, namespace in _namespaces():
            # Data is left out, because the standard library fills caches of its own as it runs.
            code = {name: value for name, value in namespace.items() if _is_code(value)}
            self._functions.append((owner, namespace, tuple(code), tuple(code.values())))

    def listen(self) -> None:
        """From now on, notice an escape before it happens."""
        notice = self._notice

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _ESCAPES:
                notice(f"{event} (an escape)")
            elif event == "open" and not isinstance(arguments[0], int):
                path = os.fsdecode(arguments[0])
                if "proc/" in path or "dev/fd" in path:
                    notice("/proc (an escape)")

        sys.addaudithook(hook)

    def compare(self) -> None:
        """Notice each setting and function that differs from what was remembered."""
        now = _settings()
        for name, value in self._settings.items():
            if now.get(name) != value:
                self._notice(name)
        for owner, namespace, names, values in self._functions:
            if any(map(is_not, map(namespace.get, names), values)):
                for name, value in zip(names, values, strict=True):
                    if namespace.get(name) is not value:
                        self._notice(f"{owner}.{name}")

    def _noticing(self, name: str, switch: Callable[..., object]) -> Callable[..., object]:
        def noticed(*arguments: object, **keywords: object) -> object:
            if not sys._getframe(1).f_code.co_filename.startswith(_STANDARD_LIBRARY):
                self._notice(name)
            return switch(*arguments, **keywords)

        return noticed


def _settings() -> dict[str, object]:
    return {
        f"{module}.{name}": read(sys.modules[module])
        for module, readers in _SETTINGS.items()
        if module in sys.modules
        for name, read in readers.items()
    }


def _namespaces() -> Iterator[tuple[str, Mapping[str, object]]]:
    yield "sys.modules", sys.modules
    for name, module in list(sys.modules.items()):
        yield name, vars(module)
        for value in list(vars(module).values()):
            if isinstance(value, type) and value.__module__ == name and module is not builtins:
                yield f"{name}.{value.__name__}", vars(value)


def _is_code(value: object) -> bool:
    return callable(value) or isinstance(value, ModuleType | classmethod | property)
