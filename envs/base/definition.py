"""What an environment is before any episode: its benchmark, options, tasks and agents."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Generic, cast

from gymnasium import Space
from pettingzoo import ParallelEnv
from typing_extensions import TypeVar

from teamgym import sandbox
from teamgym.envs.base import loop
from teamgym.envs.base.expectations import Expectation, scores
from teamgym.envs.base.loop import AnyEpisode
from teamgym.envs.base.options import Options, StoredOptions
from teamgym.envs.base.panels import Panel
from teamgym.envs.base.spaces import MAX_OBSERVATION, UnicodeText
from teamgym.errors import TaskError, unknown
from teamgym.policy import Action, Metrics
from teamgym.tasks.catalogue import Catalogue, CatalogueName, Check, Task, TaskName
from teamgym.tasks.selection import Selection

T = TypeVar("T", bound=Task, default=Any)


class Definition(ParallelEnv[str, str, Action | None], Generic[T]):
    """The part of `TeamEnv` that a benchmark fills in. Its arguments and errors are the same."""

    metadata: dict[str, Any]
    episode_type: ClassVar[type[AnyEpisode]]
    options_type: ClassVar[type[Options]] = Options
    catalogue: Catalogue[T]
    default_task: ClassVar[str]
    team_columns: ClassVar[Sequence[str] | None] = None
    """The columns of a task's summary that decide who is in its team. Naming them spares reading
    every task of a long list."""
    expectations: ClassVar[Sequence[Expectation]] = (scores("oracle", 1), scores("noop", 0))
    """The episodes that are played when a task is validated, and what must come of each."""
    validation_options: ClassVar[Mapping[str, object]] = {}
    """Options for those episodes, such as one that spares work which their scores don't need."""
    report_columns: ClassVar[Mapping[str, str]] = {"score": "Score"}
    """The metrics that reports average, with headings. The first two are plotted together."""
    report_panels: ClassVar[Callable[[Any], Iterable[Panel]]] = lambda episode: ()
    """A function from a finished episode to its `panels`."""
    researcher_metrics: ClassVar[tuple[str, ...]] = ()
    """The keys of `metrics` that infos leave out, since they would give hidden checks away."""

    def __init__(
        self,
        task: TaskName | Sequence[TaskName] | None = None,
        *,
        catalogue: CatalogueName | None = None,
        **options: object,
    ) -> None:
        self.options = self.options_type.parse(options, f"{self.metadata['name']} options")
        parts = (*self.episode_type.potential_names, *loop.COSTS)
        for part in self.options.reward:
            if part not in parts:
                raise TaskError(unknown("reward part", part, parts))
        self.catalogue = self.catalogue.at(catalogue)
        self._catalogue_folder = None if catalogue is None else str(self.catalogue.root)
        names: Sequence[TaskName]
        if task is None:
            names = [self.default_task] if catalogue is None else self.catalogue.names()
        else:
            names = task if isinstance(task, list | tuple) else [cast(TaskName, task)]
        self.tasks = Selection(self.catalogue, names)
        self.possible_agents, self.agents = [], []
        self.max_cycles: int = self.options.max_cycles or 20 * self.options.max_turns
        self.render_mode = self.options.render_mode
        self.observation_spaces, self.action_spaces = {}, {}
        for episode in self._example_episodes():
            self._admit(episode.team())

    def checks(self, backend: sandbox.Backend) -> Iterable[Check]:
        """What `teamgym tasks validate` proves of `self.task`, besides its `expectations`."""
        return ()

    def fetch_tools(self) -> None:
        """Download what some episodes need and the oracle's may not, for `teamgym tasks fetch`."""

    def pays_lone_seat_by_difference(self, agent: str) -> bool:
        """Whether the one-seat form pays `agent` only what the team would lose without its work.

        Otherwise it pays the team's reward, which scripted teammates could earn by themselves.
        """
        return False

    def new_episode(self, task: T) -> AnyEpisode:
        """The rules for an episode of `task`. Override it where an option chooses among rules."""
        return self.episode_type(task, self.options)

    def public_metrics(self, metrics: Metrics) -> Metrics:
        """A copy of `metrics` that agents may see: all but the `researcher_metrics`."""
        hidden = self.researcher_metrics
        return copy.deepcopy({key: value for key, value in metrics.items() if key not in hidden})

    def resolved_options(self) -> StoredOptions:
        """Every option's value, ready for JSON and for the constructor."""
        options = self.options.model_dump(mode="json") | {"max_cycles": self.max_cycles}
        if self.options.turn_timeout is None:
            del options["turn_timeout"]  # So a run that teamgym 0.1 began keeps its folder's name.
        return options

    def observation_space(self, agent: str) -> Space[str]:
        """Any text, up to the longest that `agent` is ever shown."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Action | None]:
        """Any text, up to the longest action that `agent` may send."""
        return self.action_spaces[agent]

    def _example_episodes(self) -> Iterator[AnyEpisode]:
        """Unstarted episodes that between them have every team of `tasks`."""
        for folder in self.tasks.examples(self.team_columns):
            yield self.new_episode(self.tasks.load(folder))

    def _admit(self, agents: Iterable[str]) -> None:
        for agent in agents:
            if agent not in self.action_spaces:
                self.possible_agents.append(agent)
                self.observation_spaces[agent] = UnicodeText(MAX_OBSERVATION)
                self.action_spaces[agent] = UnicodeText(self.options.limits.action_bytes)
