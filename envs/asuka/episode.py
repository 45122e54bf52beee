"""The rules of Asuka: build, submit, hear what the user makes of it, and go again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field

from teamgym.envs.asuka import metrics, user
from teamgym.envs.asuka.options import AsukaOptions
from teamgym.envs.base import Event, Result, tool
from teamgym.envs.base.rounds import RoundsEpisode, RoundsState
from teamgym.errors import AgentError
from teamgym.folders import SYMLINK
from teamgym.policy import Metrics
from teamgym.repo import Origin
from teamgym.sandbox import Spec
from teamgym.tasks import services
from teamgym.tasks.asuka import builder, moves, programs
from teamgym.tasks.asuka.browser import BrokenPage
from teamgym.tasks.asuka.evaluation import Evaluator
from teamgym.tasks.asuka.model_tester import ModelTester
from teamgym.tasks.asuka.moves import Move
from teamgym.tasks.asuka.results import CriterionResult
from teamgym.tasks.asuka.task import AsukaTask, Criterion
from teamgym.tasks.asuka.tester import play

REPO = ""
MAX_MOVES = 50
_WORKSPACE = """\
The app is index.html at the top of the workspace, with any files that it loads. Write plain HTML, \
CSS and JavaScript, or React: if there is a .jsx or TypeScript file, Vite builds the app, and \
`react` and `react-dom` are the only packages. Pages have no network and no server of their own. \
`preview` opens the app for you."""


@dataclass
class PlayedRound:
    """One submission: the tree that was tested, the results, and what the user said."""

    tree: str
    verdicts: tuple[CriterionResult, ...]
    screenshots: dict[str, str]
    feedback: str
    model_tokens: int


@dataclass
class AsukaState(RoundsState):
    """An episode's state: the rounds played so far."""

    rounds: list[PlayedRound] = field(default_factory=list)


class AsukaEpisode(RoundsEpisode[AsukaTask, AsukaOptions, AsukaState]):
    """Builders write an app, and a user tries each submission in a browser."""

    state_type = AsukaState
    potential_names = metrics.POTENTIALS
    guidance = _WORKSPACE
    """What the brief says about writing the app."""
    describe_failure = staticmethod(user.what_was_missing)
    """Gives the lines of feedback on a criterion that failed."""
    _drawn: tuple[int, AsukaTask] | None = None

    @staticmethod
    def review(
        criteria: Sequence[Criterion], results: Sequence[CriterionResult]
    ) -> tuple[CriterionResult, ...]:
        """A round's results as they count. A version may block more of them here."""
        return tuple(results)

    def drawn_task(self) -> AsukaTask:
        """The task with this episode's facts."""
        if self._drawn is None or self._drawn[0] != self.state.seed:
            self._drawn = (self.state.seed, self.task.with_seed(self.state.seed))
        return self._drawn[1]

    def origins(self) -> Mapping[str, Origin]:
        """One repository, which starts with the user's files."""
        return {REPO: self.task.origin}

    def spec(self, agent: str) -> Spec:
        """A sandbox with Node.js on its path."""
        toolset, node = programs.node()
        path = (("PATH", f"/usr/local/bin:/usr/bin:/bin:{programs.PLAYWRIGHT}"),)
        return Spec((node,), path, (toolset,), self.options.limits)

    def begin(self) -> None:
        """Check for the browser, before an agent has spent anything on the episode."""
        services.check_backend(self.runtime.backend, "asuka's tester")
        programs.chromium(self.runtime.backend, self.options.chromium)
        super().begin()

    def tool_names(self, agent: str) -> list[str]:
        """The common tools, `preview` and `submit`."""
        return [*super().tool_names(agent), "preview", "submit"]

    def brief(self, agent: str) -> str:
        """The rules, the request and the user's note."""
        rules = [
            f"You are {agent}. Build the web app that the user asks for below. They have more in "
            "mind than they say. When you `submit`, they try the app in a browser and tell you "
            f"what is wrong. You may submit {self.options.rounds} time(s), and the last one counts."
        ]
        if others := [name for name in self.team() if name != agent]:
            rules.append(
                f"You share one repository with {', '.join(others)}. The user tries the app once "
                "all of you have submitted or finished."
            )
        if starter := self.task.starter():
            rules.append(f"The user's files are in the workspace: {', '.join(starter)}.")
        request = self.task.manifest.request.strip()
        if notes := self.drawn_task().notes():
            request += f"\n\nThey add a note:\n{notes}"
        return f"{' '.join(rules)}\n\n{self.guidance}\n\nThe user says:\n{request}"

    @tool()
    def preview(
        self,
        agent: str,
        steps: Annotated[list[Move], Field(max_length=MAX_MOVES), "What to do, in order."] = [],  # noqa: B006
        screenshot: Annotated[bool, "Whether to return a picture too."] = False,
    ) -> Result:
        """Open your workspace's app in a browser with empty storage, take the steps, and see the
        page's accessibility tree and its console errors. Each call starts afresh."""
        setup = self.options.browser_setup(self.runtime.backend)
        try:
            site = setup.build(self._files(self.working_tree(agent)))
        except builder.BuildError as error:
            raise AgentError(str(error)) from None
        with setup.browser() as browser:
            browser.load(site)
            try:
                browser.open(self.random("preview").getrandbits(31))
                trouble = moves.make_all(browser, steps, self.options.command_timeout)
                parts = [trouble, moves.describe(browser)]
                images = [browser.screenshot()] if screenshot else []
            except BrokenPage as error:
                trouble = f"The page {error}."
                parts, images = [trouble], []
            parts += [f"Console: {error}" for error in browser.errors]
        return Result("\n".join(filter(None, parts)), ok=not trouble, images=images)

    def conclude(self) -> None:
        """Work handed in since the last round is tried in a round of its own."""
        rounds = self.state.rounds
        if not rounds or rounds[-1].tree != self.integrated_tree():
            self.close_round()

    def rescore(self) -> None:
        """Play the last round again."""
        self.state.rounds = self.state.rounds[:-1]
        self.conclude()

    def potentials(self) -> dict[str, float]:
        """The figures that rewards can follow, for the last app tested."""
        played = [each.verdicts for each in self.state.rounds]
        figures = metrics.standing(self.task, played, self.options.rounds)
        return {name: float(figures[name]) for name in self.potential_names}

    def metrics(self) -> Metrics:
        """The figures that docs/asuka.md lists."""
        played = [each.verdicts for each in self.state.rounds]
        over = bool(self.state.end_reason)
        figures = metrics.compute(self.drawn_task(), played, self.options.rounds, over=over)
        return figures | {"model_tokens": sum(each.model_tokens for each in self.state.rounds)}

    def render(self) -> str:
        """The common view, and each round's feedback."""
        said = (f"round {n}: {each.feedback}" for n, each in enumerate(self.state.rounds, 1))
        return "\n".join([super().render(), *said])

    def close_round(self) -> bool:
        """Test the integrated tree and pass on the feedback. Returns whether that was the last."""
        state, options, task = self.state, self.options, self.drawn_task()
        number = len(state.rounds) + 1
        criteria, left = task.wanted(number), options.rounds - number
        model = options.model_for("tester")
        tester = ModelTester(model, options.tester_replies) if model else None
        evaluator = Evaluator(
            options.browser_setup(self.runtime.backend),
            task,
            options.threshold,
            tester or play,
            cached=options.cache_verdicts and not tester,
            round_number=number,
        )
        # New values each round, or an app could print the ones that feedback has quoted.
        found = evaluator.evaluate(self._files(self.integrated_tree()), f"{state.seed}/{number}")
        found = replace(found, verdicts=self.review(criteria, found.verdicts))
        complete = all(verdict.passed for verdict in found.verdicts)
        text = user.feedback(criteria, found, self.describe_failure)
        added = [each for each in task.wanted(number + 1) if each not in criteria]
        if added and left:
            text, complete = f"{text}\n{user.change_of_mind(added)}", False
        tokens = tester.usage.tokens if tester else 0
        if (model := options.model_for("user")) and not complete:
            reply = user.reword(model, task, text)
            text, tokens = reply.text.strip() or text, tokens + reply.usage.tokens
        state.rounds.append(
            PlayedRound(self.integrated_tree(), found.verdicts, found.screenshots, text, tokens)
        )
        over = complete or left <= 0
        if not over:
            text += f"\nSubmissions left: {left}."
        self.tell(state.seats, Event("feedback", text, "user", {"round": number}))
        return over

    def _files(self, tree: str) -> dict[str, bytes]:
        files = self.runtime.store.files(tree)
        return {path: file.data for path, file in files.items() if file.mode != SYMLINK}
