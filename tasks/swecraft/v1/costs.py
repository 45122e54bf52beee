"""What a workload costs a process that runs it many times: start-up, steady work and memory."""

from teamgym.sandbox.spec import MEGABYTE
from teamgym.tasks.swecraft.meter import Reading

ROUNDS = 1000
"""The batches of each workload that a process runs. That is a few seconds of work for each."""
ALLOWANCE = MEGABYTE
"""The memory that releases may keep in one workload's process, beyond the starting versions'."""
CHARGE = 0.25
"""What each further megabyte adds to the workload's cost."""


def ratios(start: Reading, now: Reading) -> dict[str, float]:
    """Each workload's starting cost over its current cost, before any charge for memory.

    Start-up is the import and the first batch of every workload. The workloads share it in
    proportion to their starting costs, so a short one doesn't carry more than its part.
    """
    total = sum(max(run.cost, 1) for run in start.runs.values())

    def cost(reading: Reading, name: str) -> float:
        share = max(start.runs[name].cost, 1) / total
        return share * reading.import_cost + (ROUNDS - 1) * max(reading.runs[name].cost, 1)

    return {name: cost(start, name) / cost(now, name) for name in start.runs}


def projected(halfway: int, end: int, rounds: int) -> int:
    """The bytes kept after `ROUNDS` batches, if growth goes on as in the last half of `rounds`."""
    growth = max(0, end - halfway) / (rounds - rounds // 2)
    return round(end + growth * (ROUNDS - rounds))


def memory_factor(kept: int) -> float:
    """What a workload's cost is multiplied by, when releases keep this many more bytes."""
    return 1 + CHARGE * max(0, kept - ALLOWANCE) / MEGABYTE
