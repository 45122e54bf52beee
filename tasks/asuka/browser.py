"""Chromium in a sandbox of its own, driven through `driver.js`."""

import base64
import contextlib
import json
import os
import shutil
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from teamgym import cache
from teamgym.errors import InfrastructureError
from teamgym.sandbox import Backend, Connection, Limits, Mount, Spec, Toolset
from teamgym.sandbox.sandbox import source_digest
from teamgym.tasks.asuka import runtime
from teamgym.tasks.asuka.values import NOW

Site = Mapping[str, bytes]
"""The files of a built app, by path."""

# Milliseconds of the page's own time. An action outlasts a debounce, but not a toast.
LOAD_PAUSE = 1000
ACTION_PAUSE = 400
_SILENCE = 400
_HERE = Path(__file__).parent
_PROGRAM = (_HERE / "driver.js", *sorted(_HERE.glob("page/*.js")))


class BrokenPage(Exception):
    """The app looped, crashed or flooded the user with dialogs. It completes "The page …"."""


class Browser:
    """One tab on one app. The process starts on first use, and ends with this object."""

    def __init__(self, backend: Backend, chromium: str | None = None) -> None:
        self._backend = backend
        self._chromium = runtime.chromium(backend, chromium)
        self._connection: Connection | None = None
        self._finalizer: weakref.finalize[..., Browser] | None = None
        self._site: Site = {}
        self.errors: list[str] = []
        """The console's errors since `open`."""
        self.alerts: list[str] = []
        """What the page said in alert dialogs, since the last action."""
        self.prompts = 0
        """How many prompt dialogs the last action answered."""

    def identity(self) -> str:
        """Changes when the browser, Playwright or our side of the page does."""
        programs = self._backend.interpreter(self._toolsets()).identity
        return cache.digest(programs, source_digest(_PROGRAM))

    def load(self, site: Site) -> None:
        self._site = site
        if self._connection:
            self._send_site()

    def open(self, seed: int) -> None:
        """Go to the app with clean storage, the clock at its start and randomness from `seed`."""
        self._leave("wipe")
        self.errors = []
        self._request("open", seed=seed, now=int(NOW.timestamp() * 1000), pause=LOAD_PAUSE)

    def act(
        self, name: str, args: Mapping[str, Any], answers: Sequence[str] = ()
    ) -> dict[str, Any]:
        """Do one of the actions in `page/actions.js`, with `answers` for any prompts."""
        self.prompts = 0
        plan: dict[str, Any] = self._request(
            "act", name=name, args=args, answers=answers, pause=ACTION_PAUSE
        )
        return plan

    def ask(self, name: str, args: Mapping[str, Any] | None = None) -> Any:
        """Put one of the questions in `page/checks.js`."""
        return self._request("ask", name=name, args=args or {})

    def wait(self, milliseconds: int) -> None:
        self._request("wait", pause=milliseconds)

    def reload(self) -> None:
        self._request("reload", pause=LOAD_PAUSE)

    def resize(self, width: int) -> None:
        self._request("resize", width=width, pause=ACTION_PAUSE)

    def tree(self) -> str:
        """The accessibility tree."""
        return str(self._request("tree"))

    def screenshot(self) -> str:
        """The viewport, as a data URL."""
        return f"data:image/jpeg;base64,{self._request('screenshot')}"

    def park(self) -> None:
        """Unload the app, which might otherwise keep a core busy while nobody looks."""
        self._leave("park")

    def close(self) -> str:
        self._connection = None
        return (self._finalizer() or "") if self._finalizer else ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _leave(self, operation: str) -> None:
        # A page that breaks on its way out costs the tab, and is no fault of the next visit's.
        if self._connection:
            with contextlib.suppress(BrokenPage):
                self._request(operation)

    def _toolsets(self) -> tuple[Toolset, ...]:
        return (runtime.node()[0], self._chromium.toolset)

    def _start(self) -> Connection:
        scratch = cache.Scratch()
        mounts = (
            runtime.node()[1],
            Mount(cache.entry("driver", source_digest(_PROGRAM), _copy_program), "/opt/driver"),
            Mount(scratch.path, "/tmp", writable=True),
        )
        spec = Spec(mounts=mounts, toolsets=self._toolsets(), limits=Limits(memory_mb=2048))
        program = ["/opt/driver/driver.js", f"{runtime.PLAYWRIGHT}/package", self._chromium.path]
        # Bash stays as process 1 to reap Chromium's children, which Node.js would leave.
        command = ["bash", "-c", 'HOME=/tmp "$@"; exit', "driver", runtime.NODE, *program]
        self._connection = connection = self._backend.launch(spec, command)
        self._finalizer = weakref.finalize(self, _close_own, connection, scratch, os.getpid())
        self._send_site()
        return connection

    def _send_site(self) -> None:
        files = {path: base64.b64encode(data).decode() for path, data in self._site.items()}
        self._request("load", files=files)

    def _request(self, operation: str, **arguments: object) -> Any:
        connection = self._connection or self._start()
        line = bytearray()
        try:
            with contextlib.suppress(OSError):
                connection.send(json.dumps({"op": operation, **arguments}).encode() + b"\n")
                while not line.endswith(b"\n") and (chunk := connection.receive(_SILENCE)):
                    line += chunk
        except BaseException:
            self.close()  # An interrupt leaves a reply unread.
            raise
        whole = line.endswith(b"\n")
        reply: dict[str, Any] = json.loads(line) if whole else {"fault": "it stopped answering"}
        if "fault" in reply:
            raise InfrastructureError(f"The browser failed: {reply['fault']} {self.close()}")
        self.errors += reply["errors"][: 20 - len(self.errors)]
        if "broken" in reply:
            raise BrokenPage(reply["broken"])
        plan: Any = reply.get("value")
        if operation in ("open", "reload") or (operation == "act" and not _idle(plan)):
            self.alerts = []
        self.alerts += [each["text"] for each in reply["dialogs"] if each["type"] == "alert"]
        self.prompts += sum(each["type"] == "prompt" for each in reply["dialogs"])
        return plan


def _idle(plan: Mapping[str, Any]) -> bool:
    return "skip" in plan or "missing" in plan


def _copy_program(folder: Path) -> None:
    (folder / "page").mkdir()
    for path in _PROGRAM:
        shutil.copy(path, folder / path.relative_to(_HERE))


def _close_own(connection: Connection, scratch: cache.Scratch, owner: int) -> str:
    if os.getpid() != owner:
        return ""
    with scratch:
        return connection.close()
