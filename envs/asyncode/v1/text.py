"""What the briefs of `asyncode_v1` say, beyond those of every version."""

from collections import Counter
from collections.abc import Collection

from teamgym.tasks.asyncode.v1.problem import Problem


def functions_to_write(problem: Problem, owned: Collection[str]) -> list[str]:
    """For a library that is mostly there: which of these files' functions are unfinished."""
    names = [name for name in problem.task.checks.functions if name in problem.removed]
    own = [f"- {name}" for name in names if name.partition("::")[0] in owned]
    opening = "Most of the library is written. Unfinished functions raise NotImplementedError."
    return [opening, *(["Yours are:", *own] if own else ["None of them is yours."])]


def test_files(problem: Problem, shares: Collection[str]) -> list[str]:
    """The files whose graded tests need the work of these agents, with the number that do."""
    tests = (test for test, needs in problem.needs.items() if not set(needs).isdisjoint(shares))
    counts = Counter(test.partition("::")[0] for test in tests)
    lines = [
        f"- {path}: {count} of its graded tests need your work" for path, count in counts.items()
    ]
    if problem.task.manifest.left_out:
        lines.append("Tests that sleep, start threads or use the network may not be graded.")
    return lines


def turns(limit: int) -> str:
    """The sentence on the limit of turns."""
    return f"You have {limit} turns, and a turn may hold several tool calls."


def grading(*, alone: bool) -> list[str]:
    """How work is graded."""
    lines = [
        "The integrated tree is graded by what its code computes: on the visible tests, and on "
        "hidden variants of them that have other words and numbers. A variant asks for no "
        "behaviour but what its test shows, so write the general behaviour, not the test's answer. "
        "Return the built-in types that the tests compare with.",
        "A contract holds when all its checks pass. The reward is for the contracts that hold, and "
        "for the share of all checks that pass.",
    ]
    both_ends = (
        "Do your own part, and call your teammates' code for theirs. A contract whose tests pass "
        "with one owner's files put back to their start earns nothing, and nor does the rest of "
        "either owner's work. You may agree on private interfaces of your own."
    )
    return lines if alone else [*lines, both_ends]


def amendments(protocol: str) -> list[str]:
    """That requests may come, and to whom."""
    common = (
        "This library must differ from the published one in ways that no test shows. Change "
        "requests say how, and contracts hold only once they are met. Make each in the file that "
        "it is for, with its names spelled out there."
    )
    if protocol == "single":
        return [common, "You get them all, with this brief."]
    if protocol.endswith("manager"):
        return [common, "The manager gets them all, with its brief. Specialists get none."]
    to_whom = "Any of you may get one, usually about a teammate's code. That teammate is not told."
    if protocol != "async_peers":
        return [common, f"{to_whom} They come with the brief."]
    return [
        common,
        f"{to_whom} Some come with the brief and some later, and a later one may replace another.",
        "After `finish`, a message or a request calls you back. The episode ends when everyone has "
        "finished and no request is left to come.",
    ]
