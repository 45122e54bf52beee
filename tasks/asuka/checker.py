"""The checks of a script: first by the page's words, and failing that by their meaning."""

import collections
import itertools
import re
from typing import Any, NamedTuple

from teamgym.tasks.asuka import meaning, narration
from teamgym.tasks.asuka.script import Step
from teamgym.tasks.asuka.session import PATIENCE, Session

# What may be in another view of the app. A complaint or an absence is judged where the user is.
_ELSEWHERE = ("see", "number", "order", "count", "field", "button", "offers", "holds", "says")
_MOST_MESSAGE_CHARS = 160


class Judged(NamedTuple):
    """Whether a check holds, and a sentence on what the user saw."""

    holds: bool
    saw: str = ""


class Checker:
    """Makes the checks of one visit."""

    def __init__(self, session: Session) -> None:
        self.session, self.words = session, session.words
        self._looks: dict[tuple[str, ...], str | None] = {}
        self._old_lines: list[str] = []
        self._figures: dict[tuple[str | None, ...], tuple[Step, str]] = {}
        """For each figure, the last check of it that passed, and the text around it then."""

    def remember(self, step: Step) -> None:
        """Note how something looks, for `changed`, and what the page says, for `says`."""
        self._looks[step.args] = self._appearance(step)
        if not step.args:
            self._old_lines = self.session.ask("lines", where={}) or []

    def expect(self, step: Step) -> Judged:
        """Make a check. Before it fails, give the app time and look in its other views."""
        session, first = self.session, self.judge(step)
        latest = first

        def holds() -> bool:
            nonlocal latest
            latest = self.judge(step)
            return latest.holds

        if first.holds:
            return first
        if step.via and session.visit(step.via, {}):
            if holds():
                return latest
            first = latest
        for pause in PATIENCE:
            session.browser.wait(pause)
            if holds():
                return latest
        if step.verb in _ELSEWHERE and not step.negated and session.in_other_views(holds):
            return latest
        return first

    def judge(self, step: Step) -> Judged:
        """Make a check, or one of its alternatives, on the page as it stands."""
        first = self._judge_one(step)
        if first.holds and step.verb == "number" and not step.negated:
            first = Judged(self._has_moved(step), first.saw)
        if first.holds:
            return first
        others = map(self._judge_one, step.alternatives)
        return next((judged for judged in others if judged.holds), first)

    def _has_moved(self, step: Step) -> bool:
        """Whether a figure that should have changed has, and the page doesn't just print both."""
        key = (step.args[0], step.item, step.region)
        last, earlier = self._figures.get(key, (step, ""))
        label, figure = map(self.words.sought, step.args)
        where = self.session.where(step)
        reading = self.session.ask(
            "reading", where=where, label=label, want=figure, earlier=earlier
        )
        same = self.words.sought(last.args[1]) == figure
        if not (same or reading["fresh"]) and self._judge_one(last).holds:
            return False
        self._figures[key] = (step, reading["text"])
        return True

    def _judge_one(self, step: Step) -> Judged:
        session = self.session
        if step.verb == "changed":
            before, now = self._looks.get(step.args), self._appearance(step)
            if before is None or now is None:
                return Judged(False, "I didn't see it on the page.")
            saw = "It looked the same as before." if before == now else "It looked different."
            return Judged((before != now) != step.negated, saw)
        if step.verb == "error" and session.prevented:
            return Judged(not step.negated, "The form didn't let me choose that.")
        args = self._arguments(step)
        if step.verb == "says":
            return self._says(step, args)
        answer = session.ask("check", **args)
        holds = answer["holds"] or (not step.negated and self._by_meaning(step, args, answer))
        return Judged(holds, narration.seen(answer["seen"], step, self.words))

    def _arguments(self, step: Step) -> dict[str, Any]:
        words = self.words
        args: dict[str, Any] = {
            "name": step.verb,
            "negated": step.negated,
            "where": self.session.where(step),
            "alerts": self.session.browser.alerts,
        }
        match step.verb, step.args:
            case "field" | "button" | "disabled" | "focused", tokens:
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
        return args

    def _by_meaning(self, step: Step, args: dict[str, Any], answer: dict[str, Any]) -> bool:
        """Whether a check that failed on the script's words passes on the app's own."""
        if step.verb == "error":
            # Where nothing changed, any message but good news is a refusal.
            least = 0.3 if answer.get("changed") else 0
            messages = answer.get("messages", ())
            return bool(meaning.matching(messages, meaning.REFUSALS, meaning.ACCEPTANCES, least))
        if step.verb == "empty":
            messages = [text for text in answer.get("messages") or () if len(text.split()) > 2]
            return bool(meaning.matching(messages, meaning.EMPTINESS, (), 0.5))
        if step.verb == "number":
            return self._figure_by_meaning(step, args["wants"][1], answer)
        if not answer.get("names"):
            return False
        wants = [
            self.session.widened(want, answer["names"], meaning.SAME_NAME)
            if self.words.is_name(token) and not want["quoted"]
            else want
            for token, want in zip(step.args, args["wants"], strict=False)
        ]
        return bool(self.session.ask("check", **args | {"wants": wants})["holds"])

    def _figure_by_meaning(
        self, step: Step, figure: dict[str, Any], answer: dict[str, Any]
    ) -> bool:
        """Whether the right figure is there under another label, where the user asked for none."""
        label = self.words.name(step.args[0])
        if label["quoted"] or step.args[0] not in self.words.words:
            return False
        number, rivals = figure["number"], [phrase for phrase, _ in label["rivals"]]
        # Nothing but the right sum would give such a figure, whatever it is called.
        unmistakable = number % 1 != 0 or (abs(number) > 100 and number % 50 != 0)
        unmistakable = unmistakable and number not in self.words.values.values()
        others = [each.lower() for each in self.words.other_labels(step)]
        for found in answer.get("figures", ()):
            caption = found["caption"]
            if found["alone"] and not answer["labelled"]:
                return True
            if found["lone"] and meaning.means(
                caption, label["texts"], rivals, meaning.WORTH_A_TRY
            ):
                return True
            # An app often takes a label from the feedback that asked for the figure.
            asked_for = found["lone"] and meaning.is_taken_from(caption, self.words.sentences)
            if (unmistakable or asked_for) and caption.lower() not in others:
                return True
        return False

    def _says(self, step: Step, args: dict[str, Any]) -> Judged:
        session = self.session
        lines = session.ask("lines", where=args["where"])
        evidence = session.ask("seen", **args)
        if lines is None:
            return Judged(False, narration.seen(evidence, step, self.words))
        choices = self.words.choices(step.args[0])
        meant = [each for each in choices if not each.startswith("!")]
        opposite = [each[1:] for each in choices if each.startswith("!")]
        subjects = [self.words.text(arg) for arg in step.args[1:]]
        messages = [
            text
            for text in (*args["alerts"], *self._new_lines(lines, join=bool(subjects)))
            if len(text) <= _MOST_MESSAGE_CHARS
            and all(meaning.contains(text, subject) for subject in subjects)
        ]
        found = [x for x in messages if any(meaning.asserts(x, each, opposite) for each in meant)]
        if not found:
            # Made-up names would outweigh the words that carry the meaning.
            # A button's "Approve" is near to "approved", and says the opposite.
            prose = set(session.ask("lines", where=args["where"], prose=True))
            buttons = set(lines) - prose
            plain = {
                self.words.without_values(text): text
                for text in messages
                if text not in buttons
                and not any(meaning.contains(text, phrase) for phrase in (*meant, *opposite))
            }
            least = meaning.SURELY_SAID if step.negated else meaning.SAME_MESSAGE
            alike = meaning.matching(plain, meant, opposite, least)
            found = [plain[text] for text in alike]
        if found:
            evidence = {"part": "page", "text": found[0]}
        return Judged(bool(found) != step.negated, narration.seen(evidence, step, self.words))

    def _new_lines(self, lines: list[str], *, join: bool) -> list[str]:
        """The lines that weren't there at the last `remember`, whatever their figures."""
        old = collections.Counter(re.sub(r"\d+", "", text) for text in self._old_lines)
        new = [text for text in lines if re.sub(r"\d+", "", text) not in old]
        if join:
            # A badge such as "Winner" stands above or below the name.
            short = [
                f"{one} {other}"
                for one, other in itertools.pairwise(lines)
                if self._old_lines and (one in new or other in new)
                if len(f"{one} {other}".split()) <= 4
            ]
            new += short
        return new

    def _appearance(self, step: Step) -> str | None:
        """How the page looks, or the item that `step` names, or its tile of a board."""
        session = self.session
        args: dict[str, object] = {"where": {}}
        if len(step.args) == 2:
            count, tile = (int(self.words.text(arg)) for arg in step.args)
            args["tile"] = {"count": count, "index": tile - 1}
        elif step.args:
            args["where"] = session.where(step) | {"item": self.words.sought(step.args[0])}
        if step.args:
            session.act("rest")
        looks: str | None = session.ask("appearance", **args)
        return looks
