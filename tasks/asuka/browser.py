"""Chromium in a sandbox of its own, driven through the program in `driver/`."""

import base64
import contextlib
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypedDict

from teamgym import cache
from teamgym.sandbox import Backend, Limits, Mount, Spec, Toolset
from teamgym.sandbox.sandbox import source_digest
from teamgym.tasks.asuka import programs
from teamgym.tasks.asuka.values import NOW
from teamgym.tasks.services import Service

Site = Mapping[str, bytes]
"""The files of a built app, by path."""

# Milliseconds of the page's own time. An action's pause is longer than a usual debounce, and
# shorter than a toast stays up.
LOAD_PAUSE = 1000
ACTION_PAUSE = 400
_REPLY_SECONDS = 400
_CODE = re.compile(rb"<script|\bon[a-z]+\s*=|javascript:", re.IGNORECASE)
_HERE = Path(__file__).parent
_PROGRAM = tuple(sorted([*_HERE.glob("driver/*.js"), *_HERE.glob("page/*.js")]))


class Answer(TypedDict):
    """A value for a prompt: the names that it is asked for by, and those of other things."""

    text: str
    names: list[str]
    rivals: list[str]


class BrokenPage(Exception):
    """The app looped, crashed or kept opening dialogs. The message continues "The page …"."""


class Browser:
    """One tab on one app. The process starts on first use, and ends with this object."""

    def __init__(
        self, backend: Backend, chromium: str | None = None, limits: Limits | None = None
    ) -> None:
        self._backend, self._limits = backend, limits or Limits()
        self._chromium = programs.chromium(backend, chromium)
        self._driver: Service | None = None
        self._site: Site = {}
        self.errors: list[str] = []
        """The console's errors since `open`."""
        self.alerts: list[str] = []
        """What the page said in alert dialogs, since the last action."""
        self.prompts = 0
        """How many prompt dialogs the last action answered."""

    def identity(self) -> str:
        """Changes when the browser, Playwright, our side of the page or a limit does."""
        programs = self._backend.interpreter(self._toolsets()).identity
        return cache.digest(programs, source_digest(_PROGRAM), self._limits.model_dump())

    def load(self, site: Site) -> None:
        """Serve these files from now on. `open` shows them."""
        self._site = site
        if self._driver and self._driver.alive:
            self._send_site()

    def has_code(self) -> bool:
        """Whether the app has any script or event handler."""
        return any(_CODE.search(data) for data in self._site.values())

    def open(self, seed: int) -> None:
        """Go to the app with clean storage, the clock at its start and randomness from `seed`."""
        self._leave("wipe")
        self.errors = []
        self._request("open", seed=seed, now=int(NOW.timestamp() * 1000), pause=LOAD_PAUSE)

    def act(
        self, name: str, args: Mapping[str, Any], answers: Sequence[Answer] = ()
    ) -> dict[str, Any]:
        """Do one of the actions in `page/`, with `answers` for any prompts."""
        self.prompts = 0
        plan: dict[str, Any] = self._request(
            "act", name=name, args=args, answers=answers, pause=ACTION_PAUSE
        )
        return plan

    def ask(self, name: str, args: Mapping[str, Any] | None = None) -> Any:
        """Put one of the questions in `page/questions.js`."""
        return self._request("ask", name=name, args=args or {})

    def wait(self, milliseconds: int) -> None:
        """Let that much of the page's time pass."""
        self._request("wait", pause=milliseconds)

    def skip(self, milliseconds: int) -> None:
        """Let that much time pass with the app closed. `reload` must follow."""
        self._request("skip", milliseconds=milliseconds)

    def reload(self) -> None:
        """Reload the page, keeping its storage."""
        self._request("reload", pause=LOAD_PAUSE)

    def forget(self) -> None:
        """Open the app again with empty storage. The clock goes on."""
        self._request("forget", pause=LOAD_PAUSE)

    def resize(self, width: int) -> None:
        """Make the viewport `width` pixels wide."""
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

    def close(self) -> None:
        """End the browser and its sandbox."""
        if self._driver:
            self._driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _leave(self, operation: str) -> None:
        # A page that breaks on its way out costs the tab, and is no fault of the next visit's.
        if self._driver and self._driver.alive:
            with contextlib.suppress(BrokenPage):
                self._request(operation)

    def _toolsets(self) -> tuple[Toolset, ...]:
        return (programs.node()[0], self._chromium.toolset)

    def _start(self) -> Service:
        mounts = (
            programs.node()[1],
            Mount(cache.entry("driver", source_digest(_PROGRAM), _copy_program), "/opt/driver"),
        )
        # A page gets half. The rest is room for Chromium, below the sandbox's hard limit.
        limits = self._limits.model_copy(update={"memory_mb": max(1, self._limits.memory_mb // 2)})
        spec = Spec(mounts=mounts, toolsets=self._toolsets(), limits=limits)
        arguments = [f"{programs.PLAYWRIGHT}/package", self._chromium.path, str(limits.memory_mb)]
        # Bash stays as process 1 to reap Chromium's children, which Node.js would leave.
        shell = ["bash", "-c", 'HOME=/tmp "$@"; exit', "driver"]
        command = [*shell, programs.NODE, "/opt/driver/driver/main.js", *arguments]
        self._driver = driver = Service("The browser", self._backend, spec, command)
        self._send_site()
        return driver

    def _send_site(self) -> None:
        files = {path: base64.b64encode(data).decode() for path, data in self._site.items()}
        self._request("load", files=files)

    def _request(self, operation: str, **arguments: object) -> Any:
        driver = self._driver if self._driver and self._driver.alive else self._start()
        reply = driver.ask({"op": operation, **arguments}, _REPLY_SECONDS)
        if "fault" in reply:
            raise driver.fault(reply["fault"])
        self.errors += reply["errors"][: 20 - len(self.errors)]
        if "broken" in reply:
            raise BrokenPage(reply["broken"])
        plan: Any = reply.get("value")
        if operation in ("open", "reload", "forget") or (operation == "act" and not _idle(plan)):
            self.alerts = []
        self.alerts += [each["text"] for each in reply["dialogs"] if each["type"] == "alert"]
        self.prompts += sum(each["type"] == "prompt" for each in reply["dialogs"])
        return plan


def _idle(plan: Mapping[str, Any]) -> bool:
    return bool(plan.get("skip") or plan.get("missing"))


def _copy_program(folder: Path) -> None:
    (folder / "page").mkdir()
    (folder / "driver").mkdir()
    for path in _PROGRAM:
        shutil.copy(path, folder / path.relative_to(_HERE))
