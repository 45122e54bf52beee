"""Running a task's reference, which is where every expected output comes from."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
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
Trial = tuple[Draw, Sequence[int]]
"""A draw, and the indexes of the cases to answer under it."""

_SECONDS = 300.0
_SURVEY_BYTES = 256 << 20


@dataclass(frozen=True)
class Outcome:
    """What the reference did with one case under one draw."""

    lines: list[str]
    """Its responses, as JSON."""
    read: list[str]
    """The parameters that it looked at. No other can have shaped the responses."""

    @property
    def responses(self) -> list[Response]:
        """The response to each request."""
        return [json.loads(line) for line in self.lines]

    def differs(self, other: "Outcome") -> bool:
        """Whether a project that gave these responses would fail a case that expects `other`."""
        return self.lines != other.lines and not same_responses(other.responses, self.responses)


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
        sandbox.load(task.reference(task.manifest.package_draw(), patched=patched))

    def transcript(self, draw: Draw, hash_seed: int = 0) -> Transcript:
        """What it answers under `draw`, when it is run as an agent's project is.

        Args:
            hash_seed: Decides the order of Python's sets, on which no response should depend.
        """
        run = LANGUAGES[self._task.manifest.language].run
        responses = iter(self._ask(f"env PYTHONHASHSEED={hash_seed} {run}", draw))
        sent = [list(islice(responses, len(self._task.opened(case)))) for case in self._cases]
        return [each[-len(case) :] for each, case in zip(sent, self._cases, strict=True)]

    def survey(self, trials: Sequence[Trial]) -> list[list[Outcome]]:
        """For each trial, the outcome of each of its cases. One process runs them all."""
        if not trials:
            return []
        values = self._task.manifest.values
        work = [self._cases, [(values(draw), list(numbers)) for draw, numbers in trials]]
        done = self._sandbox.run(
            f"exec {self._install('survey')} >&3 3>&-",
            stdin=json.dumps(work).encode(),
            timeout=_SECONDS,
            report_bytes=_SURVEY_BYTES,
        )
        if done.stopped:
            raise InfrastructureError(f"{self._failed()} it was stopped ({done.stopped})")
        lines = [line for line in done.report.split(b"\n") if line]
        if not done.ok or len(lines) != len(trials):
            cause = done.output.strip()[-4000:] or "it must print nothing of its own"
            raise TaskError(f"{self._failed()} {cause}")
        return [[Outcome(*outcome) for outcome in json.loads(line)] for line in lines]

    def lines_run(self, draw: Draw) -> dict[str, list[int]]:
        """By file, the lines that answering runs. Those that only loading runs are left out."""
        self._ask(self._install("trace"), draw)
        lines: dict[str, list[int]] = json.loads(self._sandbox.read("/tmp/coverage.json"))
        return lines

    def _install(self, script: str) -> str:
        """Put a script of the harness in the sandbox, and return the command that runs it."""
        language = self._task.manifest.language
        name = f"{script}{SUFFIXES[language]}"
        self._sandbox.write(f"/tmp/teamgym_{name}", read_text(HARNESS / f"{name}.txt").encode())
        return f"{LANGUAGES[language].run.split()[0]} /tmp/teamgym_{name}"

    def _ask(self, command: str, draw: Draw) -> Sequence[Response]:
        rules = json.dumps(self._task.manifest.values(draw))
        self._sandbox.write("rules.json", rules.encode())
        requests = [request for case in self._cases for request in self._task.opened(case)]
        attempt = protocol.ask(self._sandbox, command, requests, _SECONDS)
        if attempt.problem:
            kind = InfrastructureError if attempt.stopped else TaskError
            raise kind(f"{self._failed()} {attempt.problem}\n{rules}")
        return attempt.responses

    def _failed(self) -> str:
        return f"The reference of {self._task.folder} failed:"


def same_responses(left: Sequence[Response], right: Sequence[Response]) -> bool:
    """Whether a project that gave `right` would pass a case that expects `left`."""
    return all(map(agrees, left, right))
