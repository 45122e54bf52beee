"""The Docker backend. Nothing of the host's Python runs in it, so it also serves macOS."""

import contextlib
import functools
import io
import logging
import os
import socket
import struct
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import docker
import docker.errors
from docker.types import LogConfig
from docker.types import Mount as DockerMount

from teamgym import cache
from teamgym.errors import InfrastructureError, NotInstalledError
from teamgym.sandbox import descriptors
from teamgym.sandbox.spec import START_ENVIRONMENT, Interpreter, Spec, Toolset, uv_platform

_log = logging.getLogger(__name__)

OWNER_LABEL = "teamgym.owner"
BASE_IMAGE = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim-bookworm"
_PACKAGES = ("git", "patch", "procps")

# pip and ensurepip go, since they vendor libraries that are tasks' answers.
_DOCKERFILE = """\
FROM {base}
RUN if ! dpkg -s {packages} >/dev/null 2>&1; then apt-get update \\
      && apt-get install -y --no-install-recommends {packages} && rm -rf /var/lib/apt/lists/*; fi \\
 && stdlib=$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))') \\
 && rm -rf $stdlib/site-packages/* $stdlib/ensurepip $stdlib/lib2to3 $stdlib/test \\
      /usr/lib/python3/dist-packages/* /usr/local/bin/pip* \\
 && python3 -m compileall -qq $stdlib \\
 && (command -v python || ln -s $(command -v python3) /usr/local/bin/python)
"""
_PROBE = """
import platform, shutil, sys
missing = [name for name in sys.argv[1:] if not shutil.which(name)]
print(platform.python_version(), platform.machine(), platform.libc_ver()[1] or "none", *missing)
"""


class Docker:
    """A `Backend` that gives each sandbox a container.

    Args:
        image: An image to use as it is. By default one is built on first use.
    """

    name = "docker"
    counts_processes_per_sandbox = False

    def __init__(self, image: str | None = None) -> None:
        self._image = image
        self._lock = threading.RLock()
        self._clients: dict[int, docker.DockerClient] = {}
        os.register_at_fork(after_in_child=self._renew_lock)
        self._images: dict[tuple[Toolset, ...], Interpreter] = {}

    @property
    def client(self) -> docker.DockerClient:
        """This process's connection to the engine."""
        with self._lock:
            if os.getpid() not in self._clients:  # A forked child can't share the connections.
                self._clients[os.getpid()] = docker.from_env(timeout=300)
            return self._clients[os.getpid()]

    def check(self) -> str:
        """Ask the engine for its version. See `Backend.check`."""
        with _failing("No Docker engine answers. Start one, or set DOCKER_HOST"):
            caps = "cgroups" if self._engine.get("MemoryLimit") else "rlimits"
            return f"engine {self.client.version()['Version']}, limits by {caps} and a watchdog"

    def interpreter(self, toolsets: Sequence[Toolset] = ()) -> Interpreter:
        """The image's Python. The image is built or pulled first if need be.

        Raises:
            InfrastructureError: That failed, or the image lacks a program that is needed.
        """
        key = tuple(toolsets)
        with self._lock, _failing("Cannot prepare the Docker image"):
            if key not in self._images:
                self._images[key] = self._probe(self._image or self._default_image(key), key)
            return self._images[key]

    def launch(self, spec: Spec, command: Sequence[str]) -> "Container":
        """Start `command` in a new container. See `Backend.launch`."""
        image = self.interpreter(spec.toolsets).identity
        with _failing("Cannot start a Docker sandbox"):
            return self._start(image, spec, command)

    def reclaim(self) -> int:
        """Remove the containers of this cache's dead processes, and count them."""
        with _failing("Cannot list Docker containers"):
            listed = self.client.api.containers(all=True, filters={"label": OWNER_LABEL})
        owners = {item["Id"]: Path(item["Labels"][OWNER_LABEL]) for item in listed}
        dead = [
            container
            for container, owner in owners.items()
            if owner.is_relative_to(cache.root()) and not cache.is_held(owner)
        ]
        for container in dead:
            _remove(self.client.api, container)
        return len(dead)

    def _renew_lock(self) -> None:
        self._lock = threading.RLock()  # Another thread may have held it at the fork.

    @functools.cached_property
    def _engine(self) -> dict[str, Any]:
        """What the engine says of itself."""
        return dict(self.client.info())

    def _start(self, image: str, spec: Spec, command: Sequence[str]) -> "Container":
        api, limits = self.client.api, spec.limits
        # A rootless engine has these caps only if it was given a cgroup, and may refuse them.
        memory = limits.hard_memory if self._engine.get("MemoryLimit") else None
        host = api.create_host_config(
            auto_remove=True,
            cap_drop=["ALL"],
            ipc_mode="none",
            log_config=LogConfig(type="none"),
            mem_limit=memory,
            memswap_limit=memory,
            mounts=[
                DockerMount(mount.target, str(mount.source), "bind", not mount.writable)
                for mount in spec.mounts
            ],
            network_mode="none",
            pids_limit=limits.hard_processes if self._engine.get("PidsLimit") else None,
            read_only=True,
            security_opt=["no-new-privileges"],
        )
        variables = [f"{name}={value}" for name, value in START_ENVIRONMENT.items()]
        # Attached with an open stdin, Docker closes it when the owner's connection drops.
        container = api.create_container(
            image,
            entrypoint=["/usr/bin/env", "-i", *variables, *command],
            host_config=host,
            hostname="sandbox",
            labels={OWNER_LABEL: str(cache.owner_folder())},
            stdin_open=True,
            use_config_proxy=False,
            user=self._user(),
            working_dir="/",
        )["Id"]
        try:
            return Container(api, container)
        except BaseException:
            _remove(api, container)
            raise

    def _user(self) -> str:
        """This process's user as a container names it. A rootless engine calls that user root."""
        if "name=rootless" in (self._engine.get("SecurityOptions") or ()):
            return "0:0"
        return f"{os.getuid()}:{os.getgid()}"

    def _default_image(self, toolsets: tuple[Toolset, ...]) -> str:
        packages = sorted({*_PACKAGES, *(name for tools in toolsets for name in tools.packages)})
        base = os.environ.get("TEAMGYM_BASE_IMAGE") or BASE_IMAGE
        dockerfile = _DOCKERFILE.format(base=base, packages=" ".join(packages))
        tag = f"teamgym:{cache.digest(dockerfile)[:16]}"
        try:
            self.client.images.get(tag)
        except docker.errors.ImageNotFound:
            _log.info("Building the Docker image %s from %s", tag, base)
            self.client.images.build(fileobj=io.BytesIO(dockerfile.encode()), tag=tag, forcerm=True)
        return tag

    def _probe(self, name: str, toolsets: tuple[Toolset, ...]) -> Interpreter:
        """Find out an image's Python, and check that it has the programs that are needed."""
        try:
            image = str(self.client.images.get(name).id)
        except docker.errors.ImageNotFound:
            image = str(self.client.images.pull(name).id)
        programs = ["bash", "git", *(Path(p).name for tools in toolsets for p in tools.programs)]

        def ask(folder: Path) -> None:
            # Read from its streams, since the engine's log driver may keep nothing.
            probe = self._start(image, Spec(), ["python3", "-c", _PROBE, *programs])
            try:
                answer = b"".join(iter(lambda: probe.receive(300), b""))
            finally:
                stderr = probe.close()
            if not answer:
                raise NotInstalledError(f"python3 does not run in the image {name}: {stderr}")
            (folder / "answer").write_bytes(answer)

        answer = cache.entry("image", cache.digest(image, programs, _PROBE), ask) / "answer"
        version, machine, glibc, *missing = answer.read_text(encoding="utf-8").split()
        if tuple(map(int, version.split(".")[:2])) < (3, 11):
            missing.append(f"Python 3.11 or later (it has {version})")
        if glibc == "none":
            missing.append("glibc")
        if missing:
            raise NotInstalledError(f"The image {name} lacks {', '.join(missing)}.")
        return Interpreter(version, uv_platform(machine, glibc), image)


class Container:
    """A `Connection` to a container, whose streams Docker sends in frames on one socket."""

    def __init__(self, api: docker.APIClient, container: str) -> None:
        self._api, self._container = api, container
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        self._attachment: Any = api.attach_socket(container, params=streams)
        self._socket: socket.socket = getattr(self._attachment, "_sock", self._attachment)
        self._buffer = bytearray()
        self._errors = b""
        api.start(container)

    def send(self, data: bytes) -> None:
        """Write to its standard input."""
        self._socket.sendall(data)

    def receive(self, timeout: float | None) -> bytes:
        """Some of its standard output, or nothing once it has ended."""
        self._socket.settimeout(timeout)
        while True:
            if len(self._buffer) >= 8:
                stream, size = struct.unpack_from(">BxxxI", self._buffer)
                if len(self._buffer) >= 8 + size:
                    data = bytes(self._buffer[8 : 8 + size])
                    del self._buffer[: 8 + size]
                    if stream == 1 and data:
                        return data
                    self._errors = (self._errors + data)[-2000:]
                    continue
            chunk = self._socket.recv(1 << 16)
            if not chunk:
                return b""
            self._buffer += chunk

    def close(self) -> str:
        """Remove the container, and return the end of its stderr."""
        _remove(self._api, self._container)
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with contextlib.suppress(AttributeError):
            self._attachment._response.close()
        self._socket.close()
        return self._errors.decode(errors="replace").strip()


def _remove(api: docker.APIClient, container: str) -> None:
    with contextlib.suppress(docker.errors.DockerException, OSError):
        try:
            api.remove_container(container, force=True)
        except docker.errors.APIError:  # It is removing itself.
            api.wait(container, timeout=30, condition="removed")


@contextlib.contextmanager
def _failing(what: str) -> Iterator[None]:
    """Turn Docker's errors into an `InfrastructureError` that starts with `what`."""
    try:
        yield
    except (docker.errors.DockerException, OSError) as error:
        raise InfrastructureError(f"{what}: {error}{descriptors.advice(error)}") from error
