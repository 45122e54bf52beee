"""What a word in a script stands for: the task's synonyms, common ones, and ways to print it."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from teamgym.tasks.asuka.script import NUMBER
from teamgym.tasks.asuka.values import Value, substitute

Query = dict[str, Any]

# Names that apps commonly give to the same control. The key is the word that scripts use.
THESAURUS = {
    "add": "create|new|save|submit|log|record|post|+|\N{HEAVY PLUS SIGN}|\N{FULLWIDTH PLUS SIGN}",
    "save": "update|apply|submit|confirm|done|ok|add|✓|✔",
    "submit": "send|save|confirm|done|finish|continue|ok",
    "delete": "remove|trash|discard|del|\N{MULTIPLICATION SIGN}|✕|✖|x|🗑|❌",
    "remove": "delete|trash|discard|\N{MULTIPLICATION SIGN}|✕|✖|x|🗑|❌",
    "edit": "rename|change|modify|update|✎|✏|🖉|📝",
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
    "done": "complete|finish|checkbox|toggle|✓|✔",
    "favorite": "favourite|star|like|bookmark|★|☆|♥|♡|❤|⭐",
    "undo": "take back|revert|↶|↩",
    "quantity": "qty|how many|number of|units",
    "email": "e-mail|mail",
    "phone": "telephone|mobile|tel",
    "menu": "more|actions|options|⋯|⋮|…|☰",
}
_NUMBER = re.compile(NUMBER)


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
        return [text, *named, f"{month}/{day}", f"{date:%m/%d}", f"{date:%d/%m}", f"{date:%d.%m}"]
    if match := re.fullmatch(r"(\d\d):(\d\d)", text):
        hour, minute = int(match[1]), match[2]
        spoken = f"{hour % 12 or 12}:{minute}"
        half = "AM" if hour < 12 else "PM"
        daily = [f"{spoken} {half}", f"0{spoken} {half}", spoken + half] if hour < 24 else []
        return [text, f"{hour}:{minute}", f"00:{text}", f"0:{text}", *daily]
    return [text]


@dataclass(frozen=True)
class Vocabulary:
    """Turns a script's words into what the page is searched for."""

    words: Mapping[str, str]
    values: Mapping[str, Value]

    def text(self, token: str) -> str:
        return substitute(token, self.values)

    def split(self, token: str) -> list[str]:
        return token.split("|")

    def choices(self, token: str) -> list[str]:
        listed = (
            each for part in token.split("|") for each in self.words.get(part, part).split("|")
        )
        return [self.text(each) for each in listed]

    def said(self, token: str) -> str:
        """The token as a user would quote it."""
        return f"“{self.choices(token)[0].lstrip('~')}”"

    def sought(self, token: str) -> Query:
        """Printed text, or a number in any format."""
        choices = self.choices(token)
        if len(choices) == 1 and _NUMBER.fullmatch(choices[0]):
            return {"number": float(choices[0].lstrip("~")), "rough": choices[0][0] == "~"}
        return {"texts": [form for choice in choices for form in _spellings(choice)]}

    def name(self, token: str) -> Query:
        """A control's name. Later synonyms, then common ones, count for a little less."""
        choices = self.choices(token)
        own = [(choice, min(2 * rank, 10)) for rank, choice in enumerate(choices)]
        common = [
            (synonym, 22 + min(rank, 6))
            for choice in choices
            if choice in THESAURUS
            for rank, synonym in enumerate(THESAURUS[choice].split("|"))
        ]
        return {"phrases": own + common, "texts": choices}

    def value(self, token: str) -> Query:
        """What goes into a field: text to type, an option to pick, or `on` or `off`."""
        choices = [self.text(each) for each in self.split(token)]
        forms = [form for choice in choices for form in _spellings(choice)]
        switch = {"on": token == "on"} if token in ("on", "off") else {}
        return {
            "text": choices[0],
            "numeric": bool(_NUMBER.fullmatch(choices[0])),
            "phrases": [(form, min(rank, 5)) for rank, form in enumerate(forms)],
            **switch,
        }


class LiteralVocabulary(Vocabulary):
    """For words that come from an agent or a model, in which no character is special."""

    def text(self, token: str) -> str:
        return token

    def split(self, token: str) -> list[str]:
        return [token]

    def choices(self, token: str) -> list[str]:
        return [token]
