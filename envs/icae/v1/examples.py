"""A task's example questions, and how near a new question is to each."""

import functools
import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from teamgym import encoder
from teamgym.encoder import Array
from teamgym.envs.icae.retrieval import Method, terms
from teamgym.schema import read_text

Columns = dict[str, Array]
"""Named figures, each with a value for every record."""

# Words such as `--name` and `snake_case`, which mean more whole than their pieces do.
_CODE_WORD = re.compile(r"[a-z]+(?:_[a-z]+)+|(?<!\w)[-@$]{1,2}[a-z]+|--|\b[A-Z]{2,}\b")
_OFF_TOPIC = Path(__file__).parents[1] / "out_of_scope.txt"
_NEAREST_FEW = 3
_VOTE_SCALES = {"vote": 0.1, "close_vote": 0.05}
"""An example's vote falls by a factor of e when its cosine falls by this much."""


def words(text: str) -> set[str]:
    """The stems, symbols and code words of a text."""
    return terms(text) | set(_CODE_WORD.findall(text))


class Examples:
    """Texts that each belong to some of the records, or to none.

    They are compared with a question by their `words`, as TF-IDF vectors, and with the method
    `embedding` also by their `meaning`.

    Args:
        by_record: The texts of each record. A broad question is among those of several.
        unanswered: Questions that no record answers.
        left_out: Texts to do without.
    """

    def __init__(
        self,
        by_record: Sequence[Sequence[str]],
        unanswered: Sequence[str],
        method: Method,
        left_out: Collection[str] = (),
    ) -> None:
        off_topic = read_text(_OFF_TOPIC).splitlines()[1:]
        answered = list(dict.fromkeys(text for texts in by_record for text in texts))
        own = [*answered, *unanswered]
        kept = [place for place, text in enumerate(own) if text not in left_out]
        texts = [*(own[place] for place in kept), *off_topic]
        self._owners = np.array([[text in each for each in by_record] for text in texts])
        self._unowned = ~self._owners.any(1)
        self._counts = Counter(word for text in texts for word in sorted(words(text)))
        self._places = {word: place for place, word in enumerate(self._counts)}
        self._vectors = {"words": np.array([self._tf_idf(text) for text in texts])}
        if method == "embedding":
            self._vectors["meaning"] = np.vstack(
                [encoder.embed_and_keep(own)[kept], encoder.embed_and_keep(off_topic)]
            )
        self._centres = {
            view: _unit(self._owners.T.astype(np.float32) @ vectors)
            for view, vectors in self._vectors.items()
        }

    def columns(self, text: str) -> Columns:
        """How near `text` is to each record's examples, and to those of no record."""
        found = {}
        for view, vector in self._as_vectors(text).items():
            cosines = self._vectors[view] @ vector
            ranked = np.sort(np.where(self._owners, cosines[:, None], 0), axis=0)
            found[f"{view}_nearest"] = ranked[-1]
            found[f"{view}_nearest_few"] = ranked[-_NEAREST_FEW:].mean(0)
            found[f"{view}_centre"] = self._centres[view] @ vector
            found[f"{view}_unanswered"] = np.full_like(ranked[-1], cosines[self._unowned].max())
            found[f"{view}_vote"] = _votes(cosines, _VOTE_SCALES["vote"]) @ self._owners
        return found

    def votes(self, text: str, kind: str = "vote") -> Array:
        """Each record's share of the examples around `text`."""
        return np.asarray(_votes(self._cosines(text), _VOTE_SCALES[kind]) @ self._owners)

    def nearest(self, text: str) -> Array:
        """The cosine of `text` with each record's nearest example."""
        return np.asarray((self._owners * self._cosines(text)[:, None]).max(0))

    def shared_with(self, record: int, text: str) -> Columns:
        """Whether each record shares an example with `record`, and how near `text` is to that."""
        cosines, shared = self._cosines(text), self._owners & self._owners[:, [record]]
        closeness = np.exp((cosines - cosines.max()) / _VOTE_SCALES["vote"])
        return {
            "shared_examples": np.log1p(shared.sum(0)),
            "nearest_shared_example": (shared * closeness[:, None]).max(0),
        }

    def _cosines(self, text: str) -> Array:
        views = [self._vectors[view] @ vector for view, vector in self._as_vectors(text).items()]
        return np.asarray(np.mean(views, axis=0))

    def _as_vectors(self, text: str) -> dict[str, Array]:
        if "meaning" in self._vectors:
            return {"words": self._tf_idf(text), "meaning": _embed(text)}
        return {"words": self._tf_idf(text)}

    def _tf_idf(self, text: str) -> Array:
        """A unit vector, less the words that no example has: those lower every cosine."""
        total = len(self._owners) + 1
        rarities = {word: math.log(total / (self._counts[word] + 1)) for word in words(text)}
        length = math.hypot(*sorted(rarities.values()))
        vector = np.zeros(len(self._places), np.float32)
        for word in self._places.keys() & rarities:
            vector[self._places[word]] = rarities[word] / length
        return vector


@functools.lru_cache(maxsize=4096)
def _embed(text: str) -> Array:
    return encoder.embed(text)


def _votes(cosines: Array, scale: float) -> Array:
    votes = np.exp((cosines - cosines.max()) / scale)
    return np.asarray(votes / votes.sum())


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))
