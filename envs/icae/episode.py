"""The rules of ICAE: ask, build, submit, and be corrected while rounds remain."""

import abc
import functools
from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar, Protocol, TypeVar

from teamgym.envs.base import Event, tool
from teamgym.envs.base.rounds import RoundsEpisode
from teamgym.envs.base.rules import T
from teamgym.envs.icae import grammars, metrics, user
from teamgym.envs.icae.llm import ModelRole
from teamgym.envs.icae.options import IcaeOptions
from teamgym.envs.icae.outline import Outline, outline, source_files
from teamgym.envs.icae.state import AskedQuestion, IcaeState
from teamgym.errors import AgentError
from teamgym.folders import Files
from teamgym.policy import Metrics
from teamgym.repo import Origin
from teamgym.sandbox import Spec
from teamgym.tasks.icae import grader
from teamgym.tasks.icae.cases import Scenario
from teamgym.tasks.icae.knowledge import Level, UserRecord
from teamgym.tasks.icae.languages import LANGUAGES, Language
from teamgym.tasks.icae.task import IcaeTask

O = TypeVar("O", bound=IcaeOptions)  # noqa: E741
S = TypeVar("S", bound=IcaeState)

_EMPTY = {"": Origin({})}


class Requirements(Protocol):
    """What the user of an episode wants. In `icae_v0` that is the task itself."""

    @property
    def scenarios(self) -> Sequence[Scenario]:
        """The cases, with their expected responses."""

    @property
    def records(self) -> Sequence[UserRecord]:
        """All that the user knows."""

    @property
    def fallback(self) -> str:
        """What the user says when no record answers."""

    def brief(self, level: Level) -> str:
        """What the agent is told of the project at `level`."""

    def hidden(self, level: Level) -> list[str]:
        """The ids of the constraints that the brief leaves out."""

    def reference(self) -> Files:
        """A project that passes every case."""


class AskingEpisode(RoundsEpisode[T, O, S]):
    """What every version shares: asking, grading, corrections and the diagnostics."""

    potential_names = metrics.POTENTIALS
    readable: ClassVar[Mapping[str, grammars.Grammar]] = grammars.SCRIPTS
    """The languages that the diagnostics read."""
    cpu_limits: ClassVar[bool] = False
    """Whether a project's runs are limited in CPU time from the start."""
    counts_stubs: ClassVar[bool] = True
    """Whether the diagnostics count functions and classes that do nothing."""
    _outlined: tuple[str, Outline] | None = None

    @property
    @abc.abstractmethod
    def requirements(self) -> Requirements:
        """What the user wants now."""

    @property
    def language(self) -> Language:
        """How the project is built and run."""
        return LANGUAGES["any"]

    @abc.abstractmethod
    def retrieve(self, agent: str, question: str) -> user.UserReply:
        """The deterministic user's reply."""

    @abc.abstractmethod
    def reference_outline(self) -> Outline:
        """The code that the diagnostics compare a project with."""

    def origins(self) -> Mapping[str, Origin]:
        """The workspace starts empty."""
        return _EMPTY

    def spec(self, agent: str) -> Spec:
        """An agent's sandbox has the toolchain of the project's language."""
        return Spec(toolsets=self.language.toolsets(), limits=self.options.limits)

    def tool_names(self, agent: str) -> list[str]:
        """The common tools, with `ask` and `submit`."""
        return ["ask", *super().tool_names(agent), "submit"]

    def brief(self, agent: str) -> str:
        """The ground rules, and then what the level states of the project."""
        return (
            f"{' '.join(self.ground_rules(agent))}\n\n{self.requirements.brief(self.options.level)}"
        )

    def ground_rules(self, agent: str) -> list[str]:
        """The sentences that open the brief."""
        options = self.options
        rules = [f"You are {agent}. Build the project below in your empty workspace."]
        if others := [name for name in self.team() if name != agent]:
            rules.append(
                f"You share one repository and the questions with {', '.join(others)}. "
                "Only the one who asks hears the answer."
            )
        if options.level != "full":
            rules.append("The note leaves out requirements that hidden tests check.")
        rules.append(self.asking_rule())
        rules.append(
            "`submit` when the project is ready."
            if options.rounds == 1
            else f"You may `submit` {options.rounds} times, and get corrections in between."
        )
        return rules

    def asking_rule(self) -> str:
        """What the brief says of the budget of questions."""
        return (
            f"You may `ask` the user {self.options.questions} times. The user answers only what "
            "you ask, and a question that finds nothing still counts."
        )

    def questions_left(self) -> int:
        """What remains of the team's budget."""
        return self.options.questions - sum(each.cost for each in self.state.exchanges)

    @tool()
    def ask(
        self,
        agent: str,
        question: Annotated[str, "Up to three specific questions, each a sentence ending in '?'."],
    ) -> str:
        """Ask the user about the requirements, what a phrase means, the API that they expect, or
        for examples. Each call spends one question from the budget."""
        if not self.questions_left():
            raise AgentError(f"Not asked: all {self.options.questions} questions are spent.")
        question = question.strip()
        if not 0 < len(question) <= user.MAX_QUESTION:
            limit = f"1 to {user.MAX_QUESTION} characters, not {len(question)}"
            raise AgentError(f"Not asked: a question has {limit}.")
        if model := self.options.model_for("user"):
            reply = self.consult(ModelRole(model, self.options.cache_verdicts), question)
        else:
            reply = self.retrieve(agent, question)
        self.state.exchanges.append(
            AskedQuestion(agent, question, reply.text, list(reply.revealed), reply.cost)
        )
        return f"{reply.text}\n[questions left: {self.questions_left()}]"

    def consult(self, player: ModelRole, question: str) -> user.UserReply:
        """The reply of a user that a model plays."""
        wanted = self.requirements
        return user.consult(player, wanted.records, wanted.fallback, question, user.MAX_POINTS)

    def conclude(self) -> None:
        """Have a model judge mark the final tree, if there is such a judge."""
        self._consult_judge()

    def potentials(self) -> dict[str, float]:
        """A figure from 0 to 1 for each reward part."""
        return metrics.potentials(self.metrics())

    def metrics(self) -> Metrics:
        """The score and the five dimensions of diagnostics, for the integrated tree."""
        state, wanted, passed = self.state, self.requirements, set(self.verdict().passed)
        hidden = wanted.hidden(self.options.level)
        functional = metrics.functional(wanted.scenarios, passed)
        opinion = state.opinion if self.options.judge == "llm" else None
        return {
            "score": functional["score"],
            "functional": functional,
            **metrics.code(self._outline(), self.reference_outline(), opinion),
            "interaction": metrics.interaction(
                state.exchanges, hidden, self.options.questions, state.corrected, passed
            ),
            "rounds": state.rounds,
        }

    def render(self) -> str:
        """The episode as text, with the dialogue."""
        dialogue = (f"{e.agent}: {e.question}\nuser: {e.reply}" for e in self.state.exchanges)
        return "\n".join([super().render(), *dialogue])

    def close_round(self) -> bool:
        """Try the public cases, and report up to three failures if a round is left."""
        state = self.state
        state.rounds += 1
        self._consult_judge()
        left = self.options.rounds - state.rounds
        if not left:
            return True
        self.reconsider()
        results = self.verdict()
        failed = [case for case in self.requirements.scenarios if case.id in results.failures]
        failed = failed[: user.MAX_POINTS]
        state.corrected += [case.id for case in failed if case.id not in state.corrected]
        text = f"{user.corrections(failed, results)}\nSubmissions left: {left}."
        cases = {"cases": [case.id for case in failed]}
        self.tell(self.builders(), Event("corrections", text, "user", cases))
        return False

    def reconsider(self) -> None:
        """Between two rounds, let the user change what it wants. By default it never does."""

    def verdict(self) -> grader.CaseResults:
        """Which cases the integrated tree passes. Each tree is graded once."""
        tree = self.integrated_tree()
        if tree not in self.state.verdicts:
            self.state.verdicts[tree] = self._grade(self._project())
        return self.state.verdicts[tree]

    def _grade(self, project: Files) -> grader.CaseResults:
        return grader.grade(
            self.runtime.backend,
            project,
            self.requirements.scenarios,
            language=self.language,
            limits=self.options.grader_limits,
            timeout=self.options.case_timeout,
            cpu_limits=self.cpu_limits,
            cached=self.options.cache_verdicts,
        )

    def _consult_judge(self) -> None:
        """A model judges only what is submitted or handed in, so that `metrics` costs no call."""
        model, state, wanted = self.options.model_for("judge"), self.state, self.requirements
        if model and state.judged != self.integrated_tree():
            state.opinion = ModelRole(model, self.options.cache_verdicts).judge(
                wanted.brief("normal"),
                source_files(self._project(), self.readable),
                source_files(wanted.reference()),
            )
            state.judged = self.integrated_tree()

    def _project(self) -> Files:
        return self.runtime.store.files(self.integrated_tree())

    def _outline(self) -> Outline:
        if self._outlined is None or self._outlined[0] != self.integrated_tree():
            found = outline(self._project(), self.readable, stubs=self.counts_stubs)
            self._outlined = self.integrated_tree(), found
        return self._outlined[1]


class IcaeEpisode(AskingEpisode[IcaeTask, IcaeOptions, IcaeState]):
    """An episode of `icae_v0`, whose user always wants what the real package does."""

    state_type = IcaeState

    @property
    def requirements(self) -> Requirements:
        """The task itself."""
        return self.task

    def retrieve(self, agent: str, question: str) -> user.UserReply:
        """At most one record for each of the first three questions."""
        return user.retrieve(self.task, self.options.method, question)

    def reference_outline(self) -> Outline:
        """All the code of the reference."""
        return _whole_reference(self.task)


@functools.lru_cache(maxsize=32)
def _whole_reference(task: IcaeTask) -> Outline:
    return outline(task.reference())
