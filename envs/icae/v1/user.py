"""The simulated user of `icae_v1`, who follows a conversation and says only what it knows."""

import re
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from teamgym.envs.icae.retrieval import Method
from teamgym.envs.icae.state import AskedQuestion
from teamgym.envs.icae.user import NOT_A_QUESTION, UserReply, is_keyword_list
from teamgym.envs.icae.v1.matching import Matcher, matcher
from teamgym.envs.icae.v1.proposals import is_wanted
from teamgym.envs.icae.v1.questions import Question, questions
from teamgym.tasks.icae.v1.wishes import Wishes

_QUOTED_WIDTH = 60
# A real question may list its examples in brackets, or after "including".
_EXAMPLES = re.compile(r"(?i)\([^()]*\)|\b(?:including|such as|for example)\b.*")
_VERDICTS = {True: "Yes.", False: "No.", None: "Check that against my rule."}


@dataclass
class Response:
    """What the user has for one question, as the ids of records."""

    question: Question
    tells: list[str] = field(default_factory=list)
    has_told: list[str] = field(default_factory=list)
    has_no_room: list[str] = field(default_factory=list)
    is_wasted: bool = False
    """Whether the user has nothing new for it."""

    @property
    def cost(self) -> int:
        """How many of the budget's questions it spends."""
        return 1 if self.is_wasted else len(self.tells)


def understand(
    finder: Matcher, message: str, before: str, told: Collection[str], budget: int
) -> list[Response]:
    """Decide what to say to each question in `message`. A list of keywords has no question.

    Args:
        before: The last message of the same agent.
        told: The ids of the records that it has heard.
        budget: The most that the responses may cost together.
    """
    if is_keyword_list(_EXAMPLES.sub("", message)):
        return []
    asked = questions(message, "".join(each.text for each in questions(before)[-1:]))
    responses, matches = [], []
    for question in asked[:budget]:
        is_list = is_keyword_list(_EXAMPLES.sub("", question.text))
        ids = [] if is_list else finder.find(question, told)
        responses.append(Response(question, is_wasted=all(id_ in told for id_ in ids)))
        matches += [(rank, responses[-1], id_) for rank, id_ in enumerate(ids)]
    room = budget - sum(response.is_wasted for response in responses)
    telling: list[str] = []
    # Every question gets its best record before any gets a second.
    for _, response, id_ in sorted(matches, key=lambda match: match[0]):
        if id_ in told or id_ in telling:
            response.has_told.append(id_)
        elif len(telling) < room:
            telling.append(id_)
            response.tells.append(id_)
        else:
            response.has_no_room.append(id_)
    return responses


def reply(
    wishes: Wishes, method: Method, message: str, earlier: Sequence[AskedQuestion], budget: int
) -> UserReply:
    """Answer each part of `message`, at a cost of 1 to `budget` questions.

    `earlier` is the dialogue so far with the agent that asks.
    """
    answers = {record.id: record.answer for record in wishes.records}
    # By its text, so that a record counts as new once the user has changed its mind about it.
    places = {
        id_: f"in my answer to your message {number}"
        for number, exchange in enumerate(earlier, 1)
        for id_ in exchange.revealed
        if answers[id_] in exchange.reply
    }
    before = earlier[-1].question if earlier else ""
    responses = understand(matcher(wishes.task, method), message, before, places, budget)
    revealed = [id_ for response in responses for id_ in response.tells]
    places |= dict.fromkeys(revealed, "in this answer")
    paragraphs = []
    answered = {response.question.sentence for response in responses if response.tells}
    for response in responses:
        adds_nothing = not response.tells and set(response.has_told) <= set(revealed)
        is_free = not response.cost and not response.has_no_room
        if adds_nothing and is_free and response.question.sentence in answered:
            continue  # The rest of its sentence gets the same record.
        lines = [answers[id_] for id_ in response.tells]
        where = " and ".join(dict.fromkeys(places[id_] for id_ in response.has_told))
        if where and not response.tells:
            lines.append(
                f"My nearest rule is {where}. Where it doesn't settle "
                "this, use your own judgement, or ask me in other words."
            )
        elif any(id_ not in revealed for id_ in response.has_told):
            lines.append(f"There is more on that {where}.")
        if response.has_no_room:
            lines.append("I have more on that, but you have no question left for it.")
        if response.question.proposes and (heard := response.tells or response.has_told):
            verdict = is_wanted(wishes.task.manifest, wishes.draw, heard[0], response.question.text)
            lines[0] = f"{_VERDICTS[verdict]} {lines[0]}"
        lines = lines or [wishes.fallback]
        if len(responses) > 1:
            quoted = textwrap.shorten(response.question.text, _QUOTED_WIDTH, placeholder=" ...")
            lines.insert(0, f"> {quoted}")
        paragraphs.append("\n".join(lines))
    if responses and len(questions(message)) > len(responses):
        paragraphs.append(f"I only took in {len(responses)} of your questions.")
    cost = max(1, sum(response.cost for response in responses))
    return UserReply("\n\n".join(paragraphs) or NOT_A_QUESTION, tuple(revealed), cost)
