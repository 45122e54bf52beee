"""The deterministic UI Agent: it plays a criterion's script as a patient person would."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from teamgym.tasks.asuka.browser import BrokenPage, Browser
from teamgym.tasks.asuka.results import CriterionResult, OutcomeResult, failing
from teamgym.tasks.asuka.script import CHECKS, Step
from teamgym.tasks.asuka.task import AsukaTask, Criterion
from teamgym.tasks.asuka.values import draw
from teamgym.tasks.asuka.vocabulary import Query, Vocabulary

# Milliseconds of the page's time that a user gives it before calling something missing.
PATIENCE = (800, 2200)
MAX_STEPPER_CLICKS = 40
# "Cancel" comes last, since in "Keep it / Cancel booking" it is the way to go on.
_DECLINE = [
    ("no", 0),
    ("keep", 0),
    ("never mind", 0),
    ("not now", 0),
    ("go back", 0),
    ("cancel", 30),
]

_EXPECTED = {
    "see": "I was looking for {all}{where}",
    "no": "I didn't expect to see {any}{where}",
    "count": "I expected {0} to be listed {number} time(s){where}",
    "order": "I expected this order{where}: {listed}",
    "number": "I was looking for {1} next to {0}{where}",
    "field": "I was looking for a place to enter {all}{where}",
    "button": "I was looking for {all} to click{where}",
    "offers": "I was looking for a {0} choice that offers {rest}{where}",
    "holds": "I expected {0} to be {1}{where}",
    "error": "Nothing told me what was wrong",
    "fits": "I had to scroll sideways",
}


class StepFailed(Exception):
    """A user can't go on, and says what they were looking for."""


def play(browser: Browser, task: AsukaTask, criterion: Criterion, seed: str) -> CriterionResult:
    """Test one criterion on the app that `browser` has loaded, from clean storage."""
    key = f"{seed}/{task.name}/{criterion.id}"
    user = ScriptPlayer(browser, Vocabulary(task.manifest.words, draw(task.manifest.values, key)))
    findings: list[OutcomeResult] = []
    try:
        browser.open(zlib.crc32(key.encode()))
        for outcome in criterion.outcomes:
            troubles = list(user.follow(outcome.steps))
            findings.append(OutcomeResult(outcome.says, not troubles, " ".join(troubles[:1])))
    except StepFailed as error:
        rest = criterion.outcomes[len(findings) :]
        findings += [OutcomeResult(outcome.says, False, str(error)) for outcome in rest]
    except BrokenPage as error:
        return failing(criterion, f"The page {error}.")
    return CriterionResult(criterion.id, tuple(findings))


class ScriptPlayer:
    """One visit to the app."""

    def __init__(self, browser: Browser, vocabulary: Vocabulary) -> None:
        self.browser = browser
        self.words = vocabulary
        self.remembered: dict[tuple[str, ...], str | None] = {}
        self.prompted = False
        common = Vocabulary({}, {})
        self.common = {word: common.name(word) for word in ("close", "yes", "menu")}
        self.common["decline"] = {"phrases": _DECLINE}
        self.common |= {"more": common.name("increase"), "less": common.name("decrease")}

    def follow(self, steps: Sequence[Step]) -> Iterator[str]:
        """Take the steps, and yield a complaint for each check that fails."""
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            if step.verb in CHECKS:
                if not self.expect(step):
                    yield self.complaint(step)
            elif self.prompted and step.verb in ("fill", "submit"):
                # The app asked for these values in prompts, and they have been answered.
                self.prompted = step.verb == "fill"
            else:
                self.prompted = False
                self.do(step, following)

    def do(self, step: Step, following: Step | None = None) -> None:
        args = [self.words.text(arg) for arg in step.args]
        match step.verb:
            case "fill":
                self.fill(step)
            case "click":
                self.click(step, following)
            case "visit":
                self.visit(step.args[0], self.where(step))
            case "submit":
                token = step.args[0] if step.args else "submit"
                # A search box has its own button or none, never the page's "Filter".
                want = self.words.name(token) | {"near": token == "search"}
                if "click" in self.act("submit", want=want):
                    self.act("confirm", want=want)
            case "press":
                for key in args:
                    if "missing" in self.act("press", press=key):
                        raise StepFailed(f"I couldn't find a key called “{key}”.")
            case "tap":
                for tile in args[1:]:
                    if "missing" in self.act("tap", count=int(args[0]), index=int(tile) - 1):
                        raise StepFailed(f"I couldn't find a board of {args[0]} tiles.")
            case "wait":
                self.browser.wait(round(float(args[0]) * 1000))
            case "reload":
                self.browser.reload()
            case "resize":
                self.browser.resize(int(args[0]))
            case "remember":
                self.remembered[step.args] = self.appearance(step)

    def act(self, action: str, answers: Sequence[str] = (), **args: Any) -> dict[str, Any]:
        plan = self.browser.act(action, {"words": self.common, **args}, answers)
        self.prompted |= bool(answers) and self.browser.prompts > 0
        return plan

    def where(self, step: Step) -> Query:
        clauses = {"item": step.item, "region": step.region}
        return {key: self.words.sought(token) for key, token in clauses.items() if token}

    def place(self, step: Step) -> str:
        item = f" for {self.words.said(step.item)}" if step.item else ""
        return item + (f" under {self.words.said(step.region)}" if step.region else "")

    def answers(self, step: Step | None) -> list[str]:
        pairs = step.args if step and step.verb == "fill" else ()
        return [self.words.value(pair.partition("=")[2])["text"] for pair in pairs]

    def visit(self, token: str, where: Query, answers: Sequence[str] = ()) -> None:
        """Click a tab or an opener, if the app has one."""
        args = {"want": self.words.name(token), "where": where, "strict": True}
        if self.act("click", answers, **args).get("covered"):
            self.act("dismiss")
            self.act("click", answers, **args)

    def search(self, step: Step, attempt: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """Try `attempt`, and between tries do what a person does to bring a control into view."""
        where = self.where(step)
        remedies: list[Callable[[], object]] = []
        if step.via:
            remedies.append(lambda: self.visit(step.via or "", {}, self.answers(step)))
        if step.item:
            menu = self.common["menu"]
            remedies.append(lambda: self.act("hover", where=where))
            remedies.append(lambda: self.act("click", want=menu, where=where, strict=True))
        remedies.append(lambda: self.browser.wait(sum(PATIENCE)))
        plan = attempt()
        for remedy in remedies:
            if plan.get("covered"):
                self.act("dismiss")
                plan = attempt()
            if "missing" not in plan:
                break
            remedy()
            plan = {} if self.prompted else attempt()
        return plan

    def click(self, step: Step, following: Step | None) -> None:
        want, where = self.words.name(step.args[0]), self.where(step)
        answers = self.answers(following)
        plan = self.search(step, lambda: self.act("click", answers, want=want, where=where))
        edits = step.item if "edit" in want["texts"] else None
        if "missing" in plan and edits:
            plan = self.act("doubleClick", answers, where=where)
        if "missing" in plan:
            sought = self.words.said(step.args[0])
            raise StepFailed(f"I couldn't find anything like {sought} to click{self.place(step)}.")
        if "click" in plan:
            self.act("confirm", want=want)
            # Otherwise what follows would be typed into the form for a new item.
            if edits and answers and not self.editor_opens(where):
                raise StepFailed(f"I couldn't find a way to edit {self.words.said(edits)}.")

    def editor_opens(self, where: Query) -> bool:
        if self.prompted or self.browser.ask("editable", {"where": where}):
            return True
        self.browser.wait(sum(PATIENCE))
        return bool(self.browser.ask("editable", {"where": where}))

    def fill(self, step: Step) -> None:
        for index, pair in enumerate(step.args):
            token, _, text = pair.partition("=")
            if not self.enter(step, token, self.words.value(text), first=index == 0):
                sought = self.words.said(token)
                value = f" to “{self.words.value(text)['text']}”" if text else ""
                raise StepFailed(f"I couldn't find where to set {sought}{value}{self.place(step)}.")
            if self.prompted:
                return

    def enter(self, step: Step, token: str, value: Query, *, first: bool) -> bool:
        args: Query = {"want": self.words.name(token), "where": self.where(step), "first": first}
        plan = self.search(step, lambda: self.act("fill", value=value, **args))
        if plan.get("choose"):
            plan = self.act("choose", value=value)
        found = "missing" not in plan
        for _ in range(MAX_STEPPER_CLICKS):
            if not plan.get("again"):
                break
            plan = self.act("fill", value=value, **args)
        return found

    def appearance(self, step: Step) -> str | None:
        """How the page looks, or the item that `step` names, or its tile of a board."""
        self.act("rest")
        args: dict[str, Any] = {"where": {}}
        if len(step.args) == 2:
            count, tile = (int(self.words.text(arg)) for arg in step.args)
            args["tile"] = {"count": count, "index": tile - 1}
        elif step.args:
            args["where"] = self.where(step) | {"item": self.words.sought(step.args[0])}
        looks: str | None = self.browser.ask("appearance", args)
        return looks

    def expect(self, step: Step) -> bool:
        if self.holds(step):
            return True
        if step.via:
            self.visit(step.via, {})
            if self.holds(step):
                return True
        for pause in PATIENCE:
            self.browser.wait(pause)
            if self.holds(step):
                return True
        return False

    def holds(self, step: Step) -> bool:
        words = self.words
        args: dict[str, Any] = {"where": self.where(step), "alerts": self.browser.alerts}
        match step.verb, step.args:
            case "changed", _:
                before, now = self.remembered.get(step.args), self.appearance(step)
                return None not in (before, now) and (before != now) != step.negated
            case "field" | "button" | "disabled", tokens:
                args["wants"] = [words.name(token) for token in tokens]
            case "offers" | "holds", (token, *values):
                args |= {"wants": [words.name(token)], "values": list(map(words.value, values))}
            case "count", (token, count):
                args |= {"wants": [words.sought(token)], "count": int(words.text(count))}
            case "styled", (token, look):
                args |= {"wants": [words.sought(token)], "look": look}
            case "board", rows:
                marks = list(words.text("".join(rows)))
                args |= {"marks": marks, "count": len(marks)}
            case _, tokens:
                args["wants"] = [words.sought(token) for token in tokens]
        return bool(self.browser.ask("check", {"name": step.verb, "negated": step.negated, **args}))

    def complaint(self, step: Step) -> str:
        if step.negated or step.verb not in _EXPECTED:
            return ""
        said = [self.words.said(arg) for arg in step.args]
        sentence = _EXPECTED[step.verb].format(
            *said,
            all=" and ".join(said),
            any=" or ".join(said),
            listed=", ".join(said),
            rest=", ".join(said[1:]),
            number=said[-1].strip("“”") if said else "",
            where=self.place(step),
        )
        return sentence + "."
