"""What a sandbox is made of, and what a backend must provide."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pydantic import PositiveInt

from teamgym.schema import Model

WORKSPACE = "/workspace"
MEGABYTE = 1 << 20
START_ENVIRONMENT = {
    "HOME": "/home/agent",
    "LANG": "C.UTF-8",
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONNOUSERSITE": "1",
    "TZ": "UTC",
}
"""The whole environment of the process that a backend launches."""


class Limits(Model):
    """What one agent, or one graded run, may use."""

    memory_mb: PositiveInt = 4096
    """The private memory of all of a command's processes."""
    processes: PositiveInt = 512
    """Threads count too."""
    output_bytes: PositiveInt = 100_000
    """How much of a command's output is kept."""
    file_mb: PositiveInt = 256
    """The size of one file."""
    workspace_mb: PositiveInt = 2048
    """The size of all the sandbox's writable folders."""
    files: PositiveInt = 100_000
    """The number of entries in those folders."""
    action_bytes: PositiveInt = 4_000_000
    """The size of one action."""
    calls: PositiveInt = 128
    """The tool calls in one action."""
    message_chars: PositiveInt = 20_000
    """The length of a message, a summary or an assignment."""

    @property
    def hard_memory(self) -> int:
        """The kernel's cap on memory, in bytes.

        The runner's watchdog stops a command at a limit, and can tell the agent which one. The
        kernel's caps are higher, and catch only what grows too fast for the watchdog.
        """
        return (self.memory_mb * 3 // 2 + 256) * MEGABYTE

    @property
    def hard_processes(self) -> int:
        """The kernel's cap on processes and threads."""
        return self.processes * 2 + 16


@dataclass(frozen=True)
class Mount:
    """The host's folder `source`, which a sandbox sees at `target`."""

    source: Path
    target: str
    writable: bool = False


@dataclass(frozen=True)
class Toolset:
    """Programs beyond the standard ones, such as Node.js."""

    name: str
    programs: tuple[str, ...]
    """Names on the host's PATH, or absolute paths. Bubblewrap puts them in /usr/bin."""
    folders: tuple[str, ...] = ()
    """Host folders that the programs need. Bubblewrap mounts those that exist, in place."""
    packages: tuple[str, ...] = ()
    """The Debian packages that provide them, for Docker's default image and for error messages."""
    files: tuple[str, ...] = ()
    """Single host files that the programs need. Bubblewrap copies them to the same paths."""


@dataclass(frozen=True)
class Spec:
    """A sandbox's contents, apart from its own writable folders."""

    mounts: tuple[Mount, ...] = ()
    environment: tuple[tuple[str, str], ...] = ()
    """Variables for commands, over the standard ones."""
    toolsets: tuple[Toolset, ...] = ()
    limits: Limits = Limits()  # noqa: RUF009 (it is frozen)
    read_only: bool = False
    """Whether commands are kept from changing the workspace."""
    modules: tuple[Path, ...] = ()
    """Python files of ours that `Sandbox.call` runs. The runner imports them once, by stem."""
    module_path: tuple[str, ...] = ()
    """Sandbox folders from which those modules may import."""
    preparation: tuple[str, bytes] | None = None
    """A `module:function` in `modules` and its argument, which the runner calls as it starts."""
    launcher: tuple[str, ...] = ()
    """A command that the runner starts under, such as a profiler. It must exec the runner."""
    on_signal: str | None = None
    """A `module:function` in `module_path`, which a fork of the runner calls whenever a command
    sends it SIGUSR1. The runner imports the module at the first signal, and is then *warm*.
    Commands find `TEAMGYM_FORKS` set if they can ask so, which they can't under `landlock`."""


@dataclass(frozen=True)
class Interpreter:
    """The Python in a backend's sandboxes."""

    version: str
    """Major, minor and micro, such as `3.11.7`."""
    platform: str
    """As uv's `--python-platform` names it."""
    identity: str
    """Changes whenever the interpreter or the programs beside it do."""


class Connection(Protocol):
    """The standard input and output of a launched process."""

    def send(self, data: bytes) -> None:
        """Write all of `data`, or raise `OSError`."""

    def receive(self, timeout: float | None) -> bytes:
        """Some output, or nothing once the process has ended. Raises `TimeoutError`."""

    def close(self) -> str:
        """End the process and all it started, from any thread. Returns the end of its stderr."""


class Backend(Protocol):
    """A way to isolate a process."""

    name: str
    counts_processes_per_sandbox: bool
    """Whether `RLIMIT_NPROC` counts this sandbox alone, rather than all of the user's processes."""

    def check(self) -> str:
        """Describe the backend and its limits, or raise `InfrastructureError` with the fix."""

    def interpreter(self, toolsets: Sequence[Toolset] = ()) -> Interpreter:
        """What `python3` is inside."""

    def launch(self, spec: Spec, command: Sequence[str]) -> Connection:
        """Start `command` as PID 1, seeing `spec.mounts` and `spec.toolsets` and no network.

        Everything else is read-only. The command must exit when its standard input closes.
        `landlock` alone has no process ids of its own, and the runner knows how to do without.
        """


def uv_platform(machine: str, glibc: str) -> str:
    """The newest platform that uv names and whose wheels run on this C library."""
    minor = int(glibc.split(".")[1])
    newest = next(known for known in (34, 28, 17) if known <= minor)
    return f"{machine}-manylinux_2_{newest}"
