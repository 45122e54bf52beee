"""The rules of ICAE: ask, build, submit, and be corrected while rounds remain."""

import functools
from collections.abc import Mapping
from typing import Annotated, Any

from teamgym.envs.base import Event, tool
from teamgym.envs.base.rounds import RoundsEpisode
from teamgym.envs.icae import metrics, user
from teamgym.envs.icae.llm import ModelRole
from teamgym.envs.icae.options import IcaeOptions
from teamgym.envs.icae.outline import Outline, outline
from teamgym.envs.icae.state import AskedQuestion, IcaeState
from teamgym.errors import AgentError
from teamgym.folders import Files
from teamgym.repo import Origin
from teamgym.sandbox import Spec
from teamgym.tasks.icae import grader
from teamgym.tasks.icae.protocol import NODE
from teamgym.tasks.icae.task import IcaeTask

_EMPTY = {"": Origin({})}


class IcaeEpisode(RoundsEpisode[IcaeTask, IcaeOptions, IcaeState]):
    """An episode of `icae_v0`. `RoundsEpisode` documents the methods that it overrides."""

    state_type = IcaeState
    potential_names = metrics.POTENTIALS
    _outlined: tuple[str, Outline] | None = None

    def origins(self) -> Mapping[str, Origin]:
        return _EMPTY

    def spec(self, agent: str) -> Spec:
        return Spec(toolsets=(NODE,), limits=self.options.limits)

    def tool_names(self, agent: str) -> list[str]:
        return ["ask", *super().tool_names(agent), "submit"]

    def brief(self, agent: str) -> str:
        options = self.options
        rules = [f"You are {agent}. Build the project below in your empty workspace."]
        if others := [name for name in self.team() if name != agent]:
            rules.append(
                f"You share one repository and the questions with {', '.join(others)}. "
                "Only the one who asks hears the answer."
            )
        if options.level != "full":
            rules.append("The note leaves out requirements that hidden tests check.")
        rules.append(
            f"You may `ask` the user {options.questions} times. The user answers only what you "
            "ask, and a question that finds nothing still counts."
        )
        rules.append(
            "`submit` when the project is ready."
            if options.rounds == 1
            else f"You may `submit` {options.rounds} times, and get corrections in between."
        )
        return f"{' '.join(rules)}\n\n{self.task.brief(options.level)}"

    @tool()
    def ask(
        self,
        agent: str,
        question: Annotated[str, "Up to three specific questions, each a sentence ending in '?'."],
    ) -> str:
        """Ask the user about the requirements, what a phrase means, the API that they expect, or
        for examples. Each call spends one question from the budget."""
        budget, asked = self.options.questions, self.state.exchanges
        if len(asked) >= budget:
            raise AgentError(f"Not asked: all {budget} questions are spent.")
        question = question.strip()
        if not 0 < len(question) <= user.MAX_QUESTION:
            limit = f"1 to {user.MAX_QUESTION} characters, not {len(question)}"
            raise AgentError(f"Not asked: a question has {limit}.")
        reply = user.reply(self.task, self.options, question)
        asked.append(AskedQuestion(agent, question, reply.text, list(reply.revealed)))
        return f"{reply.text}\n[questions left: {budget - len(asked)}]"

    def conclude(self) -> None:
        self._consult_judge()

    def potentials(self) -> dict[str, float]:
        return metrics.potentials(self.metrics())

    def metrics(self) -> dict[str, Any]:
        """The score and the five dimensions of diagnostics, for the integrated tree."""
        state, task, passed = self.state, self.task, set(self.verdict().passed)
        hidden = task.hidden(self.options.level)
        functional = metrics.functional(task.cases, passed)
        opinion = state.opinion if self.options.judge == "llm" else None
        return {
            "score": functional["score"],
            "functional": functional,
            **metrics.code(self._outline(), _reference_outline(task), opinion),
            "interaction": metrics.interaction(
                state.exchanges, hidden, self.options.questions, state.corrected, passed
            ),
            "rounds": state.rounds,
        }

    def render(self) -> str:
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
        failures = self.verdict().failures
        failed = [case for case in self.task.cases if case.id in failures][: user.MAX_POINTS]
        state.corrected += [case.id for case in failed if case.id not in state.corrected]
        text = f"{user.corrections(failed, failures)}\nSubmissions left: {left}."
        cases = {"cases": [case.id for case in failed]}
        self.tell(self.builders(), Event("corrections", text, "user", cases))
        return False

    def _consult_judge(self) -> None:
        """A model judges only what is submitted or handed in, so that `metrics` costs no call."""
        model, state, task = self.options.model_for("judge"), self.state, self.task
        if model and state.judged != self.integrated_tree():
            judge = ModelRole(model, self.options.cache_verdicts)
            state.opinion = judge.judge(task.brief("normal"), self._project(), task.reference())
            state.judged = self.integrated_tree()

    def _project(self) -> Files:
        return self.runtime.store.files(self.integrated_tree())

    def verdict(self) -> grader.CaseResults:
        """Which cases the integrated tree passes. Each tree is graded once."""
        tree, options = self.integrated_tree(), self.options
        if tree not in self.state.verdicts:
            self.state.verdicts[tree] = grader.grade(
                self.runtime.backend,
                self._project(),
                self.task.cases,
                limits=options.grader_limits,
                timeout=options.case_timeout,
                cached=options.cache_verdicts,
            )
        return self.state.verdicts[tree]

    def _outline(self) -> Outline:
        if self._outlined is None or self._outlined[0] != self.integrated_tree():
            self._outlined = self.integrated_tree(), outline(self._project())
        return self._outlined[1]


@functools.lru_cache(maxsize=32)
def _reference_outline(task: IcaeTask) -> Outline:
    return outline(task.reference())
