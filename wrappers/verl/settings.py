"""The block `data.teamgym` of a verl configuration."""

from typing import Literal, Self

from omegaconf import DictConfig, OmegaConf
from pydantic import Field, PositiveInt, field_validator

from teamgym.baselines.experience import EpisodeSource
from teamgym.baselines.llm import LLM
from teamgym.baselines.llm.policy import SYSTEM

AGENT_NAME = "teamgym"
"""The name under which verl knows the agent loop."""


class Settings(EpisodeSource):
    """What is played, and by whom. verl gives its `data` to both the data set and the loop."""

    credit: None = None
    """verl has one reward for all the sequences of an episode, so it can't be divided."""
    seeds: PositiveInt = 1
    """How many seeds each task comes with."""
    teammates: dict[str, str | LLM] = Field(default_factory=dict)
    """By seat, a policy such as `oracle`, or the settings of a served model. None is trained."""
    reply_tokens: PositiveInt = 4096
    """The most tokens in one reply."""
    tool_format: Literal["native", "text"] = "native"
    """`native` calls are read by the parser that `rollout.multi_turn.format` names."""
    system: str = SYSTEM

    @field_validator("teammates", mode="before")
    @classmethod
    def _check_seats(cls, teammates: object) -> object:
        if isinstance(teammates, dict) and "*" in teammates:
            raise ValueError("Name single seats. The model that is trained plays the rest.")
        return teammates

    @field_validator("credit", mode="before")
    @classmethod
    def _refuse_credit(cls, credit: object) -> None:
        if credit is not None:
            raise ValueError(
                "verl gives all seats of an episode one reward, so it can't divide it."
            )

    @classmethod
    def of(cls, data: DictConfig) -> Self:
        """The settings in verl's `data`. Raises `TaskError` if one is wrong."""
        block = data.get("teamgym")
        if isinstance(block, DictConfig):
            block = OmegaConf.to_container(block, resolve=True)
        return cls.parse(block or {}, "data.teamgym")
