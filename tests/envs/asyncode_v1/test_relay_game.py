"""`Coordination` on `asyncode_v1`."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

from teamgym import TaskError
from teamgym.baselines import rollout
from teamgym.baselines.rllib import players
from teamgym.baselines.rllib.recipe import PPORecipe
from teamgym.envs import asyncode_v1
from teamgym.tasks.asyncode.v1 import CATALOGUE
from teamgym.wrappers import Coordination
from teamgym.wrappers.coordination import RELAY_GAME, RelayFeatures, RelayMove, reference_worker

TASK = "deepmerge-trio"


def make(**options):
    return asyncode_v1.parallel_env(TASK, **{**RELAY_GAME, "problems": 1, **options})


def play(game, agent, moves):
    """Returns what each agent sees after the last move."""
    for name in moves.split():
        observations = game.step({agent: RelayMove[name.upper()]})[0]
    return {agent: RelayFeatures(*seen) for agent, seen in observations.items()}


def first_holder(game):
    """An agent with something to tell, the move that tells it, and the owner who is told."""
    for agent, translator in game.translators.items():
        for place, untold in enumerate(translator.features().untold):
            if untold:
                return agent, f"tell_{place + 1}", translator.teammates[place]
    raise AssertionError("Nobody holds a request.")


def test_the_rules_win_and_never_telling_wins_nothing():
    mute = players.Schedule([RelayMove.WORK] * 3)
    with make() as env:
        assert {rollout(env, players.rules, seed).metrics["score"] for seed in range(3)} == {1}
        played = rollout(env, lambda env, agent: players.Coordinator(env, agent, mute), 0)
    assert played.metrics["score"] == 0 and played.metrics["pass_rate"] == 1


def test_only_the_owner_who_is_told_learns_and_late_news_costs_a_rework():
    with Coordination(make(requests=["early"])) as game:
        game.reset(seed=0)
        holder, tell, owner = first_holder(game)
        play(game, owner, "work work work")
        assert not play(game, holder, {"tell_1": "tell_2", "tell_2": "tell_1"}[tell])[owner].stale
        seen = play(game, holder, tell)
        assert seen[owner].stale and not getattr(seen[holder], tell.replace("tell", "untold"))
        assert not play(game, owner, "rework rework rework")[owner].stale

        game.reset(seed=0)
        play(game, holder, tell)
        assert not play(game, owner, "work work work")[owner].stale


def test_a_worker_is_given_only_the_requests_that_reached_its_agent():
    orders = []

    def worker(order):
        orders.append(order)
        return reference_worker(order)

    with Coordination(make(requests=["early"], removed=0.3), worker) as game:
        game.reset(seed=0)
        holder, tell, owner = first_holder(game)
        play(game, owner, "work work work")
        assert not any(order.amendments for order in orders)
        play(game, holder, tell)
        play(game, owner, "rework")
        assert {part.owner for order in orders for part in order.amendments} == {owner}


def test_a_snapshot_is_plain_data_and_keeps_what_is_untold():
    with Coordination(make(requests=["early"])) as game:
        game.reset(seed=0)
        holder, tell, _ = first_holder(game)
        before, saved = play(game, holder, "work"), game.snapshot()
        assert b"teamgym" not in pickle.dumps(saved.wrappers)
        after = play(game, holder, tell)
        assert np.array_equal(game.restore(saved)[0][holder], before[holder])
        assert play(game, holder, tell) == after != before


def test_pettingzoo_accepts_the_game():
    with Coordination(make()) as game:
        parallel_api_test(game, num_cycles=30)


def test_a_policy_of_the_other_game_is_refused():
    sample = Path(__file__).parents[2] / "baselines/rllib"
    with make() as env, pytest.raises(TaskError, match="trained on asyncode_v0"):
        rollout(env, f"rllib:{sample}", 0)


def test_the_default_tasks_are_train_tasks_with_teams_of_each_size():
    rows = [CATALOGUE.load(name).summary() for name in PPORecipe(env="asyncode_v1").tasks]
    assert {(row["split"], row["agents"]) for row in rows} == {("train", n) for n in (2, 3, 4)}
