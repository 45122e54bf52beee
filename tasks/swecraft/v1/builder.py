"""Builds a `swecraft_v1` world: a `_v0` world, each package's tests, and the samples."""

import collections
import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from teamgym import cache, folders
from teamgym.errors import TaskError
from teamgym.folders import File
from teamgym.sandbox import WORKSPACE, Backend, Sandbox, Spec
from teamgym.sources import environments
from teamgym.tasks.swecraft import builder
from teamgym.tasks.swecraft.meter import guest_modules
from teamgym.tasks.swecraft.v1 import package_tests
from teamgym.tasks.swecraft.v1.samples import SAMPLE_SEED
from teamgym.tasks.swecraft.v1.world import MAINTAINERS, Maintainers, Sample, WorldV1
from teamgym.tasks.swecraft.world import MANIFEST, Dependent, World, WorldRecipe, identifier

_LEAST_SHARE = 0.1
"""A package gets a sample of a workload that spends this much of its time in direct calls to it."""
_CALLS, _FUNCTIONS, _EXAMPLE_CHARS = 10, 12, 400


def build(
    recipe: WorldRecipe,
    folder: Path,
    backend: Backend,
    *,
    checks_folder: Path | None = None,
    split: str = "train",
    say: Callable[[str], object] = lambda _: None,
) -> WorldV1:
    """Write a world into `folder`. It takes what `teamgym.tasks.swecraft.builder.build` takes.

    Raises:
        TaskError: A dependent has no usable workloads. Nothing is written then.
    """
    builder.check_destination(folder, checks_folder)
    with cache.Scratch() as scratch:
        draft = scratch.path / folder.absolute().name
        world = builder.build(
            recipe,
            draft,
            backend,
            checks_folder=checks_folder,
            split=split,
            say=say,
            world_type=WorldV1,
        )
        tests = {}
        for package in world.packages:
            tests[package.name] = package_tests.choose(package, backend, world.maintainer_lock)
            if not tests[package.name]:
                say(f"{package.name} has no usable tests, so only comparisons guard it.")
        maintainers = Maintainers(tests=tests, samples=tuple(samples(world, backend)))
        files = dict(folders.read_files(draft))
    files[MAINTAINERS] = File(f"{maintainers.model_dump_json(indent=1)}\n".encode())
    for name in (MANIFEST, MAINTAINERS):
        folders.remove(folder / name)
    folders.write_files(folder, {p: file for p, file in files.items() if not (folder / p).exists()})
    return WorldV1.load(folder)


def samples(world: World, backend: Backend) -> Iterator[Sample]:
    """A sample for each workload and each package that it calls directly."""
    names = {form for each in world.hidden for form in (each.name, identifier(each.name))}
    hidden_names = re.compile("|".join(map(re.escape, sorted(names, key=len)[::-1])), re.IGNORECASE)
    counts: collections.Counter[str] = collections.Counter()
    for dependent in world.hidden:
        for workload, usage in _usage(world, dependent, backend).items():
            for package, seconds in sorted(usage["seconds"].items()):
                shares = {function: spent / usage["total"] for function, spent in seconds.items()}
                if sum(shares.values()) < _LEAST_SHARE:
                    continue
                counts[package] += 1
                by_package: dict[str, float] = collections.defaultdict(float)
                for function, share in shares.items():
                    by_package[function.split()[0]] += share
                functions = {function.split()[1]: share for function, share in shares.items()}
                calls = _describe_calls(usage["calls"].get(package, {}))
                yield Sample(
                    name=f"{package}-{counts[package]}",
                    package=package,
                    dependent=dependent.name,
                    workload=workload,
                    calls=tuple(hidden_names.sub("user", call) for call in calls),
                    time=_largest(by_package, len(by_package)),
                    functions=_largest(functions, _FUNCTIONS),
                )


def _usage(world: World, dependent: Dependent, backend: Backend) -> dict[str, Any]:
    job = {
        "path": [WORKSPACE, environments.TARGET],
        "module": dependent.workload_module,
        "workloads": list(dependent.workloads),
        "packages": {module: each.name for each in world.packages for module in each.modules},
        "seed": SAMPLE_SEED,
    }
    modules = guest_modules("watch", "parent", "profiling", "usage")
    spec = Spec(mounts=(environments.install(backend, world.lock),), modules=modules)
    with Sandbox(backend, spec) as sandbox:
        sandbox.load({**WorldV1.support(), **world.checks(dependent)})
        done = sandbox.call("teamgym_usage:report_usage", json.dumps(job).encode(), timeout=900)
    if not done.ok:
        raise TaskError(f"{dependent.workload_module}.py does not run. {done.output[-1500:]}")
    report: dict[str, Any] = json.loads(done.report)
    for name, usage in report.items():
        if "error" in usage:
            raise TaskError(f"workload_{name} fails when it is run again:\n{usage['error']}")
    return report


def _describe_calls(calls: Mapping[str, Any]) -> list[str]:
    """The most frequent calls. Those that show arguments come first, as they say the most."""

    def rank(function: str) -> tuple[bool, int]:
        private = function.rpartition(".")[2].startswith(("_", "<")) and "__init__" not in function
        return private or not any(calls[function]["examples"]), -calls[function]["count"]

    lines = []
    for function in sorted(calls, key=rank)[:_CALLS]:
        examples = " or ".join(f"({text[:_EXAMPLE_CHARS]})" for text in calls[function]["examples"])
        lines.append(f"{calls[function]['count']} x {function}{examples}")
    return lines


def _largest(shares: Mapping[str, float], count: int) -> dict[str, float]:
    names = sorted(shares, key=shares.__getitem__, reverse=True)[:count]
    return {name: round(shares[name], 2) for name in names if shares[name] >= 0.005}
