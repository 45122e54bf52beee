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


class Span:
    """The time limits on a stretch of a command: all of it, or the part since its last report.

    Time that the command spends waiting for a CPU is the machine's doing, so it extends the limit
    on wall time, up to `most_stretch` times. Work can't hide as waiting, since the extension also
    ends once the command has used that limit in CPU time.
    """

    def __init__(self, wall: float, cpu: float, most_stretch: int) -> None:
        self.wall, self.cpu, self.most_stretch = wall, cpu, most_stretch
        self.started, self.waited = time.monotonic(), 0.0
        self.cpu_at_start: float | None = 0.0
        """None after a restart, until the CPU time is next measured."""

    def restart(self) -> None:
        """Count from now."""
        self.started, self.waited, self.cpu_at_start = time.monotonic(), 0.0, None

    def expired(self, cpu_so_far: float, newly_waited: float) -> bool:
        """Take the latest measurements, and say whether a limit has been passed."""
        if self.cpu_at_start is None:
            self.cpu_at_start = cpu_so_far
        elapsed, used = time.monotonic() - self.started, cpu_so_far - self.cpu_at_start
        self.waited = min(self.waited + newly_waited, elapsed)
        without_load = max(elapsed - self.waited, min(used, elapsed), elapsed / self.most_stretch)
        return used > self.cpu or without_load > self.wall


class Timer:
    """A command's time limits, in seconds: in all and since its last report, wall and CPU."""

    def __init__(
        self, wall: float, wall_silence: float, cpu: float, cpu_silence: float, most_stretch: int
    ) -> None:
        self.whole = Span(wall, cpu, most_stretch)
        self.silence = Span(wall_silence, cpu_silence, most_stretch)
        self.measures = most_stretch > 1 or min(cpu, cpu_silence) < float("inf")
        self.cpu_before: float = confine.cpu_of_ended()
        self.waits: dict[str, float] = {}

    def note_report(self) -> None:
        """Start the limits on silence again."""
        self.silence.restart()

    def cpu_used(self) -> float:
        """The CPU time of the command's processes that the runner has collected."""
        return float(confine.cpu_of_ended() - self.cpu_before)

    def expired(self) -> bool:
        """Whether the command has passed any of the limits."""
        used = waited = 0.0
        if self.measures:
            used = self.cpu_used() + confine.cpu_of_running()
            before, self.waits = self.waits, confine.waits_for_cpu()
            # Threads wait side by side, so the delay is the longest of their waits and not the sum.
            waited = max((now - before.get(key, 0) for key, now in self.waits.items()), default=0)
        return self.whole.expired(used, waited) or self.silence.expired(used, waited)
