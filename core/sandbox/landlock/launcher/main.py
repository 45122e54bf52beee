"""Starts PRoot under Landlock and the filter, supervises it, and ends all that it started."""

import contextlib
import marshal
import os
import signal
import socket
import struct
import sys

from . import calls, files, kernel, processes
from .supervisor import Supervisor


def main(settings_file: str) -> None:
    """Run the sandbox that `Landlock.launch` has described in a file."""
    with open(settings_file, "rb") as file:
        settings = marshal.load(file)
    kernel.drop_privileges()
    kernel.adopt_orphans()
    ours, theirs = socket.socketpair()
    proot = os.fork()
    if proot == 0:
        _become_proot(theirs, **settings)
    theirs.close()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))
    try:
        if listeners := socket.recv_fds(ours, 1, 1)[1]:  # There is none if confining failed.
            Supervisor(listeners[0], proot, settings["writable"]).serve()
    finally:
        processes.kill_descendants(os.getpid(), proot)
        processes.send(proot, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()


def _become_proot(
    supervisor: socket.socket,
    command: list[str],
    readable: list[str],
    writable: list[str],
    devices: list[str],
    loader: str,
) -> None:
    """Confine this process, and run PRoot in its place. It never returns."""
    try:
        # Commands can't read /proc, which shows every other process's command line. PRoot and the
        # runner must, so the runner puts each command under the narrower rules itself.
        for_commands = files.ruleset([*readable, loader], [*writable, *devices])
        os.set_inheritable(for_commands, True)
        # The folders of libraries are for PRoot, which is the host's own program.
        libraries = filter(os.path.exists, ("/usr/lib", "/usr/lib64", "/lib", "/lib64"))
        wider = [*readable, loader, "/proc", command[0], *libraries]
        files.enforce(files.ruleset(wider, [*writable, *devices]))
        # Not `socket.send_fds`: from Python 3.14 it imports a module, and that is out of reach now.
        listener = struct.pack("i", calls.install())
        supervisor.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, listener)])
        variables = {
            "TEAMGYM_RULESET": str(for_commands),
            "PROOT_LOADER": loader,
            # PRoot's own filter would yield to ours, and leave the supervisor untranslated paths.
            "PROOT_NO_SECCOMP": "1",
        }
        os.execve(command[0], command, os.environ | variables)
    except BaseException as error:
        print(f"Cannot confine the sandbox: {error!r}", file=sys.stderr, flush=True)
    finally:
        os._exit(1)
