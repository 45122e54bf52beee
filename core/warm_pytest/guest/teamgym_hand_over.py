"""The new process's side: it hands its run to a fork of the runner, and then stands for that fork.

It sends its standard streams and a description of itself. The fork answers with one byte if it
takes the run. From then on this process sends the signals that it gets, and is sent the exit code.
Every pytest pays for this module's imports, so they are the quick, private forms.
"""

import _signal as signal
import _socket as socket
import marshal
import os
import sys

ADDRESS = b"\0teamgym-pytest"
"""Its first byte makes it an abstract socket, which only this sandbox's network can reach."""
MOST_BYTES = 1 << 16
_PATIENCE_SECONDS = 10
_INHERITED = (b"Umask", b"SigBlk", b"Cpus_allowed:")
_FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGABRT)


def circumstances() -> list[object]:
    """What a process has from its parent and its interpreter, and a fork would not take over."""
    with open("/proc/self/status", "rb") as status, open("/proc/self/limits", "rb") as limits:
        inherited = [line for line in status if line.startswith(_INHERITED)]
        inherited.append(limits.read())
    ignored = [number for number in range(1, 32) if signal.getsignal(number) == signal.SIG_IGN]
    return [inherited, ignored, os.nice(0), tuple(sys.flags), sys.prefix, sys.version]


def hand_over() -> None:
    """End with the exit code of the fork, or return if there is none that takes the run."""
    try:
        connection = _offer()
    except OSError:
        return
    if connection is None:
        return
    for number in _FORWARDED:
        signal.signal(number, lambda received, _: connection.send(bytes([received])))
    code = int(connection.recv(16) or -signal.SIGKILL)
    if code < 0:  # It was ended by a signal, which the shell must see.
        if -code in _FORWARDED:
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code if code >= 0 else 128 - code)


def _offer() -> socket.socket | None:
    """A connection to the fork that has taken the run."""
    # The listing itself has the fourth descriptor.
    has_only_streams = sorted(os.listdir("/proc/self/fd")) == ["0", "1", "2", "3"]
    if not (os.environ.get("TEAMGYM_FORKS") and has_only_streams) or any(map(os.isatty, range(3))):
        return None
    description = {
        "circumstances": circumstances(),
        "arguments": sys.orig_argv,
        "executable": sys.executable,
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "path": sys.path,
    }
    if len(message := marshal.dumps(description)) > MOST_BYTES:
        return None
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    try:
        listener.bind(ADDRESS)  # This fails while another pytest is being handed over.
        listener.listen(1)
        listener.settimeout(_PATIENCE_SECONDS)
        os.kill(1, signal.SIGUSR1)
        connection = socket.socket(fileno=listener._accept()[0])  # type: ignore[attr-defined]
    finally:
        listener.close()
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    connection.sendmsg([message], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, streams)])
    if connection.recv(1):
        return connection
    connection.close()
    return None
