"""Releases that are checked and measured in the background, and paid at a fixed later step."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Annotated

from teamgym.envs.base import Event, tool
from teamgym.envs.base.episode import listed
from teamgym.envs.swecraft.episode import SWECraftEpisode
from teamgym.envs.swecraft.v1.background import BackgroundQueue
from teamgym.envs.swecraft.v1.head_start import HeadStart
from teamgym.envs.swecraft.v1.options import SWECraftV1Options
from teamgym.envs.swecraft.v1.state import SWECraftV1State, UnpaidRelease, UnreportedRelease
from teamgym.errors import AgentError
from teamgym.tasks.swecraft.scoring import DependentScore
from teamgym.tasks.swecraft.v1.scoring import ReleaseScorer
from teamgym.tasks.swecraft.v1.world import WorldV1
from teamgym.tasks.swecraft.world import Dependent

logger = logging.getLogger(__name__)

REPORT_DELAY = 2
"""The steps from a release to the report on its package's tests."""
STEP_SECONDS = 5
"""What each step of a delay stands for under a timed clock."""

Scores = dict[str, DependentScore]


class ReleasingEpisode(SWECraftEpisode):
    """When a result is used depends on the steps alone, so an episode replays on any machine."""

    state_type = SWECraftV1State
    task: WorldV1
    options: SWECraftV1Options
    state: SWECraftV1State

    @tool()
    def release(
        self,
        agent: str,
        repo: Annotated[str | None, "The package's folder, if you own several."] = None,
        notes: Annotated[str, "What is new."] = "",
    ) -> str:
        """Release what has been published or merged in a package that you own. A release is what
        the other packages and all outside users get. The package's own tests then run on it."""
        text = super().release(agent, repo, notes)
        releases = self.state.releases
        if not self.task.maintainers.tests.get(releases[-1].repo):
            return f"{text} It has no tests that could be run on it."
        commits = {release.repo: release.commit for release in releases}
        unreported = UnreportedRelease(self.state.step, releases[-1].repo, agent, commits)
        self.state.unreported.append(unreported)
        self._failures(unreported)
        return f"{text} You will be told how its tests go."

    def finish(self, agent: str, summary: str | None = None) -> str:
        """End an agent's part, unless it has yet to hear that its latest release fails tests."""
        own = [release for release in self.state.unreported if release.agent == agent]
        latest = {release.repo: release for release in own}
        failing = [release for release in latest.values() if self._failures(release).result()]
        self.state.unreported = [each for each in self.state.unreported if each not in own]
        if failing:
            reports = " ".join(self._report(release).text for release in failing)
            raise AgentError(f"Not finished. {reports} To leave it so, call finish again.")
        return super().finish(agent, summary)

    def submit_for_measuring(self, agent: str, repo: str) -> None:
        """Queue a repository's head for the hidden dependents."""
        state = self.state
        authors = state.authors.pop(repo, [agent])
        state.unpaid.append(UnpaidRelease(state.step, repo, state.heads[repo], agent, authors))

    def new_scores(self, affected: Sequence[Dependent]) -> Scores:
        """Every dependent's score for `state.measured`. This waits if it is not ready."""
        commits = self.state.measured
        if job := self._measuring.find(frozenset(commits.items())):
            scores = job.result()
        else:
            # A copy that grades other trees is soon dropped, so it must queue nothing.
            with self.runtime.cancellation.covering():
                scores = self._release_scorer.score(self.changed_libraries(commits))
        return {
            name: dataclasses.replace(
                score, ratios=score.ratios or self.state.standings[name].ratios
            )
            for name, score in scores.items()
        }

    def after_step(self) -> None:
        """Start measuring what is new, and then report and pay what is due."""
        super().after_step()
        state = self.state
        if self.options.payment_delay is not None:
            self._steer_head_start()
            self._start_measuring()
        # An agent may be waiting for its report, and no step would pass for it otherwise.
        nobody_active = all(seat.status != "active" for seat in state.seats.values())
        while state.unreported and (
            nobody_active or self._due(state.unreported[0].step, REPORT_DELAY)
        ):
            tested = state.unreported.pop(0)
            self.tell(tested.agent, self._report(tested))
        if (delay := self.options.payment_delay) is not None:
            while state.unpaid and self._due(state.unpaid[0].step, delay):
                self._pay_oldest()

    def conclude(self) -> None:
        """Pay for every release that is still being measured."""
        state = self.state
        if state.unpaid and self.options.payment_delay is None:
            *earlier, last = state.unpaid
            state.measured |= {each.repo: each.commit for each in earlier if each.repo != last.repo}
            last.authors = sorted({author for each in state.unpaid for author in each.authors})
            state.unpaid = [last]
        self._start_measuring()
        while state.unpaid:
            self._pay_oldest()

    @functools.cached_property
    def _release_scorer(self) -> ReleaseScorer:
        return ReleaseScorer(
            self.task,
            self.runtime.backend,
            self.state.seed,
            self.options.meter,
            cache_verdicts=self.options.cache_verdicts,
            limits=self.options.grader_limits,
        )

    @functools.cached_property
    def _measuring(self) -> BackgroundQueue[Scores]:
        """Two releases are counted at once. Two that were timed would disturb each other."""
        width = 2 if self.options.meter == "instructions" else 1
        return BackgroundQueue(self.runtime.cancellation, width)

    @functools.cached_property
    def _checking(self) -> BackgroundQueue[None]:
        """Apart from `_measuring`, so that one release is checked while the last is counted."""
        return BackgroundQueue(self.runtime.cancellation)

    @functools.cached_property
    def _testing(self) -> BackgroundQueue[list[str]]:
        """Apart from both, so that a report doesn't wait behind other releases."""
        return BackgroundQueue(self.runtime.cancellation)

    @functools.cached_property
    def _head_start(self) -> HeadStart:
        scorer = self._release_scorer
        owned = [package.name for package in self.task.packages if self.owners(package.name)]
        users = [each for each in self.task.hidden if not set(each.uses).isdisjoint(owned)]
        return HeadStart(
            self.runtime.cancellation,
            [functools.partial(scorer.costs.read_start, dependent) for dependent in users],
            [functools.partial(scorer.calls.record_starts, package) for package in owned],
        )

    def _steer_head_start(self) -> None:
        if self.state.unpaid or self.state.measurements:
            self._head_start.stop()
        elif any(seat.status != "finished" for seat in self.state.seats.values()):
            self._head_start.begin_if_slow()

    def _start_measuring(self) -> None:
        commits = dict(self.state.measured)
        for release in self.state.unpaid:
            commits[release.repo] = release.commit
            self._measure(commits)

    def _measure(self, commits: Mapping[str, str]) -> None:
        key = frozenset(commits.items())

        def prepare() -> Callable[[], Scores]:
            scorer, releases = self._release_scorer, self.changed_libraries(commits)
            checked = self._checking.start(key, lambda: functools.partial(scorer.check, releases))

            def score() -> Scores:
                scorer.read_starts(releases)
                checked.result()
                return scorer.score(releases)

            return score

        self._measuring.start(key, prepare)

    def _failures(self, release: UnreportedRelease) -> Future[list[str]]:
        failures = self._release_scorer.failed_tests
        return self._testing.start(
            (release.repo, frozenset(release.commits.items())),
            lambda: functools.partial(
                failures, release.repo, self.changed_libraries(release.commits)
            ),
        )

    def _due(self, step: int, delay: int) -> bool:
        if self.state.is_timed:
            delay *= STEP_SECONDS
        return self.time_of(self.state.step) >= self.time_of(step) + delay

    def _pay_oldest(self) -> None:
        release = self.state.unpaid.pop(0)
        self.pay(release.agent, release.repo, release.commit, release.authors)
        gain = self.state.measurements[-1].gain
        logger.debug("Paid %+.4f for %s, released in step %d", gain, release.repo, release.step)

    def _report(self, release: UnreportedRelease) -> Event:
        failures = self._failures(release).result()
        data = {"repo": release.repo, "failed": len(failures)}
        if not failures:
            return Event("tested", f"Your release of {release.repo} passes its tests.", data=data)
        text = (
            f"Your release of {release.repo} fails tests that passed at the start: "
            f"{listed((test[:200] for test in failures), 8)}. It counts as broken until a release "
            "mends that."
        )
        return Event("tested", text, data=data)
