"""The cost of a step, a reset and a fork, beside other environments and the floor."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from benchmarks import peers
from benchmarks.harness import compare, ratio, timed
from teamgym import call, threads
from teamgym.envs import asyncode_v0
from teamgym.envs.base import TeamEnv
from teamgym.sandbox import Sandbox

TRUE = call("bash", command="true")


def first_results(env: TeamEnv) -> TeamEnv:
    infos = env.step(dict.fromkeys(env.agents, TRUE))[4]
    assert all(info["results"][0]["ok"] for info in infos.values())
    return env


def step(image: str) -> None:
    from minisweagent.environments.extra.bubblewrap import BubblewrapEnvironment
    from swerex.runtime.abstract import BashAction, CreateBashSessionRequest
    from swerex.runtime.local import LocalRuntime

    ours = {
        name: asyncode_v0.parallel_env(sandbox=name, max_turns=10**6)
        for name in ("bubblewrap", "docker")
    }
    for env in ours.values():
        env.reset(seed=0)
    container = peers.mini_docker(image, ours["docker"].task)
    wrapped, rex, loop = BubblewrapEnvironment(), LocalRuntime(), asyncio.new_event_loop()
    loop.run_until_complete(rex.create_session(CreateBashSessionRequest(startup_timeout=60)))
    work = {
        "bare bash -c true": lambda: subprocess.run(["bash", "-c", "true"], capture_output=True),
        "teamgym, bubblewrap": lambda: ours["bubblewrap"].step({"dev_0": TRUE}),
        "teamgym, Docker": lambda: ours["docker"].step({"dev_0": TRUE}),
        "mini-swe-agent, bubblewrap": lambda: peers.run(wrapped, "true"),
        "mini-swe-agent, Docker": lambda: peers.run(container, "true"),
        "docker exec": lambda: peers.docker("exec", container.container_id, "bash", "-c", "true"),
        "SWE-ReX, local session, no isolation": lambda: loop.run_until_complete(
            rex.run_in_session(BashAction(command="true"))
        ),
    }
    # Each timing follows an untimed call, so that none pays for the caches its neighbour spoiled.
    timers = {name: lambda do=do: (do(), timed(do))[1] for name, do in work.items()}
    bare, mine, boxed, mini, mini_docker, executed, rexed = compare(
        "One bash step", timers, 40
    ).values()
    ratio("ours over bare", mine / bare, most=1.5)
    ratio("faster than mini-swe-agent's bubblewrap", mini / mine, least=2.5)
    ratio("faster than mini-swe-agent's Docker", mini_docker / mine, least=20)
    ratio("faster than SWE-ReX", rexed / mine)
    ratio("our Docker step, faster than docker exec", executed / boxed, least=10)
    loop.run_until_complete(rex.close())
    peers.remove(container)
    for env in ours.values():
        env.close()


def reset_and_fork(image: str) -> None:
    running, reused = asyncode_v0.parallel_env(), asyncode_v0.parallel_env()
    running.reset(seed=0)
    edit = {
        agent: call("bash", command=f"echo '# note' >> {running.episode.owns(agent)[0]}")
        for agent in running.agents
    }
    running.step(edit)

    def first_fork() -> float:
        with asyncode_v0.parallel_env() as original:
            original.reset(seed=0)
            original.step(edit)
            return ours(lambda: first_results(original.fork()))

    originals = [peers.mini_docker(image, running.task) for _ in edit]
    for container, action in zip(originals, edit.values(), strict=True):
        peers.run(container, action["arguments"]["command"])

    def runners() -> float:
        specs = [each.spec for each in running.episode.runtime.sandboxes.values()]
        pair = [Sandbox(running.episode.runtime.backend, spec) for spec in specs]
        seconds = timed(lambda: threads.side_by_side(partial(s.run, "true") for s in pair))
        threads.side_by_side(each.close for each in pair)
        return seconds

    def reset(env: TeamEnv) -> TeamEnv:
        env.reset(seed=0)
        return first_results(env)

    def ours(make: Any) -> float:
        made: list[TeamEnv] = []
        seconds = timed(lambda: made.append(make()))
        made[0].close()
        return seconds

    def theirs(commit: bool) -> float:
        def start(original: Any) -> Any:
            source = peers.docker("commit", original.container_id) if commit else image
            container = peers.mini_docker(source, running.task)
            peers.run(container, "true")
            return container

        started: list[Any] = []
        with ThreadPoolExecutor() as pool:
            seconds = timed(lambda: started.extend(pool.map(start, originals)))
        peers.remove(*started)
        if commit:
            peers.docker("rmi", "--no-prune", *{each.config.image for each in started})
        return seconds

    new, again, containers, first, fork, committed, *_ = compare(
        "Two agents, up to each one's first result",
        {
            "reset of a new environment": lambda: ours(lambda: reset(asyncode_v0.parallel_env())),
            "reset of a used one": lambda: timed(lambda: reset(reused)),
            "two Docker containers, started together": lambda: theirs(commit=False),
            "first fork": first_fork,
            "fork, after another has closed": lambda: ours(lambda: first_results(running.fork())),
            "docker commit and run, together": lambda: theirs(commit=True),
            "part of both: starting two empty sandboxes": runners,
            "part of a fork: the snapshot": lambda: timed(running.snapshot),
        },
        31,
    ).values()
    ratio("new reset, faster than the containers", containers / new, least=5)
    ratio("used reset, faster than the containers", containers / again, least=5)
    ratio("first fork over a new reset", first / new, most=1)
    ratio("later fork over a new reset", fork / new, most=1)
    ratio("later fork over a used reset", fork / again)
    ratio("first fork, faster than commit and run", committed / first, least=1)
    peers.remove(*originals)
    running.close()
    reused.close()


def main() -> None:
    with peers.task_image(asyncode_v0.parallel_env().task) as image:
        step(image)
        reset_and_fork(image)


if __name__ == "__main__":
    main()
