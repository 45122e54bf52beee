"""Many episodes with their sandboxes killed at random. Exits with 1 on a wrong reward or a leak.

Usage: python -m benchmarks.soak [EPISODES]
"""

import contextlib
import gc
import random
import sys
import threading
from collections import Counter

import psutil

from teamgym import InfrastructureError, cache, call
from teamgym.envs import asyncode_v0
from teamgym.envs.base import TeamEnv
from teamgym.sandbox import cgroups
from teamgym.sandbox.pool import Pool

ME = psutil.Process()


def kill_sandboxes(stop: threading.Event, tally: Counter[str]) -> None:
    """Kill one of this process's own sandboxes, an agent's or a grader's, every so often."""
    chance = random.Random(0)
    while not stop.wait(chance.uniform(0, 0.6)):
        with contextlib.suppress(psutil.Error, IndexError):
            chance.choice(ME.children()).children()[0].kill()
            tally["kills"] += 1


def play(env: TeamEnv, seed: int) -> bool:
    """Whether the return is what the work deserves: 1 if both agents do theirs, and otherwise 0."""
    chance = random.Random(seed)
    env.reset(seed=seed)
    workers = [agent for agent in env.agents if chance.random() < 0.8]
    env.step(dict.fromkeys(env.agents, call("bash", command="sleep 0.01; git status")))
    env.step(
        {
            agent: [
                call("write_file", path=path, content=file.data.decode())
                for path, file in env.task.work_of([agent]).items()
            ]
            for agent in workers
        }
    )
    with env.fork() if chance.random() < 0.2 else contextlib.nullcontext(env) as going:
        rewards = going.step(dict.fromkeys(going.agents, call("finish")))[1]
    return rewards == dict.fromkeys(rewards, float(len(workers) == len(rewards)))


def held() -> dict[str, int]:
    gc.collect()
    groups = [g for parent in cgroups.parents() for g in parent.glob(f"teamgym-*-{ME.pid}-*")]
    return {
        "processes": len(ME.children(recursive=True)),
        "descriptors": ME.num_fds(),
        "folders": len(list(cache.owner_folder().iterdir())),
        "cgroups": len(groups),
    }


def main() -> None:
    episodes = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    with asyncode_v0.parallel_env() as env:
        play(env, 0)
    before, memory, tally, stop = held(), [], Counter[str](), threading.Event()
    graders = Pool.shared()
    killer = threading.Thread(target=kill_sandboxes, args=(stop, tally))
    killer.start()
    try:
        for seed in range(episodes):
            # One episode in 20 grades afresh, so that kills also land on graders at work.
            with asyncode_v0.parallel_env(cache_verdicts=seed % 20 != 0) as env:
                try:
                    tally["right" if play(env, seed) else "wrong"] += 1
                except InfrastructureError:
                    tally["infrastructure errors"] += 1
            if (seed + 1) % max(1, episodes // 10) == 0:
                memory.append(ME.memory_info().rss / 2**20)
    finally:
        stop.set()
        killer.join()
    del graders
    after = held()
    print(f"{episodes} episodes: {tally['wrong']} wrong rewards; {dict(tally)}")
    print(f"held before: {before}\nheld after:  {after}")
    print("MB resident after each tenth:", " ".join(f"{mb:.1f}" for mb in memory))
    sys.exit(int(bool(tally["wrong"]) or before != after or memory[-1] > memory[1] * 1.05))


if __name__ == "__main__":
    main()
