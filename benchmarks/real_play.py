"""Episodes shaped like those that a model played blind, beside mini-swe-agent's environments.

`python -m benchmarks.real_play [TASK ...]`, on an idle machine: CPU time is the whole machine's,
since Docker's processes are not ours.

Each scripted agent reads, runs its tests and sees them fail, writes its files, publishes, syncs,
runs its tests and sees them pass, changes one function and publishes again. The other sides run the
same commands, with their agents side by side too. For a publish they run the visible tests once on
the merged tree, which they get for nothing. teamgym runs its hidden checks, which are more work.
"""

import ast
import contextlib
import random
import shlex
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import peers
from benchmarks.harness import machine_cpu, ratio
from teamgym import cache, call, folders
from teamgym.envs import asyncode_v1
from teamgym.sandbox.pool import Pool
from teamgym.tasks.asyncode.v1 import CATALOGUE, CheckedTask

TASKS = ("cachetools", "deprecated", "itsdangerous", "jmespath", "tinydb", "wcwidth")
ROUNDS = 3
OURS, DOCKER, BUBBLEWRAP = "teamgym", "mini-swe-agent, Docker", "mini-swe-agent, bubblewrap"


class Step(NamedTuple):
    kind: str
    """`other`, `failing tests`, `passing tests`, `publish` or `sync`."""
    commands: dict[str, str]
    """By agent. Only the agents matter in a publish or a sync."""


def writing(path: str, data: bytes) -> str:
    return f"printf %s {shlex.quote(data.decode())} > {path}"


def with_one_function_changed(source: bytes) -> bytes:
    """The source with a statement that does nothing at the start of its longest function."""
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    longest = max(functions, key=lambda node: node.end_lineno - node.lineno)
    first = longest.body[1 if ast.get_docstring(longest) and longest.body[1:] else 0]
    lines = source.splitlines(keepends=True)
    start = min(node.lineno for node in [first, *getattr(first, "decorator_list", ())])
    lines.insert(start - 1, b" " * first.col_offset + b"_unused = None\n")
    return b"".join(lines)


def main_file(task: CheckedTask, agent: str) -> str:
    """The file in which the agent has the most functions to write."""
    counts = Counter(name.partition("::")[0] for name in task.checks.functions)
    return max(task.files_of([agent]), key=lambda path: counts[path])


def own_tests(task: CheckedTask, agent: str) -> list[str]:
    """The files with graded tests that need the agent's work, as its brief lists them."""
    tests = (test for test, check in task.checks.tests.items() if agent in check.needs)
    return sorted({test.partition("::")[0] for test in tests})


def script(task: CheckedTask) -> list[Step]:
    agents = list(task.manifest.agents)

    def everyone(kind: str, command: Callable[[str], str]) -> Step:
        return Step(kind, {agent: command(agent) for agent in agents})

    def test(agent: str) -> str:
        return f"python -m pytest -q {' '.join(own_tests(task, agent))} 2>&1 | tail -30"

    def write(agent: str) -> str:
        return "\n".join(writing(p, task.reference[p].data) for p in task.files_of([agent]))

    def edit(agent: str) -> str:
        path = main_file(task, agent)
        return writing(path, with_one_function_changed(task.reference[path].data))

    publishes = [Step("publish", {agent: ""}) for agent in agents]
    return [
        everyone("other", lambda agent: f"git ls-files; cat {main_file(task, agent)}"),
        everyone("other", lambda agent: f"sed -n 1,200p {own_tests(task, agent)[0]}"),
        everyone("failing tests", test),
        everyone("other", write),
        *publishes,
        everyone("sync", lambda agent: ""),
        everyone("passing tests", test),
        everyone("other", edit),
        everyone("other", lambda agent: "git status --short; git diff --stat"),
        *publishes,
    ]


def check(step: Step, output: str) -> None:
    """The tests must really have run, on every side."""
    if step.kind.endswith("tests"):
        summary = output.strip().splitlines()[-1]
        words = (" failed", " error") if step.kind == "failing tests" else (" passed",)
        assert any(word in summary for word in words), output


@contextlib.contextmanager
def lap(laps: Counter[str], kind: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    laps[kind] += time.perf_counter() - started


def new_env(task: CheckedTask) -> asyncode_v1.AsynCodeEnv:
    """It grades only what the reward needs, as the other sides do, and remembers no verdict."""
    return asyncode_v1.parallel_env(task.name, amendments=0, checks="reward", cache_verdicts=False)


def play(env: asyncode_v1.AsynCodeEnv, step: Step) -> None:
    tool = {"publish": call("publish", message="Work"), "sync": call("sync")}.get(step.kind)
    actions = {agent: tool or call("bash", command=text) for agent, text in step.commands.items()}
    infos = env.step(actions)[4]
    for agent in actions:
        assert infos[agent]["results"][0]["ok"], infos[agent]
        check(step, infos[agent]["results"][0]["text"])


def ours(task: CheckedTask, trees: list[folders.Files] | None = None) -> Counter[str]:
    """Play in a new environment. Returns the seconds by kind of step."""
    laps: Counter[str] = Counter()
    with new_env(task) as env:
        with lap(laps, "start"):
            env.reset(seed=0)
        for step in script(task):
            with lap(laps, step.kind):
                play(env, step)
            if trees is not None and step.kind == "publish":
                trees.append(env.episode.runtime.store.files(env.episode.state.heads[""]))
        with lap(laps, "end"):
            assert env.end()[4]["dev_0"]["metrics"]["score"] == 1
    return laps


def theirs(task: CheckedTask, make: Callable[[], Any], made: list[Any]) -> Counter[str]:
    """Play in environments from `make`, which hold each published tree under /opt/merged."""
    laps: Counter[str] = Counter()
    graded = " ".join(sorted({test.partition("::")[0] for test in task.checks.tests}))
    path = ":".join([*task.manifest.import_roots, "/opt/env"])
    grade = f"PYTHONPATH={path} python -m pytest -q --tb=no -p no:cacheprovider {graded}; true"
    published = 0
    with ThreadPoolExecutor() as pool:
        with lap(laps, "start"):
            made += pool.map(lambda _: make(), task.manifest.agents)
        seats = dict(zip(task.manifest.agents, made, strict=True))
        for step in script(task):
            published += step.kind == "publish"
            fixed = {
                "publish": f"cd /opt/merged/{published} && {grade}",
                "sync": f"cp -r /opt/merged/{published}/. .",
            }.get(step.kind)
            commands = [fixed or command for command in step.commands.values()]
            with lap(laps, step.kind):
                outputs = list(pool.map(peers.run, map(seats.get, step.commands), commands))
            for output in outputs:
                check(step, output)
    return laps


class Sample(NamedTuple):
    laps: Counter[str]
    cpu: float


def measured(play: Callable[[], Counter[str]]) -> Sample:
    before = machine_cpu()
    return Sample(play(), machine_cpu() - before)


def contenders(task: CheckedTask, image: str, merged: Path) -> dict[str, Callable[[], Sample]]:
    def in_docker() -> Sample:
        made: list[Any] = []
        volume = [f"--volume={merged}:/opt/merged:ro"]
        sample = measured(
            lambda: theirs(task, lambda: peers.mini_docker(image, task, volume), made)
        )
        peers.remove(*made)
        return sample

    def in_bubblewrap() -> Sample:
        mounts = {"/opt/merged": merged}
        return measured(lambda: theirs(task, lambda: peers.mini_bubblewrap(task, mounts), []))

    return {
        OURS: lambda: measured(lambda: ours(task)),
        DOCKER: in_docker,
        BUBBLEWRAP: in_bubblewrap,
    }


def main(names: Sequence[str] = TASKS) -> None:
    _warm_graders = Pool.shared()
    laps: dict[str, Counter[str]] = defaultdict(Counter)
    cpu: Counter[str] = Counter()
    shuffler = random.Random(0)
    print(f"\nEpisodes shaped like blind play: wall and CPU seconds (median of {ROUNDS})")
    for task in map(CATALOGUE.load, names):
        trees = [task.start]
        ours(task, trees)
        with peers.task_image(task) as image, cache.Scratch() as scratch:
            for number, tree in enumerate(trees):
                folders.write_files(scratch.path / str(number), tree)
            sides, samples = contenders(task, image, scratch.path), defaultdict(list)
            for _ in range(ROUNDS):
                for side in shuffler.sample(list(sides), len(sides)):
                    samples[side].append(sides[side]())
        for side in sides:
            middle = sorted(samples[side], key=lambda sample: sample.laps.total())[ROUNDS // 2]
            used = statistics.median(sample.cpu for sample in samples[side])
            laps[side] += middle.laps
            cpu[side] += used
            print(f"  {task.name:<14}{side:<28}{middle.laps.total():>7.2f}{used:>7.2f}", flush=True)
    for side, kinds in laps.items():
        parts = ", ".join(f"{kind} {seconds:.2f}" for kind, seconds in kinds.most_common())
        print(f"  In all, {side}: {kinds.total():.2f} wall, {cpu[side]:.2f} CPU ({parts})")
    for side, least in ((DOCKER, 3), (BUBBLEWRAP, 0)):
        ratio(f"faster than {side}", laps[side].total() / laps[OURS].total(), least=least)
        ratio(f"less CPU time than {side}", cpu[side] / cpu[OURS])


if __name__ == "__main__":
    main(sys.argv[1:] or TASKS)
