"""Profiles a dependent's workloads for the world builder, natively, in forks of one import."""

import collections
import contextlib
import functools
import gc
import importlib
import json
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from teamgym_parent import fingerprint, inputs  # type: ignore[import-not-found]

_REPORT = 3
_INTERVAL_SECONDS = 0.00005
_PREFIX = "workload_"


def profile_workloads(argument: bytes) -> None:
    """Report the output, the modules executed and the CPU time of each workload."""
    job = json.loads(argument)
    sys.path[:0] = job["path"]
    owner = functools.cache(functools.partial(top_module, job["path"]))
    module = importlib.import_module(job["module"])
    gc.freeze()
    report = {}
    for name in [name.removeprefix(_PREFIX) for name in vars(module) if name.startswith(_PREFIX)]:

        def work(seed: int, name: str = name) -> object:
            return getattr(module, _PREFIX + name)(inputs(seed, name))

        first = forked(functools.partial(_trace, work, job["warm"], owner))
        if "error" not in first:
            # Warm batches share a process, as they do when they are measured.
            seeds = range(job["samples"])
            groups = [list(seeds)] if job["warm"] else [[seed] for seed in seeds]
            seconds: collections.Counter[str] = collections.Counter()
            for group in groups:
                sample = forked(functools.partial(_sample, work, group, job["warm"], owner))
                seconds.update(sample.get("seconds", {}))
            first["seconds"] = {top: spent / len(seeds) for top, spent in seconds.items()}
            first["again"] = forked(lambda: {"output": fingerprint(work(0))}).get("output")
        report[name] = first
    with open(_REPORT, "w") as stream:
        json.dump(report, stream)


def top_module(roots: list[str], filename: str) -> str:
    """The top-level module that a file belongs to, or nothing for the standard library."""
    for root in roots:
        if filename.startswith(f"{root}/"):
            return filename[len(root) + 1 :].partition("/")[0].removesuffix(".py")
    return ""


def _trace(
    work: Callable[[int], object], warm: bool, owner: Callable[[str], str]
) -> dict[str, Any]:
    if warm:
        work(-1)  # A package that is only imported at first use is not worth maintaining.
    files = set()
    sys.setprofile(lambda frame, event, _: files.add(frame.f_code.co_filename))
    try:
        output = work(0)
    finally:
        sys.setprofile(None)
    return {
        "output": fingerprint(output),
        "executed": sorted(set(map(owner, files))),
        "imported": list(sys.modules),
    }


def _sample(
    work: Callable[[int], object], seeds: list[int], warm: bool, owner: Callable[[str], str]
) -> dict[str, Any]:
    """CPU time by top-level module. The standard library's time goes to whoever called it."""
    seconds: dict[str, float] = collections.defaultdict(float)
    running, since = True, 0.0

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal since
        spent = time.thread_time() - since
        while frame and not owner(frame.f_code.co_filename):
            frame = frame.f_back
        seconds[owner(frame.f_code.co_filename) if frame else ""] += spent
        if running:
            since = time.thread_time()
            signal.setitimer(signal.ITIMER_REAL, _INTERVAL_SECONDS)

    if warm:
        work(-1)
    # A fork's first write to each page costs time but no instructions, so get those over with.
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    since = time.thread_time()
    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, _INTERVAL_SECONDS)
    try:
        for seed in seeds:
            fingerprint(work(seed))
    finally:
        running = False
    return {"seconds": dict(seconds)}


def forked(function: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `function` returns in a fork of this process, or else an `error`."""
    source, sink = os.pipe()
    if not os.fork():
        try:
            result = function()
        except BaseException:
            result = {"error": traceback.format_exc(limit=-3)}
        with contextlib.suppress(BaseException), open(sink, "w") as stream:
            json.dump(result, stream)
        os._exit(0)
    os.close(sink)
    with open(source) as stream:
        text = stream.read()
    os.wait()
    return dict(json.loads(text)) if text else {"error": "The process died."}


def trace_tests(argument: bytes) -> None:
    """Run a dependent's tests, and report which functions of which modules each one executes."""
    job = json.loads(argument)
    sys.path[:0] = job["path"]
    os.chdir(job["path"][0])
    tracer = _Tracer(
        functools.cache(functools.partial(top_module, job["path"])), set(job["modules"])
    )
    options = ["-q", "-c", os.devnull, "--rootdir", ".", "-p", "no:cacheprovider"]
    options += ["--continue-on-collection-errors", *job["files"]]
    importlib.import_module("pytest").main(options, plugins=[tracer])


class _Tracer:
    """A pytest plugin. It reports test by test, so that one that hangs loses only the rest."""

    def __init__(self, owner: Callable[[str], str], modules: set[str]) -> None:
        self._owner, self._modules = owner, modules
        self._code: set[CodeType] = set()
        self._takes_arguments = False
        self._passed = True
        self._started = 0.0

    def pytest_runtest_setup(self, item: Any) -> None:
        self._code, self._passed, self._started = set(), True, time.process_time()
        self._takes_arguments = bool(getattr(getattr(item, "_fixtureinfo", None), "argnames", True))
        sys.setprofile(lambda frame, *_: self._code.add(frame.f_code))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._passed &= report.passed and not hasattr(report, "wasxfail")
        if report.when != "teardown":
            return
        sys.setprofile(None)
        if self._passed:
            functions = [
                [self._owner(code.co_filename), f"{code.co_filename}:{code.co_firstlineno}"]
                for code in self._code
                if self._owner(code.co_filename) in self._modules
            ]
            test = {"id": report.nodeid, "functions": functions, "plain": not self._takes_arguments}
            test["seconds"] = time.process_time() - self._started
            os.write(_REPORT, json.dumps(test).encode() + b"\n")
