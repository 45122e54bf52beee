"""Records how a package answers the calls that reach it from outside, and malformed copies of them.

Tests or workloads drive the package as usual. At a few of their calls the process forks, and the
child makes that call again with its arguments varied. Nothing is judged here: the host compares
what the starting version and a release reported.
"""

import collections
import contextlib
import dis
import functools
import gc
import hashlib
import importlib
import inspect
import io
import itertools
import json
import os
import random
import signal
import sys
from collections.abc import Callable, Iterator
from types import FrameType, ModuleType
from typing import Any

import teamgym_describing as describing  # type: ignore[import-not-found]

_REPORT = 3
_MOST_CALLS, _FEW_CALLS, _VARIANTS, _LARGE_CHARS = 200, 50, 12, 1000
# What one call's variants may take, in CPU time and on the clock. A call that passes the first pair
# is left out. A release gets far more, so only a hang passes its limits.
_START_SECONDS, _RELEASE_SECONDS = (0.3, 3), (3, 20)
_STANDARD_LIBRARY = (os.path.dirname(contextlib.__file__), "<frozen ")
_RAISE = dis.opmap["RAISE_VARARGS"]


def record(argument: bytes) -> None:
    """Run the job's tests or workloads, and report a line for each call that is examined."""
    job = json.loads(argument)
    sys.path[:0] = job["path"]
    recorder = _Recorder(job)
    if "tests" in job:
        options = ["-qq", "-s", "--tb=no", "--assert=plain", "-o", "addopts=", "--rootdir=."]
        options += ["-p", "no:cacheprovider", "--continue-on-collection-errors", *job["options"]]
        files = sorted({test.partition("::")[0] for test in job["tests"]})
        pytest = importlib.import_module("pytest")
        if pytest.main([*options, *files], plugins=[recorder]) == pytest.ExitCode.INTERNAL_ERROR:
            return
    else:
        module = importlib.import_module(job["module"])
        _run_workloads(module, job["workloads"], "first use")  # It imports what loads lazily.
        recorder.start()
        _run_workloads(module, job["workloads"], job["seed"])
    _report({"functions": recorder.functions, "seconds": sum(os.times()[:4])})


def _run_workloads(module: ModuleType, names: list[str], seed: object) -> None:
    for name in names:
        with contextlib.suppress(Exception):  # The meter finds a workload that fails.
            getattr(module, f"workload_{name}")(random.Random(f"{seed}/{name}"))


class _Recorder:
    """Wraps the package's public functions and methods. It is also a pytest plugin."""

    def __init__(self, job: dict[str, Any]) -> None:
        self._job, self._modules = job, frozenset(job["modules"])
        self._describer = describing.Describer(job["fields"])
        self._counts: collections.Counter[str] = collections.Counter()
        self._examined: collections.Counter[str] = collections.Counter()
        self._active = False
        self._wanted: list[str] | None = job["calls"]
        """The calls that the starting version got through. None while it is first recorded."""
        self.functions: dict[str, list[str]] = job["functions"] or {}
        """By public module, its public functions in the starting version."""

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        wanted = set(self._job["tests"])
        parts = {item: item.nodeid.partition("[")[0].split("::") for item in items}
        items[:] = [
            item
            for item in items
            if not wanted.isdisjoint(itertools.accumulate(parts[item], "{}::{}".format))
        ]
        # In a seeded order, so that each seed examines other calls.
        files = sorted({names[0] for names in parts.values()})
        random.Random(self._job["seed"]).shuffle(files)
        items.sort(key=lambda item: files.index(parts[item][0]))
        self.start()

    def pytest_runtest_setup(self) -> None:
        random.seed(0)

    def start(self) -> None:
        """Put the wrappers in place, wherever the functions have been imported to."""
        if self._job["functions"] is None:
            self.functions = self._public_functions()
        wrappers: dict[int, object] = {}
        classes: dict[type, None] = {}
        for name, functions in self.functions.items():
            namespace = vars(importlib.import_module(name))
            for function in functions:
                if callable(found := namespace.get(function)) and id(found) not in wrappers:
                    wrappers[id(found)] = self._wrap(found, f"{name}.{function}", method=False)
            for found in _public(sys.modules[name]).values():
                if inspect.isclass(found):
                    classes |= dict.fromkeys(filter(self._is_ours, found.__mro__))
        for kind in classes:
            self._wrap_methods(kind)
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] not in sys.stdlib_module_names:
                namespace = getattr(module, "__dict__", {})
                namespace.update(
                    {k: wrappers[id(v)] for k, v in namespace.items() if id(v) in wrappers}
                )
        gc.freeze()
        self._active = True

    def _public_functions(self) -> dict[str, list[str]]:
        return {
            name: [
                key
                for key, found in _public(module).items()
                if callable(found) and inspect.isroutine(found) and self._is_ours(found)
            ]
            for name, module in sorted(sys.modules.items())
            if self._is_library(name) and "._" not in name
        }

    def _is_library(self, module: str) -> bool:
        """Some packages keep their tests among their modules."""
        parts = module.split(".")
        return parts[0] in self._modules and {"tests", "conftest"}.isdisjoint(parts)

    def _is_ours(self, found: object) -> bool:
        return self._is_library(str(getattr(found, "__module__", "")))

    def _wrap_methods(self, kind: type) -> None:
        for name, member in list(vars(kind).items()):
            if name.startswith("_") and name not in ("__init__", "__call__"):
                continue
            wrapper: object
            if isinstance(member, classmethod):
                wrapper = classmethod(self._wrap(member.__func__, name, method=True))
            elif isinstance(member, staticmethod):
                label = f"{kind.__name__}.{name}"
                wrapper = staticmethod(self._wrap(member.__func__, label, method=False))
            elif inspect.isfunction(member) or hasattr(type(member), "cache_info"):
                wrapper = self._wrap(member, name, method=True)
            else:
                continue
            with contextlib.suppress(AttributeError, TypeError):  # A class may forbid it.
                setattr(kind, name, wrapper)

    def _wrap(self, function: Any, name: str, *, method: bool) -> Callable[..., object]:
        @functools.wraps(function)
        def wrapper(*arguments: Any, **keywords: Any) -> object:
            if self._active and not self._is_internal(sys._getframe(1)):
                label = name
                if method and arguments:
                    owner = arguments[0] if inspect.isclass(arguments[0]) else type(arguments[0])
                    label = f"{owner.__name__}.{name}"
                self._consider(label, function, arguments, keywords, method)
            return function(*arguments, **keywords)

        for helper in ("cache_clear", "cache_info"):
            if hasattr(function, helper):
                setattr(wrapper, helper, getattr(function, helper))
        return wrapper

    def _is_internal(self, caller: FrameType | None) -> bool:
        """Whether the package is already running. How often it calls back is its own business."""
        while caller and not self._is_library(caller.f_globals.get("__name__", "")):
            caller = caller.f_back
        return caller is not None

    def _consider(
        self, label: str, function: Any, arguments: Any, keywords: Any, method: bool
    ) -> None:
        """Examine a function's first call, and then ever rarer ones, at places set by the seed."""
        self._counts[label] += 1
        count, done = self._counts[label], self._examined[label]
        total = self._examined.total()
        spacing = 1.4 if total < _FEW_CALLS else 3  # A package may have only one entry point.
        if count < spacing**done or total >= _MOST_CALLS:
            return
        rng = random.Random(f"{self._job['seed']}/{label}/{count}")
        if (done and rng.random() < 0.4) or any(isinstance(each, io.IOBase) for each in arguments):
            return
        self._examined[label] += 1
        if self._wanted is not None and f"{label}/{count}" not in self._wanted:
            return
        call = (arguments, keywords)
        about = {"function": label, "number": count, "stateful": method, "arguments": _digest(call)}
        if child := os.fork():
            if os.waitpid(child, 0)[1] and self._wanted is not None:
                _report({**about, "outcomes": [], "shared": []})
                self._active = False  # One is enough, and each hang takes seconds.
            return
        status = 1
        try:
            self._active = False
            seconds, on_the_clock = _START_SECONDS if self._wanted is None else _RELEASE_SECONDS
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            signal.alarm(on_the_clock)
            _report({**about, **self._examine(function, call, rng)})
            status = 0
        finally:
            os._exit(status)

    def _examine(self, function: Any, call: Any, rng: random.Random) -> dict[str, object]:
        leaves = list(describing.leaves(call))
        texts = [(path, leaf) for path, leaf in leaves if not isinstance(leaf, int)]
        numbers = [path for path, leaf in leaves if isinstance(leaf, int)]
        # A variant is made before any call, since a call may change its arguments.
        variants = [("as called", call, False)]
        large = sum(len(text) for _, text in texts) > _LARGE_CHARS
        for path, text in rng.choices(texts, k=2 if large else _VARIANTS) if texts else ():
            variant = describing.malformed(text, rng)
            variants.append(
                (f"with {variant!a:.80}", describing.replaced(call, path, variant), False)
            )
        for path in rng.sample(numbers, min(2, len(numbers))):
            variants += [
                (f"with {n}", describing.replaced(call, path, n), True) for n in (-1, 0, 70_000)
            ]

        outcomes, results = [], []
        for text, (arguments, keywords), refusal_only in [*[variants[0]] * 2, *variants]:
            outcome: dict[str, object] = {"input": text, "refusal_only": refusal_only}
            random.seed(0)
            try:
                result = function(*arguments, **keywords)
                if isinstance(result, Iterator) and not isinstance(result, io.IOBase):
                    result = list(itertools.islice(result, 50))
            except Exception as error:
                outcome["raised"] = [kind.__name__ for kind in type(error).__mro__]
                outcome["deliberate"] = _is_deliberate(error)
            else:
                outcome["value"] = self._describer.describe(result, arguments)
                if text == "as called":
                    results.append(result)
            outcomes.append(outcome)
        pairs = itertools.pairwise(results)
        shared = sorted({kind for pair in pairs for kind in self._describer.shared(*pair)})
        return {"outcomes": outcomes, "shared": shared}


def _digest(call: object) -> str:
    leaves = [hex(leaf) if isinstance(leaf, int) else leaf for _, leaf in describing.leaves(call)]
    return hashlib.sha256(ascii(leaves).encode()).hexdigest()[:16]


def _public(module: ModuleType) -> dict[str, Any]:
    names = vars(module).get("__all__", vars(module))
    return {name: vars(module)[name] for name in names if name in vars(module) and name[0] != "_"}


def _is_deliberate(error: Exception) -> bool:
    """Whether a library's own `raise` statement refused the input. A mere crash need not stay."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if trace is None or isinstance(error, AssertionError):
        return False
    code = trace.tb_frame.f_code
    in_library = not code.co_filename.startswith(_STANDARD_LIBRARY)
    return in_library and code.co_code[trace.tb_lasti] == _RAISE


def _report(message: dict[str, object]) -> None:
    with open(_REPORT, "w", closefd=False) as stream:
        stream.write(json.dumps(message) + "\n")
