"""The threads behind `swecraft_v1`'s measuring."""

import threading

import pytest

from teamgym import threads
from teamgym.cancellation import Cancellation
from teamgym.envs.swecraft.v1.background import BackgroundQueue
from teamgym.tasks.swecraft.v1.memo import Memo


def test_a_queue_runs_as_many_jobs_at_once_as_it_is_wide():
    queue, free = BackgroundQueue(Cancellation(), width=2), threading.Event()
    first = queue.start("first", lambda: lambda: free.wait(20))
    second = queue.start("second", lambda: free.is_set)
    third = queue.start("third", lambda: first.done)
    assert second.result(20) is False
    free.set()
    assert third.result(20) is True


def test_threads_share_one_result_and_a_failure_is_tried_again():
    memo, begun, free = Memo(), threading.Event(), threading.Event()
    with pytest.raises(ZeroDivisionError):
        memo.get("key", lambda: 1 / 0)

    def slow():
        begun.set()
        free.wait(20)
        return "first"

    first = threads.start(memo.get, "key", slow)
    assert begun.wait(20)
    second = threads.start(memo.get, "key", lambda: "second")
    assert memo.get("other", lambda: "unblocked") == "unblocked" and not first.done()
    free.set()
    assert first.result(20) == second.result(20) == "first"
