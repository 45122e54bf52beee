"""What `mcp` and `play` share: one recorded episode, with some seats played from outside."""

import secrets
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from teamgym.errors import InfrastructureError, TaskError, unknown
from teamgym.scripts import players, terminal

if TYPE_CHECKING:
    from teamgym.baselines import EpisodeResult
    from teamgym.envs.base.players import Player

Task = Annotated[str | None, typer.Option("--task", help="A task's name or folder.")]
Seed = Annotated[int, typer.Option("--seed", help="The episode's seed.")]
Out = Annotated[Path | None, typer.Option("--out", help="A new folder. By default under runs/.")]
Teammates = Annotated[
    list[str] | None,
    typer.Option(
        "--teammates",
        "--policy",
        metavar="[SEAT=]NAME",
        help="Who plays the other seats, as for `run`. By default the scripted oracle.",
    ),
]


class OutsideEpisode:
    """One episode, checked and ready to play. The arguments are the commands' own.

    Raises:
        TaskError: The environment, the task or an option is wrong, or `out` holds a result.
    """

    def __init__(
        self,
        env: str,
        task: str | None,
        catalogue: str | None,
        seed: int,
        clock: str,
        out: Path | None,
        options: dict[str, Any],
    ) -> None:
        if clock not in ("steps", "wall"):  # Nothing counts the tokens of an outside player.
            raise TaskError(unknown("clock for this command", clock, ("steps", "wall")))
        if catalogue and not task:
            raise TaskError("Name one task of the catalogue with --task.")
        self.unstarted = terminal.environment(env)(task, catalogue=catalogue, **options)
        name = f"{self.unstarted.metadata['name']}-{time.strftime('%Y%m%d-%H%M%S')}"
        self.out = out.expanduser() if out else Path("runs", f"{name}-{secrets.token_hex(2)}")
        results = self.out / "results.jsonl"
        if results.is_file() and results.stat().st_size:
            raise TaskError(f"{self.out} already holds a run. Give --out a new folder.")
        self._env, self._task = env, task
        self._arguments: dict[str, Any] = {"catalogue": catalogue, "seeds": [seed], "clock": clock}
        self._options = options

    def check_seat(self, agent: str) -> str:
        """Return `agent`, or raise `TaskError` if the task has no such seat."""
        if agent not in self.unstarted.possible_agents:
            raise TaskError(unknown("agent", agent, self.unstarted.possible_agents))
        return agent

    def play(
        self,
        outside: Mapping[str, "Player"],
        teammates: players.Choice,
        on_start: Callable[[], object] = lambda: None,
    ) -> "EpisodeResult":
        """Play it into `out` as a run of one episode, and say its score on standard error.

        Args:
            outside: The players of the seats that are played from outside.
            teammates: Those of the other seats.
            on_start: Called once all has been checked. The episode starts when it returns.

        Raises:
            TaskError: A teammate is wrong.
            InfrastructureError: The episode failed.
        """
        from teamgym import baselines

        team, model = teammates
        if taken := sorted(team.keys() & outside.keys()):
            raise TaskError(f"{taken[0]} is given both to you and to a teammate.")
        default = {} if outside.keys() >= set(self.unstarted.possible_agents) else {"*": "oracle"}

        def on_progress(run: "baselines.Run") -> None:
            if not run.results:
                on_start()

        (result,) = baselines.run(
            self._env,
            self._task,
            policy={**default, **team, **outside},
            model=model,
            out=self.out,
            options=self._options,
            on_progress=on_progress,
            **self._arguments,
        ).results
        if result.status == "error":
            raise InfrastructureError(f"The episode in {self.out} failed: {result.error}")
        text = f"Score: {result.metrics['score']:.3g}. The episode is in {self.out}."
        terminal.err.print(terminal.plain(text), soft_wrap=True)
        return result
