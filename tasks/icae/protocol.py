"""The test protocol: JSON requests go to a project's entry script, and responses come back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from teamgym.errors import InfrastructureError
from teamgym.folders import Files
from teamgym.sandbox import Sandbox, Toolset
from teamgym.tasks.icae.cases import Request, Response

ENTRY = "run.sh"
CASE_SECONDS = 10.0
MAX_TIMEOUTS = 3
"""After this many requests have hung, the rest fail untried."""

NODE = Toolset(
    "Node.js",
    ("node",),
    # Debian keeps these parts of Node outside the binary. The rest of that folder is left out,
    # since it may hold a package that a task asks the agent to rewrite.
    tuple(
        f"/usr/share/nodejs/{name}"
        for name in ("acorn", "acorn-walk", "cjs-module-lexer", "minimatch", "undici")
    ),
    packages=("nodejs",),
)

DESCRIPTION = f"""\
The tests run `bash {ENTRY}` at the root of your project, so write that script: for example \
`exec python3 main.py` or `exec node main.js`. Python and Node.js are there, with their standard \
libraries only and no network.
Standard input holds requests, one JSON object a line: {{"op": NAME, "args": {{ARGUMENT: VALUE}}}}.
For each request, in order, print one line: {{"result": VALUE}}, or {{"error": "any text"}} if \
the request must be refused. Requests are independent of each other.
Results are compared as JSON values: key order is free, 1 equals 1.0, and fractional numbers may \
differ by 1e-9. The wording of an error is never compared."""

_STDOUT_BYTES = 4 << 20


@dataclass(frozen=True)
class Attempt:
    """A project's response to one request, or why there was none."""

    response: Response | None
    problem: str = ""
    """Why there is no response."""
    stopped: bool = False
    """Whether a limit ended it, which might not happen on another machine."""


def respond(
    sandbox: Sandbox,
    project: Files,
    requests: Sequence[Request],
    timeout: float = CASE_SECONDS,
) -> list[Attempt]:
    """Put `requests` to `project` in an emptied sandbox.

    One process gets them all. If it doesn't answer each, every request gets a process of its own,
    so that a crash or a hang costs only the case that caused it.
    """
    if ENTRY not in project:
        return [Attempt(None, f"there is no {ENTRY}")] * len(requests)
    sandbox.load(project)
    outcomes = _run(sandbox, requests, timeout)
    if all(outcome.response for outcome in outcomes):
        return outcomes
    sandbox.load(project)
    outcomes = []
    for request in requests:
        if sum(outcome.stopped for outcome in outcomes) < MAX_TIMEOUTS:
            outcomes += _run(sandbox, [request], timeout)
        else:
            outcomes.append(Attempt(None, "it was not tried, as too many had passed a limit", True))
    return outcomes


def _run(sandbox: Sandbox, requests: Sequence[Request], timeout: float) -> list[Attempt]:
    lines = "".join(json.dumps(request) + "\n" for request in requests).encode()
    command = f"exec bash {ENTRY} >&3 3>&-"
    for _ in range(3):
        done = sandbox.run(command, stdin=lines, timeout=timeout, report_bytes=_STDOUT_BYTES)
        if done.stopped != "died":
            break
    else:
        raise InfrastructureError("The grader's sandbox died three times in a row.")
    responses = list(filter(None, map(_parse, done.report.split(b"\n"))))
    if len(responses) == len(requests):
        return [Attempt(response) for response in responses]
    if done.stopped:
        return [Attempt(None, f"it was stopped ({done.stopped})", True)] * len(requests)
    complaint = f", and said: {done.output.strip()[-300:]}" if done.output.strip() else ""
    return [Attempt(None, f"it printed {len(responses)} responses{complaint}")] * len(requests)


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
