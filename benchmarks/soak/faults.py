"""Faults of the machine, aimed at this process's own sandboxes and at its own cache."""

import contextlib
import os
import random
import shutil
import subprocess
import tempfile
import threading
from collections import Counter, deque
from pathlib import Path

import psutil

from teamgym import cache, folders


class Faults:
    """Causes faults on a thread, `seconds_apart` on average, until it is closed."""

    def __init__(self, seed: int) -> None:
        self.tally, self.seconds_apart = Counter[str](), 1.0
        self.latest = deque[str](maxlen=3)
        self._chance, self._stop = random.Random(seed), threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        weights = {
            self.kill_a_sandbox: 80,
            self.damage_a_verdict: 2,
            self.damage_an_entry: 3,
            self.delete_an_entry: 2,
            self.fill_the_disk: 2,
            self.overload_the_cpu: 1,
        }
        while not self._stop.wait(self._chance.uniform(0, 2)):
            if self._chance.random() * self.seconds_apart > 1:
                continue
            (fault,) = self._chance.choices(list(weights), list(weights.values()))
            self.latest.append(fault.__name__)
            with contextlib.suppress(psutil.Error, IndexError, OSError):  # Its target has gone.
                fault()
                self.tally[fault.__name__] += 1

    def kill_a_sandbox(self) -> None:
        """An agent's, a grader's, the browser's or the meter's."""
        self._chance.choice(psutil.Process().children()).children()[0].kill()

    def damage_a_verdict(self) -> None:
        """One of the latest used. Only digits and truth values change, so the JSON stays valid."""
        by_use = sorted(cache.root().glob("verdicts/*/*"), key=os.path.getmtime)
        path = self._chance.choice(by_use[-20:])
        *before, text = path.read_bytes().split(b"\n")
        changed = text.replace(b"1", b"2").replace(b"true", b"false")
        path.write_bytes(b"\n".join([*before, changed]))

    def damage_an_entry(self) -> None:
        files = [p for p in self._some_entry().rglob("*") if p.is_file() and not p.is_symlink()]
        self._chance.choice(files).write_bytes(b"damaged")

    def delete_an_entry(self) -> None:
        folders.remove(self._some_entry())

    def fill_the_disk(self) -> None:
        left = self._chance.choice((0, 256 << 10))
        with tempfile.TemporaryFile(dir=cache.root()) as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(cache.root()).free - left)
            self._stop.wait(0.5)

    def overload_the_cpu(self) -> None:
        command = ["timeout", "3", "sh", "-c", "while :; do :; done"]
        count = 4 * psutil.cpu_count()
        for spinner in [subprocess.Popen(command, start_new_session=True) for _ in range(count)]:
            spinner.wait()

    def _some_entry(self) -> Path:
        return self._chance.choice(sorted(cache.root().glob("entries/*/*/files")))
