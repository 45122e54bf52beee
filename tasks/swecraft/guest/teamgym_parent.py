"""The warm parent, which is the process that Valgrind runs.

    parent        has the standard library imported, and never runs a package's code
    └─ loader     one per job: imports a dependent and the releases under it
       └─ step    one per reading: runs a workload, or nothing, and exits

Valgrind reports a process's count when it exits, and a fork inherits the count so far. So an idle
step before the import and another after it give the import's cost, and a workload's step less the
second gives the workload's. The parent's own heap never changes, so jobs don't affect each other.

With `warm_up`, the loader runs each workload once after the import, so first use counts as import.
With `batches`, a step runs its workload that many times, on new inputs each time.
With `rounds`, a step runs its workload that many times, and reports the memory that is kept.
"""

import contextlib
import gc
import hashlib
import importlib
import json
import os
import random
import resource
import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from teamgym_watch import InterpreterWatch  # type: ignore[import-not-found]

Workload = Callable[[random.Random], object]
Report = dict[str, object]

MESSAGE_BYTES = 65536
WARM_UP_BATCH = -1
# Taken before the watch wraps them.
_pause_collector, _freeze_heap = gc.disable, gc.freeze


def inputs(seed: int | str, workload: str, batch: int = 0) -> random.Random:
    """The random stream from which a workload draws one batch of inputs."""
    return random.Random(f"{seed}/{workload}/{batch}" if batch else f"{seed}/{workload}")


def fingerprint(output: object) -> str:
    """A hash of what a workload returned."""
    return hashlib.sha256(repr(output).encode(errors="backslashreplace")).hexdigest()


def _idle() -> Report:
    return {"output": fingerprint(None)}


def _run_once(workload: Workload, rng: random.Random) -> Report:
    return {"output": fingerprint(workload(rng))}


def _run_batches(workload: Workload, name: str, seed: int | str, batches: int) -> Report:
    outputs = [fingerprint(workload(inputs(seed, name, batch))) for batch in range(batches)]
    return {"output": fingerprint(outputs)}


def _run_rounds(workload: Workload, name: str, seed: int | str, rounds: int) -> Report:
    """Also gives the most memory kept after any round of the first half, and after any at all."""
    outputs, most, halfway = "", 0, 0
    for batch in range(rounds):
        outputs = fingerprint((outputs, workload(inputs(seed, name, batch))))
        gc.collect()
        most = max(most, tracemalloc.get_traced_memory()[0])
        if batch < rounds // 2:
            halfway = most
    return {"output": outputs, "kept": [halfway, most]}


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:300]


class _Parent:
    """Forks a loader for each job, and reports to the controller over `channel`."""

    def __init__(self, channel: int) -> None:
        self._channel = channel
        self._watch = InterpreterWatch(lambda name: self._say(effect=name))

    def serve(self) -> None:
        _freeze_heap()
        while True:
            os.write(self._channel, b'{"idle": true}')
            if not os.read(self._channel, 1):
                return
            if not os.fork():
                self._load()
            os.wait()

    def _load(self) -> NoReturn:
        try:
            job = json.loads(os.read(self._channel, MESSAGE_BYTES))
            resource.setrlimit(resource.RLIMIT_CPU, (job["cpu_seconds"], job["cpu_seconds"]))
            sys.path[:0] = job["path"]
            self._watch.listen()
            self._say(loader=os.getpid())
            self._step(_idle)
            if job["rounds"]:
                tracemalloc.start()
            # Whether a full collection falls inside a reading is luck, and would swamp a small
            # change. So none runs during the import, and workloads start from an empty heap.
            _pause_collector()
            module = importlib.import_module(job["module"])
            workloads = {name: getattr(module, f"workload_{name}") for name in job["workloads"]}
            if job["warm_up"]:
                for name, workload in workloads.items():
                    _run_once(workload, inputs(job["seed"], name, WARM_UP_BATCH))
            if job["rounds"]:
                gc.collect()
            _freeze_heap()
            gc.enable()
            self._step(_idle)
            for name, workload in workloads.items():
                if job["rounds"]:
                    self._step(partial(_run_rounds, workload, name, job["seed"], job["rounds"]))
                elif job["batches"] > 1:
                    self._step(partial(_run_batches, workload, name, job["seed"], job["batches"]))
                else:
                    self._step(partial(_run_once, workload, inputs(job["seed"], name)))
            os.read(self._channel, 1)
        except BaseException as error:
            self._say(failure=_describe(error))
        finally:
            os._exit(0)

    def _step(self, work: Callable[[], Report]) -> None:
        self._say(ready=True)
        os.read(self._channel, 1)
        pid = os.fork()
        if not pid:
            try:
                self._say(done=True, **work())
            except BaseException as error:
                self._say(done=True, error=_describe(error))
            finally:
                try:
                    os.read(self._channel, 1)  # The controller reads the CPU clock meanwhile.
                    self._watch.compare()
                    self._say(watched=True)
                finally:
                    os._exit(0)
        os.waitpid(pid, 0)
        self._say(ended=pid)

    def _say(self, **message: object) -> None:
        os.write(self._channel, json.dumps(message).encode())


def main(channel: str, *preload: str) -> None:
    """Import `preload`, then serve jobs on the descriptor numbered `channel`."""
    for name in preload:
        # The list comes from the Python that built the world, which may not be this one.
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    _Parent(int(channel)).serve()
