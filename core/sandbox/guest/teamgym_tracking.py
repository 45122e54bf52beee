"""What the runner keeps of a running command: its output, and its time."""

import time

import teamgym_confine as confine  # type: ignore[import-not-found]


class Capture:
    """The start and the end of a stream, in bounded memory."""

    def __init__(self, limit: int) -> None:
        self.half = (limit + 1) // 2
        self.head = bytearray()
        self.tail = bytearray()
        self.total = 0

    def add(self, data: bytes) -> None:
        """Take the next part of the stream."""
        self.total += len(data)
        room = self.half - len(self.head)
        self.head += data[:room]
        self.tail += data[room:]
        del self.tail[: -self.half]

    def fields(self) -> list[bytes]:
        """The start, the end and the full size, as fields of a reply."""
        return [bytes(self.head), bytes(self.tail), b"%d" % self.total]


class Timer:
    """A command's time limits, in seconds: in all and since its last report, wall and CPU."""

    def __init__(self, wall: float, wall_silence: float, cpu: float, cpu_silence: float) -> None:
        self.wall, self.wall_silence = wall, wall_silence
        self.cpu, self.cpu_silence = cpu, cpu_silence
        self.started = self.reported = time.monotonic()
        self.cpu_before: float = confine.cpu_of_ended()
        self.cpu_at_report: float | None = 0.0
        """None after a report, until the CPU time is next measured."""

    def note_report(self) -> None:
        """Start the limits on silence again."""
        self.reported, self.cpu_at_report = time.monotonic(), None

    def cpu_used(self) -> float:
        """The CPU time of the command's processes that the runner has collected."""
        return float(confine.cpu_of_ended() - self.cpu_before)

    def expired(self) -> bool:
        """Whether the command has passed any of the limits."""
        now = time.monotonic()
        if now - self.started > self.wall or now - self.reported > self.wall_silence:
            return True
        if min(self.cpu, self.cpu_silence) == float("inf"):
            return False
        used: float = self.cpu_used() + confine.cpu_of_running()
        if self.cpu_at_report is None:
            self.cpu_at_report = used
        return used > self.cpu or used - self.cpu_at_report > self.cpu_silence
