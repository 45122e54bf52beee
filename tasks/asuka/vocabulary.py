"""What a word in a script stands for: the task's synonyms, common ones, and ways to print it."""

import datetime
import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from teamgym.tasks.asuka.script import NUMBER, Step, pairs
from teamgym.tasks.asuka.task import AsukaTask, Criterion
from teamgym.tasks.asuka.values import Value, draw, substitute

Query = dict[str, Any]
"""What the page is searched for, as the code in `page/` reads it."""

# Names that apps commonly give to the same control. The key is the word that scripts use.
THESAURUS = {
    "add": "create|new|save|submit|log|record|post|+|\N{HEAVY PLUS SIGN}|\N{FULLWIDTH PLUS SIGN}",
    "save": "update|apply|submit|confirm|done|ok|add|✓|✔",
    "submit": "send|save|confirm|done|finish|continue|ok",
    "delete": "remove|trash|bin|discard|del|\N{MULTIPLICATION SIGN}|✕|✖|x|🗑|❌",
    "remove": "delete|trash|bin|discard|\N{MULTIPLICATION SIGN}|✕|✖|x|🗑|❌",
    "edit": "rename|change|modify|update|pencil|pen|✐|🖊|✎|✏|🖉|📝",
    "cancel": "no|keep|discard|go back|back|never mind|not now|close|dismiss",
    "close": "cancel|dismiss|\N{MULTIPLICATION SIGN}|✕|✖|x|continue shopping|back|done|ok|got it",
    "yes": "confirm|ok|sure|delete|remove|continue|proceed|clear|reset|discard",
    "search": "find|filter|look up|🔍",
    "filter": "show|view|only",
    "sort": "order|arrange",
    "next": "continue|forward|proceed|→|\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}|»|▶|>",
    "previous": "prev|back|←|\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}|«|◀|<",
    "back": "previous|prev|return|←|\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
    "increase": "+|plus|increment|more|add one|\N{FULLWIDTH PLUS SIGN}|\N{HEAVY PLUS SIGN}",
    "decrease": "-|minus|decrement|less|fewer|reduce|remove one|\N{HEAVY MINUS SIGN}",
    "reset": "clear|restart|start over|start again|new game|play again|↺|↻",
    "clear": "reset|empty|remove all|delete all",
    "start": "begin|play|go|resume|▶",
    "pause": "stop|⏸",
    "done": "complete|finish|checkbox|toggle|check|✓|✔",
    "favorite": "favourite|star|like|bookmark|★|☆|♥|♡|❤|⭐",
    "undo": "take back|revert|↶|↩",
    "quantity": "qty|how many|number of|units",
    "email": "e-mail|mail",
    "phone": "telephone|mobile|tel",
    "menu": "more|actions|options|⋯|⋮|…|☰|•••|···|kebab|dots|ellipsis",
    "export": "download|backup|back up|save as|save to file|csv|json",
    "import": "upload|restore|load|open file|paste",
}
_NUMBER = re.compile(NUMBER)
_MADE_UP = re.compile(r"[A-Z]([aeiou][bfgklmnprtvz]){3}")


def _spellings(text: str) -> list[str]:
    """The ways in which an app may print a date or a time."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        try:
            date = datetime.date.fromisoformat(text)
        except ValueError:
            return [text]
        day, month = date.day, date.month
        named = [
            form
            for name in (f"{date:%b}", f"{date:%B}")
            for number in (day, f"{day:02}")
            for form in (f"{name} {number}", f"{number} {name}")
        ]
        ordinal = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}.get(day, "th")
        named += [f"{day}{ordinal} {date:%b}", f"{day}{ordinal} {date:%B}"]
        numeric = [f"{month}/{day}", f"{day}/{month}", f"{date:%m/%d}", f"{date:%d/%m}"]
        numeric.append(f"{date:%d.%m}")
        return [text, *named, *numeric]
    if match := re.fullmatch(r"(\d+)%", text):
        whole = match[1]
        return [text, f"{whole}.0%", f"{whole}.00%", f"{whole} %", f"{whole} percent"]
    if match := re.fullmatch(r"(\d\d):(\d\d)", text):
        hour, minute = int(match[1]), match[2]
        spoken = f"{hour % 12 or 12}:{minute}"
        half = "AM" if hour < 12 else "PM"
        daily = [f"{spoken} {half}", f"0{spoken} {half}", spoken + half] if hour < 24 else []
        if minute == "00" and 0 < hour < 24:
            daily += [f"{hour % 12 or 12} {half}", f"{hour % 12 or 12}{half}"]
        if 12 < hour < 24:
            daily += [f"{spoken} -", f"{spoken}-"]  # As in "2:30 - 3:00 PM".
        return [text, f"{hour}:{minute}", f"00:{text}", f"0:{text}", *daily]
    return [text]


def _kind(text: str) -> str:
    """Which type of field could hold `text`."""
    forms = {"number": NUMBER, "date": r"\d{4}-\d\d-\d\d", "time": r"\d\d:\d\d"}
    return next((kind for kind, form in forms.items() if re.fullmatch(form, text)), "text")


@dataclass(frozen=True)
class Vocabulary:
    """Turns a script's words into what the page is searched for.

    Attributes:
        words: The task's names for things, each with its synonyms.
        values: The values drawn for this visit.
        steps: Every step of the task, which shows what each word is used for.
        sentences: The criterion's sentences. A label that they quote is one the user asked for.
    """

    words: Mapping[str, str]
    values: Mapping[str, Value]
    steps: tuple[Step, ...] = ()
    sentences: str = ""

    @classmethod
    def of(cls, task: AsukaTask, criterion: Criterion, seed: str) -> Self:
        """The vocabulary for one criterion of `task`, with values drawn from `seed`."""
        steps = tuple(step for each in task.criteria for step in each.steps())
        sentences = " ".join([criterion.says, *(each.says for each in criterion.outcomes)])
        values = draw(task.manifest.values, seed, task.facts)
        return cls(task.manifest.words, values, steps, sentences)

    def text(self, token: str) -> str:
        """`token` with its values filled in."""
        return substitute(token, self.values)

    def split(self, token: str) -> list[str]:
        """The parts of `A|B`."""
        return token.split("|")

    def choices(self, token: str) -> list[str]:
        """Each text that `token` may stand for, likeliest first."""
        listed = (
            each for part in token.split("|") for each in self.words.get(part, part).split("|")
        )
        return [self.text(each) for each in listed]

    def said(self, token: str) -> str:
        """The token as a user would quote it."""
        return f"“{self.choices(token)[0].lstrip('~')}”"

    def is_name(self, token: str) -> bool:
        """Whether `token` describes a control. Otherwise it is data, which has no synonyms."""
        return all(choice.islower() or not choice.isascii() for choice in self.choices(token)[:1])

    def without_values(self, text: str) -> str:
        """`text` without the made-up words that were drawn."""
        for name, value in self.values.items():
            if isinstance(value, str) and _MADE_UP.fullmatch(value) and name not in self.words:
                text = text.replace(value, "")
        return text

    @functools.cached_property
    def items(self) -> list[Query]:
        """The entries that the task's scripts name, by which the page tells where one ends."""
        named = (step.item or step.subject for step in self.steps)
        return [
            self.sought(token) | {"entered": bool(_MADE_UP.fullmatch(self.text(token)))}
            for token in dict.fromkeys(filter(None, named))
        ]

    def other_labels(self, step: Step) -> list[str]:
        """The labels of the task's figures, but for the one that `step` checks."""
        tokens = {each.args[0] for each in self.steps if each.verb == "number"} - {step.args[0]}
        return sorted(self.choices(token)[0] for token in tokens)

    def other_fields(self, token: str) -> list[str]:
        """The names of the task's fields, but for those that `token` also goes by."""
        tokens = {pair.name for step in self.steps if step.verb == "fill" for pair in pairs(step)}
        names = {choice for each in tokens for choice in self.choices(each)}
        return sorted(names - set(self.choices(token)))

    def sought(self, token: str) -> Query:
        """Printed text, or a number in any format."""
        choices = self.choices(token)
        if len(choices) == 1 and _NUMBER.fullmatch(choices[0]):
            return {"number": float(choices[0].lstrip("~")), "rough": choices[0][0] == "~"}
        texts = [form for choice in choices for form in _spellings(choice)]
        return {"texts": texts, "madeUp": self._is_made_up(choices[0])}

    def name(self, token: str) -> Query:
        """A control's name. Later synonyms, then common ones, count for a little less."""
        choices = self.choices(token)
        own = [
            (form, min(2 * rank, 10))
            for rank, choice in enumerate(choices)
            for form in _spellings(choice)
        ]
        common = [
            (synonym, 22 + min(rank, 6))
            for choice in choices
            if choice in THESAURUS
            for rank, synonym in enumerate(THESAURUS[choice].split("|"))
        ]
        known = {phrase for phrase, _ in own + common}
        quotes = " | ".join(re.findall(r'["“]([^"”]+)["”]', self.sentences)).lower()
        return {
            "phrases": own + common,
            "texts": choices,
            "rivals": [(each, 0) for each in self._names if each not in known],
            "quoted": choices[0].lower() in quotes,
            "typed": token in self._typed,
            "submits": choices[0].lower() in self._submitting,
        }

    def value(self, token: str) -> Query:
        """What goes into a field: text to type, an option to pick, or `on` or `off`."""
        choices = [self.text(each) for each in self.split(token)]
        forms = [form for choice in choices for form in _spellings(choice)]
        switch = {"on": token == "on"} if token in ("on", "off") else {}
        return {
            "text": choices[0],
            "texts": choices,
            "kind": _kind(choices[0]),
            "numeric": bool(_NUMBER.fullmatch(choices[0])),
            # With several wordings given, the app may well have yet another.
            "choices": len(choices) > 1,
            "phrases": [(form, min(rank, 5)) for rank, form in enumerate(forms)],
            **switch,
        }

    def _is_made_up(self, text: str) -> bool:
        """Whether `text` is a word that was drawn for the tester to enter, in any case."""
        drawn = (each for each in self.values.values() if _MADE_UP.fullmatch(str(each)))
        return text.isalpha() and any(text.lower().startswith(str(x).lower()) for x in drawn)

    @functools.cached_property
    def _names(self) -> list[str]:
        """The first name of each control or figure that the task's scripts use, and common ones."""
        verbs = ("click", "submit", "number", "button", "field", "upload")
        tokens = [step.args[0] for step in self.steps if step.verb in verbs and step.args]
        tokens += [pair.name for step in self.steps if step.verb == "fill" for pair in pairs(step)]
        firsts = {self.words.get(token, token).split("|")[0] for token in tokens}
        firsts |= {"edit", "delete", "cancel", "search", "sort", "export", "import", "undo"}
        return sorted(each for each in firsts if each.islower() and "{" not in each)

    @functools.cached_property
    def _submitting(self) -> set[str]:
        """The first names of the buttons that send a form."""
        tokens = {step.args[0] for step in self.steps if step.verb == "submit" and step.args}
        return {self.choices(token)[0] for token in tokens - {"search"}}

    @functools.cached_property
    def _typed(self) -> set[str]:
        """The fields into which scripts type made-up words, and which none expects to be a list."""
        entries = [pair for step in self.steps if step.verb == "fill" for pair in pairs(step)]
        free = {pair.name for pair in entries if _MADE_UP.fullmatch(self.text(pair.value))}
        return free - {step.args[0] for step in self.steps if step.verb == "offers"}


class LiteralVocabulary(Vocabulary):
    """For words that come from an agent or a model, in which no character is special."""

    def text(self, token: str) -> str:
        """`token` itself."""
        return token

    def split(self, token: str) -> list[str]:
        """`token` in one piece."""
        return [token]

    def choices(self, token: str) -> list[str]:
        """`token` alone."""
        return [token]


_COMMON = Vocabulary({}, {})
COMMON: dict[str, Query] = {
    **{word: _COMMON.name(word) for word in ("close", "yes", "menu", "edit", "delete")},
    "more": _COMMON.name("increase"),
    "less": _COMMON.name("decrease"),
    "move": _COMMON.name("move|column|status|stage"),
    "proceed": _COMMON.name("import|confirm|merge|add|replace|ok|yes"),
    # "Cancel" counts for less, since in "Keep it / Cancel booking" it is the way to go on.
    "decline": {
        "phrases": [
            *((word, 0) for word in ("no", "keep", "never mind", "not now", "go back")),
            ("cancel", 30),
        ]
    },
}
"""The controls that the tester looks for of its own accord."""
