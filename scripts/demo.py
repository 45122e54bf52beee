"""`teamgym demo`."""

import statistics
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from teamgym.scripts import terminal
from teamgym.scripts.terminal import SandboxName

_TEAMS = {
    "oracle": "tells teammates of each rename",
    "silent": "writes perfect code, but never reads or syncs",
}


def demo(
    task: Annotated[str, typer.Option(help="A driftable asyncode task.")] = "simpy",
    seed: int = 0,
    sandbox: SandboxName = None,
) -> None:
    """Watch a scripted team that coordinates, and one that doesn't, build a real library."""
    from teamgym.baselines import rollout
    from teamgym.envs import asyncode_v0

    with asyncode_v0.parallel_env(task, drift=True, **terminal.options(None, sandbox)) as env:
        terminal.out.print(
            f"{len(env.possible_agents)} scripted agents rebuild {env.task.manifest.source}, each "
            "in its own sandbox.\nSome are asked to rename an interface that a teammate uses.\n"
            "The first run fetches the library.\n"
        )

        def progress(_: object) -> None:
            state = env.episode.state
            finished = sum(seat.status == "finished" for seat in state.seats.values())
            terminal.out.print(
                f"  step {state.step:>2}: ADPR {state.potentials['score']:.2f}, "
                f"{finished} of {len(state.seats)} agents finished"
            )

        results = {}
        for policy, habit in _TEAMS.items():
            terminal.out.print(f"Team {policy} {habit}", style="bold")
            results[policy] = rollout(env, policy, seed, on_step=progress).metrics
    rows = [
        (
            policy,
            f"{metrics['adpr']:.2f}",
            f"{statistics.mean(metrics['drs'].values()):.1f}",
            metrics["checkpoints"],
            f"{metrics['pass_rate']:.2f}",
        )
        for policy, metrics in results.items()
    ]
    columns = ("team", "ADPR", "mean DRS", "checkpoints", "pass rate")
    terminal.out.print("", terminal.table(columns, rows))
    terminal.out.print(
        "\nADPR is the share of cross-agent dependencies that pass at the end. DRS is the\n"
        "checkpoint at which one first passes, or one past the last if it never does.\n"
        "In a timeline, # marks a step after which it passes."
    )
    timelines = [row for policy in results for row in _timeline(policy, results[policy])]
    terminal.out.print(
        "", terminal.table(("team", "dependency", "timeline", "resolved"), timelines)
    )


def _timeline(policy: str, metrics: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    merges = [point for point in metrics["timeline"] if point["kind"] == "integrated"]
    passing: list[list[str]] = [
        next((point["passing"] for point in reversed(merges) if point["step"] <= step), [])
        for step in range(1, metrics["steps"] + 1)
    ]
    for name, drs in metrics["drs"].items():
        resolved = drs <= metrics["checkpoints"]
        when = f"step {metrics['drs_step'][name]} (DRS {drs})" if resolved else "never"
        yield policy, name, "".join("#" if name in now else "." for now in passing), when
