"""The default backend: Linux namespaces through bubblewrap, with no daemon."""

import contextlib
import functools
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from teamgym.errors import InfrastructureError, NotInstalledError
from teamgym.sandbox import allowlist, cgroups, descriptors
from teamgym.sandbox.process import Process
from teamgym.sandbox.spec import Interpreter, Spec, Toolset

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL"),
    *("--hostname", "sandbox", "--as-pid-1"),
)
# A shell script that joins each cgroup named before `--`, and then becomes the command after it.
_JOIN_CGROUPS = 'while [ "$1" != -- ]; do echo 0 > "$1" || exit; shift; done; shift; exec "$@"'
# Kernel settings that can forbid user namespaces: the value that does, and the remedy.
_SWITCHES = {
    "/proc/sys/kernel/apparmor_restrict_unprivileged_userns": (
        "1",
        "Ubuntu restricts unprivileged user namespaces. Allow them for bubblewrap alone:\n"
        "  echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' "
        "| sudo tee /etc/apparmor.d/bwrap\n"
        "  sudo apparmor_parser -r /etc/apparmor.d/bwrap\n"
        "or for every program: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0",
    ),
    "/proc/sys/kernel/unprivileged_userns_clone": (
        "0",
        "User namespaces are off: sudo sysctl kernel.unprivileged_userns_clone=1",
    ),
    "/proc/sys/user/max_user_namespaces": (
        "0",
        "User namespaces are off: sudo sysctl user.max_user_namespaces=15000",
    ),
}


class Bubblewrap:
    """A `Backend` that gives each sandbox new namespaces, and copies of the host's programs."""

    name = "bubblewrap"

    def __init__(self) -> None:
        kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
        self.counts_processes_per_sandbox = kernel >= (5, 14)

    def check(self) -> str:
        """Make a trial sandbox, and say how limits are enforced. See `Backend.check`."""
        probe = [*_command(), "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "true"]
        result = subprocess.run(probe, capture_output=True, text=True, check=False)
        if result.returncode:
            raise NotInstalledError(
                f"bubblewrap cannot make a sandbox ({result.stderr.strip()}). {namespace_advice()}"
            )
        caps = "cgroups" if cgroups.parents() else "rlimits"
        return f"limits by {caps} and a watchdog"

    def interpreter(self, toolsets: Sequence[Toolset] = ()) -> Interpreter:
        """This process's own Python, which sandboxes get a copy of."""
        return allowlist.interpreter(tuple(toolsets))

    def root(self, toolsets: Sequence[Toolset]) -> Path:
        """The cache entry that is a sandbox's root folder."""
        return allowlist.root(tuple(toolsets))

    def launch(self, spec: Spec, command: Sequence[str]) -> Process:
        """Start `command` under `bwrap`. See `Backend.launch`."""
        arguments = [*_command(), "--ro-bind", str(self.root(spec.toolsets)), "/"]
        arguments += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/opt"]
        for toolset in spec.toolsets:
            for folder in filter(os.path.exists, toolset.folders):
                arguments += ["--ro-bind", folder, folder]
        for mount in spec.mounts:
            arguments += ["--bind" if mount.writable else "--ro-bind", str(mount.source)]
            arguments.append(mount.target)
        arguments += ["--remount-ro", "/dev", "--remount-ro", "/opt", "--chdir", "/", *command]
        groups: list[Path] = []
        try:
            groups = cgroups.create(spec.limits)
            if groups:
                join_files = [str(cgroups.join_file(group)) for group in groups]
                arguments = ["/bin/sh", "-c", _JOIN_CGROUPS, "sh", *join_files, "--", *arguments]
            return Process(arguments, functools.partial(cgroups.remove, groups))
        except OSError as error:
            cgroups.remove(groups)
            raise InfrastructureError(
                f"Cannot start a bubblewrap sandbox: {error}.{descriptors.advice(error)}"
            ) from error


def namespace_advice() -> str:
    """How to allow user namespaces on this machine."""
    for switch, (blocking, advice) in _SWITCHES.items():
        with contextlib.suppress(OSError):
            if Path(switch).read_text(encoding="utf-8").strip() == blocking:
                return advice
    return (
        "It needs user namespaces. Inside a Docker container, start that container with "
        "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
        "--security-opt systempaths=unconfined."
    )


@functools.cache
def _command() -> tuple[str, ...]:
    """`bwrap`, with the options that every sandbox gets."""
    if sys.platform != "linux":
        raise NotInstalledError('bubblewrap runs on Linux only. Use sandbox="docker".')
    program = shutil.which("bwrap")
    if program is None:
        raise NotInstalledError(
            "bubblewrap is missing. On Debian or Ubuntu: sudo apt-get install bubblewrap"
        )
    usage = subprocess.run([program, "--help"], capture_output=True, text=True, check=False).stdout
    if "--disable-userns" in usage:  # It came in bubblewrap 0.8.
        return (program, *_ISOLATION, "--disable-userns")
    return (program, *_ISOLATION)
