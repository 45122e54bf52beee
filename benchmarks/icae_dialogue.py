"""How well the user of `icae_v1` answers what a model asked in blind play.

Each line of `icae_questions/dialogues_*.tsv` is a task, the number of a message in its dialogue,
a label for each of the message's sentences with ` | ` between them, and the message. A
model-written label lists the records that answer the sentence, or is `-`. A record marked `~` bears
on it without answering it. The weights come from `dialogues_tuning.tsv` and from the single
questions that were written for `icae_v0`.
"""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from benchmarks.icae_tuning import command, softmax_fit
from teamgym.envs.icae.retrieval import Method
from teamgym.envs.icae.user import MAX_POINTS
from teamgym.envs.icae.v1.matching import matcher
from teamgym.envs.icae.v1.questions import questions, sentences
from teamgym.envs.icae.v1.user import understand
from teamgym.tasks.icae.v1.task import CATALOGUE, DrawnTask

LEAST_RIGHT, MOST_LEAKED = 0.9, 0.15
FOLDER = Path(__file__).with_name("icae_questions")
AMPLE_BUDGET = 100
DIALOGUE_WEIGHT = 3
"""In fitting, how many written questions one from blind play is worth."""
FURTHER_WEIGHT = 2
"""How much worse it is to leave out a further record than to add a needless one."""

load = functools.cache(CATALOGUE.load)


@dataclass(frozen=True)
class Label:
    needed: frozenset[str]
    related: frozenset[str]

    @classmethod
    def parse(cls, text: str) -> "Label":
        ids = [] if text.startswith("-") else text.split()
        needed = frozenset(id_ for id_ in ids if not id_.startswith("~"))
        return cls(needed, frozenset(id_[1:] for id_ in ids if id_.startswith("~")))


@dataclass(frozen=True)
class Message:
    task: DrawnTask
    number: int
    """Its place in its dialogue, from 1, or 0 for a question that stands alone."""
    labels: tuple[Label, ...]
    text: str


def read(name: str) -> list[Message]:
    messages = []
    for line in (FOLDER / f"{name}.tsv").read_text("utf-8").splitlines():
        task, *number, labels, text = line.split("\t")
        parsed = tuple(map(Label.parse, labels.split(" | ")))
        if len(parsed) == len(sentences(text)):
            messages.append(Message(load(task), int(number[0]) if number else 0, parsed, text))
        elif number:
            raise ValueError(f"{name}.tsv has not one label for each sentence of: {text}")
    return messages


def replay(
    messages: Sequence[Message], method: Method, *, remembers: bool
) -> Iterator[tuple[Label, set[str], set[str]]]:
    """For each sentence: its label, the records that it reveals, and those that it is referred to.

    Args:
        remembers: Whether the user knows what it has told earlier in the dialogue.
    """
    told: set[str] = set()
    before = ""
    for message in messages:
        if message.number <= 1:
            told, before = set(), ""
        responses = understand(message.task, method, message.text, before, told, AMPLE_BUDGET)
        for index, label in enumerate(message.labels):
            own = [each for each in responses if each.question.sentence == index]
            revealed = {id_ for response in own for id_ in response.tells}
            yield label, revealed, {id_ for response in own for id_ in response.has_told}
        before = message.text
        if remembers:
            told |= {id_ for response in responses for id_ in response.tells}


def accuracy(messages: Sequence[Message], method: Method, *, remembers: bool) -> bool:
    counts: Counter[str] = Counter()
    for label, revealed, referred in replay(messages, method, remembers=remembers):
        if label.needed:
            given = label.needed & (revealed | referred)
            full = len(given) >= min(len(label.needed), MAX_POINTS)
            counts["answerable"] += 1
            counts["right"] += full and revealed <= label.needed | label.related
            counts["some"] += bool(given)
        else:
            counts["unanswerable"] += 1
            counts["leaked"] += bool(revealed)

    def share(part: str, whole: str) -> str:
        return f"{counts[part] / counts[whole]:.1%} ({counts[part]}/{counts[whole]})"

    print(
        f"{method:<10}{'in its dialogue' if remembers else 'nothing told yet':<17}"
        f"fully right {share('right', 'answerable')}, at least partly {share('some', 'answerable')}"
        f"; reveals with none needed {share('leaked', 'unanswerable')}"
    )
    return (
        counts["right"] >= LEAST_RIGHT * counts["answerable"]
        and counts["leaked"] <= MOST_LEAKED * counts["unanswerable"]
    )


def measure(name: str) -> bool:
    messages = read(f"dialogues_{name}")
    met = {
        (method, remembers): accuracy(messages, method, remembers=remembers)
        for method in get_args(Method)
        for remembers in (True, False)
    }
    return met["embedding", True]


def fit(method: Method) -> None:
    asked, choices = [], []
    for message in read("dialogues_tuning") + read("tuning") + read("held_out"):
        found = matcher(message.task, method)
        ids = [record.id for record in found.records]
        for question in questions(message.text):
            label = message.labels[question.sentence]
            if label.needed <= set(ids) and not question.continues:
                rows = found.evidence(question.text)
                right = [*(id_ in label.needed for id_ in ids), not label.needed]
                choices.append((rows, right, DIALOGUE_WEIGHT if message.number else 1))
                asked.append((message, question, ids, rows))
    first = softmax_fit(choices)
    chosen = {(m, q.sentence, ids[(rows @ first).argmax()]) for m, q, ids, rows in asked}
    further = []
    for message, question, ids, rows in asked:
        label = message.labels[question.sentence]
        if message.number and label.needed and (rows @ first).max() > 0:
            evidence = matcher(message.task, method).further_evidence(question.text, rows @ first)
            for id_, row in zip(ids, evidence, strict=True):
                if (message, question.sentence, id_) not in chosen and id_ not in label.related:
                    wanted = id_ in label.needed
                    weight = FURTHER_WEIGHT if wanted else 1
                    further.append((row[None], [wanted, not wanted], weight))
    print(f'"{method}": Weights({first}, {softmax_fit(further)}),')


if __name__ == "__main__":
    command(__doc__, fit, measure)
