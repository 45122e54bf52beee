"""An agent's pytest in a fork of the runner, beside the same command in a new process."""

import re

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from teamgym import sandbox
from teamgym.envs.base import runners
from teamgym.folders import File, fingerprint
from teamgym.sandbox import Sandbox, Spec
from teamgym.sources import environments
from teamgym.tasks.asyncode import CATALOGUE
from teamgym.warm_pytest import with_warm_pytest

LIBRARY = """\
def half(number):
    try:
        return {2: 1}[
            number
        ]
    except KeyError as error:
        raise ValueError(f"odd: {number}") from error
    finally:
        print("halving", number)

def forever(depth):
    return forever(depth + 1)
"""
BODIES = [
    "assert half(2) == 1",
    "assert [half(2), 'a'] == [1,\n        'b'], 'lists'",
    "half(3)",
    "forever(0)",
    "pytest.skip('later')",
    "pytest.xfail('known')",
    "warnings.warn('old', DeprecationWarning)",
    "logging.error('seen'); assert sys.argv[1:] == [os.getcwd()]",
    "assert (0, 'always true')",
    "exec('1 / 0')",
    "json.loads('{')",
    "def (",
    "sys.exit(3)",
    "os._exit(7)",
    "atexit.register(print, 'at exit')",
    "assert subprocess.check_output([sys.executable, '-c', 'print(1)']) == b'2'",
]
HEADER = (
    "import atexit, json, logging, os, subprocess, sys, warnings, pytest\nfrom library import *\n"
)
WHERE = "import sys\ndef test():\n    print('forked', 'teamgym_fork' in sys.modules)\n"
SLOW = "import time\ndef test():\n    open('started', 'w').close()\n    time.sleep(60)\n"


def module(bodies):
    tests = (f"def test_{n}():\n    {body}\n" for n, body in enumerate(bodies))
    return File((HEADER + "".join(tests)).encode())


FILES = {
    "library.py": File(LIBRARY.encode()),
    "tests/test_given.py": module([*BODIES[:3], *BODIES[4:8]]),
    "tests/test_warns.py": module(BODIES[8:9]),
    "test_where.py": File(WHERE.encode()),
    "test_slow.py": File(SLOW.encode()),
}


def warm_spec(backend):
    installed = environments.install(backend, CATALOGUE.load("cachetools").manifest.lock)
    spec = Spec(mounts=(installed,), environment=environments.variables(["."]))
    return with_warm_pytest(spec, backend, FILES, fingerprint(FILES))


@pytest.fixture(scope="module")
def shared_box():
    backend = sandbox.backend("bubblewrap")
    with Sandbox(backend, warm_spec(backend)) as box:
        yield box


@pytest.fixture
def box(shared_box):
    shared_box.load(FILES)
    return shared_box


def is_forked(box, command):
    output = box.run(f"{command} -qs test_where.py").output
    return {"True": True, "False": False}[re.search(r"forked (\w+)", output)[1]]


def outcome(box, files, command):
    box.load(files)
    done = box.run(command)
    return re.sub(r"0x[0-9a-f]+| in [0-9.]+s|={3,}", "", done.output), done.exit_code


@settings(max_examples=8, deadline=None, phases=[Phase.generate])
@given(
    bodies=st.lists(st.sampled_from(BODIES), min_size=1, max_size=6),
    path=st.sampled_from(["tests/test_given.py", "tests/test_new.py"]),
    program=st.sampled_from(["pytest", "python -m pytest"]),
    flags=st.sampled_from(["", "-q", "-x -vv", "--tb=short -s", "-l -rA", "--assert=plain"]),
)
def test_a_fork_prints_and_exits_as_a_new_process_does(shared_box, bodies, path, program, flags):
    files, command = FILES | {path: module(bodies)}, f"{program} {flags} tests"
    forked = outcome(shared_box, files, command)
    assert forked == outcome(shared_box, files, f"TEAMGYM_FORKS= {command}")
    assert is_forked(shared_box, program)


@pytest.mark.parametrize("program", ["pytest", "python -m pytest"])
def test_a_fork_has_as_much_room_to_recurse_in(shared_box, program):
    files, command = FILES | {"test_deep.py": module(["forever(0)"])}, f"{program} test_deep.py"
    forked = outcome(shared_box, files, command)
    assert "depth = 9" in forked[0]
    assert forked == outcome(shared_box, files, f"TEAMGYM_FORKS= {command}")


def test_every_backend_with_process_ids_of_its_own_forks(sandbox_name):
    backend = sandbox.backend(sandbox_name)
    with Sandbox(backend, warm_spec(backend)) as box:
        box.load(FILES)
        assert is_forked(box, "pytest")
        assert is_forked(box, "cd /tmp && cd - && timeout 50 python3 -m pytest")


@pytest.mark.parametrize(
    "command",
    [
        "TZ=Asia/Tokyo pytest",
        "ulimit -n 100; pytest",
        "umask 077; pytest",
        "python -O -m pytest",
        "exec 7</dev/null; pytest",
        "cp $(python -c 'import shlex; print(shlex.__file__)') .; pytest",
    ],
)
def test_a_process_that_a_fork_could_differ_from_runs_by_itself(box, command):
    assert not is_forked(box, command)


def test_signals_reach_the_fork(box):
    start = "set -m; pytest -q test_slow.py & until [ -e started ]; do sleep 0.02; done"
    interrupted = box.run(f"{start}; kill -INT $!; wait $!", timeout=30)
    assert interrupted.exit_code == 2 and "KeyboardInterrupt" in interrupted.output
    box.load(FILES)
    # `cat` ends only once the fork has, since that holds the pipe.
    assert box.run(f"({start}; kill -9 $!) | cat", timeout=30).ok


def test_a_run_leaves_nothing_in_the_runner(box):
    box.write("test_patch.py", b"import pytest, os\ndef test(): pytest.marker = os.marker = 1\n")
    box.write("test_clean.py", b"import pytest\ndef test(): assert not hasattr(pytest, 'marker')\n")
    assert box.run("pytest test_patch.py && pytest test_clean.py").ok
    assert box.run("for _ in $(seq 50); do kill -USR1 1; done; pytest test_clean.py").ok
    assert not box.run("cat /proc/1/environ").ok


def test_only_the_warm_runners_that_were_used_last_are_kept(monkeypatch):
    monkeypatch.setattr(runners, "_live", runners._LiveRunners())
    monkeypatch.setattr(runners, "_MOST_WARM", 1)
    backend = sandbox.backend("bubblewrap")
    spec = warm_spec(backend)
    with runners.AgentSandbox(backend, spec) as first, runners.AgentSandbox(backend, spec) as last:
        for box in (first, last):
            box.load(FILES)
            assert is_forked(box, "pytest")
        assert last._runner.alive and not first._runner.alive
        assert is_forked(first, "pytest")
