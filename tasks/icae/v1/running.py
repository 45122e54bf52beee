"""Running a task's reference, which is where every expected output comes from."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice

from teamgym.errors import InfrastructureError, TaskError
from teamgym.sandbox import Sandbox, Spec
from teamgym.schema import read_text
from teamgym.tasks.icae import protocol
from teamgym.tasks.icae.cases import Request, Response, agrees
from teamgym.tasks.icae.languages import LANGUAGES
from teamgym.tasks.icae.reference import SUFFIXES
from teamgym.tasks.icae.v1.schema import Draw
from teamgym.tasks.icae.v1.task import HARNESS, DrawnTask

Transcript = list[list[Response]]
"""For each case, the response to each of its own requests."""

_SECONDS = 300.0


def reference_spec(task: DrawnTask) -> Spec:
    """The sandbox that a task's reference runs in."""
    return Spec(toolsets=LANGUAGES[task.manifest.language].toolsets())


class Reference:
    """A task's reference in a sandbox, which answers the same cases under one draw after another.

    Its methods raise `TaskError` if the reference fails, and `InfrastructureError` if a limit
    stops it.
    """

    def __init__(
        self,
        task: DrawnTask,
        sandbox: Sandbox,
        cases: Sequence[list[Request]],
        *,
        patched: bool = True,
    ) -> None:
        self._task, self._sandbox, self._cases = task, sandbox, cases
        self._requests = [request for case in cases for request in task.opened(case)]
        sandbox.load(task.reference(task.manifest.package_draw(), patched=patched))

    def transcript(self, draw: Draw) -> Transcript:
        """What it answers under `draw`."""
        # Keeping bytecode spares Python the compiling of the package for each draw.
        command = LANGUAGES[self._task.manifest.language].run
        responses = self._run(f"env -u PYTHONDONTWRITEBYTECODE {command}", draw)
        sent = [list(islice(responses, len(self._task.opened(case)))) for case in self._cases]
        return [each[-len(case) :] for each, case in zip(sent, self._cases, strict=True)]

    def lines_run(self, draw: Draw) -> dict[str, list[int]]:
        """By file, the lines that answering runs. Those that only loading runs are left out."""
        language = self._task.manifest.language
        suffix, interpreter = SUFFIXES[language], LANGUAGES[language].run.split()[0]
        tracer = f"/tmp/teamgym_trace{suffix}"
        self._sandbox.write(tracer, read_text(HARNESS / f"trace{suffix}.txt").encode())
        self._run(f"{interpreter} {tracer}", draw)
        lines: dict[str, list[int]] = json.loads(self._sandbox.read("/tmp/coverage.json"))
        return lines

    def _run(self, command: str, draw: Draw) -> Iterator[Response]:
        rules = json.dumps(self._task.manifest.values(draw))
        self._sandbox.write("rules.json", rules.encode())
        attempt = protocol.ask(self._sandbox, command, self._requests, _SECONDS)
        if attempt.problem:
            kind = InfrastructureError if attempt.stopped else TaskError
            raise kind(f"The reference of {self._task.folder} failed: {attempt.problem}\n{rules}")
        return iter(attempt.responses)


def same_responses(left: Sequence[Response], right: Sequence[Response]) -> bool:
    """Whether a project that gave `right` would pass a case that expects `left`."""
    return all(map(agrees, left, right))
