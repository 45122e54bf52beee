"""An episode in the report: the dialogue, what became of each constraint, and why cases failed."""

from typing import Any

from teamgym.envs.base.panels import Cell, Panel, Table
from teamgym.envs.icae.episode import AskingEpisode
from teamgym.tasks.icae.knowledge import describe

_DIMENSIONS = ("functional", "similarity", "structure", "design", "interaction")


def panels(episode: AskingEpisode[Any, Any, Any]) -> list[Panel]:
    """The report's tables: the dialogue, the constraints, the metrics and any failed cases."""
    wanted, exchanges, metrics = episode.requirements, episode.state.exchanges, episode.metrics()
    hidden, passed = wanted.hidden(episode.options.level), episode.verdict().passed
    dialogue = [
        (n, e.agent, e.question, e.reply, _found(", ".join(e.revealed), "nothing"))
        for n, e in enumerate(exchanges, 1)
    ]
    constraints = []
    for constraint in (record for record in wanted.records if record.kind == "constraint"):
        asked = (n for n, e in enumerate(exchanges, 1) if constraint.id in e.revealed)
        source = next((f"question {n}" for n in asked), "")
        cases = [case for case in wanted.scenarios if case.scored and constraint.id in case.needs]
        count = sum(case.id in passed for case in cases)
        constraints.append(
            (
                Cell(constraint.id, hint=constraint.answer),
                _found(source, "never") if constraint.id in hidden else "the brief",
                Cell(f"{count} of {len(cases)}", "good" if count == len(cases) else "bad"),
            )
        )
    figures = [(name, *item) for name in _DIMENSIONS for item in metrics[name].items()]
    found: list[Panel] = [
        Table("Dialogue", ("#", "Builder", "Question", "Reply", "Revealed"), dialogue),
        Table("Constraints", ("Constraint", "Learned from", "Its cases that pass"), constraints),
        Table("Five dimensions", ("Dimension", "Measure", "Value"), figures),
    ]
    if failed := _failed_cases(episode):
        found.append(Table("Failed cases", ("Case", "Constraints", "Expected", "Cause"), failed))
    return found


def _failed_cases(episode: AskingEpisode[Any, Any, Any]) -> list[tuple[object, ...]]:
    results = episode.verdict()
    causes = results.failures | results.hidden_failures
    return [
        (
            Cell(case.id, "bad"),
            ", ".join(case.needs),
            describe(case, results.wrong_at[case.id]) if case.id in results.wrong_at else None,
            causes[case.id],
        )
        for case in episode.requirements.scenarios
        if case.id in causes
    ]


def _found(text: str, otherwise: str) -> Cell:
    return Cell(text, "good") if text else Cell(otherwise, "warn")
