"""A task's inputs: the calls in `inputs.txt`, and those that the generators in `inputs.py` make."""

import json
from dataclasses import dataclass

from teamgym.errors import TaskError, unknown
from teamgym.folders import File
from teamgym.sandbox import Sandbox
from teamgym.schema import read_text
from teamgym.tasks.icae.cases import TIERS, Request, Tier, read_calls, request_for
from teamgym.tasks.icae.v1.task import HARNESS, DrawnTask

_MAX_BYTES = 16 << 20


@dataclass(frozen=True)
class Candidate:
    """The requests of a case, before it is known whether any rule bears on them."""

    tier: Tier
    requests: list[Request]


def candidates(task: DrawnTask, sandbox: Sandbox) -> list[Candidate]:
    """The inputs of the task and of its base, by tier and without repeats.

    Raises:
        TaskError: A call is malformed, or a generator fails.
    """
    folders = [task.base.folder, task.folder] if task.base else [task.folder]
    found = [
        Candidate(call.tier, [call.request])
        for path in (folder / "inputs.txt" for folder in folders)
        if path.exists()
        for call in read_calls(path, task.manifest.signatures)
    ]
    if (task.folder / "inputs.py").exists():
        found += _generated(task, sandbox)
    distinct: dict[str, Candidate] = {}
    for candidate in sorted(found, key=lambda candidate: TIERS.index(candidate.tier)):
        distinct.setdefault(json.dumps(candidate.requests), candidate)
    return list(distinct.values())


def _generated(task: DrawnTask, sandbox: Sandbox) -> list[Candidate]:
    path = task.folder / "inputs.py"
    texts = {"inputs.py": read_text(path), "generate.py": read_text(HARNESS / "generate.py.txt")}
    sandbox.load({name: File(text.encode()) for name, text in texts.items()})
    done = sandbox.run("python3 generate.py", report_bytes=_MAX_BYTES)
    if not done.ok or len(done.report) >= _MAX_BYTES:
        cause = done.output.strip()[-600:] or f"it passed a limit ({done.stopped or 'output'})"
        raise TaskError(f"{path} failed: {cause}")
    found = []
    for generator, tier, calls in json.loads(done.report):
        try:
            if tier not in TIERS:
                raise ValueError(unknown("tier", tier, TIERS))
            if not calls:
                raise ValueError("it made no call")
            requests = [
                request_for(name, values, named.items(), task.manifest.signatures)
                for name, values, named in calls
            ]
        except ValueError as error:
            raise TaskError(f"{path}, in {generator}: {error}") from None
        if task.manifest.project:
            found.append(Candidate(tier, requests))
        else:
            found += [Candidate(tier, [request]) for request in requests]
    return found
