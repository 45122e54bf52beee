"""What agents are told. Nothing here may name a hidden dependent or a workload."""

from collections.abc import Mapping, Sequence

from teamgym.envs.swecraft.budget import Budget
from teamgym.envs.swecraft.options import COORDINATOR
from teamgym.tasks.swecraft.world import World

NUDGE = (
    "Take one collaborative step now: read the open issues, review a pull request, or tell another "
    "package's owner what you have found."
)
WAKE_ENDING = "This wake ends after your next turn. Put what you need to remember in your notebook."

_GOAL = """\
The team's one goal is to make these packages faster without changing their behaviour. It is \
judged by the speedup of programs that depend on them, which you will never see. One that fails \
its tests or gives different output counts against you. So does a release that changes \
interpreter-wide state, such as the garbage collector, or starts threads or processes. Added \
import time is charged, nothing lasts from one run to the next, and only a package's own Python \
modules and data ship."""
_WORKSPACE = """\
Each package is a git repository in your workspace. Python that you start in a package's folder \
imports your copy of that package, and the latest releases of the others. Anywhere else it imports \
releases alone. Run a package's tests in its folder. Some may fail from the start, for want of a \
network or a tool. The profile tool shows what is slow."""
_COSTS = {
    "instructions": "Cost is the instruction count, as `valgrind --tool=cachegrind --cache-sim=no "
    "--cachegrind-out-file=/dev/null python SCRIPT` prints it.",
    "cpu_time": "Cost is CPU time.",
}
_MAINTAINER = """\
Nobody assigns tasks. In a package that you own, publish your changes and then release them: other \
packages and outside users get only releases, and finishing releases nothing."""
_COORDINATOR = "You coordinate the maintainers. You can study the code, but can't change it."
_CHANNELS = {
    "isolated": "You work alone: you can't reach the others, nor see their packages change.",
    "forge": "The team talks through issues and pull requests, where @mentions notify. A change to "
    "someone else's package goes by pull request.",
}
_CHANNELS["direct"] = f"{_CHANNELS['forge']} You can also send messages."
_BUDGETS = {
    "equal": "Every agent has an equal budget.",
    "pooled": "The team draws on one budget.",
    "transferable": "Every agent starts with an equal budget, and may give some of it away.",
}


def brief(
    world: World,
    ownership: Mapping[str, Sequence[str]],
    budget: Budget,
    agent: str,
    rules: str | None = None,
) -> str:
    """An agent's first observation: the packages, the `rules`, its role and its budget."""
    options, state = budget.options, budget.state
    rows = []
    for package in world.packages:
        owners = ", ".join(name for name, owned in ownership.items() if package.name in owned)
        needs = f", depends on {', '.join(package.requires)}" if package.requires else ""
        tests = f"Tests: `{package.tests}`" if package.tests else "No tests."
        owned = f"Owned by {owners or 'nobody'}."
        rows.append(f"- {package.name} {package.version}{needs}. {owned} {tests}")
    role = _COORDINATOR if agent == COORDINATOR else _MAINTAINER
    if COORDINATOR in ownership and agent != COORDINATOR:
        role = role.replace("Nobody assigns tasks.", f"{COORDINATOR} coordinates the team.")
    parts = [
        f"You are {agent}, in a team of {len(ownership)} that maintains these Python packages:",
        "\n".join(rows),
        rules or f"{_GOAL} {_COSTS[options.meter]}",
        _WORKSPACE,
        f"{role} {_CHANNELS[options.communication]}",
    ]
    if options.disclose_budget:
        parts.append(f"{_BUDGETS[options.budget]} {budget.describe(agent)}")
    if options.wake_turns:
        wake = state.seats[agent].turns // options.wake_turns + 1
        parts.append(
            f"This is wake {wake}. After every {options.wake_turns} turns you start afresh, with "
            "your files, this brief and your notebook. Your notebook reads:\n"
            + (state.members[agent].notebook or "(It is empty.)")
        )
    return "\n\n".join(parts)
