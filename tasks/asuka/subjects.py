"""Finding the form that concerns one entry, for a `fill` with a `for` clause."""

from collections.abc import Sequence
from dataclasses import replace

from teamgym.tasks.asuka import meaning
from teamgym.tasks.asuka.browser import Answer
from teamgym.tasks.asuka.script import Step, pairs
from teamgym.tasks.asuka.session import Session
from teamgym.tasks.asuka.vocabulary import COMMON, Query


class SubjectForm:
    """The search for one such form.

    Args:
        session: The visit.
        step: A `fill` with a subject.
        answers: For an app that asks for the values in prompts.
    """

    def __init__(self, session: Session, step: Step, answers: Sequence[Answer]) -> None:
        self._session, self._answers, self._opener = session, answers, step.via
        self._in_row = replace(step, item=step.subject, via=None)
        self._anywhere = replace(step, via=None)
        self._row = session.where(self._in_row)
        self._found: Step | None = None

    def open(self) -> Step | None:
        """Bring the form into view. Returns the `fill` as it applies there, if there is a form."""
        session = self._session
        if session.ask("covered"):
            session.act("dismiss")
        ways = (self._in_view, lambda: session.in_other_views(self._in_view), self._in_details)
        any(way() for way in (*ways, self._by_guess))
        return self._found

    def _in_view(self) -> bool:
        if self._has_field(self._in_row, named=True):
            self._found = self._in_row
        elif self._opener and self._click_opener(self._row):
            self._opened()
        elif self._chosen() or (self._opener and self._click_opener({}) and self._chosen()):
            self._found = self._anywhere
        return self._found is not None

    def _in_details(self) -> bool:
        """Look in the entry's menu, and in whatever a click on the entry opens."""
        session = self._session
        menu = session.act("click", want=COMMON["menu"], where=self._row, strict=True)
        if not (menu.get("effect") or session.act("clickItem", where=self._row).get("effect")):
            return False
        if self._has_field(self._in_row, named=True):
            self._found = self._in_row
        elif self._has_field(self._anywhere, named=True):
            self._found = self._anywhere
        elif self._opener and (self._click_opener(self._row) or self._click_opener({})):
            self._opened()
        return self._found is not None

    def _by_guess(self) -> bool:
        """Try the entry's only field, its button of like meaning or without a name, its editor."""
        session = self._session
        if session.ask("covered"):
            session.act("dismiss")
        if self._has_field(self._in_row, named=False):
            self._found = self._in_row
        elif self._opener:
            names = session.ask("buttonNames", where=self._row)
            want = session.widened(session.words.name(self._opener), names, meaning.WORTH_A_TRY)
            doubt = f"visit {self._opener}"
            plan = session.act(
                "click", self._answers, doubt=doubt, want=want, where=self._row, guess=True
            )
            if "missing" in plan:
                plan = session.act("click", want=COMMON["edit"], where=self._row)
            if plan.get("effect"):
                session.note_click(plan, self._in_row)
                self._opened()
        return self._found is not None

    def _opened(self) -> None:
        """Note the form that a click has brought up, if it has."""
        session = self._session
        if self._has_field(self._in_row, named=False):
            self._found = self._in_row
        elif (
            session.prompted
            or self._has_field(self._anywhere, named=False)
            or session.ask("hasNewField", subject=self._row["item"])
        ):
            self._found = self._anywhere

    def _click_opener(self, where: Query) -> bool:
        assert self._opener
        args: Query = {
            "want": self._session.words.name(self._opener),
            "where": where,
            "strict": True,
        }
        # Another entry's button would open the form for that entry.
        plan = self._session.act(
            "click", self._answers, doubt=f"visit {self._opener}", shared=not where, **args
        )
        self._session.note_click(plan, self._in_row if where else None)
        return "click" in plan

    def _chosen(self) -> bool:
        """Choose the entry in a form that all entries share."""
        if not self._has_field(self._anywhere, named=False):
            return False
        if "missing" in self._session.act("chooseSubject", subject=self._row["item"]):
            return False
        self._session.deeds.append(f"chose {self._session.words.said(self._in_row.item or '')}")
        return True

    def _has_field(self, step: Step, *, named: bool) -> bool:
        session, words = self._session, self._session.words
        args = {"where": session.where(step), "subject": self._row["item"], "named": named}
        return any(
            session.ask("hasField", want=words.name(name), value=words.value(text), **args)
            for name, text, optional in pairs(step)
            if not optional
        )
