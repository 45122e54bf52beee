"""The simulated user, who says nothing but what the task's records hold."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from teamgym.envs.icae.llm import Consultant
from teamgym.envs.icae.options import IcaeOptions
from teamgym.envs.icae.retrieval import FUNCTION_WORDS, Method, Retriever
from teamgym.tasks.catalogue import Check
from teamgym.tasks.icae.cases import Case
from teamgym.tasks.icae.knowledge import describe
from teamgym.tasks.icae.task import Task

MAX_POINTS = 3
MAX_QUESTION = 1000

# A question ends at a question mark that ends a word, or before the next item of a list.
_BREAK = re.compile(r"(?<=\S\?)\s+|\n\s*(?:[-*]|\d+[.)])\s+")
_TERSE_WORDS = 4
_LEAST_FUNCTION_WORDS = 0.12


@dataclass(frozen=True)
class Reply:
    text: str
    revealed: tuple[str, ...]


def reply(task: Task, options: IcaeOptions, question: str) -> Reply:
    player = options.model_for("user")
    if player is None:
        return retrieve(task, options.user, question)
    model = Consultant(player, options.cache_verdicts)
    chosen = model.select(task.records, question, MAX_POINTS)
    text = model.word(chosen, question) if chosen else task.manifest.fallback
    return Reply(text, tuple(record.id for record in chosen))


def retrieve(task: Task, method: Method, question: str) -> Reply:
    """Answer each of the first three questions in the text with at most one record.

    A list of keywords is no question. A few words by themselves, as in "Rounding mode?", are one.
    """
    asked = [part for part in _BREAK.split(question) if _is_sentence(part)]
    if not asked and len(_words(question)) <= _TERSE_WORDS:
        asked = [question]
    found = filter(None, map(_retriever(task, method).find, asked[:MAX_POINTS]))
    records = {record.id: record.answer for record in found}
    text = "\n\n".join(records.values()) or task.manifest.fallback
    if len(asked) > MAX_POINTS:
        text += f"\n\nI only took in your first {MAX_POINTS} questions."
    return Reply(text, tuple(records))


def check_triggers(task: Task) -> Check:
    """A record that no question reaches would make its cases unfair."""
    lost = [
        record.id
        for record in task.records
        if record.id not in retrieve(task, "embedding", record.triggers[0]).revealed
    ]
    return Check("each record answers its first trigger", not lost, ", ".join(lost))


def corrections(failed: Sequence[Case], happened: Mapping[str, str]) -> str:
    """What the user says after trying the public cases."""
    if not failed:
        return "I tried my examples, and they all work. I have no corrections."
    lines = (f"- I expect that {describe(case)}, but {happened[case.id]}" for case in failed)
    return "\n".join(["I tried my examples. Please correct these:", *lines])


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]{2,}", text.lower())


def _is_sentence(text: str) -> bool:
    words = _words(text)
    joining = sum(word in FUNCTION_WORDS for word in words)
    return joining > 0 and joining >= _LEAST_FUNCTION_WORDS * len(words)


@functools.lru_cache(maxsize=64)
def _retriever(task: Task, method: Method) -> Retriever:
    return Retriever(task, method)
