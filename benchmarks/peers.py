"""Other coding environments, set up on the same task as ours."""

import contextlib
import logging
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from teamgym import cache, folders, sandbox
from teamgym.sandbox.bubblewrap import Bubblewrap
from teamgym.sources import environments
from teamgym.tasks.asyncode import AsynCodeTask

os.environ["MSWEA_SILENT_STARTUP"] = "1"


def docker(*arguments: str) -> str:
    done = subprocess.run(["docker", *arguments], capture_output=True, text=True, check=True)
    return done.stdout.strip()


@contextlib.contextmanager
def task_image(task: AsynCodeTask) -> Iterator[str]:
    """Our default image with the task's checkout and compiled dependencies built in."""
    backend = sandbox.backend("docker")
    base = backend.interpreter().identity
    container = docker("create", "--network=none", base, "true")
    with cache.Scratch() as scratch:
        folders.write_files(scratch.path, {**task.start, **task.origin.git_files})
        docker("cp", f"{scratch.path}/.", f"{container}:/workspace")
    installed = environments.install(backend, task.manifest.lock).source
    docker("cp", str(installed), f"{container}:{environments.TARGET}")
    image = docker("commit", container)
    docker("rm", container)
    try:
        yield image
    finally:
        docker("rmi", "--force", "--no-prune", image)


def mini_docker(image: str, task: AsynCodeTask, run_args: Sequence[str] = ()) -> Any:
    """mini-swe-agent's Docker environment. Give it to `remove` afterwards."""
    from minisweagent.environments.docker import DockerEnvironment

    logging.getLogger("minisweagent").setLevel(logging.WARNING)
    return DockerEnvironment(
        image=image,
        cwd="/workspace",
        env=dict(task.variables),
        run_args=["--rm", "--network=none", *run_args],
        timeout=600,
    )


def mini_bubblewrap(task: AsynCodeTask, mounts: Mapping[str, Path]) -> Any:
    """mini-swe-agent's bubblewrap environment, with the programs and dependencies that ours has."""
    from minisweagent.environments.extra.bubblewrap import BubblewrapEnvironment

    backend = Bubblewrap()
    installed = environments.install(backend, task.manifest.lock).source
    environment = BubblewrapEnvironment(env=dict(task.variables), timeout=600)
    workspace = environment.working_dir
    folders.write_files(workspace, {**task.start, **task.origin.git_files})
    arguments = ["--unshare-user-try", "--new-session", "--ro-bind", backend.root(()), "/"]
    arguments += ["--tmpfs", "/tmp", "--tmpfs", "/opt", "--proc", "/proc", "--dev", "/dev"]
    for target, source in {environments.TARGET: installed, **mounts}.items():
        arguments += ["--ro-bind", source, target]
    environment.config.wrapper_args = list(map(str, arguments))
    environment.config.env["PYTHONPATH"] = environment.config.env["PYTHONPATH"].replace(
        "/workspace", str(workspace)
    )
    return environment


def remove(*containers: Any) -> None:
    """Its own clean-up runs in the background, where it would slow the next measurement."""
    docker("rm", "--force", *(each.container_id for each in containers))
    for each in containers:
        each.container_id = None


def run(environment: Any, command: str) -> str:
    result = environment.execute({"command": command})
    assert result["returncode"] == 0, result
    return str(result["output"])
