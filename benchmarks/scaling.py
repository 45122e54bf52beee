"""How costs grow with ten times the steps, the agents, or the files in the repository."""

import itertools
import json
from pathlib import Path

from benchmarks.harness import compare, megabytes, ratio, timed
from examples import shell_v0
from teamgym import cache, call

TRUE = call("bash", command="true")
_edits = itertools.count()


class Sized(shell_v0.ShellEnv):
    """The example environment, whose one trivial check leaves the shared loop's costs in view."""

    def __init__(self, folder: Path, agents: int, files: int) -> None:
        folder = folder / f"{agents}-{files}"
        folder.mkdir(exist_ok=True)
        start = [f'"{n // 20}/{n}.py" = {json.dumps(f"x = {n}" * 300)}' for n in range(files)]
        lines = ['brief = ""', 'checks = ["true"]', "[reference]", "[start]", *start]
        (folder / "task.toml").write_text("\n".join(lines), encoding="utf-8")

        class Episode(shell_v0.ShellEpisode):
            def team(self) -> list[str]:
                return [f"dev_{index}" for index in range(agents)]

        self.episode_type = Episode
        super().__init__(folder, max_turns=10**6)

    def start(self) -> "Sized":
        self.reset(seed=0)
        self.step(dict.fromkeys(self.agents, TRUE))
        return self

    def time_step(self) -> float:
        return timed(lambda: self.step({"dev_0": TRUE}))

    def time_publish(self) -> float:
        self.step({"dev_0": call("write_file", path="0/0.py", content=str(next(_edits)))})
        return timed(lambda: self.step({"dev_0": call("publish", message="Edit")}))

    def time_reset(self) -> float:
        self.close()
        return timed(self.start)


def grow(what: str, small: Sized, large: Sized, *, reset: bool = True) -> None:
    costs = {"step": ("time_step", 200, 1.25), "publish": ("time_publish", 15, 10)}
    for cost, (timer, rounds, most) in (costs | {"reset": ("time_reset", 7, 10)}).items():
        if cost != "reset" or reset:
            timers = {"as is": getattr(small, timer), "ten times": getattr(large, timer)}
            before, after = compare(f"Ten times the {what}: {cost}", timers, rounds).values()
            ratio("growth", after / before, most=most)


def main() -> None:
    with cache.Scratch() as scratch:
        sizes = {"2 agents, 200 files": (2, 200), "20 agents": (20, 200), "2000 files": (2, 2000)}
        envs = []
        Sized(scratch.path, 1, 1).start().close()
        print("\nMemory that an episode adds (PSS)")
        for name, size in sizes.items():
            before = megabytes()
            envs.append(Sized(scratch.path, *size).start())
            print(f"  {name:<44}{megabytes() - before:>10.1f} MB")
        grow("agents", envs[0], envs[1])
        grow("files", envs[0], envs[2])
        young, old = Sized(scratch.path, 2, 200).start(), Sized(scratch.path, 2, 200).start()
        for env, steps in ((young, 300), (old, 3000)):
            for step in range(steps):
                env.time_publish() if step % 50 == 0 else env.time_step()
        grow("steps", young, old, reset=False)


if __name__ == "__main__":
    main()
