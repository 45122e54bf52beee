"""Workloads made of a dependent's own tests, for when the user has written none."""

import collections
import re
from pathlib import PurePosixPath

from teamgym.folders import File
from teamgym.tasks.swecraft.profiling import TestTrace

_HEADER = '''"""The dependent's own tests as workloads, in an order drawn from the seed."""

import importlib
import unittest


def _test(path, *names):
    owner = importlib.import_module(path.removesuffix(".py").replace("/", "."))
    if len(names) == 1:
        return getattr(owner, names[0])
    case = getattr(owner, names[0])
    if issubclass(case, unittest.TestCase):
        return lambda: case(names[1]).debug()
    return lambda: getattr(case(), names[1])()


def _workload(*ids):
    tests = [_test(*test.split("::")) for test in ids]

    def run(rng):
        for test in rng.sample(tests, len(tests)):
            test()

    return run

'''


def groups(tests: list[TestTrace]) -> dict[str, list[str]]:
    """The tests that can run without pytest, by file and class."""
    found = collections.defaultdict(list)
    for test in tests:
        if test.plain and test.quick:
            path, *names = test.id.split("::")
            name = "_".join([PurePosixPath(path).stem, *names[:-1]])
            found[re.sub(r"\W", "_", name).removeprefix("test_").lower()].append(test.id)
    return found


def module(chosen: dict[str, list[str]]) -> File:
    """The source of a workload module, with one workload for each named group of tests."""
    definitions = [
        f"\nworkload_{name} = _workload(\n" + "".join(f"    {test!r},\n" for test in tests) + ")\n"
        for name, tests in chosen.items()
    ]
    return File((_HEADER + "".join(definitions)).encode())
