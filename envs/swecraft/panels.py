"""An episode in the report: the world's graph, the scaling curve, and where the gains came from."""

from collections.abc import Mapping, Sequence
from typing import Any

from teamgym.envs.base.panels import Cell, Chart, Edge, Graph, Panel, Table, Tone
from teamgym.envs.swecraft.episode import SWECraftEpisode
from teamgym.tasks.swecraft.world import World

_AGENT_COLUMNS = {
    "spent": "Spent",
    "given": "Given",
    "received": "Received",
    "gain": "Gain",
    "cross_repository_actions": "Cross-repository actions",
    "budget_left_at_finish": "Left at finish",
    "idle_share": "Idle share",
}


def panels(episode: SWECraftEpisode) -> list[Panel]:
    """What the report shows of a finished episode."""
    metrics = episode.metrics()
    curve = metrics["curve"]
    charts = [
        Chart(
            f"Speedup by {axis}",
            {y: [(point[axis], point[y]) for point in curve] for y in ("speedup", "speedup_carry")},
            x=axis,
            y="speedup",
        )
        for axis in ("step", "tokens")
        if axis == "step" or curve[-1][axis]
    ]
    workloads = [
        (name, workload, ratio, Cell(standing["broken"], "bad") if standing["broken"] else "")
        for name, standing in metrics["dependents"].items()
        for workload, ratio in standing["ratios"].items()
    ]
    releases = [
        (r["step"], r["repo"], ", ".join(r["authors"]), Cell(r["gain"], _tone(r)), r["speedup"])
        for r in metrics["releases"]
    ]
    agents = [
        (agent, *(figures[key] for key in _AGENT_COLUMNS))
        for agent, figures in metrics["agents"].items()
    ]
    return [
        _graph(episode.task, episode.ownership, metrics["releases"]),
        *charts,
        Table("Workloads", ("Dependent", "Workload", "Ratio", "Broken"), workloads),
        Table("Releases", ("Step", "Package", "Authors", "Gain", "Speedup"), releases),
        Table("Agents", ("Agent", *_AGENT_COLUMNS.values()), agents),
    ]


def _graph(
    world: World, ownership: Mapping[str, Sequence[str]], releases: list[dict[str, Any]]
) -> Graph:
    nodes = {
        package.name: ", ".join(agent for agent in ownership if package.name in ownership[agent])
        for package in world.packages
    }
    nodes |= {dependent.name: "hidden" for dependent in world.hidden}
    edges = [Edge(need, package.name) for package in world.packages for need in package.requires]
    edges += [
        Edge(used, user.name, tones=[(r["step"], _tone(r)) for r in releases if r["repo"] == used])
        for user in world.hidden
        for used in user.uses
    ]
    legend: dict[Tone, str] = {"good": "its last release gained", "bad": "its last release lost"}
    return Graph("The world", nodes, edges, legend)


def _tone(release: dict[str, Any]) -> Tone:
    if release["gain"] == 0:
        return "plain"
    return "good" if release["gain"] > 0 else "bad"
