"""Seats' sequences as the tensors that TRL's loss takes."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from trl.trainer.utils import pad

from teamgym.baselines.experience import TokenSequence


class Scored(NamedTuple):
    """A sequence, with the advantage of the seat that sampled it."""

    tokens: TokenSequence
    advantage: float


def filler(pad_id: int) -> Scored:
    """A sequence with no token in the loss, for a process that has fewer than another."""
    return Scored(TokenSequence([pad_id, pad_id], [False, False], [0.0, 0.0]), 0.0)


def tensors(batch: Sequence[Scored], pad_id: int) -> dict[str, torch.Tensor]:
    """One batch. A prompt is what precedes a sequence's first sampled token."""
    columns: dict[str, list[torch.Tensor]] = {}
    for tokens, _ in batch:
        first = tokens.loss_mask.index(True) if any(tokens.loss_mask) else 1
        prompt, completion = torch.tensor(tokens.ids[:first]), torch.tensor(tokens.ids[first:])
        row = {
            "prompt_ids": prompt,
            "prompt_mask": torch.ones_like(prompt),
            "completion_ids": completion,
            "completion_mask": torch.ones_like(completion),
            "tool_mask": torch.tensor(tokens.loss_mask[first:]).long(),
        }
        if all(each.tokens.logprobs is not None for each in batch):
            # A server's numerics differ a little from ours. TRL's clipped ratio corrects for that.
            row["old_per_token_logps"] = torch.tensor((tokens.logprobs or [])[first:])
        for name, values in row.items():
            columns.setdefault(name, []).append(values)
    padded = {
        name: pad(
            rows,
            padding_value=pad_id if name.endswith("_ids") else 0,
            padding_side="left" if name.startswith("prompt") else "right",
        )
        for name, rows in columns.items()
    }
    return padded | {"advantages": torch.tensor([each.advantage for each in batch])}
