"""The contract, for the backend that shares the host's process ids and shows commands no /proc.

`test_in_container.py` runs this file in a container. It holds `kill -9 -1`, so it is named to be
left out when the suite is collected on the host.
"""

import contextlib
import os
import shlex
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from teamgym import cache, sandbox
from teamgym.errors import AgentError, NotInstalledError
from teamgym.sandbox import Mount, Sandbox, Spec
from teamgym.sandbox.contract import SMALL, SandboxContract
from teamgym.sandbox.landlock import backend as landlock
from teamgym.sandbox.landlock.launcher import processes
from teamgym.tasks.services import Service


def python(sandbox, code):
    return sandbox.run("python3", stdin=f"import ctypes, os, socket, struct\n{code}".encode())


class TestLandlock(SandboxContract):
    @pytest.fixture
    def backend(self):
        assert os.path.exists("/.dockerenv")
        chosen = sandbox.backend("auto")
        assert chosen.name == "landlock"
        return chosen

    @pytest.fixture
    def sandbox(self, backend):
        with Sandbox(backend, Spec(limits=SMALL)) as sandbox:
            assert "not permitted" in sandbox.run(f"kill -0 {os.getpid()}").output
            yield sandbox
            assert sandbox.run("echo alive").output == "alive\n"
            assert len(family(sandbox)) == 2, "A process was left beside PRoot and the runner."

    # These five ask what the contract's do, without /proc or a PID 1.

    def test_killing_every_process_leaves_the_runner(self, sandbox):
        done = sandbox.run("for s in INT TERM STOP KILL; do kill -$s $PPID 1 -1; done; kill -9 0")
        assert (done.exit_code, done.stopped) == (137, "")

    def test_there_is_no_network(self, sandbox, tmp_path):
        with socket.create_server(("127.0.0.1", 0)) as server:
            assert not sandbox.run(f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}").ok
        assert "not supported" in python(sandbox, "socket.socket(socket.AF_UNIX)").output
        assert "PermissionError" in python(sandbox, "socket.socketpair(type=2)").output
        assert python(sandbox, "import asyncio; asyncio.run(asyncio.sleep(0))").ok

    def test_it_has_no_capabilities(self, sandbox):
        sandbox.run("true")
        for pid in family(sandbox):
            with open(f"/proc/{pid}/status") as status:
                assert f"CapPrm:\t{'0' * 16}" in status.read()

    def test_it_outlives_the_thread_that_started_it(self, backend):
        with Sandbox(backend) as sandbox:
            with ThreadPoolExecutor(1) as thread:
                first = thread.submit(sandbox.run, "echo $PPID").result()
            assert sandbox.run("echo $PPID") == first

    def test_the_runner_cannot_be_opened_or_limited(self, sandbox):
        assert not sandbox.run("head -c 1 /proc/$PPID/environ").ok
        assert sandbox.run("for n in {0..9}; do echo forged > /proc/$PPID/fd/$n; done; :").ok
        limit = "import resource; resource.prlimit(os.getppid(), 7, (0, 0))"
        assert "PermissionError" in python(sandbox, limit).output
        sandbox.run("ln -s /proc/self/mem memory")
        with pytest.raises(AgentError):
            sandbox.write("memory", b"x")

    # The rest is what a namespace gives the other backends for nothing.

    def test_a_command_that_traces_the_runner_ends_the_sandbox(self, sandbox):
        attach = "ctypes.CDLL(None).ptrace(16, os.getppid(), 0, 0); print('attached')"
        assert python(sandbox, attach).stopped == "died"

    def test_another_process_cannot_be_seen_signalled_or_slowed(self, sandbox):
        with subprocess.Popen(["sleep", "600"], start_new_session=True) as other:
            try:
                for command in (
                    f"cat /proc/{other.pid}/cmdline",
                    f"ls /proc/{other.pid}/root/",
                    f"kill -9 {other.pid}",
                    f"kill -9 -- -{other.pid}",
                    f"python3 -c 'import os; os.setpriority(os.PRIO_PROCESS, {other.pid}, 19)'",
                ):
                    assert not sandbox.run(command).ok, command
                sandbox.run("kill -9 -1")
                assert other.poll() is None
            finally:
                other.kill()

    def test_commands_can_signal_each_other(self, sandbox):
        assert sandbox.run("sleep 60 & kill $!; wait $!").exit_code == 143
        assert sandbox.run("timeout 0.1 sleep 60").exit_code == 124

    def test_modes_and_times_change_only_in_its_own_folders(self, backend, tmp_path):
        (tmp_path / "file").write_text("kept")
        before = (tmp_path / "file").stat()
        with Sandbox(backend, Spec(mounts=(Mount(tmp_path, "/opt/given"),))) as sandbox:
            for change in ("chmod 0", "touch -d 2001-01-01", "truncate -s 0", "rm -f"):
                assert not sandbox.run(f"{change} /opt/given/file").ok
            assert not sandbox.run("ln -s /opt/given/file link; chmod 0 link").ok
            assert not sandbox.run("ln /opt/given/file twin").ok
            assert not python(sandbox, "os.fchmod(os.open('/opt/given/file', 0), 0)").ok
            own = "touch -d @5 own; chmod 750 own; cp -p own copy; stat -c '%a %Y' copy"
            assert sandbox.run(own).output == "750 5\n"
        assert (tmp_path / "file").stat().st_ctime_ns == before.st_ctime_ns

    def test_the_kernel_hides_the_hosts_files_even_if_proot_shows_them(self, backend, monkeypatch):
        settings = landlock._settings

        def showing_all(*arguments):
            found = settings(*arguments)
            found["command"][1:1] = ["-b", "/:/tmp/host"]
            return found

        monkeypatch.setattr(landlock, "_settings", showing_all)
        with Sandbox(backend) as other, Sandbox(backend) as sandbox:
            other.write("secret", b"secret")
            secret = shlex.quote(f"/tmp/host{other.workspace}/secret")
            assert sandbox.run(f"test -e {secret}").ok
            for command in (f"cat {secret}", f"rm -f {secret}", f"chmod 0 {secret}"):
                assert not sandbox.run(command).ok, command
            assert "denied" in sandbox.run(f"ls '/tmp/host{cache.root()}/entries'").output

    def test_nothing_outlives_a_killed_owner(self):
        script = (
            "from teamgym.sandbox import *\n"
            "Sandbox(backend('landlock')).run('(setsid sleep 654 &); sleep 654')"
        )
        with subprocess.Popen([sys.executable, "-c", script]) as owner:
            eventually(lambda: len(running("sleep", "654")) == 2)
            owner.kill()
        eventually(lambda: not running("sleep", "654"))

    def test_a_service_is_refused(self, backend):
        with pytest.raises(NotInstalledError, match="The meter needs a /proc"):
            Service("The meter", backend, Spec(), ["cat"])


def family(sandbox):
    return processes.descendants(sandbox._runner.connection._process.pid)


def running(*line):
    wanted = "".join(f"{word}\0" for word in line).encode()
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if path.read_bytes() == wanted:
                found.append(path)
    return found


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
