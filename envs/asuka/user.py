"""The user, who turns a round's direct failures into feedback."""

from collections.abc import Callable, Sequence

from teamgym.model import ChatModel, Reply
from teamgym.tasks.asuka.evaluation import Evaluation
from teamgym.tasks.asuka.results import CriterionResult
from teamgym.tasks.asuka.task import AsukaTask, Criterion

_SYSTEM = """\
You asked a developer for a web app, and have just tried it. Turn your notes into a message to \
them, in everyday words. Cover every problem, keep names, numbers and quoted wording exact, and \
ask for nothing that isn't in the notes. Reply with the message alone."""


DescribeFailure = Callable[[CriterionResult], list[str]]


def what_was_missing(result: CriterionResult) -> list[str]:
    """A line for each failed outcome, with what the tester was looking for."""
    lines, said = [], ""
    for finding in result.findings:
        if not finding.passed:
            # One missing control fails all that follows, and is worth saying once.
            trouble = "" if finding.trouble == said else finding.trouble
            lines.append(f"  Not yet: {finding.says} {trouble}".rstrip())
            said = finding.trouble
    return lines


def what_happened(result: CriterionResult) -> list[str]:
    """A line for each failed outcome, with what the user did and what they saw."""
    lines, told = [], ""
    for finding in result.findings:
        if finding.passed:
            continue
        story = f"{finding.did} {finding.saw or finding.trouble}".strip()
        if result.stopped_at and story == told:
            lines.append(f"  I couldn't get as far as this: {finding.says}")
        else:
            lines += [f"  Not yet: {finding.says}", f"    {story}"]
        told = story
    return lines


def feedback(criteria: Sequence[Criterion], found: Evaluation, describe: DescribeFailure) -> str:
    """What went wrong, criterion by criterion. One that is blocked isn't named."""
    if found.problem:
        return f"I couldn't open the app. {found.problem}"
    lines = []
    for criterion, result in zip(criteria, found.verdicts, strict=True):
        if not result.passed and not result.blocked:
            lines += [f"- {criterion.says}", *describe(result)]
    if not lines:
        return "I tried the app, and it does everything that I wanted. Thank you!"
    return "\n".join(["I tried the app. Here is what I want that isn't right yet:", *lines])


def change_of_mind(criteria: Sequence[Criterion]) -> str:
    """The needs that the user adds after the first round, in full."""
    lines = ["Now that I have used it, I need something that I hadn't asked for. The rest stays:"]
    for criterion in criteria:
        lines += [f"- {criterion.says}", *(f"  {each.says}" for each in criterion.outcomes)]
    return "\n".join(lines)


def reword(model: ChatModel, task: AsukaTask, notes: str) -> Reply:
    """The same feedback in a model's words. It sees only the notes, so it can leak nothing more."""
    return model.ask(_SYSTEM, f"Your request: {task.manifest.request}\n\nYour notes:\n{notes}")
