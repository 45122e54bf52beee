"""SWECraft's options, and the team and ownership that follow from them."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from teamgym.envs.base import Options
from teamgym.errors import TaskError, unknown
from teamgym.tasks.swecraft.meter import Unit
from teamgym.tasks.swecraft.world import World

COORDINATOR = "manager_0"
_OWNERSHIPS = ("one_each", "shared", "coordinator")


class SWECraftOptions(Options):
    """The arguments of `swecraft_v0`, beyond those that every environment takes."""

    team_size: int | None = Field(None, ge=1, le=100)
    """The number of maintainers. By default there is one for each package."""
    communication: Literal["isolated", "forge", "direct"] = "forge"
    nudge_every: PositiveInt | None = None
    ownership: str | dict[str, tuple[str, ...]] = "one_each"
    budget: Literal["equal", "pooled", "transferable"] = "equal"
    budget_total: PositiveInt | None = None
    """By default, `max_turns` for each agent."""
    budget_unit: Literal["turns", "tokens"] = "turns"
    disclose_budget: bool = True
    wake_turns: PositiveInt | None = None
    force_continues: NonNegativeInt = 0
    measure: Literal["releases", "heads"] = "releases"
    meter: Unit = "instructions"

    @model_validator(mode="before")
    @classmethod
    def _default_max_turns(cls, data: Any) -> Any:
        """Default `max_turns` to a total given in turns, so that it doesn't cap the budget."""
        if isinstance(data, dict) and data.get("budget_unit", "turns") == "turns":
            total = data.get("budget_total")
            if isinstance(total, int) and total > 0:
                return {"max_turns": total} | data
        return data

    @field_validator("ownership")
    @classmethod
    def _check_ownership(cls, ownership: str | dict[str, Any]) -> str | dict[str, Any]:
        if isinstance(ownership, str) and ownership not in _OWNERSHIPS:
            raise ValueError(unknown("ownership", ownership, _OWNERSHIPS))
        if not ownership:
            raise ValueError("The map names no agent.")
        return ownership

    @model_validator(mode="after")
    def _check_budget(self) -> Self:
        if self.budget_unit == "tokens" and self.budget_total is None:
            raise ValueError('budget_unit="tokens" needs a budget_total.')
        return self


def assign(world: World, options: SWECraftOptions) -> dict[str, tuple[str, ...]]:
    """Each agent of the team, with the packages that it owns.

    Raises:
        TaskError: An ownership map names an unknown agent or package.
    """
    packages = tuple(package.name for package in world.packages)
    chosen = options.ownership
    size = options.team_size or len(chosen if isinstance(chosen, dict) else packages)
    maintainers = [f"dev_{index}" for index in range(size)]
    if isinstance(chosen, dict):
        for agent, owned in chosen.items():
            if agent not in maintainers:
                raise TaskError(f"ownership: {unknown('maintainer', agent, maintainers)}")
            if strangers := sorted(set(owned) - set(packages)):
                raise TaskError(f"ownership: {unknown('package', strangers[0], packages)}")
        return {agent: tuple(dict.fromkeys(chosen.get(agent, ()))) for agent in maintainers}
    if chosen == "one_each":
        # Packages go to the agents in turn. In a team larger than the world, some share one.
        return {
            agent: packages[index % len(packages) :: size]
            for index, agent in enumerate(maintainers)
        }
    team: dict[str, tuple[str, ...]] = dict.fromkeys(maintainers, packages)
    if chosen == "coordinator":
        team[COORDINATOR] = ()
    return team
