"""The seccomp filter: which system calls are refused, and which the supervisor decides.

It covers what Landlock and the lack of capabilities leave open. The numbers are x86-64's.
"""

import ctypes
import errno
import socket
import struct

from . import kernel

KILL, TKILL, TGKILL = 62, 200, 234
CHMOD, FCHMOD, FCHMODAT, UTIMENSAT = 90, 91, 268, 280
CHOWN, FCHOWN, LCHOWN, FCHOWNAT = 92, 93, 94, 260
_SUPERVISED = (
    *(KILL, TKILL, TGKILL),
    *(CHMOD, FCHMOD, FCHMODAT, UTIMENSAT, CHOWN, FCHOWN, LCHOWN, FCHOWNAT),
)
_REFUSED = {
    errno.EAFNOSUPPORT: (41,),  # socket: with no network namespace, any address is the host's.
    errno.EOPNOTSUPP: (188, 189, 190, 197, 198, 199),  # Changes to extended attributes.
    errno.ENOSYS: (
        *(29, 30, 31, 64, 65, 66, 68, 69, 70, 71, 220),  # System V IPC.
        *(240, 241, 248, 249, 250),  # Message queues and keyrings.
        *(129, 297),  # Signals with data.
        *(132, 235, 261),  # Old ways to set a file's times, which glibc no longer uses.
        *(253, 294, 300),  # inotify and fanotify, which could watch other folders.
        *(103, 272, 298, 308, 321, 323),  # syslog, unshare, perf, setns, bpf and userfaultfd.
        *(316, 322, 332),  # renameat2, execveat and statx, whose paths PRoot 5.1 leaves alone.
    ),
}
# Calls from here on are newer than this filter, so they look missing, and programs use older ones.
_FIRST_NEW = 424
_NEW_AND_HARMLESS = (436, 441, 446)  # close_range, epoll_pwait2 and landlock_restrict_self.

# Calls that could slow or limit another process, and the argument that must be 0, for "myself".
_ONLY_ON_SELF = {
    141: ((0, 0), (1, 0)),  # setpriority, which must also be of a process rather than a user.
    142: ((0, 0),),  # sched_setparam
    144: ((0, 0),),  # sched_setscheduler
    203: ((0, 0),),  # sched_setaffinity
    251: ((0, 1), (1, 0)),  # ioprio_set, likewise of a process.
    302: ((0, 0),),  # prlimit64
    314: ((0, 0),),  # sched_setattr
}
# Values of the second argument that are refused.
_REFUSED_COMMANDS = {
    72: (8, 15, 1024, 1026),  # fcntl: aiming SIGIO at a process, leases and watching a folder.
    16: (0x8901, 0x8902, 0x40086602, 0x401C5820),  # ioctl: aiming SIGIO, and setting file flags.
}
_CLONE, _SOCKETPAIR, _SECCOMP = 56, 53, 317
_UNTRACED_OR_NEW_USER = 0x00800000 | 0x10000000

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_X86_64 = 0xC000003E
_NEW_LISTENER, _WAIT_UNLESS_KILLED = 1 << 3, 1 << 5

Instruction = tuple[int, int, int, int]
"""In BPF: an operation, the lines to skip if it is true and if it is false, and a value."""

_ALLOW: Instruction = (_RETURN, 0, 0, 0x7FFF0000)
_ASK_SUPERVISOR: Instruction = (_RETURN, 0, 0, 0x7FC00000)


def install() -> int:
    """Filter this process and all that it starts. Returns the descriptor for the supervisor."""
    program = _program()
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    return kernel.syscall(_SECCOMP, 1, _NEW_LISTENER | _WAIT_UNLESS_KILLED, header)


def _program() -> list[Instruction]:
    forbid, missing = _fail(errno.EPERM), _fail(errno.ENOSYS)
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, _X86_64), missing, (_LOAD, 0, 0, 0)]
    for number in _NEW_AND_HARMLESS:
        program += _when(number, [_ALLOW])
    program += [(_IF_AT_LEAST, 0, 1, _FIRST_NEW), missing]
    for number in _SUPERVISED:
        program += _when(number, [_ASK_SUPERVISOR])
    for error, numbers in _REFUSED.items():
        for number in numbers:
            program += _when(number, [_fail(error)])
    for number, required in _ONLY_ON_SELF.items():
        checks = []
        for index, value in required:
            checks += [_argument(index), (_IF_EQUAL, 1, 0, value), forbid]
        program += _when(number, [*checks, _ALLOW])
    for number, commands in _REFUSED_COMMANDS.items():
        checks = [line for command in commands for line in _when(command, [forbid])]
        program += _when(number, [_argument(1), *checks, _ALLOW])
    program += _when(
        _CLONE, [_argument(0), (_IF_ANY_BIT, 0, 1, _UNTRACED_OR_NEW_USER), forbid, _ALLOW]
    )
    # Half of a datagram pair could send to any address. Half of a stream reaches only its twin.
    kind = [_argument(1), (_AND, 0, 0, 0xF)]
    streams = [*_when(socket.SOCK_STREAM, [_ALLOW]), *_when(socket.SOCK_SEQPACKET, [_ALLOW])]
    unix_only = [_argument(0), (_IF_EQUAL, 1, 0, socket.AF_UNIX), forbid]
    program += _when(_SOCKETPAIR, [*unix_only, *kind, *streams, forbid])
    return [*program, _ALLOW]


def _when(value: int, body: list[Instruction]) -> list[Instruction]:
    """Run `body`, which ends by returning, if the value that was last loaded equals `value`."""
    return [(_IF_EQUAL, 0, len(body), value), *body]


def _argument(index: int) -> Instruction:
    """Load the low half of an argument, which is all that the kernel reads of these."""
    return (_LOAD, 0, 0, 16 + 8 * index)


def _fail(error: int) -> Instruction:
    return (_RETURN, 0, 0, 0x00050000 | error)
