"""Playing one job, here or on a worker, into a result and files that can be sent back."""

import contextlib
import dataclasses
import itertools
import json
import logging
import statistics
import threading
import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import teamgym
from teamgym import folders, registry, threads
from teamgym.baselines.llm import Transcript
from teamgym.baselines.rollout import rollout
from teamgym.baselines.runner import results
from teamgym.baselines.runner.plan import Job
from teamgym.baselines.runner.results import EpisodeResult
from teamgym.envs.base import TeamEnv, players
from teamgym.envs.base.env import Outcome, Start
from teamgym.envs.base.team import usage_of
from teamgym.errors import InfrastructureError, TeamGymError
from teamgym.model import without_secrets
from teamgym.policy import Policy
from teamgym.wrappers import Record
from teamgym.wrappers.base import AnyTeamEnv, TeamWrapper
from teamgym.wrappers.trajectory import Step, as_line

logger = logging.getLogger(__name__)

_stepping = threads.Turns(2 * threads.CORES, long_seconds=0.1)
"""Steps queue here when many are due. Hundreds side by side would cost several times as much."""


@dataclass(frozen=True)
class Played:
    """An episode's result, and its files by name."""

    result: EpisodeResult
    files: dict[str, bytes] = field(default_factory=dict)


def play(
    job: Job,
    folder: str | None = None,
    stop: threading.Event | None = None,
    out: Path | None = None,
    has_begun: threading.Event | None = None,
) -> Played:
    """Play one episode.

    It never raises: a failure is a result with `status: error`, and the steps that led to it.

    Args:
        job: What to play.
        folder: Where the task is on this machine, if it was sent here.
        stop: Once it is set, the episode fails at its next step.
        out: The run's folder, if it is on this machine. The trajectory is then written there step
            by step, for `teamgym watch`.
        has_begun: Is set once the environment has been reset.
    """
    seated: dict[str, Policy] = {}
    files: dict[str, bytes] = {}
    recorded: Record | None = None

    def seat(env: TeamEnv, agent: str) -> Policy:
        if has_begun:
            has_begun.set()
        seated[agent] = players.factory(job.env, job.players[agent])(env, agent)
        return seated[agent]

    try:
        if out:  # `teamgym watch` would take an earlier attempt's trajectory for this one's.
            folders.remove(out / "episodes" / job.id)
        live = out / "episodes" / job.id / results.TRAJECTORY if out else None
        recorded = Record(job.env(folder or job.address, **job.options), live)
        with _Timed(recorded, stop) as env:
            if env.task.hash != job.task_hash:
                raise InfrastructureError(f"The task {job.task} differs from the one planned.")
            played = rollout(env, seat, job.seed, clock=job.clock, token_budget=job.token_budget)
            panels = [{"kind": type(p).__name__, **dataclasses.asdict(p)} for p in env.panels()]
        curve = _curve(recorded.trajectory.steps, played.metrics["score"])
        files[results.DETAILS] = _document(panels=panels, curve=curve, seconds=env.seconds)
        outcome: dict[str, Any] = {
            "status": "ok",
            "end_reason": played.end_reason,
            "return": statistics.mean(played.returns.values()),
            "returns": played.returns,
            "metrics": json.loads(json.dumps(played.metrics)),
        }
    except (Exception, SystemExit) as error:
        ours = isinstance(error, TeamGymError)
        text = str(error) if ours else "".join(traceback.format_exception(error, limit=-5))
        outcome = {"status": "error", "error": without_secrets(text).strip()[-4000:]}
    if recorded and (header := recorded.trajectory.header):
        lines = [header | {"task": job.address}, *recorded.trajectory.steps]
        files[results.TRAJECTORY] = "".join(map(as_line, lines)).encode()
        outcome["trajectory"] = f"episodes/{job.id}/{results.TRAJECTORY}"
    kept = {agent: getattr(policy, "transcript", None) for agent, policy in seated.items()}
    if talks := {a: each.stored() for a, each in kept.items() if isinstance(each, Transcript)}:
        files[results.TRANSCRIPTS] = _document(agents=talks)
    outcome["models"] = {agent: _model(policy) for agent, policy in seated.items()}
    outcome["usage"] = {agent: _usage(policy) for agent, policy in seated.items()}
    logger.info("%s: %s", job.id, outcome.get("error") or outcome["end_reason"])
    return Played(result_of(job, outcome), files)


def result_of(job: Job, outcome: Mapping[str, Any]) -> EpisodeResult:
    """The job's line of `results.jsonl`, given the fields that tell how it went."""
    name, version = registry.split_name(job.env.metadata["name"])
    copied = ("id", "task", "task_hash", "options", "policy", "llm", "token_budget", "seed")
    identity = {"env": name, "env_version": version or 0, "teamgym_version": teamgym.__version__}
    identity |= {key: getattr(job, key) for key in (*copied, "clock")}
    return EpisodeResult.model_validate({**identity, **outcome})


class _Timed(TeamWrapper):
    """Times each step, and the policies' thinking before it."""

    def __init__(self, env: AnyTeamEnv, stop: threading.Event | None) -> None:
        super().__init__(env)
        self.seconds: dict[str, list[float]] = {"reset": [], "policy": [], "step": []}
        self._stop, self._mark = stop, time.perf_counter()

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> Start:  # type: ignore[override]
        start: Start = self.env.reset(seed=seed, options=options)
        self._lap("reset")
        return start

    def step(self, actions: Mapping[str, Any]) -> Outcome:  # type: ignore[override]
        self._lap("policy")
        is_timed = self.view.clock.kind != "steps"  # Then a wait would count against the agents.
        with contextlib.nullcontext() if is_timed else _stepping.take():
            outcome: Outcome = self.env.step(actions)
        self._lap("step")
        return outcome

    def _lap(self, name: str) -> None:
        if self._stop and self._stop.is_set():
            raise InfrastructureError("The run was stopped.")
        before, self._mark = self._mark, time.perf_counter()
        self.seconds[name].append(round(self._mark - before, 4))


def _curve(steps: list[Step], score: float) -> list[float]:
    """The score after each step, from step 0. What `end()` earns is added to the last step."""
    gains = [0.0] * (steps[-1]["step"] + 1 if steps else 1)
    for step in steps:
        gains[step["step"]] += next(iter(step["infos"].values()))["reward_parts"]["score"]
    start = score - sum(gains)
    return [round(start + total, 9) for total in itertools.accumulate(gains)]


def _model(policy: Policy) -> str | None:
    model = getattr(policy, "model", None)
    name = getattr(model, "name", model)
    return name if isinstance(name, str) else None


def _usage(policy: Policy) -> dict[str, int | bool]:
    usage = usage_of(policy)
    overflowed = getattr(policy, "overflowed", False) is True
    return vars(usage) | {"tokens": usage.tokens, "overflowed": overflowed}


def _document(**parts: object) -> bytes:
    return json.dumps({"format": results.FORMAT, **parts}, default=str).encode()
