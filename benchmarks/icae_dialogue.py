"""How well the user of `icae_v1` answers what a model asked in blind play.

Each line of `icae_questions/dialogues_*.tsv` is a task, the number of a message in its dialogue,
a label for each of the message's sentences with ` | ` between them, and the message. A
model-written label lists the records that answer the sentence, or is `-`. A record marked `~` bears
on it without answering it. The weights come from `dialogues_tuning.tsv` and from the single
questions that were written for `icae_v0`. Most of the former are also examples in their tasks, and
are left out of those while they are asked. With `--set tuning`, each task's questions are answered
with weights that were fitted without that task.
"""

import functools
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np

from benchmarks.icae_tuning import command, softmax_fit
from teamgym.encoder import Array
from teamgym.envs.icae.retrieval import Method
from teamgym.envs.icae.user import MAX_POINTS
from teamgym.envs.icae.v1.evidence import Evidence, Weights
from teamgym.envs.icae.v1.examples import Columns
from teamgym.envs.icae.v1.matching import LEAST_FOR_BEST, WEIGHTS_FILE, Matcher, matcher
from teamgym.envs.icae.v1.questions import Question, questions, sentences
from teamgym.envs.icae.v1.user import understand
from teamgym.tasks.icae.v1.task import CATALOGUE, DrawnTask

LEAST_RIGHT, MOST_LEAKED = 0.9, 0.15
FOLDER = Path(__file__).with_name("icae_questions")
AMPLE_BUDGET = 100
DIALOGUE_WEIGHT = 3
"""In fitting, how many written questions one from blind play is worth."""
FOLDS, SHARES, RUNNERS_UP = 4, 5, 8

load = functools.cache(CATALOGUE.load)
Matchers = Callable[["Message"], Matcher]
Sample = tuple[Columns, Sequence[bool], float]
"""Evidence on some records, which of those and then "none" are right, and how much it counts."""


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

    @property
    def share(self) -> int:
        """Tuning messages are also examples in their tasks, so a share is left out at a time."""
        return zlib.crc32(self.text.encode()) % SHARES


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
    messages: Sequence[Message], matchers: Matchers, *, remembers: bool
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
        responses = understand(matchers(message), message.text, before, told, AMPLE_BUDGET)
        for index, label in enumerate(message.labels):
            own = [each for each in responses if each.question.sentence == index]
            revealed = {id_ for response in own for id_ in response.tells}
            yield label, revealed, {id_ for response in own for id_ in response.has_told}
        before = message.text
        if remembers:
            told |= {id_ for response in responses for id_ in response.tells}


def accuracy(messages: Sequence[Message], matchers: Matchers, *, remembers: bool) -> bool:
    """Print the figures, and return whether they meet the aims."""
    counts: Counter[str] = Counter()
    for label, revealed, referred in replay(messages, matchers, remembers=remembers):
        if label.needed:
            given = label.needed & (revealed | referred)
            full = len(given) >= min(len(label.needed), MAX_POINTS)
            counts["answerable"] += 1
            counts["right"] += full and revealed <= label.needed | label.related
            counts["some"] += bool(given)
        else:
            counts["unanswerable"] += 1
            counts["leaked"] += bool(revealed)
            counts["referred"] += bool(referred and not revealed)

    def share(part: str, whole: str) -> str:
        return f"{counts[part] / counts[whole]:.1%} ({counts[part]}/{counts[whole]})"

    print(
        f"  {'in its dialogue' if remembers else 'nothing told yet':<17}"
        f"fully right {share('right', 'answerable')}, at least partly {share('some', 'answerable')}"
        f"; reveals with none needed {share('leaked', 'unanswerable')}"
        f", only points back {share('referred', 'unanswerable')}"
    )
    return (
        counts["right"] >= LEAST_RIGHT * counts["answerable"]
        and counts["leaked"] <= MOST_LEAKED * counts["unanswerable"]
    )


def measure(name: str) -> bool:
    messages, met = read(f"dialogues_{name}"), {}
    for method in get_args(Method):
        print(method)
        matchers = cross_validated(method) if name == "tuning" else shipped(method)
        for remembers in (True, False):
            met[method, remembers] = accuracy(messages, matchers, remembers=remembers)
    return met["embedding", True]


def shipped(method: Method) -> Matchers:
    return lambda message: matcher(message.task, method)


def cross_validated(method: Method) -> Matchers:
    """For each task, a matcher whose weights owe nothing to that task's questions."""
    folds = {load(name): n % FOLDS for n, name in enumerate(CATALOGUE.names())}
    messages = tuning_messages()
    weights = [
        fitted([message for message in messages if folds[message.task] != fold], method)
        for fold in range(FOLDS)
    ]
    return lambda m: Matcher(evidence(m.task, method, m.share), *weights[folds[m.task]])


@functools.cache
def tuning_messages() -> list[Message]:
    return read("dialogues_tuning") + read("tuning") + read("held_out")


@functools.cache
def evidence(task: DrawnTask, method: Method, share: int) -> Evidence:
    """The evidence without the examples that come from one share of the tuning messages."""
    own = (m for m in tuning_messages() if m.task is task and m.share == share)
    return Evidence(task.manifest, method, {text for m in own for text in sentences(m.text)})


@functools.cache
def for_best(message: Message, method: Method, question: Question) -> Columns:
    return evidence(message.task, method, message.share).for_best(question)


def fitted(messages: Sequence[Message], method: Method) -> tuple[Weights, Weights]:
    """The weights for the best record, and those for further ones."""
    samples: list[Sample] = []
    for message in messages:
        ids = [record.id for record in evidence(message.task, method, message.share).records]
        for question in questions(message.text):
            needed = message.labels[question.sentence].needed
            if needed <= set(ids) and not question.continues:
                right = [*(id_ in needed for id_ in ids), not needed]
                weight = DIALOGUE_WEIGHT if message.number else 1
                samples.append((for_best(message, method, question), right, weight))
    best = regression(samples)
    further = [
        sample
        for message in messages
        if message.number
        for sample in further_samples(
            message, Matcher(evidence(message.task, method, message.share), best, {})
        )
    ]
    return best, regression(further)


def further_samples(message: Message, finder: Matcher) -> Iterator[Sample]:
    """The records just behind the best, each as needed or not. A `~` one is neither."""
    ids = [record.id for record in finder.evidence.records]
    scored = [(question, finder.scores(question)) for question in questions(message.text)]
    chosen = {(question.sentence, ids[scores.argmax()]) for question, scores in scored}
    for question, scores in scored:
        label = message.labels[question.sentence]
        if not label.needed or scores.max() <= LEAST_FOR_BEST:
            continue
        columns = finder.evidence.for_further(question, scores, finder.best)
        for n in np.argsort(-scores)[:RUNNERS_UP]:
            if (question.sentence, ids[n]) not in chosen and ids[n] not in label.related:
                wanted = ids[n] in label.needed
                yield {name: each[[n]] for name, each in columns.items()}, [wanted, not wanted], 1


def regression(samples: Sequence[Sample]) -> Weights:
    names = sorted({name for columns, _, _ in samples for name in columns})

    def rows(columns: Columns) -> Array:
        absent = np.zeros_like(columns["constant"])
        return np.array([columns.get(name, absent) for name in names]).T

    weights = softmax_fit([(rows(columns), right, weight) for columns, right, weight in samples])
    return dict(zip(names, weights, strict=True))


def fit(method: Method) -> None:
    best, further = fitted(tuning_messages(), method)
    weights = json.loads(WEIGHTS_FILE.read_text("utf-8"))
    weights[method] = {"best": best, "further": further}
    WEIGHTS_FILE.write_text(f"{json.dumps(weights, indent=2)}\n", "utf-8")
    print(f"Wrote the weights of {method} to {WEIGHTS_FILE}.")


if __name__ == "__main__":
    command(__doc__, fit, measure)
