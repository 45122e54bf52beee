"""Grading a tree, beside a new pytest process with the same interpreter, tests and bytecode."""

import itertools
import shlex
import statistics
import sys
from collections.abc import Sequence

from benchmarks.harness import Timer, compare, ratio, timed
from teamgym import cache, sandbox
from teamgym.folders import File, Files
from teamgym.grading import Grader
from teamgym.sandbox import Sandbox, Spec
from teamgym.tasks.asyncode import CATALOGUE, AsynCodeTask

_PLUGIN = b"""
import os
wanted, spent = set(open("/tmp/wanted").read().splitlines()), []
def pytest_collection_modifyitems(items):
    items[:] = [i for i in items if wanted & {i.nodeid, i.nodeid.partition("[")[0], i.nodeid.partition("::")[0]}]
def pytest_runtest_logreport(report):
    spent.append(report.duration)
def pytest_unconfigure():
    os.write(report_to, str(sum(spent)).encode())
report_to = os.dup(3)
"""  # noqa: E501
_edits = itertools.count()


def new_tree(task: AsynCodeTask) -> Files:
    """The reference, with one file changed as it never was before."""
    work = dict(task.work_of(task.manifest.agents))
    path = next(iter(work))
    work[path] = File(work[path].data + f"\n# {cache.owner_folder()} {next(_edits)}\n".encode())
    return work


def contenders(task: AsynCodeTask, tests: Sequence[str], own: list[float]) -> dict[str, Timer]:
    """`own` collects the seconds that the new process's pytest reports for the tests alone."""
    grader = Grader(sandbox.backend(), task.suite)
    plain = Sandbox(grader.backend, Spec(grader.spec.mounts, grader.spec.environment))
    plain.load({**task.start, **task.work_of(task.manifest.agents)})
    plain.write("/tmp/plugin/own_time.py", _PLUGIN)
    plain.write("/tmp/wanted", "\n".join(tests).encode())
    files = sorted({test.partition("::")[0] for test in tests})
    options = ["-qq", "--tb=no", "-o", "addopts=", "-p", "no:cacheprovider", "-p", "own_time"]
    command = "unset PYTHONDONTWRITEBYTECODE; PYTHONPATH+=:/tmp/plugin python -m pytest "
    command += shlex.join([*options, *task.manifest.pytest_options, *files])
    seen = new_tree(task)

    def grade(tree: Files) -> None:
        assert grader.grade(tree, [tests]).passes(tests)

    def ours() -> float:
        tree = new_tree(task)
        return timed(lambda: grade(tree))

    def theirs() -> float:
        path, file = next(iter(new_tree(task).items()))
        plain.write(path, file.data)
        done: list[sandbox.Completed] = []
        seconds = timed(lambda: done.append(plain.run(command, timeout=900, report_bytes=100)))
        assert done[0].ok, done[0].output
        own.append(float(done[0].report))
        return seconds

    return {
        "new pytest process": theirs,
        "teamgym, new tree": ours,
        "teamgym, tree seen before": lambda: timed(lambda: grade(seen)),
    }


def one_file() -> None:
    timers = contenders(CATALOGUE.load("cachetools"), ["tests/test_keys.py"], [])
    theirs, ours, seen = compare("Grading cachetools' tests/test_keys.py", timers, 15).values()
    ratio("new tree, faster", theirs / ours, least=2.5)
    ratio("tree seen before, faster", theirs / seen, least=100)


def test_split() -> None:
    rows = []
    for name in CATALOGUE.names("test"):
        task, own = CATALOGUE.load(name), list[float]()
        medians = compare(f"Grading {name}", contenders(task, task.manifest.tests, own), 3)
        rows.append((*medians.values(), statistics.median(own[1:])))
    theirs, ours, seen, tests = map(sum, zip(*rows, strict=True))
    print(
        f"\nTotals over {len(rows)} tasks: new process {theirs:.2f} s, teamgym {ours:.2f} s, "
        f"seen before {seen:.4f} s, the tests' own time {tests:.2f} s"
    )
    ratio("our overhead over theirs", (ours - tests) / (theirs - tests), most=1 / 3)
    ratio("tree seen before, faster", theirs / seen, least=100)


def main() -> None:
    one_file()
    if "--quick" not in sys.argv:
        test_split()


if __name__ == "__main__":
    main()
