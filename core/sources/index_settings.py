"""Which package index to use, as the user has set it for teamgym, uv or pip."""

import configparser
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from teamgym.errors import TaskError
from teamgym.schema import read_data, read_text

_VARIABLES = ("TEAMGYM_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")


def index_url() -> str:
    """The index that a variable names, or else uv's settings, or else pip's, or else PyPI.

    Raises:
        TaskError: A settings file can't be parsed.
    """
    return next(filter(None, _settings()), "https://pypi.org/simple").rstrip("/")


def _settings() -> Iterator[str | None]:
    """Each place's setting, from the one that counts most."""
    yield from map(os.environ.get, _VARIABLES)
    yield from map(_uv_index, filter(os.path.isfile, _uv_files()))
    yield from map(_pip_index, filter(os.path.isfile, _pip_files()))


def _user_folder() -> Path:
    """Both programs look here on a Mac too."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()


def _system_folders() -> list[Path]:
    return [Path(each) for each in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]


def _uv_files() -> list[Path]:
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen)]
    folders = [_user_folder(), *_system_folders(), Path("/etc")]
    return [folder / "uv/uv.toml" for folder in folders]


def _pip_files() -> list[Path]:
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    if chosen and os.path.isfile(chosen):  # It takes the place of the user's files.
        own = [Path(chosen), Path(sys.prefix, "pip.conf")]
    else:
        folders = [Path(sys.prefix), platformdirs.user_config_path("pip"), _user_folder() / "pip"]
        own = [folder / "pip.conf" for folder in (*folders, Path("~/.pip").expanduser())]
    return [*own, Path("/etc/pip.conf"), *(each / "pip/pip.conf" for each in _system_folders())]


def _uv_index(path: Path) -> str | None:
    settings = read_data(path)
    try:
        defaults = [index["url"] for index in settings.get("index", ()) if index.get("default")]
        choices = [*defaults, settings.get("pip", {}).get("index-url"), settings.get("index-url")]
    except (AttributeError, KeyError, TypeError):
        raise TaskError(f"{path}: its index settings are not in the form that uv takes.") from None
    return next((str(choice) for choice in choices if choice), None)


def _pip_index(path: Path) -> str | None:
    settings = configparser.RawConfigParser()
    try:
        settings.read_string(read_text(path))
    except configparser.Error as error:  # Its text would quote a line, which may hold a password.
        raise TaskError(f"{path} is not a valid pip.conf: {type(error).__name__}.") from None
    for section in ("install", "global"):
        for key in ("index-url", "index_url"):
            if url := settings.get(section, key, fallback=None):
                return url
    return None
