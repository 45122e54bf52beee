"""An episode in the report: its dependency graph, and its resolution curve."""

from teamgym.envs.asyncode.episode import AsynCodeEpisode
from teamgym.envs.base.panels import Cell, Chart, Edge, Graph, Panel, Table, Tone
from teamgym.tasks.asyncode.manifest import INTEGRATOR


def panels(episode: AsynCodeEpisode) -> list[Panel]:
    """The dependency graph, the score over time, and a table of the dependencies."""
    manifest, metrics = episode.task.manifest, episode.metrics()
    merged = [point for point in metrics["timeline"] if point["kind"] == "integrated"]
    passing: dict[int, list[str]] = {0: []}
    passing |= {point["step"]: point["passing"] for point in merged}
    edges = [
        Edge(each.producer, each.consumer, each.id, _tones(each.id, passing))
        for each in episode.dependencies
    ]
    roles = {agent: share.role for agent, share in manifest.agents.items()}
    if any(INTEGRATOR in (each.producer, each.consumer) for each in episode.dependencies):
        roles[INTEGRATOR] = "the merged tree as a whole"
    curve = [(step, len(names) / len(edges)) for step, names in passing.items()]
    window = metrics["hopping_window"]
    band = (window["start"], window["end"], "hopping window") if window else None
    rows = [
        (
            Cell(each.id, "good" if each.id in merged[-1]["passing"] else "bad", each.contract),
            f"{each.producer} → {each.consumer}",
            each.kind,
            (metrics["drs_step"] or {}).get(each.id) if edge.tones else "never",
            (metrics["integration_lag"] or {}).get(each.id),
            (metrics["regressions"] or {}).get(each.id),
        )
        for each, edge in zip(episode.dependencies, edges, strict=True)
    ]
    columns = ("Dependency", "Between", "Kind", "Resolved at step", "Lag", "Regressions")
    legend: dict[Tone, str] = {"good": "resolved", "bad": "broken again", "plain": "open"}
    return [
        Graph("Dependency graph", roles, edges, legend),
        Chart("Resolution curve", {"ADPR": curve}, y="ADPR", band=band),
        Table("Dependencies", columns, rows),
    ]


def _tones(dependency: str, passing: dict[int, list[str]]) -> list[tuple[int, Tone]]:
    """The steps at which a dependency began or ceased to pass, each with its colour."""
    changes: list[tuple[int, Tone]] = []
    passed = False
    for step, names in passing.items():
        if passed != (dependency in names):
            passed = not passed
            changes.append((step, "good" if passed else "bad"))
    return changes
