"""A whole cachetools episode, beside the same commands and test runs in mini-swe-agent's Docker.

Two agents run 20 commands each and publish twice each. The whole test suite runs on the starting
tree and after every publish. The other side's agents also work at the same time, and it gets the
merged trees for nothing.
"""

from concurrent.futures import ThreadPoolExecutor

from benchmarks import peers
from benchmarks.harness import compare, ratio, timed
from teamgym import cache, call, folders
from teamgym.envs import asyncode_v0
from teamgym.sandbox.pool import Pool
from teamgym.tasks.asyncode import CATALOGUE

TASK = CATALOGUE.load("cachetools")
PYTEST = "cd /merged/{} && PYTHONPATH=src:/opt/env python3 -m pytest -q --tb=no -p no:cacheprovider"


def commands(agent: str, half: int) -> list[str]:
    """Ten commands that look around, write the reference for half the files, and check it."""
    paths = TASK.files_of([agent])
    written = "\n".join(
        f"cat > {path} <<'THE_END'\n{TASK.reference[path].data.decode()}# {half}\nTHE_END"
        for path in paths[: half + 1]
    )
    return [
        "ls -R src tests",
        "git log --oneline",
        f"cat {paths[0]}",
        "grep -rn NotImplementedError src | head -50",
        "sed -n 1,80p tests/test_cached.py",
        written,
        "PYTHONPATH=src python3 -c 'import cachetools'",
        "git status --short",
        "git diff --stat",
        f"wc -l {' '.join(paths)}",
    ]


def ours(trees: list[folders.Files] | None = None) -> None:
    whole_suite = {"checks": "reward", "reward": {"score": 1, "pass_rate": 0}}
    with asyncode_v0.parallel_env(cache_verdicts=False, **whole_suite) as env:
        env.reset(seed=0)
        for half in range(2):
            for pair in zip(*(commands(agent, half) for agent in env.agents), strict=True):
                actions = [call("bash", command=command) for command in pair]
                infos = env.step(dict(zip(env.agents, actions, strict=True)))[4]
                assert all(info["results"][0]["ok"] for info in infos.values())
            for agent in env.agents:
                env.step({agent: call("publish", message="Work")})
                if trees is not None:
                    trees.append(env.episode.runtime.store.files(env.episode.state.heads[""]))
        metrics = env.end()[4]["dev_0"]["metrics"]
        assert metrics["pass_rate"] == 1 and len(env.episode.state.grades) == 5


def theirs(image: str, merged: str) -> float:
    agents, containers = list(TASK.manifest.agents), []

    def play() -> None:
        with ThreadPoolExecutor() as pool:
            mount = [f"--volume={merged}:/merged"]
            containers.extend(pool.map(lambda _: peers.mini_docker(image, TASK, mount), agents))
            containers[0].execute({"command": PYTEST.format(0)})
            for half in range(2):
                for pair in zip(*(commands(agent, half) for agent in agents), strict=True):
                    list(pool.map(peers.run, containers, pair))
                for index, container in enumerate(containers):
                    result = container.execute({"command": PYTEST.format(1 + 2 * half + index)})
            assert result["returncode"] == 0, result

    seconds = timed(play)
    peers.remove(*containers)
    return seconds


def main() -> None:
    trees = [TASK.start]
    ours(trees)
    with peers.task_image(TASK) as image, cache.Scratch() as scratch:
        for number, tree in enumerate(trees):
            folders.write_files(scratch.path / str(number), tree)
        other = {"mini-swe-agent, Docker": lambda: theirs(image, str(scratch.path))}
        first, docker = compare(
            "A whole episode, the first in its process", {"teamgym": lambda: timed(ours)} | other, 5
        ).values()
        ratio("faster", docker / first)
        _warm_graders = Pool.shared()
        later, docker = compare(
            "A whole episode, a later one", {"teamgym": lambda: timed(ours)} | other, 5
        ).values()
        ratio("faster", docker / later, least=4)


if __name__ == "__main__":
    main()
