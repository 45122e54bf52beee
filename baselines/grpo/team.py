"""GRPO for one model in every seat."""

import contextlib
import functools
import math
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from accelerate.utils import broadcast_object_list, gather_object
from trl.trainer.grpo_trainer import GRPOTrainer
from trl.trainer.utils import use_adapter

from teamgym.baselines.experience import Experience
from teamgym.baselines.grpo import batches, playing
from teamgym.baselines.grpo.batches import Scored
from teamgym.baselines.grpo.chat import RecipeCodec, serve
from teamgym.baselines.grpo.progress import Evaluation, PlayedGroup
from teamgym.baselines.grpo.server import SamplingServer
from teamgym.baselines.llm import LLM
from teamgym.errors import TaskError
from teamgym.wrappers.trl import DataRow

T = TypeVar("T")

_LARGEST_GAP = 0.5
"""In nats for each token, how far a server's log-probabilities may be from ours on average."""


class TeamTrainer(GRPOTrainer):
    """A `GRPOTrainer` that trains on every seat of the episodes that `collect` plays.

    TRL's own hook, `rollout_func`, must return one sequence for each prompt. A team's episode has
    one for each seat, and more where a history was cut, so this class replaces the training step.
    Each step is a whole update, in which every process plays its own groups.

    Args:
        model: The model, with or without an adapter.
        playing_groups: Plays this process's groups.
        chat: Turns the seats' histories into tokens.
        server: Samples in place of `model`.
        **arguments: Those of `GRPOTrainer`.

    Raises:
        TaskError: The model is sharded over the processes.
    """

    def __init__(
        self,
        model: Any,
        playing_groups: playing.Groups,
        chat: RecipeCodec,
        server: SamplingServer | None,
        **arguments: Any,
    ) -> None:
        super().__init__(model, _no_reward_function, processing_class=chat.tokenizer, **arguments)
        if self.is_fsdp_enabled or self.is_deepspeed_enabled:
            raise TaskError("Training all seats needs a whole model in each process. Try `lora`.")
        self._playing, self._chat, self._server = playing_groups, chat, server
        self._served: tuple[int, str] | None = None
        """The update and the name of the adapter that the server has."""
        self._server_is_checked = False
        self.groups: list[list[Experience]] = []
        """This process's groups in the latest update."""
        self.played: list[PlayedGroup] = []
        """What came of all processes' groups in the latest update."""
        self.evaluation: Evaluation | None = None
        """The latest."""

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> Any:
        """Play the groups of an update, add up their gradient, and return the loss."""
        scored = self._play(inputs[:: self._chat.recipe.group])
        total = sum(gather_object([sum(sum(each.tokens.loss_mask) for each in scored)]))
        if self._server and not self._server_is_checked and scored:
            self._check_server(scored[0])
        shares = self._micro_batches([each for each in scored if each.advantage or self.beta])
        loss = torch.zeros((), device=self.accelerator.device)
        for share in shares:
            batch = self._batch(share) | {"num_items_in_batch": loss.new_tensor(total)}
            if self.beta:
                batch["ref_per_token_logps"] = self._reference_logprobs(batch)
            is_last = share is shares[-1]
            with contextlib.nullcontext() if is_last else self.accelerator.no_sync(model):
                loss += super().training_step(model, batch, num_items_in_batch)  # type: ignore[no-untyped-call]
        return loss

    def evaluate(self, *_: Any, **__: Any) -> dict[str, float]:
        """Play the held-out seeds, and log the mean return and metrics."""
        recipe, processes = self._chat.recipe, self.accelerator.num_processes
        seeds = recipe.held_out_seeds()[self.accelerator.process_index :: processes]
        width = recipe.group * recipe.groups // processes
        own = self._with_player(lambda player: playing.held_out(recipe, seeds, player, width))
        played = gather_object(own)
        playing.check_faults([each for each in played if isinstance(each, str)], len(played))
        sound = [each for each in played if not isinstance(each, str)]
        returns = [statistics.fmean(each.returns.values()) for each in sound]
        self.evaluation = Evaluation(self.state.global_step, returns, playing.mean_metrics(sound))
        figures = self.evaluation.metrics | {"return": statistics.fmean(returns)}
        logs = {f"eval_{name}": value for name, value in figures.items()}
        self.log(logs)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, logs)
        return logs

    def _prepare_inputs(self, generation_batch: Any) -> Any:
        return generation_batch

    def _play(self, rows: Sequence[DataRow]) -> list[Scored]:
        self.groups = self._with_player(functools.partial(self._playing.play, rows))
        self.played = gather_object(list(map(playing.summary, rows, self.groups)))
        faults = [fault for group in self.played for fault in group.faults]
        playing.check_faults(faults, len(self.played) * self._chat.recipe.group)
        returns = [each for group in self.played for seat in group.returns for each in seat]
        self._metrics["train"]["reward"].append(statistics.fmean(returns))
        self._metrics["train"]["faults"].append(len(faults))
        seats = [seat for group in self.groups for each in group for seat in each.agents.values()]
        return [Scored(tokens, seat.advantage) for seat in seats for tokens in seat.sequences]

    def _with_player(self, work: Callable[[LLM], T]) -> T:
        """Run `work` with a player that samples from the current weights."""
        if self._server is None:
            return serve(self._chat, self._generate_here, work)
        sample = functools.partial(
            self._server.sample,
            self._adapter_on(self._server),
            max_tokens=self._chat.recipe.max_completion_length,
            stops=self.eos_token_ids,
        )
        return work(self._chat.sampling_player(sample))

    def _generate_here(self, prompts: list[list[int]]) -> list[list[int]]:
        trainer: Any = self
        completions: list[list[int]] = trainer._generate_single_turn(prompts, None, {}, 1)[0]
        return completions

    def _adapter_on(self, server: SamplingServer) -> str:
        """The name under which the server has the current adapter."""
        if self._served is None or self._served[0] != self.state.global_step:
            name = server.load(self._save_adapter) if self.accelerator.is_main_process else ""
            self._served = self.state.global_step, broadcast_object_list([name])[0]
        return self._served[1]

    def _save_adapter(self, folder: Path) -> None:
        model = self.accelerator.unwrap_model(self.model)
        model.save_pretrained(folder, selected_adapters=["default"], save_embedding_layers=False)

    def _check_server(self, scored: Scored) -> None:
        """A server with another base model takes the adapter all the same, and spoils the run."""
        batch = self._batch([scored])
        gaps = self._logprobs(self.model, batch) - batch["old_per_token_logps"]
        gap = gaps[batch["tool_mask"].bool()].abs().mean().item()
        if gap > _LARGEST_GAP:
            recipe = self._chat.recipe
            raise TaskError(
                f"{recipe.server} does not sample from {recipe.model}: their log-probabilities "
                f"differ by {gap:.2f} for each token. Serve the same model."
            )
        self._server_is_checked = True

    def _micro_batches(self, scored: list[Scored]) -> list[list[Scored]]:
        size = self._chat.recipe.micro_batch
        scored = sorted(scored, key=lambda each: -len(each.tokens.ids))
        if self.accelerator.num_processes > 1:
            # TRL's loss exchanges figures for each row, so all processes need as many rows.
            rows = size * math.ceil(max(gather_object([len(scored)])) / size)
            scored += [batches.filler(self._chat.tokenizer.pad_token_id)] * (rows - len(scored))
        return [scored[first : first + size] for first in range(0, len(scored), size)]

    def _batch(self, scored: Sequence[Scored]) -> dict[str, torch.Tensor]:
        made = batches.tensors(scored, self._chat.tokenizer.pad_token_id)
        return {name: each.to(self.accelerator.device) for name, each in made.items()}

    def _reference_logprobs(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        if self.ref_model is not None:
            return self._logprobs(self.ref_model, batch)
        # TRL keeps a copy of the adapter that it was given, under this name.
        with use_adapter(self.accelerator.unwrap_model(self.model), "ref"):
            return self._logprobs(self.model, batch)

    def _logprobs(self, model: Any, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        ids = torch.cat([batch["prompt_ids"], batch["completion_ids"]], dim=1)
        mask = torch.cat([batch["prompt_mask"], batch["completion_mask"]], dim=1)
        length = batch["completion_ids"].size(1)
        with torch.no_grad():
            found: torch.Tensor = self._get_per_token_logps_and_entropies(model, ids, mask, length)[
                0
            ]
        return found


def _no_reward_function(**_: object) -> list[float | None]:
    """TRL insists on a reward function."""
    raise AssertionError("Rewards come from collect.")
