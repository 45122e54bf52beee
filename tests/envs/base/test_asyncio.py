import asyncio
import threading

import psutil
import pytest

from examples.shell_v0 import ShellEnv
from teamgym import InfrastructureError, call
from teamgym.baselines import arollout, replay, rollout
from teamgym.envs.base import runners
from teamgym.wrappers import OneSeat, Record, Seat, SeatClosed
from tests.baselines.scenes import GREET, eventually, script

CLOCKS = ["steps", "wall", "tokens"]
SLEEP = call("bash", command="sleep 567")


class Greeter:
    def __init__(self, env, agent, before=None):
        self.before, self.loops, self.closed = before, set(), False

    async def act(self, observation, info, tools):
        self.loops.add(asyncio.get_running_loop())
        if "brief" not in info:
            return call("finish")
        if self.before:
            await self.before()
        return GREET

    def fork(self):
        return self

    async def close(self):
        self.closed = True


def sleepers():
    found = []
    for process in psutil.Process().children(recursive=True):
        try:
            if process.cmdline() == ["sleep", "567"]:
                found.append(process)
        except psutil.Error:
            continue
    return found


async def cancel_once(awaitable, condition):
    task = asyncio.ensure_future(awaitable)
    while not condition():
        assert not task.done(), task.result()
        await asyncio.sleep(0.02)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert asyncio.all_tasks() == {asyncio.current_task()}


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_blocking_rollout_plays_a_coroutine_policy_on_one_loop(clock):
    greeter = Greeter(None, None)
    with ShellEnv() as env:
        assert rollout(env, {"dev_0": greeter, "*": "oracle"}, 0, clock=clock).metrics["score"] == 1
    assert len(greeter.loops) == 1 and greeter.closed


@pytest.mark.parametrize("clock", CLOCKS)
def test_episodes_share_the_callers_loop_and_are_recorded(clock):
    async def play(together):
        greeter = Greeter(None, None, together.wait)
        async with Record(ShellEnv()) as env:
            played = await arollout(env, {"dev_0": greeter, "*": "oracle"}, 0, clock=clock)
        assert greeter.loops == {asyncio.get_running_loop()} and greeter.closed
        assert played.returns == {"dev_0": 1, "dev_1": 1}
        return env.trajectory

    async def main():
        together = asyncio.Barrier(4)
        return await asyncio.gather(*(play(together) for _ in range(4)))

    assert replay(asyncio.run(main())[0]) is None


def test_aact_is_preferred_unless_a_subclass_has_changed_act_alone():
    class Both(script()):
        async def aact(self, observation, info, tools):
            return [GREET, call("finish")]

    class Changed(Both):
        def act(self, observation, info, tools):
            return call("finish")

    with ShellEnv() as env:
        scores = [asyncio.run(arollout(env, each)).metrics["score"] for each in (Both, Changed)]
    assert scores == [0.5, 0]


def test_cancelling_a_step_stops_its_commands_and_the_environment_can_be_reset():
    async def main():
        async with Record(ShellEnv()) as env:
            await env.areset(seed=0)
            actions = dict.fromkeys(env.agents, (SLEEP, SLEEP))
            await cancel_once(env.astep(actions), lambda: len(sleepers()) == 2)
            eventually(lambda: not sleepers())
            with pytest.raises(InfrastructureError, match="reset"):
                await env.astep({})
            await env.areset(seed=0)
            return await env.astep({"dev_0": [GREET, call("finish")]})

    assert asyncio.run(main()).rewards["dev_0"] == 0.5


@pytest.mark.parametrize("clock", ["wall", "tokens"])
def test_cancelling_a_rollout_leaves_no_task_thread_or_command(clock):
    unwound = []

    @Seat.player
    async def thinker(seat):
        try:
            await seat.call("bash", command="true")
            unwound.append("not yet")
            await asyncio.Event().wait()
        finally:
            unwound.append(seat.agent)

    async def main():
        async with ShellEnv() as env:
            team = {"dev_0": script([SLEEP, SLEEP]), "dev_1": thinker}
            await cancel_once(arollout(env, team, 0, clock=clock), lambda: sleepers() and unwound)
            eventually(lambda: not sleepers())

    before = set(threading.enumerate())
    asyncio.run(main())
    assert unwound == ["not yet", "dev_1"]
    eventually(lambda: set(threading.enumerate()) <= before)


def test_an_async_loop_is_unwound_when_its_turns_run_out_and_its_error_reaches_the_caller():
    ended = []

    @Seat.player
    async def stubborn(seat):
        try:
            while True:
                assert (await seat.call("write_file", **GREET["arguments"]))["ok"]
        except SeatClosed:
            ended.append(seat.agent)

    @Seat.player
    async def faulty(seat):
        raise KeyError(seat.agent)

    with ShellEnv(max_turns=3) as env:
        assert asyncio.run(arollout(env, stubborn, 0)).metrics["score"] == 0.5
        assert rollout(env, stubborn, 0).metrics["score"] == 0.5
        with pytest.raises(KeyError):
            asyncio.run(arollout(env, faulty, 0))
    assert ended == ["dev_0", "dev_1"] * 2


def test_the_one_seat_form_is_awaitable():
    async def main(env):
        await env.areset(seed=0)
        return await env.astep([GREET, call("finish")])

    with OneSeat(ShellEnv()) as env:
        assert asyncio.run(main(env))[1:3] == (1, True)


def test_idle_runners_give_way_when_open_files_are_scarce(monkeypatch):
    monkeypatch.setattr(runners, "_live", runners._LiveRunners())
    monkeypatch.setattr(runners, "most_runners", lambda: 2)
    me, open_files = psutil.Process(), []

    async def play(everyone):
        @Seat.player
        async def agent(seat):
            assert (await seat.call("bash", command=f"echo {seat.agent} > /tmp/note"))["ok"]
            await everyone.wait()
            open_files.append(me.num_fds())
            await everyone.wait()
            note = await seat.call("bash", command="sleep 0.05; cat /tmp/note")
            assert note["text"] == f"{seat.agent}\n"

        async with ShellEnv() as env:
            await arollout(env, agent, 0, clock="wall")

    async def main():
        everyone = asyncio.Barrier(16)
        await asyncio.gather(*(play(everyone) for _ in range(8)))

    before = me.num_fds()
    asyncio.run(main())
    assert len(open_files) == 16 and max(open_files) - before < 2 * 16
