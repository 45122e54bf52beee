"""The words of a task, from the names in its code."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath

from teamgym.tasks.asyncode import briefs, stubs
from teamgym.tasks.asyncode.factory.probe import Call, FunctionId
from teamgym.tasks.asyncode.factory.project import Project
from teamgym.tasks.asyncode.factory.seams import Seam
from teamgym.tasks.asyncode.factory.study import Study
from teamgym.tasks.asyncode.manifest import Kind

_MOST_NAMES = 4


def problem(project: Project, old_version: str | None) -> str:
    """The opening lines of every brief."""
    about = "" if project.summary in ("", "UNKNOWN") else f" ({project.summary.rstrip('.')})"
    if old_version:
        return (
            f"Take {project.name}{about} from release {old_version} to {project.version}. The "
            "source is the old release's. The tests and documents are already the new one's."
        )
    return f"Build {project.name}{about}. {briefs.FULLY_SPECIFIED}"


def role(study: Study, paths: Collection[str]) -> str:
    """An agent's largest classes and functions."""
    sizes = Counter[str]()
    for site, function in study.work.items():
        if site.path in paths:
            sizes[site.name.partition(".")[0]] += len(function.lines)
    public = [name for name, _ in sizes.most_common() if not name.startswith("_")]
    return listed(public or list(sizes) or [study.project.modules[path] for path in paths])


def identifier(study: Study, seam: Seam, test_file: str, taken: Collection[str]) -> str:
    """A dependency's id, such as `keys-to-func`, that is not among those `taken`."""
    plain = f"{_slug(study, seam.producer)}-to-{_slug(study, seam.consumer)}"
    words = hyphenated(PurePosixPath(test_file).stem).split("-")
    topic = "-".join(word for word in words if word not in ("test", "tests", *plain.split("-")))
    numbered = (f"{plain}-{number}" for number in itertools.count(2))
    names = itertools.chain([plain, f"{plain}-{topic}"] if topic else [plain], numbered)
    return next(name for name in names if name not in taken)


def kind(study: Study, seam: Seam, calls: Collection[Call]) -> Kind:
    """Inheritance shares an object's state. Without an import, the parts only meet at run time."""
    for caller, callee in calls:
        if _holder(callee) in _bases(study, caller) or _holder(caller) in _bases(study, callee):
            return "shared_state"
    if not (seam.imported and calls):
        return "integration"
    return "api_contract" if any(_holder(call.callee) for call in calls) else "interface"


def contract(study: Study, seam: Seam, calls: Counter[Call]) -> str:
    """A sentence that names the functions at both ends of a seam."""
    producer, consumer = (study.project.modules[path] for path in (seam.producer, seam.consumer))
    if not calls:
        return f"`{consumer}` imports `{producer}`, and its tests pass only when both are done."
    names = [(call.caller.name, call.callee.name) for call, _ in calls.most_common()]
    return must_work_with(producer, consumer, names)


def must_work_with(producer: str, consumer: str, calls: Iterable[tuple[str, str]]) -> str:
    """The contract between two modules, given each call's caller and callee, commonest first."""
    callers, callees = (listed(map(_display_name, names)) for names in zip(*calls, strict=True))
    return f"In `{consumer}`, {callers} must work with {callees} of `{producer}`."


def _slug(study: Study, path: str) -> str:
    """A module's last name, with its package's where another module has the same."""
    parts = study.project.modules[path].split(".")
    twins = sum(name.rpartition(".")[2] == parts[-1] for name in study.project.modules.values())
    return hyphenated("-".join(parts[-2:] if twins > 1 and len(parts) > 2 else parts[-1:]))


def hyphenated(name: str) -> str:
    """A name as it stands in a dependency's id."""
    return name.lower().replace("_", "-").strip("-")


def _display_name(function: str) -> str:
    return stubs.nesting(function)[0].removesuffix(".__init__")


def _holder(site: FunctionId) -> str:
    """The class of a method, or nothing."""
    return stubs.nesting(site.name)[0].rpartition(".")[0].rpartition(".")[2]


def _bases(study: Study, site: FunctionId) -> Sequence[str]:
    return study.work[site].bases if site in study.work else ()


def listed(names: Iterable[str]) -> str:
    """The first few names as a phrase."""
    unique = [f"`{name}`" for name in dict.fromkeys(names)]
    if len(unique) > _MOST_NAMES:
        unique[_MOST_NAMES:] = [f"{len(unique) - _MOST_NAMES} more"]
    return " and ".join(filter(None, [", ".join(unique[:-1]), unique[-1]]))
