"""Finding the one record, if any, that answers a question."""

import functools
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import snowballstemmer  # type: ignore[import-untyped]

from teamgym import encoder
from teamgym.encoder import Array
from teamgym.schema import read_text
from teamgym.tasks.icae.knowledge import UserRecord

Method = Literal["embedding", "lexical"]

FUNCTION_WORDS = frozenset(
    """a about also an and any are as at be but by can could did do does for from get gets go goes
    had has have how i if in into is it its just like me my need no not of on one only or our please
    should so some tell than that the them then there these they this those to want was we were what
    when where which who why will with would you your""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class EvidenceWeights:
    """The weight of each column of `Retriever.evidence`, and the least sum that is a match."""

    nearest: float
    centre: float
    shared_words: float
    out_of_scope: float
    threshold: float


WEIGHTS: dict[Method, EvidenceWeights] = {
    "embedding": EvidenceWeights(5.5, 13.2, 9.0, -10.7, 5.2),
    "lexical": EvidenceWeights(4.7, 16.4, 8.6, -6.0, 4.0),
}
"""From a logistic regression on the tuning questions: `python -m benchmarks.icae_user --fit`."""


class Retriever:
    """Compares texts as sentence embeddings, or with `lexical` as TF-IDF vectors of word stems."""

    def __init__(
        self, records: Sequence[UserRecord], indifferent: Sequence[str], method: Method
    ) -> None:
        self._records, self._method = records, method
        texts = [_texts(record) for record in records]
        general = read_text(Path(__file__).with_name("out_of_scope.txt")).splitlines()[1:]
        self._terms = [terms(" ".join(group)) for group in texts]
        self._counts = Counter(term for known in self._terms for term in known)
        decoy_terms = terms(" ".join([*general, *indifferent]))
        self._vocabulary = {t: n for n, t in enumerate(sorted(decoy_terms | set(self._counts)))}
        self._vectors = [self._index(group) for group in texts]
        means = np.array([vectors.mean(0) for vectors in self._vectors])
        self._centres = means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-9)
        groups = filter(None, (general, indifferent))
        self._decoys = np.vstack([self._index(group) for group in groups])

    def find(self, question: str) -> UserRecord | None:
        """The record that best answers `question`, or None if none scores over the threshold."""
        w = WEIGHTS[self._method]
        scores = self.evidence(question) @ (w.nearest, w.centre, w.shared_words, w.out_of_scope)
        best = int(scores.argmax())
        return self._records[best] if scores[best] > w.threshold else None

    def evidence(self, question: str) -> Array:
        """Four figures for each record.

        They are the question's cosine with the record's nearest text and with the mean of its
        texts, the share of the question's words that the record has, and the question's cosine
        with the nearest one that is out of scope.
        """
        asked = terms(question)
        vector = encoder.embed(question) if self._method == "embedding" else self._tf_idf(question)
        total = math.fsum(map(self._rarity, asked)) or 1
        columns = (
            [(vectors @ vector).max() for vectors in self._vectors],
            self._centres @ vector,
            [math.fsum(map(self._rarity, asked & known)) / total for known in self._terms],
            [(self._decoys @ vector).max()] * len(self._records),
        )
        return np.array(columns, np.float32).T

    def _index(self, texts: Sequence[str]) -> Array:
        if self._method == "embedding":
            return encoder.embed_and_keep(texts)
        return np.array([self._tf_idf(text) for text in texts])

    def _rarity(self, term: str) -> float:
        return math.log((len(self._records) + 1) / (self._counts[term] + 0.5))

    def _tf_idf(self, text: str) -> Array:
        """A unit TF-IDF vector, less the words that no record has: those lower every cosine."""
        words = sorted(terms(text))
        length = math.hypot(*map(self._rarity, words))
        vector = np.zeros(len(self._vocabulary), np.float32)
        for term in self._vocabulary.keys() & words:
            vector[self._vocabulary[term]] = self._rarity(term) / length
        return vector


def _texts(record: UserRecord) -> list[str]:
    """The triggers, and the sentences of an answer that is prose."""
    if record.kind not in ("constraint", "phrase"):
        return list(record.triggers)
    return [*record.triggers, *re.split(r"(?<=\.)\s+(?=[A-Z`])", record.answer)]


def terms(text: str) -> set[str]:
    """Word stems, and symbols, since many rules are about a `#` or a `*`."""
    words = [word for word in re.findall(r"[a-z]+", text.lower()) if word not in FUNCTION_WORDS]
    return {*map(_stem, words), *re.findall(r"""[^\w\s?.,'"`]""", text)}


@functools.lru_cache(maxsize=1 << 14)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))
