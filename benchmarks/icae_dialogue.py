"""How well the user of `icae_v1` answers what a model asked in blind play.

Each line of `icae_questions/dialogues_*.tsv` is a task, the number of a message in its dialogue, a
label and the message. The model-written label lists the records that answer it, or is `-`. A record
marked `~` bears on the message without answering it. The weights come from `dialogues_tuning.tsv`
and from the single questions that were written for `icae_v0`.
"""

import argparse
import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np

from teamgym.encoder import Array
from teamgym.envs.icae.retrieval import Method
from teamgym.envs.icae.user import MAX_POINTS
from teamgym.envs.icae.v1.matching import matcher
from teamgym.envs.icae.v1.questions import questions
from teamgym.envs.icae.v1.user import understand
from teamgym.tasks.icae.v1.task import CATALOGUE, DrawnTask

LEAST_RIGHT, MOST_LEAKED = 0.9, 0.15
FOLDER = Path(__file__).with_name("icae_questions")
DIALOGUE_WEIGHT = 3
"""In fitting, how many written questions one from blind play is worth."""
FURTHER_WEIGHT = 4
"""How much worse it is to leave out a further record than to add a needless one."""

load = functools.cache(CATALOGUE.load)


@dataclass(frozen=True)
class Message:
    task: DrawnTask
    number: int
    """Its place in its dialogue, from 1, or 0 for a question that stands alone."""
    needed: frozenset[str]
    related: frozenset[str]
    text: str


def read(name: str) -> list[Message]:
    messages = []
    for line in (FOLDER / f"{name}.tsv").read_text("utf-8").splitlines():
        task, *number, label, text = line.split("\t")
        ids = [] if label.startswith("-") else label.split()
        needed = frozenset(id_ for id_ in ids if not id_.startswith("~"))
        related = frozenset(id_[1:] for id_ in ids if id_.startswith("~"))
        messages.append(Message(load(task), int(number[0]) if number else 0, needed, related, text))
    return messages


def measure(messages: Sequence[Message], method: Method, *, remembers: bool) -> bool:
    """Print the figures for a user who hears each dialogue in order, or each message alone."""
    counts: Counter[str] = Counter()
    told: set[str] = set()
    before = ""
    for message in messages:
        if message.number <= 1:
            told, before = set(), ""
        responses = understand(message.task, method, message.text, before, told, budget=16)
        revealed = {id_ for response in responses for id_ in response.tells}
        if message.needed:
            # A reply that spends all its points on what is needed can do no better.
            full = message.needed <= told | revealed or len(revealed & message.needed) == MAX_POINTS
            counts["answerable"] += 1
            counts["full"] += full
            counts["exact"] += full and revealed <= message.needed | message.related
            counts["some"] += bool(message.needed & (told | revealed))
        else:
            counts["unanswerable"] += 1
            counts["leaked"] += bool(revealed)
        before = message.text
        if remembers:
            told |= revealed

    def share(part: str, whole: str) -> str:
        return f"{counts[part] / counts[whole]:.1%} ({counts[part]}/{counts[whole]})"

    print(
        f"{method:<10}{'in its dialogue' if remembers else 'alone':<16}"
        f"all it needs {share('full', 'answerable')}, and nothing else "
        f"{share('exact', 'answerable')}, some {share('some', 'answerable')}; "
        f"reveals with none needed {share('leaked', 'unanswerable')}"
    )
    return (
        counts["exact"] >= LEAST_RIGHT * counts["answerable"]
        and counts["leaked"] <= MOST_LEAKED * counts["unanswerable"]
    )


def softmax_fit(samples: Sequence[tuple[Array, Sequence[bool], float]]) -> Array:
    """Weights by Newton's method, with a small ridge.

    Each sample is a row for each option, which of those and then "none" are right, and a weight.
    """
    size, ridge = samples[0][0].shape[1], 0.05
    weights = np.zeros(size)
    padded = [(np.vstack([rows, np.zeros(size)]), *rest) for rows, *rest in samples]
    for _ in range(25):
        slope, curve = ridge * weights, ridge * np.eye(size)
        for rows, right, weight in padded:
            odds = np.exp(rows @ weights)
            chances, wanted = odds / odds.sum(), odds * right / (odds @ right)
            spread = rows - chances @ rows
            slope = slope - weight * wanted @ spread
            curve = curve + weight * spread.T * chances @ spread
        weights -= 0.5 * np.linalg.solve(curve, slope)
    return weights.round(1)


def fit(method: Method) -> None:
    parts = []
    for message in read("dialogues_tuning") + read("tuning") + read("held_out"):
        found = matcher(message.task, method)
        ids = [record.id for record in found.records]
        if message.needed <= set(ids):
            parts += [
                (message, ids, q.text, found.evidence(q.text)) for q in questions(message.text)
            ]
    first = softmax_fit(
        [
            (
                rows,
                [*(id_ in message.needed for id_ in ids), not message.needed],
                DIALOGUE_WEIGHT if message.number else 1,
            )
            for message, ids, _, rows in parts
        ]
    )
    chosen = {(message, ids[(rows @ first).argmax()]) for message, ids, _, rows in parts}
    further = []
    for message, ids, text, rows in parts:
        if message.number and (rows @ first).max() > 0:
            evidence = matcher(message.task, method).further_evidence(text, rows @ first)
            for id_, row in zip(ids, evidence, strict=True):
                if (message, id_) not in chosen and id_ not in message.related:
                    wanted = id_ in message.needed
                    further.append(
                        (row[None], [wanted, not wanted], FURTHER_WEIGHT if wanted else 1)
                    )
    print(f'"{method}": Weights({tuple(first.tolist())}, {tuple(softmax_fit(further).tolist())}),')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="print weights for matching.py")
    parser.add_argument("--set", choices=("tuning", "held_out"), default="held_out")
    arguments = parser.parse_args()
    if arguments.fit:
        for method in get_args(Method):
            fit(method)
        return
    messages = read(f"dialogues_{arguments.set}")
    met = {
        (method, remembers): measure(messages, method, remembers=remembers)
        for method in get_args(Method)
        for remembers in (True, False)
    }
    raise SystemExit(not met["embedding", True])


if __name__ == "__main__":
    main()
