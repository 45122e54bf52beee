"""Seats of mixed speed under each clock, and many episodes from one event loop.

`python -m benchmarks.clocks [EPISODES]`. The policies are scripted: they sleep in place of a model.
"""

import asyncio
import resource
import sys
import time

import psutil

from benchmarks.harness import ratio
from examples.shell_v0 import ShellEnv
from teamgym import Action, call
from teamgym.baselines import arollout, rollout
from teamgym.envs import asyncode_v0
from teamgym.policy import Info, ToolSchema
from teamgym.sandbox.pool import Pool

PACES = {"dev_0": (0.2, 15), "dev_1": (3.0, 4)}
"""For each seat, the seconds that it thinks in a turn, and its turns."""


class Paced:
    """Thinks for a fixed time, and then runs a command. Its last turn finishes."""

    def __init__(self, seconds: float, turns: int) -> None:
        self.seconds, self.turns_left = seconds, turns
        self.started = self.finished = 0.0

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        self.started = self.started or time.perf_counter()
        time.sleep(self.seconds)
        self.turns_left -= 1
        return call("bash", command="ls") if self.turns_left else call("finish")

    def listen(self, observation: str, info: Info) -> None:
        self.finished = time.perf_counter()

    def fork(self) -> "Paced":
        return self


def mixed_speeds() -> None:
    slowest = max(seconds * turns for seconds, turns in PACES.values())
    print(f"\nTwo seats of mixed speed. The slower thinks for {slowest:g} s in all")
    with asyncode_v0.parallel_env("cachetools") as env:
        rollout(env, "noop", 0)  # It fills the caches, and starts the sandboxes.
        for clock in ("steps", "wall"):
            team = {agent: Paced(*pace) for agent, pace in PACES.items()}
            started = time.perf_counter()
            rollout(env, team, 0, clock=clock)
            whole = time.perf_counter() - started
            fast = team["dev_0"].finished - team["dev_0"].started
            print(f"  {clock}: the episode took {whole:.1f} s, and the faster seat {fast:.1f} s")
    ratio("wall, over the slower seat's own time", whole / slowest, most=1.2)


class Meeting:
    """Runs a command, waits until every episode has, and then writes its part of the answer."""

    def __init__(self, everyone: asyncio.Barrier, work: Action) -> None:
        self.everyone, self.work = everyone, work

    async def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        if "brief" in info:
            return call("bash", command="true")
        await self.everyone.wait()
        return self.work

    def fork(self) -> "Meeting":
        return self


async def one_loop(episodes: int) -> None:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = ShellEnv().task.manifest.reference.items()
    works = [[call("write_file", path=p, content=text), call("finish")] for p, text in files]
    everyone, me = asyncio.Barrier(2 * episodes + 1), psutil.Process()

    async def play(seed: int) -> float:
        team = {f"dev_{number}": Meeting(everyone, work) for number, work in enumerate(works)}
        async with ShellEnv() as env:
            return float((await arollout(env, team, seed, clock="wall")).metrics["score"])

    print(f"\n{episodes} episodes of two agents from one event loop")
    started = time.perf_counter()
    async with asyncio.TaskGroup() as group:
        playing = [group.create_task(play(seed)) for seed in range(episodes)]
        while everyone.n_waiting < 2 * episodes:
            await asyncio.sleep(0.1)
        print(f"  With all in progress: {me.num_fds()} open files, {me.num_threads()} threads")
        await everyone.wait()
    solved = sum(each.result() == 1 for each in playing)
    print(f"  {solved} of {episodes} scored 1, in {time.perf_counter() - started:.0f} s")
    print(f"  The limit on open files at the start: soft {limit[0]}, hard {limit[1]}")


def main() -> None:
    _graders = Pool.shared()
    asyncio.run(one_loop(int(sys.argv[1]) if sys.argv[1:] else 500))
    mixed_speeds()


if __name__ == "__main__":
    main()
