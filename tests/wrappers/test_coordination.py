import pickle

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

from teamgym import TaskError
from teamgym.envs import asyncode_v0
from teamgym.model import ChatModel
from teamgym.tasks.asyncode import CATALOGUE
from teamgym.tasks.asyncode.drift import draw
from teamgym.wrappers import Coordination
from teamgym.wrappers.coordination import FEATURES, GAME, Features, ModelWorker, Move
from teamgym.wrappers.coordination.pieces import cut
from tests.model_server import ModelServer

TASK = CATALOGUE.load("cachetools")
SEED = next(seed for seed in range(99) if len(draw(TASK.manifest.drift, seed)) == 1)
(RENAME,) = draw(TASK.manifest.drift, SEED)
PRODUCER, CONSUMER = RENAME.interface.producer, RENAME.interface.consumers[0]


def make(task="cachetools", **options):
    """The request comes only when the producer tries to hand in, unless the options differ."""
    late = {"drift_window": 10**6, "max_turns": 10**6}
    return Coordination(asyncode_v0.parallel_env(task, **{**GAME, **late, **options}))


def play(env, agent, moves):
    """Returns what the agent sees after the last move."""
    for name in moves.split():
        observations = env.step({agent: Move[name.upper()]})[0]
    return Features(*observations[agent])


def settle(env, agent):
    while env.translators[agent].features().stale:
        play(env, agent, "rework")


@pytest.mark.parametrize(
    ("told", "reads", "reworks", "solved"),
    [
        ("announce", "work", True, True),
        ("publish", "sync", True, True),
        ("announce", "work", False, False),
        ("publish", "work", True, False),
    ],
)
def test_work_on_stale_knowledge_is_wrong_until_it_is_redone(told, reads, reworks, solved):
    with make() as env:
        env.reset(seed=SEED)
        play(env, CONSUMER, "work work work")
        assert play(env, PRODUCER, "work work work finish").stale
        settle(env, PRODUCER)
        assert not env.translators[CONSUMER].features().stale
        play(env, PRODUCER, told)
        assert bool(play(env, CONSUMER, reads).stale) == (told == "announce" or reads == "sync")
        if reworks:
            settle(env, CONSUMER)
        env.end()
        assert (env.metrics()["score"] == 1) == solved


def test_news_that_comes_first_saves_the_rework_and_costs_are_paid():
    with make(drift_window=0) as env:
        env.reset(seed=SEED)
        script = {
            PRODUCER: "announce work work work finish",
            CONSUMER: "wait work work work finish",
        }
        returns = dict.fromkeys(script, 0.0)
        for turn in range(5):
            outcome = env.step(
                {a: Move[moves.split()[turn].upper()] for a, moves in script.items()}
            )
            returns = {agent: total + outcome[1][agent] for agent, total in returns.items()}
        assert not env.agents
        assert returns == pytest.approx({PRODUCER: 1 - 0.12, CONSUMER: 1 - 0.10})


def test_a_consumer_sees_the_same_whatever_its_producer_was_asked():
    with make(drift_window=1) as asked, make() as unasked:
        seen = []
        for env in (asked, unasked):
            env.reset(seed=SEED)
            requested = play(env, PRODUCER, "work work").requested
            seen.append((requested, play(env, CONSUMER, "work sync work work")))
        assert seen[0][0] != seen[1][0]
        assert seen[0][1] == seen[1][1]


def test_a_move_that_does_not_apply_spends_the_turn_and_nothing_else():
    with make() as env:
        start = Features(*env.reset(seed=SEED)[0][PRODUCER])
        assert play(env, PRODUCER, "finish publish rework") == start._replace(turns=3 / 16)
        assert env.metrics()["turns"][PRODUCER] == 3


@pytest.mark.parametrize("name", ["cachetools", "tinydb", "simpy"])
@pytest.mark.parametrize("chunks", [1, 3, 500])
def test_pieces_cover_the_start_and_the_reference_exactly(name, chunks):
    task = CATALOGUE.load(name)
    for agent, share in task.manifest.agents.items():
        pieces = cut(task, task.start, agent, chunks)
        assert {piece.chunk for piece in pieces} <= set(range(chunks))
        for path in share.files:
            own = [piece for piece in pieces if piece.path == path]
            assert b"".join(piece.start for piece in own) == task.start[path].data
            lines = [line for piece in own for line in piece.lines]
            assert lines == list(range(len(task.reference[path].data.splitlines())))


def test_it_is_a_parallel_env_with_one_shape_on_every_task():
    with make(["cachetools", "simpy"], max_turns=3) as env:
        parallel_api_test(env, num_cycles=5)
        for task in ("cachetools", "simpy"):
            for agent, seen in env.reset(options={"task": task})[0].items():
                assert seen.shape == (len(FEATURES),)
                assert seen in env.observation_space(agent)


def test_a_fork_and_a_snapshot_carry_what_agents_know():
    with make() as env, make() as restored:
        env.reset(seed=SEED)
        play(env, PRODUCER, "work work work finish announce")
        observations, _ = restored.restore(pickle.loads(pickle.dumps(env.snapshot())))
        assert Features(*observations[PRODUCER]).stale
        assert b"teamgym" not in pickle.dumps(env.snapshot().wrappers)
        for agent, translator in env.translators.items():
            assert restored.translators[agent].memory == translator.memory
        with env.fork() as fork:
            for copy in (fork, restored, env):
                assert copy.translators[PRODUCER].features().stale
                settle(copy, PRODUCER)
                play(copy, CONSUMER, "work work work")
                assert copy.end()[1][CONSUMER] == 1


def test_a_model_can_be_the_worker_and_is_told_what_the_agent_knows():
    answer = "Here:\n```python\nANSWER = 42\n```\n"
    with ModelServer(lambda request: answer) as server:
        worker = ModelWorker(ChatModel(name="scripted", base_url=server.url))
        inner = asyncode_v0.parallel_env("cachetools", **{**GAME, "drift_window": 0})
        with Coordination(inner, worker, chunks=1) as env:
            env.reset(seed=SEED)
            play(env, PRODUCER, "work")
            asked = len(server.requests)
            play(env, CONSUMER, "work")
            for path in inner.episode.owns(CONSUMER):
                assert inner.episode.runtime.sandboxes[CONSUMER].read(path) == b"ANSWER = 42\n"
    told = [RENAME.new in repr(request) for request in server.requests]
    assert all(told[:asked])
    assert set(told[asked:]) == {False}


def test_bad_input_is_refused_by_name():
    with pytest.raises(TaskError, match="async_peers"):
        make(protocol="single")
    with make() as env:
        env.reset(seed=SEED)
        for action in (7, "work", np.zeros(2)):
            with pytest.raises(TaskError, match=r"Choose from 0 \(work\)"):
                env.step({PRODUCER: action})
        with pytest.raises(TaskError, match="dev_9"):
            env.step({"dev_9": 0})


def test_a_worker_returns_text_or_bytes():
    plain = asyncode_v0.parallel_env("cachetools", **GAME)
    with pytest.raises(TaskError, match="A worker is a function"):
        Coordination(plain, "oracle")
    with Coordination(plain, lambda order: "# café\n", chunks=1) as env:
        env.reset(seed=0)
        env.step({"dev_0": Move.WORK})
        path = plain.episode.owns("dev_0")[0]
        assert plain.episode.runtime.sandboxes["dev_0"].read(path) == "# café\n".encode()
        with pytest.raises(TaskError, match="dict of moves"):
            env.step(Move.WORK)
    with Coordination(plain, lambda order: None) as env:
        env.reset(seed=0)
        with pytest.raises(TaskError, match="not None"):
            env.step({"dev_0": Move.WORK})
