"""What speaks for each record as the answer to a question. It never depends on the draw."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from teamgym.encoder import Array
from teamgym.envs.icae.retrieval import Method
from teamgym.envs.icae.v1.examples import Columns, Examples, words
from teamgym.envs.icae.v1.questions import Question
from teamgym.tasks.icae import knowledge
from teamgym.tasks.icae.knowledge import UserRecord
from teamgym.tasks.icae.v1.schema import DrawnManifest
from teamgym.tasks.icae.v1.wishes import spoken_records

Weights = Mapping[str, float]
"""What each column counts for. A record's weighted sum is its log odds."""

# Questions of these forms are mostly about one corner, which a nearby record may well leave open.
_NARROW = re.compile(r"(?i)\W*(?:is|are|does|do|can|may|must|should|what (?:if|happens|about))\b")
_BROAD = re.compile(r"(?i)\W*how (?:do|does|is|are|exactly)\b")
_SEVERAL = re.compile(r",|\b(?:and|or|including)\b")
_MOST_PIECES = 6
_TELLING_SCORES = (-6, 8)
"""Beyond these log odds, a record's score says no more."""


def weigh(columns: Columns, weights: Weights) -> Array:
    """Each record's log odds. A column that is absent counts as zeros."""
    return np.asarray(np.sum([weights[name] * each for name, each in columns.items()], axis=0))


class Evidence:
    """Compares questions with one task's records.

    Args:
        left_out: Example questions to do without, so that fitting can ask them as new ones.
    """

    def __init__(
        self, manifest: DrawnManifest, method: Method, left_out: Collection[str] = ()
    ) -> None:
        self.records = [
            *spoken_records(manifest, manifest.package_draw()),
            knowledge.examples_record(()),
        ]
        said = [_sentences(record, manifest) for record in self.records]
        texts = [[*r.triggers, *each] for r, each in zip(self.records, said, strict=True)]
        self._examples = Examples(texts, manifest.indifferent, method, left_out)
        texts = [[text for text in each if text not in left_out] for each in texts]
        self._id_words = [words(record.id.replace("-", " ")) for record in self.records]
        self._known = [
            words(" ".join([*each, *manifest.wordings(record.id)])) | id_words
            for record, each, id_words in zip(self.records, texts, self._id_words, strict=True)
        ]
        self._counts = Counter(word for known in self._known for word in known)
        self._after = {id_: each.after for id_, each in manifest.constraints.items()}

    def of_text(self, text: str) -> Columns:
        """The evidence in a question's own words."""
        asked = words(text)
        return self._examples.columns(text) | self._columns(
            known_words=[self._share(asked & known, asked) for known in self._known],
            unknown_words=[len(asked - known) for known in self._known],
            named=[len(asked & each) / max(1, len(each)) for each in self._id_words],
            is_api_or_examples=[record.kind in ("api", "examples") for record in self.records],
            is_narrow=bool(_NARROW.match(text)),
            is_broad=bool(_BROAD.match(text)),
            pieces=math.log(len(_SEVERAL.split(text))),
            length=math.log(1 + len(asked)),
            records=math.log(len(self.records)),
            constant=1,
        )

    def for_best(self, question: Question) -> Columns:
        """The evidence by which the best record is chosen. It takes in the question before."""
        columns = self.of_text(question.text)
        if question.is_later_part or question.refers_back:
            link = "later_part" if question.is_later_part else "referring_back"
            joined = self._examples.votes(f"{question.context} {question.text}")
            columns |= self._columns(is_later_part=question.is_later_part, joined_vote=joined)
            columns[f"context_of_{link}"] = self._examples.votes(question.context)
        return columns

    def for_further(self, question: Question, scores: Array, weights: Weights) -> Columns:
        """The evidence that a record is needed as well as the best one.

        Args:
            scores: The log odds by which the best one was chosen.
            weights: Those that gave the scores.
        """
        text, best = question.text, int(scores.argmax())
        asked, chosen = words(text), self.records[best]
        left = asked - self._known[best]
        return self._examples.shared_with(best, text) | self._columns(
            behind_best=scores - scores[best],
            own_score=np.clip(scores, *_TELLING_SCORES),
            nearest=self._examples.nearest(text),
            close_vote=self._examples.votes(text, "close_vote"),
            log_vote=np.log(self._examples.votes(text) + 0.01),
            words_left=[self._share(left & known, asked) for known in self._known],
            best_for_a_piece=self._best_for_a_piece(text, weights),
            next_to_best=[abs(place - best) == 1 for place in range(len(self.records))],
            raises_best=[record.id == self._after.get(chosen.id) for record in self.records],
            raised_by_best=[self._after.get(record.id) == chosen.id for record in self.records],
            best_is_a_phrase=chosen.kind == "phrase",
            is_later_part=question.is_later_part,
            is_narrow=bool(_NARROW.match(text)),
            is_broad=bool(_BROAD.match(text)),
            length=math.log(1 + len(asked)),
            constant=1,
        )

    def _best_for_a_piece(self, text: str, weights: Weights) -> Array | float:
        """How likely each record is to be the best for one of several things that are named."""
        pieces = [piece for piece in _SEVERAL.split(text) if words(piece)][:_MOST_PIECES]
        if len(pieces) < 2:
            return 0.0
        scores = np.array([weigh(self.of_text(piece), weights) for piece in pieces])
        odds = np.exp(scores - scores.max(1, keepdims=True))
        return np.asarray((odds / odds.sum(1, keepdims=True)).max(0))

    def _columns(self, **figures: object) -> Columns:
        """Each figure is one for every record, or else the same for all."""
        shape = len(self.records)
        return {
            name: np.broadcast_to(np.asarray(figure, np.float32), shape)
            for name, figure in figures.items()
        }

    def _share(self, some: set[str], asked: set[str]) -> float:
        """The part of a question that some of its words are, with rare words weighing more."""
        return self._weight(some) / (self._weight(asked) or 1)

    def _weight(self, some: set[str]) -> float:
        total = len(self.records) + 1
        return math.fsum(math.log(total / (self._counts[word] + 0.5)) for word in some)


def _sentences(record: UserRecord, manifest: DrawnManifest) -> list[str]:
    """Those of an answer in prose. One that hints at another record would draw its questions."""
    if record.kind not in ("constraint", "phrase"):
        return []
    cues = [c.cue for c in manifest.constraints.values() if c.after == record.id and c.cue]
    sentences = re.split(r"(?<=\.)\s+(?=[A-Z`])", record.answer)
    return [sentence for sentence in sentences if not any(cue in sentence for cue in cues)]
