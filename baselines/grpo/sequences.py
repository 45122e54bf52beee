"""An agent's turns as token sequences to train on."""

from collections.abc import Iterable
from dataclasses import dataclass

from teamgym.baselines.llm.transcript import Sample


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    own: list[bool]
    """Whether the model wrote each one."""


def pack(samples: Iterable[Sample]) -> list[Tokens]:
    """Join turns wherever a prompt is the last prompt and reply with more, token for token.

    So each reply is trained on after exactly the tokens that it was sampled after.
    """
    packed: list[Tokens] = []
    for sample in samples:
        prompt, reply = sample.prompt_token_ids, sample.token_ids
        assert prompt and reply
        continues = bool(packed) and prompt[: len(packed[-1].ids)] == packed[-1].ids
        own = packed.pop().own if continues else []
        packed.append(
            Tokens(prompt + reply, own + [False] * (len(prompt) - len(own)) + [True] * len(reply))
        )
    return packed
