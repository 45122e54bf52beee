"""A seat's turns as token sequences to train on."""

from collections.abc import Iterable
from dataclasses import dataclass

from teamgym.baselines.llm.transcript import Sample
from teamgym.errors import TaskError


@dataclass(frozen=True)
class TokenSequence:
    """One or more turns of a seat, as the tokens of their prompts and replies."""

    ids: list[int]
    loss_mask: list[bool]
    """For each token, whether the model sampled it."""
    logprobs: list[float] | None = None
    """For each token, its log-probability when it was sampled, or 0. None if any is unknown."""


def pack(samples: Iterable[Sample]) -> list[TokenSequence]:
    """Join consecutive turns wherever a prompt starts with the last prompt and its reply.

    So each reply is trained on after exactly the tokens that it was sampled after.

    Raises:
        TaskError: A turn lacks its token ids, or has another number of log-probabilities.
    """
    packed: list[TokenSequence] = []
    for sample in samples:
        prompt, reply = sample.prompt_token_ids, sample.token_ids
        if not prompt or reply is None:
            raise TaskError(
                "A model gave no token ids, so its turns can't be trained on. On vLLM, set "
                '`extra={"return_token_ids": True}`. Otherwise use a `TokenCodec`, or list the '
                "seat in `frozen`."
            )
        if sample.logprobs is not None and len(sample.logprobs) != len(reply):
            raise TaskError(
                f"A reply has {len(reply)} token ids and {len(sample.logprobs)} log-probabilities."
            )
        if not reply:
            continue
        earlier = TokenSequence([], [], [])
        if packed and prompt[: len(packed[-1].ids)] == packed[-1].ids:
            earlier = packed.pop()
        given = len(prompt) - len(earlier.ids)
        logprobs = None
        if earlier.logprobs is not None and sample.logprobs is not None:
            logprobs = earlier.logprobs + [0.0] * given + sample.logprobs
        loss_mask = earlier.loss_mask + [False] * given + [True] * len(reply)
        packed.append(TokenSequence(prompt + reply, loss_mask, logprobs))
    return packed
