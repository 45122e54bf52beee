"""The simulated user of `icae_v1`, who follows a conversation and says only what it knows."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from teamgym.envs.icae.retrieval import Method
from teamgym.envs.icae.state import AskedQuestion
from teamgym.envs.icae.user import (
    MAX_POINTS,
    NOT_A_QUESTION,
    UserReply,
    is_keyword_list,
    is_sentence,
)
from teamgym.envs.icae.v1.matching import matcher
from teamgym.envs.icae.v1.questions import Question, questions
from teamgym.tasks.icae.v1.wishes import Wishes

MAX_QUESTIONS = 8
"""How many of a message's questions are taken in."""

_NEGATION = re.compile(r"(?i)\b(?:not|no|never|without|rather than|instead|or)\b|n't\b")
_QUOTED_WIDTH = 60
_TERSE_WORDS = 5


@dataclass(frozen=True)
class Point:
    """How the user takes one question."""

    question: Question
    kind: Literal["tells", "told", "no view", "no room"]
    record: str = ""
    """The id of the record that it tells, has told before, or has no room for."""


def reply(
    wishes: Wishes, method: Method, message: str, earlier: Sequence[AskedQuestion]
) -> UserReply:
    """Answer each part of `message`. `earlier` is the dialogue so far with the agent that asks."""
    if is_keyword_list(message):
        return UserReply(NOT_A_QUESTION, ())
    answers = {record.id: record.answer for record in wishes.records}
    # By its text, so that a record counts as new once the user has changed its mind about it.
    told = {
        id_: number
        for number, exchange in enumerate(earlier, 1)
        for id_ in exchange.revealed
        if answers[id_] in exchange.reply
    }
    points = understand(wishes, method, message, [each.question for each in earlier], set(told))
    revealed = [point.record for point in points if point.kind == "tells"]
    paragraphs = []
    for point in points:
        verdict = _confirmation(wishes, point)
        if point.kind == "tells":
            text = answers[point.record]
        elif point.kind == "no view":
            text = wishes.fallback
        elif point.kind == "no room":
            text = f"I can only take {MAX_POINTS} points at a time. Please ask me that again."
        elif point.record in revealed:
            text = "I have nothing to add to what I say above."
        else:
            text = f"I have nothing to add to my answer to your message {told[point.record]}."
        quoted = textwrap.shorten(point.question.text, _QUOTED_WIDTH, placeholder=" ...")
        paragraphs.append(f"> {quoted}\n{verdict}{text}" if len(points) > 1 else f"{verdict}{text}")
    if len(questions(message)) > MAX_QUESTIONS:
        paragraphs.append(f"I only took in your first {MAX_QUESTIONS} questions.")
    return UserReply("\n\n".join(paragraphs) or wishes.fallback, tuple(revealed))


def understand(
    wishes: Wishes, method: Method, message: str, earlier: Sequence[str], told: set[str]
) -> list[Point]:
    """Decide what to say to each question in `message`, given the agent's `earlier` messages."""
    before = questions(earlier[-1]) if earlier else []
    points: list[Point] = []
    telling: list[str] = []
    for question in questions(message, before[-1].text if before else "")[:MAX_QUESTIONS]:
        is_asked = is_sentence(question.text) or len(question.text.split()) <= _TERSE_WORDS
        found = matcher(wishes.task, method).find(question) if is_asked else []
        if not found:
            points.append(Point(question, "no view"))
        for id_ in found:
            if id_ in told or id_ in telling:
                points.append(Point(question, "told", id_))
            elif len(telling) < MAX_POINTS:
                telling.append(id_)
                points.append(Point(question, "tells", id_))
            else:
                points.append(Point(question, "no room", id_))
    return points


def _confirmation(wishes: Wishes, point: Point) -> str:
    return ""
