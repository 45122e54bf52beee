"""What one user wants: a task under one draw, with its records and its expected outputs."""

import functools
from pathlib import Path

from teamgym import cache
from teamgym.folders import Files
from teamgym.grading import verdicts
from teamgym.sandbox import Backend
from teamgym.sandbox.pool import Pool
from teamgym.sandbox.sandbox import source_digest
from teamgym.tasks.icae import knowledge, protocol
from teamgym.tasks.icae.cases import Response, Scenario
from teamgym.tasks.icae.knowledge import Level, UserRecord
from teamgym.tasks.icae.languages import LANGUAGES, Language
from teamgym.tasks.icae.v1.running import Reference, Transcript, reference_spec
from teamgym.tasks.icae.v1.schema import RESET, Draw, DrawnManifest
from teamgym.tasks.icae.v1.task import HARNESS, DrawnTask

_OWN_SOURCE = (*sorted(HARNESS.glob("main.*")), Path(__file__).with_name("running.py"))
_REQUESTS = """\
Standard input holds requests, one JSON object a line: {"op": NAME, "args": {ARGUMENT: VALUE}}.
For each request, in order, print one line: {"result": VALUE}, or {"error": "any text"} if the \
request must be refused."""
_ONLY_NAMES = "Those are only names: adapt them to your language, and infer no behaviour from them."
_LIMITS = f"A test may take {protocol.CPU_SECONDS} seconds of CPU time."
_INDEPENDENT = "Requests are independent of each other."
_STATEFUL = f"""\
A test is a series of requests that share state, and it passes only if every response is right. \
Each test begins with {{"op": "{RESET}", "args": {{}}}}: forget everything, and answer \
{{"result": null}}. Keep the state in memory. After a refused request, the test goes on."""


class Wishes:
    """A task under one draw. The reference runs, once, when outputs are first needed."""

    def __init__(
        self,
        task: DrawnTask,
        draw: Draw,
        backend: Backend,
        language: Language = LANGUAGES["any"],
        *,
        cached: bool = True,
    ) -> None:
        self.task, self.draw, self.fallback = task, dict(draw), task.manifest.fallback
        self._backend, self._language, self._cached = backend, language, cached

    @functools.cached_property
    def scenarios(self) -> tuple[Scenario, ...]:
        """The cases, each with the responses that this user expects.

        Raises:
            TaskError: The reference fails under this draw.
            InfrastructureError: It could not be run.
        """
        scenarios = []
        for case, responses in zip(self.task.cases, self._transcript(), strict=True):
            requests = self.task.opened(case.requests)
            # Any answer to the reset will do.
            expected: list[Response | None] = [None] * (len(requests) - len(responses))
            # The package's own words for an error could give its name away.
            expected += [{"error": "refused"} if "error" in each else each for each in responses]
            scenarios.append(Scenario(case.id, case.tier, requests, expected, case.needs))
        return tuple(scenarios)

    @functools.cached_property
    def records(self) -> tuple[UserRecord, ...]:
        """All that the user knows."""
        examples = knowledge.examples_record(self.scenarios)
        return (*spoken_records(self.task.manifest, self.draw), examples)

    def brief(self, level: Level) -> str:
        """What the agent is told of the project at `level`."""
        manifest = self.task.manifest
        state = _STATEFUL if manifest.project else _INDEPENDENT
        rules = (
            f"{self._language.instructions()}\n{_REQUESTS} {state}\n{protocol.COMPARISON} {_LIMITS}"
        )
        details = knowledge.stated(self.records, level)
        return knowledge.brief(
            manifest.brief, rules, manifest.operations, details, manifest.formats
        )

    def hidden(self, level: Level) -> list[str]:
        """The ids of the constraints that the brief leaves out."""
        return knowledge.hidden(self.records, level)

    def reference(self) -> Files:
        """A project that does what this user wants."""
        return self.task.reference(self.draw)

    def redrawn(self, changes: Draw) -> "Wishes":
        """The wishes of a user who differs from this one in these parameters."""
        draw = {**self.draw, **changes}
        return Wishes(self.task, draw, self._backend, self._language, cached=self._cached)

    def __deepcopy__(self, memo: object) -> "Wishes":
        return self  # It never changes, and a forked policy must not copy the backend.

    def _transcript(self) -> Transcript:
        task, backend, spec = self.task, self._backend, reference_spec(self.task)

        def run() -> tuple[Transcript, bool]:
            with Pool.shared().lease(backend, spec) as sandbox:
                reference = Reference(task, sandbox, [case.requests for case in task.cases])
                return reference.transcript(self.draw), True

        identity = backend.interpreter(spec.toolsets).identity
        key = cache.digest("icae", task.hash, self.draw, identity, source_digest(_OWN_SOURCE))
        return verdicts.once(key, list, run, cached=self._cached)


def spoken_records(manifest: DrawnManifest, draw: Draw) -> list[UserRecord]:
    """The user's records under a draw, apart from the examples, which need the reference."""
    phrases = [
        knowledge.phrase_record(id_, each.phrase, each.triggers, manifest.fill(each.answer, draw))
        for id_, each in manifest.phrases.items()
    ]
    constraints = [
        UserRecord(id_, "constraint", tuple(each.triggers), manifest.fill(each.answer, draw))
        for id_, each in manifest.constraints.items()
    ]
    return [*phrases, *constraints, knowledge.api_record(f"{manifest.api} {_ONLY_NAMES}")]
