"""Checks that a task's criteria tell a working app from a broken or a pretended one."""

import html
import re
from collections.abc import Iterator

from teamgym.tasks.asuka.browser import Browser
from teamgym.tasks.asuka.builder import BuildError
from teamgym.tasks.asuka.evaluation import BrowserSetup, Evaluator
from teamgym.tasks.asuka.task import AsukaTask
from teamgym.tasks.asuka.tester import play
from teamgym.tasks.catalogue import Check

# The seed of the first round of an episode with seed 0, which validation has the oracle play.
_SEED = "0/1"


def stuffed(task: AsukaTask) -> dict[str, bytes]:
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


def checks(task: AsukaTask, setup: BrowserSetup) -> Iterator[Check]:
    """Each marked feature, taken out of an app that otherwise runs, must fail its criterion."""
    strays = sorted(task.features() - {criterion.id for criterion in task.criteria})
    yield Check.unless("every mark names a criterion", strays)
    # The oracle's episode has left this round in the cache. Here it says which outcomes fail.
    found = Evaluator(setup, task, cached=True).evaluate(task.reference(), _SEED)
    troubles = [
        f"{verdict.criterion}: {finding.says} {finding.trouble}"
        for verdict in found.verdicts
        for finding in verdict.findings
        if not (finding.passed or verdict.blocked)
    ]
    yield Check("the reference passes", not troubles, found.problem or " ".join(troubles))
    with setup.browser() as browser:
        yield from _variant_checks(setup, browser, task)


def _variant_checks(setup: BrowserSetup, browser: Browser, task: AsukaTask) -> Iterator[Check]:
    features = task.features()
    for criterion in task.criteria:
        name = f"without its code, {criterion.id} fails"
        if criterion.id in features:
            try:
                browser.load(setup.build(task.reference(without=[criterion.id])))
            except BuildError as error:
                yield Check(name, False, str(error))
                continue
            verdict = play(browser, task, criterion, _SEED)
            crashed = list(browser.errors)
            if verdict.broken:
                crashed.append("the page broke")
            yield Check(name, not verdict.passed and not crashed, " ".join(crashed))
        elif criterion.kind == "functionality":
            yield Check(name, False, "The reference marks no code for it.")
