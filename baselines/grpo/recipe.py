"""The settings of a fine-tuning run."""

import math
import urllib.parse
from pathlib import Path

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from teamgym import registry
from teamgym.baselines.experience import EpisodeSource
from teamgym.baselines.grpo.dial import LEVELS, AtDial, Dial, Level
from teamgym.baselines.llm.policy import SYSTEM
from teamgym.envs.base import players
from teamgym.errors import TaskError, unknown
from teamgym.wrappers import trl
from teamgym.wrappers.base import AnyTeamEnv, unwrap
from teamgym.wrappers.credit import Credit

_LORA_RATE = 1e-5
_FIRST_HELD_OUT_SEED = 2**40
"""Beyond the seeds of any training or warm-up."""


class GRPORecipe(EpisodeSource):
    """Which model is fine-tuned, on which tasks, and how."""

    model: str = Field(min_length=1)
    """A name on the Hugging Face Hub, or a folder."""
    tasks: tuple[str, ...] = ()
    """By default the environment's `train` split, or without one its default task."""
    dial: tuple[Level, ...] | None = None
    """Levels of options, easiest first. By default `dial.LEVELS`, if the environment takes them."""
    all_seats: bool = False
    """Whether the model plays the whole team. Otherwise it plays `agent` beside `teammates`."""
    agent: str = "dev_0"
    teammates: str = "oracle"
    tools: tuple[str, ...] | None = Field(default=None, min_length=1)
    """The tools that the prompt shows. By default, all."""
    list_tools: bool = True
    """Off, prompts list no tools, and the model has to learn them in the warm-up."""
    system: str = SYSTEM
    steps: NonNegativeInt = 100
    """GRPO updates."""
    group: int = Field(default=8, ge=2)
    """Episodes that share a task and a seed."""
    groups: PositiveInt = 1
    """Groups in each update, over all processes."""
    learning_rate: PositiveFloat = 1e-6
    """With `lora`, it is 1e-5 by default."""
    kl: NonNegativeFloat = 0.0
    """The weight of the KL divergence from the model as the warm-up left it."""
    lora: NonNegativeInt = 0
    """The rank of an adapter on every linear layer. With 0, all weights are trained."""
    bf16: bool | None = None
    """By default it is on where a GPU has it."""
    micro_batch: PositiveInt = 1
    """With all seats, the sequences in one forward pass."""
    server: str | None = None
    """The URL of a vLLM server that samples, such as `http://localhost:8000/v1`."""
    max_completion_length: PositiveInt = 4096
    """With one seat, tokens after the brief, results included. With all, tokens in one reply."""
    warm_up: NonNegativeInt = 0
    """Supervised updates on the teacher's transcripts, before GRPO."""
    warm_up_rate: PositiveFloat = 1e-4
    teacher: str = "oracle"
    save_every: PositiveInt = 25
    """The updates between checkpoints."""
    held_out: NonNegativeInt = 0
    """Episodes on unseen seeds, played before the first update and at each checkpoint."""
    seed: NonNegativeInt = Field(default=0, lt=2**32)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _fill_in(cls, data: object) -> object:
        if isinstance(data, dict) and data.get("lora"):
            return {"learning_rate": _LORA_RATE} | data
        return data

    @pydantic.field_validator("server")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urllib.parse.urlsplit(url)
        if "@" in parts.netloc or parts.query:
            raise ValueError("It is stored with the run, so put any key in VLLM_API_KEY.")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("It must be a URL such as http://localhost:8000/v1.")
        return url.rstrip("/").removesuffix("/v1") + "/v1"

    def task_names(self) -> list[str]:
        """The tasks to train on, with the default filled in."""
        if self.tasks:
            return list(self.tasks)
        env = registry.environment(self.env)
        rows = env.catalogue.at(self.catalogue).summaries()
        train = [name for name, row in rows.items() if row["split"] == "train"]
        return train or (list(rows) if self.catalogue else [env.default_task])

    def levels(self) -> list[Level]:
        """The dial's levels, less the options that `options` fixes."""
        levels = self.dial
        if levels is None:
            settable = registry.environment(self.env).options_type.per_episode
            levels = LEVELS if set(LEVELS[0]) <= set(settable) else ()
        found: list[Level] = []
        for level in levels:
            free = {name: value for name, value in level.items() if name not in self.options}
            if free and free not in found:
                found.append(free)
        return found

    def make_env(self, dial: Dial | None = None) -> AnyTeamEnv:
        """A new environment over those tasks, which follows `dial` if one is given."""
        env = self.model_copy(update={"credit": None}).make(self.task_names())
        if dial and dial.level:
            env = AtDial(env, dial)
        return Credit(env, self.credit, at_end=True) if self.credit else env

    def factory(self, dial: Dial | None = None) -> type[trl.TRLSeat]:
        """The `environment_factory` with which TRL trains one seat."""
        return trl.environment_factory(
            lambda: self.make_env(dial),
            agent=self.agent,
            teammates=self.teammates,
            tools=self.tools,
        )

    def rows(self) -> list[trl.DataRow]:
        """The data set: enough rows that no task comes twice with one seed."""
        tasks = self.task_names()
        seeds = math.ceil(max(self.steps, 1) * self.groups / len(tasks))
        return trl.rows(tasks, range(self.seed * seeds, (self.seed + 1) * seeds), self.system)

    def held_out_seeds(self) -> range:
        """The seeds of the held-out episodes, which are the same in every run."""
        return range(_FIRST_HELD_OUT_SEED, _FIRST_HELD_OUT_SEED + self.held_out)

    def check(self) -> None:
        """Check the settings without loading the model or starting a sandbox.

        Raises:
            TaskError: The model's folder, a task, an option, a seat, a policy or a tool is wrong,
                or two settings don't go together.
        """
        self._check_model()
        self._check_combination()
        env = unwrap(self.make_env())
        players.check(env, self.teacher)
        for level in self.levels():
            if strangers := set(level) - set(env.options.per_episode):
                raise TaskError(unknown("dial option", min(strangers), env.options.per_episode))
            env.options_type.parse(self.options | level, "The dial")
        if self.all_seats:
            trl.offered([t for agent in env.possible_agents for t in env.tools(agent)], self.tools)
            return
        self.factory()
        for task in env.tasks:
            if self.agent not in env.new_episode(task).team():
                raise TaskError(f"The task {task.name} has no {self.agent}. Name tasks that do.")

    def _check_model(self) -> None:
        folder = Path(self.model)
        if folder.is_dir() and not (folder / "config.json").exists():
            nearby = [each for each in (folder / "model", folder.parent / "model") if each.is_dir()]
            hint = f" Did you mean {nearby[0]}?" if nearby else ""
            raise TaskError(f"{folder} holds no model: it has no config.json.{hint}")
        if not folder.exists() and (folder.is_absolute() or len(folder.parts) > 2):
            raise TaskError(f"There is no folder {folder}, and that is no name on the Hub.")

    def _check_combination(self) -> None:
        for name in ("server", "held_out", "micro_batch", "list_tools"):
            if not self.all_seats and getattr(self, name) != GRPORecipe.model_fields[name].default:
                raise TaskError(f"`{name}` can be set only with `all_seats`.")
        if self.server and not self.lora:
            raise TaskError("`server` needs `lora`: the server is sent an adapter at each update.")


Recipe = GRPORecipe
"""The name that release 0.1 gave it."""
