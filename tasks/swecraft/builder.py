"""Builds a world from the dependents that are to be hidden."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from teamgym import folders
from teamgym.errors import TaskError, unknown
from teamgym.folders import File, Files
from teamgym.sandbox import Backend
from teamgym.sources import environments, pypi
from teamgym.sources.pypi import Release
from teamgym.tasks.catalogue import check_vacant
from teamgym.tasks.swecraft import graph, pytest_commands, workloads_from_tests
from teamgym.tasks.swecraft.profiling import Profiler, TestTrace, WorkloadProfile
from teamgym.tasks.swecraft.world import (
    CHECKS,
    MANIFEST,
    MINIMUM_SHARE,
    Dependent,
    World,
    WorldRecipe,
    identifier,
    own_tests,
    read_checks,
)

_USUAL_TESTS = ("test/*", "tests/*", "test_*.py", "test.py", "tests.py")
_GATE_TESTS = 30


@dataclass(frozen=True)
class _Findings:
    """What running one dependent's tests and workloads showed."""

    release: Release
    patterns: tuple[str, ...]
    tests: list[TestTrace]
    profiles: dict[str, WorkloadProfile]


def build(
    recipe: WorldRecipe,
    folder: Path,
    backend: Backend,
    *,
    checks_folder: Path | None = None,
    split: str = "train",
    say: Callable[[str], object] = lambda _: None,
    world_type: type[World] = World,
) -> World:
    """Write a world into `folder`.

    Args:
        recipe: The dependents, and what else to install.
        folder: A new or empty folder. Its name becomes the world's.
        backend: Where third-party code runs.
        checks_folder: May hold `NAME_workloads.py` and `test_NAME.py` for any dependent.
        split: The split that lists the world.
        say: Receives a line for each choice made on the way.
        world_type: The version of SWECraft whose rules the workloads and tests must meet.

    Raises:
        TaskError: A dependent has no usable tests or workloads. Nothing is written then.
    """
    check_destination(folder, checks_folder)
    checks = dict(read_checks(checks_folder)) if checks_folder else {}
    releases = [_pin(dependent) for dependent in recipe.dependents]
    hidden = [release.name for release in releases]
    if len(set(hidden)) < len(hidden):
        raise TaskError("A dependent is listed twice.")
    patterns = _patterns(recipe.tests, hidden)
    lock = _lock(recipe, *recipe.dependents, *recipe.extra)

    with Profiler(backend, lock) as profiler:
        nodes = graph.read(profiler.environment.source)
        for name in recipe.fixed:
            if canonicalize_name(name) not in nodes:
                raise TaskError(unknown("dependency", name, nodes))
        # pytest and its dependencies are imported before a gate loads any release.
        excluded = {*hidden, *map(canonicalize_name, recipe.fixed), "pytest", "pluggy", "iniconfig"}
        candidates = {
            name: node for name, node in nodes.items() if node.pure and name not in excluded
        }
        owners = graph.owners(candidates)
        findings = [
            _examine(profiler, release, patterns[release.name], checks, owners, say, world_type)
            for release in releases
        ]

    profiles = [profile for found in findings for profile in found.profiles.values()]
    maintained = _owned(owners, (module for profile in profiles for module in profile.executed))
    owners = {module: name for module, name in owners.items() if name in maintained}
    say(f"Maintained: {', '.join(maintained)}")
    pinned = [f"{name}=={nodes[name].version}" for name in maintained]
    maintainer_lock = _lock(recipe, *pinned, *recipe.tools)
    for name in hidden:
        if any(pin.startswith(f"{name}==") for pin in maintainer_lock):
            raise TaskError(f"{name} can't stay hidden: a maintained package or a tool needs it.")
    packages = [graph.package(nodes[name], maintained) for name in maintained]
    world = World(
        name=folder.absolute().name,
        split=split,
        recipe=recipe,
        packages=pytest_commands.with_tests(packages, backend, maintainer_lock),
        hidden=tuple(_dependent(found, owners, world_type) for found in findings),
        preload=_standard_library({name for profile in profiles for name in profile.imported}),
        lock=lock,
        maintainer_lock=maintainer_lock,
    )
    files = {f"{CHECKS}/{path}": file for path, file in checks.items()}
    files = {path: file for path, file in files.items() if not (folder / path).exists()}
    files[MANIFEST] = File(f"{json.dumps(world.model_dump(mode='json'), indent=1)}\n".encode())
    folders.remove(folder / MANIFEST)
    folders.write_files(folder, files)
    return World.load(folder)


def check_destination(folder: Path, checks_folder: Path | None) -> None:
    """Refuse a folder in use, unless its own checks are given, which builds its world again."""
    if checks_folder and not checks_folder.is_dir():
        raise TaskError(f"{checks_folder} is not a folder.")
    in_place = checks_folder and checks_folder.resolve() == (folder / CHECKS).resolve()
    if not in_place:
        check_vacant(folder, f"To build a world there again, pass --checks {folder / CHECKS}.")


def _lock(recipe: WorldRecipe, *requirements: str) -> tuple[str, ...]:
    as_of = f"{recipe.as_of}T00:00:00Z" if recipe.as_of else None
    return environments.lock([*requirements, environments.PYTEST], as_of=as_of)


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
    profiler: Profiler,
    release: Release,
    patterns: tuple[str, ...],
    checks: dict[str, File],
    owners: dict[str, str],
    say: Callable[[str], object],
    world_type: type[World],
) -> _Findings:
    """Find a dependent's gate and workloads. Any made from its tests are added to `checks`."""
    stem = identifier(release.name)
    written = [path for path in checks if path == f"test_{stem}.py"]
    if not patterns and not written:
        patterns = _USUAL_TESTS
    # A conftest.py often needs plugins that the tests beside it can do without.
    for chosen in (patterns, (*patterns, "!*conftest.py")):
        own = own_tests(release, chosen)
        paths = [*filter(_is_test, own), *written]
        files: Files = {**own, **world_type.support(), **checks}
        traces = profiler.tests(files, paths, owners) if paths else []
        if tests := [test for test in traces if test.functions]:
            break
    else:
        reason = _why_no_tests(release, patterns, paths, traces, profiler.last_output)
        if world_type.needs_gates or f"{stem}_workloads.py" not in checks:
            wanted = f"test_{stem}.py" if world_type.needs_gates else f"{stem}_workloads.py"
            raise TaskError(f"{reason}\nOr write {wanted} in a folder, and pass it as --checks.")
        say(f"{release.name} has no gate. {reason}")
        chosen, own = (), {}

    path = f"{stem}_workloads.py"
    if checks and path not in checks:
        say(f"The checks hold no {path}, so {release.name}'s workloads are made from its tests.")
    groups = {} if path in checks else workloads_from_tests.groups(tests)
    files = {**own, **world_type.support(), path: workloads_from_tests.module(groups), **checks}
    profiles = profiler.workloads(files, path.removesuffix(".py"), warm=world_type.warm)
    problems = {name: _problem(profile, owners) for name, profile in profiles.items()}
    if path in checks and any(problems.values()):
        lines = [f"{path}: workload_{name} {text}" for name, text in problems.items() if text]
        raise TaskError("\n".join(lines))
    for name, profile in list(profiles.items()):
        problem = problems[name]
        milliseconds = 1000 * sum(profile.seconds.values())
        verdict = problem or f"{milliseconds:.1f} ms, {profile.share(owners):.0%} in dependencies"
        say(f"{release.name}.{name}: {verdict}")
        if problem:
            del profiles[name]
    if not profiles:
        raise TaskError(
            f"{release} has no workload. Write {path} in the --checks folder, with functions "
            "workload_NAME(rng) that spend at least half of their time in its dependencies."
        )
    if path not in checks:
        checks[path] = workloads_from_tests.module({name: groups[name] for name in profiles})
    return _Findings(release, chosen, tests, profiles)


def _why_no_tests(
    release: Release,
    patterns: Sequence[str],
    paths: Sequence[str],
    passed: Sequence[TestTrace],
    output: str,
) -> str:
    if not paths:
        return (
            f"The release of {release} holds no test file that matches {', '.join(patterns)}. "
            f"If it has tests elsewhere, name them with --tests {release.name}=PATTERN."
        )
    if not passed:
        return (
            f"No test of {release} passes. pytest ended with:\n{output[-800:].strip()}\n"
            "If the tests need another package, name it with --extra."
        )
    return f"{len(passed)} tests of {release} pass, but none runs a pure-Python dependency."


def _is_test(path: str) -> bool:
    return re.fullmatch(r"test.*\.py|.*_test\.py", PurePosixPath(path).name) is not None


def _problem(profile: WorkloadProfile, modules: Iterable[str]) -> str:
    if profile.error:
        return f"fails:\n{profile.error}"
    if profile.output != profile.again:
        return "returns something else each time. Draw all that varies from `rng`."
    if (share := profile.share(modules)) < MINIMUM_SHARE:
        return f"spends only {share:.0%} of its time in dependencies that could be maintained."
    return ""


def _dependent(found: _Findings, owners: dict[str, str], world_type: type[World]) -> Dependent:
    gate = _cover(found.tests, owners)
    if not gate and world_type.needs_gates:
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
        if test.quick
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
