"""The limit on open files, of which each sandbox takes a few."""

import contextlib
import errno
import functools
import resource


@functools.cache
def raise_limit() -> None:
    """Raise this process's soft limit, which is often 1024, as far as sandboxes could need."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (65536, 10240):  # macOS refuses the first, although its hard limit is infinite.
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if soft == resource.RLIM_INFINITY or soft >= allowed:
            return
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
            return


def advice(error: BaseException) -> str:
    """The remedy, as a sentence to append, if `error` came of the limit. Otherwise nothing."""
    if f"[Errno {errno.EMFILE}]" not in str(error):  # Docker's client passes on only the text.
        return ""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return (
        f" This process may open {limit} files. Raise the hard limit (`ulimit -Hn`, or Docker's "
        "`--ulimit nofile`), or hold fewer episodes at once."
    )
