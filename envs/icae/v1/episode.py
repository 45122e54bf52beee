"""An episode of `icae_v1`: the seed draws what the user wants, and the user may change its mind."""

import functools
import logging
from dataclasses import dataclass, field, replace
from typing import Annotated

from teamgym.envs.base import Event, tool
from teamgym.envs.icae import grammars, metrics
from teamgym.envs.icae.episode import AskingEpisode
from teamgym.envs.icae.llm import ModelRole
from teamgym.envs.icae.outline import Outline, outline
from teamgym.envs.icae.state import IcaeState
from teamgym.envs.icae.user import MAX_POINTS, UserReply, consult
from teamgym.envs.icae.v1 import user
from teamgym.envs.icae.v1.options import DrawnOptions
from teamgym.policy import Metrics
from teamgym.tasks.icae.languages import LANGUAGES, Language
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
            rules.append("The user may change their mind between submissions.")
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
        """Draw one parameter of some constraints again, and tell every builder."""
        state, constraints = self.state, self.task.manifest.constraints
        stream = self.random("change", state.rounds)
        changed = stream.sample(list(constraints), min(self.options.changes, len(constraints)))
        if not changed:
            return
        for id_ in changed:
            name, choices = stream.choice(list(constraints[id_].draw.items()))
            state.draw[name] = (state.draw[name] + stream.randrange(1, len(choices))) % len(choices)
        state.changed += changed
        state.verdicts.clear()
        answers = [record.answer for record in self.requirements.records if record.id in changed]
        text = "\n- ".join(["I have changed my mind. From now on:", *answers])
        self.tell(self.builders(), Event("change", text, "user", {"constraints": changed}))

    def potentials(self) -> dict[str, float]:
        """A figure for each reward part. Code that doesn't work earns none for its looks."""
        figures = self.metrics()
        parts = metrics.potentials(figures)
        return parts | {key: parts[key] * figures["design"]["works"] for key in _LOOKS}

    def metrics(self) -> Metrics:
        """It adds `solved`, the pass rate by constraint and the changes, and discounts design."""
        figures, results = super().metrics(), self.verdict()
        cases, passed = self.requirements.scenarios, set(results.passed)
        works = metrics.works(cases, results.distinct_right)
        figures["design"] |= {"quality": figures["design"]["quality"] * works, "works": works}
        figures["interaction"]["changes"] = len(self.state.changed)
        return figures | {
            "solved": float(len(passed) == len(cases)),
            "constraints": metrics.by_constraint(self.task.manifest.constraints, cases, passed),
        }


@functools.lru_cache(maxsize=32)
def _reference_that_runs(task: DrawnTask) -> Outline:
    return outline(task.reference(task.manifest.package_draw()), lines_run=task.coverage)
