"""From one of AsynCodeBench's tasks to a task folder that holds both of its trees."""

import logging
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from teamgym.errors import TaskError, unknown
from teamgym.folders import Files, write_files
from teamgym.grading import Grader, Suite
from teamgym.sandbox import Backend
from teamgym.sources import git
from teamgym.tasks.asyncode import trees
from teamgym.tasks.asyncode.asyncodebench.records import DependencyPoint, OriginalTask
from teamgym.tasks.asyncode.factory import locking, project, requirements, writing
from teamgym.tasks.asyncode.factory.dependencies import order
from teamgym.tasks.asyncode.manifest import INTEGRATOR, Dependency, Kind, Manifest

logger = logging.getLogger(__name__)

_REPOSITORIES = "https://github.com/commit-0"
_SELECTING = ("-k", "-m", "--deselect", "--ignore", "--ignore-glob")
"""pytest's options that choose tests. They shape the whole test list, and never a checker."""
_WITH_VALUE = (*_SELECTING, "-p", "-o", "-c", "-W", "--override-ini", "--import-mode", "--tb")
_KINDS: dict[str, Kind] = {
    "interface_dependency": "interface",
    "shared_api_contract": "api_contract",
    "shared_state_contract": "shared_state",
}
"""Any other type is `integration`. A kind is only a label."""


def convert(
    original: OriginalTask, out: Path, backend: Backend, clones: Path | None = None
) -> Manifest:
    """Write an original task into the folder `out`, whose name it takes.

    The start is the original's commit with its overlays. The benchmark names no reference, so the
    reference is the start with the owned files of the commit's parent, which is the release.

    Args:
        original: What the benchmark says of the task.
        out: A new folder.
        backend: Where the release's tests are run, to list those that pass.
        clones: A folder of local clones by repository name. Others are fetched from GitHub.

    Raises:
        TaskError: The task can't be imported. Nothing is written then.
    """
    commit = _commit(original, clones)
    stripped, release = commit.files(), commit.parent().files()
    start = git.patched(stripped, original.overlays)
    shares = [_expand(each.writable_paths, start) for each in original.specialists]
    owned = [path for paths in shares for path in paths]
    reference = start | {path: release[path] for path in owned if path in release}
    layout = project.read(reference, original.repository)
    targets, selecting, options = _split_arguments(_pytest_arguments(original.evaluator))
    lock = _lock(reference, layout, original.requirements)
    roots = tuple(dict.fromkeys([layout.root, "."]))  # `python -m pytest` adds the second.
    # Commit0 also strips files that no agent owns, so the test list comes from the whole release.
    restored = {path: file for path, file in release.items() if stripped.get(path) != file}
    files = trees.reference(reference | restored, (), layout.metadata)
    suite = Suite(files, lock, roots, (*options, *selecting), "plain")
    tests, failing = _passing_tests(Grader(backend, suite), targets or layout.tests)
    seats = {each.agent_id: f"dev_{n}" for n, each in enumerate(original.specialists)}
    dependencies = [_dependency(point, seats) for point in original.dependencies]
    data = {
        "name": out.name,
        "imported_from": f"AsynCodeBench, {_REPOSITORIES}/{original.repository} {commit.commit}",
        "released": commit.parent().date(),
        "problem": original.problem,
        "source": writing.SOURCE_FOLDER,
        "start": "start",
        "add": layout.metadata,
        "lock": lock,
        "import_roots": roots,
        "pytest_options": options,
        "grading": "plain",
        "agents": {
            seats[each.agent_id]: {
                "role": each.role,
                "files": paths,
                "tests": _split_arguments(each.primary_test_targets)[0],
            }
            for each, paths in zip(original.specialists, shares, strict=True)
        },
        "order": order(list(seats.values()), dependencies),
        "dependencies": dependencies,
        "tests": tests,
        "left_out": {writing.FAILS: len(failing)} if failing else {},
    }
    manifest = Manifest.parse(data, original.repository)
    writing.write(manifest, out, reference, dict.fromkeys(failing, writing.FAILS))
    write_files(out / "start", {path: start[path] for path in owned})
    return manifest


def _commit(original: OriginalTask, clones: Path | None) -> git.Commit:
    url = f"{_REPOSITORIES}/{original.repository}.git"
    if clones and (local := clones / original.repository).is_dir():
        url = local.resolve().as_uri()
    return git.Commit.parse({"url": url, "commit": original.commit}, original.repository)


def _expand(writable: Iterable[str], start: Files) -> list[str]:
    """The files that writable paths stand for. A path may be a folder."""
    paths = []
    for path in writable:
        inside = [file for file in start if f"{file}/".startswith(f"{path.rstrip('/')}/")]
        if not inside:
            raise TaskError(unknown("writable path", path, start))
        paths += inside
    return paths


def _pytest_arguments(command: Sequence[str]) -> Sequence[str]:
    if "pytest" not in command:
        raise TaskError(f"its evaluator is not pytest: {shlex.join(command)}.")
    return command[command.index("pytest") + 1 :]


def _split_arguments(arguments: Iterable[str]) -> tuple[list[str], list[str], list[str]]:
    """pytest's arguments as its targets, the options that select among them, and the others."""
    targets: list[str] = []
    selecting: list[str] = []
    others: list[str] = []
    words = iter(arguments)
    for word in words:
        option = [word, next(words, "")] if word in _WITH_VALUE else [word]
        if not word.startswith("-"):
            targets.append(word)
        elif word.partition("=")[0] in _SELECTING:
            selecting += option
        elif word not in ("-q", "-x"):
            others += option
    return targets, selecting, others


def _lock(files: Files, layout: project.Project, pins: Sequence[str]) -> tuple[str, ...]:
    try:
        return locking.choose_lock(files, layout, pins, "plain")
    except TaskError as error:  # An old pin may have no wheel for today's Pythons.
        logger.warning("%s: taking newer versions than %s. %s", layout.name, ", ".join(pins), error)
        return locking.choose_lock(files, layout, list(map(requirements.name_of, pins)), "plain")


def _passing_tests(grader: Grader, targets: Sequence[str]) -> tuple[list[str], list[str]]:
    """The evaluator's tests that pass on the release, as functions if they can be; the rest."""
    run = grader.outcomes({}, targets)
    if run.tampered or not run.complete:
        cause = "change pytest itself" if run.tampered else f"hang or crash in {run.unfinished}"
        raise TaskError(f"on the release, its tests {cause}.")
    whole = run.passed({test.partition("[")[0] for test in run.outcomes})
    passing = [test for test, passed in run.outcomes.items() if passed]
    if not passing:
        raise TaskError("none of its tests passes on the release.")
    cases = [test for test in passing if test.partition("[")[0] not in whole]
    return sorted([*whole, *cases]), sorted(run.outcomes.keys() - set(passing))


def _dependency(point: DependencyPoint, seats: dict[str, str]) -> Dependency:
    ends = seats | {INTEGRATOR: INTEGRATOR}
    for end in (point.producer_agent, point.consumer_agent):
        if end not in ends:
            raise TaskError(f"in {point.dependency_id}: {unknown('agent', end, ends)}")
    data = {
        "id": point.dependency_id,
        "producer": ends[point.producer_agent],
        "consumer": ends[point.consumer_agent],
        "kind": _KINDS.get(point.dependency_type, "integration"),
        "contract": point.contract_summary,
        "upstream": point.upstream_probe_tests,
        "downstream": point.downstream_probe_tests,
        "integrated": point.integrated_probe_tests,
    }
    return Dependency.parse(data, point.dependency_id)
