"""One visit to an app: the browser, what has been done so far, and how to look for things."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from teamgym.tasks.asuka import meaning, narration
from teamgym.tasks.asuka.browser import Answer, Browser
from teamgym.tasks.asuka.results import NO_ITEM
from teamgym.tasks.asuka.script import Step
from teamgym.tasks.asuka.vocabulary import COMMON, Query, Vocabulary

Plan = dict[str, Any]
"""What an action of `page/` did: the input that it sent, or `missing` and what is there instead."""

PATIENCE = (800, 2200)
"""Milliseconds of the page's time that a user waits before calling something missing."""
_GUESS_COST = 35


class StepFailed(Exception):
    """The user can't go on. The message says what they were looking for.

    Attributes:
        control: Names what is missing, alike in every script of a task.
        saw: What the user saw instead.
    """

    def __init__(self, message: str, control: str = "", saw: str = "") -> None:
        super().__init__(message)
        self.control, self.saw = control, saw


class Session:
    """What the actions and checks of one script share.

    Args:
        browser: Has the app open.
        words: The meanings of the script's words.
        choices: For a control that is in doubt, which of its candidates to use. The first if none.
        guesses: Whether to try other views, and controls that aren't named as the script has it.
    """

    def __init__(
        self,
        browser: Browser,
        words: Vocabulary,
        choices: Mapping[str, int] | None = None,
        *,
        guesses: bool = True,
    ) -> None:
        self.browser, self.words, self.guesses = browser, words, guesses
        self.choices = choices or {}
        self.options: dict[str, int] = {}
        """How many candidates each control in doubt had, the latest used last."""
        self.deeds: list[str] = []
        """What has been done, in phrases such as "clicked “Add”"."""
        self.prompted = False
        """Whether the app has asked for the coming values in prompts, and been answered."""
        self.prevented = False
        """Whether the form would not even take a value of the latest attempt."""

    def act(
        self, action: str, answers: Sequence[Answer] = (), *, doubt: str = "", **args: object
    ) -> Plan:
        """Do an action of `page/`. `doubt` names its control, if there may be several to try."""
        common = {"words": COMMON, "items": self.words.items, "choice": self.choices.get(doubt, 0)}
        plan = self.browser.act(action, common | args, answers)
        if answers and self.browser.prompts:
            self.prompted = True
        self.note_doubt(doubt, plan)
        return plan

    def note_doubt(self, doubt: str, plan: Plan) -> None:
        """Remember how many candidates `plan` had for a control, if it had several."""
        if doubt and plan.get("options", 1) > 1:
            self.options[doubt] = max(self.options.pop(doubt, 0), plan["options"])

    def ask(self, question: str, **args: object) -> Any:
        """Put a question of `page/questions.js`."""
        return self.browser.ask(question, {"items": self.words.items, **args})

    def where(self, step: Step) -> Query:
        """The item and the region that `step` is confined to."""
        clauses = {"item": step.item, "region": step.region}
        return {key: self.words.sought(token) for key, token in clauses.items() if token}

    def note_click(self, plan: Plan, step: Step | None = None) -> None:
        """Add a click to the deeds, if `plan` made one."""
        name = narration.quoted(plan["name"]) if plan.get("name") else "an unlabelled control"
        place = narration.place(step, self.words) if step else ""
        if plan.get("disabled"):
            self.deeds.append(f"found {name}{place} disabled")
        elif "click" in plan:
            self.deeds.append(f"clicked {name}{place}")

    def failure(self, message: str, step: Step, control: str, shown: str) -> StepFailed:
        """The error for a step that found no control. `shown` is `field` or `button`."""
        evidence = self.ask("seen", name=shown, where=self.where(step))
        if evidence["part"] == "absent" and step.item:
            control = NO_ITEM
        saw = narration.seen(evidence, step, self.words)
        if control != NO_ITEM:
            saw = f"Then I saw no way to go on. {saw}"
        return StepFailed(message, control, saw)

    def widened(self, want: Query, names: Sequence[str], least: float) -> Query:
        """`want`, also answering to those of the page's `names` that mean the same."""
        rivals = [phrase for phrase, _ in want.get("rivals", ())]
        alike = meaning.matching(names, want["texts"], rivals, least)[:3]
        extra = [(name, _GUESS_COST + rank) for rank, name in enumerate(alike)]
        return want | {"phrases": [*want["phrases"], *extra]}

    def visit(self, token: str, where: Query, answers: Sequence[Answer] = ()) -> bool:
        """Click a tab or an opener, if the app has one. Returns whether it has."""
        args: Query = {"want": self.words.name(token), "where": where, "strict": True}
        plan = self.act("click", answers, doubt=f"visit {token}", **args)
        if plan.get("covered"):
            self.act("dismiss")
            plan = self.act("click", answers, doubt=f"visit {token}", **args)
        if plan.get("effect"):
            self.note_click(plan)
        return "missing" not in plan

    def in_other_views(self, found: Callable[[], bool]) -> bool:
        """Open each tab and folded section until `found` is true there. If it never is, go back."""
        if not self.guesses:
            return False
        start, moved = self.ask("views"), False
        for name in self._open_each(start["others"]):
            moved = moved or name not in start["folded"]
            # A timer's modes look like tabs too, but they bring no other headings or controls.
            differences = set(self.ask("views")["sketch"]) ^ set(start["sketch"])
            if (name in start["folded"] or len(differences) > 1) and found():
                self.deeds.append(f"opened {narration.quoted(name)}")
                return True
        if moved and start["home"]:
            self.act("view", name=start["home"])
        return False

    def _open_each(self, names: Sequence[str]) -> Iterator[str]:
        for name in names:
            plan = self.act("view", name=name)
            if plan.get("covered"):
                self.act("dismiss")
                plan = self.act("view", name=name)
            if plan.get("effect"):
                yield name

    def search(
        self, step: Step, attempt: Callable[[bool], Plan], answers: Sequence[Answer] = ()
    ) -> Plan:
        """Find a control, doing between tries what a person does to bring one into view.

        Args:
            step: The step that needs the control.
            attempt: Tries to use it. Its argument says whether to guess.
            answers: For any prompts that an opener brings up.
        """
        where, plan = self.where(step), attempt(False)

        def done(guess: bool = False) -> bool:
            nonlocal plan
            plan = {} if self.prompted else attempt(guess and self.guesses)
            if plan.get("covered") and not plan.get("formOpen"):
                self.act("dismiss")
                plan = attempt(guess and self.guesses)
            return "missing" not in plan

        def opened() -> bool:
            return bool(step.via and self.visit(step.via, {}, answers))

        if "missing" not in plan or (plan.get("covered") and done()):
            return plan
        if plan.get("formOpen") and done(guess=True):
            return plan
        if opened() and done():
            return plan
        if step.item and not plan.get("absent"):
            self.act("hover", where=where)
            if done():
                return plan
            menu = self.act("click", want=COMMON["menu"], where=where, strict=True)
            if "missing" not in menu and done():
                return plan
        self.browser.wait(sum(PATIENCE))
        if done() or self.in_other_views(lambda: done() or (opened() and done())):
            return plan
        if done(guess=True) or not (step.via and self.guesses):
            return plan
        self._guess_opener(step.via, answers)
        done(guess=True)
        return plan

    def _guess_opener(self, token: str, answers: Sequence[Answer]) -> None:
        want = self.words.name(token)
        names = self.ask("buttonNames")
        wider = self.widened(want, names, meaning.WORTH_A_TRY)
        if guessed := wider["phrases"][len(want["phrases"]) :]:
            only = want | {"phrases": guessed}
            self.note_click(self.act("click", answers, want=only, where={}, strict=True))
