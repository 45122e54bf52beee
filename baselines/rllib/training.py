"""Training one policy, shared by all seats, with PPO."""

import contextlib
import itertools
import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from ray.exceptions import RayError
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.tune.registry import register_env

from teamgym import cache
from teamgym.baselines.rllib.adapter import CoordinationEnv
from teamgym.baselines.rllib.measuring import IterationMeter, runner_usage
from teamgym.baselines.rllib.network import Network
from teamgym.baselines.rllib.recipe import STEPS, Iteration, PPORecipe, TrainingFolder
from teamgym.baselines.runner import cluster
from teamgym.baselines.runner.event_files import Events
from teamgym.errors import InfrastructureError
from teamgym.wrappers.coordination.games import GAMES

SHARED = "shared"
"""RLlib's id for the one policy."""
_ENTROPY: dict[str, Any] = {
    "asyncode_v0": [[0, 0.2], [STEPS * 4 // 5, 0.02]],
    "asyncode_v1": [[0, 0.6], [12_000, 0.5], [24_000, 0.05]],
}
"""The entropy bonus by step. With less at first, teams learn to finish fast, and never to tell or
to rework."""
_LEARNING_RATE: Any = [[0, 3e-3], [STEPS, 3e-4]]


def train(
    out: str | os.PathLike[str],
    recipe: PPORecipe | None = None,
    *,
    steps: int = STEPS,
    runners: int = 2,
    on_iteration: Callable[[Iteration], object] = lambda _: None,
) -> list[Iteration]:
    """Train until the run in `out` has `steps` environment steps, resuming from its checkpoint.

    Args:
        out: A new or empty folder, or that of a run with the same recipe.
        recipe: The run's settings. By default, `PPORecipe()`.
        steps: Environment steps in all, those of earlier starts included.
        runners: Processes that play episodes.
        on_iteration: Called after each update has been saved.

    Returns:
        Every iteration of the run, from its first.

    Raises:
        TaskError: The recipe is wrong, or the folder is in use or holds something else.
        InfrastructureError: A runner failed.
    """
    recipe, folder = recipe or PPORecipe(), TrainingFolder(Path(out).expanduser())
    recipe.check()
    with folder.claimed(recipe):
        history = folder.history()
        if history and history[-1].steps >= steps:
            return history
        meter = IterationMeter(history)
        with (
            _algorithm(recipe, runners, folder.checkpoint(), len(history)) as algorithm,
            contextlib.closing(Events(folder.path / "tensorboard")) as events,
        ):
            while not history or history[-1].steps < steps:
                result = algorithm.train()
                reports = algorithm.env_runner_group.foreach_env_runner(
                    runner_usage, local_env_runner=False
                )
                sampled = result["env_runners"]["num_env_steps_sampled_lifetime"]
                latest = meter.read(sampled, result["learners"][SHARED]["entropy"], reports)
                history.append(latest)
                folder.save(history, _export(algorithm, recipe), algorithm.save_to_path)
                events.write(latest.steps, {k: v for k, v in latest if v is not None})
                on_iteration(latest)
    return history


def configure(recipe: PPORecipe, runners: int, resumed_at: int = 0) -> PPOConfig:
    """RLlib's configuration for a recipe.

    The tasks are divided among the environments, so that a reset finds its sandboxes running.
    `resumed_at` is the number of iterations done, and gives a resumed run new random numbers.
    """
    per_runner = min(math.ceil(len(recipe.tasks) / runners), 8)
    places = itertools.count()
    whole = CoordinationEnv(recipe.tasks, recipe.env_options, env=recipe.env)
    agents = list(whole.game.possible_agents)

    def make(context: Any) -> CoordinationEnv:
        place = max(context.worker_index - 1, 0) * per_runner + next(places) % per_runner
        tasks = recipe.tasks[place % len(recipe.tasks) :: runners * per_runner]
        return CoordinationEnv(tasks, recipe.env_options, agents, recipe.env, recipe.resets)

    register_env("teamgym-coordination", make)
    spaces = whole.game.observation_space("dev_0"), whole.game.action_space("dev_0")
    config: PPOConfig = (
        PPOConfig()  # type: ignore[no-untyped-call]
        .environment("teamgym-coordination", disable_env_checking=True)
        .env_runners(
            num_env_runners=runners,
            num_envs_per_env_runner=per_runner,
            sample_timeout_s=3600,  # A cold verdict cache is slow, not stuck.
        )
        .fault_tolerance(restart_failed_env_runners=False)
        .multi_agent(
            policies={SHARED: (None, *spaces, {})}, policy_mapping_fn=lambda *_, **__: SHARED
        )
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[64], vf_share_layers=False))
        .training(
            train_batch_size_per_learner=recipe.batch,
            minibatch_size=min(256, recipe.batch),
            num_epochs=10,
            lr=_LEARNING_RATE,
            gamma=1.0,
            lambda_=0.8,
            use_kl_loss=False,
            entropy_coeff=_ENTROPY[recipe.env],
        )
        .debugging(seed=1000 * recipe.seed + 20 * resumed_at, log_level="ERROR")
    )
    return config


@contextlib.contextmanager
def _algorithm(
    recipe: PPORecipe, runners: int, checkpoint: Path | None, resumed_at: int
) -> Iterator[Any]:
    torch.set_num_threads(1)  # The network is tiny, and the runners need the cores.
    with (
        cluster.connect(num_cpus=runners, log_to_driver=False),
        cache.Scratch() as unused,  # RLlib would leave an empty folder in the user's home.
        mock.patch("ray.tune.trainable.trainable.DEFAULT_STORAGE_PATH", str(unused.path)),
    ):
        try:
            algorithm: Any = configure(recipe, runners, resumed_at).build_algo()
            with contextlib.ExitStack() as stack:
                stack.callback(algorithm.stop)
                if checkpoint:
                    _restore(algorithm, checkpoint)
                yield algorithm
        except RayError as error:
            raise InfrastructureError(f"An environment runner failed: {error}") from error


def _restore(algorithm: Any, checkpoint: Path) -> None:
    """Restore a checkpoint, with the parts that RLlib's own restore leaves out.

    These are the runners' weights and the place in the entropy schedule. One update without them
    would undo much of what was learned.
    """
    algorithm.restore_from_path(str(checkpoint.resolve()))
    weights, steps = algorithm.env_runner.module.get_state(), int(checkpoint.name)
    algorithm.env_runner_group.foreach_env_runner(lambda runner: runner.module.set_state(weights))
    algorithm.learner_group.foreach_learner(
        lambda learner: learner.entropy_coeff_schedulers_per_module[SHARED].update(timestep=steps)
    )


def _export(algorithm: Any, recipe: PPORecipe) -> Network:
    module = algorithm.get_module(SHARED)
    parts = [*module.encoder.actor_encoder.modules(), *module.pi.modules()]
    linear = [part for part in parts if isinstance(part, torch.nn.Linear)]
    layers = [{"weights": part.weight.tolist(), "biases": part.bias.tolist()} for part in linear]
    features = GAMES[recipe.env].features._fields
    return Network.model_validate({"features": features, "layers": layers})
