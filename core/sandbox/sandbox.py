"""A sandbox: four writable folders on the host, and a live runner that works on them."""

import contextlib
import dataclasses
import logging
import math
import os
import posixpath
from pathlib import Path

from teamgym import cache, disk, folders
from teamgym.errors import AgentError, InfrastructureError, TaskError
from teamgym.mirror import Mirror, with_folders
from teamgym.sandbox import commands
from teamgym.sandbox.client import DiedBeforeRequest, DiedDuringRequest, RunnerClient
from teamgym.sandbox.commands import Completed
from teamgym.sandbox.guest_files import GUEST, guest_folder, source_digest
from teamgym.sandbox.mounted import MountedEntries
from teamgym.sandbox.spec import MEGABYTE, WORKSPACE, Backend, Mount, Spec

__all__ = ["FOLDERS", "GUEST", "Completed", "Sandbox", "guest_folder", "layout", "source_digest"]

_log = logging.getLogger(__name__)

FOLDERS = {"workspace": WORKSPACE, "tmp": "/tmp", "home": "/home/agent", "shm": "/dev/shm"}
"""Each writable folder's name on the host, and its path inside the sandbox."""
_RUNNER = tuple(sorted(Path(__file__).with_name("guest").glob("teamgym_*.py")))
_SERVE = f"sys.path.append('{GUEST}'); import teamgym_runner as r; r.Runner().serve()"
_QUICK_BOOT = ("python3", "-S", "-P", "-c", f"import sys; {_SERVE}")
_PLAIN_BOOT = ("python3", "-c", f"import sys; del sys.path[0]; {_SERVE}")
"""For a runner whose forks stand in for commands, and so must have their interpreter's flags."""
_ATTEMPTS = 3
_MOST_STRETCH = 20
_LONGEST_WAIT = 2_000_000
"""In seconds. The system calls that wait can't take much more."""
_DISK_FULL = "full"
"""What the runner replies, in place of a limit or an error, if the host's disk is full."""


class Sandbox:
    """Runs commands in isolation, one at a time. All that lasts between them is in `folder`.

    A runner (a small Python process inside the sandbox) starts the commands. It is launched by
    `start` or on first use, and again if it has died. Any method raises `InfrastructureError` if
    it can't be launched, if the host's disk is full, or if a command fails and a cache entry that
    the sandbox mounts turns out to be damaged.

    Args:
        backend: What isolates the sandbox.
        spec: Its mounts, programs and limits.
        allow_for_load: Whether time spent waiting for a CPU extends a command's time limits, up to
            twentyfold. Graders need this, so that a busy machine costs no reward.
    """

    def __init__(
        self, backend: Backend, spec: Spec | None = None, *, allow_for_load: bool = False
    ) -> None:
        self.backend = backend
        self.spec = spec or Spec()
        self._most_stretch = _MOST_STRETCH if allow_for_load else 1
        self._scratch = cache.Scratch()
        self.folder = self._scratch.path
        self._mirror, self._owner = Mirror(self.folder), os.getpid()
        self.load({})
        self._runner: RunnerClient | None = None
        self._mounted: MountedEntries | None = None
        """The cache entries of the latest launch."""
        self._unverified: MountedEntries | None = None
        """Those of the first command since `verify` last passed."""

    @property
    def mirror(self) -> Mirror:
        """The host's access to `folder`.

        Raises:
            TaskError: This is a forked child of the process that made the sandbox.
        """
        if os.getpid() != self._owner:
            raise TaskError("This sandbox belongs to the parent process. Make one after the fork.")
        return self._mirror

    @property
    def workspace(self) -> Path:
        """The workspace on the host, to look at or to change until the next `load`."""
        self.mirror.expose()
        return self.folder / "workspace"

    def start(self) -> None:
        """Launch the runner without waiting for it, so that several sandboxes start together."""
        if os.getpid() == self._owner:
            self._live_runner()

    def run(
        self,
        command: str,
        *,
        timeout: float = 120,
        stdin: bytes = b"",
        report_bytes: int = 0,
        cpu_seconds: float | None = None,
    ) -> Completed:
        """Run `command` in a new bash in the workspace, then end every process that it started.

        Args:
            command: Shell text, of any length.
            timeout: Seconds after which it is stopped.
            stdin: Its standard input.
            report_bytes: If not 0, descriptor 3 is open, and takes this much as a `report`.
            cpu_seconds: It also times out once its processes have used this much CPU time.

        Returns:
            Its output, and how it ended.

        Raises:
            AgentError: The command holds a NUL character.
        """
        if "\0" in command:
            raise AgentError("A command cannot hold a NUL character.")
        encoded = command.encode(errors="replace")
        return self._execute(
            "run",
            timeout,
            command=encoded,
            stdin=stdin,
            report=report_bytes,
            cpu=cpu_seconds or math.inf,
        )

    def call(
        self,
        function: str,
        argument: bytes = b"",
        *,
        timeout: float = 120,
        silence: float | None = None,
        report_bytes: int = 32 * MEGABYTE,
        cpu_seconds: float | None = None,
        cpu_silence: float | None = None,
    ) -> Completed:
        """Call a Python function in a fork of the runner, which has its module imported already.

        Args:
            function: `module:function`, where the module is one of `spec.modules`.
            argument: The function's one argument.
            timeout: Seconds after which it is stopped.
            silence: It is also stopped after this many seconds without a write to descriptor 3.
            report_bytes: How much of what it writes to descriptor 3 is kept as the `report`.
            cpu_seconds: It also times out once its processes have used this much CPU time.
            cpu_silence: Or this much since its last write to descriptor 3.

        Returns:
            Its output, and how it ended.
        """
        return self._execute(
            "call",
            timeout,
            function=function,
            argument=argument,
            silence=silence or timeout,
            report=report_bytes,
            cpu=cpu_seconds or math.inf,
            cpu_silence=cpu_silence or math.inf,
        )

    def read(self, path: str, limit: int = 64 * MEGABYTE) -> bytes:
        """The bytes of the file that a command would find at `path`.

        Raises:
            AgentError: It can't be read, or is larger than `limit` bytes.
        """
        if host_path := self._host_path(path):
            with contextlib.suppress(OSError), open(host_path, "rb") as stream:
                if os.fstat(stream.fileno()).st_size <= limit:
                    return stream.read()
        return self._file_request("read", path, limit=limit)[0]

    def write(self, path: str, data: bytes) -> None:
        """Write the file that a command would find at `path`, and make its folders.

        Raises:
            AgentError: It can't be written, or `data` is over the limit for a file.
        """
        fits = len(data) <= self.spec.limits.file_mb * MEGABYTE
        if fits and (host_path := self._host_path(path)):
            with contextlib.suppress(OSError):
                folders.overwrite(host_path, data)
                return
        self._file_request("write", path, data=data)

    def load(self, files: folders.Files) -> None:
        """Discard everything, and make `files` the workspace. Only what differs is written."""
        self.mirror.load(layout(files))

    def verify(self) -> None:
        """Check that nothing on the host has spoilt the commands run since the last check.

        Raises:
            InfrastructureError: A cache entry that it mounts has changed, or the disk is full.
        """
        disk.check_room(self.folder)
        if self._unverified:
            self._unverified.verify()
        self._unverified = None

    def stop(self) -> str:
        """End the runner and any command in progress, from any thread. The files stay.

        Returns:
            The end of the runner's stderr.
        """
        return self._runner.stop() if self._runner else ""

    def close(self) -> None:
        """End the runner and remove the files."""
        self.stop()
        self._scratch.close()

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _live_runner(self) -> RunnerClient:
        """The runner, which is launched first if there is none."""
        if self._runner and self._mounted:
            if self._mounted.outdated():
                self._runner.stop()
            elif self._runner.alive:
                return self._runner
        disk.check_present(self.folder)
        spec = self.spec
        mounts = [*spec.mounts, Mount(guest_folder(_RUNNER + spec.modules), GUEST)]
        for name, target in FOLDERS.items():
            os.chmod(self.folder / name, 0o755)
            writable = not (spec.read_only and target == WORKSPACE)
            mounts.append(Mount(self.folder / name, target, writable))
        _log.debug("Starting a %s sandbox on %s", self.backend.name, self.folder)
        spec = dataclasses.replace(spec, mounts=tuple(mounts))
        self._mounted = MountedEntries(self.backend, spec)
        boot = _PLAIN_BOOT if spec.on_signal else _QUICK_BOOT
        connection = self.backend.launch(spec, [*spec.launcher, *boot])
        configuration = commands.configuration(self.backend, spec, self._most_stretch)
        self._runner = RunnerClient(connection, configuration)
        return self._runner

    def _execute(self, operation: str, timeout: float, **arguments: object) -> Completed:
        try:
            reply = self._ask(operation, {"timeout": float(timeout), **arguments}, timeout)
        except DiedDuringRequest:
            return Completed("", None, "died")
        done = commands.completed(reply)
        self._unverified = self._unverified or self._mounted
        if done.stopped == _DISK_FULL:
            raise disk.full(self.folder)
        if not done.ok:
            # Damage to the cache may be why. Most failures are the agent's own, so the files are
            # looked at once a second at most, unless the shell could not run a program.
            self._verify_mounts(skip_within=0 if done.exit_code in (126, 127) else 1)
        return done

    def _verify_mounts(self, *, skip_within: float = 0) -> None:
        if self._mounted:
            self._mounted.verify(skip_within=skip_within)

    def _host_path(self, path: str) -> str | None:
        """Where the host can open a file itself, which is quicker than asking the runner.

        None means that the runner must do it, as for a link. It also repeats whatever fails on the
        host, so that every error reads as it does inside the sandbox.
        """
        if self.spec.read_only or path.startswith("~") or not path.isprintable():
            return None
        absolute = posixpath.join(WORKSPACE, path)
        if any(f"{absolute}/".startswith(f"{mount.target}/") for mount in self.spec.mounts):
            return None
        for name, target in FOLDERS.items():
            if absolute.startswith(f"{target}/"):
                return self.mirror.host_path(name + absolute.removeprefix(target))
        return None

    def _file_request(self, operation: str, path: str, **arguments: object) -> list[bytes]:
        if not path or "\0" in path or len(path) > 4096:
            raise AgentError(f"{path[:100]!r} is not a valid path.")
        for _ in range(_ATTEMPTS):  # Unlike a command, these are safe to repeat.
            try:
                request = {"path": path.encode(errors="surrogateescape"), **arguments}
                problem, *rest = self._ask(operation, request, 0)
            except DiedDuringRequest:
                continue
            if problem == _DISK_FULL.encode():
                raise disk.full(self.folder)
            if problem:
                self._verify_mounts()  # Deleting a cached root also detaches what is mounted in it.
                raise AgentError(f"Cannot {operation} {path}: {problem.decode()}.")
            return rest
        raise InfrastructureError(f"The {self.backend.name} sandbox keeps dying.")

    def _ask(self, operation: str, arguments: dict[str, object], timeout: float) -> list[bytes]:
        """Send a request, to a new runner if the last one died before it could take it."""
        self.mirror.expose()
        timeout = min(timeout * self._most_stretch, _LONGEST_WAIT)
        for _ in range(_ATTEMPTS):
            try:
                return self._live_runner().ask(operation, arguments, timeout)
            except DiedBeforeRequest as death:
                reason = str(death) or "it gave no reason"
                with contextlib.suppress(InfrastructureError):  # Nothing ran, so repair and go on.
                    self._verify_mounts()
        raise InfrastructureError(
            f"The {self.backend.name} sandbox does not start: {reason}\n"
            "`teamgym doctor` says what is missing."
        )


def layout(workspace: folders.Files) -> dict[str, folders.File]:
    """All the entries of a sandbox's folder when it holds just these files."""
    entries = {f"workspace/{path}": file for path, file in workspace.items()}
    return with_folders(entries) | dict.fromkeys(FOLDERS, folders.File(b"", folders.FOLDER))
