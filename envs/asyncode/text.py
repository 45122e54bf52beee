"""How an episode reads: agents' briefs, and the picture that `render` gives."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from teamgym.envs.asyncode.metrics import Grade

if TYPE_CHECKING:
    from teamgym.envs.asyncode.episode import AsynCodeEpisode

_MOST_TESTS_NAMED = 12


def brief(episode: "AsynCodeEpisode", agent: str) -> str:
    manifest, shares = episode.task.manifest, episode.shares(agent)
    alone = len(episode.team()) == 1
    scope = (
        "A submission that adds or changes any other file is rejected whole"
        if episode.strict
        else "Changes to any other file are left out"
    )
    tests = [test for share in shares for test in manifest.agents[share].tests]
    sections = {
        f"You are {agent}": [
            manifest.problem,
            "The workspace is a git checkout, with `python` and `pytest` ready and no network.",
        ],
        "What is wanted": episode.task.wanted(shares),
        "Your files": [
            *(f"- {path}" for path in episode.owns(agent)),
            f"{scope}, so keep scratch files in /tmp." if episode.owns(agent) else "None.",
        ],
        "Your tests": _test_lines(tests),
        "The team": [
            f"- {name}: {share.role} ({', '.join(share.files)})"
            for name, share in manifest.agents.items()
            if not alone
        ],
        "Contracts": [
            f"- {each.id}: {each.contract}"
            if alone
            else f"- {each.id} ({each.producer} -> {each.consumer}): {each.contract}"
            for each in manifest.dependencies
            if each.producer in shares or each.consumer in shares
        ],
        "How you work": [
            episode.rule,
            "The score is the share of contracts whose tests pass on the final integrated tree. "
            f"You have {episode.options.max_turns} turns, and a turn may hold several tool calls.",
        ],
    }
    return "\n\n".join(
        "\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines
    )


def picture(episode: "AsynCodeEpisode", grade: Grade) -> str:
    state, dependencies = episode.state, episode.task.manifest.dependencies
    lines = [
        f"{episode.task.name}, {episode.options.protocol}, step {state.step}: "
        f"ADPR {len(grade.integrated) / len(dependencies):.2f}",
        "Team",
        *(
            f"  {agent:<10} {seat.status:<9} {seat.turns:>3} turns  "
            + ", ".join(episode.owns(agent))
            for agent, seat in state.seats.items()
        ),
        "Dependencies",
        *(
            f"  [{'x' if each.id in grade.integrated else ' '}] "
            f"{each.producer} -> {each.consumer}  {each.id} ({each.kind})"
            for each in dependencies
        ),
    ]
    return "\n".join(lines)


def _test_lines(tests: Iterable[str]) -> list[str]:
    by_file: dict[str, list[str]] = {}
    for test in dict.fromkeys(tests):
        path, _, name = test.partition("::")
        by_file.setdefault(path, []).append(name)
    return [
        f"- {path}: {', '.join(names)}"
        if all(names) and len(names) <= _MOST_TESTS_NAMED
        else f"- {path}"
        for path, names in by_file.items()
    ]
