"""A SWECraft episode: each agent's tools, its budget, and the reminders that it gets."""

from typing import Annotated

from pydantic import PositiveInt

from teamgym.envs.base import Event, Result, tool, workspace
from teamgym.envs.swecraft import briefs, metrics
from teamgym.envs.swecraft.budget import Budget
from teamgym.envs.swecraft.forge import ISSUE_TOOLS, PULL_REQUEST_TOOLS, ForgeEpisode
from teamgym.envs.swecraft.options import COORDINATOR
from teamgym.envs.swecraft.state import Transfer
from teamgym.errors import AgentError, unknown
from teamgym.policy import Metrics

_PROFILER = """\
import cProfile, pstats, sys
code, profiler = compile(sys.stdin.buffer.read(), "<code>", "exec"), cProfile.Profile()
profiler.runctx(code, scope := {"__name__": "__main__"}, scope)
pstats.Stats(profiler).sort_stats("tottime").print_stats(30)
"""


class SWECraftEpisode(ForgeEpisode):
    """Adds budgets, wakes and profiling to the maintainers' tools and the forge."""

    @property
    def budget(self) -> Budget:
        """What each agent may still spend."""
        return Budget(self.options, self.state)

    def tool_names(self, agent: str) -> list[str]:
        """The tools that an agent's role and the options allow."""
        options, maintains = self.options, agent != COORDINATOR
        has_teammates = len(self.team()) > 1
        names = ["bash", "read_file", "profile", "sync"]
        if maintains:
            names += ["write_file", "edit_file", "publish", "release"]
        if not self.isolated:
            names += ISSUE_TOOLS
        if maintains and not self.isolated:
            names += PULL_REQUEST_TOOLS
        if has_teammates and options.communication == "direct":
            names.append("message")
        if has_teammates and not self.isolated:
            names.append("wait")
        if has_teammates and options.budget == "transferable":
            names.append("give_budget")
        if options.wake_turns is not None:
            names.append("write_notebook")
        return [*names, "finish"]

    def brief(self, agent: str) -> str:
        """An agent's first observation, which is repeated at each wake."""
        return briefs.brief(self.task, self.ownership, self.budget, agent)

    def metrics(self) -> Metrics:
        """The speedup, its history, and how the team spent its budget."""
        return metrics.measure(self.budget)

    def begin(self) -> None:
        """Set up the state, and retire any agent whose share of the budget is zero."""
        super().begin()
        self._retire_agents_without_budget()

    @tool(local=True)
    def profile(
        self,
        agent: str,
        code: Annotated[str, "A Python program."],
        repo: Annotated[str | None, "Run in this package's folder, on your copy of it."] = None,
    ) -> Result:
        """Run Python code under cProfile, and show the functions that take the most time."""
        folder = self.repository(repo) if repo else "."
        sandbox, timeout = self.runtime.sandboxes[agent], self.options.command_timeout
        command = f"cd {folder} && python3 -c '{_PROFILER}'"
        done = sandbox.run(command, timeout=timeout, stdin=code.encode(errors="replace"))
        return workspace.describe(done, self.options.limits, timeout)

    @tool(local=True)
    def write_notebook(self, agent: str, text: Annotated[str, "The whole new text."]) -> str:
        """Replace your private notebook. It is all that you will remember in your next wake."""
        self.check_length(text)
        self.state.members[agent].notebook = text
        return "Saved."

    @tool()
    def give_budget(
        self,
        agent: str,
        to: Annotated[str, "A teammate's id."],
        amount: Annotated[PositiveInt, "In the budget's unit."],
    ) -> str:
        """Give some of your own remaining budget to a teammate."""
        if to not in self.others(agent):
            raise AgentError(unknown("teammate", to, self.others(agent)))
        if self.state.seats[to].status == "finished":
            raise AgentError(f"{to} has finished.")
        if amount > self.budget.left(agent):
            raise AgentError("You have less than that left.")
        self.state.transfers.append(Transfer(self.state.step, agent, to, amount))
        gift = f"{amount} {self.options.budget_unit}"
        self.notify([to], Event("transfer", f"{agent} gave you {gift}.", agent, {"amount": amount}))
        return f"Gave {to} {gift}."

    def finish(self, agent: str, summary: str | None = None) -> str:
        """End an agent's part, unless `force_continues` refuses it while budget is left."""
        self.check_length(summary or "")
        member, left = self.state.members[agent], self.budget.left(agent)
        if left and member.refused_finishes < self.options.force_continues:
            member.refused_finishes += 1
            raise AgentError("Not finished: you have budget left. Look for more to speed up.")
        member.budget_left_at_finish = left
        return super().finish(agent, summary)

    def after_turn(self, agent: str) -> None:
        """Start a new wake if one is due, and send the reminders that the options ask for."""
        options, seat, member = self.options, self.state.seats[agent], self.state.members[agent]
        # Without a total, the budget is derived from `max_turns` and already enforces it.
        if options.budget_total is not None:
            super().after_turn(agent)
        if seat.status == "finished" or not self.budget.left(agent):
            return
        wake = options.wake_turns
        if wake and seat.turns % wake == 0:
            seat.brief_due = True
        if seat.status != "active":
            return  # A reminder is an event, and would wake an agent that chose to wait.
        if wake and wake > 1 and (seat.turns + 1) % wake == 0:
            self.tell(agent, Event("wake_ending", briefs.WAKE_ENDING))
        if options.nudge_every and seat.turns >= member.last_nudge + options.nudge_every:
            member.last_nudge = seat.turns
            if not self.isolated:
                self.tell(agent, Event("nudge", briefs.NUDGE))
        if options.disclose_budget:
            self.remind_of_budget(agent)

    def remind_of_budget(self, agent: str) -> None:
        """Tell an agent what it has left."""
        left = {"left": self.budget.left(agent)}
        self.tell(agent, Event("budget", self.budget.describe(agent), data=left))

    def after_step(self) -> None:
        """Retire the agents whose budget has run out."""
        self._retire_agents_without_budget()

    def _retire_agents_without_budget(self) -> None:
        seats = self.state.seats
        working = [agent for agent in self.order() if seats[agent].status != "finished"]
        spent = [agent for agent in working if not self.budget.left(agent)]
        if self.options.budget == "pooled" and self.options.budget_unit == "turns":
            # Agents act at once, so only as many may stay as the pool has turns for.
            working.sort(key=lambda agent: seats[agent].asleep)
            spent = working[self.budget.unspent :]
        for agent in spent:
            self.retire(agent, "Your budget is spent.")
