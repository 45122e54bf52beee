"""`teamgym demo`."""

import statistics
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import typer

from teamgym import registry
from teamgym.errors import TaskError, unknown
from teamgym.policy import Metrics
from teamgym.scripts import terminal
from teamgym.scripts.terminal import SandboxName


class _Story(NamedTuple):
    """How the demo is set up and told in one version of the environment."""

    options: dict[str, object]
    twist: str
    teams: dict[str, str]


_STORIES = {
    "asyncode_v1": _Story(
        {},
        "Some are told of changes that a teammate's code must make.",
        {
            "oracle": "passes each request on to its owner",
            "silent": "writes perfect code and syncs, but never speaks or listens",
        },
    ),
    "asyncode_v0": _Story(
        {"drift": True},
        "Some are asked to rename an interface that a teammate uses.",
        {
            "oracle": "tells teammates of each rename",
            "silent": "writes perfect code, but never reads or syncs",
        },
    ),
}


def demo(
    task: Annotated[str, typer.Option(help="An asyncode task.")] = "simpy",
    seed: int = 0,
    sandbox: SandboxName = None,
    version: Annotated[
        str, typer.Option("--env", help="asyncode_v1, or asyncode_v0 with a driftable task.")
    ] = "asyncode_v1",
) -> None:
    """Watch a scripted team that coordinates, and one that doesn't, build a real library."""
    from teamgym.baselines import rollout

    if version not in _STORIES:
        raise TaskError(unknown("environment for the demo", version, _STORIES))
    story = _STORIES[version]
    options = story.options | terminal.options(None, sandbox)
    with registry.environment(version)(task, catalogue=None, **options) as env:
        terminal.out.print(
            f"{len(env.possible_agents)} scripted agents rebuild {env.task.manifest.source}, each "
            f"in its own sandbox.\n{story.twist}\nThe first run fetches the library.\n"
        )

        def progress(_: object) -> None:
            view = env.view
            finished = sum(status == "finished" for status in view.statuses.values())
            terminal.out.print(
                f"  step {view.step:>2}: ADPR {view.potentials['score']:.2f}, "
                f"{finished} of {len(view.statuses)} agents finished"
            )

        results = {}
        for policy, habit in story.teams.items():
            terminal.out.print(f"Team {policy} {habit}", style="bold")
            results[policy] = rollout(env, policy, seed, on_step=progress).metrics
    if amendments := results["oracle"].get("amendments"):
        headings = ("request", "told to", "at step", "for", "who heard at", "and it held at")
        terminal.out.print("", terminal.table(headings, _journeys(amendments), "In team oracle"))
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


def _journeys(amendments: list[Metrics]) -> Iterator[tuple[object, ...]]:
    for amendment in amendments:
        for part in amendment["parts"]:
            told = (part["id"], ", ".join(part["holders"]), part["told_step"])
            yield *told, part["owner"], part["reached_step"], amendment["held_step"]


def _timeline(policy: str, metrics: Metrics) -> Iterator[tuple[str, ...]]:
    merges = [point for point in metrics["timeline"] if point["kind"] == "integrated"]
    passing: list[list[str]] = [
        next((point["passing"] for point in reversed(merges) if point["step"] <= step), [])
        for step in range(1, metrics["steps"] + 1)
    ]
    for name, drs in metrics["drs"].items():
        resolved = drs <= metrics["checkpoints"]
        when = f"step {metrics['drs_step'][name]} (DRS {drs})" if resolved else "never"
        yield policy, name, "".join("#" if name in now else "." for now in passing), when
