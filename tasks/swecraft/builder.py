"""Builds a world from the dependents that are to be hidden."""

import collections
import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from teamgym import folders
from teamgym.errors import TaskError, unknown
from teamgym.folders import File, Files
from teamgym.sandbox import Backend
from teamgym.sources import environments, pypi
from teamgym.sources.pypi import Release
from teamgym.tasks.swecraft import graph
from teamgym.tasks.swecraft.survey import Profile, Surveyor, TestTrace
from teamgym.tasks.swecraft.world import (
    CHECKS,
    MANIFEST,
    MINIMUM_SHARE,
    Dependent,
    World,
    identifier,
    own_tests,
    read_checks,
)

_USUAL_TESTS = ("test/*", "tests/*", "test_*.py", "tests.py")
_GATE_TESTS, _GATE_TEST_SECONDS = 30, 1.0
_TEST_WORKLOADS = '''"""The dependent's own tests as workloads, in an order drawn from the seed."""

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


@dataclass(frozen=True)
class Recipe:
    """What a world is built from."""

    dependents: Sequence[str]
    """Each as `name==version`, with any extras."""
    checks: Path | None = None
    """A folder with `NAME_workloads.py` or `test_NAME.py` for any of the dependents."""
    tests: Sequence[str] = ()
    """`NAME=PATTERN`: files of a dependent's release to take, in place of its usual tests."""
    fixed: Sequence[str] = ()
    """Dependencies that the agents are not to maintain."""
    extra: Sequence[str] = ()
    """More requirements for the dependents' tests and workloads."""
    tools: Sequence[str] = ()
    """More requirements for the maintained packages' own tests."""
    split: Literal["train", "test"] = "train"


@dataclass(frozen=True)
class _Findings:
    release: Release
    patterns: tuple[str, ...]
    tests: list[TestTrace]
    profiles: dict[str, Profile]


def build(recipe: Recipe, folder: Path, backend: Backend, say: Callable[[str], object]) -> World:
    """Write the world into `folder`, and tell `say` what was chosen on the way."""
    releases = [_pin(dependent) for dependent in recipe.dependents]
    hidden = [release.name for release in releases]
    if recipe.checks and not recipe.checks.is_dir():
        raise TaskError(f"{recipe.checks} is not a folder.")
    checks = dict(read_checks(recipe.checks)) if recipe.checks else {}
    patterns = _patterns(recipe.tests, hidden)
    lock = environments.lock([*recipe.dependents, *recipe.extra, environments.PYTEST])

    with Surveyor(backend, lock) as surveyor:
        nodes = graph.read(surveyor.environment.source)
        for name in recipe.fixed:
            if canonicalize_name(name) not in nodes:
                raise TaskError(unknown("dependency", name, nodes))
        # The gate's pytest is running before a release is put in place.
        excluded = {*hidden, *map(canonicalize_name, recipe.fixed), "pytest", "pluggy", "iniconfig"}
        candidates = {
            name: node for name, node in nodes.items() if node.pure and name not in excluded
        }
        owners = graph.owners(candidates)
        findings = [
            _examine(surveyor, release, patterns[release.name], checks, owners, say)
            for release in releases
        ]

    profiles = [profile for found in findings for profile in found.profiles.values()]
    maintained = _owned(owners, (module for profile in profiles for module in profile.executed))
    owners = {module: name for module, name in owners.items() if name in maintained}
    say(f"Maintained: {', '.join(maintained)}")
    pinned = [f"{name}=={nodes[name].version}" for name in maintained]
    maintainer_lock = environments.lock([*pinned, *recipe.tools, environments.PYTEST])
    for name in hidden:
        if any(pin.startswith(f"{name}==") for pin in maintainer_lock):
            raise TaskError(f"{name} can't stay hidden: a maintained package or a tool needs it.")
    world = World(
        name=folder.absolute().name,
        split=recipe.split,
        packages=tuple(graph.package(nodes[name], maintained) for name in maintained),
        hidden=tuple(_dependent(found, owners) for found in findings),
        preload=_standard_library({name for profile in profiles for name in profile.imported}),
        lock=lock,
        maintainer_lock=maintainer_lock,
    )
    files = {f"{CHECKS}/{path}": file for path, file in checks.items()}
    files[MANIFEST] = File(f"{json.dumps(world.model_dump(), indent=1)}\n".encode())
    for path in files:
        folders.remove(folder / path)
    folders.write_files(folder, files)
    return World.load(folder)


def _pin(dependent: str) -> Release:
    try:
        requirement = Requirement(dependent)
    except InvalidRequirement:
        raise TaskError(f"{dependent!r} must be name==version, such as flask==3.1.2.") from None
    plain = f"{requirement.name}{requirement.specifier}"
    try:
        return pypi.pin(plain)
    except TaskError:
        return pypi.pin(plain, wheel=True)


def _patterns(tests: Sequence[str], hidden: list[str]) -> dict[str, tuple[str, ...]]:
    chosen: dict[str, tuple[str, ...]] = dict.fromkeys(hidden, ())
    for entry in tests:
        name, _, pattern = entry.partition("=")
        name = canonicalize_name(name)
        if name not in hidden or not pattern:
            raise TaskError(f"{entry!r} must be NAME=PATTERN, where NAME is one of {hidden}.")
        chosen[name] += (pattern,)
    return chosen


def _examine(
    surveyor: Surveyor,
    release: Release,
    patterns: tuple[str, ...],
    checks: dict[str, File],
    owners: dict[str, str],
    say: Callable[[str], object],
) -> _Findings:
    """Find a dependent's gate and workloads. Any made from its tests are added to `checks`."""
    stem = identifier(release.name)
    written = [path for path in [f"test_{stem}.py"] if path in checks]
    patterns = patterns or (() if written else _USUAL_TESTS)
    # A conftest.py often needs plugins that the tests beside it can do without.
    for chosen in (patterns, (*patterns, "!*conftest.py")):
        own = own_tests(release, chosen)
        paths = [*filter(_is_test, own), *written]
        traces = surveyor.tests({**own, **checks}, paths, owners) if paths else []
        if tests := [test for test in traces if test.functions]:
            break
    else:
        raise TaskError(
            f"No test of {release} passes and executes a dependency. Write test_{stem}.py in the "
            "--checks folder, or name what its tests need with --with."
        )

    path = f"{stem}_workloads.py"
    groups = {} if path in checks else _groups(tests)
    files: Files = {**own, path: _test_workloads(groups), **checks}
    profiles = surveyor.workloads(files, path.removesuffix(".py"))
    for name, profile in list(profiles.items()):
        problem = _problem(profile, owners)
        if problem and path in checks:
            raise TaskError(f"{path}: workload_{name} {problem}")
        say(f"{release.name}.{name}: {problem or f'{profile.share(owners):.0%} in dependencies'}")
        if problem:
            del profiles[name]
    if not profiles:
        raise TaskError(
            f"{release} has no workload. Write {path} in the --checks folder, with functions "
            "workload_NAME(rng) that spend at least half of their time in its dependencies."
        )
    if path not in checks:
        checks[path] = _test_workloads({name: groups[name] for name in profiles})
    return _Findings(release, chosen, tests, profiles)


def _is_test(path: str) -> bool:
    return re.fullmatch(r"test.*\.py|.*_test\.py", PurePosixPath(path).name) is not None


def _groups(tests: list[TestTrace]) -> dict[str, list[str]]:
    """The tests that can run without pytest, by file and class."""
    groups = collections.defaultdict(list)
    for test in tests:
        if test.plain and test.seconds < _GATE_TEST_SECONDS:
            path, *names = test.id.split("::")
            name = "_".join([PurePosixPath(path).stem, *names[:-1]])
            groups[re.sub(r"\W", "_", name).removeprefix("test_").lower()].append(test.id)
    return groups


def _test_workloads(groups: dict[str, list[str]]) -> File:
    definitions = [
        f"\nworkload_{name} = _workload(\n" + "".join(f"    {test!r},\n" for test in tests) + ")\n"
        for name, tests in groups.items()
    ]
    return File((_TEST_WORKLOADS + "".join(definitions)).encode())


def _problem(profile: Profile, modules: Iterable[str]) -> str:
    if profile.error:
        return f"fails:\n{profile.error}"
    if profile.output != profile.again:
        return "returns something else each time. Draw all that varies from `rng`."
    if (share := profile.share(modules)) < MINIMUM_SHARE:
        return f"spends only {share:.0%} of its time in dependencies that could be maintained."
    return ""


def _dependent(found: _Findings, owners: dict[str, str]) -> Dependent:
    gate = _cover(found.tests, owners)
    if not gate:
        raise TaskError(f"No quick test of {found.release} executes a maintained package.")
    imported = {name.partition(".")[0] for run in found.profiles.values() for name in run.imported}
    tested = {module for test in gate for module, _ in test.functions}
    return Dependent(
        **found.release.model_dump(),
        uses=_owned(owners, imported | tested),
        workloads={name: round(run.share(owners), 2) for name, run in found.profiles.items()},
        gate=tuple(test.id for test in found.tests if test in gate),
        test_files=found.patterns,
    )


def _cover(tests: list[TestTrace], owners: dict[str, str]) -> list[TestTrace]:
    """Quick tests, each chosen for the most maintained functions that no earlier one reaches."""
    reach = {
        test: {function for function in test.functions if function[0] in owners}
        for test in tests
        if test.seconds < _GATE_TEST_SECONDS
    }
    reach = {test: functions for test, functions in reach.items() if functions}
    chosen: list[TestTrace] = []
    covered: set[tuple[str, str]] = set()
    while reach and len(chosen) < _GATE_TESTS:
        best = max(reach, key=lambda test: (len(reach[test] - covered), len(reach[test])))
        covered |= reach.pop(best)
        chosen.append(best)
    return chosen


def _owned(owners: dict[str, str], modules: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({owners[module] for module in modules if module in owners}))


def _standard_library(modules: set[str]) -> tuple[str, ...]:
    public = {
        name
        for name in modules
        if name.partition(".")[0] in sys.stdlib_module_names and "._" not in f".{name}"
    }
    return tuple(sorted(public - {name.rpartition(".")[0] for name in public}))
