"""The test protocol: JSON requests go to a project's entry script, and responses come back."""

import itertools
import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from teamgym.errors import InfrastructureError
from teamgym.folders import Files
from teamgym.sandbox import Completed, Sandbox
from teamgym.schema import read_text
from teamgym.tasks.icae.cases import Request, Response
from teamgym.tasks.icae.languages import ENTRY, LANGUAGES, Language

CASE_SECONDS = 10.0
BUILD_SECONDS = 180.0
MAX_TIMEOUTS = 3
"""After this many cases have hung, the rest fail untried."""
CPU_SECONDS, CPU_SECONDS_PER_REQUEST = 1.5, 0.003
"""What one run may use under CPU limits. A reference needs a few tenths of that."""
CPU_SECONDS_APART = 45.0
"""Under CPU limits, what all the cases that get a process of their own may use together."""
WITHOUT_PYTHON = Path(__file__).with_name("harness") / "without_python.py.txt"
"""The script that starts a project for which another language is required."""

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
    timed_out: bool = False
    cpu_seconds: float = field(default=0.0, compare=False)


class Program:
    """A project in a sandbox. It is built once, however many cases it is then given.

    Args:
        timeout: Seconds for one run, by the clock.
        cpu_limits: Whether the CPU limits hold from the start. If not, they begin once a single
            case has used its whole `timeout`.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        project: Files,
        language: Language = LANGUAGES["any"],
        timeout: float = CASE_SECONDS,
        *,
        cpu_limits: bool = False,
    ) -> None:
        # A few lines in the required language mustn't hand the work to another.
        foreign = language.foreign_suffixes
        self._project = {path: file for path, file in project.items() if not path.endswith(foreign)}
        self._command = language.run
        if foreign:
            script = shlex.quote(read_text(WITHOUT_PYTHON))
            self._command = f"python3 -I -S -c {script} {language.run}"
        self._sandbox = sandbox
        self._language, self._timeout, self._cpu_limits = language, timeout, cpu_limits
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
            if self._has_cost_enough(attempts):
                attempts.append(Attempt((), _NOT_TRIED, stopped=True))
            else:
                attempts.append(self._run(case))
                self._cpu_limits |= attempts[-1].timed_out
        return attempts

    def _has_cost_enough(self, attempts: Sequence[Attempt]) -> bool:
        if sum(attempt.stopped for attempt in attempts) >= MAX_TIMEOUTS:
            return True
        return self._cpu_limits and sum(each.cpu_seconds for each in attempts) > CPU_SECONDS_APART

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
        limit = CPU_SECONDS + CPU_SECONDS_PER_REQUEST * len(requests) if self._cpu_limits else None
        return ask(self._sandbox, self._command, requests, self._timeout, limit)


def ask(
    sandbox: Sandbox,
    command: str,
    requests: Sequence[Request],
    timeout: float,
    cpu_seconds: float | None = None,
) -> Attempt:
    """Run `command` once, with `requests` as its input."""
    lines = "".join(json.dumps(request) + "\n" for request in requests).encode()
    done = _run_surviving(sandbox, f"exec {command} >&3 3>&-", lines, timeout, cpu_seconds)
    responses = tuple(filter(None, map(_parse, done.report.split(b"\n"))))
    if len(responses) == len(requests):
        # One that answers and then hangs passes, but what it cost still counts.
        return Attempt(responses, timed_out=done.timed_out, cpu_seconds=done.cpu_seconds)
    if done.stopped:
        problem = f"it was stopped ({done.stopped})"
        return Attempt((), problem, True, done.timed_out, done.cpu_seconds)
    complaint = f", and said: {done.output.strip()[-300:]}" if done.output.strip() else ""
    problem = f"it printed {len(responses)} responses{complaint}"
    return Attempt(problem=problem, cpu_seconds=done.cpu_seconds)


def _run_surviving(
    sandbox: Sandbox, command: str, stdin: bytes, timeout: float, cpu_seconds: float | None = None
) -> Completed:
    """Run a command, and again if the sandbox was killed under it."""
    for _ in range(3):
        done = sandbox.run(
            command,
            stdin=stdin,
            timeout=timeout,
            report_bytes=_STDOUT_BYTES,
            cpu_seconds=cpu_seconds,
        )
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
