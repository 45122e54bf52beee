"""The User, who turns a round's direct failures into feedback."""

from teamgym.model import ChatModel, Reply
from teamgym.tasks.asuka.evaluation import Evaluation
from teamgym.tasks.asuka.task import AsukaTask

_SYSTEM = """\
You asked a developer for a web app, and have just tried it. Turn your notes into a message to \
them, in everyday words. Cover every problem, keep names, numbers and quoted wording exact, and \
ask for nothing that isn't in the notes. Reply with the message alone."""


def feedback(task: AsukaTask, found: Evaluation) -> str:
    """What went wrong, criterion by criterion. A blocked one was never tried, so isn't named."""
    if found.problem:
        return f"I couldn't open the app. {found.problem}"
    lines = []
    for criterion, verdict in zip(task.criteria, found.verdicts, strict=True):
        if verdict.passed or verdict.blocked:
            continue
        lines.append(f"- {criterion.says}")
        said = ""
        for finding in verdict.findings:
            if not finding.passed:
                # One missing control fails all that follows, and is worth saying once.
                trouble = "" if finding.trouble == said else finding.trouble
                lines.append(f"  Not yet: {finding.says} {trouble}".rstrip())
                said = finding.trouble
    if not lines:
        return "I tried the app, and it does everything that I wanted. Thank you!"
    return "\n".join(["I tried the app. Here is what I want that isn't right yet:", *lines])


def reword(model: ChatModel, task: AsukaTask, notes: str) -> Reply:
    """The same feedback in a model's words. It sees only the notes, so it can leak nothing more."""
    return model.ask(_SYSTEM, f"Your request: {task.manifest.request}\n\nYour notes:\n{notes}")
