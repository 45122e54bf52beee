"""`teamgym mcp`."""

import asyncio
import json
import os
import signal
import sys
import time
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, wait
from typing import TYPE_CHECKING, Annotated

import typer

from teamgym import extras, threads
from teamgym.errors import TaskError
from teamgym.scripts import players, seating, terminal
from teamgym.scripts.seating import OutsideEpisode

if TYPE_CHECKING:
    from teamgym.wrappers.mcp import RemoteSeat

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SECONDS_TO_HEAR_THE_END = 30


def mcp(
    env: terminal.Env,
    task: seating.Task = None,
    agent: Annotated[
        list[str] | None, typer.Option(help="The seat. By default dev_0, or all with --http.")
    ] = None,
    teammates: seating.Teammates = None,
    http: Annotated[bool, typer.Option("--http", help="Serve over HTTP, on loopback.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For --http. 0 is a free one.")] = 0,
    idle_timeout: Annotated[
        float, typer.Option(min=0.1, help="For --http: a player silent for so long has left.")
    ] = 900,
    patience: Annotated[
        float, typer.Option(min=0.1, help="A call returns within this many seconds.")
    ] = 45,
    clock: Annotated[str, typer.Option(help="wall or steps.")] = "wall",
    seed: seating.Seed = 0,
    out: seating.Out = None,
    catalogue: terminal.Catalogue = None,
    sandbox: terminal.SandboxName = None,
    settings: terminal.Settings = None,
    model: players.Model = None,
    base_url: players.BaseUrl = None,
    llm: players.Settings = None,
) -> None:
    """Give a seat to a program that speaks MCP, and record and score the episode.

    Turn off that program's own shell and file tools: on this machine they can read the answers.
    """
    extras.require("mcp", "Serving seats over MCP")
    if not http:
        if len(agent or ()) > 1:
            raise TaskError("Standard input and output serve one seat. For more, add --http.")
        _outlive_the_client()
    from teamgym.wrappers.mcp import RemoteSeat

    options = terminal.options(settings, sandbox)
    episode = OutsideEpisode(env, task, catalogue, seed, clock, out, options)
    chosen = players.choose(teammates, model, base_url, llm)
    everyone = [name for name in episode.unstarted.possible_agents if name not in chosen.team]
    names = map(episode.check_seat, agent or (everyone if http else ["dev_0"]))
    idle = idle_timeout if http else None
    seats = {name: RemoteSeat(episode.unstarted.tools(name), patience, idle) for name in names}
    _leave_on_signals(seats.values())
    if http:
        _over_http(episode, seats, chosen, port)
    else:
        _over_stdio(episode, seats, chosen)


def _over_stdio(
    episode: OutsideEpisode, seats: dict[str, "RemoteSeat"], teammates: players.Choice
) -> None:
    from teamgym.wrappers.mcp import serve_stdio

    (seat,) = seats.values()
    requests = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # What a teammate's code prints must not reach the client.
    threads.start(asyncio.run, serve_stdio(seat, requests, replies))
    episode.play(seats, teammates, seat.first_contact.result)
    # A client that sees its server exit reports a fault, so stay until it hangs up.
    seat.has_left.wait()


def _over_http(
    episode: OutsideEpisode, seats: dict[str, "RemoteSeat"], teammates: players.Choice, port: int
) -> None:
    from teamgym.wrappers.mcp import HttpServer

    server = HttpServer(seats, port)

    def wait_for_a_player() -> None:
        for agent, address in server.addresses.items():
            print(json.dumps({"agent": agent, **vars(address)}), flush=True)
        wait([seat.first_contact for seat in seats.values()], return_when=FIRST_COMPLETED)

    serving = threads.start(server.serve)
    try:
        episode.play(seats, teammates, wait_for_a_player)
        deadline = time.monotonic() + _SECONDS_TO_HEAR_THE_END
        for seat in seats.values():
            seat.is_done.wait(max(0, deadline - time.monotonic()))
    finally:
        server.stop()
        serving.result()


def _outlive_the_client() -> None:
    """Go on in a child process with a session of its own, while this one only waits for it.

    A client kills its server a few seconds after hanging up, which is too soon for the teammates
    to finish and for the work to be graded.
    """
    child = os.fork()
    if child == 0:
        os.setsid()
        return
    os.close(0)
    os.close(1)
    for number in _SIGNALS:
        signal.signal(number, lambda received, _: os.kill(child, received))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os._exit(code if code >= 0 else 128 - code)


def _leave_on_signals(seats: Iterable["RemoteSeat"]) -> None:
    """Being told to stop means that the players have left. Only a second Ctrl-C aborts."""

    def leave(number: int, _: object) -> None:
        if number == signal.SIGINT and sys.stderr.isatty():
            signal.signal(signal.SIGINT, signal.default_int_handler)
            terminal.err.print("Handing in and scoring. Press Ctrl-C again to abort.")
        for seat in seats:
            threads.start(seat.leave)  # The thread that was interrupted may hold the seat's locks.

    for number in _SIGNALS:
        signal.signal(number, leave)
