"""Comparing an app's own words with a script's, by the local embedding model.

The model is asked only after the words themselves have failed to match.
"""

import functools
import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from teamgym import encoder

# The least cosine similarity at which two texts are taken to mean the same.
WORTH_A_TRY = 0.45
"""For a control to try. Its effect then shows whether it was the right one."""
SAME_NAME = 0.6
"""For a name that a check accepts."""
SAME_MESSAGE = 0.55
"""For a message, which must also be nearer to what is meant than to its opposite."""
SURELY_SAID = 0.7
"""For a message that the app should not have given."""
_MOST_COMPARED = 40

REFUSALS = (
    "This is not allowed.",
    "Please fill in this field.",
    "That value is out of range.",
    "That time is not available.",
    "We are closed then.",
    "There is one with that name already.",
    "There is no room left.",
    "That date is in the past.",
    "That doesn't look right, try again.",
    "Give it a name first.",
)
ACCEPTANCES = (
    "Saved successfully.",
    "Added to your list.",
    "Thank you, it is confirmed.",
    "Great job, well done!",
    "Showing all items.",
    "Nothing here yet.",
    "It is your turn.",
)
EMPTINESS = (
    "Nothing here yet.",
    "Add one to get started.",
    "The list is empty.",
    "We found no matches.",
    "Your entries will appear here.",
)


@functools.lru_cache(maxsize=4096)
def _vector(text: str) -> NDArray[np.float32]:
    return encoder.embed(text)


@functools.lru_cache(maxsize=256)
def _matrix(texts: tuple[str, ...]) -> NDArray[np.float32]:
    return encoder.embed_and_keep(texts)


def _words(text: str) -> str:
    """`text` without figures and icons, which carry no meaning here and defeat the cache."""
    return " ".join(re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?", text.lower()))


def closeness(text: str, examples: Iterable[str]) -> float:
    """How near `text` is to the nearest of `examples`, from about 0 to 1."""
    known = tuple(filter(None, map(_words, examples)))
    if not known or not _words(text):
        return 0
    # Rounded, so that the last bits of a processor's arithmetic decide nothing.
    return round(float((_matrix(known) @ _vector(_words(text))).max()), 2)


def means(text: str, examples: Sequence[str], others: Sequence[str], least: float) -> bool:
    """Whether `text` is at least that near to `examples`, and no nearer to `others`."""
    near = closeness(text, examples)
    return near >= least and near >= closeness(text, others)


def matching(
    texts: Iterable[str], examples: Sequence[str], others: Sequence[str], least: float
) -> list[str]:
    """The `texts` that mean one of `examples`, nearest first."""
    compared = list(dict.fromkeys(texts))[:_MOST_COMPARED]
    found = [text for text in compared if means(text, examples, others, least)]
    return sorted(found, key=lambda text: -closeness(text, examples))


def contains(text: str, phrase: str) -> bool:
    """Whether `phrase` is in `text` as whole words, in any case."""
    start = r"(?<!\w)" if phrase[:1].isalnum() else ""
    end = r"(?!\w)" if phrase[-1:].isalnum() else ""
    return bool(re.search(start + re.escape(phrase) + end, text, re.IGNORECASE))


def asserts(text: str, phrase: str, opposites: Iterable[str]) -> bool:
    """Whether `text` has `phrase`, other than after a "not" or as a part of one of `opposites`."""
    for opposite in opposites:
        if contains(opposite, phrase):
            text = re.sub(re.escape(opposite), " ", text, flags=re.IGNORECASE)
    denial = rf"(\bnot|n't|\bnever)( yet)? {re.escape(phrase)}"
    return contains(re.sub(denial, " ", text, flags=re.IGNORECASE), phrase)


def is_taken_from(label: str, sentences: str) -> bool:
    """Whether `label` has at least two telling words, and `sentences` have them all."""

    def stems(text: str) -> set[str]:
        return {word[:5].removesuffix("s") for word in _words(text).split() if len(word) > 3}

    return len(stems(label)) >= 2 and stems(label) <= stems(sentences)
