"""The simulated user, who says nothing but what the task's records hold."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from teamgym.envs.icae.llm import Consultant
from teamgym.envs.icae.options import IcaeOptions
from teamgym.envs.icae.retrieval import Method, Retriever
from teamgym.tasks.icae.cases import Case
from teamgym.tasks.icae.knowledge import describe
from teamgym.tasks.icae.task import Task

MAX_POINTS = 3
MAX_QUESTION = 1000

# A question mark within a word or within backticks is part of an example.
_PART = re.compile(r"(?:`[^`\n]*`|[^?]|\?(?=\S))+\??")


@dataclass(frozen=True)
class Reply:
    text: str
    revealed: tuple[str, ...]


def reply(task: Task, options: IcaeOptions, question: str) -> Reply:
    if options.user != "llm":
        return retrieve(task, options.user, question)
    assert options.user_model
    model = Consultant(options.user_model, options.cache_verdicts)
    chosen = model.select(task.records, question, MAX_POINTS)
    text = model.word(chosen, question) if chosen else task.manifest.fallback
    return Reply(text, tuple(record.id for record in chosen))


def retrieve(task: Task, method: Method, question: str) -> Reply:
    """Answer each of the first three questions in the text with at most one record."""
    asked = [part.strip() for part in _PART.findall(question) if re.search(r"\w", part)]
    found = filter(None, map(_retriever(task, method).find, asked[:MAX_POINTS]))
    records = {record.id: record.answer for record in found}
    text = "\n\n".join(records.values()) or task.manifest.fallback
    if len(asked) > MAX_POINTS:
        text += f"\n\nI only took in your first {MAX_POINTS} questions."
    return Reply(text, tuple(records))


def corrections(failed: Sequence[Case], happened: Mapping[str, str]) -> str:
    """What the user says after trying the public cases."""
    if not failed:
        return "I tried my examples, and they all work. I have no corrections."
    lines = (f"- I expect that {describe(case)}, but {happened[case.id]}" for case in failed)
    return "\n".join(["I tried my examples. Please correct these:", *lines])


@functools.lru_cache(maxsize=64)
def _retriever(task: Task, method: Method) -> Retriever:
    return Retriever(task, method)
