"""The tools that work within one agent's sandbox."""

import codecs
import io
import tokenize

from teamgym.envs.base.state import Result
from teamgym.errors import AgentError
from teamgym.sandbox import Completed, Limits, Sandbox


def bash(sandbox: Sandbox, command: str, timeout: float) -> Result:
    """Run `command` for at most `timeout` seconds."""
    return describe(sandbox.run(command, timeout=timeout), sandbox.spec.limits, timeout)


def describe(done: Completed, limits: Limits, timeout: float) -> Result:
    """A command's output, followed by how it ended if that was not well."""
    text = done.output
    if not done.ok:
        notes = {
            "": f"exit code {done.exit_code}",
            "time": f"timed out after {timeout:g} seconds",
            "memory": f"stopped: it passed the limit of {limits.memory_mb} MB of memory",
            "processes": f"stopped: it passed the limit of {limits.processes} processes",
            "disk": f"stopped: your files passed the limit of {limits.workspace_mb} MB",
            "files": f"stopped: you passed the limit of {limits.files} files",
            "died": "interrupted: the sandbox was restarted, and your files are kept",
        }
        if text and not text.endswith("\n"):
            text += "\n"
        text += f"[{notes[done.stopped]}]"
    return Result(
        text, done.ok, exit_code=done.exit_code, timed_out=done.timed_out, truncated=done.truncated
    )


def read_file(sandbox: Sandbox, path: str, start_line: int) -> Result:
    """A file's text from `start_line` on, cut at the limit on output."""
    data = sandbox.read(path)
    limit = sandbox.spec.limits.output_bytes
    text = data.decode(_encoding(path, data), errors="replace")
    if start_line > 1:
        lines = text.removesuffix("\n").count("\n") + 1
        if start_line > lines:
            raise AgentError(f"{path} ends at line {lines}.")
        text = "\n".join(text.split("\n", start_line - 1)[start_line - 1 :])
    if len(text) <= limit:
        return Result(text)
    shown = text[: text.rfind("\n", 0, limit) + 1] or text[:limit] + "\n"
    following = start_line + shown.count("\n")
    note = f"[cut at {limit} characters; read on with start_line={following}]"
    return Result(shown + note, truncated=True)


def write_file(sandbox: Sandbox, path: str, content: str) -> str:
    """Write `content` as UTF-8, or in the encoding that it declares as a Python file."""
    if path.endswith("/"):
        raise AgentError(f"{path} names a folder. Give a file's path.")
    declared = _declared(path, content.encode())
    sandbox.write(path, _encode(path, content, declared or "utf-8"))
    return f"Wrote {path}."


def edit_file(sandbox: Sandbox, path: str, old: str, new: str) -> str:
    """Replace one passage. Every other byte stays, and the new text takes the file's line ends."""
    if not old:
        raise AgentError("`old` is empty. Use write_file to make a file.")
    data = sandbox.read(path)
    encoding = _encoding(path, data)
    text = data.decode(encoding, errors="surrogateescape")
    crlf = text.count("\r\n") * 2 > text.count("\n")
    if old not in text or crlf:
        old = _with_crlf(old) if _with_crlf(old) in text else old
        new = _with_crlf(new) if crlf or "\r\n" in old else new
    if (count := _occurrences(text, old)) != 1:
        raise AgentError(
            f"`old` occurs {count} times in {path}, and must occur once. "
            + ("Include more of the text around it." if count else "Copy it exactly.")
        )
    sandbox.write(path, _encode(path, text.replace(old, new), encoding))
    return f"Edited {path}."


def _occurrences(text: str, part: str) -> int:
    """As `str.count`, except that two which overlap are not taken for one."""
    count = text.count(part)
    if count == 1 and text.find(part) != text.rfind(part):
        return 2
    return count


def _with_crlf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n")


def _encode(path: str, text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding, errors="surrogateescape")
    except UnicodeError as error:
        raise AgentError(f"{path} is in {encoding}, which can't hold the text: {error}") from None


def _declared(path: str, data: bytes) -> str | None:
    """The encoding that a Python file names, if it is one that text editors know."""
    if b"coding" not in data:
        return None
    try:
        name = codecs.lookup(tokenize.detect_encoding(io.BytesIO(data).readline)[0]).name
    except (SyntaxError, LookupError, ValueError):
        return None
    usual = name.startswith(("iso8859", "cp", "koi8", "mac", "euc", "gb", "big5", "shift_jis"))
    return name if usual and path.endswith(".py") else None


def _encoding(path: str, data: bytes) -> str:
    """The first likely encoding that gives the same bytes back. Latin-1 always does."""
    marked = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(data[:2])
    for encoding in filter(None, (marked, _declared(path, data), "utf-8")):
        try:
            if data.decode(encoding).encode(encoding) == data:
                return encoding
        except UnicodeError:
            continue
    return "latin-1"
