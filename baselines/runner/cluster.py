"""Starting a private Ray, or joining a cluster."""

import contextlib
import logging
import os
import secrets
import socket
import urllib.parse
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from teamgym import cache, extras
from teamgym.errors import InfrastructureError, TaskError
from teamgym.folders import File, write_files

logger = logging.getLogger(__name__)


def private_environment(home: Path) -> dict[str, str]:
    """The variables under which Ray listens on loopback alone and contacts nothing.

    Even with usage statistics off, Ray asks cloud metadata addresses where it is, unless its HOME
    holds a cluster configuration. So `home` gets an empty one, and caches stay where they were.
    It also gets the token that keeps the machine's other users out.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    (home / ".ray").mkdir(mode=0o700)
    write_files(home, {".ray/auth_token": File(secrets.token_hex(32).encode(), 0o100600)})
    return {
        "HOME": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "TEAMGYM_CACHE": str(cache.root()),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"),
    }


@contextlib.contextmanager
def connect(address: str | None = None, **options: Any) -> Iterator[bool]:
    """Ray for the length of a block: a private one, or the cluster at `address`.

    `options` go to `ray.init`. A Ray that this process has already joined is used and left as it
    is. The block is given whether the Ray is a private one that was started for it.
    """
    extras.require("ray", "Ray")
    import ray
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    if ray.is_initialized():
        yield False
        return
    options = {"logging_level": logging.WARNING, **options}
    with contextlib.ExitStack() as stack:
        # Under `uv run`, Ray would otherwise upload the current folder and install it anew.
        variables = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
        constants = {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": False}
        if address:
            _check_reachable(address)
        else:
            variables |= private_environment(stack.enter_context(cache.Scratch()).path)
            constants["ENABLE_RAY_CLUSTER"] = False
            options |= {"include_dashboard": False}
            # A process remembers its first token, which no other Ray would accept.
            tokens = AuthenticationTokenLoader.instance()
            tokens.reset_cache()
            stack.callback(tokens.reset_cache)
        for name, value in constants.items():  # Ray read these variables when it was imported.
            stack.callback(setattr, ray_constants, name, getattr(ray_constants, name))
            setattr(ray_constants, name, value)
        stack.callback(ray.shutdown)
        try:
            with _environment(variables):
                ray.init(address or "local", **options)
        except Exception as error:
            what = f"join Ray at {address}" if address else "start Ray"
            raise InfrastructureError(f"Could not {what}: {error}") from error
        logger.info("Connected to %s", f"Ray at {address}" if address else "a private Ray")
        yield not address


def _check_reachable(address: str) -> None:
    """Fail at once where nothing listens. Ray itself would retry for minutes."""
    if address == "auto":
        return
    try:
        parts = urllib.parse.urlsplit(address if "//" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except ValueError:
        raise TaskError(f"A Ray address is HOST:PORT or auto, not {address!r}.") from None
    except OSError as error:
        raise InfrastructureError(f"No Ray cluster answers at {address}: {error}.") from None


@contextlib.contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
