"""What episodes that publish endless loops cost the others in their process.

`python -m benchmarks.hangs [ENV]`, for a version of asyncode. In each of 20 episodes a scripted
agent thinks, runs a command and publishes a new tree, over and over. One that hangs never thinks.
"""

import random
import statistics
import sys
import threading
import time
import uuid
from collections import defaultdict

from benchmarks.harness import ratio, timed
from teamgym import call, registry, threads
from teamgym.envs.base import TeamEnv
from teamgym.sandbox.pool import Pool

EPISODES, HANGING = 20, 2
THINKING_SECONDS, ROUND_SECONDS, ROUNDS = 10, 30, 2
Samples = dict[str, list[float]]


def publish(env: TeamEnv, *, hangs: bool) -> None:
    added = f"\n# {uuid.uuid4()}\n" + ("while True: pass\n" if hangs else "")
    files = env.task.work_of(["dev_0"]).items()
    writes = [call("write_file", path=p, content=file.data.decode() + added) for p, file in files]
    env.step({"dev_0": [*writes, call("publish", message="More")]})


def play(env: TeamEnv, hangs: bool, stop: threading.Event, seconds: Samples) -> None:
    command = {"dev_0": call("bash", command="git status")}
    while hangs and not stop.is_set():
        seconds["hang"].append(timed(lambda: publish(env, hangs=True)))
    while not stop.wait(random.uniform(0, 2 * THINKING_SECONDS)):
        seconds["command"].append(timed(lambda: env.step(command)))
        seconds["publish"].append(timed(lambda: publish(env, hangs=False)))


def main(name: str = "asyncode_v1") -> None:
    _graders = Pool.shared()
    envs = [registry.environment(name)("cachetools") for _ in range(EPISODES)]
    for env in envs:
        env.reset(seed=0)
    publish(envs[0], hangs=False)
    samples: dict[int, Samples] = {0: defaultdict(list), HANGING: defaultdict(list)}
    for hanging in [0, HANGING] * ROUNDS:
        stop = threading.Event()
        playing = [
            threads.start(play, env, number < hanging, stop, samples[hanging])
            for number, env in enumerate(envs)
        ]
        time.sleep(ROUND_SECONDS)
        stop.set()
        for each in playing:
            each.result()
    print(f"\n{name}: {EPISODES} episodes, of which none or {HANGING} publish endless loops")
    for kind in ("command", "publish"):
        calm, beside = (statistics.median(each[kind]) for each in samples.values())
        count = len(samples[HANGING][kind])
        print(f"  A healthy {kind}: {calm:.3f} s, and {beside:.3f} s beside them (of {count})")
        ratio(f"The others' median {kind}", beside / calm, most=2)
    print(f"  A publish that hangs: {statistics.median(samples[HANGING]['hang']):.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
