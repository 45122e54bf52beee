"""Telling whether a proposed answer is the one that this user wants."""

import re

from teamgym.envs.icae.retrieval import terms
from teamgym.tasks.icae.v1.schema import Draw, DrawnManifest

_NEGATION = re.compile(r"(?i)\b(?:not|no|never|without|rather than|instead)\b|n't\b")
_LEAST_SHARE = 0.5


def is_wanted(manifest: DrawnManifest, draw: Draw, record: str, proposal: str) -> bool | None:
    """Whether `proposal` names the drawn choices of a constraint, or None if that isn't clear.

    A proposal names a choice if it has half of the words that set that choice apart, none of
    those of the others, and a negation only if the choice has one.
    """
    said, verdicts = _words(proposal), []
    constraint = manifest.constraints.get(record)
    for name, choices in constraint.draw.items() if constraint else ():
        texts = [manifest.wording(name, index) for index in range(len(choices))]
        touched = [index for index in range(len(texts)) if said & _peculiar(texts, index)]
        if len(touched) != 1:
            continue
        index, peculiar = touched[0], _peculiar(texts, touched[0])
        if _NEGATION.search(proposal) and not _NEGATION.search(texts[index]):
            return None
        if len(said & peculiar) >= _LEAST_SHARE * len(peculiar):
            verdicts.append(index == draw[name])
    return all(verdicts) if verdicts else None


def _peculiar(texts: list[str], index: int) -> set[str]:
    """The words of one choice that no other has."""
    return _words(texts[index]) - _words(" ".join(texts[:index] + texts[index + 1 :]))


def _words(text: str) -> set[str]:
    return terms(text) | set(re.findall(r"\d+", text))
