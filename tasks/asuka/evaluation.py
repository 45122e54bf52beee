"""One round of testing: build the app, open it, and judge every criterion that can be reached."""

import contextlib
import logging
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from teamgym import cache, encoder, folders
from teamgym.grading import verdicts
from teamgym.sandbox import Backend, Limits
from teamgym.sandbox.sandbox import source_digest
from teamgym.tasks.asuka import builder
from teamgym.tasks.asuka.browser import BrokenPage, Browser, Site
from teamgym.tasks.asuka.results import CriterionResult, failing, in_order
from teamgym.tasks.asuka.task import AsukaTask, Criterion
from teamgym.tasks.asuka.tester import play
from teamgym.tasks.services import ServicePool

Tester = Callable[[Browser, AsukaTask, Criterion, str], CriterionResult]

MAX_FAILURE_SCREENSHOTS = 3
MAX_BROWSERS = min(os.cpu_count() or 1, 16)
"""How many browsers a process has, at work or idle. Each keeps a core busy, and takes 180 MB."""
_HERE = Path(__file__).parent
_SOURCES = (*sorted(_HERE.glob("*.py")), _HERE / "corrections.toml", Path(encoder.__file__))
_BROWSERS = ServicePool[Browser](most=MAX_BROWSERS)
_slots: dict[int, threading.Semaphore] = {}
"""By process id, since a forked child must not wait for its parent's browsers."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """What one round of testing found."""

    verdicts: tuple[CriterionResult, ...]
    screenshots: dict[str, str] = field(default_factory=dict)
    """Data URLs by caption: the app as it opens, and as the first few failures left it."""
    problem: str = ""
    """Why the app could not be opened at all."""


@dataclass(frozen=True)
class BrowserSetup:
    """The sandbox backend, browser and limits with which apps are built and opened."""

    backend: Backend
    chromium: str | None = None
    limits: Limits = field(default_factory=Limits)

    def build(self, files: Mapping[str, bytes]) -> Site:
        """The files to serve. Raises `BuildError` if the app cannot be built."""
        return builder.build(self.backend, files, self.limits)

    def new_browser(self) -> Browser:
        """A browser of one's own, which starts on first use."""
        return Browser(self.backend, self.chromium, self.limits)

    @contextlib.contextmanager
    def browser(self) -> Iterator[Browser]:
        """Borrow a warm browser. If `MAX_BROWSERS` are at work, wait for one."""
        slots = _slots.setdefault(os.getpid(), threading.Semaphore(MAX_BROWSERS))
        with slots, _BROWSERS.lease(self, self.new_browser) as browser:
            yield browser
            browser.park()


@dataclass(frozen=True)
class Evaluator:
    """Tests apps against one task's criteria."""

    setup: BrowserSetup
    task: AsukaTask
    threshold: float = 0.5
    tester: Tester = play
    cached: bool = False
    """Whether results go to the cache on disk, which suits only the deterministic tester."""
    round_number: int = 1
    """Decides which of the task's criteria hold."""

    def evaluate(self, files: Mapping[str, bytes], seed: str) -> Evaluation:
        """Build the app in `files` and test it, with values drawn from `seed`."""
        key = cache.digest(
            folders.fingerprint({path: folders.File(data) for path, data in files.items()}),
            (self.task.name, self.task.hash, seed, self.threshold),
            (dict(self.task.facts), self.round_number > 1),
            (self.setup.new_browser().identity(), builder.identity(), source_digest(_SOURCES)),
        )

        def judge() -> tuple[Evaluation, bool]:
            # Giving the browser back checks the disk and the cache, so that comes before storing.
            with self.setup.browser() as browser:
                return self._test(browser, files, seed)

        return verdicts.once(key, Evaluation, judge, cached=self.cached)

    def _test(
        self, browser: Browser, files: Mapping[str, bytes], seed: str
    ) -> tuple[Evaluation, bool]:
        criteria = self.task.wanted(self.round_number)
        logger.debug("Testing %d criteria of %s", len(criteria), self.task.name)
        try:
            browser.load(self.setup.build(files))
        except builder.BuildError as error:
            return Evaluation(
                in_order(criteria, failing, self.threshold), problem=str(error)
            ), False
        screenshots: dict[str, str] = {}

        def test(criterion: Criterion) -> CriterionResult:
            verdict = self.tester(browser, self.task, criterion, seed)
            wanted = not screenshots or not verdict.passed
            if wanted and not verdict.broken and len(screenshots) <= MAX_FAILURE_SCREENSHOTS:
                with contextlib.suppress(BrokenPage):
                    screenshots[criterion.says] = browser.screenshot()
            return verdict

        found = in_order(criteria, test, self.threshold)
        return Evaluation(found, screenshots), not any(verdict.broken for verdict in found)
