"""What each agent may still spend."""

from dataclasses import dataclass

from teamgym.envs.swecraft.options import SWECraftOptions
from teamgym.envs.swecraft.state import SWECraftState


@dataclass(frozen=True)
class Budget:
    """Works out budgets from an episode's state. Amounts are in `options.budget_unit`."""

    options: SWECraftOptions
    state: SWECraftState

    @property
    def total(self) -> int:
        """The whole team's budget."""
        return self.options.budget_total or self.options.max_turns * len(self.state.seats)

    @property
    def unspent(self) -> int:
        """What the whole team has left."""
        return max(0, self.total - sum(map(self.spent, self.state.seats)))

    def spent(self, agent: str) -> int:
        """What an agent has spent."""
        seat = self.state.seats[agent]
        return seat.turns if self.options.budget_unit == "turns" else seat.tokens

    def given(self, agent: str) -> int:
        """What an agent has given to teammates."""
        return sum(gift.amount for gift in self.state.transfers if gift.giver == agent)

    def received(self, agent: str) -> int:
        """What an agent has been given by teammates."""
        return sum(gift.amount for gift in self.state.transfers if gift.receiver == agent)

    def left(self, agent: str) -> int:
        """What an agent may still spend. With a pooled budget, that is the whole pool."""
        if self.options.budget == "pooled":
            return self.unspent
        share, remainder = divmod(self.total, len(self.state.seats))
        if list(self.state.seats).index(agent) < remainder:
            share += 1
        return max(0, share + self.received(agent) - self.given(agent) - self.spent(agent))

    def describe(self, agent: str) -> str:
        """A sentence that tells an agent what is left."""
        holder = "The team's pool has" if self.options.budget == "pooled" else "You have"
        return f"{holder} {self.left(agent)} {self.options.budget_unit} left."
