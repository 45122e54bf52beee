"""Recording a task: what the real package answers, and which answers each mutant changes."""

from collections import Counter
from pathlib import Path

from teamgym.errors import TaskError
from teamgym.sandbox import Sandbox
from teamgym.tasks.icae.cases import Case, Response, agrees, read_calls
from teamgym.tasks.icae.protocol import Program
from teamgym.tasks.icae.reference import reference
from teamgym.tasks.icae.schema import Constraint, IcaeManifest

_RECORDING_SECONDS = 120.0


def record(
    folder: Path, manifest: IcaeManifest, sandbox: Sandbox, errors: dict[str, object] | None = None
) -> tuple[Case, ...]:
    """Run the reference and each mutant on the calls in the task's `inputs.txt`.

    Args:
        errors: If given, it is filled with the reference's error messages, by case id.

    Raises:
        TaskError: A call is malformed, or the reference or a mutant didn't answer it.
    """
    calls = read_calls(folder / "inputs.txt", manifest.signatures)
    requests = [call.request for call in calls]

    def responses(*ignoring: Constraint) -> list[Response]:
        project = reference(folder, manifest, ignoring)
        program = Program(sandbox, project, timeout=_RECORDING_SECONDS)
        attempts = program.attempt([[request] for request in requests])
        for request, attempt in zip(requests, attempts, strict=True):
            if attempt.problem:
                who = f"the mutant of {ignoring[0].id}" if ignoring else "the reference"
                raise TaskError(f"{folder}: {who} did not answer {request}: {attempt.problem}")
        return [attempt.responses[0] for attempt in attempts]

    expected = responses()
    mutants = {constraint.id: responses(constraint) for constraint in manifest.constraints}
    counts: Counter[str] = Counter()
    cases = []
    for index, (call, response) in enumerate(zip(calls, expected, strict=True)):
        counts[call.tier] += 1
        cases.append(
            Case(
                id=f"{call.tier}-{counts[call.tier]:02}",
                tier=call.tier,
                request=call.request,
                # The package's own wording could give its name away, and is never compared.
                expected={"error": "refused"} if "error" in response else response,
                needs=[id_ for id_, got in mutants.items() if not agrees(response, got[index])],
            )
        )
        if errors is not None and "error" in response:
            errors[cases[-1].id] = response["error"]
    return tuple(cases)
