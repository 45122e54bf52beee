"""Takes jobs from the host as JSON lines, steps the warm parent through them, and reads the costs.

A cost never comes from the process that ran a package's code. It comes from Valgrind's log, or
from the kernel's clock for that process. The sandbox has its own process ids, handed out in order,
so any thread or process that the package starts shows as a gap.
"""

import contextlib
import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from typing import Any

import teamgym_confine as confine  # type: ignore[import-not-found]

_COUNT = re.compile(rb"==(\d+)== I +refs: +([\d,]+)")
_BOOT = (
    "import sys; sys.path.append(sys.argv[1]); import teamgym_parent as p; p.main(*sys.argv[2:])"
)
_SCRATCH = ["/tmp", "/dev/shm"]
_WATCH_SECONDS, _SLEEP_SECONDS = 0.1, 10
_OWN_PROCESSES = 3
_MAX_MESSAGES = 10_000
_CRASHED = "crashed, or ran past the CPU limit"


class _UnusableSandbox(Exception):
    """The job left the sandbox in a state that can't be trusted for another."""


class _ImportFailed(Exception):
    """The dependent raised an exception before any workload was measured."""


class _Controller:
    """Starts the warm parent, and watches it from outside."""

    def __init__(self, counting: bool, preload: list[str], limits: dict[str, int]) -> None:
        confine.confine(limits["file"], limits["hard_processes"])
        self._counting, self._limits = counting, limits
        self._deadline = float("inf")
        self._devices = _device_changes()
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._log, log = os.pipe()
        os.set_blocking(self._log, False)
        command = [sys.executable, "-S", "-P", "-c", _BOOT, os.path.dirname(__file__)]
        if counting:
            command[:0] = [
                "valgrind",
                "--tool=cachegrind",
                "--cache-sim=no",
                "--branch-sim=no",
                "--cachegrind-out-file=/dev/null",
                "--vgdb=no",
                f"--log-fd={log}",
            ]
        subprocess.Popen(
            [*command, str(theirs.fileno()), *preload],
            pass_fds=(theirs.fileno(), log),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=_SCRATCH[0],
        )
        theirs.close()
        os.close(log)
        self._last_pid = self._loader = 0
        try:
            self._until("idle")
        except _UnusableSandbox:
            sys.exit(f"The warm parent ended. {self._read_log().decode(errors='replace')}")

    def run(self, job: dict[str, Any]) -> dict[str, Any]:
        """Carry out one job, and return the fields of a `Reading`."""
        self._deadline = time.monotonic() + job["wall_seconds"]
        self._wipe()
        self._read_log()
        self._last_pid = _next_pid()
        self._channel.send(b".")
        self._channel.send(json.dumps(job).encode())
        self._loader = self._expect_pid(self._until("loader")["loader"])
        try:
            before, imported = self._step(), self._step()
            steps = {name: self._step() for name in job["workloads"]}
            self._channel.send(b".")
            if self._counting and any(s["cost"] <= imported["cost"] for s in steps.values()):
                raise _UnusableSandbox("interfered with the instruction count")
            reply = {
                "import_cost": imported["cost"] - before["cost"],
                "runs": {
                    name: {
                        "cost": (step["cost"] - imported["cost"]) // job["batches"],
                        "output": step.get("output"),
                        "error": step.get("error"),
                        "kept": step.get("kept", [0, 0]),
                        "effects": sorted({*imported["effects"], *step["effects"]}),
                    }
                    for name, step in steps.items()
                },
            }
        except _ImportFailed as failure:
            stage = "fails at import or first use" if job["warm_up"] else "can't be imported"
            reply = {"failure": f"{stage}: {failure}"}
        self._until("idle")
        self._expect_pid(_next_pid())
        return reply

    def _step(self) -> dict[str, Any]:
        """Let the loader run its next fork. Returns what the fork reported, and its cost."""
        early = self._until("ready")["effects"]
        self._wipe()
        self._channel.send(b".")
        step = self._until("done")
        # Read before the watch's comparison, whose page faults would drown a short workload.
        spent = 0 if self._counting else _cpu(self._loader) + _cpu(self._last_pid + 1)
        self._channel.send(b".")
        end = self._until("ended")
        pid = self._expect_pid(end["ended"])
        if "watched" not in end:
            raise _UnusableSandbox(_CRASHED)
        cost = self._count(pid) if self._counting else spent
        return step | {"cost": cost, "effects": early | step["effects"] | end["effects"]}

    def _until(self, key: str) -> dict[str, Any]:
        """Merge the parent's messages up to the one that holds `key`."""
        heard: dict[str, Any] = {}
        effects: set[str] = set()
        for _ in range(_MAX_MESSAGES):
            message = json.loads(self._receive() or b'{"idle": false}')
            heard |= message
            if "effect" in message:
                effects.add(str(message["effect"]))
            if "failure" in message:
                raise _ImportFailed(message["failure"])
            if message.get("idle") is False or (message.keys() & {"idle", "ended"}) - {key}:
                raise _UnusableSandbox(_CRASHED)
            if key in message:
                return heard | {"effects": effects}
        raise _UnusableSandbox("keeps changing interpreter-wide state")

    def _receive(self) -> bytes:
        """Wait for a message, and enforce the limits meanwhile."""
        asleep = 0
        while True:
            ready, _, _ = select.select([self._channel.fileno(), 0], [], [], _WATCH_SECONDS)
            if 0 in ready:
                os._exit(0)  # The host sends nothing mid-job, so it has gone.
            if ready:
                return self._channel.recv(4096)
            memory, threads = confine.process_usage()
            if threads > _OWN_PROCESSES and self._deadline < float("inf"):
                raise _UnusableSandbox("started another process or thread")
            if memory > self._limits["memory"]:
                raise _UnusableSandbox("ran past the memory limit")
            if confine.disk_usage(_SCRATCH)[0] > self._limits["disk"]:
                raise _UnusableSandbox("ran past the disk limit")
            asleep = 0 if _anything_runs() else asleep + 1
            if asleep * _WATCH_SECONDS > _SLEEP_SECONDS or time.monotonic() > self._deadline:
                raise _UnusableSandbox("hung")

    def _expect_pid(self, pid: int) -> int:
        if pid != self._last_pid + 1:
            raise _UnusableSandbox("started another process or thread")
        self._last_pid = pid
        return pid

    def _count(self, pid: int) -> int:
        counts = _COUNT.findall(self._read_log())
        if [int(owner) for owner, _ in counts] != [pid]:
            raise _UnusableSandbox("interfered with the instruction count")
        return int(counts[0][1].replace(b",", b""))

    def _read_log(self) -> bytes:
        try:
            return os.read(self._log, 1 << 20)
        except BlockingIOError:
            return b""

    def _wipe(self) -> None:
        """Empty the writable folders, so that no run finds what an earlier one wrote."""
        if _device_changes() != self._devices:
            raise _UnusableSandbox("wrote to /dev")
        for folder in _SCRATCH:
            for entry in os.scandir(folder):
                if entry.is_dir(follow_symlinks=False):
                    shutil.rmtree(entry)
                else:
                    os.unlink(entry)


def _next_pid() -> int:
    pid = os.fork()
    if not pid:
        os._exit(0)
    return os.waitpid(pid, 0)[0]


def _anything_runs() -> bool:
    """Tells a sleeping job from a slow one, however busy the machine is."""
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as status:
            if name != "1" and status.read().rpartition(b") ")[2][:1] in (b"R", b"D"):
                return True
    return False


def _device_changes() -> list[int]:
    """Docker's /dev can't be made read-only."""
    return [os.stat(path).st_ctime_ns for path in ("/dev", "/dev/mqueue") if os.path.exists(path)]


def _cpu(pid: int) -> int:
    """Nanoseconds that a process has run. This is the clock id of clock_getcpuclockid(3)."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def main() -> None:
    """Read the setup from the first line of input, then answer each job with a line."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # PID 1 gets only the signals it handles.
    controller = _Controller(**json.loads(sys.stdin.readline()))
    print("{}", flush=True)
    for line in sys.stdin:
        try:
            reply = controller.run(json.loads(line))
        except _UnusableSandbox as reason:
            reply = {"failure": str(reason), "discarded": True}
        except (OSError, ValueError, TypeError, _ImportFailed) as error:
            reply = {"failure": f"interfered with the meter: {error}", "discarded": True}
        print(json.dumps(reply), flush=True)
