"""GRPO for one model in every seat."""

import functools
import statistics
from collections.abc import Sequence
from typing import Any

import torch
from trl.trainer.grpo_trainer import GRPOTrainer

from teamgym.baselines.experience import Experience, TokenSequence, collect
from teamgym.baselines.grpo.chat import RecipeCodec, serve
from teamgym.errors import InfrastructureError, TaskError
from teamgym.wrappers.base import AnyTeamEnv

_WithAdvantage = tuple[TokenSequence, float]


class TeamTrainer(GRPOTrainer):
    """A `GRPOTrainer` that trains on every seat of the episodes that `collect` plays.

    TRL's own hook, `rollout_func`, must return one sequence for each prompt. A team's episode has
    one for each seat, and more where a history was cut, so this class replaces the training step.
    """

    def __init__(self, model: Any, env: AnyTeamEnv, chat: RecipeCodec, **arguments: Any) -> None:
        super().__init__(model, _no_reward_function, processing_class=chat.tokenizer, **arguments)
        config: Any = self.args
        on_policy = config.steps_per_generation == config.gradient_accumulation_steps
        if config.beta or config.num_iterations > 1 or config.loss_type != "dapo" or not on_policy:
            raise TaskError("Training all seats needs the dapo loss, no beta and no reuse.")
        if self.accelerator.num_processes > 1:
            raise TaskError("Training all seats runs in one process.")
        self.env, self.chat = env, chat
        self.groups: list[list[Experience]] = []
        """The groups of episodes behind the latest update."""
        self._micro_batches: list[list[_WithAdvantage]] = []
        self._tokens = 0

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> Any:
        """Add one accumulation step's gradient, and return its loss.

        TRL passes the same rows at each accumulation step of an update. The first plays them.
        """
        if not self._micro_batches:
            self._play(inputs[:: self.chat.recipe.group])
        loss = torch.zeros((), device=self.accelerator.device)
        for tokens, advantage in self._micro_batches.pop():
            batch = self._batch(tokens, advantage)
            loss += super().training_step(model, batch, num_items_in_batch)  # type: ignore[no-untyped-call]
        return loss

    def _prepare_inputs(self, generation_batch: Any) -> Any:
        return generation_batch

    def _play(self, rows: Sequence[dict[str, Any]]) -> None:
        self.groups = []
        for row in rows:
            episode = {"task": row["task"], "seed": row["seed"], "k": self.chat.recipe.group}
            group = serve(
                self.chat, self._complete, functools.partial(collect, self.env, **episode)
            )
            if faults := [each.fault for each in group if each.fault is not None]:
                raise InfrastructureError(faults[0])
            self.groups.append(group)
        plays = [play for group in self.groups for each in group for play in each.agents.values()]
        scored = [(tokens, play.advantage) for play in plays for tokens in play.sequences]
        self._tokens = sum(sum(tokens.loss_mask) for tokens, _ in scored)
        useful = [(tokens, advantage) for tokens, advantage in scored if advantage]
        steps = self.args.gradient_accumulation_steps
        self._micro_batches = [useful[first::steps] for first in range(steps)]
        self._metrics["train"]["reward"].append(statistics.fmean(play.reward for play in plays))

    def _complete(self, prompts: list[list[int]]) -> list[list[int]]:
        trainer: Any = self
        completions: list[list[int]] = trainer._generate_single_turn(prompts, None, {}, 1)[0]
        return completions

    def _batch(self, tokens: TokenSequence, advantage: float) -> dict[str, torch.Tensor]:
        tensor = functools.partial(torch.tensor, device=self.accelerator.device)
        first = tokens.loss_mask.index(True)
        prompt, completion = tensor([tokens.ids[:first]]), tensor([tokens.ids[first:]])
        return {
            "prompt_ids": prompt,
            "prompt_mask": torch.ones_like(prompt),
            "completion_ids": completion,
            "completion_mask": torch.ones_like(completion),
            "tool_mask": tensor([tokens.loss_mask[first:]]).long(),
            "advantages": tensor([advantage]),
            "num_items_in_batch": tensor(self._tokens),
        }


def _no_reward_function(**_: object) -> list[float | None]:
    """TRL insists on a reward function."""
    raise AssertionError("Rewards come from collect.")
