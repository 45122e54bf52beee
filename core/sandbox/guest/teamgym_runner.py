"""The process that stays alive in a sandbox, as PID 1, and does what its owner asks.

Its owner is the host process, whose end of the protocol is `sandbox/client.py`. Requests are
marshalled. Replies are plain lists of byte strings, which are safe to decode whatever the sandbox
has done. PID 1 gets only the signals that it handles, and it ends every other process after each
command. It exits as soon as its owner's pipe closes, and the kernel then ends the whole sandbox.
Under the Landlock backend it is not PID 1, and a supervisor outside does these things in the
kernel's place.
"""

import _signal as signal  # type: ignore[import-not-found]
import errno
import marshal
import os
import select
import stat
import struct
import sys
import time

import teamgym_confine as confine  # type: ignore[import-not-found]
from teamgym_tracking import Capture, Timer  # type: ignore[import-not-found]

WRITABLE = ["/workspace", "/tmp", "/home/agent", "/dev/shm"]
REPORT = 3
_LONGEST_ARGUMENT = 100_000  # Linux refuses an argument of 128 KiB.
_WATCH_SECONDS, _DISK_SECONDS = 0.03, 0.25
_SHORT_REPORT, _NAP_SECONDS = 4096, 0.005
_DISK_FULL = "full"
_DEVICE_FOLDERS = ("/dev", "/dev/mqueue")
_RESET_SIGNALS = (signal.SIGPIPE, signal.SIGXFSZ)


class Runner:
    """Serves requests, each of which names one of `run`, `call`, `read` and `write`."""

    def __init__(self) -> None:
        # Opened first, so that it takes descriptor 3. Children replace that with their report.
        self.null = os.open(os.devnull, os.O_RDWR)
        self.requests, self.replies = os.dup(0), os.dup(1)
        os.dup2(self.null, 0)
        os.dup2(2, 1)
        self.child_ended, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.siginterrupt(signal.SIGCHLD, False)
        # PID 1 gets only the signals that it handles. And if the owner ignores these, as under
        # `nohup`, commands must not inherit that.
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
            signal.signal(number, signal.SIG_DFL)
        self.limits: dict[str, int] = {}
        self.environment: dict[str, str] = {}
        self.on_signal, self.is_warm = "", False
        self.disk = (0, 0)
        self.disk_due = _DISK_SECONDS

    def serve(self) -> None:
        """Take the configuration, and then answer requests until the owner goes."""
        self.configure(**self.receive()[1])
        folders = [path for path in _DEVICE_FOLDERS if os.path.exists(path)]
        devices = _last_changes(folders)
        self.send([])
        os.dup2(self.null, 1)
        os.dup2(self.null, 2)
        while True:
            operation, arguments = self.receive()
            self.send([])  # Tells the owner that a death from here on may have had effects.
            reply = getattr(self, operation)(**arguments)
            # Docker's /dev can't be made read-only. If it changed, only a restart cleans it.
            if _last_changes(folders) != devices:
                self.send([b"restart", *reply])
            else:
                self.send([b"warm" if self.is_warm else b"", *reply])

    def configure(
        self,
        limits: dict[str, int],
        environment: dict[str, str],
        path: list[str],
        preload: list[str],
        preparation: tuple[str, bytes] | None,
        on_signal: str | None,
    ) -> None:
        """Apply the limits, and import the modules that `call` will use."""
        if not confine.is_isolated():
            raise SystemExit("The runner must be PID 1 of a process namespace of its own.")
        self.limits, self.environment = limits, environment
        confine.confine(limits["file"], limits["hard_processes"])
        os.umask(0o022)
        sys.path += path
        for module in preload:
            __import__(module)
        if preparation:
            _call(*preparation)
        if on_signal and not confine.RULESET:
            self.on_signal, environment["TEAMGYM_FORKS"] = on_signal, "1"
            signal.signal(signal.SIGUSR1, lambda *_: None)  # The wakeup descriptor tells of it.
            signal.siginterrupt(signal.SIGUSR1, False)
        os.chdir(WRITABLE[0])

    def run(
        self, command: bytes, stdin: bytes, timeout: float, report: int, cpu: float
    ) -> list[bytes]:
        """Run a shell command. See `Sandbox.run`."""
        files = {0: _in_memory(stdin) if stdin else os.dup(self.null)}
        if len(command) > _LONGEST_ARGUMENT:
            files[200] = _in_memory(command)
            command = b'eval "exec 200<&-; $(cat <&200)"'
        output, files[1] = os.pipe()
        streams = {output: Capture(self.limits["output"])}
        if report:
            reports, files[REPORT] = os.pipe()
            streams[reports] = Capture(report)
        child = _spawn([b"bash", b"-c", command], self.environment, files)
        for descriptor in files.values():
            os.close(descriptor)
        timer = Timer(timeout, timeout, cpu, cpu, self.limits["most_stretch"])
        return self.supervise(child, streams, timer)

    def call(
        self,
        function: str,
        argument: bytes,
        timeout: float,
        silence: float,
        report: int,
        cpu: float,
        cpu_silence: float,
    ) -> list[bytes]:
        """Call a function in a fork of this process. See `Sandbox.call`."""
        output, output_end = os.pipe()
        reports, report_end = os.pipe()
        child = os.fork()
        if child == 0:
            self.run_in_child(function, argument, output_end, report_end)
        os.close(output_end)
        os.close(report_end)
        streams = {output: Capture(self.limits["output"]), reports: Capture(report)}
        timer = Timer(timeout, silence, cpu, cpu_silence, self.limits["most_stretch"])
        return self.supervise(child, streams, timer)

    def run_in_child(self, function: str, argument: bytes, output: int, report: int) -> None:
        """The fork's side of `call`. It never returns."""
        code = 1
        try:
            for source, target in ((output, 1), (output, 2), (report, REPORT)):
                os.dup2(source, target, inheritable=target != REPORT)
            self.leave_runner(first_to_close=REPORT + 1)
            _call(function, argument)
            code = 0
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            try:
                sys.stdout.flush()
                sys.stderr.flush()
            finally:
                os._exit(code)

    def fork_on_signal(self) -> None:
        """Call the function of `on_signal` in a fork, which ends with the command that asked.

        Nothing is read from the command here, so it can't get anything of its own into the runner.
        """
        module, _, name = self.on_signal.partition(":")
        try:
            self.is_warm = True
            function = getattr(__import__(module), name)
            child = os.fork()
        except Exception:
            return  # The command will find that no fork comes.
        if child == 0:
            self.leave_runner(first_to_close=REPORT)
            function()
            os._exit(0)

    def leave_runner(self, first_to_close: int) -> None:
        """Make this fork of the runner an ordinary process, with a command's rights."""
        os.setsid()
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGUSR1, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if confine.RULESET:
            confine.become_command()  # This needs the rules' descriptor.
        os.closerange(first_to_close, 256)
        if not confine.RULESET:
            confine.become_command()  # Commands can now open its descriptors, so those go first.
        os.environ.update(self.environment)

    def supervise(self, child: int, streams: dict[int, Capture], timer: Timer) -> list[bytes]:
        """Collect a child's streams until it ends or passes a limit, then end all it started."""
        poll = select.poll()
        for descriptor in (*streams, self.child_ended, self.requests):
            poll.register(descriptor, select.POLLIN)
        output = next(iter(streams))
        watched = time.monotonic()
        status, stopped, exhausted = None, "", set()
        while status is None and not stopped:
            for descriptor, _ in poll.poll(_WATCH_SECONDS * 1000):
                if descriptor == self.requests:
                    os._exit(0)  # The owner sends nothing mid-request, so it has gone.
                data = os.read(descriptor, 1 << 16)
                if descriptor == self.child_ended:
                    status = _reap(child, os.WNOHANG)
                    if self.on_signal and status is None and signal.SIGUSR1 in data:
                        self.fork_on_signal()
                elif not data:
                    poll.unregister(descriptor)
                    exhausted.add(descriptor)
                else:
                    streams[descriptor].add(data)
                    if descriptor != output:
                        timer.note_report()
                        # Let short reports pile up: waking us for each one slows their writer.
                        if len(data) < _SHORT_REPORT:
                            select.select([self.child_ended], [], [], _NAP_SECONDS)
            now = time.monotonic()
            if status is not None or now - watched >= _WATCH_SECONDS:
                stopped = self.watch_disk(now - watched)
                if status is None and not stopped:
                    stopped = "time" if timer.expired() else self.watch_processes()
                watched = now
        try:  # noqa: SIM105 (importing contextlib would slow every start)
            os.kill(-1, signal.SIGKILL)
        except ProcessLookupError:
            pass
        _reap(child, 0)
        if stopped in ("disk", "files"):  # What it wrote before it died is not the next one's.
            self.disk = confine.disk_usage(WRITABLE)
        reply = [stopped.encode(), b"" if status is None else b"%d" % status]
        reply.append(b"%f" % timer.cpu_used())
        for descriptor, capture in streams.items():
            if descriptor not in exhausted:
                # Never wait here: the pipe's other end may live on, as a message in a Unix socket.
                os.set_blocking(descriptor, False)
                with open(descriptor, "rb", buffering=0, closefd=False) as rest:
                    capture.add(rest.readall() or b"")
            os.close(descriptor)
            reply += capture.fields()
        return reply

    def watch_processes(self) -> str:
        """The name of the limit that the command's processes have passed, if any."""
        memory, threads = confine.process_usage()
        if threads > self.limits["processes"]:
            return "processes"
        return "memory" if memory > self.limits["memory"] else ""

    def watch_disk(self, elapsed: float) -> str:
        """The name of the limit that the files have passed, or `full` if the host's disk is.

        The files are measured only after each so much command time, to keep quick commands quick.
        """
        if confine.lacks_room(
            WRITABLE[1], self.limits["reserve_bytes"], self.limits["reserve_files"]
        ):
            return _DISK_FULL
        self.disk_due -= elapsed
        if self.disk_due > 0:
            return ""
        started = time.monotonic()
        before, self.disk = self.disk, confine.disk_usage(WRITABLE)
        self.disk_due = max(_DISK_SECONDS, 20 * (time.monotonic() - started))
        # Only growth is stopped, so that a command can always clean up.
        if self.disk[0] > max(before[0], self.limits["disk"]):
            return "disk"
        return "files" if self.disk[1] > max(before[1], self.limits["files"]) else ""

    def read(self, path: bytes, limit: int) -> list[bytes]:
        """Reply with an error's text, or with an empty field and the file's bytes."""
        try:
            with open(_resolve(path), "rb") as file:
                data = file.read(limit + 1)
        except OSError as error:
            return [str(error.strerror).encode()]
        return [b"", data] if len(data) <= limit else [b"Larger than %d bytes" % limit]

    def write(self, path: bytes, data: bytes) -> list[bytes]:
        """Reply with an error's text, or with an empty field."""
        if len(data) > self.limits["file"]:
            return [b"Larger than the limit of %d bytes for a file" % self.limits["file"]]
        try:
            target = _resolve(path)
            os.makedirs(os.path.dirname(target), exist_ok=True)
            with open(target, "wb") as file:
                file.write(data)
        except FileExistsError:
            return [b"Not a directory"]
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                return [_DISK_FULL.encode()]
            return [str(error.strerror).encode()]
        return [b""]

    def receive(self) -> tuple[str, dict]:  # type: ignore[type-arg]
        """The next request's operation and arguments."""
        (size,) = struct.unpack("!Q", self.read_exactly(8))
        return marshal.loads(self.read_exactly(size))  # type: ignore[no-any-return]

    def read_exactly(self, size: int) -> bytearray:
        """Read from the owner, and exit if it has gone."""
        data = bytearray()
        while len(data) < size:
            chunk = os.read(self.requests, min(size - len(data), 1 << 20))
            if not chunk:
                os._exit(0)
            data += chunk
        return data

    def send(self, fields: list[bytes]) -> None:
        """Send one reply."""
        header = struct.pack(f"!{len(fields) + 1}I", len(fields), *map(len, fields))
        view = memoryview(b"".join([header, *fields]))
        while view:
            view = view[os.write(self.replies, view) :]


def _spawn(arguments: list[bytes], environment: dict[str, str], files: dict[int, int]) -> int:
    """Start bash with `files` as its descriptors, where standard error follows standard output."""
    copies = [*((source, target) for target, source in files.items()), (1, 2)]
    if not confine.RULESET:
        return os.posix_spawn(
            "/bin/bash",
            arguments,
            environment,
            file_actions=[(os.POSIX_SPAWN_DUP2, *copy) for copy in copies],
            setpgroup=0,  # Portable builds of Python, such as conda's, lack `setsid=`.
            setsigdef=_RESET_SIGNALS,
        )
    child = os.fork()  # Slower, but only a fork can put itself under Landlock's rules.
    if child == 0:
        try:
            os.setsid()
            confine.become_command()
            for number in _RESET_SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            for source, target in copies:
                os.dup2(source, target)
            os.execve("/bin/bash", arguments, environment)
        finally:
            os._exit(126)
    return child


def _call(function: str, argument: bytes) -> None:
    module, _, name = function.partition(":")
    getattr(__import__(module), name)(argument)


def _reap(child: int, flags: int) -> int | None:
    """Collect ended processes, and return `child`'s exit code as a shell would give it."""
    code = None
    try:
        while (ended := os.waitpid(-1, flags))[0]:
            if ended[0] == child:
                code = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        pass
    return 128 - code if code is not None and code < 0 else code


def _resolve(path: bytes) -> bytes:
    """The runner opens only plain files outside /proc: a link there could reach its own memory."""
    try:
        target = os.path.realpath(os.path.expanduser(path) if path[:2] == b"~/" else path)
    except RecursionError:
        raise OSError(0, "Too many levels of symbolic links") from None
    mode = os.stat(target).st_mode if os.path.exists(target) else stat.S_IFREG
    if target.startswith(b"/proc/") or not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise OSError(0, "Not a regular file")
    if target.count(b"/") > 200:
        raise OSError(0, "More than 200 folders deep")
    return target


def _in_memory(data: bytes) -> int:
    """A descriptor from which `data` can be read."""
    descriptor: int = confine.memory_file()
    with open(descriptor, "wb", closefd=False) as file:
        file.write(data)
        file.seek(0)
    return descriptor


def _last_changes(folders: list[str]) -> list[int]:
    """When each of these folders last changed."""
    return [os.stat(path).st_ctime_ns for path in folders]
