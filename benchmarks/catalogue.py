"""A catalogue of 5,000 asyncode tasks: listing, building an environment, and memory over play."""

import json
import shutil
import time
from pathlib import Path

import psutil

from teamgym import cache
from teamgym.baselines import rollout
from teamgym.envs import asyncode_v0

SHOP = Path(__file__).parents[1] / "tests/samples/0.1/shop"
TASKS = 5000


def timed(what, work):
    start, cpu = time.perf_counter(), time.process_time()
    result = work()
    print(f"{what}: {time.perf_counter() - start:.2f} s ({time.process_time() - cpu:.2f} s of CPU)")
    return result


def main():
    manifest = json.loads((SHOP / "task.json").read_text())
    ours = asyncode_v0.parallel_env.catalogue
    with cache.Scratch() as scratch:
        for number in range(TASKS):
            name, split = f"shop-{number}", "train" if number % 10 else "test"
            folder = shutil.copytree(SHOP, scratch.path / split / name)
            (folder / "task.json").write_text(json.dumps(manifest | {"name": name, "split": split}))
        timed("Making the index, once", lambda: ours.at(scratch.path).summaries())
        timed("Listing a split", lambda: ours.at(scratch.path).names("train"))
        with timed("Building", lambda: asyncode_v0.parallel_env(catalogue=scratch.path)) as env:
            for seed in range(1, 1501):
                rollout(env, "oracle", seed=seed)
                if seed % 300 == 0:
                    print(f"After {seed} episodes: {psutil.Process().memory_info().rss >> 20} MB")


if __name__ == "__main__":
    main()
