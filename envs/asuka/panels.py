"""What the report shows of an episode: each round's screenshots, verdicts and feedback."""

from collections.abc import Iterator, Sequence

from teamgym.envs.asuka.episode import AsukaEpisode
from teamgym.envs.base.panels import Cell, Chart, Panel, Pictures, Table, Text
from teamgym.tasks.asuka.results import CriterionResult, OutcomeResult


def panels(episode: AsukaEpisode) -> Iterator[Panel]:
    """The report's panels for a finished episode."""
    rounds, criteria = episode.state.rounds, episode.drawn_task().criteria
    figures = list(episode.metrics()["by_round"].values())[: len(rounds)]
    series = {
        name: [(float(number), each[name]) for number, each in enumerate(figures, 1)]
        for name in ("task_pass_rate", "criteria_pass_rate")
    }
    yield Chart("Pass rates", series, x="round")
    yield Table(
        "Verdicts",
        ["Criterion", "Kind", "Weight", *(f"Round {n + 1}" for n in range(len(rounds)))],
        [
            [each.says, each.kind, each.weight, *(_cell(each.id, r.verdicts) for r in rounds)]
            for each in criteria
        ],
    )
    for number, played in enumerate(rounds, 1):
        if played.screenshots:
            yield Pictures(f"Round {number}: what the user saw", played.screenshots)
        yield Text(f"Round {number}: feedback", played.feedback)
        failed = [
            (verdict.criterion, Cell(each.says, "bad"), each.did, _cause(each))
            for verdict in played.verdicts
            for each in verdict.findings
            if not each.passed and not verdict.blocked
        ]
        if failed:
            columns = ("Criterion", "Expected", "The tester's steps", "Cause")
            yield Table(f"Round {number}: failed checks", columns, failed)


def _cause(outcome: OutcomeResult) -> str:
    return outcome.saw or outcome.trouble


def _cell(criterion: str, verdicts: Sequence[CriterionResult]) -> Cell:
    verdict = next((each for each in verdicts if each.criterion == criterion), None)
    if verdict is None:
        return Cell("not asked for")
    if verdict.blocked:
        return Cell("blocked", "warn", "A prerequisite failed, so it could not be tried.")
    failed = [f"{each.says} {_cause(each)}".strip() for each in verdict.findings if not each.passed]
    count = f"{len(verdict.findings) - len(failed)} of {len(verdict.findings)}"
    return Cell(count, "bad" if failed else "good", "\n".join(failed))
