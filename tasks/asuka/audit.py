"""Checks that a task's criteria tell a working app from a broken or a pretended one."""

import html
import re
from collections.abc import Iterator

from teamgym.tasks.asuka.browser import Browser
from teamgym.tasks.asuka.task import Task
from teamgym.tasks.asuka.tester import play
from teamgym.tasks.asuka.verdicts import in_order, pass_rate

STUFFED_CEILING = 0.2


def stuffed(task: Task) -> dict[str, bytes]:
    """A page with no behaviour that prints every word of the task, and has a control for each."""
    steps = [step for each in task.criteria for outcome in each.outcomes for step in outcome.steps]
    named: dict[str, set[str]] = {"field": set(), "button": set(), "text": set()}
    for step in steps:
        for argument in filter(None, (*step.args, step.item, step.region, step.via)):
            token, _, value = argument.partition("=")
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


def reference_problems(browser: Browser, task: Task, seed: int) -> Iterator[str]:
    browser.load(task.reference())
    for criterion in task.criteria:
        for finding in play(browser, task, criterion, seed).findings:
            if not finding.passed:
                yield f"The reference fails {criterion.id!r}: {finding.says} {finding.trouble}"
        for error in browser.errors[:1]:
            yield f"The reference logs an error under {criterion.id!r}: {error}"


def variant_problems(browser: Browser, task: Task, seed: int) -> Iterator[str]:
    """Each marked feature, taken out of an app that otherwise runs, must fail its criterion."""
    features = task.features()
    for name in sorted(features - {criterion.id for criterion in task.criteria}):
        yield f"The reference marks {name!r}, which is not a criterion."
    for criterion in task.criteria:
        if criterion.id not in features:
            if criterion.kind == "functionality":
                yield f"The reference marks no code for {criterion.id!r}."
            continue
        browser.load(task.reference(without=[criterion.id]))
        if play(browser, task, criterion, seed).passed:
            yield f"{criterion.id!r} passes although its code was taken out."
        for error in browser.errors[:1]:
            yield f"Without {criterion.id!r} the reference doesn't run cleanly: {error}"


def stuffed_problems(browser: Browser, task: Task, seed: int) -> Iterator[str]:
    browser.load(stuffed(task))
    verdicts = in_order(task.criteria, lambda criterion: play(browser, task, criterion, seed))
    if (score := pass_rate(task.criteria, verdicts)) >= STUFFED_CEILING:
        passed = ", ".join(verdict.criterion for verdict in verdicts if verdict.passed)
        yield f"A static page of the task's words scores {score:.2f}. It passes {passed}."
