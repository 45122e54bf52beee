"""Finding the interfaces of a task that can be renamed, and proving each with its tests."""

import ast
import io
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from teamgym.grading import Grader
from teamgym.sandbox import Backend
from teamgym.tasks.asyncode.drift import Interface, Rename, mentioned, rewrite
from teamgym.tasks.asyncode.drift.task import drifted, paths_of_tests, reference
from teamgym.tasks.asyncode.task import AsynCodeTask
from teamgym.tasks.catalogue import Check

_BUILT_IN = {name for kind in (dict, list, set, str, bytes, io.TextIOWrapper) for name in dir(kind)}
"""Syntax can't tell a project's method of such a name from the built-in type's."""

_Defined = Mapping[str, rewrite.FunctionNode]
"""By `path::qualified.name`."""


def find_interfaces(
    task: AsynCodeTask, backend: Backend, *, most: int = 4, tries: int = 10
) -> tuple[Interface, ...]:
    """The value of a manifest's `drift`. Each of the `tries` costs one or two graded runs."""
    proved: dict[str, Interface] = {}
    fresh = (each for each in candidates(task) if each.name not in proved)
    for candidate in itertools.islice(fresh, tries):
        breaks = _broken_when_stale(task, backend, candidate)
        if breaks and _passes_when_renamed(task, backend, [candidate]):
            proved[candidate.name] = candidate.model_copy(update={"breaks": breaks})
        if len(proved) == most:
            break
    found = tuple(proved.values())
    # Renames that are sound apart may not be together: a keyword of a renamed method, say.
    while len(found) > 1 and not _passes_when_renamed(task, backend, found):
        found = found[:-1]
    return found


def checks(task: AsynCodeTask, backend: Backend) -> Iterator[Check]:
    """Prove again what the manifest says of its interfaces."""
    interfaces = task.manifest.drift
    for interface in interfaces:
        breaks = _broken_when_stale(task, backend, interface)
        yield Check(
            f"renaming {interface.name} breaks a stale consumer",
            bool(breaks) and breaks == interface.breaks and _is_private(task, interface),
            f"breaks {', '.join(breaks) or 'nothing'}",
        )
    if interfaces:
        passes = _passes_when_renamed(task, backend, interfaces)
        yield Check("the renamed reference passes the renamed tests", passes)


def candidates(task: AsynCodeTask) -> list[Interface]:
    """What is eligible by syntax alone, the likeliest first, with producers taking turns."""
    tests = b"\n".join(task.start[path].data for path in paths_of_tests(task))
    text = b"\n".join(f.data for p, f in task.reference.items() if p.endswith(".py"))
    words = text.decode(errors="replace")
    edges = {(each.producer, each.consumer) for each in task.manifest.dependencies}

    def rank(interface: Interface) -> tuple[object, ...]:
        joined = any((interface.producer, each) in edges for each in interface.consumers)
        tested = interface.name.encode() in tests
        return not joined, len(interface.definitions) > 2, not tested, interface.name[0] == "_"

    queues = []
    for producer in task.manifest.agents:
        defined = {
            f"{path}::{symbol}": function
            for path in task.files_of([producer])
            if path in task.start and path.endswith(".py")
            for symbol, function in rewrite.definitions(task.start[path].data)
        }
        used = [
            each.model_copy(update={"consumers": consumers})
            for each in (*_callables(producer, defined), *_keywords(task, producer, defined))
            if (consumers := _consumers(task, each))
            and _is_private(task, each)
            and not mentioned([each], words)
        ]
        queues.append(sorted(used, key=rank))
    return [each for row in itertools.zip_longest(*queues) for each in row if each]


def _callables(producer: str, defined: _Defined) -> Iterator[Interface]:
    by_name = defaultdict(list)
    for definition, function in defined.items():
        kind = "method" if "." in definition.partition("::")[2] else "function"
        by_name[kind, function.name].append(definition)
    for (kind, name), definitions in by_name.items():
        if not name.startswith("__") and name not in _BUILT_IN:
            yield _interface(kind, name, producer, definitions)


def _keywords(task: AsynCodeTask, producer: str, defined: _Defined) -> Iterator[Interface]:
    sources = [task.reference[path].data for path in sorted(task.owned)]
    passed, takers = defaultdict(set), Counter[str]()
    for source in sources:
        for callee, keyword in rewrite.keywords(rewrite.parse(source)):
            passed[keyword.arg].add(callee)
        for _, function in rewrite.definitions(source):
            takers.update(rewrite.parameters(function).keys())
    by_callee = defaultdict(list)
    for definition, function in defined.items():
        *holders, own = definition.partition("::")[2].split(".")
        for name in rewrite.parameters(function):
            if name in passed and not function.args.kwarg:
                by_callee[name, holders[-1] if own == "__init__" else own].append(definition)
    for (name, callee), definitions in by_callee.items():
        callees = _with_subclasses(sources, callee)
        if takers[name] == 1:  # Then a call under any alias can only mean this function.
            callees |= passed[name] - {""}
        yield _interface("keyword", name, producer, definitions, sorted(callees))


def _with_subclasses(sources: Sequence[bytes], name: str) -> set[str]:
    """A name, and those of the classes that inherit its constructor."""
    found = {name}
    statements = (node for source in sources for node in rewrite.parse(source).body)
    for node in (node for node in statements if isinstance(node, ast.ClassDef)):
        own = any(getattr(member, "name", "") == "__init__" for member in node.body)
        if not own and found.intersection(map(rewrite.last_name, node.bases)):
            found.add(node.name)
    return found


def _interface(
    kind: str, name: str, producer: str, definitions: Sequence[str], callees: Sequence[str] = ()
) -> Interface:
    fields = {"kind": kind, "name": name, "definitions": definitions, "callees": callees}
    return Interface.model_validate(fields | {"producer": producer, "consumers": [producer]})


def _consumers(task: AsynCodeTask, interface: Interface) -> tuple[str, ...]:
    return tuple(
        agent
        for agent in task.manifest.agents
        if agent != interface.producer
        and any(rewrite.sites(p, f.data, interface) for p, f in task.work_of([agent]).items())
    )


def _is_private(task: AsynCodeTask, interface: Interface) -> bool:
    """Whether the package's starting code has the name only in the producer's files."""
    packages = tuple({path.rpartition("/")[0] + "/" for path in task.owned})
    skipped = {*task.files_of([interface.producer]), *paths_of_tests(task)}
    for path, file in task.start.items():
        inside = path not in skipped and (path in task.owned or path.startswith(packages))
        if inside and rewrite.sites(path, file.data, interface):
            return False
    # A consumer's own attribute of that name would be renamed in the tests, unknown to it.
    return interface.kind == "keyword" or not any(
        isinstance(node, ast.Attribute)
        and node.attr == interface.name
        and isinstance(node.ctx, ast.Store)
        for path in task.owned - skipped
        if interface.name.encode() in task.reference[path].data
        for node in ast.walk(rewrite.parse(task.reference[path].data))
    )


def _broken_when_stale(
    task: AsynCodeTask, backend: Backend, interface: Interface
) -> tuple[str, ...]:
    """Nothing counts if the stale code hangs, since such a verdict is slow and never cached."""
    renames = (Rename(interface, interface.new_names[0]),)
    files = {**task.work_of(task.manifest.agents)}
    files |= reference(task, task.files_of([interface.producer]), renames)
    lists = {each.id: each.integrated for each in task.manifest.dependencies}
    verdict = Grader(backend, drifted(task, renames).suite).grade(files, lists.values())
    failing = tuple(name for name, tests in lists.items() if not verdict.passes(tests))
    return () if verdict.cut_short else failing


def _passes_when_renamed(
    task: AsynCodeTask, backend: Backend, interfaces: Sequence[Interface]
) -> bool:
    renames = tuple(Rename(interface, interface.new_names[0]) for interface in interfaces)
    graded = drifted(task, renames)
    manifest = graded.manifest
    tests = [*manifest.tests, *(test for each in manifest.dependencies for test in each.integrated)]
    files = reference(task, task.owned, renames)
    return Grader(backend, graded.suite).grade(files, [tests]).passes(tests)
