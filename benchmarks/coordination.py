"""The figures of docs/training-rllib.md.

`search` looks for the best schedule that ignores observations, on the training tasks.
`evaluate` plays trained policies and baselines on the test tasks, with unseen seeds.
`curve` prints runs' learning curves, and how their time divides between environment and RLlib.
"""

import argparse
import contextlib
import functools
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from teamgym import registry
from teamgym.baselines import rollout
from teamgym.baselines.rllib import network, players
from teamgym.baselines.rllib.players import Coordinator, Schedule
from teamgym.baselines.rllib.recipe import PPORecipe, TrainingFolder
from teamgym.errors import unknown
from teamgym.sandbox.pool import Pool
from teamgym.wrappers.coordination.games import GAMES

STARTS = {
    # Tell after a forced request, sync in place of telling, and sit the window out.
    "asyncode_v0": (
        "work work work publish announce rework rework rework",
        "work work work publish rework rework publish sync rework rework",
        "work sync sync sync announce work work rework",
    ),
    # Tell once, tell after every request has come, and tell again when called back.
    "asyncode_v1": (
        "tell_1 tell_2 tell_3 work work work",
        "work work work publish rework rework rework rework rework rework "
        "tell_1 tell_2 tell_3 rework rework",
        "work work work finish tell_1 tell_2 tell_3 rework finish "
        "tell_1 tell_2 tell_3 rework finish rework finish rework",
        "work work work publish wait wait wait wait wait wait wait tell_1 tell_2 tell_3 "
        "rework rework finish rework",
    ),
}
UNUSED_MOVES = ("TELL_4", "TELL_5", "TELL_6", "TELL_7")
"""No training task has so many agents."""
FIRST_UNSEEN_SEED = 100
SHOWN_UPDATES = (1, 4, 8, 14, 20, 40, 60)


class Muted(Coordinator):
    """Plays as its strategy says, and its messages are never sent."""

    def act(self, observation, info, tools):
        return [each for each in super().act(observation, info, tools) if each["name"] != "message"]


def schedule(env: str, text: str) -> Schedule:
    moves = GAMES[env].moves.__members__
    for name in set(text.upper().split()).difference(moves):
        sys.exit(unknown("move", name.lower(), map(str.lower, moves)))
    return Schedule(tuple(moves[name.upper()] for name in text.split()))


def play(env, policy: object, seed: int) -> tuple[float, ...]:
    """Return, ADPR, turns and messages. All but ADPR are means over the team."""
    if isinstance(policy, Schedule):
        policy = functools.partial(Coordinator, strategy=policy)
    played = rollout(env, policy, seed)
    metrics, mean = played.metrics, statistics.mean
    turns, messages = mean(metrics["turns"].values()), metrics["messages"] / len(played.returns)
    return mean(played.returns.values()), metrics["score"], turns, messages


def neighbours(moves: tuple) -> Iterator[tuple]:
    """One move dropped, swapped with the next, replaced or added."""
    places = range(len(moves))
    choices = [move for move in type(moves[0]) if move.name not in UNUSED_MOVES]
    yield from (moves[:i] + moves[i + 1 :] for i in places)
    yield from ((*moves[:i], moves[i + 1], moves[i], *moves[i + 2 :]) for i in places[:-1])
    yield from ((*moves[:i], move, *moves[i + 1 :]) for i in places for move in choices)
    yield from ((*moves[:i], move, *moves[i:]) for i in range(len(moves) + 1) for move in choices)


def search(env: str, tasks: list[str]) -> None:
    """Climb from the best of `STARTS` until no neighbour is better.

    A neighbour plays the incumbent's worst episodes first, and is dropped once it clearly trails.
    """
    recipe = PPORecipe(env=env, **({"tasks": tasks} if tasks else {}))
    episodes = [(task, seed) for seed in range(recipe.drift_seeds) for task in recipe.tasks]
    with contextlib.ExitStack() as stack:
        make = functools.partial(registry.environment(env), **recipe.env_options)
        envs = {task: stack.enter_context(make(task)) for task in recipe.tasks}

        @functools.cache
        def earned(moves: tuple, task: str, seed: int) -> float:
            return play(envs[task], Schedule(moves), seed)[0]

        def mean(moves: tuple) -> float:
            return statistics.mean(earned(moves, *episode) for episode in episodes)

        def beats(moves: tuple, best: tuple) -> bool:
            lead = 0.0
            for count, episode in enumerate(sorted(episodes, key=lambda e: earned(best, *e)), 1):
                lead += earned(moves, *episode) - earned(best, *episode)
                if lead < -0.5 or (count >= 4 and lead < 1e-9):
                    return False
            return True

        best, tried = max((schedule(env, start).moves for start in STARTS[env]), key=mean), set()
        while best:
            print(f"{mean(best):.3f}  {Schedule(best)}", flush=True)
            fresh = (m for m in neighbours(best) if m not in tried and not tried.add(m))
            best = next((moves for moves in fresh if beats(moves, best)), None)
    print(f"No neighbour of the last is better. {len(tried)} schedules were tried.")


def evaluate(name: str, runs: list[Path], schedules: list[str], seeds: int, tasks: list[str]):
    env_type = registry.environment(name)
    policies = {
        **{f"PPO, {run.name}": f"rllib:{run}" for run in runs},
        **{
            f"PPO, {run.name}, messages cut": functools.partial(Muted, strategy=network.read(run))
            for run in runs
        },
        "Scripted rules": players.rules,
        **{f"Schedule: {text}": schedule(name, text) for text in schedules},
        "`silent`": "silent",
        "Random moves": players.random_moves,
        "`random`": "random",
    }
    names = tasks or env_type.catalogue.names("test")
    if name == "asyncode_v0":
        names = [task for task in names if env_type.catalogue.load(task).manifest.drift]
    unseen = range(FIRST_UNSEEN_SEED, FIRST_UNSEEN_SEED + seeds)
    results: dict[str, list[tuple[float, ...]]] = {label: [] for label in policies}
    for task in names:
        with env_type(task, **GAMES[name].options) as env:
            for label, policy in policies.items():
                results[label] += [play(env, policy, seed) for seed in unseen]
        latest = (statistics.mean(row[0] for row in rows[-seeds:]) for rows in results.values())
        print(f"{task:<24}", *(f"{value:6.2f}" for value in latest), flush=True)
    print(f"\n{len(names)} tasks with {seeds} seeds each. Returns have their standard errors.\n")
    print("| Policy | Return | ADPR | Turns | Messages |\n|---|---|---|---|---|")
    for label, rows in results.items():
        returns, *others = zip(*rows, strict=True)
        error = statistics.stdev(returns) / len(returns) ** 0.5
        means = " | ".join(f"{statistics.mean(column):.2f}" for column in others)
        print(f"| {label} | {statistics.mean(returns):.3f} ± {error:.3f} | {means} |")


def curve(runs: list[Path]) -> None:
    histories = {run.name: TrainingFolder(run).history() for run in runs}
    for name in (name for name, history in histories.items() if len(history) < 2):
        sys.exit(f"{name} is not a training run of two updates or more.")
    print(f"| Steps | {' | '.join(histories)} |\n|---{'|---' * len(runs)}|")
    rows = list(zip(*histories.values(), strict=False))
    for row in [*(rows[at - 1] for at in SHOWN_UPDATES if at < len(rows)), rows[-1]]:
        cells = " | ".join(f"{each.adpr:.2f}, {each.mean_return:.2f}" for each in row)
        print(f"| {row[0].steps} | {cells} |")
    print("\n| Run | Wall s | CPU s | Environment steps per CPU s | RLlib steps per CPU s |")
    print("|---|---|---|---|---|")
    for name, (first, *_, last) in histories.items():
        # The first iteration holds Ray's start, so the rates leave it out.
        spent = (
            last.env_cpu_seconds - first.env_cpu_seconds,
            last.rllib_cpu_seconds - first.rllib_cpu_seconds,
        )
        rates = " | ".join(f"{(last.steps - first.steps) / seconds:.0f}" for seconds in spent)
        print(f"| {name} | {last.seconds:.0f} | {last.cpu_seconds:.0f} | {rates} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("search", "evaluate", "curve"))
    parser.add_argument("runs", nargs="*", type=Path, help="folders of `teamgym train rllib`")
    parser.add_argument("--env", choices=GAMES, default="asyncode_v1")
    parser.add_argument("--schedule", action="append", default=[], help="moves, between spaces")
    parser.add_argument("--task", action="append", default=[])
    parser.add_argument("--seeds", type=int, default=5)
    arguments, _warm_graders = parser.parse_args(), Pool.shared()
    if arguments.what == "search":
        search(arguments.env, arguments.task)
    elif arguments.what == "evaluate":
        evaluate(arguments.env, arguments.runs, arguments.schedule, arguments.seeds, arguments.task)
    else:
        curve(arguments.runs)


if __name__ == "__main__":
    main()
