"""What every backend must do, as a pytest suite.

To run it against your own backend, subclass it in a test file:

    class TestMine(SandboxContract):
        @pytest.fixture
        def backend(self):
            return MyBackend()
"""

import os
import socket
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest

from teamgym.errors import AgentError
from teamgym.folders import File
from teamgym.sandbox import Backend, Limits, Mount, Sandbox, Spec

SMALL = Limits(memory_mb=128, processes=24, output_bytes=1000, file_mb=4, workspace_mb=8, files=200)
_PROCESSES = "cd /proc; echo [0-9]*"
_PROBE = b"""
import os, time
seen = []

def run(argument):
    seen.append(argument)
    print("printed")
    os.write(3, repr(seen).encode())

def spin(argument):
    while time.process_time() < 0.7:
        os.write(3, argument)
        sum(range(100_000))
"""


class SandboxContract:
    """Tests of a backend, which a subclass provides as the fixture `backend`."""

    @pytest.fixture
    def sandbox(self, backend: Backend) -> Iterator[Sandbox]:
        """A sandbox with small limits. After each test it must work, and hold no stray process."""
        with Sandbox(backend, Spec(limits=SMALL)) as sandbox:
            # No test may kill or fork in a sandbox that shares the host's processes.
            inside = sandbox.run("readlink /proc/self/ns/pid").output.strip()
            assert inside.startswith("pid:")
            assert not os.path.exists("/proc") or inside != os.readlink("/proc/self/ns/pid")
            yield sandbox
            assert sandbox.run("echo alive").output == "alive\n"
            assert len(sandbox.run(_PROCESSES).output.split()) == 2, "A process was left behind."

    def test_output_and_exit_code_come_back(self, sandbox: Sandbox) -> None:
        done = sandbox.run("echo out; echo err >&2; pwd; exit 3")
        assert (done.output, done.exit_code, done.ok) == ("out\nerr\n/workspace\n", 3, False)

    def test_only_files_last(self, sandbox: Sandbox) -> None:
        sandbox.run("export A=1; echo 1 > a; echo 2 > /tmp/b; echo 3 > ~/c; cd /tmp")
        assert sandbox.run("echo [$A]; cat a /tmp/b ~/c").output == "[]\n1\n2\n3\n"

    def test_kernel_objects_cannot_outlive_a_command(self, sandbox: Sandbox) -> None:
        made = sandbox.run("python3 -c 'import ctypes; print(ctypes.CDLL(None).msgget(7, 512))'")
        assert made.output == "-1\n"

    def test_nothing_waits_for_input_or_a_pager(self, sandbox: Sandbox) -> None:
        assert sandbox.run("read x; echo done").output == "done\n"
        logged = sandbox.run("git init -q && git commit -q --allow-empty -m first && git -p log")
        assert logged.ok and "first" in logged.output

    def test_a_background_process_ends_with_its_command(self, sandbox: Sandbox) -> None:
        done = sandbox.run("sleep 300 & echo hi")
        assert (done.output, done.ok) == ("hi\n", True)

    def test_a_timeout_keeps_the_output_so_far(self, sandbox: Sandbox) -> None:
        done = sandbox.run("echo early; setsid sleep 300 & sleep 300", timeout=1)
        assert (done.output, done.timed_out, done.exit_code) == ("early\n", True, None)

    def test_a_limit_on_cpu_time_stops_work_but_not_waiting(self, sandbox: Sandbox) -> None:
        assert sandbox.run("sleep 0.6", cpu_seconds=0.3).ok
        done = sandbox.run("(while :; do :; done) & wait", cpu_seconds=0.3)
        assert done.timed_out and 0.25 < done.cpu_seconds < 60

    def test_input_and_time_zones_reach_python(self, sandbox: Sandbox) -> None:
        script = b"import zoneinfo; print(zoneinfo.ZoneInfo('Asia/Tokyo'))"
        assert sandbox.run("python3", stdin=script).output == "Asia/Tokyo\n"

    def test_a_heredoc_may_end_without_a_newline(self, sandbox: Sandbox) -> None:
        assert sandbox.run("cat <<'END'\n$x\nEND").output == "$x\n"

    def test_a_command_may_be_longer_than_an_argument(self, sandbox: Sandbox) -> None:
        assert sandbox.run(f"wc -c <<'END'\n{'x' * 300_000}\nEND").output == "300001\n"

    def test_bytes_that_are_not_text_are_replaced(self, sandbox: Sandbox) -> None:
        assert sandbox.run(r"printf '\377\376'").output == "\ufffd\ufffd"

    def test_a_nul_in_the_command_is_the_agents_mistake(self, sandbox: Sandbox) -> None:
        with pytest.raises(AgentError, match="NUL"):
            sandbox.run("echo \0")

    def test_long_output_keeps_its_start_and_end(self, sandbox: Sandbox) -> None:
        done = sandbox.run("echo start; yes | head -c 50000000; echo end")
        assert done.truncated and len(done.output) < 1100
        assert done.output.startswith("start\n") and done.output.endswith("end\n")
        assert "[... 49999010 bytes of output cut ...]" in done.output

    def test_endless_output_times_out(self, sandbox: Sandbox) -> None:
        done = sandbox.run("yes", timeout=0.3)
        assert done.timed_out and len(done.output) < 1100

    def test_a_command_that_takes_all_memory_fails_alone(self, sandbox: Sandbox) -> None:
        hog = "import time; held = b'x' * 200_000_000; time.sleep(60)"
        assert sandbox.run(f'python3 -c "{hog}"').stopped == "memory"

    def test_a_command_that_takes_all_processes_fails_alone(self, sandbox: Sandbox) -> None:
        assert sandbox.run("for i in {1..200}; do sleep 60 & done; wait").stopped == "processes"

    def test_a_command_that_takes_all_disk_fails_alone(self, sandbox: Sandbox) -> None:
        fill = "for i in {1..10}; do head -c 3000000 /dev/zero > f$i; done; sleep 60"
        assert sandbox.run(fill).stopped == "disk"
        assert sandbox.run("sleep 0.5; rm f*").ok
        assert sandbox.run("touch {1..300}; sleep 60").stopped == "files"

    def test_a_file_cannot_pass_its_limit(self, sandbox: Sandbox) -> None:
        done = sandbox.run("head -c 5000000 /dev/zero > big; wc -c < big")
        assert "File size limit exceeded" in done.output and done.output.endswith("4194304\n")
        with pytest.raises(AgentError, match="limit"):
            sandbox.write("big", bytes(5_000_000))

    def test_killing_every_process_leaves_the_runner(self, sandbox: Sandbox) -> None:
        done = sandbox.run("kill -INT 1; kill -TERM 1; kill -STOP 1; kill -9 1 -1; kill -9 0")
        assert (done.exit_code, done.stopped) == (137, "")

    def test_the_runner_cannot_be_opened_or_limited(self, sandbox: Sandbox) -> None:
        assert not sandbox.run("head -c 1 /proc/1/environ").ok
        assert not sandbox.run("echo forged > /proc/1/fd/5").ok
        assert not sandbox.run("python3 -c 'import resource as r; r.prlimit(1, 7, (0, 0))'").ok
        sandbox.run("ln -s /proc/self/mem memory")
        with pytest.raises(AgentError):
            sandbox.write("memory", b"x")

    def test_there_is_no_network(self, sandbox: Sandbox) -> None:
        with socket.create_server(("127.0.0.1", 0)) as server:
            assert not sandbox.run(f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}").ok
        assert sandbox.run("tail -n +2 /proc/net/route").output == ""

    def test_it_has_no_capabilities(self, sandbox: Sandbox) -> None:
        assert sandbox.run("grep CapEff /proc/self/status").output.split()[1] == "0" * 16

    def test_no_host_file_or_variable_is_visible(
        self, backend: Backend, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        monkeypatch.setenv("SOME_API_KEY", "host-secret")
        (tmp_path / "secret").write_text("host-secret", encoding="utf-8")
        with Sandbox(backend) as sandbox:
            variables = "env; cat /proc/*/environ 2>/dev/null"
            seen = sandbox.run(f"{variables}; cat {tmp_path}/secret; ls {__file__}").output
            assert "host-secret" not in seen and seen.count("No such file") == 2

    def test_no_package_is_installed_or_vendored(self, sandbox: Sandbox) -> None:
        names = "-name pip -o -name _vendor -o -name '*.whl' -o -name '*.dist-info'"
        assert sandbox.run(f"find /usr /opt /home {names} 2>/dev/null").output == ""

    def test_only_its_own_folders_keep_what_is_written(
        self, backend: Backend, sandbox: Sandbox
    ) -> None:
        (sandbox.workspace / "given").write_text("kept", encoding="utf-8")
        spec = Spec(mounts=(Mount(sandbox.workspace, "/opt/given"),), read_only=True)
        with Sandbox(backend, spec) as reader:
            folders = (
                "/ /usr /etc /opt /opt/given /opt/teamgym /dev /dev/mqueue /var/tmp /workspace"
            )
            reader.run(f"for folder in {folders}; do touch $folder/left; done")
            assert reader.run(f"find {folders} -maxdepth 1 -name left 2>/dev/null").output == ""
            assert reader.read("/opt/given/given") == b"kept"

    def test_file_calls_see_what_commands_see(self, sandbox: Sandbox, tmp_path: Path) -> None:
        sandbox.write("new folder/é.bin", b"\xff\r\n")
        assert sandbox.read("/workspace/new folder/é.bin") == b"\xff\r\n"
        sandbox.write("~/note", b"home")
        assert sandbox.run("cat ~/note").output == "home"
        (tmp_path / "host").write_text("host", encoding="utf-8")
        sandbox.run(f"ln -s {tmp_path}/host link; mkfifo pipe")
        for path in ("link", "pipe", "missing", "new folder", "/dev/zero"):
            with pytest.raises(AgentError):
                sandbox.read(path)
        sandbox.write("link", b"changed")
        assert (tmp_path / "host").read_text(encoding="utf-8") == "host"

    @pytest.mark.parametrize(
        "setup",
        [
            "true",
            "mkdir d",
            "mkdir d; echo a much longer text > d/f; chmod 755 d/f; ln d/f twin",
            "mkdir d; touch d/f; chmod 444 d/f",
            "mkdir d; touch d/f; chmod 200 d/f",
            "mkdir d; touch d/f; chmod 4755 d/f",
            "mkdir -m 500 d",
            "mkdir -p d/f",
            "mkdir d; mkfifo d/f",
            "mkdir d; ln -s /tmp/t d/f",
            "ln -s /tmp d",
            "touch d",
        ],
    )
    def test_a_file_call_is_the_same_whoever_makes_it(self, sandbox: Sandbox, setup: str) -> None:
        """The host opens an ordinary path itself. One with a `.` in it goes to the runner."""

        def outcome(path: str) -> list[object]:
            sandbox.load({})
            sandbox.run(setup)
            seen: list[object] = []
            for action in (lambda: sandbox.write(path, b"new"), lambda: sandbox.read(path)):
                try:
                    seen.append(action())
                except AgentError as error:
                    seen.append(str(error).replace(path, ""))
            return [*seen, sandbox.run("find . /tmp ! -type d -printf '%p %m %y %s\\n' | sort")]

        assert outcome("d/f") == outcome("d/./f")

    def test_loading_leaves_nothing_of_what_was_there(self, sandbox: Sandbox) -> None:
        files = {"kept": File(b"1"), "folder/edited": File(b"2")}
        sandbox.load(files)
        listing = "find /workspace /tmp ~ /dev/shm -printf '%p %m %T@\n' | sort; cat kept */edited"
        before = sandbox.run(listing).output
        sandbox.run(
            "echo 3 > folder/edited; touch -r kept folder/edited /tmp/a ~/b /dev/shm/c; "
            "mkdir -p a/b/c; chmod 0 a/b folder /tmp"
        )
        sandbox.load(files)
        assert sandbox.run(listing).output == before

    def test_it_restarts_on_its_files(self, sandbox: Sandbox) -> None:
        stopper = threading.Timer(1.5, sandbox.stop)
        stopper.start()
        assert sandbox.run("echo kept > file; sleep 300").stopped == "died"
        stopper.join()
        assert sandbox.run("cat file").output == "kept\n"

    def test_it_outlives_the_thread_that_started_it(self, backend: Backend) -> None:
        with Sandbox(backend) as sandbox:
            first: list[str] = []
            started = "cut -d ' ' -f 22 /proc/1/stat"
            thread = threading.Thread(target=lambda: first.append(sandbox.run(started).output))
            thread.start()
            thread.join()
            assert [sandbox.run(started).output] == first

    def test_each_call_is_a_new_fork_that_reports_apart(
        self, backend: Backend, tmp_path: Path
    ) -> None:
        (tmp_path / "probe.py").write_bytes(_PROBE)
        with Sandbox(backend, Spec(modules=(tmp_path / "probe.py",))) as sandbox:
            sandbox.call("probe:run", b"first")
            done = sandbox.call("probe:run", b"second")
            assert (done.output, done.report, done.ok) == ("printed\n", b"[b'second']", True)

    def test_a_report_renews_a_calls_cpu_time(self, backend: Backend, tmp_path: Path) -> None:
        (tmp_path / "probe.py").write_bytes(_PROBE)
        with Sandbox(backend, Spec(modules=(tmp_path / "probe.py",))) as sandbox:
            assert sandbox.call("probe:spin", b".", cpu_silence=0.2).ok
            assert sandbox.call("probe:spin", b"", cpu_silence=0.2).timed_out
