"""Putting a test into a user's words: what they did, what they saw, and what they expected."""

from collections.abc import Mapping, Sequence

from teamgym.tasks.asuka.script import Step
from teamgym.tasks.asuka.vocabulary import Vocabulary

_MOST_CHARS = 420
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
# For each part of the page that page/questions.js quotes: the sentence, and that for no text.
_SEEN = {
    "absent": ("", "I didn't see {subject} on the page."),
    "width": ("The page was {text} pixels wide.", ""),
    "file": ("The file that I got read “{text}”.", "I got no file."),
    "board": ("The board showed “{text}”.", "I saw no board of equal squares."),
    "field": ("The field read “{text}”.", ""),
    "fields": ("The fields{where} were “{text}”.", "I saw no fields{where}."),
    "buttons": ("The things to click{where} were “{text}”.", "I saw nothing to click{where}."),
    "item": ("The entry{where} read “{text}”.", "The entry{where} was blank."),
    "order": ("They stood in the order “{text}”.", ""),
    "region": ("What stood{where} was “{text}”.", "Nothing stood{where}."),
    "news": ("What was new on the page read “{text}”.", "Nothing new appeared on the page."),
    "page": ("The page showed “{text}”.", "The page was blank."),
}


def quoted(text: str) -> str:
    """`text` between quotation marks, on one line and cut to a readable length."""
    line = " / ".join(filter(None, text.splitlines()))
    return f"“{line[:80]}…”" if len(line) > 80 else f"“{line}”"


def duration(seconds: float) -> str:
    """A length of time, in days if it is a whole number of them."""
    days, rest = divmod(seconds, 86400)
    return f"{days:g} day(s)" if days and not rest else f"{seconds:g} seconds"


def place(step: Step, words: Vocabulary) -> str:
    """Where a step applies, as in ` for “Milk” under “Cart”`."""
    item = f" for {words.said(step.item)}" if step.item else ""
    region = f" under {words.said(step.region)}" if step.region else ""
    return item + region


def expected(step: Step, words: Vocabulary) -> str:
    """What a failed check was looking for, or "" if its outcome's sentence says it all."""
    if step.negated or step.verb not in _EXPECTED:
        return ""
    said = [words.said(arg) for arg in step.args]
    sentence = _EXPECTED[step.verb].format(
        *said,
        all=" and ".join(said),
        any=" or ".join(said),
        listed=", ".join(said),
        rest=", ".join(said[1:]),
        number=said[-1].strip("“”") if said else "",
        where=place(step, words),
    )
    return sentence + "."


def seen(evidence: Mapping[str, str], step: Step, words: Vocabulary) -> str:
    """A sentence on the part of the page that bears on `step`."""
    with_text, without = _SEEN[evidence["part"]]
    subject = step.item or step.region
    return (with_text if evidence["text"] else without).format(
        text=evidence["text"],
        where=place(step, words),
        subject=words.said(subject) if subject else "it",
    )


def reckoned(step: Step, words: Vocabulary) -> str:
    """The figures that the user had worked out for a check that failed, or "" if it has none."""
    if step.negated or step.verb not in ("see", "number"):
        return ""
    figures = (words.sought(arg).get("number") for arg in step.args)
    shown = [f"{round(figure, 2):.10g}" for figure in figures if figure is not None]
    return f"I had expected to read {' and '.join(shown)}." if shown else ""


def did(deeds: Sequence[str]) -> str:
    """A sentence on what the user has done since opening the app. A long story keeps its end."""
    kept: list[str] = []
    for deed in reversed(deeds):
        if kept and len(deed) + sum(map(len, kept)) > _MOST_CHARS:
            return f"After some earlier steps, I {'; '.join(kept)}."
        kept.insert(0, deed)
    return f"I {'; '.join(kept) or 'opened the app'}."
