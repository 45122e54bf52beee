"""An episode in the report: each amendment's path to its owner, and why checks failed."""

from teamgym.envs.asyncode import panels as common
from teamgym.envs.asyncode.v1.amending import Amending
from teamgym.envs.base.panels import Cell, Edge, Graph, Panel, Table, Tone
from teamgym.policy import Metrics

_LEGEND: dict[Tone, str] = {"plain": "not passed on", "warn": "reached its owner", "good": "holds"}
_COLUMNS = (
    *("Request", "Delivery", "From", "To", "Told at", "Reached at", "By", "Held at"),
    *("Needed by", "Text"),
)


def panels(episode: Amending) -> list[Panel]:
    """Those of every version, and then the amendments and the failed checks, if there are any."""
    metrics, found = episode.metrics(), common.panels(episode)
    parts = [
        (amendment, part) for amendment in metrics["amendments"] for part in amendment["parts"]
    ]
    if parts:
        edges = [
            Edge(holder, part["owner"], part["id"], _tones(amendment, part))
            for amendment, part in parts
            for holder in part["holders"]
            if holder != part["owner"] and len(episode.team()) > 1
        ]
        if edges:
            found.append(Graph("Requests", dict.fromkeys(episode.team(), ""), edges, _LEGEND))
        found.append(Table("Amendments", _COLUMNS, [_row(*each) for each in parts]))
    if failures := episode.all_causes():
        rows = [(Cell(check, "bad"), cause) for check, cause in failures.items()]
        found.append(Table(f"Failed checks ({len(rows)})", ("Check", "Cause"), rows))
    return found


def _tones(amendment: Metrics, part: Metrics) -> list[tuple[int, Tone]]:
    changes: list[tuple[int | None, Tone]] = [
        (part["reached_step"], "warn"),
        (amendment["held_step"], "good"),
    ]
    return [(step, tone) for step, tone in changes if step is not None]


def _row(amendment: Metrics, part: Metrics) -> tuple[object, ...]:
    return (
        Cell(part["id"], "good" if amendment["holds"] else "bad", amendment["kind"]),
        part["delivery"],
        ", ".join(part["holders"]),
        part["owner"],
        part["told_step"],
        part["reached_step"],
        part["route"],
        amendment["held_step"],
        ", ".join(amendment["dependencies"]),
        part["request"],
    )
