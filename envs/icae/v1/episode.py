"""An episode of `icae_v1`: the seed draws what the user wants, and the user may change its mind."""

import functools
import logging
from dataclasses import dataclass, field, replace
from typing import Annotated

from teamgym.envs.base import Event, tool
from teamgym.envs.icae import grammars, metrics
from teamgym.envs.icae.episode import AskingEpisode
from teamgym.envs.icae.llm import ModelRole
from teamgym.envs.icae.outline import Outline, is_test, outline
from teamgym.envs.icae.state import IcaeState
from teamgym.envs.icae.user import MAX_POINTS, UserReply, consult
from teamgym.envs.icae.v1 import user
from teamgym.envs.icae.v1.options import DrawnOptions
from teamgym.policy import Metrics
from teamgym.tasks.icae import knowledge
from teamgym.tasks.icae.grader import CaseResults
from teamgym.tasks.icae.languages import LANGUAGES, Language
from teamgym.tasks.icae.v1.schema import Draw
from teamgym.tasks.icae.v1.task import DrawnTask
from teamgym.tasks.icae.v1.wishes import Wishes

logger = logging.getLogger(__name__)

_LOOKS = ("similarity", "structure")


@dataclass
class DrawnState(IcaeState):
    """It adds what this user wants."""

    draw: dict[str, int] = field(default_factory=dict)
    """For each of the task's parameters, the index of the user's choice."""
    changed: list[str] = field(default_factory=list)
    """The ids of the constraints that the user has changed its mind about, in order."""


class DrawnEpisode(AskingEpisode[DrawnTask, DrawnOptions, DrawnState]):
    """An episode of `icae_v1`."""

    state_type = DrawnState
    readable = grammars.ALL
    cpu_limits = True
    counts_stubs = False
    shows_turns_left = True
    _wishes: Wishes | None = None

    @property
    def requirements(self) -> Wishes:
        """The task under the present draw."""
        if self._wishes is None or self._wishes.draw != self.state.draw:
            self._wishes = Wishes(
                self.task,
                self.state.draw,
                self.runtime.backend,
                self.language,
                cached=self.options.cache_verdicts,
            )
        return self._wishes

    @property
    def language(self) -> Language:
        """The language that the options require."""
        return LANGUAGES[self.options.language]

    def begin(self) -> None:
        """Draw what this user wants."""
        super().begin()
        self.state.draw = self.task.manifest.draw(self.state.seed)
        logger.debug("This user wants %s", self.task.manifest.values(self.state.draw))

    def ground_rules(self, agent: str) -> list[str]:
        """It adds the language, and that this user is unlike others and may change its mind."""
        rules = super().ground_rules(agent)
        if self.options.language != "any":
            rules.insert(1, f"It must be written in {self.language.title}, or it scores 0.")
        if self.options.level != "full":
            rules.append("This user's conventions may differ from any that you know.")
        if self.options.rounds > 1 and self.options.changes:
            rules.append(
                "The user changes their mind after each submission but the last. The tests follow "
                "their last wishes even if you stop early, so use every submission."
            )
        return rules

    def asking_rule(self) -> str:
        """The budget counts what is answered, so packing questions together gains nothing."""
        if not self.options.questions:
            return "The user has no time for questions."
        return (
            f"You have {self.options.questions} questions to `ask`. The user answers only what you "
            "ask, with up to three rules for a broad question. Each rule told spends one "
            "question, and so does each thing asked that finds nothing new. There may be more "
            "rules than questions, so ask first about what matters most."
        )

    @tool()
    def ask(
        self,
        agent: str,
        question: Annotated[str, "One or more specific questions, each a sentence ending in '?'."],
    ) -> str:
        """Ask the user about the requirements, what a phrase means, the API that they expect, or
        for examples. Each point of the reply spends one question from the budget, and so does each
        thing asked that finds nothing new."""
        return super().ask(agent, question)

    def consult(self, player: ModelRole, question: str) -> UserReply:
        """The reply of a user that a model plays. Each record that it tells costs a question."""
        wanted, points = self.requirements, min(MAX_POINTS, self.questions_left())
        reply = consult(player, wanted.records, wanted.fallback, question, points)
        return replace(reply, cost=max(1, len(reply.revealed)))

    def retrieve(self, agent: str, question: str) -> UserReply:
        """The reply of a user who remembers what this agent has asked."""
        earlier = [each for each in self.state.exchanges if each.agent == agent]
        return user.reply(
            self.requirements, self.options.method, question, earlier, self.questions_left()
        )

    def reference_outline(self) -> Outline:
        """The part of the reference that the cases run."""
        return _reference_that_runs(self.task)

    def reconsider(self) -> None:
        """Change some rules, and tell every builder of those that the team has heard."""
        before = self.requirements
        heard = {record.id for record in knowledge.stated(before.records, self.options.level)}
        heard |= {id_ for exchange in self.state.exchanges for id_ in exchange.revealed}
        changed = self._change_mind(self.state.rounds)
        if not changed:
            return
        restated = {
            record.id: record.answer
            for record in self.requirements.records
            if record.id in heard and record.kind != "examples" and record not in before.records
        }
        lines = ["I have changed my mind."]
        if restated:
            lines += ["From now on:", *(f"- {answer}" for answer in restated.values())]
        if not restated.keys() >= set(changed):
            lines.append("Something that you haven't asked about has changed.")
        told = {"constraints": [id_ for id_ in changed if id_ in restated]}
        self.tell(self.builders(), Event("change", "\n".join(lines), "user", told))

    def conclude(self) -> None:
        """Make the changes of the rounds that weren't played, so stopping early dodges none."""
        for number in self._rounds_with_changes_to_come():
            self._change_mind(number)
        super().conclude()

    def last_wishes(self) -> Wishes:
        """What the user will want when the episode ends. Call it while the episode runs."""
        wishes = self.requirements
        for number in self._rounds_with_changes_to_come():
            wishes = wishes.redrawn(self._changes(number, wishes.draw)[1])
        return wishes

    def _rounds_with_changes_to_come(self) -> range:
        return range(self.state.rounds + 1, self.options.rounds)

    def _changes(self, round_number: int, draw: Draw) -> tuple[list[str], Draw]:
        """The constraints that change after a round, and the new choice for a parameter of each."""
        constraints, stream = self.task.manifest.constraints, self.random("change", round_number)
        changed = stream.sample(list(constraints), min(self.options.changes, len(constraints)))
        chosen = {}
        for id_ in changed:
            name, choices = stream.choice(list(constraints[id_].draw.items()))
            chosen[name] = (draw[name] + stream.randrange(1, len(choices))) % len(choices)
        return changed, chosen

    def _change_mind(self, round_number: int) -> list[str]:
        changed, chosen = self._changes(round_number, self.state.draw)
        if changed:
            self.state.draw.update(chosen)
            self.state.changed += changed
            self.state.verdicts.clear()
        return changed

    def potentials(self) -> dict[str, float]:
        """A figure for each reward part. Code that doesn't work earns none for its looks."""
        figures = self.metrics()
        parts = metrics.potentials(figures)
        return parts | {key: parts[key] * figures["design"]["works"] for key in _LOOKS}

    def metrics(self) -> Metrics:
        """It adds `solved`, the pass rate by constraint and the changes, and discounts design."""
        figures, results = super().metrics(), self.verdict()
        cases, passed = self.requirements.scenarios, set(results.passed)
        works = self._works()
        figures["design"] |= {"quality": figures["design"]["quality"] * works, "works": works}
        figures["interaction"]["changes"] = len(self.state.changed)
        return figures | {
            "solved": float(len(passed) == len(cases)),
            "constraints": metrics.by_constraint(self.task.manifest.constraints, cases, passed),
        }

    def _works(self) -> float:
        """The diagnostics don't read tests, so what a project does only with them is taken off."""
        cases, right = self.requirements.scenarios, self.verdict().distinct_right
        if not right or not metrics.works(cases, right):
            return 0.0
        still_right = min(right, self._verdict_without_tests().distinct_right)
        return metrics.works(cases, still_right) * still_right / right

    def _verdict_without_tests(self) -> CaseResults:
        key = f"{self.integrated_tree()} without tests"
        if key not in self.state.verdicts:
            project = self._project()
            kept = {path: file for path, file in project.items() if not is_test(path)}
            self.state.verdicts[key] = self.verdict() if kept == project else self._grade(kept)
        return self.state.verdicts[key]


@functools.lru_cache(maxsize=32)
def _reference_that_runs(task: DrawnTask) -> Outline:
    reference = task.reference(task.manifest.package_draw())
    return outline(reference, lines_run=task.coverage, stubs=False)
