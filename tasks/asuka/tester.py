"""The deterministic tester, which plays a criterion's script on an app.

Where several controls could be meant, it uses the likeliest. If an outcome then fails, it starts
again from clean storage with another, as a person would, and keeps the best of its tries.
"""

import logging
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from teamgym.tasks.asuka import narration
from teamgym.tasks.asuka.browser import BrokenPage, Browser
from teamgym.tasks.asuka.checker import Checker
from teamgym.tasks.asuka.player import ScriptPlayer
from teamgym.tasks.asuka.results import CriterionResult, OutcomeResult, failing
from teamgym.tasks.asuka.script import CHECKS, Outcome, Step
from teamgym.tasks.asuka.session import Session, StepFailed
from teamgym.tasks.asuka.task import AsukaTask, Criterion
from teamgym.tasks.asuka.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

MAX_RETRIES = 3
_MOST_CANDIDATES = 3


class _Try(NamedTuple):
    result: CriterionResult
    choices: Mapping[str, int]
    others: list[Mapping[str, int]]
    """The choices to try next: each differs in one control that was used before the failure."""


def play(browser: Browser, task: AsukaTask, criterion: Criterion, seed: str) -> CriterionResult:
    """Test one criterion on the app that `browser` has loaded, with values drawn from `seed`."""
    return _best_try(browser, task, criterion, seed, len(criterion.outcomes))


def play_to_failure(
    browser: Browser, task: AsukaTask, criterion: Criterion, seed: str, first: int = 1
) -> CriterionResult:
    """Like `play`, but stop at the first failure from outcome number `first` on.

    The outcomes up to there get the verdicts that `play` gives them. Later ones may be left out.
    """
    return _best_try(browser, task, criterion, seed, first)


def values_key(task: AsukaTask, criterion: Criterion, seed: str) -> str:
    """What a criterion's values and its page's randomness are drawn from."""
    return f"{seed}/{task.name}/{criterion.id}"


def _best_try(
    browser: Browser, task: AsukaTask, criterion: Criterion, seed: str, stop_from: int
) -> CriterionResult:
    key = values_key(task, criterion, seed)
    words = Vocabulary.of(task, criterion, key)
    try:
        best = _play_once(browser, words, criterion, key, {}, stop_from)
    except BrokenPage as error:
        return failing(criterion, f"The page {error}.")
    tried = [best.choices]
    # On a page without code, one control does as little as another.
    for _ in range(MAX_RETRIES if best.others and browser.has_code() else 0):
        choices = next((each for each in best.others if each not in tried), None)
        if choices is None:
            break
        logger.debug("Trying %s of %s again with %s", criterion.id, task.name, choices)
        tried.append(choices)
        try:
            other = _play_once(browser, words, criterion, key, choices, stop_from, best.result)
        except BrokenPage:
            break
        if _progress(other.result) > _progress(best.result):
            best = other
    return best.result


def _progress(result: CriterionResult) -> int:
    """How many outcomes passed before the first that failed."""
    passed = [finding.passed for finding in result.findings]
    return passed.index(False) if False in passed else len(passed)


def _play_once(
    browser: Browser,
    words: Vocabulary,
    criterion: Criterion,
    key: str,
    choices: Mapping[str, int],
    stop_from: int,
    to_beat: CriterionResult | None = None,
) -> _Try:
    """Play the script from clean storage. Give up if it gets no further than `to_beat`."""
    browser.open(zlib.crc32(key.encode()))
    session = Session(browser, words, choices)
    player, checker = ScriptPlayer(session), Checker(session)
    findings: list[OutcomeResult] = []
    doubts: dict[str, int] | None = None
    stopped_at = ""
    try:
        for outcome in criterion.outcomes:
            findings.append(_follow(outcome, player, checker))
            if not findings[-1].passed and doubts is None:
                doubts = dict(session.options)
                if to_beat and len(findings) <= _progress(to_beat) + 1:
                    break
            if not findings[-1].passed and len(findings) >= stop_from:
                break
    except StepFailed as error:
        stopped_at, did = error.control, narration.did(session.deeds)
        rest = criterion.outcomes[len(findings) :]
        findings += [OutcomeResult(each.says, False, str(error), did, error.saw) for each in rest]
        if doubts is None:
            doubts = session.options
    others: list[Mapping[str, int]] = [
        {**choices, doubt: index}
        for doubt, count in reversed((doubts or {}).items())
        for index in range(1, min(count, _MOST_CANDIDATES))
    ]
    result = CriterionResult(criterion.id, tuple(findings), stopped_at=stopped_at)
    return _Try(result, choices, others)


def _follow(outcome: Outcome, player: ScriptPlayer, checker: Checker) -> OutcomeResult:
    """Take an outcome's steps. The first check that fails is the one that is reported."""
    session, steps = player.session, outcome.steps
    failure: OutcomeResult | None = None
    saw: list[str] = []
    for index, step in enumerate(steps):
        later = steps[index + 1 :]
        if step.verb in CHECKS:
            judged = checker.expect(step)
            saw.append(judged.saw)
            if not judged.holds and failure is None:
                trouble, did = narration.expected(step, session.words), narration.did(session.deeds)
                seen = f"{judged.saw} {narration.reckoned(step, session.words)}".strip()
                failure = OutcomeResult(outcome.says, False, trouble, did, seen)
        elif step.verb == "remember":
            checker.remember(step)
        elif session.prompted and step.verb in ("fill", "submit", "apply"):
            # The app asked for these values in prompts, and they have been answered.
            session.prompted = step.verb == "fill"
        elif not (session.prevented and step.verb == "submit"):
            session.prompted = False
            player.do(step, later[0] if later else None, wrong=_is_refused(later))
    did = narration.did(session.deeds)
    return failure or OutcomeResult(outcome.says, True, "", did, " ".join(dict.fromkeys(saw)))


def _is_refused(later: Sequence[Step]) -> bool:
    """Whether the steps after a `fill` expect that entry, and no later one, to be turned down."""
    for step in later:
        if step.verb == "fill":
            return False
        if step.verb in CHECKS:
            return not step.negated and any(x.verb == "error" for x in (step, *step.alternatives))
    return False
