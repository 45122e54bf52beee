import os
import signal

import pytest

from teamgym import InfrastructureError, TaskError, sandbox
from teamgym.sandbox import Sandbox, Spec, Toolset, bubblewrap
from teamgym.sandbox.docker import OWNER_LABEL, Docker
from tests.playing import command


def test_a_container_is_labelled_limited_and_removed():
    backend = sandbox.backend("docker")
    with Sandbox(backend) as running:
        running.run("true")
        container = backend.client.containers.get(running._runner.connection._container)
        host = container.attrs["HostConfig"]
        assert OWNER_LABEL in container.labels and host["AutoRemove"]
        assert (host["NetworkMode"], host["CapDrop"]) == ("none", ["ALL"])
        assert host["Memory"] > 0 and host["PidsLimit"] > 0
    assert not backend.client.containers.list(all=True, filters={"id": container.id})


def test_a_users_image_is_taken_as_it_is_and_checked():
    image = sandbox.backend("docker").interpreter().identity
    backend = sandbox.backend("auto", image)
    with Sandbox(backend) as running:
        assert backend.interpreter().version in running.run("python3 -V").output
    with pytest.raises(InfrastructureError, match="lacks absent-program"):
        backend.interpreter([Toolset("x", ("absent-program",))])
    with pytest.raises(TaskError, match="needs sandbox"):
        sandbox.backend("bubblewrap", image)


def test_a_rootless_engine_without_cgroups_gets_its_root_user_and_no_caps():
    """The engine is real, and only what it says of itself is not."""
    backend = Docker()
    backend._engine = {"SecurityOptions": ["name=seccomp,profile=default", "name=rootless"]}
    connection = backend.launch(Spec(), ["cat"])
    container = backend.client.containers.get(connection._container).attrs
    connection.close()
    assert container["Config"]["User"] == "0:0" and not container["HostConfig"]["Memory"]


def test_a_sandbox_that_cannot_start_says_why():
    broken = Sandbox(sandbox.backend("bubblewrap"), Spec(launcher=("absent-program",)))
    with broken, pytest.raises(InfrastructureError, match="absent-program"):
        broken.run("true")


def test_with_no_backend_nothing_runs_and_the_doctor_gives_the_fixes(tmp_path):
    bare = os.environ | {"PATH": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none"}
    doctor = command("doctor", env=bare)
    assert doctor.returncode == 1 and "sudo apt-get install bubblewrap" in doctor.stdout
    refused = command("tasks", "validate", "asyncode", "cachetools", env=bare)
    assert refused.returncode == 3 and "No sandbox works" in refused.stderr


def test_ubuntus_restriction_is_recognised(tmp_path, monkeypatch):
    (tmp_path / "switch").write_text("1\n")
    ubuntu = bubblewrap._SWITCHES["/proc/sys/kernel/apparmor_restrict_unprivileged_userns"]
    monkeypatch.setattr(bubblewrap, "_SWITCHES", {str(tmp_path / "switch"): ubuntu})
    monkeypatch.setattr(bubblewrap, "_command", lambda: ("false",))
    with pytest.raises(InfrastructureError, match="apparmor_parser"):
        bubblewrap.Bubblewrap().check()


def test_commands_do_not_inherit_the_signals_that_the_host_ignores(sandbox_name):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with Sandbox(sandbox.backend(sandbox_name)) as box:
            assert box.run("kill -HUP $$; echo survived").output == ""
    finally:
        signal.signal(signal.SIGHUP, before)
