"""Taking a message apart into the things that it asks."""

import re
from dataclasses import dataclass

from teamgym.envs.icae.retrieval import terms

_VERB = r"(?:is|are|was|does|do|did|can|could|may|must|should|shall|will|would)\b"
_OPENER = rf"(?:(?:what|which|who|why|how|whether|if so|if not)\b|(?:when |where )?{_VERB})"
# Quoted text is an example, and nothing in it ends a sentence or starts a question.
_QUOTED = re.compile(r"`[^`\n]*`|\"[^\"\n]*\"|(?<!\w)'[^'\n]*'(?!\w)")
_SENTENCE_END = re.compile(
    r"(?<=[^\s(][?])\s+(?![a-z)]|$)|(?<=\w\?)\s+|\n\s*(?:[-*]|\d+[.)])\s+|\n\s*\n"
    r"|(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\s\d\.)(?<=[^\s.][.!])\s+(?=[A-Z(])"
)
_NEXT_QUESTION = re.compile(rf"(?i)(?:[,;]?\s+and(?: also)?|;)\s+(?={_OPENER})")
_TAG = re.compile(
    r"(?i)(?:is (?:that|this) |does that sound )?(?:ok|okay|right|correct|fine|agreed|yes)\W*"
)
_FOLLOW_UP = re.compile(r"(?i)\W*(?:and|but|also|or|so|what about|how about|same)\b")
_PRONOUN = re.compile(r"(?i)\b(?:it|its|that|they|them|their|those|these|this|ones?|there|then)\b")
_PERSONAL_PRONOUN = re.compile(r"(?i)\b(?:it|its|they|them|their|those|these|ones?)\b")
_PROPOSAL = re.compile(
    r"(?i)\b(?:i(?:'ll| will|'d| would|'m| am)? "
    r"(?:assum|plan|propos|intend|tak|treat|guess|suggest)"
    r"|am i right|can i assume|is it (?:right|correct|true|ok|okay|fine) (?:that|if|to))"
    r"|\b(?:ok|okay|right|correct|agreed)\?"
)
_FEW_TERMS = 2


@dataclass(frozen=True)
class Question:
    """One thing that a message asks."""

    text: str
    sentence: int
    """The index of the sentence that it is part of."""
    context: str
    """What was asked just before it."""
    continues: bool
    """Whether it plainly needs its context, as "And for negative ones?" does."""
    leans: bool
    """Whether it may need its context, for a pronoun or for lack of words."""
    is_later_part: bool
    """Whether its context is an earlier part of the same sentence."""
    refers_back: bool
    """Whether it has a pronoun that may stand for something earlier in the message."""
    proposes: bool
    """Whether it puts an answer forward, to be confirmed."""


def questions(message: str, before: str = "") -> list[Question]:
    """The questions in `message`, in order. `before` is what the same agent last asked."""
    found: list[Question] = []
    for index, sentence in enumerate(sentences(message)):
        for number, text in enumerate(_split(_NEXT_QUESTION, sentence)):
            is_short, has_pronoun = len(terms(text)) <= _FEW_TERMS, bool(_PRONOUN.search(text))
            is_follow_up = is_short and (has_pronoun or bool(_FOLLOW_UP.match(text)))
            question = Question(
                text,
                index,
                context=found[-1].text if found else before,
                continues=is_follow_up and not number,
                leans=is_short or has_pronoun or number > 0,
                is_later_part=number > 0,
                refers_back=bool(found and _PERSONAL_PRONOUN.search(text)),
                proposes=bool(_PROPOSAL.search(text)),
            )
            found.append(question)
    return found


def sentences(message: str) -> list[str]:
    """Sentences. A statement goes with the question after it, and "OK?" with the one before."""
    found: list[str] = []
    for piece in _split(_SENTENCE_END, message):
        if found and (_TAG.fullmatch(piece) or found[-1].endswith((".", "!"))):
            found[-1] += f" {piece}"
        else:
            found.append(piece)
    return found


def _split(pattern: re.Pattern[str], text: str) -> list[str]:
    """Split `text` at each match outside quotes, and drop the pieces that have no word."""
    masked = _QUOTED.sub(lambda quoted: "X" * len(quoted[0]), text)
    edges = [0, *(edge for match in pattern.finditer(masked) for edge in match.span()), len(text)]
    pieces = (text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [piece for piece in pieces if re.search(r"\w", piece)]
