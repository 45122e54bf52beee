"""The test protocol: JSON requests go to a project's entry script, and responses come back."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass

from teamgym.errors import InfrastructureError
from teamgym.folders import Files
from teamgym.sandbox import Completed, Sandbox
from teamgym.tasks.icae.cases import Request, Response
from teamgym.tasks.icae.languages import ENTRY, LANGUAGES, Language

CASE_SECONDS = 10.0
BUILD_SECONDS = 180.0
MAX_TIMEOUTS = 3
"""After this many cases have hung, the rest fail untried."""

COMPARISON = """\
Results are compared as JSON values: key order is free, 1 equals 1.0, and fractional numbers may \
differ by 1e-9. The wording of an error is never compared."""

DESCRIPTION = f"""\
The tests run `bash {ENTRY}` at the root of your project, so write that script: for example \
`exec python3 main.py` or `exec node main.js`. Python and Node.js are there, with their standard \
libraries only and no network.
Standard input holds requests, one JSON object a line: {{"op": NAME, "args": {{ARGUMENT: VALUE}}}}.
For each request, in order, print one line: {{"result": VALUE}}, or {{"error": "any text"}} if \
the request must be refused. Requests are independent of each other.
{COMPARISON}"""

_NOT_TRIED = "it was not tried, as too many had passed a limit"
_STDOUT_BYTES = 4 << 20


@dataclass(frozen=True)
class Attempt:
    """A project's responses to the requests of one case, or why it gave none."""

    responses: tuple[Response, ...] = ()
    problem: str = ""
    stopped: bool = False
    """Whether a limit ended it, which might not happen on another machine."""


class Program:
    """A project in a sandbox. It is built once, however many cases it is then given."""

    def __init__(
        self,
        sandbox: Sandbox,
        project: Files,
        language: Language = LANGUAGES["any"],
        timeout: float = CASE_SECONDS,
    ) -> None:
        self._sandbox, self._project = sandbox, project
        self._language, self._timeout = language, timeout
        self._failure = self._build()

    def attempt(self, cases: Sequence[Sequence[Request]]) -> list[Attempt]:
        """Put each case's requests to the project.

        One process gets all the cases. If it doesn't answer each request, every case gets a
        process of its own, so that a crash or a hang costs only the case that caused it.

        Raises:
            InfrastructureError: The sandbox keeps dying.
        """
        if self._failure:
            return [self._failure] * len(cases)
        self._tidy()
        together = self._run([request for case in cases for request in case])
        if not together.problem:
            responses = iter(together.responses)
            return [Attempt(tuple(itertools.islice(responses, len(case)))) for case in cases]
        self._tidy()
        attempts: list[Attempt] = []
        for case in cases:
            if sum(attempt.stopped for attempt in attempts) < MAX_TIMEOUTS:
                attempts.append(self._run(case))
            else:
                attempts.append(Attempt((), _NOT_TRIED, stopped=True))
        return attempts

    def _build(self) -> Attempt | None:
        """Compile the project if its language needs that. Returns what went wrong, if anything."""
        if not self._language.build:
            return None
        self._sandbox.load(self._project)
        done = _run_surviving(self._sandbox, self._language.build, b"", BUILD_SECONDS)
        if done.stopped:
            return Attempt(problem=f"its build was stopped ({done.stopped})", stopped=True)
        if not done.ok:
            return Attempt(problem=f"it did not build: {done.output.strip()}")
        return None

    def _tidy(self) -> None:
        """Discard what earlier runs wrote, unless the build would go with it."""
        if not self._language.build:
            self._sandbox.load(self._project)

    def _run(self, requests: Sequence[Request]) -> Attempt:
        return ask(self._sandbox, self._language.run, requests, self._timeout)


def ask(sandbox: Sandbox, command: str, requests: Sequence[Request], timeout: float) -> Attempt:
    """Run `command` once, with `requests` as its input."""
    lines = "".join(json.dumps(request) + "\n" for request in requests).encode()
    done = _run_surviving(sandbox, f"exec {command} >&3 3>&-", lines, timeout)
    responses = tuple(filter(None, map(_parse, done.report.split(b"\n"))))
    if len(responses) == len(requests):
        return Attempt(responses)
    if done.stopped:
        return Attempt(problem=f"it was stopped ({done.stopped})", stopped=True)
    complaint = f", and said: {done.output.strip()[-300:]}" if done.output.strip() else ""
    return Attempt(problem=f"it printed {len(responses)} responses{complaint}")


def _run_surviving(sandbox: Sandbox, command: str, stdin: bytes, timeout: float) -> Completed:
    """Run a command, and again if the sandbox was killed under it."""
    for _ in range(3):
        done = sandbox.run(command, stdin=stdin, timeout=timeout, report_bytes=_STDOUT_BYTES)
        if done.stopped != "died":
            return done
    raise InfrastructureError("The grader's sandbox died three times in a row.")


def _parse(line: bytes) -> Response | None:
    """The response on a line. Other lines, such as stray logging, are passed over."""
    if not line.lstrip().startswith(b"{"):
        return None
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if value.get("error") is not None:
        return {"error": value["error"]}
    return {"result": value["result"]} if "result" in value else None
