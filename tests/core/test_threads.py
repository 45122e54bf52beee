import contextlib
import sys
import threading

from teamgym import threads


def take_and_hold(turns, has_turn, may_end):
    with turns.take():
        has_turn.set()
        may_end.wait(30)


def test_a_turn_waits_until_another_ends():
    turns, has_turn, may_end = threads.Turns(2, 600), threading.Event(), threading.Event()
    with turns.take():
        with turns.take():
            third = threads.start(take_and_hold, turns, has_turn, may_end)
            assert not has_turn.wait(0.2)
        assert has_turn.wait(30)
    may_end.set()
    third.result()


def test_long_turns_hold_up_nobody_until_they_are_too_many():
    turns, has_turn, may_end = threads.Turns(1, 0.01, most=3), threading.Event(), threading.Event()
    with contextlib.ExitStack() as held:
        for _ in range(3):
            held.enter_context(turns.take())
        fourth = threads.start(take_and_hold, turns, has_turn, may_end)
        assert not has_turn.wait(0.2)
    assert has_turn.wait(30)
    may_end.set()
    fourth.result()


def test_only_a_crowd_lengthens_the_switch_interval_and_only_for_the_block():
    before = sys.getswitchinterval()
    with threads.room_for(8):
        assert sys.getswitchinterval() == before
    with threads.room_for(1000):
        assert sys.getswitchinterval() > 10 * before
    assert sys.getswitchinterval() == before
