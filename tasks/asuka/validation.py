"""Checks that a task's criteria tell a working app from a broken or a pretended one."""

import contextlib
import html
import re
from collections.abc import Iterator

from teamgym.tasks.asuka.browser import BrokenPage, Browser
from teamgym.tasks.asuka.builder import BuildError
from teamgym.tasks.asuka.checker import Checker
from teamgym.tasks.asuka.evaluation import BrowserSetup, Evaluator
from teamgym.tasks.asuka.results import pass_rate
from teamgym.tasks.asuka.session import Session
from teamgym.tasks.asuka.task import AsukaTask, Criterion
from teamgym.tasks.asuka.tester import play_to_failure, values_key
from teamgym.tasks.asuka.vocabulary import Vocabulary
from teamgym.tasks.catalogue import Check

# The seed of the first round of an episode with seed 0, which validation has the oracle play.
_SEED = "0/1"
_READING = ("see", "number", "order", "count", "exported")


def stuffed(task: AsukaTask) -> dict[str, bytes]:
    """A page with no behaviour that prints every word of the task, and has a control for each."""
    steps = [step for criterion in task.criteria for step in criterion.steps()]
    named: dict[str, set[str]] = {"field": set(), "button": set(), "text": set()}
    for step in steps:
        for argument in filter(None, (*step.args, step.item, step.region, step.via)):
            token, _, value = argument.replace("?=", "=").partition("=")
            word = html.escape(task.manifest.words.get(token, token).split("|")[0])
            kind = "button" if step.verb in ("click", "submit", "button", "visit") else "text"
            named["field" if step.verb in ("fill", "field") else kind].add(word)
            named["text"].add(html.escape(value))
    words = {
        kind: sorted(each for each in found if "{" not in each) for kind, found in named.items()
    }
    data = b"\n".join(task.starter().values()).decode(errors="replace")
    prose = "\n".join([task.requirements(), re.sub(r'["{}\[\]]', " ", data)])
    body = [
        f"<h1>{html.escape(task.name)}</h1>",
        *(f"<label>{word} <input></label>" for word in words["field"]),
        *(f"<button>{word}</button>" for word in words["button"]),
        *(f"<p>{line}</p>" for line in (*words["text"], *html.escape(prose).splitlines())),
    ]
    return {"index.html": "\n".join(["<!doctype html>", *body]).encode()}


def stuffed_check(task: AsukaTask, setup: BrowserSetup, most: float) -> Check:
    """The `stuffed` page must score at most `most` on the first round's criteria."""
    criteria = task.wanted(1)
    with setup.browser() as browser:
        browser.load(stuffed(task))
        browser.open(0)
        possible = [each for each in criteria if _has_the_text_for(browser, task, each)]
        results = [play_to_failure(browser, task, each, _SEED) for each in possible]
    score = pass_rate(criteria, results)
    passing = ", ".join(result.criterion for result in results if result.passed) or "nothing"
    detail = f"scored {score:.4g}, passing {passing}"
    return Check(f"stuffed scores from 0 to {most:g}", score <= most, detail)


def _has_the_text_for(browser: Browser, task: AsukaTask, criterion: Criterion) -> bool:
    """Whether the open page passes those of a criterion's checks that only read its text.

    No action changes the text of a page without code, so if not, the script needn't be played.
    """
    words = Vocabulary.of(task, criterion, values_key(task, criterion, _SEED))
    checker = Checker(Session(browser, words))
    steps = (step for outcome in criterion.outcomes for step in outcome.steps)
    return all(
        checker.judge(step).holds
        for step in steps
        if all(x.verb in _READING and not x.negated for x in (step, *step.alternatives))
    )


def checks(task: AsukaTask, setup: BrowserSetup, threshold: float) -> Iterator[Check]:
    """The reference must pass. Each mark, taken out of it, must fail its criterion or outcome."""
    names = {criterion.id for criterion in task.criteria}
    names |= {f"{c.id}.{n}" for c in task.criteria for n in range(1, len(c.outcomes) + 1)}
    yield Check.unless("every mark names a criterion", sorted(task.marks() - names))
    late = task.late_features()
    for number in (1, 2) if late else (1,):
        # The oracle's episode has left these rounds in the cache. Here they say what fails.
        evaluator = Evaluator(setup, task, threshold, cached=True, round_number=number)
        app = task.reference(late if number == 1 else ())
        found = evaluator.evaluate(app, f"0/{number}")
        troubles = [
            f"{verdict.criterion}: {finding.says} {finding.trouble} {finding.saw}"
            for verdict in found.verdicts
            for finding in verdict.findings
            if not (finding.passed or verdict.blocked)
        ]
        if troubles and not found.problem:
            troubles = _errors_on_opening(setup, app) or troubles
        name = "the reference passes" if number == 1 else "the reference passes after the change"
        yield Check(name, not troubles, found.problem or " ".join(troubles))
    with setup.browser() as browser:
        found_checks = [
            check for each in task.criteria for check in _mark_checks(setup, browser, task, each)
        ]
    yield from found_checks


def _errors_on_opening(setup: BrowserSetup, app: dict[str, bytes]) -> list[str]:
    """What the console says as the app opens, which explains more than the outcomes that fail."""
    with setup.browser() as browser, contextlib.suppress(BrokenPage):
        browser.load(setup.build(app))
        browser.open(0)
        return [f"As it opens, the console says: {error}" for error in browser.errors]
    return []


def _mark_checks(
    setup: BrowserSetup, browser: Browser, task: AsukaTask, criterion: Criterion
) -> Iterator[Check]:
    marks = sorted(name for name in task.marks() if name.partition(".")[0] == criterion.id)
    if criterion.id not in marks and (criterion.kind == "functionality" or criterion.late):
        name = f"without its code, {criterion.id} fails"
        yield Check(name, False, "The reference marks no code for it.")
    later = set() if criterion.late else task.late_features()
    for mark in marks:
        name, number = f"without its code, {mark} fails", mark.partition(".")[2]
        try:
            browser.load(setup.build(task.reference(without={mark, *later})))
        except BuildError as error:
            yield Check(name, False, str(error))
            continue
        verdict = play_to_failure(browser, task, criterion, _SEED, int(number or 1))
        crashed = list(browser.errors)
        if verdict.broken:
            crashed.append("the page broke")
        judged = verdict.findings[int(number) - 1 : int(number)] if number else verdict.findings
        failed = not all(finding.passed for finding in judged)
        yield Check(name, failed and not crashed, " ".join(crashed))
