"""One round of testing: build the app, open it, and judge every criterion that can be reached."""

import contextlib
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pydantic

from teamgym import cache, folders
from teamgym.grading import verdicts as remembered
from teamgym.sandbox import Backend
from teamgym.sandbox.pool import Pool
from teamgym.sandbox.sandbox import source_digest
from teamgym.tasks.asuka import builder
from teamgym.tasks.asuka.browser import BrokenPage, Browser
from teamgym.tasks.asuka.task import Criterion, Task
from teamgym.tasks.asuka.tester import play
from teamgym.tasks.asuka.verdicts import Verdict, failing, in_order

Tester = Callable[[Browser, Task, Criterion, str], Verdict]

MAX_FAILURE_SCREENSHOTS = 3
_SOURCES = tuple(sorted(Path(__file__).parent.glob("*.py")))
_idle: weakref.WeakKeyDictionary[Pool, dict[object, list[Browser]]] = weakref.WeakKeyDictionary()
_guard = threading.Lock()


@dataclass(frozen=True)
class Inspection:
    verdicts: tuple[Verdict, ...]
    screenshots: dict[str, str] = field(default_factory=dict)
    """Data URLs by caption: the app as it opens, and as the first few failures left it."""
    problem: str = ""
    """Why the app could not be opened at all."""


@contextlib.contextmanager
def lease(backend: Backend, chromium: str | None = None) -> Iterator[Browser]:
    """Borrow a browser. It stays warm for as long as any environment of this process is open."""
    pool = Pool.shared()
    with _guard:
        idle = _idle.setdefault(pool, {}).setdefault((backend, chromium), [])
        browser = idle.pop() if idle else Browser(backend, chromium)
    yield browser
    browser.park()
    idle.append(browser)


@dataclass(frozen=True)
class Inspector:
    backend: Backend
    task: Task
    threshold: float = 0.5
    chromium: str | None = None
    tester: Tester = play
    cached: bool = False
    """Whether results go to the cache on disk, which suits only the deterministic tester."""

    def inspect(self, files: Mapping[str, bytes], seed: str) -> Inspection:
        with lease(self.backend, self.chromium) as browser:
            key = cache.digest(
                folders.fingerprint({path: folders.File(data) for path, data in files.items()}),
                (self.task.name, self.task.hash, seed, self.threshold),
                (browser.identity(), builder.identity(), source_digest(_SOURCES)),
            )
            if self.cached and (known := remembered.recall(key)):
                return _ADAPTER.validate_python(known)
            try:
                browser.load(builder.build(self.backend, files))
            except builder.BuildError as error:
                verdicts = in_order(self.task.criteria, failing, self.threshold)
                return Inspection(verdicts, problem=str(error))
            found = self._test(browser, seed)
        if self.cached and not any(verdict.broken for verdict in found.verdicts):
            remembered.remember(key, _ADAPTER.dump_python(found, mode="json"))
        return found

    def _test(self, browser: Browser, seed: str) -> Inspection:
        screenshots: dict[str, str] = {}

        def test(criterion: Criterion) -> Verdict:
            verdict = self.tester(browser, self.task, criterion, seed)
            wanted = not screenshots or not verdict.passed
            if wanted and not verdict.broken and len(screenshots) <= MAX_FAILURE_SCREENSHOTS:
                with contextlib.suppress(BrokenPage):
                    screenshots[criterion.says] = browser.screenshot()
            return verdict

        return Inspection(in_order(self.task.criteria, test, self.threshold), screenshots)


_ADAPTER = pydantic.TypeAdapter(Inspection)
