"""Sandboxes that need no privilege: Landlock and seccomp isolate them, and PRoot lays out paths.

PRoot only makes `/workspace` and the rest appear where commands expect them. It is not trusted to
hide anything: a path that gets past it meets the kernel's rules.
"""

import dataclasses
import marshal
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from teamgym import cache
from teamgym.errors import InfrastructureError, NotInstalledError
from teamgym.sandbox import allowlist, descriptors
from teamgym.sandbox.process import Process
from teamgym.sandbox.spec import Interpreter, Spec, Toolset

_HERE = Path(__file__).parent
_BOOT = (
    "import sys; sys.path.append(sys.argv[1]); from launcher.main import main; main(sys.argv[2])"
)
_DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"]
_LINKS = {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}
"""The links in /dev, and where each leads under /proc/self/fd."""


class Landlock:
    """A `Backend` whose sandboxes share the host's process ids, and so can hold no `Service`."""

    name = "landlock"
    counts_processes_per_sandbox = False

    def check(self) -> str:
        """Check the kernel and PRoot, and run a trial command. See `Backend.check`."""
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            raise NotInstalledError('It runs on x86-64 Linux only. Use sandbox="docker".')
        from teamgym.sandbox.landlock.launcher import files

        if files.version() < files.LEAST_VERSION:
            raise NotInstalledError(
                f"It needs Linux 6.2 or later (this is {platform.release()}), with `landlock` in "
                "the kernel's `lsm=` list, and a container runtime that allows Landlock's calls."
            )
        if not os.path.exists(f"/proc/self/task/{os.getpid()}/children"):
            raise NotInstalledError("It needs a kernel that was built with CONFIG_PROC_CHILDREN.")
        trial = self.launch(Spec(), ["echo", "started"])
        try:
            started = trial.receive(300)
        finally:
            stderr = trial.close()
        if not started:
            raise NotInstalledError(
                f"A trial sandbox failed: {stderr or 'it gave no reason'}\nIt needs "
                "seccomp's notifications, and a cache on a disk that is not mounted `noexec`."
            )
        return "limits by a watchdog"

    def interpreter(self, toolsets: Sequence[Toolset] = ()) -> Interpreter:
        """This process's own Python, which sandboxes get a copy of."""
        found = allowlist.interpreter(tuple(toolsets))
        # Code that opens a socket fails only here, so verdicts are not shared with bubblewrap.
        return dataclasses.replace(found, identity=cache.digest(found.identity, self.name))

    def root(self, toolsets: Sequence[Toolset]) -> Path:
        """The cache entry that is a sandbox's root folder."""
        return allowlist.root(tuple(toolsets))

    def launch(self, spec: Spec, command: Sequence[str]) -> Process:
        """Start `command` under the launcher. See `Backend.launch`."""
        proot = _proot()
        root, scratch = self.root(spec.toolsets), cache.Scratch()
        try:
            settings = scratch.path / "settings"
            settings.write_bytes(marshal.dumps(_settings(proot, root, scratch.path, spec, command)))
            launcher = [sys.executable, "-I", "-S", "-c", _BOOT, str(_HERE), str(settings)]
            return Process(launcher, scratch.close)
        except OSError as error:
            raise InfrastructureError(
                f"Cannot start a Landlock sandbox: {error}.{descriptors.advice(error)}"
            ) from error


def _proot() -> str:
    if program := shutil.which("proot"):
        return os.path.abspath(program)
    raise NotInstalledError("PRoot is missing. On Debian or Ubuntu: sudo apt-get install proot")


def _loader(proot: str) -> Path:
    """The small program through which PRoot starts every other.

    PRoot would unpack it into the host's /tmp at each start, where a sandbox may not write. So it
    is run once outside a sandbox, on a command that copies what it unpacked.
    """

    def build(folder: Path) -> None:
        copy = 'cat /tmp/prooted-$PPID-* > "$0" && chmod 755 "$0"'
        command = [proot, "/bin/sh", "-c", copy, str(folder / "loader")]
        variables = {"PATH": os.defpath, "PROOT_NO_SECCOMP": "1"}
        done = subprocess.run(command, env=variables, cwd="/", capture_output=True, check=False)
        if done.returncode:
            raise NotInstalledError(
                f"PRoot does not run: {done.stderr.decode(errors='replace').strip()}\n"
                "It needs ptrace, and a /tmp that is not mounted `noexec`."
            )

    status = os.stat(proot)
    return cache.entry("proot", cache.digest(status.st_size, status.st_mtime_ns), build) / "loader"


def _settings(
    proot: str, root: Path, scratch: Path, spec: Spec, command: Sequence[str]
) -> dict[str, object]:
    """What the launcher takes. It makes the folders under `scratch` that these name."""
    dev, opt = scratch / "dev", scratch / "opt"
    (dev / "shm").mkdir(parents=True)
    opt.mkdir()
    # PRoot needs something at each place that it binds, and may not write to make it.
    for mount in spec.mounts:
        if mount.target.startswith("/opt/"):
            (scratch / mount.target[1:]).mkdir(parents=True, exist_ok=True)
    for name, ending in _LINKS.items():
        (dev / name).symlink_to(f"/proc/self/fd{ending}")
    for device in _DEVICES:
        (dev / os.path.basename(device)).touch()
    in_place = [each for tools in spec.toolsets for each in tools.folders if os.path.exists(each)]
    sources = {"/dev": str(dev), "/opt": str(opt), **{each: each for each in in_place}}
    sources |= {mount.target: os.path.realpath(mount.source) for mount in spec.mounts}
    if awkward := [source for source in sources.values() if ":" in source]:
        raise InfrastructureError(f"PRoot cannot mount {awkward[0]}, whose path holds a colon.")
    bindings = [*(f"{source}:{target}" for target, source in sources.items()), "/proc", *_DEVICES]
    return {
        "command": [
            *(proot, "-r", str(root), "-w", "/"),
            *(part for binding in bindings for part in ("-b", binding)),
            *command,
        ],
        "readable": [str(root), *sources.values()],
        "writable": [sources[mount.target] for mount in spec.mounts if mount.writable],
        "devices": _DEVICES,
        "loader": str(_loader(proot)),
    }
