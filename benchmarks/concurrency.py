"""Many episodes at once whose policy takes ten seconds a turn, and a report of a thousand.

`python -m benchmarks.concurrency [STEPS [EPISODES]]`. A thousand episodes need about 11 GB.
"""

import shutil
import sys
import time
from pathlib import Path

from benchmarks.harness import megabytes, ratio, timed
from teamgym import Action, baselines, cache, call, threads
from teamgym.baselines import report
from teamgym.baselines.runner.results import DETAILS, RESULTS
from teamgym.policy import Info, ToolSchema

THINKING = 10.0
PROBLEMS = 8
"""Episodes share this many problems, as groups do in training. Each new one costs a graded run."""


class Slow:
    """Stands in for a model: it waits, then runs a command."""

    def __init__(self, env: object, agent: str) -> None:
        pass

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        time.sleep(THINKING)
        return call("bash", command="ls")

    def fork(self) -> "Slow":
        return self


def many(folder: Path, steps: int, episodes: int, workers: int | None) -> None:
    def midway() -> float:
        time.sleep(0.8 * steps * THINKING)
        return megabytes()

    memory, started = threads.start(midway), time.perf_counter()
    run = baselines.run(
        "asyncode_v1",
        "cachetools",
        policy="benchmarks.concurrency:Slow",
        seeds=episodes,
        max_turns=steps,
        problems=PROBLEMS,
        workers=workers,
        concurrency=episodes // (workers or 1),
        out=folder,
    )
    wall = time.perf_counter() - started
    assert not run.errors, run.errors[0].error
    assert all(result.metrics["steps"] == steps for result in run.results)
    laps = [result.document(folder, DETAILS)["seconds"] for result in run.results]
    stepping = sum(sum(each["policy"]) + sum(each["step"]) for each in laps) / episodes
    agents = sum(len(result.returns) for result in run.results)
    where = f"on Ray with {workers} workers" if workers else "in one process"
    print(f"\n{episodes} episodes of {steps} steps, {agents} agents, {where}: {wall:.1f} s")
    ratio("throughput over the ideal, start to end", steps * THINKING / wall, least=0.8)
    ratio("throughput over the ideal, while stepping", steps * THINKING / stepping)
    each = memory.result() / agents
    verdict = "met" if each <= 6 else "MISSED"
    print(f"  PSS of every process, for each agent: {each:.1f} MB  (at most 6: {verdict})")


def big_report(folder: Path, episodes: int = 1000) -> None:
    """The page of one oracle episode copied many times, opened in Chromium."""
    from playwright.sync_api import sync_playwright

    result = baselines.run("asyncode", "cachetools", policy="oracle", out=folder).results[0]
    copies = (result.model_copy(update={"id": str(n), "seed": n}) for n in range(episodes))
    (folder / RESULTS).write_text("".join(c.model_dump_json(by_alias=True) + "\n" for c in copies))
    path = folder / "report.html"
    writing = timed(lambda: report.write_page(report.compare([folder]), path))
    with sync_playwright() as playwright:
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=program).new_page()
        opening = timed(lambda: (page.goto(path.as_uri()), page.wait_for_selector("#episode h2")))
    print(f"\nA report of {episodes} episodes: {path.stat().st_size / 2**20:.0f} MB")
    print(f"  written in {writing:.1f} s, and open with its first episode in {opening:.1f} s")


def main(steps: int = 50, episodes: int = 1000) -> None:
    with cache.Scratch() as scratch:
        baselines.run("asyncode_v1", "cachetools", policy="noop", out=scratch.path / "warm-up")
        many(scratch.path / "many", steps, episodes, None)
        big_report(scratch.path / "report")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
