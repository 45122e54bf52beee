"""How long `swecraft_v1`'s steps wait for measuring, when a policy takes 5 s a turn.

A scripted team of three releases the world's reference. Each agent spends `--work` idle turns
before each of its real ones, its last `finish` included. All the time inside `step` counts as
waiting. Verdict caching is off, so the starting costs are measured too.
The target is less than a tenth of the episode.
"""

import argparse
import os
import sys
import time

from teamgym import call
from teamgym.envs import swecraft_v1
from teamgym.envs.base import players
from teamgym.policy import Info

TURN_SECONDS, TARGET = 5.0, 0.1


def play(world: str, work: int, delay: int | None) -> tuple[list[float], float, int]:
    """The seconds inside each `step`, the episode's seconds, and the number of releases."""
    options = {} if delay is None else {"payment_delay": delay}
    with swecraft_v1.parallel_env(world, team_size=3, cache_verdicts=False, **options) as env:
        observations, infos = env.reset(seed=0)
        seats = players.seat(env, "oracle", env.agents)
        idled = dict.fromkeys(env.agents, 0)
        unread: dict[str, Info] = {agent: infos[agent].copy() for agent in env.agents}
        started, waits = time.perf_counter(), []
        while env.agents:
            actions = {}
            for agent in (agent for agent in env.agents if infos[agent]["status"] == "active"):
                unread[agent]["events"] = [*unread[agent]["events"], *infos[agent]["events"]]
                if idled[agent] < work:
                    idled[agent] += 1
                    actions[agent] = call("list_issues")
                    continue
                action = seats[agent].act(observations[agent], unread[agent], env.tools(agent))
                actions[agent], unread[agent]["events"] = action, []
                idled[agent] = work if action == call("wait") else 0
            time.sleep(TURN_SECONDS)
            before = time.perf_counter()
            observations, _, _, _, infos = env.step(actions)
            waits.append(time.perf_counter() - before)
        assert not env.metrics()["broken"]
        return waits, time.perf_counter() - started, len(env.metrics()["releases"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("world", nargs="?", default="networking")
    parser.add_argument("--work", type=int, default=8, help="idle turns before each real one")
    parser.add_argument("--delay", type=int, help="payment_delay; 0 measures in the step itself")
    args = parser.parse_args()
    waits, whole, releases = play(args.world, args.work, args.delay)
    waited = sum(waits)
    print(
        f"{args.world}: {releases} releases, and {len(waits)} steps took {waited:.1f} s of "
        f"{whole:.0f} s ({waited / whole:.1%}). The last took {waits[-1]:.1f} s, and the longest "
        f"before it {max(waits[:-1]):.1f} s, at a load of {os.getloadavg()[1]:.1f}"
    )
    return int(waited / whole >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
