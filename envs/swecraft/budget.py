"""What each agent may still spend."""

from dataclasses import dataclass

from teamgym.envs.swecraft.options import SWECraftOptions
from teamgym.envs.swecraft.state import SWECraftState


@dataclass(frozen=True)
class Budget:
    """A view of an episode's state, in the budget's unit."""

    options: SWECraftOptions
    state: SWECraftState

    @property
    def total(self) -> int:
        return self.options.budget_total or self.options.max_turns * len(self.state.seats)

    @property
    def unspent(self) -> int:
        return max(0, self.total - sum(map(self.spent, self.state.seats)))

    def spent(self, agent: str) -> int:
        seat = self.state.seats[agent]
        return seat.turns if self.options.budget_unit == "turns" else seat.tokens

    def given(self, agent: str) -> int:
        return sum(gift.amount for gift in self.state.transfers if gift.giver == agent)

    def received(self, agent: str) -> int:
        return sum(gift.amount for gift in self.state.transfers if gift.receiver == agent)

    def left(self, agent: str) -> int:
        if self.options.budget == "pooled":
            return self.unspent
        share, remainder = divmod(self.total, len(self.state.seats))
        share += list(self.state.seats).index(agent) < remainder
        return max(0, share + self.received(agent) - self.given(agent) - self.spent(agent))

    def describe(self, agent: str) -> str:
        holder = "The team's pool has" if self.options.budget == "pooled" else "You have"
        return f"{holder} {self.left(agent)} {self.options.budget_unit} left."
