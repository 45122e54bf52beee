"""A sandbox: four writable folders on the host, and a live runner that works on them."""

import contextlib
import dataclasses
import functools
import marshal
import os
import posixpath
import py_compile
import shutil
import struct
import weakref
from dataclasses import dataclass
from pathlib import Path

from teamgym import cache, folders
from teamgym.errors import AgentError, InfrastructureError
from teamgym.mirror import Mirror, with_folders
from teamgym.sandbox.spec import (
    MEGABYTE,
    START_ENVIRONMENT,
    WORKSPACE,
    Backend,
    Connection,
    Mount,
    Spec,
)

FOLDERS = {"workspace": WORKSPACE, "tmp": "/tmp", "home": "/home/agent", "shm": "/dev/shm"}
GUEST = "/opt/teamgym"
_RUNNER = tuple(sorted(Path(__file__).with_name("guest").glob("teamgym_*.py")))
_BOOT = f"import sys; sys.path.append('{GUEST}'); import teamgym_runner as r; r.Runner().serve()"
_PATIENCE = 300.0
"""Seconds that a runner may take beyond a command's own time before it counts as dead."""

_COMMAND_ENVIRONMENT = START_ENVIRONMENT | {
    "USER": "agent",
    "LOGNAME": "agent",
    "SHELL": "/bin/bash",
    "TERM": "dumb",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_AUTHOR_NAME": "agent",
    "GIT_COMMITTER_NAME": "agent",
    "EMAIL": "agent@teamgym.invalid",
    "GIT_AUTHOR_DATE": "946684800 +0000",
    "GIT_COMMITTER_DATE": "946684800 +0000",
}


@dataclass(frozen=True)
class Completed:
    """How a command ended."""

    output: str
    """Standard output and error together. A cut in the middle is stated in place."""
    exit_code: int | None
    stopped: str = ""
    """The limit that it passed (`time`, `memory`, `processes`, `disk`, `files`), or `died` if the
    sandbox was killed under it."""
    truncated: bool = False
    report: bytes = b""
    """What it wrote to descriptor 3. Only the start is kept of a report that passes its limit."""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.stopped

    @property
    def timed_out(self) -> bool:
        return self.stopped == "time"


class _DiedError(Exception):
    """The runner ended after it had taken a request."""


class Sandbox:
    """Runs commands in isolation, one at a time. All that lasts between them is in `folder`.

    The runner starts at `start` or on first use, and again if it has died. Any method raises
    `InfrastructureError` if it can't.
    """

    def __init__(self, backend: Backend, spec: Spec | None = None) -> None:
        self.backend = backend
        self.spec = spec or Spec()
        self._scratch = cache.Scratch()
        self.folder = self._scratch.path
        self.mirror = Mirror(self.folder)
        self.load({})
        self._connection: Connection | None = None
        self._finalizer: weakref.finalize[..., Sandbox] | None = None
        self._ready = False
        self._buffer = bytearray()

    @property
    def workspace(self) -> Path:
        """The workspace on the host, to look at or to change until the next `load`."""
        self.mirror.expose()
        return self.folder / "workspace"

    def start(self) -> None:
        """Launch the runner without waiting for it, so that several sandboxes start together."""
        if self._connection:
            return
        spec, limits = self.spec, self.spec.limits
        mounts = [*spec.mounts, Mount(guest_folder(_RUNNER + spec.modules), GUEST)]
        for name, target in FOLDERS.items():
            os.chmod(self.folder / name, 0o755)
            writable = not (spec.read_only and target == WORKSPACE)
            mounts.append(Mount(self.folder / name, target, writable))
        self._connection = connection = self.backend.launch(
            dataclasses.replace(spec, mounts=tuple(mounts)),
            [*spec.launcher, "python3", "-S", "-P", "-c", _BOOT],
        )
        self._finalizer = weakref.finalize(self, _close_own, connection, os.getpid())
        self._ready = False
        self._buffer = bytearray()
        own_count = self.backend.counts_processes_per_sandbox
        configuration = {
            "environment": _COMMAND_ENVIRONMENT | dict(spec.environment),
            "path": list(spec.module_path),
            "preload": [module.stem for module in spec.modules],
            "preparation": spec.preparation,
            "limits": {
                "memory": limits.memory_mb * MEGABYTE,
                "processes": limits.processes,
                "hard_processes": limits.hard_processes if own_count else 0,
                "output": limits.output_bytes,
                "file": limits.file_mb * MEGABYTE,
                "disk": limits.workspace_mb * MEGABYTE,
                "files": limits.files,
            },
        }
        try:
            connection.send(_request("configure", configuration))
        except OSError:
            return  # The first request finds it dead, and says why.

    def run(
        self, command: str, *, timeout: float = 120, stdin: bytes = b"", report_bytes: int = 0
    ) -> Completed:
        """Run `command` in a new bash in the workspace, then end every process that it started.

        With `report_bytes`, descriptor 3 is open for output that stays apart from the rest.
        """
        if "\0" in command:
            raise AgentError("A command cannot hold a NUL character.")
        encoded = command.encode(errors="replace")
        return self._execute("run", timeout, command=encoded, stdin=stdin, report=report_bytes)

    def call(
        self,
        function: str,
        argument: bytes = b"",
        *,
        timeout: float = 120,
        silence: float | None = None,
        report_bytes: int = 32 * MEGABYTE,
    ) -> Completed:
        """Run `module:function` of `spec.modules` on `argument`, in a fork of the warm runner.

        It reports on descriptor 3, and times out too after `silence` seconds without a report.
        """
        return self._execute(
            "call",
            timeout,
            function=function,
            argument=argument,
            silence=silence or timeout,
            report=report_bytes,
        )

    def read(self, path: str, limit: int = 64 * MEGABYTE) -> bytes:
        """A file's bytes as the sandbox sees them. Raises `AgentError` with the reason."""
        if direct := self._direct(path):
            with contextlib.suppress(OSError), open(direct, "rb") as stream:
                if os.fstat(stream.fileno()).st_size <= limit:
                    return stream.read()
        return self._file("read", path, limit=limit)[0]

    def write(self, path: str, data: bytes) -> None:
        """Write a file and its folders as the sandbox. Raises `AgentError` with the reason."""
        if len(data) <= self.spec.limits.file_mb * MEGABYTE and (direct := self._direct(path)):
            with contextlib.suppress(OSError):
                return folders.overwrite(direct, data)
        self._file("write", path, data=data)
        return None

    def load(self, files: folders.Files) -> None:
        """Discard everything, and make `files` the workspace. Only what differs is written."""
        self.mirror.load(layout(files))

    def stop(self) -> str:
        """End the runner and any command in progress, from any thread. The files stay."""
        self._connection = None
        return (self._finalizer() or "") if self._finalizer else ""

    def close(self) -> None:
        """End the runner and remove the files."""
        self.stop()
        self._scratch.close()

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _execute(self, operation: str, timeout: float, **arguments: object) -> Completed:
        try:
            reply = self._ask(operation, {"timeout": float(timeout), **arguments}, timeout)
        except _DiedError:
            return Completed("", None, "died")
        stopped, code, head, tail, total, *report = reply
        cut = int(total) - len(head) - len(tail)
        gap = f"\n[... {cut} bytes of output cut ...]\n".encode() if cut else b""
        whole = report and int(report[2]) == len(report[0]) + len(report[1])
        return Completed(
            output=(head + gap + tail).decode(errors="replace"),
            exit_code=int(code) if code else None,
            stopped=stopped.decode(),
            truncated=bool(cut),
            report=b"".join(report[: 2 if whole else 1]),
        )

    def _direct(self, path: str) -> str | None:
        """Where an ordinary file is on the host. The runner takes all others, and all failures."""
        if self.spec.read_only or path.startswith("~") or not path.isprintable():
            return None
        whole = posixpath.join(WORKSPACE, path)
        if any(f"{whole}/".startswith(f"{mount.target}/") for mount in self.spec.mounts):
            return None
        for name, target in FOLDERS.items():
            if whole.startswith(f"{target}/"):
                return self.mirror.ordinary(name + whole.removeprefix(target))
        return None

    def _file(self, operation: str, path: str, **arguments: object) -> list[bytes]:
        if not path or "\0" in path or len(path) > 4096:
            raise AgentError(f"{path[:100]!r} is not a valid path.")
        for _ in range(3):  # Unlike a command, these are safe to repeat.
            try:
                request = {"path": path.encode(errors="surrogateescape"), **arguments}
                problem, *rest = self._ask(operation, request, 0)
            except _DiedError:
                continue
            if problem:
                raise AgentError(f"Cannot {operation} {path}: {problem.decode()}.")
            return rest
        raise InfrastructureError(f"The {self.backend.name} sandbox keeps dying.")

    def _ask(self, operation: str, arguments: dict[str, object], timeout: float) -> list[bytes]:
        self.mirror.expose()
        request = _request(operation, arguments)
        for _ in range(3):
            self.start()
            connection, taken = self._connection, False
            if connection is None:
                raise _DiedError  # Another thread has just stopped it.
            try:
                if not self._ready:
                    self._reply(connection, _PATIENCE)
                    self._ready = True
                connection.send(request)
                self._reply(connection, _PATIENCE)
                taken = True
                spoiled, *reply = self._reply(connection, timeout + _PATIENCE)
            except (OSError, EOFError):
                interrupted = self._connection is None
                complaint = self.stop()
                if taken or interrupted:
                    raise _DiedError from None
                continue
            except BaseException:
                self.stop()  # An interrupt leaves a reply unread.
                raise
            if spoiled:
                self.stop()
            return reply
        raise InfrastructureError(
            f"The {self.backend.name} sandbox does not start: {complaint or 'it gave no reason'}\n"
            "`teamgym doctor` says what is missing."
        )

    def _reply(self, connection: Connection, timeout: float) -> list[bytes]:
        buffer = self._buffer

        def take(size: int) -> bytes:
            while len(buffer) < size:
                chunk = connection.receive(timeout)
                if not chunk:
                    raise EOFError
                buffer.extend(chunk)
            data = bytes(buffer[:size])
            del buffer[:size]
            return data

        (count,) = struct.unpack("!I", take(4))
        return [take(size) for size in struct.unpack(f"!{count}I", take(4 * count))]


def layout(workspace: folders.Files) -> dict[str, folders.File]:
    """All the entries of a sandbox's folder when it holds just these files."""
    entries = {f"workspace/{path}": file for path, file in workspace.items()}
    return with_folders(entries) | dict.fromkeys(FOLDERS, folders.File(b"", folders.FOLDER))


def guest_folder(modules: tuple[Path, ...]) -> Path:
    """Our modules and their bytecode, in the cache, which Docker on a Mac can mount."""

    def build(folder: Path) -> None:
        for module in modules:
            py_compile.compile(
                str(shutil.copy(module, folder)),
                dfile=f"{GUEST}/{module.name}",
                invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
            )

    return cache.entry("guest", source_digest(modules), build)


@functools.cache
def source_digest(modules: tuple[Path, ...]) -> str:
    """A hash of our own source files, for the keys of what they decide."""
    return cache.digest([(module.name, module.read_bytes()) for module in modules])


def _request(operation: str, arguments: object) -> bytes:
    body = marshal.dumps((operation, arguments), 4)  # type: ignore[arg-type]
    return struct.pack("!Q", len(body)) + body


def _close_own(connection: Connection, owner: int) -> str:
    return connection.close() if os.getpid() == owner else ""
