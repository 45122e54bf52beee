"""Finding the records that answer a question. It never depends on the draw."""

import functools
import math
import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from teamgym.encoder import Array
from teamgym.envs.icae.retrieval import Method, Retriever, terms
from teamgym.envs.icae.user import MAX_POINTS
from teamgym.envs.icae.v1.questions import Question, questions
from teamgym.tasks.catalogue import Check
from teamgym.tasks.icae import knowledge
from teamgym.tasks.icae.knowledge import UserRecord
from teamgym.tasks.icae.v1.schema import DrawnManifest
from teamgym.tasks.icae.v1.task import DrawnTask
from teamgym.tasks.icae.v1.wishes import spoken_records


@dataclass(frozen=True)
class Weights:
    """What each column of evidence counts for. A record's sum is its log odds."""

    first: tuple[float, ...]
    """For `Matcher.evidence`, which picks the best record."""
    further: tuple[float, ...]
    """For `Matcher.further_evidence`, which adds to it when a question is broad."""


WEIGHTS: dict[Method, Weights] = {
    "embedding": Weights(
        (7.7, 4.2, 1.6, -7.8, 2.8, 2.7, -1.7, 0.0, -5.4), (0.9, -1.7, 9.1, 2.7, 0.4)
    ),
    "lexical": Weights(
        (2.0, 5.7, 1.0, -3.9, 3.6, 3.7, -1.9, 1.0, -5.2), (0.8, -2.5, 10.5, 2.7, 0.2)
    ),
}
"""From logistic regressions on the tuning questions: `python -m benchmarks.icae_dialogue --fit`."""

# Words such as `--name` and `snake_case`, which mean more whole than their pieces do.
_CODE_WORD = re.compile(r"[a-z]+(?:_[a-z]+)+|(?<!\w)[-@$]{1,2}[a-z]+|--|\b[A-Z]{2,}\b")
# Questions of these forms are mostly about one corner, which a nearby record may well leave open.
_NARROW = re.compile(r"(?i)\W*(?:is|are|does|do|can|may|must|should|what (?:if|happens|about))\b")
LEAST_SCORE = -0.7
"""Even odds are 0. But denying a rule that exists misleads more than telling a nearby one."""

_MOST_PIECES = 6
_SEVERAL = re.compile(r",|\b(?:and|or|including)\b")


class Matcher:
    """Matches questions with one task's records."""

    def __init__(self, task: DrawnTask, method: Method) -> None:
        manifest, self._method = task.manifest, method
        spoken = spoken_records(manifest, manifest.package_draw())
        self.records = [
            *(_without_cues(record, manifest) for record in spoken),
            knowledge.examples_record(()),
        ]
        self._retriever = Retriever(self.records, manifest.indifferent, method)
        self._asked_as = [
            [_words(text) for text in (*record.triggers, record.id.replace("-", " "))]
            for record in self.records
        ]
        self._known = [
            _words(" ".join([record.answer, *manifest.wordings(record.id)])).union(*asked_as)
            for record, asked_as in zip(self.records, self._asked_as, strict=True)
        ]
        self._counts = Counter(word for known in self._known for word in known)

    def find(self, question: Question) -> list[str]:
        """The ids of the records that answer `question`, best first."""
        weights = WEIGHTS[self._method]
        evidence = self.evidence(question.text)
        scores = evidence @ weights.first
        if question.context and (
            question.continues or (question.leans and scores.max() <= LEAST_SCORE)
        ):
            in_context = self.evidence(f"{question.context} {question.text}") @ weights.first
            scores = (scores + in_context) / 2
        best = int(scores.argmax())
        if scores[best] <= LEAST_SCORE:
            return []
        further = self.further_evidence(question.text, scores) @ weights.further
        # Records that share the nearest trigger are all what a broad question is after.
        nearest = evidence[:, 0]
        if nearest[best] > 0:
            further[np.isclose(nearest, nearest[best])] = np.inf
        others = [int(n) for n in np.argsort(-further, kind="stable") if n != best]
        chosen = [n for n in others[: MAX_POINTS - 1] if further[n] > 0]
        return [self.records[n].id for n in (best, *chosen)]

    def evidence(self, text: str) -> Array:
        """A row for each record.

        It has the four figures of `Retriever.evidence`, the share of the question's words that
        the record has under any draw, how often its triggers use them, whether the question is a
        narrow one, the log of its length, and a constant.
        """
        asked = _words(text)
        columns = (
            [self._share(asked & known, asked) for known in self._known],
            [self._use(asked, asked, triggers) for triggers in self._asked_as],
            [float(bool(_NARROW.match(text)))] * len(self.records),
            [math.log(1 + len(asked))] * len(self.records),
            [1.0] * len(self.records),
        )
        return np.hstack([self._retriever.evidence(text), np.array(columns, np.float32).T])

    def further_evidence(self, text: str, scores: Array) -> Array:
        """A row for each record, given the `scores` by which the best one was chosen.

        It has how far the record is behind the best, how much it covers of the words that the
        best leaves out, how often its triggers use those, how likely it is to be the best for one
        of several things that the question names, and a constant.
        """
        asked = _words(text)
        left = asked - self._known[int(scores.argmax())]
        columns = (
            scores - scores.max(),
            [self._share(left & known, asked) for known in self._known],
            [self._use(left, asked, triggers) for triggers in self._asked_as],
            self._best_for_a_piece(text),
            [1.0] * len(self.records),
        )
        return np.array(columns, np.float32).T

    def _best_for_a_piece(self, text: str) -> Array:
        pieces = [piece for piece in _SEVERAL.split(text) if _words(piece)][:_MOST_PIECES]
        if len(pieces) < 2:
            return np.zeros(len(self.records), np.float32)
        odds = np.exp([self.evidence(piece) @ WEIGHTS[self._method].first for piece in pieces])
        return np.asarray((odds / odds.sum(1, keepdims=True)).max(0), np.float32)

    def _share(self, some: set[str], asked: set[str]) -> float:
        """The part of a question that some of its words are, with rare words weighing more."""
        return self._weight(some) / (self._weight(asked) or 1)

    def _use(self, some: set[str], asked: set[str], triggers: list[set[str]]) -> float:
        return math.fsum(self._share(some & each, asked) for each in triggers) / len(triggers)

    def _weight(self, words: set[str]) -> float:
        total = len(self.records) + 1
        return math.fsum(math.log(total / (self._counts[word] + 0.5)) for word in words)


def _without_cues(record: UserRecord, manifest: DrawnManifest) -> UserRecord:
    """A sentence that hints at another record mustn't draw the questions about that one."""
    cues = [c.cue for c in manifest.constraints.values() if c.after == record.id and c.cue]
    sentences = re.split(r"(?<=\.) (?=[A-Z`])", record.answer)
    kept = [sentence for sentence in sentences if not any(cue in sentence for cue in cues)]
    return replace(record, answer=" ".join(kept))


def _words(text: str) -> set[str]:
    return terms(text) | set(_CODE_WORD.findall(text))


@functools.lru_cache(maxsize=64)
def matcher(task: DrawnTask, method: Method) -> Matcher:
    """The task's matcher, which is kept since it holds the records' vectors."""
    return Matcher(task, method)


def check_triggers(task: DrawnTask) -> Check:
    """Check that each record can be reached by asking. Otherwise its cases would be unfair."""
    found = matcher(task, "embedding")
    lost = [
        record.id
        for record in found.records
        if not any(record.id in found.find(each) for each in questions(record.triggers[0]))
    ]
    return Check.unless("each record answers its first trigger", lost)
