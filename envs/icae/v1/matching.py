"""Choosing the records that answer a question."""

import functools
import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamgym.encoder import Array
from teamgym.envs.icae.retrieval import Method
from teamgym.envs.icae.user import MAX_POINTS
from teamgym.envs.icae.v1.evidence import Evidence, Weights, weigh
from teamgym.envs.icae.v1.questions import Question, questions
from teamgym.schema import read_text
from teamgym.tasks.catalogue import Check
from teamgym.tasks.icae.v1.task import DrawnTask

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
"""Logistic regressions on the tuning questions: `python -m benchmarks.icae_dialogue --fit`."""

LEAST_FOR_BEST, LEAST_FOR_FURTHER = -1.5, -1.2
"""Even odds are 0. But denying a rule that exists misleads more than telling a nearby one."""
LEAST_FOR_TOLD = -2.5
"""Pointing back to a record that was told gives nothing away, so it takes less."""


@dataclass(frozen=True)
class Matcher:
    """Matches questions with one task's records."""

    evidence: Evidence
    best: Weights
    """For the evidence that picks the best record."""
    further: Weights
    """For the evidence that adds to it when a question is broad."""

    def find(self, question: Question, told: Collection[str] = ()) -> list[str]:
        """The ids of the records that answer `question`, best first.

        Args:
            told: The ids of those that the asker has heard.
        """
        ids, scores = [record.id for record in self.evidence.records], self.scores(question)
        best = int(scores.argmax())
        if scores[best] <= (LEAST_FOR_TOLD if ids[best] in told else LEAST_FOR_BEST):
            return []
        further = weigh(self.evidence.for_further(question, scores, self.best), self.further)
        others = [
            ids[n]
            for n in np.argsort(-further, kind="stable")
            if n != best and further[n] > (LEAST_FOR_TOLD if ids[n] in told else LEAST_FOR_FURTHER)
        ]
        return [ids[best], *others][:MAX_POINTS]

    def scores(self, question: Question) -> Array:
        """Each record's log odds of being the best."""
        scores = weigh(self.evidence.for_best(question), self.best)
        is_lost = question.leans and scores.max() <= LEAST_FOR_BEST
        if question.context and (question.continues or is_lost):
            joined = self.evidence.of_text(f"{question.context} {question.text}")
            return np.asarray((scores + weigh(joined, self.best)) / 2)
        return scores


@functools.lru_cache(maxsize=64)
def matcher(task: DrawnTask, method: Method) -> Matcher:
    """The task's matcher, which is kept since it holds the records' vectors."""
    weights = json.loads(read_text(WEIGHTS_FILE))[method]
    return Matcher(Evidence(task.manifest, method), weights["best"], weights["further"])


def check_triggers(task: DrawnTask) -> Check:
    """Check that each record can be reached by asking. Otherwise its cases would be unfair."""
    found = matcher(task, "embedding")
    lost = [
        record.id
        for record in found.evidence.records
        if not any(record.id in found.find(each) for each in questions(record.triggers[0]))
    ]
    return Check.unless("each record answers its first trigger", lost)
