"""An agent's turns as token sequences to train on."""

from collections.abc import Iterable
from dataclasses import dataclass

from teamgym.baselines.llm.transcript import Sample


@dataclass(frozen=True)
class TokenSequence:
    """One or more turns of a seat, as the tokens of their prompts and replies."""

    ids: list[int]
    own: list[bool]
    """Whether the model wrote each one."""


def pack(samples: Iterable[Sample]) -> list[TokenSequence]:
    """Join consecutive turns wherever a prompt starts with the last prompt and its reply.

    So each reply is trained on after exactly the tokens that it was sampled after.
    """
    packed: list[TokenSequence] = []
    for sample in samples:
        prompt, reply = sample.prompt_token_ids, sample.token_ids
        assert prompt and reply
        own: list[bool] = []
        if packed and prompt[: len(packed[-1].ids)] == packed[-1].ids:
            own = packed.pop().own
        own = own + [False] * (len(prompt) - len(own)) + [True] * len(reply)
        packed.append(TokenSequence(prompt + reply, own))
    return packed
