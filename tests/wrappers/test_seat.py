import pytest

from examples.shell_v0 import ShellEnv
from teamgym import TaskError, call
from teamgym.baselines import rollout
from teamgym.envs import asyncode_v0
from teamgym.wrappers import OneSeat, Seat, SeatClosed
from tests.baselines.scenes import GREET, script


def test_loops_block_on_each_other_and_returning_hands_work_in():
    heard = []

    @Seat.player
    def listener(seat):
        heard.extend([seat.brief, seat.act(call("wait"))])
        seat.charge(30, 4)
        seat.act(GREET)

    @Seat.player
    def speaker(seat):
        text = seat.call("bash", command="echo $((6 * 7))")["text"].strip()
        seat.call("message", to="dev_0", text=text)

    with ShellEnv() as env:
        metrics = rollout(env, {"dev_0": listener, "dev_1": speaker}, 0).metrics
    assert heard[0].startswith("You are dev_0") and "[message from dev_1] 42" in heard[1]
    assert (metrics["score"], metrics["tokens"]["dev_0"]) == (0.5, 34)


def test_a_loop_that_never_stops_is_unwound_when_its_turns_run_out():
    ended = []

    @Seat.player
    def stubborn(seat):
        try:
            while True:
                try:
                    seat.act(GREET)
                except Exception as error:
                    ended.append(error)
        except SeatClosed:
            ended.append(seat.agent)

    with ShellEnv(max_turns=3) as env:
        assert rollout(env, stubborn, 0).metrics["score"] == 0.5
    assert sorted(ended) == ["dev_0", "dev_1"]


def test_a_loops_exception_reaches_the_caller():
    with ShellEnv() as env, pytest.raises(ZeroDivisionError):
        rollout(env, Seat.player(lambda seat: 1 / 0), 0)


def test_a_loop_is_called_again_for_another_round():
    rounds = []
    manager = script(*([call("assign", agent="dev_0", text=t), call("wait")] for t in ("A!", "B!")))
    team = {"manager_0": manager, "*": Seat.player(lambda seat: rounds.append(seat.observation))}
    with asyncode_v0.parallel_env(protocol="async_manager") as env:
        rollout(env, team, 0)
    assert ["A!" in rounds[0], "B!" in rounds[1]] == [True, True]


def test_a_loop_can_be_a_teammate_but_cannot_be_forked():
    with OneSeat(ShellEnv(), teammates=Seat.player(lambda seat: seat.act(GREET))) as env:
        env.reset(seed=0)
        with pytest.raises(TaskError, match="can't be forked"):
            env.fork()
        assert env.step(call("finish"))[1] == 0.5
