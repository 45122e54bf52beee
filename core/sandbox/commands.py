"""What the runner is told about commands, and what it says of each."""

from dataclasses import dataclass, field

from teamgym import disk
from teamgym.sandbox.spec import MEGABYTE, START_ENVIRONMENT, Backend, Spec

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
    """As a shell gives it, or None if the command was stopped first."""
    stopped: str = ""
    """The limit that it passed (`time`, `memory`, `processes`, `disk`, `files`), or `died` if the
    sandbox was killed under it."""
    truncated: bool = False
    """Whether `output` was cut."""
    report: bytes = b""
    """What it wrote to descriptor 3. Only the start is kept of a report that passes its limit."""
    cpu_seconds: float = field(default=0.0, compare=False)
    """The CPU time of all its processes."""

    @property
    def ok(self) -> bool:
        """Whether it exited with 0 and passed no limit."""
        return self.exit_code == 0 and not self.stopped

    @property
    def timed_out(self) -> bool:
        """Whether it was stopped for taking too long."""
        return self.stopped == "time"


def configuration(backend: Backend, spec: Spec, most_stretch: int) -> dict[str, object]:
    """The arguments of the runner's `configure`."""
    limits = spec.limits
    return {
        "environment": _COMMAND_ENVIRONMENT | dict(spec.environment),
        "path": list(spec.module_path),
        "preload": [module.stem for module in spec.modules],
        "preparation": spec.preparation,
        "on_signal": spec.on_signal,
        "limits": {
            "memory": limits.memory_mb * MEGABYTE,
            "processes": limits.processes,
            "hard_processes": limits.hard_processes if backend.counts_processes_per_sandbox else 0,
            "output": limits.output_bytes,
            "file": limits.file_mb * MEGABYTE,
            "disk": limits.workspace_mb * MEGABYTE,
            "files": limits.files,
            "reserve_bytes": disk.RESERVE_BYTES,
            "reserve_files": disk.RESERVE_FILES,
            "most_stretch": most_stretch,
        },
    }


def completed(reply: list[bytes]) -> Completed:
    """Decode the runner's reply, in which each stream is its start, its end and its full size."""
    stopped, code, cpu_seconds, head, tail, size, *report_stream = reply
    cut = int(size) - len(head) - len(tail)
    gap = f"\n[... {cut} bytes of output cut ...]\n".encode() if cut else b""
    report = b""
    if report_stream:
        report, report_tail, report_size = report_stream
        if len(report) + len(report_tail) == int(report_size):
            report += report_tail
    return Completed(
        output=(head + gap + tail).decode(errors="replace"),
        exit_code=int(code) if code else None,
        stopped=stopped.decode(),
        truncated=bool(cut),
        report=report,
        cpu_seconds=float(cpu_seconds),
    )
