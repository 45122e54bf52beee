"""The simulated user, who says nothing but what the task's records hold."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from teamgym.envs.icae.llm import ModelRole
from teamgym.envs.icae.retrieval import FUNCTION_WORDS, Method, Retriever
from teamgym.tasks.catalogue import Check
from teamgym.tasks.icae.cases import Scenario
from teamgym.tasks.icae.grader import CaseResults
from teamgym.tasks.icae.knowledge import UserRecord, describe
from teamgym.tasks.icae.task import IcaeTask

MAX_POINTS = 3
MAX_QUESTION = 1000
NOT_A_QUESTION = "That is a list of topics. Please ask me a question about one of them."

# A question ends at a question mark that ends a word, or before the next item of a list.
_BREAK = re.compile(r"(?<=\S\?)\s+|\n\s*(?:[-*]|\d+[.)])\s+")
_TERSE_WORDS, _LIST_ITEMS, _KEYWORD_RUN = 4, 5, 10


@dataclass(frozen=True)
class UserReply:
    """What the user says, and the ids of the records that it tells."""

    text: str
    revealed: tuple[str, ...]
    cost: int = 1
    """How many of the budget's questions it spends."""


def consult(
    model: ModelRole, records: Sequence[UserRecord], fallback: str, question: str, points: int
) -> UserReply:
    """The reply of a user that a model plays, who tells at most `points` records."""
    chosen = model.select(records, question, points)
    text = model.word(chosen, question) if chosen else fallback
    return UserReply(text, tuple(record.id for record in chosen))


def retrieve(task: IcaeTask, method: Method, question: str) -> UserReply:
    """Answer each of the first three questions in the text with at most one record.

    A list of keywords is no question. A few words by themselves, as in "Rounding mode?", are one.
    """
    if is_keyword_list(question):
        return UserReply(NOT_A_QUESTION, ())
    asked = [part for part in _BREAK.split(question) if is_sentence(part)] or [question]
    found = filter(None, map(_retriever(task, method).find, asked[:MAX_POINTS]))
    records = {record.id: record.answer for record in found}
    text = "\n\n".join(records.values()) or task.manifest.fallback
    if len(asked) > MAX_POINTS:
        text += f"\n\nI only took in your first {MAX_POINTS} questions."
    return UserReply(text, tuple(records))


def check_triggers(task: IcaeTask) -> Check:
    """Check that each record can be reached by asking. Otherwise its cases would be unfair."""
    lost = [
        record.id
        for record in task.records
        if record.id not in retrieve(task, "embedding", record.triggers[0]).revealed
    ]
    return Check.unless("each record answers its first trigger", lost)


def corrections(failed: Sequence[Scenario], results: CaseResults) -> str:
    """What the user says after trying the public cases."""
    if not failed:
        return "I tried my examples, and they all work. I have no corrections."
    lines = []
    for case in failed:
        expected = describe(case, results.wrong_at.get(case.id))
        lines.append(f"- I expect that {expected}, but {results.failures[case.id]}")
    return "\n".join(["I tried my examples. Please correct these:", *lines])


def is_keyword_list(message: str) -> bool:
    """Whether a message holds no sentence, and too many words to be one terse question."""
    if any(map(is_sentence, _BREAK.split(message))):
        return False
    return len(_words(message)) > _TERSE_WORDS or message.count(",") > 1


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]{2,}|\b[ai]\b", text.lower())


def _shape(text: str) -> str:
    """A letter for each word: `j` for a function word such as "the", and `w` for any other."""
    return "".join("j" if word in FUNCTION_WORDS else "w" for word in _words(text))


def is_sentence(text: str) -> bool:
    """Whether `text` reads as a sentence, rather than as a list or a run of keywords."""
    items = re.split(r"[,;|\n]|\b(?:and|or)\b", text.lower())
    short = sum(bool(re.fullmatch(r"[a-z]{3,}( [a-z]+)?", item.strip(" ?."))) for item in items)
    shapes = list(filter(None, map(_shape, items)))
    has_example = re.search(r"[^a-z\s,;?.]", text.lower())
    only_a_list = (
        not has_example and len(shapes) >= 3 and re.fullmatch("j*w( w)+", " ".join(shapes))
    )
    shape = _shape(text)
    if only_a_list or short >= _LIST_ITEMS or "w" * _KEYWORD_RUN in shape:
        return False
    return "j" in shape


@functools.lru_cache(maxsize=64)
def _retriever(task: IcaeTask, method: Method) -> Retriever:
    return Retriever(task.records, task.manifest.indifferent, method)
