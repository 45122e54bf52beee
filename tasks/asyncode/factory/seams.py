"""Where one module's work rests on another's, and the tests that show it."""

import functools
from collections import Counter
from dataclasses import dataclass, field

from teamgym.tasks.asyncode.factory.probe import Call
from teamgym.tasks.asyncode.factory.project import imports
from teamgym.tasks.asyncode.factory.study import Study


@dataclass
class Seam:
    """One module's use of another, both given by path."""

    producer: str
    consumer: str
    imported: bool
    """Whether the consumer's module imports the producer's."""
    tests: dict[str, set[Call]] = field(default_factory=dict)
    """Each test that needs both modules, with its calls from the consumer into the producer."""

    @functools.cached_property
    def calls(self) -> Counter[Call]:
        """Each call across the seam, with the number of tests that make it."""
        return Counter(call for calls in self.tests.values() for call in sorted(calls))

    @property
    def named(self) -> bool:
        """Whether the consumer calls something by a name that the producer could change."""
        return self.imported and any(not call.callee.name.endswith("__") for call in self.calls)


def find(study: Study) -> list[Seam]:
    """A seam needs a call or an import. Two modules that only meet in a test have none."""
    modules, files = study.project.modules, study.suite.files
    imported = {}
    for path in study.ablation.unfinished:
        package = (
            modules[path] if path.endswith("__init__.py") else modules[path].rpartition(".")[0]
        )
        imported[path] = set(imports(files[path].data, package))
    seams: dict[tuple[str, str], Seam] = {}
    for test, needs in study.needs.items():
        calls: dict[tuple[str, str], set[Call]] = {}
        for caller, callee in study.traces[test].calls:
            # A generator expression runs wherever it is consumed, which is no call of its maker.
            if not callee.name.endswith("<genexpr>") and (work := study.work_containing(callee)):
                call = Call(study.work_containing(caller) or caller, work)
                calls.setdefault((callee.path, caller.path), set()).add(call)
        for producer in needs:
            for consumer in needs - {producer}:
                ends, direct = (producer, consumer), modules[producer] in imported[consumer]
                if direct or ends in calls:
                    seam = seams.setdefault(ends, Seam(*ends, direct))
                    seam.tests[test] = calls.get(ends, set())
    return [seams[ends] for ends in sorted(seams)]
