"""Cancelling ends the runs that another thread has in hand, and no other thread's."""

import threading

import pytest

from teamgym import threads
from teamgym.cancellation import Cancellation
from teamgym.errors import InfrastructureError
from teamgym.sandbox import Spec, backend
from teamgym.sandbox.pool import Pool
from teamgym.tasks.services import Service


@pytest.mark.parametrize("kind", ["lease", "service"])
def test_a_run_in_progress_is_stopped_and_gives_no_result(kind):
    cancellation, pool, begun = Cancellation(), Pool(), threading.Event()

    def sleep():
        with cancellation.covering():
            if kind == "service":
                silent = Service("Silence", backend(), Spec(), ["bash", "-c", "cat > /dev/null"])
                threading.Timer(0.2, begun.set).start()
                return silent.ask("Anything?", 1000)
            with pool.lease(backend(), Spec()) as sandbox:
                threading.Timer(0.2, begun.set).start()
                return sandbox.run("sleep 1000", timeout=1000)

    work = threads.start(sleep)
    assert begun.wait(60)
    cancellation.cancel()
    assert isinstance(work.exception(60), InfrastructureError)
    with pytest.raises(InfrastructureError, match="interrupted"):
        sleep()
    with pool.lease(backend(), Spec()) as sandbox:
        assert sandbox.run("true", timeout=60).ok
