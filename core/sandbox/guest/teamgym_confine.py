"""What the runner does to itself before it runs anything, and how it measures a command."""

import ctypes
import errno
import os
import resource
import struct

_SET_DUMPABLE, _SET_SECCOMP, _SET_NO_NEW_PRIVS = 4, 22, 38
_SET_CHILD_SUBREAPER, _LANDLOCK_RESTRICT_SELF = 36, 446
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CLOSE_ON_EXEC = 1
_CPU_TIMES, _NICENESS, _POLICY = slice(11, 15), 16, 38  # Places in what `_status` returns.
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000

# Per machine: the audit architecture, prlimit64, and the calls that make kernel objects which
# outlive every process (shmget, semget, msgget, mq_open, add_key, request_key, keyctl).
_SYSCALLS = {
    "x86_64": (0xC000003E, 302, (29, 64, 68, 240, 248, 249, 250)),
    "aarch64": (0xC00000B7, 261, (194, 190, 186, 180, 217, 218, 219)),
}
_libc = ctypes.CDLL(None)

RULESET = int(os.environ.pop("TEAMGYM_RULESET", 0))
"""Under the Landlock backend, a descriptor of the rules for commands. Under any other, 0."""


def is_isolated() -> bool:
    """Whether `kill(-1)` from this process would reach the sandbox's processes and no others."""
    if not RULESET:
        return os.getpid() == 1
    try:
        os.kill(os.getppid(), 0)
    except PermissionError:  # The parent is the same user's, so only the supervisor refuses this.
        return True
    return False


def become_command() -> None:
    """Make a fork of the runner an ordinary process, which has no more rights than a command."""
    _prctl(_SET_DUMPABLE, 1)
    if RULESET:
        if _libc.syscall(*map(ctypes.c_long, (_LANDLOCK_RESTRICT_SELF, RULESET, 0))):
            raise OSError("Landlock refused the rules for commands.")
        return
    # It is to be the first to go when memory runs out.
    if os.access("/proc/self/oom_score_adj", os.W_OK):
        with open("/proc/self/oom_score_adj", "wb", buffering=0) as score:
            score.write(b"1000")


def confine(file_bytes: int, processes: int) -> None:
    """Apply the limits that every command inherits. `processes` is 0 where it can't be used."""
    if RULESET:  # The commands' rules keep them out of the runner, and PRoot must be let in.
        os.set_inheritable(RULESET, False)
        _prctl(_SET_CHILD_SUBREAPER, 1)
    else:
        _prctl(_SET_DUMPABLE, 0)  # Nothing can now trace the runner, or open its memory or pipes.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
    descriptors = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 8192)
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    if processes:
        ceiling = resource.getrlimit(resource.RLIMIT_NPROC)[1]
        processes = processes if ceiling < 0 else min(processes, ceiling)
        resource.setrlimit(resource.RLIMIT_NPROC, (processes, processes))
    if os.uname().machine in _SYSCALLS:
        _filter_syscalls(*_SYSCALLS[os.uname().machine])


def _filter_syscalls(architecture: int, prlimit: int, lasting: tuple[int, ...]) -> None:
    """Keep all state in files, and keep commands from lowering the runner's own limits."""
    missing = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    # A BPF instruction is (operation, lines to skip if true, lines to skip if false, value). The
    # call's number is at offset 0, its architecture at 4, and its first argument at 16.
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), missing, (_LOAD, 0, 0, 0)]
    program += [(_IF_AT_LEAST, 0, 1, 0x40000000), missing]  # The x32 aliases of every call.
    for number in lasting:
        program += [(_IF_EQUAL, 0, 1, number), missing]
    # prlimit is refused if its first argument is 1, the runner's id.
    program += [(_IF_EQUAL, 0, 3, prlimit), (_LOAD, 0, 0, 16), (_IF_EQUAL, 0, 1, 1)]
    program += [(_RETURN, 0, 0, _FAIL | errno.EPERM), (_RETURN, 0, 0, _ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    _prctl(_SET_NO_NEW_PRIVS, 1)
    _prctl(_SET_SECCOMP, 2, ctypes.addressof(header))  # Fails under emulators, which is tolerated.


def _prctl(option: int, first: int, second: int = 0) -> None:
    _libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0)))


def memory_file() -> int:
    """A file in memory. Portable builds of Python, such as conda's, lack `os.memfd_create`."""
    descriptor: int = _libc.memfd_create(b"input", _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError("memfd_create failed")
    return descriptor


def process_ids() -> list[str]:
    """Every process in the sandbox but the runner."""
    if not RULESET:
        return [name for name in os.listdir("/proc") if name.isdigit() and name != "1"]
    family = [str(os.getpid())]
    for name in family:  # The list grows as it is read.
        try:
            for thread in os.listdir(f"/proc/{name}/task"):
                with open(f"/proc/{name}/task/{thread}/children", "rb", buffering=0) as children:
                    family += children.read().decode().split()
        except OSError:
            continue  # It ended while we looked.
    return family[1:]


def process_usage() -> tuple[int, int]:
    """The private memory in bytes and the threads of every process but the runner."""
    memory = threads = 0
    for name in process_ids():
        try:
            with open(f"/proc/{name}/statm", "rb", buffering=0) as statm:
                _, resident, shared, *_ = statm.read(256).split()
            threads += max(1, os.stat(f"/proc/{name}/task").st_nlink - 2)
            memory += (int(resident) - int(shared)) * resource.getpagesize()
        except (OSError, ValueError):
            continue  # It ended while we looked.
    return memory, threads


def cpu_of_ended() -> float:
    """The CPU seconds of all the processes that the runner has collected."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_of_running() -> float:
    """The CPU seconds of every process but the runner, and of the children that they collected."""
    ticks = 0
    for name in process_ids():
        try:
            ticks += sum(map(int, _status(f"/proc/{name}")[_CPU_TIMES]))
        except (OSError, ValueError):
            continue  # It ended while we looked.
    return ticks / os.sysconf("SC_CLK_TCK")


def waits_for_cpu() -> dict[str, float]:
    """By thread, the seconds that it has been ready to run while others had the CPUs.

    A thread that has lowered its own priority is left out, since it chose to wait.
    """
    waits = {}
    for name in process_ids():
        try:
            own = _status(f"/proc/{os.getpid()}")
            for thread in os.listdir(f"/proc/{name}/task"):
                folder = f"/proc/{name}/task/{thread}"
                status = _status(folder)
                if (status[_NICENESS], status[_POLICY]) == (own[_NICENESS], own[_POLICY]):
                    with open(f"{folder}/schedstat", "rb", buffering=0) as counts:
                        waits[thread] = int(counts.read(128).split()[1]) / 1e9
        except (OSError, IndexError):
            continue  # It ended while we looked, or this kernel keeps no such count.
    return waits


def _status(folder: str) -> list[bytes]:
    """The fields of a process's or a thread's `stat` that follow its name."""
    with open(f"{folder}/stat", "rb", buffering=0) as status:
        return status.read(1024).rpartition(b")")[2].split()


def lacks_room(folder: str, size: int, files: int) -> bool:
    """Whether the disk that holds `folder` has room for fewer bytes or files than these."""
    room = os.statvfs(folder)
    few_files = room.f_files > 0 and room.f_favail < files
    return few_files or room.f_bavail * room.f_frsize < size


def disk_usage(folders: list[str]) -> tuple[int, int]:
    """The bytes and the entries under `folders`."""
    size = count = 0
    pending = list(folders)
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    count += 1
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    else:
                        size += entry.stat(follow_symlinks=False).st_size
        except OSError:
            continue
    return size, count
