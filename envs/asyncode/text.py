"""How an episode reads: agents' briefs, and the picture that `render` gives."""

from collections.abc import Iterable, Mapping, Sequence

from teamgym.envs.asyncode.metrics import Grade
from teamgym.envs.base import State
from teamgym.tasks.asyncode import AsynCodeTask, Dependency

_MOST_TESTS_NAMED = 12


def brief_sections(
    task: AsynCodeTask,
    agent: str,
    *,
    dependencies: Sequence[Dependency],
    shares: Sequence[str],
    owned: Sequence[str],
    alone: bool,
    strict: bool,
    rule: str,
    max_turns: int,
) -> dict[str, list[str]]:
    """The lines of an agent's brief, by heading.

    Args:
        task: The task being played.
        agent: The reader.
        dependencies: Those that the score counts.
        shares: The manifest's agents whose work the reader answers for.
        owned: The files that the reader may change.
        alone: Whether the reader has no teammates.
        strict: Whether a change to any other file rejects a whole submission.
        rule: The protocol, in words.
        max_turns: How many turns the reader has.
    """
    manifest = task.manifest
    scope = (
        "A submission that adds or changes any other file is rejected whole"
        if strict
        else "Changes to any other file are left out"
    )
    tests = [test for share in shares for test in manifest.agents[share].tests]
    return {
        f"You are {agent}": [
            manifest.problem,
            "The workspace is a git checkout, with `python` and `pytest` ready and no network.",
        ],
        "What is wanted": task.wanted(shares),
        "Your files": [
            *(f"- {path}" for path in owned),
            f"{scope}, so keep scratch files in /tmp." if owned else "None.",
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
            for each in dependencies
            if each.producer in shares or each.consumer in shares
        ],
        "How you work": [
            rule,
            "The score is the share of contracts whose tests pass on the final integrated tree. "
            f"You have {max_turns} turns, and a turn may hold several tool calls.",
        ],
    }


def markdown(sections: Mapping[str, Sequence[str]]) -> str:
    """Lines under their headings, as one text. Empty sections are left out."""
    return "\n\n".join(
        "\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines
    )


def picture(
    title: str,
    dependencies: Sequence[Dependency],
    state: State,
    owned: Mapping[str, Sequence[str]],
    grade: Grade,
) -> str:
    """The team with each agent's `owned` files, and the dependencies that `grade` resolves."""
    lines = [
        f"{title}, step {state.step}: ADPR {len(grade.integrated) / len(dependencies):.2f}",
        "Team",
        *(
            f"  {agent:<10} {seat.status:<9} {seat.turns:>3} turns  " + ", ".join(owned[agent])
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
