"""Where Chromium, Playwright and Node.js come from, and how a sandbox gets them."""

import importlib.util
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from teamgym import extras
from teamgym.errors import NotInstalledError
from teamgym.sandbox import Backend, Mount, Toolset

PLAYWRIGHT = "/opt/playwright"
NODE = f"{PLAYWRIGHT}/node"
# The headless shell is the same engine without a browser's windows, and starts far sooner.
_NAMES = ("chromium-headless-shell", "chrome-headless-shell", "chromium", "google-chrome")
_FONTS = ("/etc/fonts", "/usr/share/fontconfig", "/usr/share/fonts", "/var/cache/fontconfig")
_PACKAGES = ("chromium-headless-shell", "fonts-dejavu-core")


@dataclass(frozen=True)
class Chromium:
    """A Chromium program, and what a sandbox needs in order to run it."""

    path: str
    """Inside the sandbox."""
    toolset: Toolset


def playwright_folder() -> Path:
    """Playwright's own Node.js and library, which its Python package carries."""
    extras.require("web", "asuka")
    spec = importlib.util.find_spec("playwright")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "driver"


def node() -> tuple[Toolset, Mount]:
    """What a sandbox needs in order to run Node.js, and the mount that holds it."""
    folder = playwright_folder()
    if not _is_linux_program(folder / "node"):
        raise NotInstalledError(
            "asuka runs Playwright's Node.js inside Linux sandboxes, and the one installed here is "
            f"not a Linux program ({folder / 'node'}). On macOS or Windows, run teamgym itself in "
            "a Linux container or virtual machine."
        )
    return Toolset("Node.js", (), (str(folder),), ("libatomic1",)), Mount(folder, PLAYWRIGHT)


def chromium(backend: Backend, setting: str | None = None) -> Chromium:
    """The browser that `setting` or `TEAMGYM_CHROMIUM` names, or else the one on PATH."""
    setting = setting or os.environ.get("TEAMGYM_CHROMIUM")
    if backend.name == "docker":
        path = setting or "/usr/bin/chromium-headless-shell"
        return Chromium(path, Toolset("Chromium", (path,), packages=_PACKAGES))
    for name in [setting] if setting else _NAMES:
        if (found := shutil.which(name)) and (binary := _binary(Path(found).resolve())):
            # NSS opens its modules itself, so the loader's list for Chromium lacks them.
            modules = [str(path) for path in Path("/usr/lib").glob("*-linux-gnu/nss")]
            folders = (str(binary.parent), *modules, *_FONTS)
            return Chromium(str(binary), Toolset("Chromium", (), folders, _PACKAGES))
    raise NotInstalledError(
        (f"No Chromium is at {setting!r}." if setting else "Chromium is not on PATH.")
        + " On Debian: sudo apt-get install chromium-headless-shell. Elsewhere (Ubuntu's is a snap,"
        " which a sandbox can't hold): playwright install chromium-headless-shell, and set"
        " TEAMGYM_CHROMIUM to the program."
    )


def _binary(command: Path) -> Path | None:
    """The program behind a command, which distributions wrap in a shell script."""
    folders = [Path("/usr", lib, "chromium") for lib in ("lib", "lib64")]
    for path in (command, command.with_name("chrome"), *(each / command.name for each in folders)):
        if _is_linux_program(path) and any(path.parent.glob("*.pak")):
            return path
    return None


def _is_linux_program(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"
