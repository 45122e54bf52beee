"""`teamgym serve`."""

import os
import re
import socket
from typing import Annotated

import typer

from teamgym import extras
from teamgym.errors import TaskError
from teamgym.scripts import terminal
from teamgym.scripts.terminal import Env, SandboxName, Settings

_TOKEN = "TEAMGYM_TOKEN"
_SHORTEST_TOKEN = 16


def serve(
    env: Env,
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeat it for more. By default any in the catalogue."),
    ] = None,
    agent: Annotated[str, typer.Option(help="The client's seat.")] = "dev_0",
    teammates: Annotated[str, typer.Option(metavar="POLICY", help="The other seats.")] = "oracle",
    sessions: Annotated[int, typer.Option(min=1, help="The most at one time.")] = 8,
    host: Annotated[
        str, typer.Option(help=f"Beyond loopback, it needs a token in ${_TOKEN}.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    sandbox: SandboxName = None,
    settings: Settings = None,
) -> None:
    """Serve one-seat sessions to trainers that speak OpenEnv."""
    extras.require("openenv", "Serving")
    os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")  # OpenEnv may import Gradio.
    import uvicorn

    from teamgym.wrappers import openenv

    token = os.environ.get(_TOKEN) or None
    if token is None and not openenv.is_loopback(host):
        raise TaskError(f"Clients run commands here, so {host!r} needs a token: set {_TOKEN}.")
    if token and not re.fullmatch(rf"[!-~]{{{_SHORTEST_TOKEN},}}", token):
        raise TaskError(f"{_TOKEN} needs {_SHORTEST_TOKEN} or more ASCII characters, and no space.")
    options = terminal.options(settings, sandbox)
    app = openenv.app(env, task or (), agent, teammates, options, sessions=sessions, token=token)
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise TaskError(f"Cannot listen on {shown}:{port}: {error.strerror}.") from None
    with listener:
        terminal.out.print(f"Serving at http://{shown}:{listener.getsockname()[1]}")
        config = uvicorn.Config(app, log_level="warning", proxy_headers=False)
        uvicorn.Server(config).run([listener])
