"""`teamgym tasks make icae` and `icae_v1`."""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from teamgym.errors import TaskError
from teamgym.scripts import terminal
from teamgym.scripts.terminal import SandboxName

Out = Annotated[Path, typer.Option(help="The task's folder. Its name is the task's name.")]
Packages = Annotated[
    list[str] | None,
    typer.Option(help="name==version, for a new task. Repeat it for Python dependencies."),
]
Adapter = Annotated[
    Path | None, typer.Option(help="A function per operation: .py for PyPI, .js for npm.")
]
Inputs = Annotated[Path | None, typer.Option(help="The calls to record, one a line.")]
Paths = Annotated[
    list[str] | None, typer.Option(help="Where the code is in the package, if not as usual.")
]

_MOST_ERRORS = 40


def icae(
    out: Out,
    package: Packages = None,
    adapter: Adapter = None,
    inputs: Inputs = None,
    path: Paths = None,
    sandbox: SandboxName = None,
) -> None:
    """Scaffold a task from a package and an adapter, and record the package's outputs.

    With --out alone, record an existing task again.
    """
    from teamgym.sandbox import backend
    from teamgym.tasks.icae import scaffold
    from teamgym.tasks.icae.knowledge import describe

    if package or adapter or inputs or path:
        if not (package and adapter):
            raise TaskError("A new task needs both --package and --adapter.")
        scaffold.scaffold(out, package, adapter, inputs, path or ())
    errors: dict[str, object] = {}
    cases = scaffold.rerecord(out, backend(sandbox or "auto"), errors)
    lines = []
    for case in cases:
        lines.append(f"{case.id}: {describe(case.scenario())} {' '.join(case.needs)}".rstrip())
        if case.id in errors:  # A slip in the adapter looks like a refusal, until this is read.
            lines.append(f"    because: {errors[case.id]}")
    lines.append(
        f"Recorded {terminal.count(len(cases), 'case')}. Edit task.toml and inputs.txt in {out}, "
        "record again with --out alone, and then run: "
        f"teamgym tasks validate icae {shlex.quote(str(out.absolute()))}"
    )
    terminal.out.print(terminal.plain("\n".join(lines)), soft_wrap=True)


def icae_v1(
    out: Out,
    package: Packages = None,
    adapter: Adapter = None,
    inputs: Inputs = None,
    path: Paths = None,
    show: Annotated[
        int | None, typer.Option(help="Print the whole brief and every output for this seed.")
    ] = None,
    sandbox: SandboxName = None,
) -> None:
    """Scaffold a task with drawn rules, record what each case depends on, and check it.

    With --out alone, record an existing task again.
    """
    from teamgym.sandbox import Sandbox, backend
    from teamgym.tasks.icae.knowledge import describe
    from teamgym.tasks.icae.v1 import checks, record, running, scaffold
    from teamgym.tasks.icae.v1.task import DrawnTask
    from teamgym.tasks.icae.v1.wishes import Wishes

    if package or adapter or inputs or path:
        if not (package and adapter):
            raise TaskError("A new task needs both --package and --adapter.")
        scaffold.scaffold(out, package, adapter, inputs, path or ())
    task, chosen = DrawnTask(out.resolve()), backend(sandbox or "auto")
    with Sandbox(chosen, running.reference_spec(task)) as box:
        recording = record.record(task, box)
        recording.save(task)
        made = list(checks.recording_checks(task, recording, box))
    lines = []
    if show is not None:
        wishes = Wishes(task, task.manifest.draw(show), chosen)
        lines += [wishes.brief("full"), *(f"{c.id}: {describe(c)}" for c in wishes.scenarios), ""]
    # A slip in the adapter looks like a refusal, until these are read. One of each kind will do.
    kinds = {(op, *error.split()[:3]): f"  {op}: {error}" for error, op in recording.errors.items()}
    lines += ["Refusals:", *(line[:120] for line in sorted(kinds.values())[:_MOST_ERRORS])]
    counts = Counter(id_ for case in recording.cases for id_ in case.needs)
    bearing = ", ".join(f"{id_} {counts[id_]}" for id_ in task.manifest.constraints)
    lines.append(f"Cases that depend on each constraint: {bearing or 'there is none'}")
    lines += [
        f"{'ok  ' if check.ok else 'FAIL'} {check.name}: {check.detail}".rstrip(": ")
        for check in made
        if check.detail or not check.ok
    ]
    lines.append(
        f"Recorded {terminal.count(len(recording.cases), 'case')}. After editing {out}, record "
        "again with --out alone. Then run: "
        f"teamgym tasks validate icae_v1 {shlex.quote(str(out.absolute()))}"
    )
    terminal.out.print(terminal.plain("\n".join(lines)), soft_wrap=True)
